"""Homes and work places by fastmob: run_fastmob.py RECORDS OUT.parquet [METHOD]

RECORDS is a Parquet or CSV file. METHOD is a radius in kilometres for its staypoints, locations and
identify, or "counts" for its home_location and work_location. Without one, those three stages run with
their defaults.
It is given Polars tables, on which it ran faster than on PyArrow’s.
"""

import sys

import fastmob
import polars as pl
from fastmob.measures.individual import home_location, work_location

source, out, *method = sys.argv[1:]
names = {"user_id": "uid", "time": "datetime", "lat": "lat", "lon": "lng"}
if source.endswith(".csv"):
    # Faster than having the reader parse the times.
    fixes = pl.scan_csv(source).select(*names).with_columns(pl.col("time").str.to_datetime()).collect()
else:
    fixes = pl.read_parquet(source, columns=list(names))
fixes = fixes.rename(names).drop_nulls()

if method == ["counts"]:
    finders = {"home": home_location, "work": work_location}
    places = pl.concat(find(fixes).with_columns(role=pl.lit(role)) for role, find in finders.items())
else:
    stay_options = {"spatial_radius_km": float(method[0])} if method else {}
    place_options = {"epsilon_km": float(method[0])} if method else {}
    stays = fastmob.Positionfixes(fixes).generate_staypoints(**stay_options)
    locations, stays = stays.generate_user_locations(**place_options)
    places = locations.identify(stays).df.rename(
        {"center_lat": "lat", "center_lng": "lng", "purpose": "role"}
    )

places.select("role", "lat", user_id="uid", lon="lng").write_parquet(out)
