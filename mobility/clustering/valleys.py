"""Which Gaussian parts are one cluster: those with no valley in the data between them."""

import numpy as np

from mobility.clustering.mixture import Mixture
from mobility.clustering.points import Points

CLEAR_GAP = 6.0  # standard deviations between two centres beyond which no count is needed
DEPTH = 1.0  # standard errors by which a valley must lie below the lower peak
SADDLE = 0.2
WIDTH = 0.15


def join_parts(points: Points, mixture: Mixture) -> np.ndarray:
    """A cluster number for each part."""
    parts = mixture.parts
    first, second = np.triu_indices(len(parts), 1)
    steps = parts.means[second] - parts.means[first]
    precisions = np.linalg.inv((parts.covariances[first] + parts.covariances[second]) / 2)
    gaps = np.sqrt(np.einsum("pi,pij,pj->p", steps, precisions, steps))
    heights = np.logaddexp.reduce(parts.log_densities(parts.means.T.copy()), axis=0)
    links = []
    for pair in np.flatnonzero(gaps < CLEAR_GAP):
        a, b = first[pair], second[pair]
        if (
            gaps[pair] < 2
            or _depth(points, parts.means[a], steps[pair], precisions[pair], gaps[pair]) < DEPTH
        ):
            line = parts.means[a][:, None] + steps[pair][:, None] * np.linspace(0, 1, 17)
            links.append((np.logaddexp.reduce(parts.log_densities(line), axis=0).min(), a, b))
    clusters = np.arange(len(parts))
    for saddle, a, b in sorted(links, reverse=True):
        lower_peak = min(heights[clusters == clusters[a]].max(), heights[clusters == clusters[b]].max())
        # A sparse part between two clusters belongs to one of them, and must not chain them together.
        if saddle > lower_peak + np.log(SADDLE):
            clusters[clusters == clusters[b]] = clusters[a]
    return np.unique(clusters, return_inverse=True)[1]


def _depth(points: Points, start: np.ndarray, step: np.ndarray, precision: np.ndarray, gap: float) -> float:
    """How far the points thin out in a tube between two centres, in standard errors."""
    offsets = points.rows - start
    scaled = offsets @ precision
    along = scaled @ step / gap**2
    across = np.einsum("ij,ij->i", scaled, offsets) - (along * gap) ** 2
    freedom = len(step) - 1
    inside = (across <= freedom + 1.5 * np.sqrt(2 * freedom) + 1e-6) & (abs(along - 0.5) < 1.2)
    stations = np.linspace(0, 1, 11)
    counts = np.exp(-0.5 * ((along[inside] - stations[:, None]) / WIDTH) ** 2) @ points.weights[inside]
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    return float(((peaks - counts) / np.sqrt((peaks + counts + 1e-9) / np.sqrt(2))).max())
