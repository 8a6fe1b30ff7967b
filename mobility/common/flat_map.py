"""Distances for use inside kernels: on a flat map around a point, which is exact enough within a town."""

import math

from mobility.common.compiled import kernel
from mobility.common.geometry import EARTH_RADIUS_M

METRES_PER_DEGREE = math.radians(EARTH_RADIUS_M)


@kernel
def east_of(lon: float, origin: float) -> float:
    """Degrees east of `origin`, the short way round."""
    east = lon - origin
    return east - 360 if east > 180 else east + 360 if east < -180 else east


@kernel
def metres_apart(lat1: float, lon1: float, lat2: float, lon2: float) -> float:
    square = math.radians(lat1) ** 2
    cosine = 1 - square * (1 / 2 - square * (1 / 24 - square / 720))  # within 0.001, and far quicker
    return METRES_PER_DEGREE * math.sqrt((east_of(lon2, lon1) * cosine) ** 2 + (lat2 - lat1) ** 2)
