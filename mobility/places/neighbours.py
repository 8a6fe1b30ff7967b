"""Tell apart two places that are served by the same towers, such as a home a short walk from work.

Clustering cannot, since every tower alternates with every other. But the mix of towers differs between the
two, and it changes with the working week. A mix that changes with the hour on every day alike is only another
room of the same home.
"""

import numpy as np

from mobility.common.arrays import HOUR, across, rank_within, take
from mobility.places.candidates import Candidates
from mobility.places.shifts import TOWERS, Shifts, find_shifts
from mobility.places.votes import MAX_CANDIDATES
from mobility.presence.intervals import Presence

MIN_SHARED_SHARE = 0.15  # a place is a neighbour if this much of its time is on the main place's towers
LEAST_CONTRAST = 0.3  # of the time would have to be on other towers for the two mixes to match
LEAST_SHARE = 0.06  # of the time in the neighbourhood falls in the working hours
LEAST_CHI_SQUARED = 30
MIN_DAYS_TO_SPLIT = 13  # in one week, some stretch always stands out by chance


def separate_neighbours(presence: Presence, candidates: Candidates, eligible: np.ndarray) -> Candidates:
    """Where the towers around a person's main place show a second place, offer both to the timeline."""
    locations, intervals = presence.locations, presence.intervals
    around = _around_main_place(presence, candidates) & eligible[locations.person]
    rank = rank_within(locations.person, locations.seconds * around)
    people = len(eligible)
    shifts = find_shifts(presence, np.where(around & (rank < TOWERS), rank, -1), eligible)
    sightings = np.bincount(
        locations.person, np.minimum(locations.intervals, locations.seconds / (HOUR / 2)) * around, people
    )
    found = _stands_out(shifts, sightings)
    if not found.any():
        return candidates

    split = around & found[locations.person]
    first_guess = candidates.first_guess.copy()
    rows = np.flatnonzero(take(split, intervals.location))
    middle = intervals.start[rows] + intervals.seconds[rows] // 2
    at_work = shifts.holds(intervals.person[rows], middle)
    first_guess[rows] = intervals.location[rows] * MAX_CANDIDATES + at_work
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


def _stands_out(shifts: Shifts, sightings: np.ndarray) -> np.ndarray:
    def mix(shares: np.ndarray) -> np.ndarray:
        return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)

    working = mix(shifts.working)
    difference = working - mix(shifts.overall - shifts.working)
    found = abs(difference).sum(axis=1) / 2 >= LEAST_CONTRAST
    found &= (shifts.working.sum(axis=1) >= LEAST_SHARE) & (shifts.days >= MIN_DAYS_TO_SPLIT)
    found &= shifts.chi_squared * sightings >= LEAST_CHI_SQUARED
    # The same hours of the days off must be more like the rest of the week than like the shift.
    return found & (((working - mix(shifts.free)) * difference).sum(axis=1) > (difference**2).sum(axis=1) / 2)
