"""Weighted points, in an order that does not depend on how they arrived."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

DONORS = 2000


@dataclass(frozen=True)
class Points:
    rows: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: np.ndarray) -> "Points":
        return Points(self.rows[which], self.weights[which])

    @cached_property
    def columns(self) -> np.ndarray:
        """The layout that the kernels take."""
        return self.rows.T.copy()

    @cached_property
    def categories(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each column, its distinct values and each point's place among them."""
        return [np.unique(column, return_inverse=True) for column in self.columns]

    def sample(self, size: int, rng: np.random.Generator, importance: np.ndarray | None = None) -> "Points":
        """At most `size` points that stand for all, drawn in proportion to `importance` (or weight)."""
        if len(self) <= size:
            return self
        importance = self.weights if importance is None else importance
        ends = np.cumsum(importance)
        step = ends[-1] / size
        drawn = np.searchsorted(ends, (np.arange(size) + rng.random(size)) * step)
        chosen, times = np.unique(drawn, return_counts=True)
        return Points(self.rows[chosen], self.weights[chosen] / importance[chosen] * times * step)


def distinct_points(rows: np.ndarray, weights: np.ndarray) -> tuple[Points, np.ndarray]:
    """Sort the rows and pool the weights of equal ones. Also returns each row's place among them."""
    # One key sorts many times faster than a key per column, and only ties need the columns.
    keys = np.einsum("ij,j->i", rows, np.random.default_rng(0).uniform(1, 2, rows.shape[1]))
    order = np.argsort(keys)
    ordered = rows.take(order, axis=0)
    ties = np.flatnonzero(np.diff(keys[order]) == 0)
    if (ordered[ties] != ordered[ties + 1]).any():
        tied = np.union1d(ties, ties + 1)
        order[tied] = order[tied][np.lexsort((*ordered[tied].T, keys[order[tied]]))]
        ordered = rows.take(order, axis=0)
    is_new = np.ones(len(rows), bool)
    is_new[ties + 1] = (ordered[ties] != ordered[ties + 1]).any(axis=1)
    places = np.empty(len(rows), np.int64)
    places[order] = np.cumsum(is_new) - 1
    return Points(ordered[is_new] if len(ties) else ordered, np.bincount(places, weights)), places


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def pick_donors(rows: np.ndarray) -> np.ndarray:
    """An even sample of the rows, the same in any order, for `fill_missing`."""
    if len(rows) > DONORS:
        rows = rows[np.argsort(np.nansum(rows, axis=1))[:: len(rows) // DONORS]]
    return rows[np.lexsort(rows.T)]


def fill_missing(rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """Copy each missing value from the most similar donor. Column means would form false clusters."""
    from sklearn.impute import KNNImputer

    origin = np.nan_to_num(donors).mean(axis=0)  # its distances lose precision far from zero
    imputer = KNNImputer(n_neighbors=1, keep_empty_features=True).fit(donors - origin)
    return np.where(np.isnan(rows), imputer.transform(rows - origin) + origin, rows)
