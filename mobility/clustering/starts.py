"""Ways to choose the first centres."""

from collections.abc import Callable

import numpy as np

from mobility.clustering.kernels import kmeans_plus_plus
from mobility.clustering.lloyd import nearest
from mobility.clustering.points import Points

Start = Callable[[Points, int, int, np.random.Generator], np.ndarray]
WARD_POINTS = 1000


def plus_plus(points: Points, k: int, metric: int, rng: np.random.Generator) -> np.ndarray:
    centres = np.empty((k, points.rows.shape[1]))
    draws = rng.random((k, 2 + int(np.log(k))))
    kmeans_plus_plus(points.columns, points.weights, metric, draws, centres, np.empty((3, len(points))))
    return centres


def at_random(points: Points, k: int, metric: int, rng: np.random.Generator) -> np.ndarray:
    return points.rows[rng.choice(len(points), k, replace=False, p=points.weights / points.weights.sum())]


def farthest_first(points: Points, k: int, metric: int, rng: np.random.Generator) -> np.ndarray:
    chosen, costs = [rng.integers(len(points))], np.full(len(points), np.inf)
    while len(chosen) < k:
        costs = np.minimum(costs, nearest(points.rows, points.rows[chosen[-1:]], metric)[1])
        chosen.append(costs.argmax())
    return points.rows[chosen]


def hierarchical(points: Points, k: int, metric: int, rng: np.random.Generator) -> np.ndarray:
    """The most central point of each branch of Ward's tree, grown on a sample."""
    from scipy.cluster.hierarchy import fcluster, ward

    sample = points.sample(max(WARD_POINTS, 2 * k), rng)
    if len(sample) <= k:
        return plus_plus(points, k, metric, rng)
    tree = ward(sample.rows)
    tree[:, 2] = np.arange(len(tree))  # equal heights would give fewer than k branches
    branches = fcluster(tree, k, "maxclust")
    members = (sample.rows[branches == branch] for branch in range(1, k + 1))
    return np.array([rows[nearest(rows.mean(axis=0, keepdims=True), rows)[0][0]] for rows in members])


START_OF: dict[str, Start] = {
    "k-means++": plus_plus,
    "random": at_random,
    "farthest": farthest_first,
    "hierarchical": hierarchical,
}
