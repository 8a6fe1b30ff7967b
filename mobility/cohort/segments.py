"""Segments: K-means on the TF-IDF of people's time, with areas for words and people for documents."""

import math
from dataclasses import dataclass

import numpy as np

from mobility.clustering import KChoice
from mobility.clustering.lloyd import PartialSums, nearest, partial_sums
from mobility.clustering.model import ClusterModel
from mobility.clustering.points import unit_rows
from mobility.common.pca import principal_axes

VOCABULARY = 512  # the largest areas
DIMENSIONS = 24
MOST_SEGMENTS = 10
QUANTUM = 2.0**-10  # sums of multiples of this, and of their squares, are exact in any order


@dataclass(frozen=True)
class Usage:
    """A row per person and area of the vocabulary, sorted by both."""

    person: np.ndarray
    area: np.ndarray
    share: np.ndarray  # of the person's time

    @staticmethod
    def of(person: np.ndarray, area: np.ndarray, share: np.ndarray) -> "Usage":
        known = (area >= 0) & (area < VOCABULARY)
        pairs, row = np.unique(person[known].astype(np.int64) * VOCABULARY + area[known], return_inverse=True)
        return Usage(*np.divmod(pairs, VOCABULARY), np.bincount(row, share[known]))

    def tf_idf(self, idf: np.ndarray) -> np.ndarray:
        """Each person's weights have length 1. The square root keeps home from drowning out work."""
        weight = np.sqrt(self.share) * idf[self.area]
        return weight / np.sqrt(np.bincount(self.person, weight**2))[self.person]


@dataclass(frozen=True)
class Embedding:
    idf: np.ndarray  # each area's inverse document frequency
    axes: np.ndarray  # area × dimension

    def points(self, usage: Usage) -> tuple[np.ndarray, np.ndarray]:
        """The people who spend time in the vocabulary's areas, and a unit vector for each."""
        people, first = np.unique(usage.person, return_index=True)
        vectors = np.add.reduceat(usage.tf_idf(self.idf)[:, None] * self.axes[usage.area], first)
        vectors = quantised(unit_rows(vectors))
        return people[vectors.any(axis=1)], vectors[vectors.any(axis=1)]


def find_embedding(usage: Usage) -> Embedding:
    """The main axes of the TF-IDF matrix, as in latent semantic analysis."""
    users = np.bincount(usage.area, minlength=1)
    idf = np.log((1 + len(np.unique(usage.person))) / (1 + users)) + 1
    weight, size = usage.tf_idf(idf), len(users)
    together = np.zeros(size * size)
    for step in range(np.bincount(usage.person).max(initial=0)):
        one = np.flatnonzero(usage.person[step:] == usage.person[: len(weight) - step])
        cell = usage.area[one + step] * size + usage.area[one]
        together += np.bincount(cell, weight[one] * weight[one + step], len(together))
    axes = principal_axes(together.reshape(size, size))[1][:, :DIMENSIONS]
    return Embedding(idf, axes.round(6))


def first_centres(points: np.ndarray) -> tuple[np.ndarray, KChoice | None]:
    """Choose K, and centres to start from, on a sample."""
    if not len(points):
        return points, None
    most = min(MOST_SEGMENTS, math.isqrt(len(points)) + 1)  # or a small cohort falls apart into pairs
    fitted = ClusterModel(criterion="silhouette", max_clusters=most, outliers=False).fit(points)
    return fitted.cluster_centers_, fitted.choice_


def sums_around(points: np.ndarray, centres: np.ndarray) -> PartialSums:
    return partial_sums(points, np.ones(len(points)), quantised(centres))


def segments_of(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return nearest(points, quantised(centres))[0]


def quantised(values: np.ndarray) -> np.ndarray:
    return np.round(values / QUANTUM) * QUANTUM
