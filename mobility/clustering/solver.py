"""Any method for a given K: the best of several starts."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mobility.clustering.methods import METHOD_OF, Method, cluster_sums, vote
from mobility.clustering.points import Points
from mobility.clustering.starts import START_OF

POINTS_PER_CENTRE = 100  # in the sample on which starts are compared
TINY_SHARE = 0.1  # of the average cluster's weight


class Partition(NamedTuple):
    centres: np.ndarray
    labels: np.ndarray
    error: float


def around_means(points: Points, labels: np.ndarray, k: int) -> Partition:
    """Given labels, with their means as centres."""
    sums, sizes = cluster_sums(points, labels, k)
    centres = sums / np.where(sizes > 0, sizes, 1)
    return Partition(
        centres, labels, float(points.weights @ ((points.rows - centres[labels]) ** 2).sum(axis=1))
    )


@dataclass(frozen=True)
class Solver:
    name: str = "kmeans"
    start: str = "k-means++"
    restarts: int = 10
    seed: int = 0

    @property
    def method(self) -> Method:
        return METHOD_OF[self.name]

    def solve(self, points: Points, k: int) -> Partition:
        """Split distinct points into at most `k` clusters."""
        k = min(k, len(points))
        centres = self._bisect(points, k) if self.name == "bisecting" else self._best_centres(points, k)
        labels, errors = self.method.assign(points, centres)
        if self.name == "knn":
            sizes = np.bincount(labels, points.weights)
            tiny = (sizes < TINY_SHARE * sizes.mean())[labels]
            if tiny.any():
                labels[tiny] = vote(points.rows[tiny], points[~tiny], labels[~tiny])
        return Partition(centres, labels, float(errors.sum()))

    def _best_centres(self, points: Points, k: int) -> np.ndarray:
        method, rng = self.method, np.random.default_rng(self.seed)
        per_centre = POINTS_PER_CENTRE if method.power == 1 else 4
        size = max(method.sample_size, per_centre * k)

        def descend(sample: Points) -> np.ndarray:
            first = START_OF[self.start](sample, min(k, len(sample)), method.metric, rng)
            return method.improve(sample, first, rng)

        importance = None
        if len(points) > size:
            # Draw half of the sample by its error under a rough answer, or small far groups are missed.
            errors = method.assign(points, descend(points.sample(size // 4, rng)))[1]
            importance = points.weights * ((errors.sum() or 1) / points.weights.sum()) + errors
        sample = points.sample(size, rng, importance)
        trials = (descend(sample) for _ in range(self.restarts if k > 1 else 1))
        best = min(trials, key=lambda centres: method.assign(sample, centres)[1].sum())
        return best if sample is points else method.improve(points, best, rng)

    def _bisect(self, points: Points, k: int) -> np.ndarray:
        """Split the cluster with the largest error in two, until there are `k`."""
        kmeans = replace(self, name="kmeans")
        clusters = [(points, kmeans.solve(points, 1))]
        while len(clusters) < k:
            clusters.sort(key=lambda cluster: (len(cluster[0]) > 1, cluster[1].error))
            members, _ = clusters.pop()
            sides = kmeans.solve(members, 2).labels
            clusters += [(half, kmeans.solve(half, 1)) for half in (members[sides == 0], members[sides == 1])]
        return np.concatenate([whole.centres for _, whole in clusters])
