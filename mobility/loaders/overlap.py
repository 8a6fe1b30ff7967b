"""Noticing that what was taken for one person is several, because the column that names them was missed."""

import numpy as np
import pyarrow as pa

from mobility.geo import distance_m

FIX_DETOUR_M, TOWER_DETOUR_M = 2_000, 20_000  # a still phone strays less than this, there and back
QUICK_RETURN_S = 1800
AIRLINER_M_PER_S = 300
# Wild fixes and handovers within one second are rarer than this; two interleaved people are not.
DETOUR_SHARE, CLASH_SHARE = 0.15, 0.4
MIN_CASES = 3


def find_crowd(rows: pa.Table) -> tuple[str, str] | None:
    """A person who is often in distant places at once, and a time at which they are."""
    if len(rows) <= MIN_CASES:
        return None
    people, seconds = rows["user_id"].chunk(0).indices.to_numpy(), rows["time"].cast(pa.int64()).to_numpy()
    order = np.lexsort((seconds, people))
    tests = []
    if "lat" in rows.column_names:
        lat, lon = rows["lat"].to_numpy(), rows["lon"].to_numpy()
        placed = order[~np.isnan(lat[order])]
        limit = TOWER_DETOUR_M if "location_id" in rows.column_names else FIX_DETOUR_M
        whole = people[placed[:-2]] == people[placed[2:]]
        tests.append(
            (placed[1:-1], whole & _detours(seconds[placed], lat[placed], lon[placed], limit), DETOUR_SHARE)
        )
    if "location_id" in rows.column_names:
        ids = rows["location_id"].chunk(0).indices.fill_null(-1).to_numpy()
        seen = order[ids[order] >= 0]
        at_once = (np.diff(people[seen]) == 0) & (np.diff(seconds[seen]) == 0)
        tests.append((seen[1:], at_once & (np.diff(ids[seen]) != 0), CLASH_SHARE))
    for tested, failed, share in tests:
        cases = np.bincount(people[tested], failed)
        crowded = (cases >= MIN_CASES) & (cases > share * np.bincount(people[tested]))
        if crowded.any():
            row = int(tested[failed & crowded[people[tested]]][0])
            return rows["user_id"][row].as_py(), str(rows["time"][row].as_py())
    return None


def _detours(seconds: np.ndarray, lat: np.ndarray, lon: np.ndarray, limit_m: float) -> np.ndarray:
    """Whether each inner point lies further off the way between its neighbours than the time allows."""
    steps = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])
    detour = steps[:-1] + steps[1:] - distance_m(lat[:-2], lon[:-2], lat[2:], lon[2:])
    elapsed = seconds[2:] - seconds[:-2]
    # Somebody who drives to and fro is real, so the allowance is a town speed until it is a flight's.
    return detour > limit_m + elapsed * np.where(elapsed <= QUICK_RETURN_S, 5, AIRLINER_M_PER_S)
