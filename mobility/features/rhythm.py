"""How time is spread over the day or the week."""

import numpy as np

from mobility.arrays import DAY
from mobility.compiled import kernel

WEEK = 7 * DAY


@kernel
def fold_time(
    group: np.ndarray, groups: int, start: np.ndarray, seconds: np.ndarray, cycle: int, bins: int
) -> np.ndarray:
    """Groups × bins: the seconds that fall in each part of a repeating cycle. Group -1 is left out."""
    folded, width = np.zeros((groups, bins)), cycle // bins
    for row in range(len(group)):
        if group[row] < 0:
            continue
        part, into = divmod(start[row] % cycle, width)
        left = seconds[row]
        while left > 0:
            folded[group[row], part] += min(left, width - into)
            left, into = left - (width - into), 0
            part = part + 1 if part + 1 < bins else 0
    return folded
