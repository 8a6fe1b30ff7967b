"""Tell apart two places that are served by the same towers, such as a home a short walk from work.

Clustering cannot, since every tower alternates with every other. But the mix of towers differs between the
two, and it changes with the working week. A mix that changes with the hour on every day alike is only another
room of the same home.
"""

from typing import NamedTuple

import numpy as np

from mobility.common.arrays import DAY, HOUR, WEEK, across, marked, rank_within, take
from mobility.common.clock import WEEKS_BEFORE_1970, add_by_hour
from mobility.common.compiled import inlined, kernel
from mobility.places.candidates import Candidates
from mobility.places.votes import MAX_CANDIDATES
from mobility.presence.intervals import Presence

TOWERS = 6
PARTS_OF_DAY, PARTS_OF_SHIFT = 12, 3
MIN_SHARED_SHARE = 0.15  # a place is a neighbour if this much of its time is on the main place's towers
LEAST_CONTRAST = 0.3  # of the time would have to be on other towers for the two mixes to match
LEAST_SHARE = 0.06  # of the time in the neighbourhood falls in the working hours
LEAST_CHI_SQUARED = 30
MIN_DAYS_TO_SPLIT = 13  # in one week, some stretch always stands out by chance
PARTS, PART = 7 * PARTS_OF_DAY, DAY // PARTS_OF_DAY
# The parts of the week in a shift on five days running, and the same hours of the other two days.
WORKING, FREE = (
    np.add.outer(np.array(days) * PARTS_OF_DAY, np.arange(PARTS_OF_SHIFT)).ravel()
    for days in (range(5), (5, 6))
)


class _Shifts(NamedTuple):
    """For each person, the working week that stands out most."""

    start: np.ndarray  # a part of the week
    chi_squared: np.ndarray
    days: np.ndarray  # on which the person was seen
    overall: np.ndarray  # × TOWERS: shares of the time in the neighbourhood
    working: np.ndarray
    free: np.ndarray


def separate_neighbours(presence: Presence, candidates: Candidates, eligible: np.ndarray) -> Candidates:
    """Where the towers around a person's main place show a second place, offer both to the timeline."""
    locations, intervals = presence.locations, presence.intervals
    around = _around_main_place(presence, candidates) & eligible[locations.person]
    rank = rank_within(locations.person, locations.seconds * around)
    tower, people = np.where(around & (rank < TOWERS), rank, -1), len(eligible)
    shifts = _Shifts(np.zeros(people, np.int64), *np.zeros((2, people)), *np.zeros((3, people, TOWERS)))
    scratch = (
        np.zeros((TOWERS + 1, WEEK // HOUR)),
        np.zeros((TOWERS, 2 * PARTS)),
        np.zeros((TOWERS + 2, PARTS)),
    )
    spans = intervals.location, intervals.start, intervals.seconds
    _find_shifts(presence.interval_offsets, eligible, tower, spans, scratch, shifts)
    sightings = np.bincount(
        locations.person, np.minimum(locations.intervals, locations.seconds / (HOUR / 2)) * around, people
    )
    found = _stands_out(shifts, sightings)
    if not found.any():
        return candidates

    split = around & found[locations.person]
    first_guess = candidates.first_guess.copy()
    rows = np.flatnonzero(take(split, intervals.location))
    part = (intervals.start[rows] + intervals.seconds[rows] // 2) // PART - shifts.start[
        intervals.person[rows]
    ]
    first_guess[rows] = intervals.location[rows] * MAX_CANDIDATES + marked(WORKING, PARTS)[part % PARTS]
    # The two places go by the numbers of the two busiest towers.
    busiest = np.zeros((people, MAX_CANDIDATES), np.int32)
    leading = np.flatnonzero(split & (rank < 2))
    busiest[locations.person[leading], rank[leading]] = leading
    seconds = np.bincount(first_guess[rows], intervals.seconds[rows], candidates.seconds.size).reshape(
        -1, MAX_CANDIDATES
    )
    seconds[:, :2] += 1
    # What pointed from elsewhere at any of the old places now points at the main one.
    renamed = np.where(split, busiest[locations.person, 0], np.arange(len(split), dtype=np.int32))
    return Candidates(
        place=np.where(split[:, None], busiest[locations.person], renamed[candidates.place]),
        seconds=np.where(split[:, None], seconds, candidates.seconds),
        first_guess=first_guess,
    )


def _around_main_place(presence: Presence, candidates: Candidates) -> np.ndarray:
    """The locations of the place with the most time, and of any place that shares much of its own with it."""
    place, seconds = candidates.place, candidates.seconds
    count = len(place)
    own = place[np.arange(count), seconds.argmax(axis=1)]
    totals = np.bincount(place.ravel(), seconds.ravel(), count)
    is_main = rank_within(presence.locations.person, totals) == 0
    with_main = np.minimum(seconds, across(seconds * is_main[place])[:, None])
    return (np.bincount(place.ravel(), with_main.ravel(), count) >= MIN_SHARED_SHARE * totals)[own]


@kernel
def _find_shifts(
    offsets: np.ndarray,
    eligible: np.ndarray,
    tower: np.ndarray,
    spans: tuple[np.ndarray, ...],
    scratch: tuple[np.ndarray, ...],
    out: _Shifts,
) -> None:
    """`tower` is each location's rank in the neighbourhood, or -1."""
    (location, start, seconds), (hours, weeks, working) = spans, scratch
    for person in range(len(eligible)):
        if not eligible[person]:
            continue
        for here in range(TOWERS):
            for hour in range(WEEK // HOUR):
                hours[here, hour] = 0
        days, today, total = 0, np.uint64(0), 0
        for row in range(offsets[person], offsets[person + 1]):
            # However long the phone then keeps it, a tower is one draw from the mix.
            here, draw = tower[location[row]], min(seconds[row], HOUR)
            add_by_hour(hours, here, start[row], draw, 1.0)
            total += draw * (here >= 0)
            day = np.uint64(start[row] + WEEKS_BEFORE_1970) // np.uint64(DAY)
            days, today = days + (day != today), day
        out.days[person] = days
        for here in range(TOWERS):
            for part in range(PARTS):  # twice over, so that a shift can run past the end of the week
                share = (hours[here, 2 * part] + hours[here, 2 * part + 1]) * (1 / max(total, 1))
                weeks[here, part] = weeks[here, PARTS + part] = share
                out.overall[person, here] += share
        _best_shift(weeks, working, person, out)


@inlined
def _best_shift(weeks: np.ndarray, working: np.ndarray, person: int, out: _Shifts) -> None:
    """Try every start of the shift. `working` is room for towers × starts, and for two totals."""
    share, scatter, overall = working[-1], working[-2], out.overall[person]
    for start in range(PARTS):
        share[start] = scatter[start] = 0
    for here in range(TOWERS):
        for start in range(PARTS):
            total = 0.0
            for part in range(len(WORKING)):
                total += weeks[here, np.uint64(start + WORKING[part])]
            working[here, start] = total
            share[start] += total
    for here in range(TOWERS):
        usual, weight = overall[here], 1 / max(overall[here], 0.01)
        for start in range(PARTS):
            scatter[start] += (working[here, start] - usual * share[start]) ** 2 * weight
    for start in range(PARTS):
        chi_squared = scatter[start] / max(share[start] * (1 - share[start]), 1e-3)
        if chi_squared > out.chi_squared[person]:
            out.chi_squared[person], out.start[person] = chi_squared, start
    for here in range(TOWERS):
        out.working[person, here] = working[here, out.start[person]]
        for part in range(len(FREE)):
            out.free[person, here] += weeks[here, out.start[person] + FREE[part]]


def _stands_out(shifts: _Shifts, sightings: np.ndarray) -> np.ndarray:
    def mix(shares: np.ndarray) -> np.ndarray:
        return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)

    working = mix(shifts.working)
    difference = working - mix(shifts.overall - shifts.working)
    found = abs(difference).sum(axis=1) / 2 >= LEAST_CONTRAST
    found &= (shifts.working.sum(axis=1) >= LEAST_SHARE) & (shifts.days >= MIN_DAYS_TO_SPLIT)
    found &= shifts.chi_squared * sightings >= LEAST_CHI_SQUARED
    # The same hours of the days off must be more like the rest of the week than like the shift.
    return found & (((working - mix(shifts.free)) * difference).sum(axis=1) > (difference**2).sum(axis=1) / 2)
