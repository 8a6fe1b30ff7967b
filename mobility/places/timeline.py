"""Which place each interval belongs to: a hidden Markov model, fitted to each person by Viterbi training.

A tower can serve two places. What settles it is the towers seen just before and after, since people mostly
stay put, and where the person usually is at that hour of the week. All scores are logarithms.
"""

from typing import NamedTuple

import numpy as np

from mobility.common.arrays import HOUR, MINUTE, WEEK, across, following
from mobility.common.clock import fold_time
from mobility.common.compiled import kernel
from mobility.places.candidates import Candidates
from mobility.places.votes import MAX_CANDIDATES
from mobility.presence.intervals import Intervals, Presence

ROUNDS = 3
TYPICAL_STAY = 4 * HOUR
ONE_SIGHTING = 15 * MINUTE  # a longer interval is more evidence, though far from in proportion
HABIT_PER_HOUR = 0.7  # each further hour of an interval must fit the habit too
MEMORY = 0.02  # of the last round's estimate, so that no candidate is ruled out for good
WEEK_HOURS = WEEK // HOUR


class _Model(NamedTuple):
    place: np.ndarray  # per candidate
    emission: np.ndarray  # the chance of seeing the candidate's location when at its place
    habit_of: np.ndarray  # its row of `habits`
    habits: np.ndarray  # the chance of being at a place, by hour of the week


def decode(presence: Presence, candidates: Candidates) -> np.ndarray:
    """For each interval, the candidate that fits best, as an index into the flattened candidates."""
    intervals, option = presence.intervals, candidates.first_guess.copy()
    possible = candidates.seconds > 0
    shared = across(possible) > 1
    if not shared.any():
        return option
    place = candidates.place.ravel()
    contested = np.unique(candidates.place[shared[:, None] & possible])
    habit_of = np.full(len(shared), -1, np.int32)
    habit_of[contested] = np.arange(len(contested))
    habit_of = np.append(habit_of[place], np.int32(-1))  # the last answers for NO_GUESS

    def by_hour(some: Intervals, option: np.ndarray) -> np.ndarray:
        return fold_time(habit_of[option], len(contested), some.start, some.seconds, WEEK, WEEK_HOURS)

    # Only the intervals on shared towers are in doubt, and only their neighbours bear on them.
    in_doubt = shared[intervals.location]
    rows = np.flatnonzero(in_doubt | following(in_doubt) | np.roll(in_doubt, 1))
    some, choice = intervals.take(rows), option[rows]
    settled_hours = by_hour(intervals, option) - by_hour(some, choice)
    weight = candidates.seconds.ravel()
    evidence = np.log1p(some.seconds / ONE_SIGHTING) + 0.25
    moving = np.log((abs(some.instant - intervals.instant[rows - 1]) + ONE_SIGHTING) / TYPICAL_STAY)
    owner = presence.locations.person[contested]

    for _ in range(ROUNDS):
        with np.errstate(divide="ignore"):  # an empty slot scores minus infinity
            emission = np.log(weight / np.bincount(place, weight + 1e-9)[place])
        habits = np.log(_smoothed_chances(settled_hours + by_hour(some, choice), owner))
        choice = _viterbi(some, evidence, moving, _Model(place, emission, habit_of, habits))
        recounted = np.bincount(choice, some.seconds, len(place)) + MEMORY * weight
        weight = np.where(shared.repeat(MAX_CANDIDATES), recounted, weight)
    option[rows] = choice
    return option


@kernel
def _smoothed_chances(seconds: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Places × hours of the week: the chance of being there rather than at another contested place.

    An hour borrows from the same hour of the other days, and a little from all hours. A last row of ones
    answers for the places that are not contested.
    """
    chances = np.empty((len(person) + 1, WEEK_HOURS), np.float32)
    totals = np.zeros((person[-1] + 1, WEEK_HOURS), np.float32)
    for place in range(len(person)):
        daily, overall = np.zeros(24), 0.0
        for hour in range(WEEK_HOURS):
            daily[hour % 24] += seconds[place, hour]
        for hour in range(24):
            overall += daily[hour]
        for hour in range(WEEK_HOURS):
            chances[place, hour] = (
                seconds[place, hour] + daily[hour % 24] * (0.5 / 7) + overall * (0.1 / WEEK_HOURS) + 1
            )
            totals[person[place], hour] += chances[place, hour]
    for hour in range(WEEK_HOURS):
        chances[-1, hour] = 1
    for place in range(len(person)):
        for hour in range(WEEK_HOURS):
            chances[place, hour] /= totals[person[place], hour]
    return chances


@kernel
def _viterbi(intervals: Intervals, evidence: np.ndarray, moving: np.ndarray, model: _Model) -> np.ndarray:
    """`evidence` is the weight of each interval, and `moving` the chance of a move since the one before."""
    person, location, _, _, seconds, start, _ = intervals
    place, emission, habit_of, habits = model
    rows = len(person)
    came_from, leaders = np.zeros((rows, MAX_CANDIDATES), np.int8), np.zeros(rows, np.int8)
    scores = np.zeros(
        (2, MAX_CANDIDATES)
    )  # of the best path to each candidate, for this interval and the one before
    for row in range(rows):
        now, before, here = row % 2, 1 - row % 2, location[row] * MAX_CANDIDATES
        leader, previous = leaders[row - 1], location[row - 1] * MAX_CANDIDATES
        follows = row > 0 and person[row] == person[row - 1]
        hour = (start[row] + seconds[row] // 2) // HOUR % WEEK_HOURS
        further_hours = max(seconds[row] / HOUR - 0.5, 0)
        persisting = -max(moving[row] + 1, 0)  # the last place says less as time passes
        for slot in range(MAX_CANDIDATES):
            option = here + slot
            habit = habits[habit_of[option], hour]
            came_from[row, slot], score = leader, habit + (min(moving[row], 0) if follows else 0)
            for source in range(MAX_CANDIDATES if follows else 0):
                if place[previous + source] == place[option]:
                    staying = scores[before, source] - scores[before, leader] + max(habit, persisting)
                    if staying > score:
                        came_from[row, slot], score = source, staying
            scores[now, slot] = (
                score + evidence[row] * emission[option] + HABIT_PER_HOUR * further_hours * habit
            )
            if scores[now, slot] > scores[now, leaders[row]]:
                leaders[row] = slot

    options, slot = np.empty(rows, np.int32), leaders[rows - 1]
    for row in range(rows - 1, -1, -1):
        options[row], slot = location[row] * MAX_CANDIDATES + slot, came_from[row, slot]
    return options
