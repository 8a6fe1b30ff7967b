"""Choosing K by solving for each candidate: the elbow, a penalised error, or the silhouette."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mobility.clustering.kernels import SQUARED
from mobility.clustering.points import Points, distances
from mobility.clustering.solver import Solver

SWEEP_POINTS = 1500
ELBOW_BEFORE, ELBOW_AFTER = 1.3, 1.5  # slopes are taken from K over the first, and to K times the second
WEAK_SILHOUETTE = 0.25  # the customary bound, from Kaufman and Rousseeuw
PATIENCE = 6  # the silhouette's sweep ends once it is well past its best K, and has fallen over this many


@dataclass(frozen=True)
class KChoice:
    """The K that was chosen, and the curve that chose it."""

    k: int
    measure: str  # what the scores are, fit for an axis title
    ks: list[int]
    scores: list[float]
    reason: str


def by_elbow(points: Points, solver: Solver, max_k: int) -> KChoice:
    """The K at which the error's fall slows most sharply. There is always one, so this never finds K = 1."""
    errors = _errors(*_for_sweep(points, solver), max_k + 1)
    ks = np.arange(1, len(errors) + 1)
    logs = np.log(errors + errors[0] * 1e-9 + np.finfo(float).tiny)

    def slope(start: int, end: int) -> float:
        # On logarithmic axes, structureless points lose error along a straight line.
        return (logs[start - 1] - logs[end - 1]) / np.log(end / start)

    bends = {
        k: slope(min(k - 1, round(k / ELBOW_BEFORE)), k) - slope(k, min(math.ceil(ELBOW_AFTER * k), len(ks)))
        for k in range(2, len(ks))
        if 1.25 * k <= len(ks)
    }
    k = max(bends, key=lambda k: bends[k], default=len(ks))
    return KChoice(k, "Error", ks.tolist(), errors.tolist(), f"The error stops falling steeply at K = {k}.")


def by_penalised_error(points: Points, solver: Solver, max_k: int) -> KChoice:
    """The K with the least error, once it has paid for a label per point and for its centres, as in BIC."""
    sample, solver = _for_sweep(points, solver)
    errors = _errors(sample, solver, max_k)
    ks = np.arange(1, len(errors) + 1)
    varying = max(int(np.count_nonzero(np.ptp(sample.rows, axis=0))), 1)
    penalty = np.log(ks) + ks * (varying + 1) * np.log(len(sample)) / len(sample)
    degree = 2 * solver.method.power if solver.method.metric == SQUARED else 1
    scores = errors / (errors[0] or 1) * np.exp(penalty * degree / varying)
    k = int(scores.argmin()) + 1
    reason = f"The penalised error is lowest at K = {k}."
    return KChoice(k, "Penalised error (lower is better)", ks.tolist(), scores.tolist(), reason)


def by_silhouette(points: Points, solver: Solver, max_k: int) -> KChoice:
    """The K with the highest mean silhouette, taken to be 0 for K = 1."""
    sample, solver = _for_sweep(points, solver)
    table = distances(sample, sample.rows, solver.method.metric)
    if solver.method.metric == SQUARED and solver.name != "cosine":
        table = np.sqrt(table)
    scores = [0.0]
    for k in range(2, min(max_k, len(sample)) + 1):
        scores.append(silhouette(table, sample.weights, solver.solve(sample, k).labels))
        if k >= 2 * (np.argmax(scores) + 1) + 2 * PATIENCE and scores[-1] <= scores[-1 - PATIENCE]:
            break
    k = int(np.argmax(scores)) + 1
    reason = f"The silhouette peaks at K = {k}."
    if 0 < max(scores) < WEAK_SILHOUETTE:
        reason += f" At {max(scores):.2f} it is weak, so the groups may not be real."
    return KChoice(k, "Mean silhouette (higher is better)", list(range(1, len(scores) + 1)), scores, reason)


def by_distinct_rows(points: Points, solver: Solver) -> KChoice:
    ks = list(range(1, len(points) + 1))
    errors = [solver.solve(points, k).error for k in ks]
    return KChoice(
        len(points), "Error", ks, errors, f"The error is zero at K = {len(points)}: rows only repeat."
    )


def silhouette(table: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette, from a table of distances. Weights count as repeats."""
    labels = np.unique(labels, return_inverse=True)[1]
    if labels.max() == 0:
        return 0.0
    own = np.arange(len(labels)), labels
    members = np.zeros((len(labels), labels.max() + 1))
    members[own] = weights
    sums, sizes = table @ members, members.sum(axis=0)
    others = sizes[labels] - min(weights.min(), 1)
    inside = sums[own] / np.where(others > 0, others, 1)
    sums[own] = np.inf
    outside = (sums / sizes).min(axis=1)
    return float(np.average((others > 0) * (outside - inside) / np.maximum(inside, outside), weights=weights))


def _for_sweep(points: Points, solver: Solver) -> tuple[Points, Solver]:
    sample = points.sample(SWEEP_POINTS, np.random.default_rng(solver.seed))
    return sample, replace(solver, restarts=min(solver.restarts, 3))


def _errors(sample: Points, solver: Solver, max_k: int) -> np.ndarray:
    # With nearly a centre per point the error vanishes, whatever the structure.
    last = min(max_k, max(len(sample) // 4, min(len(sample) - 1, 4), 1))
    return np.array([solver.solve(sample, k).error for k in range(1, last + 1)])


CRITERION_OF = {"elbow": by_elbow, "penalised": by_penalised_error, "silhouette": by_silhouette}
