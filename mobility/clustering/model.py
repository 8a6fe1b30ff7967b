"""One model for the whole K-means family."""

from dataclasses import replace
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mobility.clustering.criteria import CRITERION_OF, KChoice, by_distinct_rows, by_silhouette
from mobility.clustering.lloyd import nearest
from mobility.clustering.methods import memberships, vote
from mobility.clustering.mixture.structure import Structure, find_structure
from mobility.clustering.options import CRITERIA, METHODS, STARTS
from mobility.clustering.points import (
    ENOUGH_ROWS,
    Points,
    distinct_points,
    fill_missing,
    pick_donors,
    unit_rows,
)
from mobility.clustering.solver import Partition, Solver, around_means
from mobility.common.errors import MobilityError

LARGEST = 1e100  # squares must not overflow
FEW_DISTINCT, REPEATS = 10, 5  # up to ten distinct rows, five times each on average, are a cluster each


class ClusterModel:
    """The workings of `Clusterer`, which describes them. Importing scikit-learn would delay every run."""

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        method: str = "kmeans",
        init: str = "k-means++",
        n_init: int = 10,
        criterion: str = "default",
        max_clusters: int = 100,
        outliers: bool | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.init = init
        self.n_init = n_init
        self.criterion = criterion
        self.max_clusters = max_clusters
        self.outliers = outliers
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        self._check_options()
        rows = _as_rows(X)
        weights = _as_weights(sample_weight, len(rows))
        self.n_features_in_ = rows.shape[1]
        self._training_rows = rows
        rows, usable, complete = self._prepare(rows)
        counted = usable & (weights > 0)
        if np.count_nonzero(counted & complete) >= max(np.count_nonzero(counted) / 2, ENOUGH_ROWS):
            counted &= complete  # filled values would blur the shapes
        if not counted.any():
            raise MobilityError(f"None of the {len(rows)} rows has values that {self.method!r} can cluster.")
        everything = counted.all()
        points, places = distinct_points(
            *((rows, weights) if everything else (rows[counted], weights[counted]))
        )
        centres, labels, self.inertia_ = self._partition(points, int(counted.sum()))

        sizes = np.bincount(labels + 1, points.weights, len(centres) + 1)[1:]
        order = np.lexsort((centres.sum(axis=1), -sizes))[: np.count_nonzero(sizes)]
        self._numbers = np.full(len(centres) + 1, -1)  # the last is where the label -1 points
        self._numbers[order] = np.arange(len(order))
        self.cluster_centers_, self.n_clusters_ = centres[order], len(order)
        labels = self._numbers[labels]
        if self.method == "knn":
            self._voters = points[labels >= 0], labels[labels >= 0]
        self.labels_ = _spread(labels[places], counted)
        if (uncounted := usable & ~counted).any():
            self.labels_[uncounted] = self._place(rows[uncounted], complete[uncounted])
        if self.method == "fuzzy":
            self.memberships_ = memberships(Points(rows, weights), self.cluster_centers_)
        return self

    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster of each new row, or -1."""
        rows = _as_rows(X)
        if rows.shape[1] != self.n_features_in_:
            raise MobilityError(
                f"Expected {self.n_features_in_} columns, as in fit, and got {rows.shape[1]}."
            )
        rows, usable, complete = self._prepare(rows)
        return np.where(usable, self._place(rows, complete), -1)

    def _check_options(self) -> None:
        _check_choice("method", self.method, METHODS)
        _check_choice("start", self.init, STARTS)
        _check_choice("criterion", self.criterion, CRITERIA)
        counts = {"The number of starts": self.n_init, "The largest K": self.max_clusters}
        for name, count in (counts if self.n_clusters == "auto" else counts | {"K": self.n_clusters}).items():
            if not isinstance(count, Integral) or int(count) < 1:
                raise MobilityError(f"{name} must be a whole number from 1 up, not {count!r}.")

    def _prepare(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows as the method sees them, which of them say anything, and which needed no filling."""
        usable = complete = np.ones(len(rows), bool)
        if not -LARGEST < rows.min() <= rows.max() < LARGEST:  # or a value is missing
            if (abs(rows) >= LARGEST).any():
                row, column = np.argwhere(abs(rows) >= LARGEST)[0]
                raise MobilityError(f"Cannot cluster the value {rows[row, column]} at [{row}, {column}].")
            usable = ~np.isnan(rows).all(axis=1)
            if self.method == "kmodes":
                rows = np.nan_to_num(rows, nan=-LARGEST)  # a category of its own
            else:
                complete = ~np.isnan(rows).any(axis=1)
                rows = fill_missing(rows, pick_donors(self._training_rows))
        if self.method == "cosine":
            # Rounding makes rows in proportion, such as (1, 2) and (3, 6), exactly equal.
            return unit_rows(rows).round(12), usable & rows.any(axis=1), complete
        return rows, usable, complete

    def _place(self, rows: np.ndarray, complete: np.ndarray) -> np.ndarray:
        clusters, outliers = self._structure.place(rows) if self._structure else (None, False)
        if self._keeps_shapes:
            labels = self._numbers[clusters]
        elif self.method == "knn":
            labels = vote(rows, *self._voters)
        else:
            labels = nearest(rows, self.cluster_centers_, Solver(self.method).method.metric)[0]
        return np.where(outliers & complete & self._rejects, -1, labels)  # a filled value makes no outlier

    def _partition(self, points: Points, row_count: int) -> Partition:
        solver = Solver(self.method, self.init, self.n_init, self.random_state)
        automatic = self.n_clusters == "auto"
        by_default = automatic and self.criterion == "default"
        only_repeats = len(points) == 1 or len(points) <= min(FEW_DISTINCT, row_count / REPEATS)
        self._rejects = automatic if self.outliers is None else self.outliers
        self._structure: Structure | None = None
        outliers = np.zeros(len(points), bool)
        # Categories have no shape, and no outside.
        if (by_default or self._rejects) and not only_repeats and self.method != "kmodes":
            self._structure = find_structure(points, solver)
            clusters, outliers = self._structure.place(points.rows)
            outliers &= self._rejects
        kept = points[~outliers] if outliers.any() else points

        self.choice_: KChoice | None = None
        if by_default and only_repeats:
            self.choice_ = by_distinct_rows(kept, solver)
        elif by_default and self._structure:
            self.choice_ = self._structure.choice(len(np.unique(clusters[~outliers])))
        elif automatic:
            self.choice_ = CRITERION_OF.get(self.criterion, by_silhouette)(kept, solver, self.max_clusters)
        capped = self.choice_ is not None and self.choice_.k > self.max_clusters
        if self.choice_ and capped:
            reason = f"{self.choice_.reason} The largest K allowed is {self.max_clusters}."
            self.choice_ = replace(self.choice_, k=self.max_clusters, reason=reason)

        # Straight borders halfway between centres would undo what the search learnt about sizes and shapes.
        self._keeps_shapes = bool(by_default and self._structure and self.method == "kmeans" and not capped)
        if self._keeps_shapes and self._structure:
            found = around_means(kept, clusters[~outliers], self._structure.k)
        else:
            found = solver.solve(kept, self.choice_.k if self.choice_ else int(self.n_clusters))
        return found._replace(labels=_spread(found.labels, ~outliers))


def _spread(labels: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Give -1 to the rows that were left out."""
    if len(labels) == len(labelled):
        return labels
    spread = np.full(len(labelled), -1)
    spread[labelled] = labels
    return spread


def _check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise MobilityError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")


def _as_rows(X: ArrayLike) -> np.ndarray:
    try:
        rows = np.require(np.asarray(X, np.float64), requirements=["C", "W"])
    except (TypeError, ValueError) as error:
        raise MobilityError(f"Only numbers can be clustered: {error}") from error
    if rows.ndim != 2 or rows.size == 0:
        raise MobilityError(
            f"Expected a row per point and at least one column, and got the shape {rows.shape}."
        )
    return rows


def _as_weights(sample_weight: ArrayLike | None, count: int) -> np.ndarray:
    weights = np.ones(count) if sample_weight is None else np.array(sample_weight, np.float64)
    if weights.shape != (count,):
        raise MobilityError(f"Expected {count} weights, one per row, and got the shape {weights.shape}.")
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise MobilityError(f"Weights must be finite and not negative, and one is {weights[bad][0]}.")
    return weights
