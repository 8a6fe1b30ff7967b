import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from mobility.clustering import Clusterer
from mobility.clustering.options import METHODS
from tests.clustering.blobs import blobs, same_groups


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("outliers", [0, 8])
@pytest.mark.parametrize("k", [1, 2, 3, 4, 5])
def test_finds_the_groups_and_rejects_the_outliers(k, outliers, seed):
    points, truth = blobs(k, outliers=outliers, seed=seed)
    model = Clusterer().fit(points)
    assert same_groups(model.labels_, truth)
    assert model.choice_.k == model.n_clusters_ == k


@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("cosine", "kmodes")])
def test_other_methods_share_the_search_and_the_rejection(method):
    points, truth = blobs(4, outliers=8)
    assert same_groups(Clusterer(method=method).fit_predict(points), truth)


@pytest.mark.parametrize("columns", [1, 2, 10])
@pytest.mark.parametrize("draw", ["normal", "uniform"])
def test_structureless_points_are_one_cluster(draw, columns):
    points = getattr(np.random.default_rng(1), draw)(size=(400, columns))
    assert not Clusterer().fit_predict(points).any()


def test_fifty_groups_in_many_columns_under_heavy_noise():
    points, truth = make_blobs(2000, 30, centers=50, random_state=0)
    noise = np.random.default_rng(0).uniform(-12, 12, (500, 30))
    assert same_groups(Clusterer().fit_predict(np.vstack([points, noise])), np.append(truth, [-1] * 500))


def test_intricate_real_data_is_not_taken_for_noise():
    digits = load_digits()
    labels = Clusterer().fit_predict(PCA(10, random_state=0).fit_transform(digits.data))
    assert (labels < 0).mean() < 0.05
    assert adjusted_rand_score(digits.target, labels) > 0.4


def test_bent_clusters_stay_whole_and_the_reason_says_so():
    points, truth = make_moons(500, noise=0.05, random_state=0)
    model = Clusterer().fit(points)
    assert same_groups(model.labels_, truth)
    assert "Joining" in model.choice_.reason
    assert 2 in model.choice_.ks


@pytest.mark.parametrize(
    "change",
    [
        np.round,
        lambda x: x * 1e-9,
        lambda x: x + 1e9,
        lambda x: np.c_[x, np.ones(len(x))],
        lambda x: np.c_[x, x],
    ],
    ids=["rounded", "small", "far", "constant column", "repeated columns"],
)
def test_groups_survive(change):
    points, truth = blobs(3, 300)
    assert same_groups(Clusterer().fit_predict(change(points)), truth)


def test_one_wild_value_hides_nothing():
    points, truth = blobs(3, 200, outliers=20)
    points[-1] = 1e12, 0
    assert same_groups(Clusterer().fit_predict(points), truth)


def test_very_uneven_weights_make_no_clusters_of_their_own():
    points, truth = blobs(2, 200)
    weights = np.random.default_rng(0).lognormal(0, 2, 400)
    assert same_groups(Clusterer().fit_predict(points, sample_weight=weights), truth)


@pytest.mark.parametrize(("weight", "label"), [(1, -1), (40, 2)])
def test_a_lone_point_is_a_cluster_only_if_it_is_heavy(weight, label):
    points = np.vstack([blobs(2)[0], [[60, 60]]])
    assert Clusterer().fit_predict(points, sample_weight=[1] * 120 + [weight])[-1] == label


@pytest.mark.parametrize(
    ("points", "groups"),
    [
        ([[3, 4]], [0]),
        ([[3, 4]] * 3, [0] * 3),
        ([[1, 2], [1, 4], [1, 0], [10, 2], [10, 4], [10, 0]], [0, 0, 0, 1, 1, 1]),
        ([[1], [2], [3], [4], [5], [1000]], [0, 0, 0, 0, 0, -1]),
        ([[0, 0], [5, 5], [9, 0]] * 20, [0, 1, 2] * 20),
    ],
)
def test_very_few_distinct_points(points, groups):
    assert same_groups(Clusterer().fit_predict(points), groups)


def test_rejection_can_be_asked_for_or_turned_off():
    points, truth = blobs(3, outliers=8)
    assert same_groups(Clusterer(3, outliers=True).fit_predict(points), truth)
    assert set(Clusterer(outliers=False).fit_predict(points)) == {0, 1, 2}


def test_the_largest_k_is_kept_to():
    model = Clusterer(max_clusters=3).fit(blobs(5)[0])
    assert model.n_clusters_ == model.choice_.k == 3


def test_published_sets(shared_data):
    right, scores = 0, []
    for path in (shared_data / "clusters").glob("*.csv.gz"):
        table = pd.read_csv(path)
        truth = table.pop("label")
        model = Clusterer().fit(table)
        right += model.n_clusters_ == truth[truth > 0].nunique()
        scores.append(adjusted_rand_score(truth, model.labels_))
    assert right >= 18
    assert np.mean(scores) > 0.838
