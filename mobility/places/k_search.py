"""The automatic K for a person's locations: the partition that agrees best with their affinities."""

import numpy as np

from mobility.clustering.batch import partition_many
from mobility.compiled import kernel
from mobility.settings import Settings

PATIENCE = 2  # values of K to try beyond the best so far
RESTARTS = 1  # enough, since the search tries several K and `settle` mends the rest


def search_k(
    scores: np.ndarray, weights: np.ndarray, gain: np.ndarray, taking_part: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The curve, the chosen K and its labels, for a stack of people who try their values of K in step.

    `gain` is what each pair adds to a partition by being in one cluster. The curve is a partition's gain as a
    share of the most that could be had.
    """
    sizes, ideal = taking_part.sum(axis=1), np.maximum(gain, 0).sum(axis=(1, 2)) + 1e-12
    points, point_weights, offsets = scores[taking_part], weights[taking_part], np.append(0, np.cumsum(sizes))
    if settings.k:
        fewest = most = np.minimum(settings.k, sizes)
    else:
        # A location that gains nothing from any busier one will need a cluster of its own.
        leaders = (taking_part & ~np.tril(gain > 0).any(axis=2)).sum(axis=1)
        fewest, most = np.maximum(leaders - 1, 1), sizes

    best, best_k = np.full(weights.shape, -1, np.int32), fewest.copy()
    curve, highest = np.full(weights.shape, np.nan), np.full(len(sizes), -np.inf)
    for k in range(1, sizes.max() + 1):
        eligible = (fewest <= k) & (k <= np.minimum(most, best_k + PATIENCE)) & (highest < 0.9999)
        # For one person, as when explaining, the start of the curve is worth showing and costs nothing.
        tried = eligible | ((len(sizes) == 1) & (k < fewest))
        if not tried.any():
            continue
        labels = np.full(weights.shape, -1, np.int32)
        labels[taking_part] = partition_many(
            points, point_weights, offsets, k * tried, method=settings.method, restarts=RESTARTS
        )
        agreement = np.einsum("pij,pij->p", gain[tried], together(labels[tried]))
        curve[tried, k - 1] = (agreement + 1e-12) / ideal[tried]
        better = eligible & (curve[:, k - 1] > highest)
        best[better], best_k[better], highest[better] = labels[better], k, curve[better, k - 1]
    return curve, best_k, best


def together(labels: np.ndarray) -> np.ndarray:
    """People × N × N: whether two locations are in one cluster."""
    return (labels[:, :, None] == labels[:, None, :]) & (labels >= 0)[:, :, None]


@kernel
def settle(labels: np.ndarray, gain: np.ndarray) -> None:
    """Move each location to the cluster that it gains most from, or out on its own where all lose.

    K-means must put every point somewhere, and a light one in the wrong cluster barely shows in its error.
    """
    width = labels.shape[1]
    pull = np.empty(width)
    for person in range(len(labels)):
        moved = True
        while moved:
            moved = False
            for here in range(width):
                if labels[person, here] < 0:
                    continue
                for cluster in range(width):
                    pull[cluster] = 0
                for other in range(width):
                    if labels[person, other] >= 0:
                        pull[labels[person, other]] += gain[person, here, other]
                for cluster in range(width):
                    if pull[cluster] > pull[labels[person, here]] + 1e-12:
                        labels[person, here], moved = cluster, True
