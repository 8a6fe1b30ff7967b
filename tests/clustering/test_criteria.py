import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from mobility.clustering import Clusterer, agreement
from mobility.clustering.criteria import silhouette
from mobility.clustering.options import CRITERIA
from tests.clustering.blobs import blobs, same_groups


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("k", [3, 5])
def test_every_criterion_finds_plain_groups_and_gives_its_curve(criterion, k):
    points, truth = blobs(k, outliers=6)
    model = Clusterer(criterion=criterion, max_clusters=20).fit(points)
    assert same_groups(model.labels_, truth)
    assert {1, k} <= set(model.choice_.ks)
    assert len(model.choice_.scores) == len(model.choice_.ks)


def test_the_penalised_error_can_find_one_cluster():
    assert Clusterer(criterion="penalised", max_clusters=20).fit(blobs(1, 200)[0]).n_clusters_ == 1


def test_categories_get_their_k_from_the_silhouette():
    rng = np.random.default_rng(0)
    truth = np.repeat(range(4), 40)
    rows = np.where(
        rng.random((160, 20)) < 0.15, rng.integers(5, size=(160, 20)), rng.integers(5, size=(4, 20))[truth]
    )
    assert same_groups(Clusterer(method="kmodes").fit_predict(rows), truth)


def test_weighted_silhouette_equals_scikit_learns_on_repeated_rows():
    points, repeats, labels = (
        np.random.default_rng(0).random((7, 2)),
        [1, 3, 2, 1, 1, 4, 1],
        [0, 0, 1, 1, 1, 2, 3],
    )
    expected = silhouette_score(np.repeat(points, repeats, 0), np.repeat(labels, repeats))
    assert silhouette(cdist(points, points), np.array(repeats), np.array(labels)) == pytest.approx(expected)


def test_agreement_by_hand():
    # Of the 7 pairs in one cluster and the 6 in one class, 4 are in both.
    scores = agreement(list("aaabbb"), [0, 0, 0, 0, 1, 1])
    assert scores == pytest.approx((4 / 7, 4 / 6, 8 / 13, (4 - 42 / 15) / (6.5 - 42 / 15)))
