"""How long each record holds: which silences are time spent there, and which are unobserved."""

import numpy as np

from mobility.arrays import HOUR, MINUTE
from mobility.compiled import kernel
from mobility.kinds import Kind

SHORT_GAP = 15 * MINUTE  # a loss of signal up to this long is filled
LONGEST_SILENCE = 4 * HOUR
LONGEST_STEADY_SILENCE = 18 * HOUR
LONGEST_BETWEEN_CALLS = 3 * HOUR  # at one place
MOMENT = 5 * MINUTE  # what a record before an unobserved stretch counts for
CALL = 30 * MINUTE
RESTLESS_SHARE = 0.3


@kernel
def hold_times(
    offsets: np.ndarray,
    kind: np.ndarray,
    location: np.ndarray,
    time: np.ndarray,
    room: np.ndarray,
    locations: int,
) -> np.ndarray:
    """Seconds that each record holds, given the `room` before the next record or loss of signal.

    A phone that is still can sit on one tower all night without logging anything, and so can one that is off.
    A long silence counts only on a tower where the phone is otherwise steady, and only in a log that is known
    to run round the clock.
    """
    seconds = np.empty(len(room), np.int64)
    restless, steady = np.zeros(locations), np.zeros(locations)
    for person in range(len(kind)):
        first, last = offsets[person], offsets[person + 1] - 1
        parts_of_day = silences = silences_without_change = 0
        for row in range(first, last):
            parts_of_day |= 1 << (time[row] // (3 * HOUR) % 8)
            if room[row] <= HOUR:
                restless[location[row]] += room[row]
            elif room[row] <= LONGEST_STEADY_SILENCE:
                steady[location[row]] += room[row]
            if room[row] > LONGEST_SILENCE:
                silences += 1
                silences_without_change += location[row] == location[row + 1]
        always_on = parts_of_day == 255 or (silences > 2 and silences_without_change == 0)

        for row in range(first, last + 1):
            here, longest = location[row], LONGEST_SILENCE
            calm = restless[here] <= RESTLESS_SHARE * (restless[here] + steady[here])
            if kind[person] == Kind.TOWER_LOG and always_on and calm:
                longest = LONGEST_STEADY_SILENCE
            if kind[person] == Kind.CALLS:
                seconds[row] = min(room[row], CALL)
            else:
                seconds[row] = room[row] if room[row] <= longest else MOMENT
    return seconds
