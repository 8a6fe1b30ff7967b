"""Days as 24 hourly roles. A day is packed into one integer, two bits an hour, midnight lowest."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.arrays import DAY, HOUR
from mobility.compiled import kernel

HOURLY_ROLES = ("unobserved", "home", "work", "other")
EVERY_HOUR = int("01" * 24, 2)


def hourly_roles(stays: pd.DataFrame, role_of_place: np.ndarray) -> pa.Table:
    """A row per person and day with a stay: `person`, `day`, observed `seconds` and packed `roles`."""
    person, start, end = (stays[name].to_numpy() for name in ("person", "start", "end"))
    most = 2 * len(start) + (end.sum() - start.sum()) // DAY
    days = (*np.empty((3, most), np.int32), np.empty(most, np.int64))
    count = _fill_days(person, stays["place"].to_numpy(), start, end, role_of_place.astype(np.int64), *days)
    return pa.table([column[:count] for column in days], names=["person", "day", "seconds", "roles"])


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
    person: np.ndarray,
    place: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    role_of_place: np.ndarray,
    owners: np.ndarray,
    days: np.ndarray,
    seconds: np.ndarray,
    roles: np.ndarray,
) -> int:
    """Give each hour the role of the stay that fills most of it, and return the number of days."""
    at = -1
    midnight = done = last_hour = longest = packed = observed = 0
    for row in range(len(start)):
        is_new = row == 0 or person[row] != person[row - 1]
        # The wall clock can go back, and a single call has no length.
        now = start[row] if is_new else max(start[row], done)
        stop = max(end[row], start[row] + 1)
        all_day = role_of_place[place[row]] * EVERY_HOUR
        while now < stop:
            if is_new or now >= midnight + DAY:
                at, is_new, last_hour, packed, observed = at + 1, False, -1, 0, 0
                owners[at], days[at], midnight = person[row], now // DAY, now // DAY * DAY
            since, until = now - midnight, min(stop - midnight, DAY)
            first, last = int(np.uint32(since) // HOUR), int(np.uint32(until - 1) // HOUR)
            first += (first == last_hour) & (min(until, (first + 1) * HOUR) - since <= longest)
            if first <= last:
                hours = (4 << 2 * last) - (1 << 2 * first)
                packed = packed & ~hours | all_day & hours
                last_hour, longest = last, until - max(since, last * HOUR)
            observed += until - since
            roles[at], seconds[at] = packed, observed
            now = done = midnight + until
    return at + 1
