"""The search for the mixture with the best score: merge, drop and split components until nothing helps."""

from operator import attrgetter

import numpy as np

from mobility.clustering.mixture.gaussians import Components, Mixture, Region, moments_of
from mobility.clustering.points import Points
from mobility.clustering.solver import Solver

PASSES = 4
PATIENCE = 3  # careful steps past the best number of components
by_score = attrgetter("score")


def best_mixture(points: Points, region: Region, cells: np.ndarray) -> tuple[Mixture, dict[int, float]]:
    """Start from more K-means cells than clusters. Also gives the best score by number of components."""
    scores: dict[int, float] = {}
    best = _descend(points, region, moments_of(points, cells), 0.05 * region.count, scores)
    for _ in range(PASSES):
        moments = np.concatenate([*_splits(points, region, best), *_births(points, region, best)])
        if np.array_equal(moments, best.components.moments):
            break
        previous = best.score
        best = min(best, _descend(points, region, moments, best.outliers, scores), key=by_score)
        if best.score > previous - 1:
            break
    return best, scores


def _descend(
    points: Points, region: Region, moments: np.ndarray, outliers: float, scores: dict[int, float]
) -> Mixture:
    """Go down to a single component, noting the `scores`, and return the best mixture on the way."""

    def fit(moments: np.ndarray, outliers: float, rounds: int) -> Mixture:
        mixture = Mixture.fit(points, region, moments, outliers=outliers, rounds=rounds)
        scores[len(mixture.components)] = min(mixture.score, scores.get(len(mixture.components), np.inf))
        return mixture

    best = mixture = fit(moments, outliers, 8)
    while (k := len(mixture.components)) > 1:
        if len(best.components) - k < PATIENCE:
            mixture = fit(*_shrunk(points, region, mixture, at_least=1), 8)
        elif 1 not in scores:  # these steps mostly serve to draw the curve, and can be long and rough
            mixture = fit(*_shrunk(points, region, mixture, at_least=1 + k // 4), 2)
        else:
            break
        best = min(best, mixture, key=by_score)
    return min(best, fit(best.components.moments, best.outliers, 20), key=by_score)


def _shrunk(points: Points, region: Region, mixture: Mixture, *, at_least: int) -> tuple[np.ndarray, float]:
    """The moments and outliers after the mergers and drops that pay, or else the `at_least` cheapest."""
    components, shares = mixture.components, mixture.shares
    moments, costs, outliers = components.moments.copy(), components.costs, mixture.outliers
    first, second = _neighbours(components).T
    merged = Components.estimate(moments[first] + moments[second], region, components.typical)
    ratios = np.exp(np.clip(merged.log_densities(points.columns) - mixture.log_totals, -50, 50))
    ratios += np.maximum(1 - shares[first] - shares[second], 0)
    merge_gains = np.log(ratios) @ points.weights + costs[first] + costs[second] - merged.costs
    gains = np.append(merge_gains, mixture.gains_of_dropping(points, region))
    moves = [*zip(first, second, strict=True), *((each, each) for each in range(len(components)))]

    touched, made = np.zeros(len(components), bool), 0
    for move in np.argsort(-gains):
        if (made >= at_least and gains[move] < 0) or made >= max(len(components) // 3, 1):
            break
        kept, gone = moves[move]
        if touched[kept] or touched[gone]:
            continue
        if kept == gone:
            outliers += components.sizes[gone]
            touched[first[second == gone]] = touched[second[first == gone]] = True  # they take its points
        moments[kept] += moments[gone]
        moments[gone] = 0
        touched[kept] = touched[gone] = True
        made += 1
    return moments, outliers


def _neighbours(components: Components) -> np.ndarray:
    """Pairs worth merging: each component with the two that are fewest standard deviations away."""
    cover = components.log_densities(components.means.T.copy()) - components.log_peaks[:, None]
    cover = np.maximum(cover, cover.T)
    np.fill_diagonal(cover, -np.inf)
    near = np.zeros(cover.shape, bool)
    np.put_along_axis(near, np.argsort(-cover, axis=1)[:, :2], True, axis=1)
    return np.argwhere(np.triu(near | near.T, 1))


def _splits(points: Points, region: Region, mixture: Mixture) -> list[np.ndarray]:
    """For each component its own moments, or those of its two halves where these come close to paying."""
    components, typical = mixture.components, mixture.components.typical
    moments = list(components.moments[:, None])
    for component, shares in enumerate(mixture.shares):
        members = Points(points.rows, points.weights * shares)[shares > 0.05]
        if len(members) >= 4:
            halves = moments_of(members, _halves(members, components.means[component]))
            whole = Mixture.fit(members, region, halves.sum(axis=0)[None], rounds=1, typical=typical)
            split = Mixture.fit(members, region, halves, rounds=4, typical=typical)
            if split.score < whole.score + components.costs.min() / 2:
                moments[component] = split.components.moments
    return moments


def _halves(members: Points, mean: np.ndarray) -> np.ndarray:
    """Cut a component by 2-means or, if a few far points make most of its spread, into those and the core."""
    costs = ((members.rows - mean) ** 2).sum(axis=1)
    far = costs > 6 * np.median(costs)
    if members.weights[far] @ costs[far] > members.weights @ costs / 2:
        return far.astype(int)
    return Solver(restarts=2).solve(members, 2).labels


def _births(points: Points, region: Region, mixture: Mixture) -> list[np.ndarray]:
    """The moments of any new components that pay, among the outliers."""
    outliers, typical = points[mixture.shares.sum(axis=0) < 0.5], mixture.components.typical
    if len(outliers) < 3:
        return []
    cells = moments_of(outliers, Solver(restarts=1).solve(outliers, min(1 + len(outliers) // 6, 20)).labels)
    groups = Mixture.fit(outliers, region, cells, outliers=mixture.outliers / 2, typical=typical)
    return [groups.components.moments[groups.gains_of_dropping(outliers, region) < 0]]
