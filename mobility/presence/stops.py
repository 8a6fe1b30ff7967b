"""Rows that state their own end."""

import numpy as np

from mobility.cleaning.records import NO_END, Records
from mobility.common.arrays import DAY
from mobility.common.kinds import Kind
from mobility.presence.gaps import find_time_to_next
from mobility.presence.sensors import Sensors


def inside_another_stop(seen: Records) -> np.ndarray:
    """Trimming the outer stop would lose the rest of it. One of over a day may just have a wrong end."""
    rows, inside = np.flatnonzero(seen.end != NO_END), np.zeros(len(seen.end), bool)
    owner = seen.person[rows].astype(np.int64) << 40
    start, end = owner + seen.instant[rows], owner + seen.end[rows]
    covered_until = np.maximum.accumulate(np.where(end - start <= DAY, end, start))
    inside[rows[1:]] = end[1:] < covered_until[:-1]
    return inside


def with_stated_ends(seen: Records, seconds: np.ndarray, sensors: Sensors) -> tuple[np.ndarray, int]:
    """Stops last as long as they say, up to the next one. A call's end only says that the call ended."""
    rows = np.flatnonzero(seen.end != NO_END)
    if not len(rows):
        return seconds, 0
    stated, until_next = seen.end[rows] - seen.instant[rows], find_time_to_next(seen, seen.located)[0][rows]
    at_least = seconds[rows] * (sensors.kind[seen.person[rows]] != Kind.STOPS)
    seconds[rows] = np.clip(stated, at_least, until_next)
    return seconds, int(np.sum(stated > until_next))
