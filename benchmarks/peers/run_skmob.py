"""The standard measures by scikit-mobility: run_skmob.py RESULT HOURLY.parquet OUT.parquet

It reads a result's stays and places, and is handed the hourly table ready made. The columns have our names.
"""

import sys

import pandas as pd
from skmob import TrajDataFrame
from skmob.measures import individual

result, hourly, out = sys.argv[1:]
places = pd.read_parquet(f"{result}/places.parquet", columns=["user_id", "place_id", "lat", "lon"])


def visits(path: str, time: str) -> pd.DataFrame:
    table = pd.read_parquet(path, columns=["user_id", "place_id", time]).merge(places, how="left")
    return table.rename(columns={"user_id": "uid", time: "datetime", "lon": "lng"})


def of_each(measure, table: pd.DataFrame) -> pd.Series:
    return measure(TrajDataFrame(table), show_progress=False).set_index("uid").iloc[:, 0]


def entropies(table: pd.DataFrame, prefix: str) -> dict[str, pd.Series]:
    # It tells places apart by their coordinates, which two places can share and towers can lack.
    table = table.assign(lat=table["place_id"] / 1000, lng=0.0)
    return {
        f"{prefix}random_entropy_bits": of_each(individual.random_entropy, table),
        f"{prefix}uncorrelated_entropy_bits": of_each(individual.uncorrelated_entropy, table),
        f"{prefix}lempel_ziv_entropy_bits": of_each(individual.real_entropy, table),
    }


stays = visits(f"{result}/stays.parquet", "start")
people = {
    "stay_radius_of_gyration_km": of_each(individual.radius_of_gyration, stays),
    "k_radius_of_gyration_km": of_each(individual.k_radius_of_gyration, stays),
    "longest_jump_km": of_each(individual.jump_lengths, stays).map(lambda km: max(km, default=None)),
    **entropies(stays, "stay_"),
    **entropies(visits(hourly, "time"), ""),
}
pd.DataFrame(people).rename_axis("user_id").reset_index().to_parquet(out)
