"""Stays as a calendar of half hours.

A day is an integer with a bit for each half hour, so that "here at night" is an AND and a count of bits.
Calls, tower logs and stops then differ only in how many bits are set.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, Columns
from mobility.common.clock import first_piece
from mobility.common.compiled import kernel

HALF_HOURS = 48
HALF_HOUR = DAY // HALF_HOURS
DAY_STARTS_AT = 5  # o'clock, so that a night belongs to the evening before it


@dataclass(frozen=True)
class Days(Columns):
    """The days on which people were seen, by person and then by date."""

    person: np.ndarray
    date: np.ndarray  # days since 1970
    seen: np.ndarray  # the half hours spent at any place


@dataclass(frozen=True)
class VisitDays(Columns):
    """The days on which each candidate place was visited, by candidate and then by date."""

    candidate: np.ndarray
    day: np.ndarray  # a row of Days
    here: np.ndarray  # the half hours spent at the candidate


class _Spans(NamedTuple):
    """Stays, in half hours."""

    person: np.ndarray
    place: np.ndarray
    first: np.ndarray
    last: np.ndarray


def hours(first: int, last: int) -> int:
    """The bits from one hour of the clock up to another."""
    return sum(3 << 2 * ((first + step - DAY_STARTS_AT) % 24) for step in range((last - first) % 24))


def first_bit(bits: np.ndarray) -> np.ndarray:
    return bits & -bits


def last_bit(bits: np.ndarray) -> np.ndarray:
    return 1 << (np.frexp(bits)[1].astype(np.int64) - 1)


def time_of(date: np.ndarray, bit: np.ndarray) -> np.ndarray:
    """When a half hour starts, in seconds since 1970."""
    return date * DAY + DAY_STARTS_AT * HOUR + np.bitwise_count(bit - 1).astype(np.int64) * HALF_HOUR


def build_calendar(stays: pd.DataFrame, candidates: np.ndarray, place_count: int) -> tuple[Days, VisitDays]:
    """Every stay counts as seen, but only the places listed in `candidates` get visits."""
    person, place = (stays[name].to_numpy(np.int32, copy=True) for name in ("person", "place"))
    first, last = (
        (stays[edge].to_numpy(np.int64) + (HALF_HOUR // 2 - DAY_STARTS_AT * HOUR)) // HALF_HOUR
        for edge in ("start", "end")
    )
    # Each candidate fills a stretch of rows of its own, long enough for every day that its stays touch.
    rows_needed = np.bincount(
        place, np.maximum(last - 1, first) // HALF_HOURS - first // HALF_HOURS + 1, place_count
    )
    rows_needed = rows_needed.astype(np.int64)
    next_row = np.full(place_count, -1)
    next_row[candidates] = rows_needed[candidates].cumsum() - rows_needed[candidates]
    candidate = np.arange(len(candidates)).repeat(rows_needed[candidates])
    days, visits = np.zeros((3, rows_needed.sum()), np.int64), np.zeros((2, len(candidate)), np.int64)
    day_count = _fill(_Spans(person, place, first, last), next_row, days, visits)
    return Days(*days[:, :day_count]), VisitDays(candidate, *visits)[visits[1] != 0]


@kernel
def _fill(spans: _Spans, row_of_place: np.ndarray, days: np.ndarray, visits: np.ndarray) -> int:
    people, places, first, last = spans
    person, date, seen, visit_day, here = days[0], days[1], days[2], visits[0], visits[1]
    day = -1
    for stay in range(len(people)):
        place, slot, end = places[stay], first[stay], max(last[stay], first[stay] + 1)
        while slot < end:
            today, until = first_piece(slot, end, HALF_HOURS)
            bits, slot = ((1 << until - slot) - 1) << (slot - today * HALF_HOURS), until
            if day < 0 or person[day] != people[stay] or date[day] < today:
                day += 1
                person[day], date[day] = people[stay], today
            elif date[day] > today:  # the clock was put back, into a day that is closed
                bits = 1
            seen[day] |= bits
            row = row_of_place[place]
            if row >= 0:
                if here[row] and visit_day[row] != day:
                    row = row_of_place[place] = row + 1
                visit_day[row] = day
                here[row] |= bits
    return day + 1
