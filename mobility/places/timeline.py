"""Which place each spell belongs to: a hidden Markov model, fitted to each person by Viterbi training.

A tower can serve two places. What settles it is the towers seen just before and after, since people
mostly stay put, and where the person usually is at that hour of the week.
"""

import math

import numpy as np

from mobility.arrays import HOUR, MINUTE
from mobility.cleaning.spells import Observed
from mobility.compiled import kernel
from mobility.places.candidates import SLOTS, Candidates

ROUNDS = 3
TYPICAL_STAY = 4 * HOUR
SHORTEST_STEP = 10 * MINUTE
WEEK_HOURS = 168


def decode(observed: Observed, candidates: Candidates) -> np.ndarray:
    """For each spell, the slot of its location's candidate that fits best."""
    spells, offsets = observed.spells, observed.spell_offsets
    slot = candidates.votes.argmax(axis=1).astype(np.int8)[spells.location]
    shared = np.count_nonzero(candidates.votes, axis=1) > 1
    _train(
        offsets,
        observed.location_offsets,
        spells.location,
        spells.instant,
        spells.seconds,
        spells.start,
        candidates.place,
        candidates.votes.copy(),
        shared,
        slot,
    )
    return slot


@kernel
def _train(
    spell_offsets: np.ndarray,
    location_offsets: np.ndarray,
    location: np.ndarray,
    instant: np.ndarray,
    seconds: np.ndarray,
    start: np.ndarray,
    place: np.ndarray,
    votes: np.ndarray,
    shared: np.ndarray,
    slot: np.ndarray,
) -> None:
    totals = np.zeros(len(place))
    for person in range(len(spell_offsets) - 1):
        first, stop = spell_offsets[person], spell_offsets[person + 1]
        base, top = location_offsets[person], location_offsets[person + 1]
        contested, places = np.full(top - base, -1), 0
        for here in range(base, top):
            for option in range(SLOTS):
                if shared[here] and votes[here, option] > 0 and contested[place[here, option] - base] < 0:
                    contested[place[here, option] - base] = places
                    places += 1
        if places == 0:
            continue
        came_from, best, before = np.zeros((stop - first, SLOTS), np.int8), np.zeros(SLOTS), np.zeros(SLOTS)
        for _ in range(ROUNDS):
            for here in range(base, top):
                totals[here] = 0
            for here in range(base, top):
                for option in range(SLOTS):
                    totals[place[here, option]] += votes[here, option]
            habits = np.zeros((places + 1, WEEK_HOURS))
            for row in range(first, stop):
                where, time, end = (
                    contested[place[location[row], slot[row]] - base],
                    start[row],
                    start[row] + seconds[row],
                )
                while time < end:
                    habits[where, time // HOUR % WEEK_HOURS] += min(end, (time // HOUR + 1) * HOUR) - time
                    time = (time // HOUR + 1) * HOUR
            _as_chances(habits)

            for row in range(first, stop):
                here, previous = location[row], location[max(row - 1, first)]
                leader = 0
                for option in range(SLOTS):
                    before[option] = best[option] if row > first else 1.0
                    leader = option if before[option] > before[leader] else leader
                if not shared[here] and not shared[previous]:
                    came_from[row - first, slot[row]] = leader
                    for option in range(SLOTS):
                        best[option] = option == slot[row]
                    continue
                step = instant[row] - instant[row - 1] + SHORTEST_STEP if row > first else 100 * TYPICAL_STAY
                staying = math.exp(-step / TYPICAL_STAY)
                hour = (start[row] + seconds[row] // 2) // HOUR % WEEK_HOURS
                for option in range(SLOTS):
                    best[option] = 0
                    if votes[here, option] == 0:
                        continue
                    where = place[here, option]
                    arriving = (1 - staying) * (habits[contested[where - base], hour] + 1e-6)
                    source, chance = leader, arriving
                    for earlier in range(SLOTS):
                        remaining = before[earlier] / before[leader] * (staying + arriving)
                        if place[previous, earlier] == where and remaining > chance:
                            source, chance = earlier, remaining
                    came_from[row - first, option], best[option] = (
                        source,
                        chance * votes[here, option] / totals[where],
                    )

            option = 0
            for other in range(SLOTS):
                option = other if best[other] > best[option] else option
            for here in range(base, top):
                for other in range(SLOTS):
                    votes[here, other] *= 0.01
            for row in range(stop - 1, first - 1, -1):
                slot[row] = option
                votes[location[row], option] += 1
                option = came_from[row - first, option]


@kernel
def _as_chances(habits: np.ndarray) -> None:
    """Turn seconds by place and hour of the week into smoothed chances of each place at each hour."""
    totals = np.zeros(WEEK_HOURS)
    for where in range(len(habits)):
        daily, overall = np.zeros(24), 0.0
        for hour in range(WEEK_HOURS):
            daily[hour % 24] += habits[where, hour]
            overall += habits[where, hour]
        for hour in range(WEEK_HOURS):
            habits[where, hour] += daily[hour % 24] / 7 + 0.1 * overall / WEEK_HOURS + 1
            totals[hour] += habits[where, hour]
    for where in range(len(habits)):
        for hour in range(WEEK_HOURS):
            habits[where, hour] /= totals[hour]
