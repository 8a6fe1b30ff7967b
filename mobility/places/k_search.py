"""The automatic K for a person's locations: K-means for each K, and the one whose clusters score best."""

from typing import NamedTuple

import numpy as np

from mobility.clustering.many import partition_many
from mobility.common.compiled import kernel
from mobility.places.outliers import Pairs, reject_outliers
from mobility.settings import Settings

PATIENCE = 3  # values of K to try beyond the best so far
RESTARTS = 4
PERFECT = 1 - 1e-9


class Search(NamedTuple):
    """A row per person."""

    curve: np.ndarray  # × K from 1: higher is better; NaN where not tried
    labels: np.ndarray  # × N: those of the best K; -1 for an outlier
    reasons: np.ndarray  # × N: an `Outlier`


def search_k(scores: np.ndarray, pairs: Pairs, settings: Settings) -> Search:
    """For a stack of people, who try their values of K in step. `scores` are on the principal components.

    Each pair of locations in one cluster adds its weighted surplus of affinity, which may be negative. The
    score is that sum once the outliers are rejected, as a share of the most that could be had.
    """
    # A minor location that is like no other would be rejected from any cluster, and so takes no part.
    taking_part = (pairs.surplus > 0).any(axis=2) | pairs.major
    sizes = taking_part.sum(axis=1)
    points, weights, offsets = scores[taking_part], pairs.weight[taking_part], np.append(0, np.cumsum(sizes))
    shape = pairs.weight.shape
    best = Search(np.full(shape, np.nan), np.full(shape, -1, np.int32), np.ones(shape, np.int8))
    best_k, highest = np.zeros(len(sizes), np.int64), np.full(len(sizes), -np.inf)
    for k in [settings.k] if settings.k else range(1, sizes.max() + 1):
        going = (k <= np.minimum(sizes, best_k + PATIENCE)) & (highest < PERFECT)
        if not (going := going | bool(settings.k)).any():
            break
        labels = np.full(shape, -1, np.int32)
        labels[taking_part] = partition_many(
            points, weights, offsets, k * going, method=settings.method, restarts=RESTARTS
        )
        _keep_better(pairs, np.flatnonzero(going), labels, best, highest, best_k)
    return best


@kernel
def _keep_better(
    pairs: Pairs,
    people: np.ndarray,
    labels: np.ndarray,
    best: Search,
    highest: np.ndarray,
    best_k: np.ndarray,
) -> None:
    """Score each person's new partition, and keep it if it is their best so far."""
    size = labels.shape[1]
    reasons = np.empty(size, np.int8)
    for person in people:
        own, surplus, weight = labels[person], pairs.surplus[person], pairs.weight[person]
        reject_outliers(pairs, person, own, reasons)
        k, gained, possible = 0, 1e-12, 1e-12
        for here in range(size):
            k = max(k, own[here] + 1)  # fewer than were asked for, if points coincide
            for other in range(here):
                gain = surplus[here, other] * weight[here] * weight[other]
                possible += max(gain, 0)
                gained += gain if own[here] == own[other] >= 0 else 0
        if k == 0 or best.curve[person, k - 1] >= gained / possible:
            continue
        best.curve[person, k - 1] = gained / possible
        if gained / possible > highest[person]:
            highest[person], best_k[person] = gained / possible, k
            for here in range(size):
                best.labels[person, here], best.reasons[person, here] = own[here], reasons[here]
