"""Tell from each person's records what kind of trace it is."""

from dataclasses import dataclass

import numpy as np

from mobility.arrays import DAY, MINUTE, sums_by
from mobility.cleaning.records import NO_END, Records
from mobility.compiled import kernel
from mobility.flat_map import metres_apart
from mobility.kinds import DENSE_ROWS_PER_DAY, Kind

ENOUGH_STEPS = 5000  # from one record to the next, to judge by
TOO_MANY_FOR_CALLS = 48  # a day
# A log of changes repeats a tower only after a loss of signal. A few calls can do as well by chance.
REPEATS_IN_A_DENSE_LOG, REPEATS_IN_A_SPARSE_LOG = 0.08, 0.02
EVEN_STEPS_IN_A_SAMPLED_LOG = 0.25
LONGER_THAN_A_CALL = 10 * MINUTE
JITTER_M = 150
JITTER_IN_GPS = 0.2  # of the changes of position; towers are either in the same spot or far apart


@dataclass(frozen=True)
class Traces:
    """A row per person."""

    kind: np.ndarray
    by_id: np.ndarray  # locations are told apart by their ids, not by their coordinates
    on_towers: np.ndarray  # coordinates, if any, are those of towers and not of the person


def classify(seen: Records) -> Traces:
    """From the records that have a location."""
    offsets = seen.offsets
    by_id = sums_by(offsets, seen.code >= 0) > np.diff(offsets) / 2
    steps, new_days, even, moves, jitters = _count_steps(
        offsets, by_id, seen.time, seen.code, seen.lat, seen.lon
    ).T
    per_day = (steps + 1) / (new_days + 1)
    stops = _are_stops(seen)
    on_towers = ~stops & (by_id | (jitters < JITTER_IN_GPS * moves))
    dense = per_day >= DENSE_ROWS_PER_DAY
    repeats_allowed = np.where(dense, REPEATS_IN_A_DENSE_LOG, REPEATS_IN_A_SPARSE_LOG)
    logs_changes = (steps - moves < repeats_allowed * steps) & (per_day > 1.5)
    logs_regularly = (dense & (even >= EVEN_STEPS_IN_A_SAMPLED_LOG * steps)) | (per_day >= TOO_MANY_FOR_CALLS)
    kinds = {
        Kind.STOPS: stops,
        Kind.TOWER_LOG: on_towers & (logs_changes | logs_regularly),
        Kind.GPS: ~on_towers & dense,
    }
    return Traces(np.select(list(kinds.values()), list(kinds), Kind.CALLS).astype(np.int8), by_id, on_towers)


def _are_stops(seen: Records) -> np.ndarray:
    """Rows with an end are stops, unless they are as short as calls or are on cells of a network."""
    rows = np.flatnonzero(seen.end != NO_END)
    on_a_cell = np.append(seen.location_ids["cell"].is_valid().to_numpy(), False)[seen.code[rows]]
    lasting = (seen.end[rows] - seen.instant[rows] >= LONGER_THAN_A_CALL) & ~on_a_cell
    person, people = seen.person[rows], len(seen.user_ids)
    return np.bincount(person, lasting, people) > np.bincount(person, minlength=people) / 3


@kernel
def _count_steps(
    offsets: np.ndarray,
    by_id: np.ndarray,
    time: np.ndarray,
    code: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
) -> np.ndarray:
    """For each person: all steps, and those that are into a new day, even, moves, and mere jitter."""
    counts = np.zeros((len(by_id), 5), np.int64)
    for person in range(len(by_id)):
        last_gap = 0
        for row in range(offsets[person] + 1, min(offsets[person + 1], offsets[person] + ENOUGH_STEPS)):
            gap = time[row] - time[row - 1]
            counts[person, 0] += 1
            counts[person, 1] += time[row] // DAY != time[row - 1] // DAY
            counts[person, 2] += abs(gap - last_gap) <= gap / 4
            last_gap = gap
            if by_id[person]:
                counts[person, 3] += code[row] != code[row - 1]
            else:
                metres = metres_apart(lat[row - 1], lon[row - 1], lat[row], lon[row])
                counts[person, 3] += metres > 0
                counts[person, 4] += 0 < metres < JITTER_M
    return counts
