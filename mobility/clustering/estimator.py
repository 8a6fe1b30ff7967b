"""The K-means family as a scikit-learn estimator."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import InputTags, Tags, TargetTags
from sklearn.utils.validation import check_is_fitted

from mobility.clustering.model import ClusterModel


class Clusterer(ClusterModel, BaseEstimator):
    """K-means and its relatives, with scikit-learn's conventions. The result is the same in any row order.

    `n_clusters` is a number or "auto", when `criterion` chooses it, up to `max_clusters`. `outliers` says
    whether outliers get the label -1; by default they do when K is automatic.

    After `fit`: `labels_` (0 is the heaviest cluster), `n_clusters_`, `cluster_centers_`, `inertia_` (the
    method's error without the outliers), `choice_` (a `KChoice`, or None where K was given) and, for the
    fuzzy method, `memberships_`.
    """

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster of each new row, or -1."""
        check_is_fitted(self, "labels_")
        return super().predict(X)

    def __sklearn_tags__(self) -> Tags:
        return Tags("clusterer", TargetTags(required=False), input_tags=InputTags(allow_nan=True))
