"""Gather GPS fixes into stops."""

import numpy as np

from mobility.arrays import MINUTE
from mobility.cleaning.gaps import LONGEST_SILENCE, LONGEST_WEEKEND, MOMENT
from mobility.compiled import kernel
from mobility.flat_map import east_of, metres_apart
from mobility.kinds import Kind

SHORTEST_STOP = 5 * MINUTE
STRAY_FIXES = 2  # this many fixes in a row may stray from a stop without ending it
LONGEST_STRAYING = 45 * MINUTE
LAST_FIX = 10 * MINUTE  # the most that the last fix of a stop counts for


@kernel
def gather_stops(
    offsets: np.ndarray,
    kind: np.ndarray,
    radius_m: np.ndarray,
    pauses: np.ndarray,
    instant: np.ndarray,
    room: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The first row, length and centre of each stop. Other kinds of trace pass through as they are.

    Fixes are compared with the stop's centre, not with each other, so a slow walk never chains into one stop.
    A stop is cut where the fixes fall silent.
    """
    rows, lengths, count = np.empty(len(room), np.int64), np.empty(len(room), np.int64), 0
    lats, lons = np.empty(len(room)), np.empty(len(room))
    for person in range(len(kind)):
        first, stop = offsets[person], offsets[person + 1]
        longest = LONGEST_WEEKEND if pauses[person] else LONGEST_SILENCE
        while first < stop:
            if kind[person] != Kind.GPS:
                rows[count], lengths[count], lats[count], lons[count] = (
                    first,
                    room[first],
                    lat[first],
                    lon[first],
                )
                first, count = first + 1, count + 1
                continue
            last, centre_lat, centre_lon = _extend(first, stop, radius_m[person], instant, lat, lon)
            if instant[last] - instant[first] >= SHORTEST_STOP:
                for row in range(first, last + 1):
                    if row == last or room[row] > longest or room[row] < instant[row + 1] - instant[row]:
                        tail = min(room[row], LAST_FIX) if room[row] <= LONGEST_SILENCE else MOMENT
                        rows[count], lengths[count] = first, instant[row] + tail - instant[first]
                        lats[count], lons[count] = centre_lat, centre_lon
                        first, count = row + 1, count + 1
            first = last + 1
    return rows[:count], lengths[:count], lats[:count], lons[:count]


@kernel
def _extend(
    first: int, stop: int, radius_m: float, instant: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> tuple[int, float, float]:
    """The last row, and the centre, of the stop that begins at `first`."""
    centre_lat, centre_lon, fixes, last = lat[first], lon[first], 1, first
    for row in range(first + 1, stop):
        strays = row - last - 1
        if strays > STRAY_FIXES or (strays and instant[row] - instant[last] > LONGEST_STRAYING):
            break
        if metres_apart(centre_lat, centre_lon, lat[row], lon[row]) <= radius_m:
            fixes, last = fixes + 1, row
            centre_lat += (lat[row] - centre_lat) * (1 / fixes)
            centre_lon += east_of(lon[row], centre_lon) * (1 / fixes)
    return last, centre_lat, east_of(centre_lon, 0.0)
