"""The working week in which a person's mix of towers differs most from their usual one."""

from typing import NamedTuple

import numpy as np

from mobility.common.arrays import DAY, HOUR, WEEK, marked
from mobility.common.clock import WEEKS_BEFORE_1970, add_by_hour
from mobility.common.compiled import inlined, kernel
from mobility.presence.intervals import Intervals, Presence

TOWERS = 6
PART = 2 * HOUR
PARTS = WEEK // PART
# The parts of the week in a six-hour shift on five days running, and the same hours of the other two days.
WORKING, FREE = (np.add.outer(np.array(days) * DAY // PART, range(3)).ravel() for days in (range(5), (5, 6)))


class Shifts(NamedTuple):
    """A row per person."""

    start: np.ndarray  # a part of the week
    chi_squared: np.ndarray  # for each sighting
    days: np.ndarray  # on which the person was seen
    overall: np.ndarray  # × TOWERS: shares of the time on all of them
    working: np.ndarray
    free: np.ndarray

    def holds(self, person: np.ndarray, time: np.ndarray) -> np.ndarray:
        return marked(WORKING, PARTS)[(time // PART - self.start[person]) % PARTS]


class _Scratch(NamedTuple):
    """Room for one person at a time."""

    by_hour: np.ndarray  # towers, and a row for all others × hours of the week
    by_part: np.ndarray  # towers × parts of two weeks, so that a shift can run past the end of the first
    working: np.ndarray  # towers × starts of the shift
    share: np.ndarray  # per start
    scatter: np.ndarray


def find_shifts(presence: Presence, tower: np.ndarray, eligible: np.ndarray) -> Shifts:
    """`tower` is each location's number among its person's TOWERS, or -1."""
    people = len(eligible)
    shifts = Shifts(np.zeros(people, np.int64), *np.zeros((2, people)), *np.zeros((3, people, TOWERS)))
    shapes = (TOWERS + 1, WEEK // HOUR), (TOWERS, 2 * PARTS), (TOWERS, PARTS), (PARTS,), (PARTS,)
    scratch = _Scratch(*(np.zeros(shape) for shape in shapes))
    _fill_shifts(presence.interval_offsets, presence.intervals, tower, eligible, scratch, shifts)
    return shifts


@kernel
def _fill_shifts(
    offsets: np.ndarray,
    intervals: Intervals,
    tower: np.ndarray,
    eligible: np.ndarray,
    scratch: _Scratch,
    out: Shifts,
) -> None:
    location, start, seconds = intervals.location, intervals.start, intervals.seconds
    by_hour, by_part = scratch.by_hour, scratch.by_part
    for person in range(len(eligible)):
        if not eligible[person]:
            continue
        for here in range(TOWERS):
            for hour in range(WEEK // HOUR):
                by_hour[here, hour] = 0
        days, today, total = 0, np.uint64(0), 0
        for row in range(offsets[person], offsets[person + 1]):
            # However long the phone then keeps it, a tower is one draw from the mix.
            here, draw = tower[location[row]], min(seconds[row], HOUR)
            add_by_hour(by_hour, here, start[row], draw, 1.0)
            total += draw * (here >= 0)
            day = np.uint64(start[row] + WEEKS_BEFORE_1970) // np.uint64(DAY)
            days, today = days + (day != today), day
        out.days[person] = days
        for here in range(TOWERS):
            for part in range(PARTS):
                share = (by_hour[here, 2 * part] + by_hour[here, 2 * part + 1]) * (1 / max(total, 1))
                by_part[here, part] = by_part[here, PARTS + part] = share
                out.overall[person, here] += share
        _try_every_start(scratch, person, out)


@inlined
def _try_every_start(scratch: _Scratch, person: int, out: Shifts) -> None:
    _, by_part, working, share, scatter = scratch
    for start in range(PARTS):
        share[start] = scatter[start] = 0
    for here in range(TOWERS):
        for start in range(PARTS):
            total = 0.0
            for part in range(len(WORKING)):
                total += by_part[here, np.uint64(start + WORKING[part])]
            working[here, start] = total
            share[start] += total
    for here in range(TOWERS):
        usual = out.overall[person, here]
        weight = 1 / max(usual, 0.01)
        for start in range(PARTS):
            scatter[start] += (working[here, start] - usual * share[start]) ** 2 * weight
    for start in range(PARTS):
        chi_squared = scatter[start] / max(share[start] * (1 - share[start]), 1e-3)
        if chi_squared > out.chi_squared[person]:
            out.chi_squared[person], out.start[person] = chi_squared, start
    for here in range(TOWERS):
        out.working[person, here] = working[here, out.start[person]]
        for part in range(len(FREE)):
            out.free[person, here] += by_part[here, out.start[person] + FREE[part]]
