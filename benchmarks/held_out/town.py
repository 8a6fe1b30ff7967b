"""A made-up town and its cell towers. Points are complex numbers: metres east + 1j * metres north."""

import numpy as np

CENTRE = (47.3, 8.9)
METRES_PER_DEGREE = 111_195
# Towers stand in rough rings: close together in the centre, far apart in the country.
SPACING, GROWTH, RINGS = 450, 0.09, 46


def degrees(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lat = CENTRE[0] + points.imag / METRES_PER_DEGREE
    return lat, CENTRE[1] + points.real / (METRES_PER_DEGREE * np.cos(np.radians(lat)))


def scatter(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.normal(size=count) + 1j * rng.normal(size=count)


def opaque_ids(rng: np.random.Generator, prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{n:010x}" for n in rng.choice(16**10, count, replace=False)], dtype=object)


class Town:
    def __init__(self, rng: np.random.Generator) -> None:
        radii = SPACING / GROWTH * np.expm1(GROWTH * np.arange(RINGS))
        self.per_ring = np.maximum(1, 2 * np.pi * radii / (SPACING + GROWTH * radii)).astype(int)
        self.first = np.cumsum(self.per_ring) - self.per_ring
        turns = np.concatenate([np.arange(n) / n for n in self.per_ring])
        grid = np.repeat(radii, self.per_ring) * np.exp(2j * np.pi * turns)
        self.towers = grid + 0.2 * (SPACING + GROWTH * abs(grid)) * scatter(rng, len(grid))
        self.ids = opaque_ids(rng, "c", len(grid))

    def passing(self, points: np.ndarray) -> np.ndarray:
        """The tower whose cell each point lies in: a near one, though not always the nearest."""
        ring = np.rint(np.log1p(abs(points) * GROWTH / SPACING) / GROWTH).astype(int).clip(0, RINGS - 1)
        count = self.per_ring[ring]
        return self.first[ring] + np.rint(np.angle(points) / (2 * np.pi) * count).astype(int) % count

    def nearest(self, point: complex, count: int) -> np.ndarray:
        distance = abs(self.towers - point)
        near = np.argpartition(distance, count)[:count]
        return near[np.argsort(distance[near])]
