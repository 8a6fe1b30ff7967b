"""Each person's top N locations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mobility.common.arrays import DAY, highest_first, offsets_of, rank_within
from mobility.common.compiled import kernel
from mobility.presence.intervals import Presence, Trails

COVERED_SHARE = 0.98
PERIOD = 28 * DAY
NOTABLE_IN_A_PERIOD = 0.03  # this share of one period is enough, so that a home of two months is not lost
MOST_LOCATIONS = 64
STACK_STEP = 4
STACK_CELLS = 2_000_000


@dataclass(frozen=True)
class Stack:
    """The samples of several people, padded to one length so that NumPy can treat them together."""

    people: np.ndarray
    locations: np.ndarray  # people × N, busiest first, padded with -1

    @property
    def real(self) -> np.ndarray:
        return self.locations >= 0

    def of(self, values: np.ndarray) -> np.ndarray:
        """A value per location as people × N, with 0 for the padding."""
        return np.where(self.real, values[self.locations], 0)


def sample_top(presence: Presence, top_n: int | None) -> np.ndarray:
    """Each location's rank in its person's sample, or -1. By default N covers nearly all of the time."""
    locations = presence.locations
    person = locations.person
    totals = np.bincount(person, locations.seconds)
    share = locations.seconds / np.maximum(totals[person], 1)
    in_best_period = _peak_shares(presence.trails)
    rank = rank_within(person, np.maximum(share, in_best_period / 4))
    if top_n is not None:
        return np.where(rank < top_n, rank, -1)

    first = presence.location_offsets[person]
    seconds_by_rank = np.empty(len(rank), np.int64)
    seconds_by_rank[first + rank] = locations.seconds
    before = np.cumsum(seconds_by_rank) - seconds_by_rank
    needed = before[first + rank] - before[first] < COVERED_SHARE * totals[person]
    # A location that was seen once has no habits to compare.
    wanted = (needed | (in_best_period >= NOTABLE_IN_A_PERIOD)) & (
        (locations.intervals > 1) | (share >= NOTABLE_IN_A_PERIOD)
    )
    rank = rank_within(person, wanted / (rank + 1))
    return np.where(wanted & (rank < MOST_LOCATIONS), rank, -1)


def stacks(person: np.ndarray, rank: np.ndarray, chosen: np.ndarray) -> Iterator[Stack]:
    """The samples of the `chosen` people. Each one's padding, and so its rounding, depends on it alone."""
    sampled = np.flatnonzero(rank >= 0)
    sampled = sampled[highest_first(person[sampled], 1 / (rank[sampled] + 1))]
    offsets = offsets_of(person[sampled], len(chosen))
    sizes = np.diff(offsets) * chosen
    step = STACK_STEP * (1 + sizes // 24)
    widths = -(-sizes // step) * step
    for width in np.unique(widths[widths > 0]):
        alike = np.flatnonzero(widths == width)
        for people in np.array_split(alike, 1 + len(alike) * width**2 // STACK_CELLS):
            ranks = np.arange(width)
            padded = sampled.take(offsets[people, None] + ranks, mode="clip")
            yield Stack(people, np.where(ranks < sizes[people, None], padded, -1))


@kernel
def _peak_shares(trails: Trails) -> np.ndarray:
    """Each location's largest share of any one period."""
    offsets, _, location, instant, seconds, lat, _ = trails
    peak, in_period = np.zeros(len(lat)), np.zeros(len(lat))
    for person in range(len(offsets) - 1):
        row, stop = offsets[person], offsets[person + 1]
        busiest = 1.0
        while row < stop:
            first, total = row, 0.0
            while row < stop and instant[row] < instant[first] + PERIOD:
                in_period[location[row]] += seconds[row]
                total += seconds[row]
                row += 1
            busiest = max(busiest, total)
            for interval in range(first, row):
                here = location[interval]
                peak[here] = max(peak[here], in_period[here] / max(total, busiest / 2))
                in_period[here] = 0
    return peak
