"""How well clusters agree with known classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Agreement(NamedTuple):
    precision: float  # of the pairs of rows in one cluster, the share that are in one class
    recall: float  # of the pairs of rows in one class, the share that are in one cluster
    f1: float
    adjusted_rand: float


def agreement(classes: ArrayLike, clusters: ArrayLike) -> Agreement:
    """Score over pairs of rows, so that names and numbers need no matching. Outliers count as one cluster."""
    from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix

    (_, extra), (missed, right) = pair_confusion_matrix(classes, clusters)
    hits = np.array([right, right, 2 * right])
    totals = hits + np.array([extra, missed, extra + missed])
    precision, recall, f1 = np.divide(hits, totals, out=np.ones(3), where=totals > 0).tolist()
    return Agreement(precision, recall, f1, float(adjusted_rand_score(classes, clusters)))
