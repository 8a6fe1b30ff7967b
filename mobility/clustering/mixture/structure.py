"""The default choice of K, and the rejection of outliers, for every method.

K-means cuts the points into many small cells, `search` turns these into the best mixture of Gaussians,
`background` decides whether there are outliers, and `valleys` joins the components that are one cluster.
"""

from dataclasses import dataclass, replace

import numpy as np

from mobility.clustering.criteria import KChoice
from mobility.clustering.lloyd import by_block
from mobility.clustering.mixture.background import fit_with_background
from mobility.clustering.mixture.gaussians import Components, Mixture, Region
from mobility.clustering.mixture.sphere import choose_pole, flatten
from mobility.clustering.mixture.valleys import SMALLEST_CLUSTER, join_components
from mobility.clustering.points import Points
from mobility.clustering.solver import Partition, Solver, around_means
from mobility.common.pca import principal_axes

NARROW = 4  # columns
SAMPLE_SIZE, NARROW_SAMPLE_SIZE = 8000, 20_000
MAX_AXES = 20
MAX_CELLS, POINTS_PER_CELL = 80, 10


@dataclass(frozen=True)
class Structure:
    """The clusters found in a set of points, able to place any other point."""

    origin: np.ndarray
    axes: np.ndarray
    residual: float  # the usual squared distance of a point from the region that the axes span
    region: Region
    components: Components
    clusters: np.ndarray  # the cluster of each component, -1 for a component made of outliers
    log_background: float
    reach: float
    scores: dict[int, float]  # of the best mixture with each number of components
    pole: np.ndarray | None = None  # of the map on which directions are clustered

    @property
    def k(self) -> int:
        return int(self.clusters.max()) + 1

    def choice(self, k: int) -> KChoice:
        """The curve, and how it led to the `k` clusters that were kept."""
        ks = sorted(self.scores)
        scores = np.array([self.scores[count] for count in ks])
        best = ks[scores.argmin()]
        reason = f"Allowing for its size, the mixture fits best at K = {best}."
        if k < best:
            reason += f" Joining groups with no gap between them, and leaving out outliers, gives K = {k}."
        elif k > best:
            reason += f" Heavy points that stand alone bring it to K = {k}."
        return KChoice(k, "Penalised misfit (lower is better)", ks, (scores - scores.min()).tolist(), reason)

    def place(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's likeliest cluster, and whether it is an outlier."""
        rows = rows if self.pole is None else flatten(rows, self.pole)
        labels, outliers = np.empty(len(rows), np.int64), np.empty(len(rows), bool)
        clustered = self.clusters >= 0
        sizes = self.components.sizes[clustered, None]
        allowance = 40 / sizes**2 + 30 / sizes.sum()  # few points say little about how far a cluster reaches
        limits = (np.sqrt(self.components.features) + self.reach + allowance) ** 2 / 2
        log_edges = self.components.log_peaks[clustered, None] - limits
        # Among many columns, a point can stand out along some axis and yet be no farther than the others.
        wide = self.axes.any(axis=1).sum() > NARROW
        floors = wide * 2 * (self.residual + np.einsum("kii->k", self.components.covariances))

        def place_block(block: slice, columns: np.ndarray) -> None:
            columns -= self.origin[:, None]
            table = self.components.log_densities(self.axes.T @ columns)
            own, background = table[clustered], table[~clustered].max(axis=0, initial=self.log_background)
            likeliest = np.flatnonzero(clustered)[own.argmax(axis=0)]
            labels[block] = self.clusters[likeliest]
            offsets = columns - self.axes @ self.components.means[likeliest].T
            apart = (offsets**2).sum(axis=0) > floors[likeliest]
            outliers[block] = apart & (own < log_edges).all(axis=0) & (own.max(axis=0) < background)

        by_block(rows, place_block)
        return labels, outliers


def find_structure(points: Points, solver: Solver) -> Structure:
    """Find the clusters of at least two distinct points."""
    rng = np.random.default_rng(solver.seed)
    sample = points.sample(NARROW_SAMPLE_SIZE if points.rows.shape[1] <= NARROW else SAMPLE_SIZE, rng)
    pole = choose_pole(sample, rng) if solver.name == "cosine" else None
    sample = sample if pole is None else Points(flatten(sample.rows, pole), sample.weights)
    origin = np.median(sample.rows, axis=0)
    centred = Points(sample.rows - origin, _effective_weights(sample.weights))
    cell_count = min(max(len(sample) // POINTS_PER_CELL, min(len(sample) // 2, 12)), MAX_CELLS)
    cells = replace(solver, name="kmeans", restarts=1).solve(centred, cell_count)
    axes, principal = _axes(centred, cells.error / centred.weights.sum())
    tried = [_along(axes, origin, centred, cells, rng)]
    # Many components to a cluster mean shapes too intricate to follow in so many dimensions. Try fewer.
    while (count := axes.shape[1] // 2) >= 3 and len(tried[-1].components) > 2 * tried[-1].k:
        axes = principal[:, :count]
        tried.append(_along(axes, origin, centred, cells, rng))
    best = max(tried, key=lambda found: _variance_ratio(found, sample)) if len(tried) > 1 else tried[0]
    return replace(_with_heavy_points(best, sample), pole=pole)


def _along(
    axes: np.ndarray, origin: np.ndarray, centred: Points, cells: Partition, rng: np.random.Generator
) -> Structure:
    """The clusters that show along some axes."""
    projected, count = Points(centred.rows @ axes, centred.weights), centred.weights.sum()
    # Outliers are expected anywhere in the box around the data, as it looks along the axes.
    low, high = _box(centred.rows)
    widths = np.minimum(np.ptp(_box(projected.rows), axis=0), 1.05 * np.sqrt((high - low) ** 2 @ axes**2))
    uniform = rng.uniform(low, high, (500, len(low))) @ axes
    steps = _rounding_steps(projected, 2.5 * np.sqrt(cells.error / count))
    region = Region(-np.log(widths).sum(), (0.4 * steps) ** 2, count)
    mixture, scores, reach = fit_with_background(projected, region, cells.labels, uniform)
    # Undo the rounding, or the empty strip between two rounded values would pass for a valley.
    jittered = Points(
        projected.rows + steps * rng.uniform(-0.5, 0.5, projected.rows.shape), projected.weights
    )
    clusters = join_components(jittered, mixture)
    if (k := int(clusters.max()) + 1) not in scores:  # so that the curve has a point at the chosen K
        joined = np.array([mixture.components.moments[clusters == each].sum(axis=0) for each in range(k)])
        refitted = Mixture.fit(projected, region, joined, outliers=mixture.outliers)
        scores[k] = max(refitted.score, mixture.score)
    residual = float(np.median(((centred.rows - projected.rows @ axes.T) ** 2).sum(axis=1)))
    return Structure(
        origin, axes, residual, region, mixture.components, clusters, mixture.log_background, reach, scores
    )


def _variance_ratio(structure: Structure, points: Points) -> float:
    """Calinski and Harabasz's index in all columns, without the outliers and less their share."""
    labels, outliers = structure.place(points.rows)
    kept, k = points[~outliers], structure.k
    within = around_means(kept, labels[~outliers], k).error
    total = around_means(kept, np.zeros(len(kept), np.int64), 1).error
    return (total / within - 1) * (len(kept) - k) / max(k - 1, 1) * (1 - outliers.mean()) if within else 0.0


def _with_heavy_points(structure: Structure, points: Points) -> Structure:
    """Make a cluster of each outlier that is heavy enough to be one, such as a row repeated many times."""
    weights = points.weights
    enough = min(SMALLEST_CLUSTER * np.median(weights), weights.sum() / 10)
    heavy = (weights >= enough) & (weights > 2 * weights.min())
    rows = points.rows[heavy][np.argsort(-weights[heavy], kind="stable")]
    while len(rows := rows[structure.place(rows)[1]]):
        old, centre = structure.components, np.append((rows[0] - structure.origin) @ structure.axes, 1)
        moments = SMALLEST_CLUSTER * (np.outer(centre, centre) + np.pad(old.typical, (0, 1)))
        components = Components.estimate(np.vstack([old.moments, [moments]]), structure.region, old.typical)
        clusters = np.append(structure.clusters, structure.k)
        structure, rows = replace(structure, components=components, clusters=clusters), rows[1:]
    return structure


def _effective_weights(weights: np.ndarray) -> np.ndarray:
    """How many observations each point counts for. A shape rests on distinct points, however heavy one is."""
    capped = np.minimum(weights / np.quantile(weights, 0.9), 1) ** min(len(weights) / 100, 1)
    return np.maximum(capped * capped.sum() / (capped**2).sum(), 0.01)  # Kish's effective size


def _rounding_steps(points: Points, largest: float) -> np.ndarray:
    """The step between neighbouring values of each column. One above `largest` is a real gap."""
    steps = [np.quantile(np.diff(np.unique(column)), 0.25, method="lower") for column in points.columns]
    return np.minimum(steps, largest)


def _axes(points: Points, cell_variance: float) -> tuple[np.ndarray, np.ndarray]:
    """The columns that vary, or the main principal axes where those are fewer. Also all principal axes."""
    varying = np.ptp(points.rows, axis=0) > 0
    inside = points.rows.clip(*_box(points.rows))  # beside one absurd value, all else would round to nothing
    centred = inside - inside.mean(axis=0)
    variances, axes = principal_axes(centred.T @ centred / len(points))
    axes = axes[:, : len(points)]
    most = np.clip(len(points) // 5, 3, MAX_AXES)  # with more, few points would each get an axis of their own
    count = np.clip((variances > max(0.01 * cell_variance, 1e-14 * variances[0])).sum(), 1, most)
    if count < varying.sum():
        return axes[:, :count], axes
    return (np.arange(len(varying))[:, None] == np.flatnonzero(varying)).astype(float), axes


def _box(rows: np.ndarray) -> np.ndarray:
    """The lowest and highest corner of the data, whatever a few extreme values say. Wider if rows are few."""
    lowest, low, high, highest = np.quantile(rows, [0, 0.005, 0.995, 1], axis=0, method="nearest")
    reach = np.where(high > low, 2 * (high - low), np.inf)
    low, high = np.maximum(lowest, low - reach), np.minimum(highest, high + reach)
    margin = (high - low) * 6 / len(rows)
    return np.array([low - margin, high + margin])
