"""The one rule for outliers: a location stays in its cluster only if it fits that cluster and no other.

It fits a cluster if its mean affinity to the members is above the same-place affinity. The rule never
rejects the busiest member of a cluster, and a major location always fits its own.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mobility.common.compiled import inlined

MAJOR_SHARE = 0.02  # of the sample's time
SECOND_FIT_MARGIN = 0.05  # to fit a second cluster, a tower must be this far above with each major member


class Outlier(IntEnum):
    NO = 0
    UNLIKE_ALL = 1
    UNLIKE_CLUSTER = 2
    BETWEEN_CLUSTERS = 3
    FAR_ID = 4


REASONS = (  # from UNLIKE_ALL on
    "like no other location",
    "unlike the rest of its cluster",
    "fits two clusters",
    "far from the other ids",
)


class Pairs(NamedTuple):
    """What the rule and the score need to know of a stack of people."""

    surplus: np.ndarray  # people × N × N: the affinity less the same-place affinity; 0 on the diagonal
    weight: np.ndarray  # people × N
    major: np.ndarray
    on_towers: np.ndarray  # per person; only a tower can serve two places


@inlined
def reject_outliers(pairs: Pairs, person: int, labels: np.ndarray, reasons: np.ndarray) -> None:
    """Set the `labels` of one person's outliers to -1, and fill in their `reasons`."""
    surplus, weight, major = pairs.surplus[person], pairs.weight[person], pairs.major[person]
    size = len(labels)
    for here in range(size):
        fit, is_busiest = 0.0, True
        for other in range(size):
            if labels[other] == labels[here]:
                fit += surplus[here, other] * weight[other]
                is_busiest &= weight[other] < weight[here] or (
                    weight[other] == weight[here] and other >= here
                )
        reasons[here] = Outlier.UNLIKE_ALL if labels[here] < 0 else Outlier.NO
        if labels[here] < 0 or is_busiest:
            continue
        if fit < 0 and not major[here]:
            reasons[here] = Outlier.UNLIKE_CLUSTER
        elif (
            major[here]
            and pairs.on_towers[person]
            and _fits_another(surplus[here], major, labels, labels[here])
        ):
            reasons[here] = Outlier.BETWEEN_CLUSTERS
    for here in range(size):
        if reasons[here] != Outlier.NO:
            labels[here] = -1


@inlined
def _fits_another(surplus: np.ndarray, major: np.ndarray, labels: np.ndarray, own: int) -> bool:
    for member in range(len(labels)):
        if major[member] and labels[member] != own and surplus[member] >= SECOND_FIT_MARGIN:
            fits = True
            for other in range(len(labels)):
                fits &= not (
                    major[other] and labels[other] == labels[member] and surplus[other] < SECOND_FIT_MARGIN
                )
            if fits:
                return True
    return False
