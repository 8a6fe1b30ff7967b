"""A diary of quarter hours for many people at once, filled in layers: later entries cover earlier ones."""

import numpy as np
from numpy.typing import ArrayLike

from mobility.common.arrays import DAY, HOUR, number_within

SLOT_S = 900
SLOTS_A_DAY = DAY // SLOT_S


class Diary:
    """Day 0 is a Monday. The draws broadcast to a row per person and a column per day."""

    def __init__(self, rng: np.random.Generator, people: int, days: int) -> None:
        self.rng, self.people, self.days = rng, people, days
        self.day = np.arange(days)
        self.weekday = self.day % 7
        self.slots = np.zeros((people, days * SLOTS_A_DAY), np.int8)

    def habit(self, low: float, high: float) -> np.ndarray:
        """A number for each person."""
        return self.rng.uniform(low, high, (self.people, 1))

    def daily(self, low: float, high: float) -> np.ndarray:
        """A number for each person and day."""
        return self.rng.uniform(low, high, (self.people, self.days))

    def chance(self, probability: float | np.ndarray) -> np.ndarray:
        return self.daily(0, 1) < probability

    def weekly(self, days_a_week: int | np.ndarray, among: int = 7) -> np.ndarray:
        """The same few of the week's first `among` days, week after week."""
        ranks = np.full((self.people, 7), 7)
        ranks[:, :among] = self.rng.random((self.people, among)).argsort(axis=1)
        return ranks[:, self.weekday] < np.floor(days_a_week)

    def enter(self, value: ArrayLike, *, when: ArrayLike, start: ArrayLike, hours: ArrayLike) -> None:
        """On the days that `when` marks, write `value` from the hour `start`, past midnight if need be."""
        chosen = np.broadcast_to(when, (self.people, self.days))
        person, day = chosen.nonzero()
        value, start, hours = (np.broadcast_to(x, chosen.shape)[chosen] for x in (value, start, hours))
        length = self.slots.shape[1]
        edges = day * SLOTS_A_DAY + np.stack([start, start + hours]) * (HOUR / SLOT_S)
        first, last = edges.round().astype(int).clip(0, length)
        entry, step = expand(last - first)
        self.slots.ravel()[(person * length + first)[entry] + step] = value[entry]


def expand(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each item's number `count` times, and number the repeats from 0."""
    item = np.arange(len(counts)).repeat(counts)
    return item, number_within(item)


def run_starts(slots: np.ndarray) -> np.ndarray:
    """The flat positions at which a row starts or its value changes."""
    changed = np.ones(slots.shape, bool)
    changed[:, 1:] = slots[:, 1:] != slots[:, :-1]
    return np.flatnonzero(changed)
