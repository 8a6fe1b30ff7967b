"""Which place each spell belongs to: a hidden Markov model, fitted to each person by Viterbi training.

A tower can serve two places. What settles it is the towers seen just before and after, since people mostly
stay put, and where the person usually is at that hour of the week. All scores are logarithms.
"""

import numpy as np

from mobility.arrays import HOUR, MINUTE, across
from mobility.cleaning.spells import Observed, Spells
from mobility.compiled import kernel
from mobility.features.rhythm import WEEK, fold_time
from mobility.places.candidates import SLOTS, Candidates

ROUNDS = 3
TYPICAL_STAY = 4 * HOUR
ONE_SIGHTING = 15 * MINUTE  # a longer spell is more evidence, though far from in proportion
HABIT_PER_HOUR = 0.7  # each further hour of a spell must fit the habit too
WEEK_HOURS = WEEK // HOUR


def decode(observed: Observed, candidates: Candidates) -> np.ndarray:
    """For each spell, the candidate that fits best, as an index into the flattened candidates."""
    spells, locations, option = observed.spells, observed.locations, candidates.first_guess
    possible = candidates.seconds > 0
    shared = across(possible) > 1
    if not shared.any():
        return option
    place = candidates.place.ravel()
    contested = np.unique(candidates.place[shared[:, None] & possible])
    habit_of = np.full(len(shared), -1, np.int32)
    habit_of[contested] = np.arange(len(contested))
    habit_of = np.append(habit_of[place], np.int32(-1))  # the last answers for NO_GUESS

    evidence = np.log1p(spells.seconds.astype(np.float32) / ONE_SIGHTING) + 0.25
    step = np.abs(np.diff(spells.instant, prepend=0)).astype(np.float32) + ONE_SIGHTING
    moving = np.log(step / TYPICAL_STAY)
    weight = candidates.seconds.ravel()
    for training in range(ROUNDS):
        if training:
            weight = np.bincount(option, spells.seconds, len(place)) + 0.02 * weight
        with np.errstate(divide="ignore"):
            emission = np.log(weight / np.maximum(np.bincount(place, weight)[place], 1))
        habits = _habits(spells, habit_of[option], locations.person[contested])
        option = _viterbi(
            spells.person,
            spells.location,
            spells.start,
            spells.seconds,
            evidence,
            moving,
            shared,
            place,
            emission,
            habit_of,
            habits,
            option,
        )
    return option


def _habits(spells: Spells, habit: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Places × hours of the week: the chance of being there rather than at another contested place.

    A last row of zeros answers for the places that are not contested.
    """
    seconds = fold_time(habit, len(person), spells.start, spells.seconds, WEEK, WEEK_HOURS)
    return np.log(_smoothed_chances(seconds, person))


@kernel
def _smoothed_chances(seconds: np.ndarray, person: np.ndarray) -> np.ndarray:
    """An hour borrows from the same hour of the other days, and a little from all hours."""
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
def _viterbi(
    person: np.ndarray,
    location: np.ndarray,
    start: np.ndarray,
    seconds: np.ndarray,
    evidence: np.ndarray,
    moving: np.ndarray,
    shared: np.ndarray,
    place: np.ndarray,
    emission: np.ndarray,
    habit_of: np.ndarray,
    habits: np.ndarray,
    earlier_options: np.ndarray,
) -> np.ndarray:
    rows = len(person)
    came_from, leaders = np.zeros((rows, SLOTS), np.int8), np.zeros(rows, np.int8)
    scores = np.zeros((2, SLOTS))  # of the best path to each candidate, for this spell and the one before
    for row in range(rows):
        now, before, here = row % 2, 1 - row % 2, location[row] * SLOTS
        leader, previous = leaders[row - 1], location[row - 1] * SLOTS
        follows = row > 0 and person[row] == person[row - 1]
        if not shared[location[row]] and not (follows and shared[location[row - 1]]):
            leaders[row] = earlier_options[row] - here
            for slot in range(SLOTS):
                scores[now, slot], came_from[row, slot] = 0 if slot == leaders[row] else -np.inf, leader
            continue
        hour = (start[row] + seconds[row] // 2) // HOUR % WEEK_HOURS
        for slot in range(SLOTS):
            option = here + slot
            habit = habits[habit_of[option], hour]
            came_from[row, slot], score = leader, habit + (min(moving[row], 0) if follows else 0)
            for source in range(SLOTS if follows else 0):
                if place[previous + source] == place[option]:
                    staying = (
                        scores[before, source] - scores[before, leader] + max(habit, -max(moving[row] + 1, 0))
                    )
                    if staying > score:
                        came_from[row, slot], score = source, staying
            scores[now, slot] = (
                score
                + evidence[row] * emission[option]
                + HABIT_PER_HOUR * max(seconds[row] / HOUR - 0.5, 0) * habit
            )
            if scores[now, slot] > scores[now, leaders[row]]:
                leaders[row] = slot

    options, slot = np.empty(rows, np.int32), leaders[rows - 1]
    for row in range(rows - 1, -1, -1):
        options[row], slot = location[row] * SLOTS + slot, came_from[row, slot]
    return options
