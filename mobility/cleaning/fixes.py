"""GPS fixes: which are wild, and which belong to a stop."""

import math

import numpy as np

from mobility.arrays import MINUTE
from mobility.compiled import kernel
from mobility.geo import EARTH_RADIUS_M

WILD_JUMP_M = 1000
WILD_SPEED_M_S = 70  # there and straight back, faster than any road
STOP_RADIUS_M = 100
SHORTEST_STOP = 5 * MINUTE
STRAY_FIXES = 2  # this many fixes in a row may stray from a stop without ending it
LONGEST_STRAYING = 45 * MINUTE


@kernel
def east_of(lon: float, origin: float) -> float:
    """Degrees east of `origin`, the short way round."""
    return (lon - origin + 180) % 360 - 180 if abs(lon - origin) > 180 else lon - origin


@kernel
def metres_apart(lat1: float, lon1: float, lat2: float, lon2: float) -> float:
    """On a flat map around the first point: quick, and exact enough within a town."""
    east = east_of(lon2, lon1) * math.cos(math.radians(lat1))
    return EARTH_RADIUS_M * math.radians(math.sqrt(east**2 + (lat2 - lat1) ** 2))


@kernel
def wild_fixes(
    person: np.ndarray, instant: np.ndarray, code: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> np.ndarray:
    """Flag fixes that leap away from the track and straight back."""
    wild = np.zeros(len(person), np.bool_)
    for row in range(1, len(person) - 1):
        before, after = row - 1 - wild[row - 1], row + 1
        if code[row] >= 0 or person[before] != person[after]:
            continue
        away = metres_apart(lat[before], lon[before], lat[row], lon[row])
        if away > WILD_JUMP_M:
            direct = metres_apart(lat[before], lon[before], lat[after], lon[after])
            wild[row] = away > 4 * direct and 2 * away > WILD_SPEED_M_S * (instant[after] - instant[before])
    return wild


@kernel
def find_stops(
    person: np.ndarray, instant: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each fix, the centre of the stop that it is part of, or NaN on the move."""
    stop_lat, stop_lon = np.full(len(person), np.nan), np.full(len(person), np.nan)
    first = 0
    while first < len(person):
        centre_lat, centre_lon, fixes, last = lat[first], lon[first], 1, first
        row = first + 1
        while row < len(person) and person[row] == person[first] and row - last <= STRAY_FIXES + 1:
            if row - last > 1 and instant[row] - instant[last] > LONGEST_STRAYING:
                break
            if metres_apart(centre_lat, centre_lon, lat[row], lon[row]) <= STOP_RADIUS_M:
                fixes, last = fixes + 1, row
                centre_lat += (lat[row] - centre_lat) / fixes
                centre_lon += east_of(lon[row], centre_lon) / fixes
            row += 1
        if instant[last] - instant[first] >= SHORTEST_STOP:
            for row in range(first, last + 1):
                stop_lat[row], stop_lon[row] = centre_lat, east_of(centre_lon, 0.0)
        first = last + 1
    return stop_lat, stop_lon
