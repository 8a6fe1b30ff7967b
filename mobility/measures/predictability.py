"""How predictable a person's sequence of places is, after Song, Qu, Blumm and Barabási (2010)."""

from typing import NamedTuple

import numpy as np

from mobility.common.arrays import offsets_of
from mobility.common.compiled import kernel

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
    lempel_ziv = length * np.log2(length) / _novel_lengths(offsets, place)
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


class _Automaton(NamedTuple):
    """A suffix automaton: each substring of a sequence leads from state 0 to one state."""

    longest: np.ndarray  # per state: the length of its longest substring
    link: np.ndarray  # the state of the longest suffix that belongs to another one
    first_end: np.ndarray  # where its substrings first end
    first_edge: np.ndarray
    symbol: np.ndarray  # per edge
    target: np.ndarray
    next_edge: np.ndarray  # of the same state


def _novel_lengths(offsets: np.ndarray, place: np.ndarray) -> np.ndarray:
    totals = np.full(len(offsets) - 1, np.nan)
    room = 3 * np.diff(offsets).max(initial=0) + 2  # at most 2n states and 3n edges
    _sum_novel_lengths(offsets, place, _Automaton(*np.empty((7, room), np.int32)), totals)
    return totals


@kernel
def _sum_novel_lengths(
    offsets: np.ndarray, place: np.ndarray, automaton: _Automaton, out: np.ndarray
) -> None:
    """For each position, the length of the shortest run from there that was not seen before it.

    This is the estimator of Kontoyiannis et al. (1998), with the two ends counted as scikit-mobility does.
    Searching the past for each run takes cubic time; the automaton makes it linear.
    """
    longest, link, first_end, first_edge, symbol, target, next_edge = automaton
    for person in range(len(out)):
        sequence = place[offsets[person] : offsets[person + 1]]
        count = len(sequence)
        _build(sequence, automaton)
        total, state, matched = 3, 0, 0
        for start in range(1, count - 1):
            while start + matched < count:
                edge = first_edge[state]
                while symbol[edge] != sequence[start + matched]:
                    edge = next_edge[edge]
                if first_end[target[edge]] >= start:
                    break
                state, matched = target[edge], matched + 1
            total += matched + 1 if start + matched + 1 < count else count + 1 - start
            if matched:
                matched -= 1
                if matched <= longest[link[state]]:
                    state = link[state]
        out[person] = total


@kernel
def _build(sequence: np.ndarray, automaton: _Automaton) -> None:
    """The online construction of Blumer et al. (1985)."""
    longest, link, first_end, first_edge, symbol, target, next_edge = automaton

    def find(state: int, wanted: int) -> int:
        edge = first_edge[state]
        while edge >= 0 and symbol[edge] != wanted:
            edge = next_edge[edge]
        return edge

    def add(edge: int, state: int, label: int, to: int) -> int:
        symbol[edge], target[edge], next_edge[edge], first_edge[state] = label, to, first_edge[state], edge
        return edge + 1

    longest[0], link[0], first_edge[0] = 0, -1, -1
    states, edges, whole = 1, 0, 0
    for position in range(len(sequence)):
        here, suffix, whole, states = sequence[position], whole, states, states + 1
        longest[whole], link[whole], first_end[whole], first_edge[whole] = position + 1, 0, position, -1
        while suffix >= 0 and find(suffix, here) < 0:
            edges, suffix = add(edges, suffix, here, whole), link[suffix]
        if suffix < 0:
            continue
        link[whole] = known = target[find(suffix, here)]
        if longest[known] == longest[suffix] + 1:
            continue
        # Only the shorter substrings of `known` end here too, so they get a state of their own.
        clone, states = states, states + 1
        longest[clone], link[clone] = longest[suffix] + 1, link[known]
        first_end[clone], first_edge[clone] = first_end[known], -1
        link[known] = link[whole] = clone
        edge = first_edge[known]
        while edge >= 0:
            edges, edge = add(edges, clone, symbol[edge], target[edge]), next_edge[edge]
        while suffix >= 0 and target[find(suffix, here)] == known:
            target[find(suffix, here)], suffix = clone, link[suffix]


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
