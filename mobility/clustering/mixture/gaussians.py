"""Gaussian components over an even background of outliers, fitted by expectation maximisation."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mobility.clustering.points import Points
from mobility.common.compiled import kernel

NEGLIGIBLE = -12.0  # log of the share below which a component is taken to have no hold on a point
MIN_WEIGHT = 1.5
MIN_VARIANCE_SHARE = 1e-3  # the least variance in any direction, as a share of the component's mean variance


@dataclass(frozen=True)
class Region:
    """What all mixtures of one data set share."""

    log_background: float  # the log density of an outlier
    resolution: np.ndarray  # the least variance of each column, or rounded values would form thin components
    count: float


class Expectation(NamedTuple):
    """What the E-step fills in."""

    shares: np.ndarray  # components × points: log densities on the way in, responsibilities on the way out
    log_totals: np.ndarray  # the log density at each point
    moments: np.ndarray  # starts as zeros


@dataclass(frozen=True)
class Components:
    """Gaussians, each with the simplest covariance that its points allow."""

    moments: np.ndarray  # for each component, the weighted sum of outer products of (point, 1)
    sizes: np.ndarray
    means: np.ndarray
    scatter: np.ndarray  # the covariances as observed
    covariances: np.ndarray
    costs: np.ndarray  # what each component's parameters must earn in log likelihood
    typical: np.ndarray  # the covariance of a typical component

    @classmethod
    def estimate(cls, moments: np.ndarray, region: Region, typical: np.ndarray | None = None) -> "Components":
        features = moments.shape[1] - 1
        sizes = moments[:, -1, -1]
        means = moments[:, -1, :-1] / sizes[:, None]
        scatter = moments[:, :-1, :-1] / sizes[:, None, None] - means[:, :, None] * means[:, None, :]
        variances = np.einsum("kii->ki", scatter)  # a view
        rounding = 1e-12 * (means**2).sum(axis=1, keepdims=True)  # of the subtraction above
        np.maximum(variances + rounding, region.resolution, out=variances)
        spreads = variances.sum(axis=1) / features
        variances += MIN_VARIANCE_SHARE * spreads[:, None]
        if typical is None:
            shape = np.einsum("k,kij->ij", sizes / spreads, scatter) + 2 * features * np.eye(features)
            typical = shape / shape.trace() * features * np.exp(sizes @ np.log(spreads) / sizes.sum())
        covariances, costs = _simplest_covariances(scatter, spreads, sizes, typical)
        return cls(moments, sizes, means, scatter, covariances, costs + np.log(region.count + 30), typical)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def features(self) -> int:
        return self.means.shape[1]

    @cached_property
    def whiteners(self) -> np.ndarray:
        return np.linalg.inv(np.linalg.cholesky(self.covariances))

    @cached_property
    def log_peaks(self) -> np.ndarray:
        """The log of the points per unit volume at each component's centre."""
        scales = np.log(np.einsum("kii->ki", self.whiteners) / np.sqrt(2 * np.pi)).sum(axis=1)
        return np.log(self.sizes) + scales

    def log_densities(self, columns: np.ndarray) -> np.ndarray:
        """A row per component and a column per point."""
        table = np.empty((len(self), columns.shape[1]))
        _log_densities(columns, self.means, self.whiteners, self.log_peaks, table)
        return table


def _simplest_covariances(
    scatter: np.ndarray, spreads: np.ndarray, sizes: np.ndarray, typical: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Choose for each, by BIC: the typical covariance, a multiple of it, a round one, or its own."""
    features = len(typical)
    scales = np.einsum("ij,kij->k", np.linalg.inv(typical), scatter) / features
    shrinkage = (features / (3 * sizes + features))[:, None, None] ** 2
    shapes = np.empty((4, *scatter.shape))
    shapes[0] = typical
    shapes[1] = scales[:, None, None] * typical
    shapes[2] = spreads[:, None, None] * np.eye(features)
    shapes[3] = scatter + shrinkage * (shapes[2] - scatter)
    # Few points look tighter than they are, so add one as far out as a typical component's, within reason.
    extra = np.minimum(typical.trace() / features / spreads, 1 + 400 / sizes**2)
    inflation = (sizes + extra) / np.maximum(sizes, 1)
    shapes[1:] *= inflation[:, None, None]
    misfits = np.linalg.slogdet(shapes)[1]
    misfits[0] += features * scales
    misfits[1:] += features / inflation
    misfits[3, sizes < 2 * features + 4] = np.inf
    parameters = features + np.array([[0], [1], [1], [features * (features + 1) / 2]])
    costs = parameters / 2 * np.log(sizes + 10)
    best = (sizes / 2 * misfits + costs).argmin(axis=0), np.arange(len(sizes))
    return shapes[best], costs[best]


@dataclass(frozen=True)
class Mixture:
    components: Components
    outliers: float  # the weight in the background
    log_background: float  # the log of the outliers per unit volume
    shares: np.ndarray  # how much of each point (column) each component (row) holds
    log_totals: np.ndarray  # the log density at each point
    score: float  # the components' costs less the log likelihood: lower is better

    @classmethod
    def fit(
        cls,
        points: Points,
        region: Region,
        moments: np.ndarray,
        *,
        outliers: float = 0.0,
        rounds: int = 8,
        typical: np.ndarray | None = None,
    ) -> "Mixture":
        """Improve a first guess. A guess of no outliers stays so."""
        previous, total = np.inf, points.weights.sum()
        for _ in range(rounds):
            sizes = moments[:, -1, -1]
            components = Components.estimate(moments[sizes >= min(MIN_WEIGHT, sizes.max())], region, typical)
            shares, log_totals = components.log_densities(points.columns), np.empty(len(points))
            moments = np.zeros(components.moments.shape)
            background = np.log(outliers) + region.log_background if outliers else -np.inf
            expected = Expectation(shares, log_totals, moments)
            likelihood = _e_step(points.rows, points.weights, background, expected)
            score = components.costs.sum() - likelihood + total * np.log(components.sizes.sum() + outliers)
            mixture = cls(components, outliers, background, shares, log_totals, score)
            held = moments[:, -1, -1].sum()
            if abs(previous - score) < 0.1 or not held:
                break
            previous, outliers = score, outliers and max(total - held, 0.1)
        return mixture

    def gains_of_dropping(self, points: Points, region: Region) -> np.ndarray:
        """How much the score would improve without each component, if the rest took its points."""
        in_background = np.exp(np.maximum(region.log_background - self.log_totals, -50))
        as_outliers = self.components.sizes[:, None] * in_background
        return np.log(np.maximum(1 - self.shares, 0) + as_outliers) @ points.weights + self.components.costs


def moments_of(points: Points, labels: np.ndarray) -> np.ndarray:
    """The moments of each cluster of a hard partition."""
    log_shares = np.where(labels == np.arange(labels.max() + 1)[:, None], 0.0, -np.inf)
    moments = np.zeros((len(log_shares), *(points.rows.shape[1] + 1,) * 2))
    _e_step(points.rows, points.weights, -np.inf, Expectation(log_shares, np.empty(len(points)), moments))
    return moments


@kernel
def _log_densities(
    columns: np.ndarray, means: np.ndarray, whiteners: np.ndarray, log_peaks: np.ndarray, table: np.ndarray
) -> None:
    features, count = columns.shape
    whitened = np.empty(count)
    for component in range(len(means)):
        for i in range(count):
            table[component, i] = log_peaks[component]
            whitened[i] = 0.0
        for axis in range(features):
            for j in range(axis + 1):
                factor, mean = whiteners[component, axis, j], means[component, j]
                if factor != 0:
                    for i in range(count):
                        whitened[i] += factor * (columns[j, i] - mean)
            for i in range(count):
                table[component, i] -= 0.5 * whitened[i] * whitened[i]
                whitened[i] = 0.0


@kernel
def _e_step(rows: np.ndarray, weights: np.ndarray, background: float, out: Expectation) -> float:
    """Share each point out among the components and the background, and return the log likelihood."""
    table, log_totals, moments = out
    count, features = rows.shape
    totals, point = np.empty(count), np.empty(features + 1)
    for i in range(count):
        log_totals[i] = background
    for component in range(len(table)):
        for i in range(count):
            log_totals[i] = table[component, i] if table[component, i] > log_totals[i] else log_totals[i]
    for i in range(count):
        totals[i] = np.exp(background - log_totals[i])
    for component in range(len(table)):
        for i in range(count):
            gap = table[component, i] - log_totals[i]
            table[component, i] = np.exp(gap) if gap > NEGLIGIBLE else 0.0
            totals[i] += table[component, i]
    point[features] = 1.0
    for component in range(len(table)):
        for i in range(count):
            if table[component, i] > 0:
                table[component, i] /= totals[i]
                for j in range(features):
                    point[j] = rows[i, j]
                for axis in range(features + 1):
                    pull = weights[i] * table[component, i] * point[axis]
                    for j in range(features + 1):
                        moments[component, axis, j] += pull * point[j]
    likelihood = 0.0
    for i in range(count):
        log_totals[i] += np.log(totals[i])
        likelihood += weights[i] * log_totals[i]
    return likelihood
