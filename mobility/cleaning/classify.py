"""Tell from each person's records what kind of trace it is."""

from dataclasses import dataclass

import numpy as np

from mobility.arrays import DAY, MINUTE, same_as_previous, sums_by
from mobility.cleaning.fixes import metres_apart
from mobility.cleaning.records import NO_END, Records
from mobility.compiled import kernel
from mobility.kinds import DENSE_ROWS_PER_DAY, Kind

REPEATS_IN_A_CHANGE_LOG = 0.05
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
    rows = np.diff(offsets)
    by_id = sums_by(offsets, seen.code >= 0) > rows / 2
    repeats, moves, jitters = _steps(offsets, by_id, seen.code, seen.lat, seen.lon)
    days = sums_by(offsets, ~same_as_previous(seen.person, seen.time // DAY))
    dense = rows >= DENSE_ROWS_PER_DAY * days
    lasting = sums_by(offsets, (seen.end != NO_END) & (seen.end >= seen.instant + LONGER_THAN_A_CALL))
    has_cells = np.append(seen.location_ids["cell"].is_valid().to_numpy(), False)

    stops = (lasting > sums_by(offsets, seen.end != NO_END) / 3) & (
        sums_by(offsets, has_cells[seen.code]) <= rows / 2
    )
    on_towers = ~stops & (by_id | (jitters < JITTER_IN_GPS * moves))
    change_log = (repeats < REPEATS_IN_A_CHANGE_LOG * rows) & (rows > days)
    kind = np.select(
        [stops, on_towers & (dense | change_log), dense], [Kind.STOPS, Kind.TOWER_LOG, Kind.GPS], Kind.CALLS
    )
    return Traces(kind.astype(np.int8), by_id, on_towers)


@kernel
def _steps(
    offsets: np.ndarray, by_id: np.ndarray, code: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> np.ndarray:
    """For each person: rows at the same location as the one before, rows elsewhere, and rows barely elsewhere."""
    counts = np.zeros((3, len(by_id)), np.int64)
    for person in range(len(by_id)):
        for row in range(offsets[person] + 1, offsets[person + 1]):
            if by_id[person]:
                counts[int(code[row] != code[row - 1]), person] += 1
            else:
                step = metres_apart(lat[row - 1], lon[row - 1], lat[row], lon[row])
                counts[int(step > 0), person] += 1
                counts[2, person] += 0 < step < JITTER_M
    return counts
