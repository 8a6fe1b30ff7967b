"""Distances and centres on the globe. Working with unit vectors keeps them right near 180° and the poles."""

import numpy as np
from numpy.typing import ArrayLike

EARTH_RADIUS_M = 6_371_008.8


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    """Points on the unit sphere, with x, y and z along the last axis."""
    lat, lon = np.radians(lat), np.radians(lon)
    width = np.cos(lat)
    return np.stack([width * np.cos(lon), width * np.sin(lon), np.sin(lat)], axis=-1)


def degrees(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latitude and longitude that each vector points at; NaN for a zero vector."""
    x, y, z = np.moveaxis(np.where(vectors.any(axis=-1, keepdims=True), vectors, np.nan), -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def distance_m(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> np.ndarray:
    chord = np.linalg.norm(unit_vectors(lat1, lon1) - unit_vectors(lat2, lon2), axis=-1)
    return _arc_m(chord)


def metres_between(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From one row of unit vectors to another. With many visits to few places, this beats `distance_m`."""
    chord = np.sqrt((vectors.take(first, axis=0) - vectors.take(second, axis=0)) ** 2 @ np.ones(3))
    return _arc_m(chord)


def _arc_m(chord: np.ndarray) -> np.ndarray:
    return 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(chord / 2, 1))


def project(origin: tuple[float, float], lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    """Metres east + i × north on a flat map. Distances and bearings from the origin stay true."""
    east, north, _ = _axes_at(origin) @ unit_vectors(lat, lon).T
    return np.sign(east + 1j * north) * distance_m(*origin, lat, lon)


def unproject(origin: tuple[float, float], metres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latitudes and longitudes of points on the map that `project` makes."""
    angle = abs(metres) / EARTH_RADIUS_M
    along = np.sign(metres) * np.sin(angle)
    return degrees(np.stack([along.real, along.imag, np.cos(angle)], axis=-1) @ _axes_at(origin))


def _axes_at(origin: tuple[float, float]) -> np.ndarray:
    """The directions east, north and up."""
    lat, lon = origin
    return unit_vectors([0, lat + 90, lat], [lon + 90, lon, lon])


def centres(
    groups: np.ndarray, lat: np.ndarray, lon: np.ndarray, weights: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted centre of each of `count` groups, from the points whose position is known."""
    weighted = np.nan_to_num(unit_vectors(lat, lon)) * weights[:, None]
    return degrees(np.stack([np.bincount(groups, axis, count) for axis in weighted.T], axis=-1))
