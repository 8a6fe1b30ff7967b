"""Which Gaussian components are one cluster: those with no valley in the data between them.

A flat, bent or skewed cluster takes several Gaussians to cover, so the best mixture has too many.
"""

from typing import NamedTuple

import numpy as np

from mobility.clustering.mixture.gaussians import Components, Mixture
from mobility.clustering.points import Points

# A gap is the distance between two centres in standard deviations. Between these two, the points decide.
NO_GAP, CLEAR_GAP = 2.0, 6.5
POSITIONS = np.linspace(0, 1, 13)  # where the points are counted, from one centre to the other
SMOOTHING = 0.15
SMALLEST_CLUSTER = 8  # points, where the largest cluster has ten times as many

# The evidence that two components are distinct is a sum, in about standard errors. No theory gives its terms:
# like the other constants here, they were set by trial, with the public sets of the benchmark in view.
MAX_SAG = 2.5  # a deeper sag adds no more
DIP_WEIGHT = 0.6
OVERFIT = 5  # taken off for each further dimension, over the points of the smaller component
BREAK_EVEN = 6.2  # the sum at which "one cluster" and "two" are equally likely
PLAINLY_ONE = -1.5  # evidence below this leaves no doubt
MAX_FALL = 0.4  # of the log density between two peaks of one cluster, for each dimension
MIN_PATH_SHARE = 0.55  # of the density all along the ridge; with less, a third component lies between the two
CORNER_DETOUR, THIN = 1.25, 20  # a ridge this much longer than the straight way; a ratio of variances


class Link(NamedTuple):
    evidence: float  # that two neighbouring components are distinct, roughly in standard errors
    log_saddle: float  # the lowest density on the way between them
    one: int
    other: int


def join_components(points: Points, mixture: Mixture) -> np.ndarray:
    """A cluster number for each component, or -1 for one that only holds outliers."""
    components = mixture.components
    cover = components.log_densities(components.means.T.copy())
    log_heights = np.logaddexp.reduce(cover, axis=0)
    clustered = ~_diffuse(components, cover)
    pairs = _close_pairs(components, clustered)
    links = sorted(link for pair in pairs if (link := _link(points, mixture, *pair)))
    # Where many components are plainly pieces of one cluster, a doubtful pair is likely to be pieces too.
    plain = (sum(link.evidence < PLAINLY_ONE for link in links) + 0.5) / (len(components) / 2 + 1)
    needed = PLAINLY_ONE * (0.5 - min(plain, 1))
    clusters = np.arange(len(components))
    for link in links:
        one, other = clusters == clusters[link.one], clusters == clusters[link.other]
        # A sparse component between two clusters belongs to one of them, and must not chain them together.
        fall = min(log_heights[one].max(), log_heights[other].max()) - link.log_saddle
        if link.evidence < needed and fall < MAX_FALL * max(components.features, 4):
            clusters[other] = clusters[link.one]
    sizes = np.bincount(clusters, components.sizes * clustered)[clusters]
    clustered &= sizes >= min(SMALLEST_CLUSTER, sizes.max() / 10)
    clusters[clustered] = np.unique(clusters[clustered], return_inverse=True)[1]
    return np.where(clustered, clusters, -1)


def _diffuse(components: Components, cover: np.ndarray) -> np.ndarray:
    """The components that lie thinly over most of the others: outliers that are not spread evenly."""
    log_widths = (np.log(components.sizes) - components.log_peaks) / components.features
    within = 2 * (components.log_peaks[:, None] - cover) < components.features + 1
    wider = log_widths[:, None] - log_widths > np.log(2.5)
    return (within & wider) @ components.sizes > components.sizes.sum() / 2


def _close_pairs(components: Components, clustered: np.ndarray) -> np.ndarray:
    pairs = np.argwhere(np.triu(np.outer(clustered, clustered), 1))
    steps = np.diff(components.means[pairs], axis=1)
    squared_gaps = steps @ np.linalg.solve(components.covariances[pairs].mean(axis=1), steps.mT)
    return pairs[squared_gaps.ravel() < (2 * CLEAR_GAP) ** 2]


def _link(points: Points, mixture: Mixture, one: int, other: int) -> Link | None:
    """Weigh two components, or give None where they are plainly apart."""
    components, pair = mixture.components, [one, other]
    step = components.means[other] - components.means[one]
    precision = np.linalg.inv(components.covariances[pair].mean(axis=0))
    normal = precision @ step / (step @ precision @ step or 1)
    gap = 2 / np.sqrt(components.scatter[pair] @ normal @ normal).sum() if step.any() else 0
    if gap > CLEAR_GAP:
        return None
    ridge = _ridge(components.means[one], step, components.covariances[pair], normal)
    table = components.log_densities(ridge.T.copy())
    log_line = np.logaddexp.reduce(table, axis=0)
    if gap < NO_GAP:
        return Link(gap - 10, log_line.min(), one, other)  # below any other evidence, nearest first
    blocked = (np.logaddexp(*table[pair]) - log_line).min() < np.log(MIN_PATH_SHARE)
    detour = np.linalg.norm(np.diff(ridge, axis=0), axis=1).sum() / np.linalg.norm(step)
    if blocked or (detour > CORNER_DETOUR and np.linalg.cond(components.covariances[pair]).min() > THIN):
        return None
    sag, dip = _valley_depth(points, mixture.shares[pair].sum(axis=0), ridge, normal, precision)
    # Few points in many dimensions show a valley by chance, as the components were fitted to the same points.
    chance = OVERFIT * (components.features - 1) / components.sizes[pair].min()
    evidence = min(sag, MAX_SAG) + DIP_WEIGHT * dip + gap - chance - BREAK_EVEN
    return Link(evidence, log_line.min(), one, other)


def _ridge(start: np.ndarray, step: np.ndarray, covariances: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Evenly spaced points on the highest path between two centres (Ray and Lindsay's ridgeline)."""
    mix = np.linspace(0, 1, 25)[:, None, None]
    one, other = (covariance / np.trace(covariance) for covariance in covariances)
    path = mix[:, 0] * np.linalg.solve(mix * one + (1 - mix) * other, step) @ one
    along = np.maximum.accumulate(path @ normal)
    return start + np.column_stack([np.interp(POSITIONS, along, column) for column in path.T])


def _valley_depth(
    points: Points, shares: np.ndarray, ridge: np.ndarray, normal: np.ndarray, precision: np.ndarray
) -> tuple[float, float]:
    """Two measures of a valley, in standard errors.

    The sag is how far all the points in a tube along the ridge fall below a straight line between its
    ends. The dip is how far the two components' own points fall below the lower of their two peaks.
    """
    along = (points.rows - ridge[0]) @ normal
    near = abs(along - 0.5) < 1
    along, points = along[near], points[near]
    position = np.rint(along.clip(0, 1) * (len(POSITIONS) - 1)).astype(int)
    aside = points.rows - ridge[position] - np.outer(along - POSITIONS[position], ridge[-1] - ridge[0])
    freedom = len(normal) - 1
    in_tube = np.einsum("ij,ij->i", aside @ precision, aside) <= freedom + np.sqrt(8 * freedom) + 1e-6
    windows = np.exp(-0.5 * ((along - POSITIONS[:, None]) / SMOOTHING) ** 2) * points.weights
    # Twice the root of a count has a standard error of about 1.
    tube, own = (2 * np.sqrt(windows @ counted + 0.3) for counted in (in_tube, shares[near]))
    chord = tube[0] + POSITIONS * (tube[-1] - tube[0])
    peaks = np.minimum(np.maximum.accumulate(own), np.maximum.accumulate(own[::-1])[::-1])
    return (chord - tube)[3:-3].max(), (peaks - own).max()
