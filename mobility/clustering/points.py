"""Weighted points, in an order that does not depend on how they arrived."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobility.clustering.kernels import SQUARED, SQUARED_WHERE_KNOWN, measure
from mobility.clustering.lloyd import nearest

LARGE = 50_000
DONORS = 2000
ENOUGH_ROWS = 30  # complete ones, to do without the rest


@dataclass(frozen=True)
class Points:
    rows: np.ndarray
    weights: np.ndarray
    in_order: bool = True  # a large table is left as it came, and only its samples are sorted

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: np.ndarray) -> "Points":
        return Points(self.rows[which], self.weights[which], self.in_order)

    @cached_property
    def columns(self) -> np.ndarray:
        """The layout that the kernels take."""
        return self.rows.T.copy()

    @cached_property
    def categories(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each column, its distinct values and each point's place among them."""
        return [np.unique(column, return_inverse=True) for column in self.columns]

    @cached_property
    def orders(self) -> np.ndarray:
        """For each column, the points from its lowest value to its highest."""
        return np.argsort(self.columns, axis=1)

    @cached_property
    def pair_costs(self) -> np.ndarray:
        """Each point's (row's) weighted distance from each other, stored by column, as FasterPAM reads it."""
        return (np.sqrt(distances(self, self.rows)) * self.weights).T

    @cached_property
    def keys(self) -> np.ndarray:
        return _keys(self.rows)

    def sample(self, size: int, rng: np.random.Generator, importance: np.ndarray | None = None) -> "Points":
        """About `size` points in order, weighted to stand for all, and likelier the more important.

        This is priority sampling (Duffield, Lund and Thorup), with a hash of a point for its random number.
        """
        if len(self) <= size:
            return self if self.in_order else _sorted(self)[0]
        importance = self.weights if importance is None else importance
        hashes = self.keys.view(np.uint64) * (rng.integers(2**63, dtype=np.uint64) | 1)
        hashes ^= hashes >> 32
        hashes *= np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which mixes the bits
        ranks = (hashes >> 11).view(np.int64) / importance
        threshold = np.partition(ranks, size - 1)[size - 1]
        chosen = np.flatnonzero(ranks <= threshold)
        chances = np.minimum(importance[chosen] * threshold / 2**53, 1)
        return _sorted(Points(self.rows[chosen], self.weights[chosen] / chances))[0]


def distances(points: Points, centres: np.ndarray, metric: int = SQUARED) -> np.ndarray:
    """A row per centre and a column per point."""
    table = np.empty((len(centres), len(points)))
    for centre, costs in enumerate(table):
        measure(points.columns, centres, centre, metric, costs)
    return table


def distinct_points(rows: np.ndarray, weights: np.ndarray) -> tuple[Points, np.ndarray | slice]:
    """Pool the weights of equal rows. Also returns each row's place among the points."""
    points = Points(rows, weights, in_order=False)
    if len(points) > LARGE:
        keys = np.sort(points.keys)
        if (keys[1:] != keys[:-1]).all():
            return points, slice(None)
    return _sorted(points)


def _keys(rows: np.ndarray) -> np.ndarray:
    """A number per row that all but never agrees for different rows."""
    return np.einsum("ij,j->i", rows, np.random.default_rng(0).uniform(1, 2, rows.shape[1]))


def _sorted(points: Points) -> tuple[Points, np.ndarray]:
    # One key sorts many times faster than a key per column, and only ties need the columns.
    rows, keys = points.rows, points.keys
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
    return Points(ordered[is_new] if len(ties) else ordered, np.bincount(places, points.weights)), places


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def pick_donors(rows: np.ndarray) -> np.ndarray:
    """An even sample of the rows with no missing value left, the same in any order, for `fill_missing`."""
    # A donor with gaps can look alike by chance, on the one column that it shares.
    gaps = np.isnan(rows).sum(axis=1)
    enough_complete = np.count_nonzero(gaps == 0) >= max(ENOUGH_ROWS, len(rows) / 10)
    rows = rows[gaps <= (0 if enough_complete else np.sort(gaps)[:DONORS][-1])]
    order = np.argsort(_keys(np.nan_to_num(rows, nan=np.pi)))  # any number that data seldom holds
    donors = rows[order[:: len(rows) // DONORS + 1]]
    if not np.isnan(donors).any():
        return donors
    from sklearn.impute import KNNImputer

    origin = np.nan_to_num(donors).mean(axis=0)  # its distances lose precision far from zero
    filled = KNNImputer(n_neighbors=1, keep_empty_features=True).fit_transform(donors - origin) + origin
    return np.where(np.isnan(donors), filled, donors)


def fill_missing(rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """Copy each missing value from the most similar donor. Column means would form false clusters."""
    filled, missing = rows.copy(), np.isnan(rows)
    incomplete = missing.any(axis=1)
    filled[missing] = donors[nearest(rows[incomplete], donors, SQUARED_WHERE_KNOWN)[0]][missing[incomplete]]
    return filled
