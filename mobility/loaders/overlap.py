"""Noticing that what was taken for one person is several, because the column that names them was missed."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from mobility.geo import distance_m

FIX_STRAY_M, TOWER_STRAY_M = 1_000, 10_000  # how far a still phone seems to move
QUICK_RETURN_S = 1800
TOWN_M_PER_S, ROAD_M_PER_S, AIRLINER_M_PER_S = 5, 40, 300
# Wild fixes, and handovers within a second, make up less of a trace than this. Interleaved people make more.
DETOUR_SHARE, LEAP_SHARE, CLASH_SHARE = 0.15, 0.3, 0.4
MIN_CASES = 3

Test = tuple[np.ndarray, np.ndarray, float]  # the rows tested, which failed, and the share allowed to


def find_crowd(rows: pa.Table) -> tuple[str, str] | None:
    """A person who is often in distant places at once, and a time at which they are."""
    if len(rows) <= MIN_CASES:
        return None
    people, seconds = rows["user_id"].chunk(0).indices.to_numpy(), rows["time"].cast(pa.int64()).to_numpy()
    order = np.lexsort((seconds, people))
    tests = chain(_test_positions(rows, order, people, seconds), _test_ids(rows, order, people, seconds))
    for tested, failed, share in tests:
        cases = np.bincount(people[tested], failed)
        crowded = (cases >= MIN_CASES) & (cases > share * np.bincount(people[tested]))
        if crowded.any():
            row = int(tested[failed & crowded[people[tested]]][0])
            return rows["user_id"][row].as_py(), str(rows["time"][row].as_py())
    return None


def _test_positions(
    rows: pa.Table, order: np.ndarray, people: np.ndarray, seconds: np.ndarray
) -> Iterator[Test]:
    if "lat" not in rows.column_names:
        return
    order = order[~np.isnan(rows["lat"].to_numpy()[order])]
    lat, lon = (rows[name].to_numpy()[order] for name in ("lat", "lon"))
    people, seconds = people[order], seconds[order]
    stray = TOWER_STRAY_M if "location_id" in rows.column_names else FIX_STRAY_M
    steps = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])
    leaps = steps > stray + AIRLINER_M_PER_S * np.diff(seconds)
    yield order[1:], leaps & (np.diff(people) == 0), LEAP_SHARE
    # People nearer to each other show as one who forever darts to and fro.
    detours = steps[:-1] + steps[1:] - distance_m(lat[:-2], lon[:-2], lat[2:], lon[2:])
    elapsed = seconds[2:] - seconds[:-2]
    possible = 2 * stray + elapsed * np.where(elapsed <= QUICK_RETURN_S, TOWN_M_PER_S, ROAD_M_PER_S)
    yield order[1:-1], (detours > possible) & (people[:-2] == people[2:]), DETOUR_SHARE


def _test_ids(rows: pa.Table, order: np.ndarray, people: np.ndarray, seconds: np.ndarray) -> Iterator[Test]:
    if "location_id" not in rows.column_names:
        return
    ids = rows["location_id"].chunk(0).indices.fill_null(-1).to_numpy()
    order = order[ids[order] >= 0]
    at_once = (np.diff(people[order]) == 0) & (np.diff(seconds[order]) == 0)
    yield order[1:], at_once & (np.diff(ids[order]) != 0), CLASH_SHARE
