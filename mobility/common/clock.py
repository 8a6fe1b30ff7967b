"""Spans of time, cut at the hours or days of the wall clock. Times are seconds since 1970."""

from typing import NamedTuple

import numpy as np

from mobility.common.arrays import HOUR
from mobility.common.compiled import kernel


class Hours(NamedTuple):
    """A row per person and hour that a stay touches, in order."""

    person: np.ndarray
    hour: np.ndarray  # since 1970
    place: np.ndarray  # where most of the hour was spent; of equals, the first
    seconds: np.ndarray  # in any stay


@kernel
def first_piece(start: int, end: int, width: int) -> tuple[int, int]:
    """Of periods that are `width` long: the one in which a span starts, and when the span leaves it."""
    period = start // width
    return period, min(end, (period + 1) * width)


@kernel
def fold_time(
    group: np.ndarray, groups: int, start: np.ndarray, seconds: np.ndarray, cycle: int, bins: int
) -> np.ndarray:
    """Groups × bins: the seconds that fall in each part of a repeating cycle. Group -1 is left out."""
    folded, width = np.zeros((groups, bins)), cycle // bins
    for row in range(len(group)):
        if group[row] < 0:
            continue
        now = start[row] % cycle
        end = now + seconds[row]
        while now < end:
            part, until = first_piece(now, end, width)
            folded[group[row], part if part < bins else part % bins] += until - now
            now = until
    return folded


def place_by_hour(person: np.ndarray, place: np.ndarray, start: np.ndarray, end: np.ndarray) -> Hours:
    """From stays in order of person and time, whose places count from 0."""
    most = 2 * len(start) + int(np.maximum(end - start, 0).sum()) // HOUR
    hours = Hours(*np.empty((4, most), np.int32))
    person, place, start, end = (
        np.require(each, np.int64, ["C", "W"]) for each in (person, place, start, end)
    )
    count = _fill_hours(person, place, start, end, hours)
    return Hours(*(column[:count] for column in hours))


@kernel
def _fill_hours(person: np.ndarray, place: np.ndarray, start: np.ndarray, end: np.ndarray, out: Hours) -> int:
    places = 0
    for row in range(len(place)):
        places = max(places, place[row] + 1)
    spent, counted_at = np.zeros(places, np.int64), np.zeros(places, np.int64)
    count = done = longest = 0
    for row in range(len(start)):
        is_new, here = row == 0 or person[row] != person[row - 1], place[row]
        # The wall clock can go back, and a single call has no length.
        now, stop = start[row] if is_new else max(start[row], done), max(end[row], start[row] + 1)
        while now < stop:
            hour, done = first_piece(now, stop, HOUR)
            if is_new or hour != out.hour[count - 1]:
                out.person[count], out.hour[count], out.seconds[count] = person[row], hour, 0
                count, is_new, longest = count + 1, False, 0
            spent[here] = done - now + (spent[here] if counted_at[here] == count else 0)
            counted_at[here] = count
            if spent[here] > longest:
                out.place[count - 1], longest = here, spent[here]
            out.seconds[count - 1] += done - now
            now = done
    return count
