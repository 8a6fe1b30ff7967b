"""Tell apart two places that are served by the same towers, such as a home a short walk from work.

Clustering cannot, since every tower alternates with every other. But the mix of towers differs between the
two, and it changes with the working week. A mix that changes with the hour on every day alike is only another
room of the same home.
"""

import numpy as np

from mobility.common.arrays import DAY, HOUR, WEEK, across, rank_within, same_as_previous, sums_by
from mobility.common.clock import fold_time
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


def _working_weeks() -> tuple[np.ndarray, np.ndarray]:
    """Every shift on five days running, and the same hours of the other two days, as masks over the week."""
    day, part = np.divmod(np.arange(7 * PARTS_OF_DAY), PARTS_OF_DAY)
    masks = [(part < PARTS_OF_SHIFT) & days for days in (day < 5, day >= 5)]
    working, free = (np.stack([np.roll(mask, shift) for shift in range(len(mask))], axis=1) for mask in masks)
    return working.astype(np.float32), free.astype(np.float32)


WORKING, FREE = _working_weeks()


def separate_neighbours(presence: Presence, candidates: Candidates, eligible: np.ndarray) -> Candidates:
    """Where the towers around a person's main place show a second place, offer both to the timeline."""
    locations, intervals = presence.locations, presence.intervals
    around = _around_main_place(presence, candidates) & eligible[locations.person]
    rank = rank_within(locations.person, locations.seconds * around)
    tower = np.where(around & (rank < TOWERS), locations.person * TOWERS + rank, -1).astype(np.int32)
    people = len(eligible)
    # However long the phone then keeps it, a tower is one draw from the mix.
    draws = np.minimum(intervals.seconds, HOUR)
    week = fold_time(tower[intervals.location], people * TOWERS, intervals.start, draws, WEEK, len(WORKING))
    sightings = np.bincount(
        locations.person, np.minimum(locations.intervals, locations.seconds / (HOUR / 2)) * around, people
    )
    shift, found = _best_shift(week.reshape(people, TOWERS, -1), sightings)
    found &= (
        sums_by(presence.interval_offsets, ~same_as_previous(intervals.person, intervals.start // DAY))
        >= MIN_DAYS_TO_SPLIT
    )
    if not found.any():
        return candidates

    split = around & found[locations.person]
    rows = np.flatnonzero(split[intervals.location])
    part = (intervals.start[rows] + intervals.seconds[rows] // 2) % WEEK // (WEEK // len(WORKING))
    first_guess = candidates.first_guess.copy()
    first_guess[rows] = intervals.location[rows] * MAX_CANDIDATES + (
        WORKING[part, shift[intervals.person[rows]]] > 0
    )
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


def _best_shift(week: np.ndarray, sightings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From people × towers × parts of the week: the shift that stands out most, and whether enough."""

    def mix(seconds: np.ndarray) -> np.ndarray:
        return seconds / np.maximum(seconds.sum(axis=1, keepdims=True), 1e-9)

    week = (week / np.maximum(week.sum(axis=(1, 2), keepdims=True), 1)).astype(np.float32)
    overall, working = week.sum(axis=2), week @ WORKING
    share = working.sum(axis=1)
    surplus = working - overall[:, :, None] * share[:, None, :]
    scatter = np.einsum("pts,pts,pt->ps", surplus, surplus, 1 / np.maximum(overall, 0.01))
    chi_squared = scatter / np.maximum(share * (1 - share), 1e-3)
    person, shift = np.arange(len(week)), chi_squared.argmax(axis=1)

    working, free = working[person, :, shift], np.einsum("ptw,wp->pt", week, FREE[:, shift])
    difference = mix(working) - mix(overall - working)
    found = abs(difference).sum(axis=1) / 2 >= LEAST_CONTRAST
    found &= share[person, shift] >= LEAST_SHARE
    found &= chi_squared[person, shift] * sightings >= LEAST_CHI_SQUARED
    # The same hours of the days off must be more like the rest of the week than like the shift.
    found &= ((mix(working) - mix(free)) * difference).sum(axis=1) > (difference**2).sum(axis=1) / 2
    return shift, found
