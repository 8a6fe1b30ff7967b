"""Each method beside an independent implementation, an exhaustive search or a worked example."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.cluster import BisectingKMeans, KMeans, MiniBatchKMeans
from sklearn.datasets import make_blobs

from mobility.clustering import Clusterer
from mobility.clustering.options import STARTS
from tests.clustering.blobs import blobs, same_groups


@pytest.mark.parametrize("rows", [600, 60_000])
def test_kmeans_reaches_scikit_learns_error(rows):
    points, _ = make_blobs(rows, 3, centers=7, cluster_std=2.5, random_state=0)
    weights = np.random.default_rng(0).random(rows)
    peer = KMeans(7, n_init=5, random_state=0).fit(points, sample_weight=weights)
    assert Clusterer(7).fit(points, sample_weight=weights).inertia_ == pytest.approx(peer.inertia_, rel=2e-3)


def test_a_small_far_group_is_not_lost_in_a_large_table():
    points = np.random.default_rng(0).normal(size=(80_000, 2))
    points[:3] += 1000
    assert np.flatnonzero(Clusterer(2).fit_predict(points)).tolist() == [0, 1, 2]


def test_minibatch_reaches_scikit_learns_error():
    points, _ = make_blobs(3000, 3, centers=5, cluster_std=2.5, random_state=0)
    peer = MiniBatchKMeans(5, n_init=5, random_state=0).fit(points)
    assert Clusterer(5, method="minibatch").fit(points).inertia_ == pytest.approx(peer.inertia_, rel=0.01)


def test_bisecting_splits_as_scikit_learn_does_where_kmeans_would_not():
    points = np.linspace(0, 1, 120)[:, None] ** 1.2
    peer = BisectingKMeans(3, n_init=10, random_state=0, tol=0).fit(points)
    ours, plain = (
        np.sort(Clusterer(3, method=m).fit(points).cluster_centers_, 0) for m in ("bisecting", "kmeans")
    )
    np.testing.assert_allclose(ours, np.sort(peer.cluster_centers_, 0), atol=0.01)
    assert abs(ours - plain).max() > 0.05


def test_cosine_ignores_length_and_leaves_out_rows_of_zeros():
    model = Clusterer(2, method="cosine").fit([[1, 0], [240, 70], [24, -7], [0, 1], [0, 90], [0, 0]])
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, -1]
    np.testing.assert_allclose(model.cluster_centers_, [[1, 0], [0, 1]], atol=1e-12)


def test_kmedians_by_hand():
    points = [[0, 5], [1, 0], [9, 1], [100, 100], [101, 103], [110, 101]]
    model = Clusterer(2, method="kmedians").fit(points, sample_weight=[1, 1, 3, 1, 1, 1])
    assert model.cluster_centers_.tolist() == [[9, 1], [101, 101]]
    assert model.inertia_ == 13 + 9 + 2 + 2 + 9


@pytest.mark.parametrize("seed", range(3))
def test_kmedians_ends_at_the_weighted_medians_of_its_clusters(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.integers(20, size=(200, 3)), rng.integers(1, 5, 200)
    model = Clusterer(4, method="kmedians").fit(points, sample_weight=weights)
    for label, centre in enumerate(model.cluster_centers_):
        members = points[model.labels_ == label].repeat(weights[model.labels_ == label], axis=0)
        assert abs(members - centre).sum() == abs(members - np.median(members, axis=0)).sum()


@pytest.mark.parametrize("seed", range(3))
def test_weighted_kmedoids_matches_an_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.random((14, 2)), rng.random(14) ** 3
    table = cdist(points, points)
    best = min(weights @ table[:, medoids].min(axis=1) for medoids in combinations(range(14), 3))
    assert Clusterer(3, method="kmedoids").fit(points, sample_weight=weights).inertia_ == pytest.approx(best)


def test_kmodes_counts_mismatches_and_not_differences():
    points = [[1, 1, 1, 1], [1, 1, 1, 900], [1, 1, 7, 1], [2, 2, 2, 2], [2, 2, 2, np.nan]]
    model = Clusterer(2, method="kmodes").fit(points, sample_weight=[1, 1, 1, 1.5, 1])
    assert model.cluster_centers_.tolist() == [[1, 1, 1, 1], [2, 2, 2, 2]]
    assert (model.labels_.tolist(), model.inertia_) == ([0, 0, 0, 1, 1], 3)


def test_fuzzy_minimises_its_objective():
    points, _ = make_blobs(90, 2, centers=3, cluster_std=2, random_state=2)
    model = Clusterer(3, method="fuzzy").fit(points)

    def closeness(centres):
        return 1 / cdist(points, centres.reshape(3, 2), "sqeuclidean")

    best = minimize(
        lambda centres: (1 / closeness(centres).sum(axis=1)).sum(), model.cluster_centers_.ravel() + 0.3
    ).x
    np.testing.assert_allclose(model.cluster_centers_.ravel(), best, atol=0.01)
    np.testing.assert_allclose(
        model.memberships_, closeness(best) / closeness(best).sum(1)[:, None], atol=0.01
    )


def test_voting_dissolves_a_tiny_cluster_and_places_new_items_by_direction():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal((30, 0), 1, (50, 2)), rng.normal((0, 10), 1, (40, 2)), [[20, 900]]])
    assert Clusterer(3, method="kmedoids").fit_predict(points)[-1] == 2
    model = Clusterer(3, method="knn").fit(points)
    assert model.labels_.tolist() == [0] * 50 + [1] * 41
    assert model.predict([[1, 0], [0, 500]]).tolist() == [0, 1]


@pytest.mark.parametrize("start", STARTS)
def test_every_start_finds_plain_groups(start):
    points, truth = blobs(4)
    assert same_groups(Clusterer(4, init=start).fit_predict(points), truth)


def test_restarts_lower_the_error():
    points = np.random.default_rng(0).random((300, 2))
    one, many = (Clusterer(20, init="random", n_init=starts).fit(points).inertia_ for starts in (1, 20))
    assert many < one
