"""The search for the mixture with the best score: merge, drop and split parts until nothing helps."""

import numpy as np

from mobility.clustering.mixture import Mixture, Parts, Space, moments_of
from mobility.clustering.points import Points
from mobility.clustering.solver import Solver

PASSES = 4
ROUNDS = 4


def best_mixture(points: Points, space: Space, cells: np.ndarray) -> tuple[Mixture, dict[int, float]]:
    """Start from more K-means cells than clusters. Also returns the best score for each number of parts."""
    scores: dict[int, float] = {}
    start = Mixture.fit(points, space, moments_of(points, cells), 0.05 * space.count, 2 * ROUNDS)
    best = _descend(points, space, start, scores)
    for _ in range(PASSES):
        moments = _grown(points, space, best)
        if len(moments) == len(best.parts):
            break
        found = _descend(points, space, Mixture.fit(points, space, moments, best.strays, 2 * ROUNDS), scores)
        if found.score > best.score - 1:
            best = min(best, found, key=lambda mixture: mixture.score)
            break
        best = found
    return best, scores


def _descend(points: Points, space: Space, mixture: Mixture, scores: dict[int, float]) -> Mixture:
    """Go down to a single part, and return the best mixture on the way."""
    best = mixture
    while True:
        k = len(mixture.parts)
        scores[k] = min(mixture.score, scores.get(k, np.inf))
        best = mixture if mixture.score < best.score else best
        behind = len(best.parts) - k
        if k == 1 or (behind >= 3 and 1 in scores):
            break
        # Far past the best, the steps only draw the curve, and can be long and rough.
        moments, strays = _shrunk(points, space, mixture, 1 if behind < 3 else 1 + k // 4)
        mixture = Mixture.fit(points, space, moments, strays, 2 * ROUNDS if behind < 3 else 2)
    polished = Mixture.fit(points, space, best.parts.moments, best.strays, 5 * ROUNDS)
    best = min(best, polished, key=lambda mixture: mixture.score)
    scores[len(best.parts)] = min(best.score, scores.get(len(best.parts), np.inf))
    return best


def _shrunk(points: Points, space: Space, mixture: Mixture, at_least: int) -> tuple[np.ndarray, float]:
    """Make every merger and drop that pays, or failing that the `at_least` cheapest."""
    parts, shares = mixture.parts, mixture.shares
    first, second = _neighbours(parts).T
    merged = Parts.estimate(parts.moments[first] + parts.moments[second], space, parts.typical)
    ratios = np.exp(np.clip(merged.log_densities(points.columns) - mixture.log_totals, -50, 50))
    ratios += np.maximum(1 - shares[first] - shares[second], 0)
    merge_gains = np.log(ratios) @ points.weights + parts.costs[first] + parts.costs[second] - merged.costs
    as_strays = parts.sizes[:, None] * np.exp(np.maximum(space.log_background - mixture.log_totals, -50))
    drop_gains = np.log(np.maximum(1 - shares, 0) + as_strays) @ points.weights + parts.costs

    alone = np.arange(len(parts))
    moves = np.column_stack([np.append(first, alone), np.append(second, alone)])
    gains = np.append(merge_gains, drop_gains)
    moments, strays = parts.moments.copy(), mixture.strays
    touched, made = np.zeros(len(parts), bool), 0
    for move in np.argsort(-gains):
        if (made >= at_least and gains[move] < 0) or made >= max(len(parts) // 3, 1):
            break
        kept, gone = moves[move]
        if touched[kept] or touched[gone]:
            continue
        if kept == gone:
            strays += parts.sizes[gone]
            touched[first[second == gone]] = touched[second[first == gone]] = True  # they were its cover
        moments[kept] += moments[gone]
        moments[gone] = 0
        touched[kept] = touched[gone] = True
        made += 1
    return moments, strays


def _neighbours(parts: Parts) -> np.ndarray:
    """Pairs worth merging: each part with the two that would cover its centre most densely."""
    cover = parts.log_densities(parts.means.T.copy()) - parts.log_peaks[:, None]
    cover = np.maximum(cover, cover.T)
    np.fill_diagonal(cover, -np.inf)
    near = np.zeros(cover.shape, bool)
    np.put_along_axis(near, np.argsort(-cover, axis=1)[:, :2], True, axis=1)
    return np.argwhere(np.triu(near | near.T, 1))


def _grown(points: Points, space: Space, mixture: Mixture) -> np.ndarray:
    """The moments after splitting each part that is better as two, and seeding parts among the strays."""
    parts, grown = mixture.parts, []
    for moments, shares in zip(parts.moments, mixture.shares, strict=True):
        held = shares > 0.05
        grown.append(
            _split(Points(points.rows[held], (points.weights * shares)[held]), space, parts, moments)
        )
    strays = points[mixture.shares.sum(axis=0) < 0.5]
    if len(strays) >= 3:
        cells = Solver(restarts=1).solve(strays, min(1 + len(strays) // 6, 20)).labels
        seeds = Mixture.fit(
            strays, space, moments_of(strays, cells), strays.weights.sum() / 2, 2 * ROUNDS, parts.typical
        )
        as_strays = seeds.parts.sizes[:, None] * np.exp(
            np.maximum(space.log_background - seeds.log_totals, -50)
        )
        losses = -np.log(np.maximum(1 - seeds.shares, 0) + as_strays) @ strays.weights
        grown.append(seeds.parts.moments[losses > seeds.parts.costs])
    return np.concatenate(grown)


def _split(members: Points, space: Space, parts: Parts, moments: np.ndarray) -> np.ndarray:
    if len(members) < 6:
        return moments[None]
    halves = moments_of(members, Solver(restarts=2).solve(members, 2).labels)
    whole = Mixture.fit(members, space, halves.sum(axis=0, keepdims=True), 0.0, 1, parts.typical)
    split = Mixture.fit(members, space, halves, 0.0, ROUNDS, parts.typical)
    return split.parts.moments if split.score < whole.score + parts.costs.min() / 2 else moments[None]
