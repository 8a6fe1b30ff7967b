"""Gather GPS fixes into stops."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility.cleaning.gps_spikes import Fixes
from mobility.cleaning.records import Records
from mobility.common.arrays import MINUTE, is_constant
from mobility.common.compiled import inlined, kernel
from mobility.common.flat_map import east_of, metres_apart
from mobility.common.kinds import Kind
from mobility.presence.gaps import MOMENT, MaxGaps, max_gaps
from mobility.presence.sensors import WAKING_M, Sensors
from mobility.settings import Settings

MAX_ACCURACY_M, LAXEST_ACCURACY_M = 250, 1000
MIN_STOP = 5 * MINUTE
MAX_FIXES_AWAY = 2  # this many fixes in a row may lie outside a stop without ending it
MAX_TIME_AWAY = 45 * MINUTE
LAST_FIX = 10 * MINUTE  # the most that the last fix of a stop counts for


class Stops(NamedTuple):
    row: np.ndarray  # the first of each stop
    seconds: np.ndarray
    lat: np.ndarray  # the centre
    lon: np.ndarray


def too_coarse(track: np.ndarray, accuracy_m: np.ndarray, limit_m: float | None) -> np.ndarray:
    """The rows whose stated error is too large. By default, a track with few good fixes is allowed more."""
    if is_constant(accuracy_m):
        return np.empty(0, np.intp)
    coarse = accuracy_m > (limit_m or MAX_ACCURACY_M)
    if limit_m is None and coarse.any():
        good = pd.Series(accuracy_m).groupby(track).transform("quantile", 0.25).to_numpy()
        coarse &= accuracy_m > np.minimum(2 * good, LAXEST_ACCURACY_M)
    return np.flatnonzero(coarse)


def gather_stops(seen: Records, time_to_next: np.ndarray, sensors: Sensors, settings: Settings) -> Stops:
    """The rows of other kinds of trace pass through as they are."""
    stops = Stops(*np.empty((2, len(time_to_next)), np.int64), *np.empty((2, len(time_to_next))))
    minutes = settings.min_stay_minutes
    min_stop = MIN_STOP if minutes is None else min(round(minutes * MINUTE), MIN_STOP)
    count = _fill_stops(
        seen.offsets, seen.fixes, time_to_next, sensors, max_gaps(settings.max_gap_hours), min_stop, stops
    )
    return Stops(*(column[:count] for column in stops))


@kernel
def _fill_stops(
    offsets: np.ndarray,
    fixes: Fixes,
    time_to_next: np.ndarray,
    sensors: Sensors,
    gaps: MaxGaps,
    min_stop: int,
    out: Stops,
) -> int:
    """Fixes are compared with the stop's centre, not with each other, so a slow walk never chains into one.

    A stop is cut where the fixes fall silent.
    """
    instant, lat, lon = fixes
    count = 0
    for person in range(len(offsets) - 1):
        first, stop = offsets[person], offsets[person + 1]
        if sensors.kind[person] != Kind.GPS:
            for row in range(first, stop):
                out.row[count], out.seconds[count] = row, time_to_next[row]
                out.lat[count], out.lon[count] = lat[row], lon[row]
                count += 1
            continue
        longest = gaps.weekend if sensors.pauses[person] else gaps.usual
        while first < stop:
            last, centre_lat, centre_lon = _extend(first, stop, sensors.radius_m[person], instant, lat, lon)
            # A logger that rests while still falls silent at the stop, and wakes some way into the next trip.
            rests = (
                sensors.pauses[person]
                and last + 1 < stop
                and LAST_FIX < time_to_next[last] <= longest
                and metres_apart(lat[last], lon[last], lat[last + 1], lon[last + 1]) < WAKING_M
            )
            if rests:
                centre_lat, centre_lon = lat[last], lon[last]
            if rests or instant[last] - instant[first] >= min_stop:
                for row in range(first, last + 1):
                    gap = time_to_next[row]
                    if row == last or gap > longest or gap < instant[row + 1] - instant[row]:
                        tail = min(gap, LAST_FIX) if gap <= gaps.usual else MOMENT
                        tail = gap if rests and row == last else tail
                        out.row[count], out.seconds[count] = first, instant[row] + tail - instant[first]
                        out.lat[count], out.lon[count] = centre_lat, centre_lon
                        first, count = row + 1, count + 1
            first = last + 1
    return count


@inlined
def _extend(
    first: int, stop: int, radius_m: float, instant: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> tuple[int, float, float]:
    """The last row, and the centre, of the stop that begins at `first`."""
    centre_lat, centre_lon, fixes, last = lat[first], lon[first], 1, first
    for row in range(first + 1, stop):
        away = row - last - 1
        if away > MAX_FIXES_AWAY or (away and instant[row] - instant[last] > MAX_TIME_AWAY):
            break
        if metres_apart(centre_lat, centre_lon, lat[row], lon[row]) <= radius_m:
            fixes, last = fixes + 1, row
            centre_lat += (lat[row] - centre_lat) * (1 / fixes)
            centre_lon += east_of(lon[row], centre_lon) * (1 / fixes)
    return last, centre_lat, east_of(centre_lon, 0.0)
