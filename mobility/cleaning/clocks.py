"""Rows stamped by a phone's clock after a flat battery had reset it to 1 January.

They lie early in a year, are few, and come long before the person's own trace and everyone else's.
"""

from collections import Counter

import numpy as np

from mobility.common.arrays import DAY
from mobility.common.kinds import DENSE_ROWS_PER_DAY

COHORT_SILENCE_DAYS = 30
PERSON_SILENCE_DAYS = 60
PLACEHOLDER_DAYS = 730
LONGEST_UNNOTICED_DAYS = 100  # how far into the year a reset clock may run before someone sets it
BRIEF_DAYS = 7
LARGEST_SHARE = 0.2  # more is an earlier wave of data


def study_start(rows_per_day: Counter[int]) -> int:
    """When the main body of the data begins: after the last silence of everyone that few rows precede."""
    if not rows_per_day:
        return 0
    days, rows = np.array(sorted(rows_per_day.items())).T
    after_silence = np.diff(days, prepend=days[0] - COHORT_SILENCE_DAYS) >= COHORT_SILENCE_DAYS
    few_before = np.cumsum(rows) - rows <= LARGEST_SHARE * rows.sum()
    return int(days[after_silence & few_before][-1] - 1) * DAY  # a day to spare for time zones


def reset_clock_rows(
    offsets: np.ndarray, time: np.ndarray, stops: np.ndarray, code: np.ndarray, start: int | None
) -> np.ndarray:
    reset = [np.empty(0, np.intp)]
    if start is None:
        return reset[0]
    early = np.setdiff1d(np.flatnonzero(time < start), stops, assume_unique=True)
    for person in np.unique(np.searchsorted(offsets, early, side="right") - 1):
        first = offsets[person]
        days = (time[first : offsets[person + 1]] // DAY).astype("datetime64[D]")
        # Calls and fixes are timed by the network or by satellite, and only wrong by a placeholder date.
        logged = np.count_nonzero(code[first : offsets[person + 1]] >= 0)
        by_the_phone = logged >= DENSE_ROWS_PER_DAY * len(np.unique(days))
        silences = np.flatnonzero(
            np.diff(days).astype(int) >= (PERSON_SILENCE_DAYS if by_the_phone else PLACEHOLDER_DAYS)
        )
        for begin, stop in zip(np.append(0, silences + 1), silences + 1, strict=False):
            rows = slice(first + begin, first + stop)
            later = time[first + silences[-1] + 1 : offsets[person + 1]]
            if time[rows][-1] < start and stop <= len(days) / 2 and _looks_reset(time[rows], later):
                reset.append(np.arange(rows.start, rows.stop))
    return np.concatenate(reset)


def _looks_reset(early: np.ndarray, later: np.ndarray) -> bool:
    """Whether the `early` times are wrong, and no first wave of data. It takes two signs."""
    days = np.unique(early // DAY).astype("datetime64[D]")
    into_year = (days - days[0].astype("datetime64[Y]")).astype(int)
    if into_year[-1] >= LONGEST_UNNOTICED_DAYS:
        return False
    signs = (
        into_year[0] == 0,
        len(days) <= BRIEF_DAYS,
        np.diff(later).max(initial=0) >= early[-1] - early[0],  # a hole where they could really belong
    )
    too_little_for_a_wave = len(days) <= 2
    return sum(signs) >= 2 or too_little_for_a_wave or later[0] - early[-1] >= PLACEHOLDER_DAYS * DAY
