"""The period in which each place was in use, and counts within it.

A home of two months is judged on those two months, not on the year around them.
"""

import numpy as np

from mobility.common.arrays import offsets_of, same_as_previous, sums_by
from mobility.common.compiled import kernel
from mobility.roles.calendar import Days, VisitDays

# A period ends where the place falls below this fraction of its share of the whole trace.
FADED = 0.25


class Periods:
    """For each candidate, the rows of Days from `first` to `last`, and the visits among them."""

    def __init__(self, days: Days, visits: VisitDays, whole_share: np.ndarray) -> None:
        count = len(whole_share)
        self.days = days
        self.first, self.last = np.zeros((2, count), np.int64)
        _find_busiest_stretches(
            offsets_of(visits.candidate, count),
            visits.day,
            np.bitwise_count(visits.here),
            _running_count(days.seen),
            FADED * whole_share,
            self.first,
            self.last,
        )
        visits = visits[
            (visits.day >= self.first[visits.candidate]) & (visits.day <= self.last[visits.candidate])
        ]
        self.offsets = offsets_of(visits.candidate, count)
        self.days_seen, self.days_visited = self.last - self.first + 1, np.diff(self.offsets)

        # A row per visit.
        self.candidate, self.day, self.here = visits.candidate, visits.day, visits.here
        self.date, self.seen = days.date[visits.day], days.seen[visits.day]
        self.is_first = ~same_as_previous(visits.candidate)

    def over_visits(self, bits: np.ndarray) -> np.ndarray:
        """Given bits or a flag for each visit: how many are set in each period."""
        return sums_by(self.offsets, bits if bits.dtype == bool else np.bitwise_count(bits))

    def over_days(self, bits: np.ndarray) -> np.ndarray:
        """Given bits or a flag for each day: how many are set in each period."""
        running = _running_count(bits)
        return running[self.last + 1] - running[self.first]

    def fraction(self, part: np.ndarray, whole: np.ndarray, *, weight: float) -> np.ndarray:
        """The ratio of two counts over visits, drawn towards 0 as if `whole` had `weight` more."""
        return self.over_visits(part) / (self.over_visits(whole) + weight)

    def highest_in_use(self, score: np.ndarray) -> np.ndarray:
        """For each day, the highest score of the candidates whose period it falls in."""
        highest = np.zeros(len(self.days.date))
        _raise_stretches(highest, self.first, self.last, score)
        return highest


def _running_count(bits: np.ndarray) -> np.ndarray:
    running = np.zeros(len(bits) + 1, np.int64)
    np.cumsum(np.bitwise_count(bits), dtype=np.int64, out=running[1:])
    return running


@kernel
def _find_busiest_stretches(
    offsets: np.ndarray,
    day: np.ndarray,
    slots_here: np.ndarray,
    slots_seen_before: np.ndarray,
    rate: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> None:
    """Kadane's algorithm: the days in which time here most exceeds `rate` times the time seen."""
    for candidate in range(len(rate)):
        best, lowest, here, start = -np.inf, np.inf, 0, 0
        origin = slots_seen_before[day[offsets[candidate]]]  # or rounding would depend on the batch
        for visit in range(offsets[candidate], offsets[candidate + 1]):
            excess = here - rate[candidate] * (slots_seen_before[day[visit]] - origin)
            if excess < lowest:
                lowest, start = excess, day[visit]
            here += slots_here[visit]
            excess = here - rate[candidate] * (slots_seen_before[day[visit] + 1] - origin)
            if excess - lowest > best:
                best, first[candidate], last[candidate] = excess - lowest, start, day[visit]


@kernel
def _raise_stretches(highest: np.ndarray, first: np.ndarray, last: np.ndarray, score: np.ndarray) -> None:
    for candidate in range(len(score)):
        for day in range(first[candidate], last[candidate] + 1):
            highest[day] = max(highest[day], score[candidate])
