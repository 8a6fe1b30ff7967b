"""Thousands of tiny clustering problems in one call."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mobility.clustering.kernels import SQUARED, kmeans_plus_plus, lloyd
from mobility.clustering.model import ClusterModel
from mobility.common.compiled import inlined, kernel

TRIALS = 2  # candidates for each k-means++ centre


class Problems(NamedTuple):
    points: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray
    ks: np.ndarray


def partition_many(
    points: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    ks: np.ndarray,
    *,
    method: str = "kmeans",
    restarts: int = 3,
) -> np.ndarray:
    """Split rows `offsets[p]:offsets[p + 1]` into at most `ks[p]` clusters, for every problem p.

    Labels count from 0 without gaps within each problem, and are -1 where K is 0. They depend on the
    problem's own rows alone: not on the order of those rows, nor on the rest of the batch.
    """
    points, weights = (np.require(array, np.float64, ["C", "W"]) for array in (points, weights))
    offsets, ks = (np.require(array, np.int64, ["C", "W"]) for array in (offsets, ks))
    labels = np.full(len(points), -1, np.int32)
    if method != "kmeans":
        for problem in np.flatnonzero((ks > 0) & (np.diff(offsets) > 0)):
            rows = slice(offsets[problem], offsets[problem + 1])
            k = ks[problem] if points[rows].any() and weights[rows].any() else 0
            model = ClusterModel(k, method=method, n_init=restarts)
            # Rows of zeros have no direction for the cosine method, and stay with the heaviest cluster.
            labels[rows] = model.fit_predict(points[rows], sample_weight=weights[rows]).clip(0) if k else 0
        return labels
    _kmeans_many(Problems(points, weights, offsets, ks), _draws(restarts, int(ks.max(initial=1))), labels)
    return labels


@cache
def _draws(restarts: int, k: int) -> np.ndarray:
    return np.stack([np.random.default_rng(start).random((k, TRIALS)) for start in range(restarts)])


@kernel
def _kmeans_many(problems: Problems, draws: np.ndarray, labels: np.ndarray) -> None:
    points, weights, offsets, ks = problems
    for problem in range(len(ks)):
        first, count = offsets[problem], offsets[problem + 1] - offsets[problem]
        k = ks[problem] if ks[problem] < count else count
        if k <= 0:
            continue
        rows = np.empty(count, np.int64)
        _sort_rows(points, weights, first, rows)
        features = 1  # those beyond are 0 throughout, as components that were not kept are
        for row in range(first, first + count):
            for j in range(features, points.shape[1]):
                features = j + 1 if points[row, j] else features
        columns, own_weights = np.empty((features, count)), np.empty(count)
        for i in range(count):
            own_weights[i] = weights[rows[i]]
            for j in range(features):
                columns[j, i] = points[rows[i], j]
        centres, spare, sums = np.empty((k, features)), np.empty((3, count)), np.empty((k, features + 1))
        found, numbers = np.empty(count, np.int64), np.empty(k, np.int64)
        lowest = np.inf
        for start in range(len(draws) if k > 1 else 1):
            kmeans_plus_plus(columns, own_weights, SQUARED, draws[start], centres, spare)
            error = lloyd(columns, own_weights, centres, found, spare, sums)
            if error < lowest:
                lowest, used = error, 0
                for centre in range(k):
                    numbers[centre] = -1
                for i in range(count):
                    if numbers[found[i]] < 0:
                        numbers[found[i]] = used
                        used += 1
                    labels[rows[i]] = numbers[found[i]]


@inlined
def _sort_rows(points: np.ndarray, weights: np.ndarray, first: int, rows: np.ndarray) -> None:
    """Fill `rows` with the row numbers from `first` on: heaviest first, and then by their values."""
    for i in range(len(rows)):
        row, place = first + i, i
        while place > 0:
            other, j = rows[place - 1], 0
            gap = weights[row] - weights[other]
            while gap == 0 and j < points.shape[1]:
                gap = points[other, j] - points[row, j]
                j += 1
            if gap <= 0:
                break
            rows[place] = other
            place -= 1
        rows[place] = row
