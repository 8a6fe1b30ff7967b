"""Commuting between H3 cells by fastmob: run_fastmob_zones.py RESULT RESOLUTION OUT.csv

It reads a result's main homes and work places. It has no dated roles, hides nothing and draws nothing.
"""

import sys

import polars as pl
from fastmob.measures.collective import od_matrix
from fastmob.preprocessing import latlng_to_h3

result, resolution, out = sys.argv[1:]
people = pl.read_parquet(f"{result}/users.parquet", columns=["user_id", "home_place", "work_place"])
places = pl.read_parquet(f"{result}/places.parquet", columns=["user_id", "place_id", "lat", "lon"])
for role in ("home", "work"):
    main = people.join(places, left_on=["user_id", f"{role}_place"], right_on=["user_id", "place_id"])
    cells = latlng_to_h3(main, int(resolution), lat_col="lat", lng_col="lon", output_col=f"{role}_zone")
    people = cells.drop("lat", "lon")
od_matrix(people, "home_zone", "work_zone").write_csv(out)
