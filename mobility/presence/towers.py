"""How long each row of a tower log holds, and each call."""

from typing import NamedTuple

import numpy as np

from mobility.common.arrays import DAY, HOUR, MINUTE
from mobility.common.compiled import kernel
from mobility.common.kinds import Kind
from mobility.presence.gaps import FOREVER, MOMENT, MaxGaps

CALL = 30 * MINUTE
PART = DAY // 8
MAX_RESTLESS_SHARE = 0.3  # a tower is steady if less of its time comes in intervals of under an hour


class Sightings(NamedTuple):
    """Sorted by person and time."""

    offsets: np.ndarray  # per person
    location: np.ndarray
    time: np.ndarray
    time_to_next: np.ndarray


@kernel
def hold_times(sightings: Sightings, kind: np.ndarray, locations: int, gaps: MaxGaps) -> np.ndarray:
    """Seconds that each sighting holds, out of the time to the next.

    A phone that is still can sit on one tower all night without logging anything, and so can one that is off.
    A long silence counts only on a tower where the phone is otherwise steady, and only at hours when the log
    is known to run. A weekend's silence counts only where that is the habit.
    """
    offsets, location, time, time_to_next = sightings
    seconds = np.empty(len(time), np.int64)
    restless, steady, weekends = np.zeros(locations), np.zeros(locations), np.zeros(locations)
    for person in range(len(kind)):
        first, last = offsets[person], offsets[person + 1] - 1
        if kind[person] != Kind.TOWER_LOG:
            for row in range(first, last + 1):
                seconds[row] = min(time_to_next[row], CALL if kind[person] == Kind.CALLS else FOREVER)
            continue
        parts_of_day = silences = silences_without_change = all_restless = all_steady = 0
        for row in range(first, last):
            here, gap = location[row], time_to_next[row]
            parts_of_day |= 1 << (time[row] // PART % 8)
            if gap <= HOUR:
                restless[here] += gap
                all_restless += gap
            elif gap <= gaps.weekend:
                steady[here] += min(gap, gaps.steady)
                all_steady += min(gap, gaps.steady)
                weekends[here] += gap > gaps.steady
            if gap > gaps.usual:
                silences += 1
                silences_without_change += here == location[row + 1]
        usual = all_restless / max(all_restless + all_steady, 1)
        only_changes = (
            silences > 2 and silences_without_change < silences / 10 and usual < MAX_RESTLESS_SHARE / 2
        )

        for row in range(first, last + 1):
            here, seconds[row] = location[row], time_to_next[row]
            if seconds[row] > gaps.usual:
                # Each tower starts out like the phone's others, or one silence would make it steady.
                share = (restless[here] + usual * 2 * DAY) / (restless[here] + steady[here] + 2 * DAY)
                longest = gaps.weekend if only_changes and weekends[here] > 2 else gaps.steady
                silent_parts = 0
                for part in range(
                    time[row] // PART, min(time[row] + seconds[row], time[row] + DAY) // PART + 1
                ):
                    silent_parts |= 1 << part % 8
                was_on = only_changes or not silent_parts & ~parts_of_day
                if not (was_on and share <= MAX_RESTLESS_SHARE and seconds[row] <= longest):
                    seconds[row] = MOMENT
    return seconds
