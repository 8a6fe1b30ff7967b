"""Areas that the carrier renumbered while keeping the cell ids.

A cell id alone is no key, since it recurs in distant areas. So the evidence is weighed for a pair of areas:
the new one takes over from the old one in time, on many of the same cells, with the same cells busy.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobility.common.arrays import DAY, filled
from mobility.common.geometry import distance_m
from mobility.common.rows import Rows

MANY_CELLS = 4
SHARED_OF_SMALLER_AREA = 0.25
SHARED_OF_BOTH_AREAS = 0.6  # asked instead, with fewer than MANY_CELLS in common
LIKENESS_OF_USE = 0.7
SEPARATION_IN_TIME = 0.6  # 1 where two steady uses just touch, 0 where they coincide
PROMPT_DAYS = 7
SAME_TOWER_M = 10_000  # published tower positions are rough

_MERGE = {"area": "min", "cell": "min", "rows": "sum", "days": "sum", "squares": "sum"}
_MERGE |= {"first": "min", "last": "max", "lat": "min", "lon": "min"}


def tower_use(pieces: Iterable[Rows], study_start: int) -> pd.DataFrame:
    """When each tower id was in use, as sums that can be merged over any split of the rows."""
    return _merged([_use_in(rows, study_start) for rows in pieces])


def _merged(uses: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(uses).groupby("location_id").agg(_MERGE).reset_index()


def _use_in(rows: Rows, study_start: int) -> pd.DataFrame:
    ids, towers = rows.ids, rows.locations
    code, day = filled(ids.indices, -1), (rows.table["time"].cast(pa.int64()).to_numpy() - study_start) // DAY
    counted = (code >= 0) & (day >= 0)
    code, day, count = code[counted].astype(np.intp), day[counted].astype(float), len(towers)
    first, last = np.full(count, np.inf), np.zeros(count)
    np.minimum.at(first, code, day)
    np.maximum.at(last, code, day)
    use = towers.to_pandas().reindex(columns=["area", "cell", "lat", "lon"])
    use = use.assign(
        location_id=ids.dictionary.to_pandas(),
        rows=np.bincount(code, minlength=count),
        days=np.bincount(code, day, count),
        squares=np.bincount(code, day**2, count),
        first=first,
        last=last,
    )
    return use[(use["rows"] > 0) & use["area"].notna()]


def find_renumbered(uses: Sequence[pd.DataFrame], study_start: int) -> pd.DataFrame:
    """A row for each old tower id: `old_id`, its latest id `new_id`, and the last day of the old one."""
    if not any(map(len, uses)):
        return _joins([], [], np.empty(0, np.int64))
    towers = _merged(uses)
    towers["mean"] = towers["days"] / towers["rows"]
    towers["reach"] = np.sqrt(3 * (towers["squares"] / towers["rows"] - towers["mean"] ** 2).clip(lower=0))
    towers["area_cells"] = towers.groupby("area")["cell"].transform("size")
    pairs = _candidates(towers)
    pairs = pairs[pairs["mean_old"] < pairs["mean_new"]].merge(
        _renumbered_areas(pairs), on=["area_old", "area_new"]
    )

    # Each id points at its latest successor, and chains are followed to their end.
    latest = pairs.sort_values("mean_new", kind="stable").drop_duplicates("location_id_old", keep="last")
    successor = dict(zip(latest["location_id_old"], latest["location_id_new"], strict=True))

    def final(tower: str) -> str:
        return final(successor[tower]) if tower in successor else tower

    last_used = latest["last_old"].to_numpy(np.int64) * DAY + study_start
    return _joins(list(successor), [final(tower) for tower in successor], last_used)


def latest_ids(ids: pa.Array, renumbered: pd.DataFrame) -> pa.Array:
    old, new = (pa.array(renumbered[name], pa.string()) for name in ("old_id", "new_id"))
    return pc.coalesce(new.take(pc.index_in(ids, old)), ids)


def _joins(old: list[str], new: list[str], last_used: np.ndarray) -> pd.DataFrame:
    joins = pd.DataFrame({"old_id": old, "new_id": new}, dtype="str")
    return joins.assign(last_used=last_used.astype("datetime64[s]")).sort_values("old_id", ignore_index=True)


def _candidates(towers: pd.DataFrame) -> pd.DataFrame:
    """Pairs of ids with the same cell in two areas, unless their positions are known to be far apart."""
    # An area with most of its towers still in use on the last day cannot have given way to another.
    ending = towers[towers.groupby("area")["last"].transform("median") < towers["last"].max()]
    pairs = ending.merge(towers, on="cell", suffixes=("_old", "_new"))
    far = (
        distance_m(*(pairs[name].to_numpy(float) for name in ("lat_old", "lon_old", "lat_new", "lon_new")))
        > SAME_TOWER_M
    )
    return pairs[(pairs["area_old"] != pairs["area_new"]) & ~far]


def _renumbered_areas(pairs: pd.DataFrame) -> pd.DataFrame:
    weight = np.minimum(pairs["rows_old"], pairs["rows_new"])
    separation = (pairs["mean_new"] - pairs["mean_old"]) / (pairs["reach_old"] + pairs["reach_new"] + 1)
    gave_way = (pairs["last_old"] <= pairs["last_new"]) & (pairs["first_old"] <= pairs["first_new"])
    evidence = pairs.assign(
        weight=weight,
        succeeded=weight * (gave_way & (separation >= SEPARATION_IN_TIME)),
        overlap=np.sqrt(pairs["rows_old"] * pairs["rows_new"]),
        wait=pairs["first_new"] - pairs["last_old"],
        cells=1,
    )
    summed = dict.fromkeys(("weight", "succeeded", "overlap", "rows_old", "rows_new", "cells"), "sum")
    areas = evidence.groupby(["area_old", "area_new"]).agg(
        summed | dict.fromkeys(("wait", "area_cells_old", "area_cells_new"), "min")
    )
    old, new, shared = areas["area_cells_old"], areas["area_cells_new"], areas["cells"]
    same_cells = (shared >= MANY_CELLS) & (shared >= SHARED_OF_SMALLER_AREA * np.minimum(old, new))
    same_cells |= (shared >= SHARED_OF_BOTH_AREAS * (old + new - shared)) & (areas["wait"] <= PROMPT_DAYS)
    same_use = areas["overlap"] >= LIKENESS_OF_USE * np.sqrt(areas["rows_old"] * areas["rows_new"])
    took_over = areas["succeeded"] > areas["weight"] / 2
    return areas.index[same_cells & same_use & took_over].to_frame(index=False)
