"""Which Gaussian parts are one cluster: those with no valley in the data between them.

A flat, bent or skewed cluster takes several Gaussians to cover, so the best mixture has too many.
"""

from typing import NamedTuple

import numpy as np

from mobility.clustering.mixture.gaussians import Mixture, Parts
from mobility.clustering.points import Points

# A gap is the distance between two centres in standard deviations. Between these two, the points decide.
NO_GAP, CLEAR_GAP = 2.0, 6.5
STATIONS = np.linspace(0, 1, 13)  # where the points are counted, from one centre to the other
SMOOTHING = 0.15
SMALLEST_CLUSTER = 8  # points, where the largest cluster has ten times as many


class Link(NamedTuple):
    evidence: float  # that two neighbouring parts are distinct, roughly in standard errors
    log_saddle: float  # the lowest density on the way between them
    one: int
    other: int


def join_parts(points: Points, mixture: Mixture) -> np.ndarray:
    """A cluster number for each part, or -1 for one that only holds outliers."""
    parts = mixture.parts
    cover = parts.log_densities(parts.means.T.copy())
    log_heights = np.logaddexp.reduce(cover, axis=0)
    solid = ~_diffuse(parts, cover)
    links = sorted(filter(None, (_link(points, mixture, *pair) for pair in _close_pairs(parts, solid))))
    # Where many parts are plainly pieces of one cluster, a doubtful pair is likely to be pieces too.
    plain = (sum(link.evidence < -1.5 for link in links) + 0.5) / (len(parts) / 2 + 1)
    needed = 1.5 * (min(plain, 1) - 0.5)
    clusters = np.arange(len(parts))
    for link in links:
        one, other = clusters == clusters[link.one], clusters == clusters[link.other]
        # A sparse part between two clusters belongs to one of them, and must not chain them together.
        fall = min(log_heights[one].max(), log_heights[other].max()) - link.log_saddle
        if link.evidence < needed and fall < 0.4 * max(parts.features, 4):
            clusters[other] = clusters[link.one]
    sizes = np.bincount(clusters, parts.sizes * solid)[clusters]
    solid &= sizes >= min(SMALLEST_CLUSTER, sizes.max() / 10)
    clusters[solid] = np.unique(clusters[solid], return_inverse=True)[1]
    return np.where(solid, clusters, -1)


def _diffuse(parts: Parts, cover: np.ndarray) -> np.ndarray:
    """The parts that lie thinly over most of the others: outliers that are not spread evenly."""
    log_widths = (np.log(parts.sizes) - parts.log_peaks) / parts.features
    within = 2 * (parts.log_peaks[:, None] - cover) < parts.features + 1
    wider = log_widths[:, None] - log_widths > np.log(2.5)
    return (within & wider) @ parts.sizes > parts.sizes.sum() / 2


def _close_pairs(parts: Parts, solid: np.ndarray) -> np.ndarray:
    pairs = np.argwhere(np.triu(np.outer(solid, solid), 1))
    steps = np.diff(parts.means[pairs], axis=1)
    squared_gaps = steps @ np.linalg.solve(parts.covariances[pairs].mean(axis=1), steps.mT)
    return pairs[squared_gaps.ravel() < (2 * CLEAR_GAP) ** 2]


def _link(points: Points, mixture: Mixture, one: int, other: int) -> Link | None:
    """Weigh two parts, or give None where they are plainly apart."""
    parts, pair = mixture.parts, [one, other]
    step = parts.means[other] - parts.means[one]
    precision = np.linalg.inv(parts.covariances[pair].mean(axis=0))
    normal = precision @ step / (step @ precision @ step or 1)
    gap = 2 / np.sqrt(parts.scatter[pair] @ normal @ normal).sum() if step.any() else 0
    if gap > CLEAR_GAP:
        return None
    ridge = _ridge(parts.means[one], step, parts.covariances[pair], normal)
    table = parts.log_densities(ridge.T.copy())
    log_line = np.logaddexp.reduce(table, axis=0)
    if gap < NO_GAP:
        return Link(gap - 10, log_line.min(), one, other)
    blocked = (np.logaddexp(*table[pair]) - log_line).min() < np.log(0.55)  # by a third part
    detour = np.linalg.norm(np.diff(ridge, axis=0), axis=1).sum() / np.linalg.norm(step)
    if blocked or (detour > 1.25 and np.linalg.cond(parts.covariances[pair]).min() > 20):  # lines at a corner
        return None
    sag, dip = _thinning(points, mixture.shares[pair].sum(axis=0), ridge, normal, precision)
    # Few points in many dimensions show a valley by chance, as the parts were fitted to the same points.
    chance = 5 * (parts.features - 1) / parts.sizes[pair].min()
    return Link(min(sag, 2.5) + 0.6 * dip + gap - chance - 6.2, log_line.min(), one, other)


def _ridge(start: np.ndarray, step: np.ndarray, covariances: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The stations on the highest path between two centres (Ray and Lindsay's ridgeline)."""
    mix = np.linspace(0, 1, 25)[:, None, None]
    one, other = (covariance / np.trace(covariance) for covariance in covariances)
    path = mix[:, 0] * np.linalg.solve(mix * one + (1 - mix) * other, step) @ one
    along = np.maximum.accumulate(path @ normal)
    return start + np.column_stack([np.interp(STATIONS, along, column) for column in path.T])


def _thinning(
    points: Points, shares: np.ndarray, ridge: np.ndarray, normal: np.ndarray, precision: np.ndarray
) -> tuple[float, float]:
    """Two measures of a valley, in standard errors.

    The sag is how far all the points in a tube along the ridge fall below a straight line between its
    ends. The dip is how far the two parts' own points fall below the lower of their two peaks.
    """
    along = (points.rows - ridge[0]) @ normal
    near = abs(along - 0.5) < 1
    along, points = along[near], points[near]
    station = np.rint(along.clip(0, 1) * (len(STATIONS) - 1)).astype(int)
    aside = points.rows - ridge[station] - np.outer(along - STATIONS[station], ridge[-1] - ridge[0])
    freedom = len(normal) - 1
    in_tube = np.einsum("ij,ij->i", aside @ precision, aside) <= freedom + np.sqrt(8 * freedom) + 1e-6
    windows = np.exp(-0.5 * ((along - STATIONS[:, None]) / SMOOTHING) ** 2) * points.weights
    # Twice the root of a count has a standard error of about 1.
    tube, own = (2 * np.sqrt(windows @ counted + 0.3) for counted in (in_tube, shares[near]))
    chord = tube[0] + STATIONS * (tube[-1] - tube[0])
    peaks = np.minimum(np.maximum.accumulate(own), np.maximum.accumulate(own[::-1])[::-1])
    return (chord - tube)[3:-3].max(), (peaks - own).max()
