"""The Lempel-Ziv estimate of a sequence's entropy rate, by Kontoyiannis et al. (1998).

It needs, for each position, the length of the shortest run from there that was not seen before it. Searching
the past for each run takes cubic time; a suffix automaton makes it linear.
"""

from typing import NamedTuple

import numpy as np

from mobility.common.compiled import inlined, kernel

DIRECT = 8  # the lowest symbols have an edge set aside in every state; the others are listed as they come
ABSENT = -1  # an edge that leads nowhere


class _Automaton(NamedTuple):
    """Each substring of a sequence leads from state 0 to one state."""

    longest: np.ndarray  # per state: the length of its longest substring
    link: np.ndarray  # the state of the longest suffix that belongs to another one
    first_end: np.ndarray  # where its substrings first end
    first_listed: np.ndarray  # of its edges
    target: np.ndarray  # per edge, or -1
    symbol: np.ndarray  # per listed edge
    next_listed: np.ndarray  # of the same state


def lempel_ziv_bits(offsets: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """For each sequence; NaN for an empty one. It is quickest if the common symbols are the lowest."""
    length = np.diff(offsets)
    states = 2 * length.max(initial=0) + 1  # and under twice as many edges
    edges = np.full((3, (DIRECT + 2) * states), -1, np.int32)
    totals = np.empty(len(length))
    _sum_novel_lengths(offsets, symbols, _Automaton(*np.empty((4, states), np.int32), *edges), totals)
    return length * np.log2(np.where(length > 0, length, np.nan)) / totals


@kernel
def _sum_novel_lengths(
    offsets: np.ndarray, symbols: np.ndarray, automaton: _Automaton, out: np.ndarray
) -> None:
    """The two ends are counted as scikit-mobility does."""
    longest, link, first_end, _, target, _, _ = automaton
    for person in range(len(out)):
        sequence = symbols[offsets[person] : offsets[person + 1]]
        count = len(sequence)
        _build(sequence, automaton)
        total, state, matched = 3, 0, 0
        for start in range(1, count - 1):
            while start + matched < count:
                following = target[_edge(automaton, state, sequence[start + matched])]
                if first_end[following] >= start:
                    break
                state, matched = following, matched + 1
            total += matched + 1 if start + matched + 1 < count else count + 1 - start
            matched = max(matched - 1, 0)
            state = link[state] if state and matched <= longest[link[state]] else state
        out[person] = total


@kernel
def _edge(automaton: _Automaton, state: int, symbol: int) -> int:
    if symbol < DIRECT:
        return state * DIRECT + symbol
    edge = automaton.first_listed[state]
    while edge != ABSENT and automaton.symbol[edge] != symbol:
        edge = automaton.next_listed[edge]
    return edge


@inlined
def _build(sequence: np.ndarray, automaton: _Automaton) -> None:
    """The online construction of Blumer et al. (1985)."""
    longest, link, first_end, first_listed, target, symbol, next_listed = automaton

    def begin(state: int, length: int, linked: int, ends_at: int) -> int:
        longest[state], link[state], first_end[state], first_listed[state] = length, linked, ends_at, ABSENT
        return state + 1

    def add_listed(edge: int, state: int, label: int, to: int) -> int:
        symbol[edge], target[edge], next_listed[edge], first_listed[state] = (
            label,
            to,
            first_listed[state],
            edge,
        )
        return edge + 1

    for edge in range(DIRECT * (2 * len(sequence) + 1)):
        target[edge] = -1
    states, listed, whole, edge = begin(0, 0, -1, 0), DIRECT * len(longest), 0, ABSENT
    for position in range(len(sequence)):
        here, suffix, whole = sequence[position], whole, states
        states = begin(whole, position + 1, 0, position)
        while suffix >= 0:
            edge = _edge(automaton, suffix, here)
            if target[edge] >= 0:
                break
            if edge == ABSENT:
                listed = add_listed(listed, suffix, here, whole)
            else:
                target[edge] = whole
            suffix = link[suffix]
        if suffix < 0:
            continue
        link[whole] = known = target[edge]
        if longest[known] == longest[suffix] + 1:
            continue
        # Only the shorter substrings of `known` end here too, so they get a state of their own.
        clone, states = states, begin(states, longest[suffix] + 1, link[known], first_end[known])
        link[known] = link[whole] = clone
        for label in range(DIRECT):
            target[np.uint64(clone * DIRECT + label)] = target[np.uint64(known * DIRECT + label)]
        edge = first_listed[known]
        while edge != ABSENT:
            listed, edge = add_listed(listed, clone, symbol[edge], target[edge]), next_listed[edge]
        while suffix >= 0:
            edge = _edge(automaton, suffix, here)
            if target[edge] != known:
                break
            target[edge], suffix = clone, link[suffix]
