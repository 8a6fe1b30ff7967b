"""The standard measures by fastmob: run_fastmob_measures.py RESULT HOURLY.parquet OUT.parquet

It reads a result's stays and places, and is handed the hourly table ready made. The columns have our names.
"""

import sys

import polars as pl
from fastmob.measures import individual

result, hourly, out = sys.argv[1:]
places = pl.read_parquet(f"{result}/places.parquet", columns=["user_id", "place_id", "lat", "lon"])
names = {"user_id": "uid", "place_id": "location_id", "lon": "lng"}


def visits(path: str, time: str) -> pl.DataFrame:
    table = pl.read_parquet(path, columns=["user_id", "place_id", time])
    located = table.join(places, on=["user_id", "place_id"], maintain_order="left")
    return located.rename(names | {time: "datetime"})


def named(table: pl.DataFrame, name: str) -> pl.DataFrame:
    return table.rename({table.columns[1]: name})


def entropies(table: pl.DataFrame, prefix: str) -> list[pl.DataFrame]:
    # It tells places apart by their coordinates, which two places can share and towers can lack.
    table = table.with_columns(lat=pl.col("location_id") / 1000, lng=0.0)
    bound = individual.trajectory_predictability(table, "uid", "location_id", "datetime")
    bound = bound.select("uid", lempel_ziv_entropy_bits="real_entropy", max_predictability="predictability")
    return [
        named(individual.random_entropy(table), f"{prefix}random_entropy_bits"),
        named(individual.uncorrelated_entropy(table), f"{prefix}uncorrelated_entropy_bits"),
        bound.rename(lambda name: name if name == "uid" else prefix + name),
    ]


stays = visits(f"{result}/stays.parquet", "start")
jumps = named(individual.jump_lengths(stays), "km")
people, *others = (
    named(individual.radius_of_gyration(stays), "stay_radius_of_gyration_km"),
    named(individual.k_radius_of_gyration(stays, 2), "k_radius_of_gyration_km"),
    jumps.select("uid", longest_jump_km=pl.col("km").list.max()),
    *entropies(stays, "stay_"),
    *entropies(visits(hourly, "time"), ""),
)
for other in others:
    people = people.join(other, on="uid", how="left")
people.rename({"uid": "user_id"}).write_parquet(out)
