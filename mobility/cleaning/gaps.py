"""How long each record holds: which silences are time spent there, and which are unobserved."""

import numpy as np

from mobility.arrays import DAY, HOUR, MINUTE
from mobility.cleaning.records import OBSERVATION, SWITCHED_ON, Records
from mobility.compiled import kernel
from mobility.kinds import Kind

SHORT_GAP = 15 * MINUTE  # a loss of signal up to this long is filled
LONGEST_SILENCE = 4 * HOUR
LONGEST_STEADY_SILENCE = 18 * HOUR
LONGEST_WEEKEND = 66 * HOUR
RESTLESS_SHARE = 0.3  # of a tower's time comes in spells of under an hour
MOMENT = 5 * MINUTE  # what a record before an unobserved stretch counts for
CALL = 30 * MINUTE
FOREVER = 1000 * DAY


def find_room(records: Records, located: np.ndarray) -> tuple[np.ndarray, int]:
    """Seconds from each record to whatever ends it, and how many short gaps were filled on the way."""
    room = np.diff(records.instant, append=0)
    last_rows = records.offsets[1:] - 1
    room[last_rows[last_rows >= 0]] = FOREVER
    gaps = np.flatnonzero(~located)
    gaps = gaps[(gaps > 0) & (room[gaps - 1] < FOREVER)]
    short = gaps[(room[gaps] <= SHORT_GAP) & (records.power[gaps] == OBSERVATION)]
    short = short[located[short - 1] & located[short + 1]]
    room[short - 1] += room[short]
    # Being switched on shows that the phone was off, since who knows when.
    before_restart = gaps[records.power[gaps] == SWITCHED_ON] - 1
    room[before_restart] = np.minimum(room[before_restart], MOMENT)
    return room, len(short)


@kernel
def hold_times(
    offsets: np.ndarray,
    kind: np.ndarray,
    location: np.ndarray,
    time: np.ndarray,
    room: np.ndarray,
    locations: int,
) -> np.ndarray:
    """Seconds that each record holds, out of its room.

    A phone that is still can sit on one tower all night without logging anything, and so can one that is off.
    A long silence counts only on a tower where the phone is otherwise steady, and only in a log that is known
    to run round the clock. A weekend's silence counts only where that is the habit.
    """
    seconds = np.empty(len(room), np.int64)
    restless, steady, weekends = np.zeros(locations), np.zeros(locations), np.zeros(locations)
    for person in range(len(kind)):
        first, last = offsets[person], offsets[person + 1] - 1
        if kind[person] != Kind.TOWER_LOG:
            for row in range(first, last + 1):
                seconds[row] = min(room[row], CALL if kind[person] == Kind.CALLS else FOREVER)
            continue
        parts_of_day = silences = silences_without_change = all_restless = all_steady = 0
        for row in range(first, last):
            here = location[row]
            parts_of_day |= 1 << (time[row] // (3 * HOUR) % 8)
            if room[row] <= HOUR:
                restless[here] += room[row]
                all_restless += room[row]
            elif room[row] <= LONGEST_WEEKEND:
                steady[here] += min(room[row], LONGEST_STEADY_SILENCE)
                all_steady += min(room[row], LONGEST_STEADY_SILENCE)
                weekends[here] += room[row] > LONGEST_STEADY_SILENCE
            if room[row] > LONGEST_SILENCE:
                silences += 1
                silences_without_change += here == location[row + 1]
        usual = all_restless / max(all_restless + all_steady, 1)
        only_changes = silences > 2 and silences_without_change < silences / 10 and usual < RESTLESS_SHARE / 2
        always_on = only_changes or parts_of_day == 0b11111111

        for row in range(first, last + 1):
            here, seconds[row] = location[row], room[row]
            if room[row] > LONGEST_SILENCE:
                # Each tower starts out like the phone's others, or one silence would make it steady.
                share = (restless[here] + usual * 2 * DAY) / (restless[here] + steady[here] + 2 * DAY)
                longest = LONGEST_WEEKEND if only_changes and weekends[here] > 2 else LONGEST_STEADY_SILENCE
                if not (always_on and share <= RESTLESS_SHARE and room[row] <= longest):
                    seconds[row] = MOMENT
    return seconds
