"""Days as 24 hourly roles. A day is packed into one integer, two bits an hour, midnight lowest."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.common.arrays import same_as_previous
from mobility.common.clock import place_by_hour

HOURLY_ROLES = ("unobserved", "home", "work", "other")
EVERY_HOUR = int("01" * 24, 2)


def hourly_roles(stays: pd.DataFrame, role_of_place: np.ndarray) -> pa.Table:
    """A row per person and day with a stay: `person`, `day`, observed `seconds` and packed `roles`."""
    hours = place_by_hour(*(stays[name].to_numpy() for name in ("person", "place", "start", "end")))
    day, hour = np.divmod(hours.hour, 24)
    first = np.flatnonzero(~same_as_previous(hours.person, day))
    roles = np.add.reduceat(role_of_place.astype(np.int64)[hours.place] << 2 * hour, first)
    columns = [hours.person[first], day[first], np.add.reduceat(hours.seconds, first), roles]
    return pa.table(columns, names=["person", "day", "seconds", "roles"])


def unpack(days: np.ndarray) -> np.ndarray:
    """A row per day and a column per hour, of indices into HOURLY_ROLES."""
    return (days[:, None] >> 2 * np.arange(24)) & 3


def pack(roles: np.ndarray) -> np.ndarray:
    return (roles.astype(np.int64) << 2 * np.arange(24)).sum(axis=1)


def marked_hours(days: np.ndarray) -> np.ndarray:
    """One bit for each hour that is not 0: observed in a day, or different in the XOR of two days."""
    return (days | days >> 1) & EVERY_HOUR
