"""Days as 24 hourly roles. A day is packed into one integer, two bits an hour, midnight lowest."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.arrays import DAY, HOUR
from mobility.compiled import kernel

HOURLY_ROLES = ("unobserved", "home", "work", "other")
EVERY_HOUR = int("01" * 24, 2)


def hourly_roles(stays: pd.DataFrame, role_of_place: np.ndarray) -> pa.Table:
    """A row per person and day with a stay: `person`, `day`, packed `roles` and observed `seconds`."""
    person, start, end = (stays[name].to_numpy() for name in ("person", "start", "end"))
    days = np.empty((4, 2 * len(start) + (end - start).sum() // DAY), np.int64)
    role = role_of_place.astype(np.int8).take(stays["place"].to_numpy())
    count = _fill_days(person, role, start, end, days)
    return pa.table(list(days[:, :count]), names=["person", "day", "roles", "seconds"])


def unpack(days: np.ndarray) -> np.ndarray:
    """A row per day and a column per hour, of indices into HOURLY_ROLES."""
    return (days[:, None] >> 2 * np.arange(24)) & 3


def pack(roles: np.ndarray) -> np.ndarray:
    return (roles.astype(np.int64) << 2 * np.arange(24)).sum(axis=1)


def marked_hours(days: np.ndarray) -> np.ndarray:
    """One bit for each hour that is not 0: observed in a day, or different in the XOR of two days."""
    return (days | days >> 1) & EVERY_HOUR


@kernel
def _fill_days(
    person: np.ndarray, role: np.ndarray, start: np.ndarray, end: np.ndarray, days: np.ndarray
) -> int:
    """Give each hour the role of the stay that fills most of it, and return the number of days."""
    at, done, last_hour, longest = -1, 0, 0, 0
    for row in range(len(start)):
        is_new = row == 0 or person[row] != person[row - 1]
        # The wall clock can go back, and a single call has no length.
        now = start[row] if is_new else max(start[row], done)
        stop = max(end[row], start[row] + 1)
        while now < stop:
            day = now // DAY
            if is_new or day != days[1, at]:
                at, is_new, last_hour = at + 1, False, -1
                days[0, at], days[1, at], days[2, at], days[3, at] = person[row], day, 0, 0
            since, until = now - day * DAY, min(stop - day * DAY, DAY)
            first, last = since // HOUR, (until - 1) // HOUR
            if first == last_hour and min(until, (first + 1) * HOUR) - since <= longest:
                first += 1
            if first <= last:
                hours = (4 << 2 * last) - (1 << 2 * first)
                days[2, at] = days[2, at] & ~hours | role[row] * EVERY_HOUR & hours
                last_hour, longest = last, until - max(since, last * HOUR)
            days[3, at] += until - since
            now = done = day * DAY + until
    return at + 1
