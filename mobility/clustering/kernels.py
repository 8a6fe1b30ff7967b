"""The compiled loops: distances, k-means++ and Lloyd's algorithm.

Points come as `columns`, of shape (features, points), so that every inner loop runs over
neighbouring values and is vectorised. Centres are rows, as everywhere else. `spare` is room for
three distances per point: on tiny problems, making it would take longer than the work.
"""

from typing import cast

import numpy as np

from mobility.common.compiled import kernel

# NumPy integers, because Numba compiles a kernel again for each Python literal that it is given.
SQUARED, MANHATTAN, MISMATCHES, SQUARED_WHERE_KNOWN = cast("list[int]", np.arange(4))
MAX_ROUNDS = 300
TOLERANCE = 1e-5  # a round that lowers the error by less than this share is the last


@kernel
def measure(columns: np.ndarray, centres: np.ndarray, centre: int, metric: int, costs: np.ndarray) -> None:
    """Fill `costs` with each point's distance from one of the centres."""
    features, count = columns.shape
    for i in range(count):
        costs[i] = 0.0
    for j in range(features):
        value = centres[centre, j]
        if metric == SQUARED:
            for i in range(count):
                gap = columns[j, i] - value
                costs[i] += gap * gap
        elif metric == SQUARED_WHERE_KNOWN:
            for i in range(count):
                gap = columns[j, i] - value
                costs[i] += 0.0 if np.isnan(gap) else gap * gap
        else:
            for i in range(count):
                gap = abs(columns[j, i] - value)
                costs[i] += 1.0 if metric == MISMATCHES and gap > 0 else gap


@kernel
def assign(
    columns: np.ndarray,
    centres: np.ndarray,
    metric: int,
    labels: np.ndarray,
    costs: np.ndarray,
    trial: np.ndarray,
) -> None:
    """Fill in each point's nearest centre and its distance from it. `trial` is spare room for distances."""
    for centre in range(len(centres)):
        measure(columns, centres, centre, metric, trial)
        for i in range(len(costs)):
            nearer = (centre == 0) | (trial[i] < costs[i])
            labels[i] = centre if nearer else labels[i]
            costs[i] = trial[i] if nearer else costs[i]


@kernel
def add_up(columns: np.ndarray, weights: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    """Fill `sums` with each cluster's weighted sum of points, and in a last column its weight."""
    features = len(columns)
    for centre in range(len(sums)):
        for j in range(features + 1):
            sums[centre, j] = 0.0
    for i in range(len(labels)):
        label, weight = np.uint64(labels[i]), weights[i]  # unsigned, to spare the test for a negative index
        for j in range(features):
            sums[label, j] += weight * columns[j, i]
        sums[label, features] += weight


@kernel
def fill_medians(
    columns: np.ndarray, orders: np.ndarray, weights: np.ndarray, labels: np.ndarray, medians: np.ndarray
) -> None:
    """Fill in each cluster's weighted median: the value at which half of its weight has been passed."""
    to_pass = np.empty(len(medians))
    for j in range(len(columns)):
        for centre in range(len(medians)):
            to_pass[centre] = 0.0
        for i in range(len(labels)):
            to_pass[labels[i]] += weights[i] / 2
        for i in orders[j]:
            if to_pass[labels[i]] > 0:
                medians[labels[i], j] = columns[j, i]
                to_pass[labels[i]] -= weights[i]


@kernel
def lloyd(
    columns: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    labels: np.ndarray,
    spare: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Move `centres` to a local optimum, fill in `labels`, and return the squared error."""
    (k, features), costs = centres.shape, spare[0]
    previous = error = np.inf
    for round_ in range(MAX_ROUNDS + 1):
        assign(columns, centres, SQUARED, labels, costs, spare[1])
        error = 0.0
        for i in range(len(costs)):
            error += weights[i] * costs[i]
        if error >= previous * (1 - TOLERANCE) or round_ == MAX_ROUNDS:
            break
        previous, moved = error, False
        add_up(columns, weights, labels, sums)
        for centre in range(k):
            if sums[centre, features] > 0:
                for j in range(features):
                    mean = sums[centre, j] / sums[centre, features]
                    centres[centre, j], moved = mean, moved | (mean != centres[centre, j])
        if not moved:
            break
    return error


@kernel
def kmeans_plus_plus(
    columns: np.ndarray,
    weights: np.ndarray,
    metric: int,
    draws: np.ndarray,
    centres: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Fill `centres` by greedy k-means++. `draws` has a row of uniform numbers, one a trial, per centre."""
    features, count = columns.shape
    nearest, trial, best = spare[0], spare[1], spare[2]
    total = 0.0
    for i in range(count):
        nearest[i] = 1.0
        total += weights[i]
    for centre in range(len(centres)):
        chosen, lowest = 0, np.inf
        for attempt in range(draws.shape[1] if centre else 1):
            left, pick = draws[centre, attempt] * total, 0
            while pick < count - 1 and left >= weights[pick] * nearest[pick]:
                left -= weights[pick] * nearest[pick]
                pick += 1
            for j in range(features):
                centres[centre, j] = columns[j, pick]
            measure(columns, centres, centre, metric, trial)
            error = 0.0
            for i in range(count):
                trial[i] = nearest[i] if centre and nearest[i] < trial[i] else trial[i]
                error += weights[i] * trial[i]
            if error < lowest:
                chosen, lowest, best, trial = pick, error, trial, best
        for j in range(features):
            centres[centre, j] = columns[j, chosen]
        total, nearest, best = lowest, best, nearest
