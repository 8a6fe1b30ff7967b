"""Directions on a flat map, for the cosine method.

Unit vectors lie on a curved surface with no thickness, which takes many thin Gaussians to cover. On a map
of that surface, a group of directions is an ordinary cloud.
"""

import numpy as np

from mobility.clustering.points import Points, unit_rows

SAMPLE_SIZE, CANDIDATES = 1000, 200
CONCENTRATION = 10  # of the von Mises-Fisher kernel that measures density: about 20 degrees wide


def choose_pole(points: Points, rng: np.random.Generator) -> np.ndarray:
    """The centre for the map. It tears at the opposite direction, so that should be the emptiest."""
    sample = points.sample(SAMPLE_SIZE, rng)
    # Mixing the rows gives no direction outside the space that they span, around which they would be a ring.
    mixes = np.vstack([sample.weights, rng.normal(size=(CANDIDATES, len(sample)))])
    poles = unit_rows(mixes @ sample.rows)
    poles = poles[poles.any(axis=1)]
    return poles[np.argmin(np.exp(-CONCENTRATION * poles @ sample.rows.T) @ sample.weights)]


def flatten(directions: np.ndarray, pole: np.ndarray) -> np.ndarray:
    """The azimuthal equidistant projection: the bearing from the pole, at the angle from it."""
    cosines = np.einsum("ij,j->i", directions, pole)[:, None]
    bearings = directions - cosines * pole
    sines = np.linalg.norm(bearings, axis=1, keepdims=True)
    return np.arctan2(sines, cosines) * np.where(sines > 0, unit_rows(bearings), pole)
