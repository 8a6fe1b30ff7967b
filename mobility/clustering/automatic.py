"""The default choice of K, and the rejection of outliers, for every method."""

from dataclasses import dataclass, replace

import numpy as np

from mobility.clustering.criteria import KChoice
from mobility.clustering.lloyd import by_block
from mobility.clustering.mixture import Mixture, Space
from mobility.clustering.points import Points
from mobility.clustering.search import best_mixture
from mobility.clustering.solver import Solver
from mobility.clustering.valleys import join_parts

SAMPLE_SIZE = 8000
MAX_AXES = 20
MAX_CELLS = 80
CELL = 10


@dataclass(frozen=True)
class Structure:
    """The clusters found in a set of points, able to place any other point."""

    origin: np.ndarray
    axes: np.ndarray
    mixture: Mixture
    clusters: np.ndarray  # the cluster of each part
    log_background: float
    choice: KChoice

    def place(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's likeliest cluster, and whether it is an outlier."""
        labels, strays = np.empty(len(rows), np.int64), np.empty(len(rows), bool)
        parts = self.mixture.parts
        features = parts.means.shape[1]
        reach = features + 2.5 * np.sqrt(2 * features)

        def place_block(block: slice, columns: np.ndarray) -> None:
            table = parts.log_densities(self.axes.T @ (columns - self.origin[:, None]))
            labels[block] = self.clusters[table.argmax(axis=0)]
            far = 2 * (parts.log_peaks[:, None] - table).min(axis=0) > reach
            strays[block] = far & (table.max(axis=0) < self.log_background)

        by_block(rows, place_block)
        return labels, strays


def find_structure(points: Points, solver: Solver, max_k: int) -> Structure:
    sample = points.sample(SAMPLE_SIZE, np.random.default_rng(solver.seed))
    weights = np.minimum(sample.weights, np.quantile(sample.weights, 0.9))
    weights /= np.median(weights)
    origin = np.median(sample.rows, axis=0)
    centred = Points(sample.rows - origin, weights)
    cells = replace(solver, name="kmeans", restarts=1).solve(
        centred, int(np.clip(max(len(sample) // CELL, min(len(sample) // 3, 12)), 1, MAX_CELLS))
    )
    axes = _axes(centred, cells.error / weights.sum())
    seen = Points(centred.rows @ axes, weights)
    space = _space(seen)
    mixture, scores = best_mixture(seen, space, cells.labels)
    clusters = join_parts(seen, mixture)
    k = int(clusters.max()) + 1
    ks = sorted(scores)
    choice = KChoice(k, "Score", ks, [scores[k] for k in ks], "")
    return Structure(origin, axes, mixture, clusters, np.log(mixture.strays) + space.log_background, choice)


def _axes(points: Points, cell_variance: float) -> np.ndarray:
    varying = np.eye(points.rows.shape[1])[:, np.ptp(points.rows, axis=0) > 0]
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(points.rows, rowvar=False)))
    count = min(int((variances > max(0.01 * cell_variance, variances[-1] * 1e-13)).sum()), MAX_AXES)
    return varying if count >= varying.shape[1] else directions[:, ::-1][:, :count].copy()


def _space(points: Points) -> Space:
    ordered = np.sort(points.columns, axis=1)
    widths = ordered[:, -1] - ordered[:, 0]
    steps = np.array([np.median(gaps[gaps > 0]) for gaps in np.diff(ordered)])
    return Space(-np.log(widths).sum(), (0.4 * steps) ** 2, points.weights.sum())
