"""The family. A method is a distance, and a way to move given centres to a local optimum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from mobility.clustering import kernels
from mobility.clustering.kernels import MANHATTAN, MAX_ROUNDS, MISMATCHES, SQUARED, TOLERANCE
from mobility.clustering.lloyd import nearest, partial_sums, run_lloyd
from mobility.clustering.points import LARGE, Points, distances, unit_rows

BATCH_SIZE, BATCHES = 1024, 100
MEDOID_POINTS = 2000  # medoids need every pairwise distance
NEIGHBOURS = 5


@dataclass(frozen=True)
class Method:
    improve: Callable[[Points, np.ndarray, np.random.Generator], np.ndarray]
    metric: int = SQUARED
    power: float = 1.0  # the error adds up the metric raised to this
    sample_size: int = 10_000  # starts are compared on a sample of this size

    def assign(self, points: Points, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's cluster, and its share of the error."""
        labels, costs = nearest(points.rows, centres, self.metric)
        costs **= self.power
        costs *= points.weights
        return labels, costs


def cluster_sums(points: Points, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's weighted sum of points, and its weight as a column."""
    sums = np.empty((k, points.rows.shape[1] + 1))
    kernels.add_up(points.columns, points.weights, labels, sums)
    return sums[:, :-1], sums[:, -1:]


def memberships(points: Points, centres: np.ndarray) -> np.ndarray:
    """Fuzzy C-means memberships for the usual exponent of 2: a row per point, adding up to 1."""
    costs = distances(points, centres) + np.finfo(float).tiny
    closeness = costs.min(axis=0) / costs
    return (closeness / closeness.sum(axis=0)).T


def vote(rows: np.ndarray, voters: Points, labels: np.ndarray) -> np.ndarray:
    """The label that each row's nearest voters by cosine give it. The nearer a voter, the more it counts."""
    from sklearn.neighbors import KNeighborsClassifier

    classifier = KNeighborsClassifier(min(NEIGHBOURS, len(voters)), metric="cosine", weights="distance")
    return classifier.fit(voters.rows, labels).predict(rows)


def _kmeans(points: Points, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if len(points) > LARGE:
        # The centres come from a sample and are nearly right, so a few rounds are enough.
        return run_lloyd(lambda at: [partial_sums(points.rows, points.weights, at)], centres, tolerance=3e-4)
    centres, labels, spare = centres.copy(), np.empty(len(points), np.int64), np.empty((3, len(points)))
    sums = np.empty((len(centres), centres.shape[1] + 1))
    kernels.lloyd(points.columns, points.weights, centres, labels, spare, sums)
    return centres


def _minibatch(points: Points, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sculley's update: a centre is the running mean of every point that it was ever given."""
    centres, seen = centres.copy(), np.zeros(len(centres))
    points = points.sample(BATCHES * BATCH_SIZE, rng)
    ends = np.cumsum(points.weights)
    size = min(BATCH_SIZE, 4 * len(points))
    for _ in range(BATCHES):
        batch = points.rows[np.searchsorted(ends, np.sort(rng.random(size)) * ends[-1])]  # quicker in order
        sums, counts, _ = partial_sums(batch, np.ones(size), centres)
        seen += counts
        centres += (sums - counts[:, None] * centres) / np.maximum(seen, 1)[:, None]
    return centres


def _kmedoids(points: Points, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    from kmedoids import fasterpam

    if len(points) > 2 * max(MEDOID_POINTS, 4 * len(centres)):
        return centres  # already the medoids of a sample, as in CLARA
    return points.rows[fasterpam(points.pair_costs, nearest(centres, points.rows)[0], n_cpu=1).medoids]


def _fuzzy(points: Points, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    tolerance = TOLERANCE**2 * points.rows.var(axis=0).sum()
    for _ in range(MAX_ROUNDS):
        weights = memberships(points, centres).T ** 2 * points.weights
        # Not a matrix product, whose threads wait long for each other on a busy machine.
        sums = np.einsum("ki,ji->kj", weights, points.columns)
        previous, centres = centres, sums / weights.sum(axis=1, keepdims=True)
        if ((centres - previous) ** 2).sum(axis=1).max() <= tolerance:
            break
    return centres


def _alternate(
    metric: int,
    centres_of: Callable[[Points, np.ndarray, int], np.ndarray],
    points: Points,
    centres: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Lloyd's algorithm for a centre other than the mean."""
    previous = np.inf
    for _ in range(MAX_ROUNDS):
        labels, costs = nearest(points.rows, centres, metric)
        error = (points.weights * costs).sum()
        if error >= previous * (1 - TOLERANCE):
            break
        occupied = np.bincount(labels, minlength=len(centres))[:, None] > 0
        previous, centres = error, np.where(occupied, centres_of(points, labels, len(centres)), centres)
    return centres


def _directions(points: Points, labels: np.ndarray, k: int) -> np.ndarray:
    return unit_rows(cluster_sums(points, labels, k)[0])


def _medians(points: Points, labels: np.ndarray, k: int) -> np.ndarray:
    medians = np.zeros((k, points.rows.shape[1]))
    kernels.fill_medians(points.columns, points.orders, points.weights, labels, medians)
    return medians


def _modes(points: Points, labels: np.ndarray, k: int) -> np.ndarray:
    modes = np.empty((k, points.rows.shape[1]))
    for column, (values, codes) in enumerate(points.categories):
        counts = np.bincount(labels * len(values) + codes, points.weights, k * len(values))
        modes[:, column] = values[counts.reshape(k, -1).argmax(axis=1)]
    return modes


_MEDOIDS = Method(_kmedoids, power=0.5, sample_size=MEDOID_POINTS)
METHOD_OF = {
    "kmeans": Method(_kmeans),
    "cosine": Method(partial(_alternate, SQUARED, _directions)),
    "minibatch": Method(_minibatch),
    "bisecting": Method(_kmeans),  # on one cluster at a time
    "kmedians": Method(partial(_alternate, MANHATTAN, _medians), MANHATTAN),
    "kmedoids": _MEDOIDS,
    "kmodes": Method(partial(_alternate, MISMATCHES, _modes), MISMATCHES, sample_size=2000),
    "fuzzy": Method(_fuzzy),
    "knn": _MEDOIDS,  # and then a vote
}
