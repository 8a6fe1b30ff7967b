"""How predictable a person's sequence of places is, after Song, Qu, Blumm and Barabási (2010)."""

import numpy as np

from mobility.common.arrays import number_within, offsets_of, take
from mobility.common.compiled import kernel
from mobility.measures.lempel_ziv import lempel_ziv_bits

FOLDS = 10
HALVINGS = 30  # which find the bound to nine decimals


def predictability(
    person: np.ndarray, place: np.ndarray, owner: np.ndarray, people: int
) -> dict[str, np.ndarray]:
    """From visits in order of person and time. `owner` is the person of each place."""
    place = place.astype(np.int32)
    offsets, visits = offsets_of(person, people), np.bincount(place, minlength=len(owner))
    length, distinct = np.diff(offsets), np.bincount(owner, visits > 0, people)
    share = visits / np.maximum(length, 1)[owner]
    uncorrelated = np.bincount(owner, share * np.log2(1 / np.where(visits > 0, share, 1)), people)
    length, distinct = (np.where(length > 0, each, np.nan) for each in (length, distinct))
    lempel_ziv = lempel_ziv_bits(offsets, take(number_within(owner).astype(np.int32), place))
    return {
        "random_entropy_bits": np.log2(distinct),
        "uncorrelated_entropy_bits": np.where(length > 0, uncorrelated, np.nan),
        "lempel_ziv_entropy_bits": lempel_ziv,
        "max_predictability": fano_bound(lempel_ziv, distinct),
        "next_place_accuracy": _hits(offsets, place, len(owner))
        / np.where(length > FOLDS, length - 1, np.nan),
    }


def fano_bound(entropy_bits: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The highest share of right guesses that Fano's inequality allows: the p at which
    H(p) + (1 - p) log2(places - 1) equals the entropy. It is never below the 1 / places of pure chance."""
    low, high, others = 1 / places, np.ones(len(places)), np.maximum(places - 1, 1)
    for _ in range(HALVINGS):
        right = (low + high) / 2
        wrong = np.maximum(1 - right, 1e-300)
        too_low = -right * np.log2(right) - wrong * np.log2(wrong / others) > entropy_bits
        low, high = np.where(too_low, right, low), np.where(too_low, high, right)
    return low


@kernel
def _hits(offsets: np.ndarray, place: np.ndarray, places: int) -> np.ndarray:
    """Each person's steps that the most common step from the same place foretells, by cross-validation.

    The sequence is cut into FOLDS stretches, each foretold from the others. Of two equally common next
    places the guess is the lower number, and from a place that the other stretches never leave it is wrong.
    """
    hits, steps_to = (
        np.zeros(len(offsets) - 1),
        np.zeros((places, FOLDS + 1), np.int32),
    )  # by fold, and in all
    latest, earlier = np.full(places, -1), np.empty(len(place), np.int64)  # chains of the steps from a place
    destinations = np.empty(places, np.int64)
    for person in range(len(hits)):
        first, steps = offsets[person], offsets[person + 1] - offsets[person] - 1
        for row in range(first, first + steps):
            earlier[row], latest[place[row]] = latest[place[row]], row
        for origin in place[first : first + max(steps, 0)]:
            row, latest[origin], count = latest[origin], -1, 0
            while row >= 0:
                to = place[row + 1]
                if not steps_to[to, FOLDS]:
                    destinations[count], count = to, count + 1
                steps_to[to, (row - first) * FOLDS // steps] += 1
                steps_to[to, FOLDS] += 1
                row = earlier[row]
            for fold in range(FOLDS if count else 0):
                guess, most = -1, 0
                for each in range(count):
                    to = destinations[each]
                    elsewhere = steps_to[to, FOLDS] - steps_to[to, fold]
                    if elsewhere > most or (elsewhere == most and to < guess):
                        guess, most = to, elsewhere
                if most:
                    hits[person] += steps_to[guess, fold]
            for each in range(count):
                for fold in range(FOLDS + 1):
                    steps_to[destinations[each], fold] = 0
    return hits
