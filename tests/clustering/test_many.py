import numpy as np
import pytest
from sklearn.cluster import KMeans

from mobility.clustering.many import partition_many
from mobility.clustering.options import ETL_METHODS
from tests.clustering.blobs import blobs, same_groups


def alone(points, weights, k, **options):
    return partition_many(points, weights, np.array([0, len(points)]), np.array([k]), **options)


def test_labels_depend_on_neither_the_batch_nor_the_row_order():
    rng = np.random.default_rng(0)
    points, weights = rng.random((90, 4)), rng.integers(1, 3, 90).astype(float)
    together = partition_many(points, weights, np.array([0, 50, 50, 90]), np.array([9, 2, 5]))
    order = 50 + rng.permutation(40)
    assert np.array_equal(alone(points[order], weights[order], 5), together[order])


def test_error_is_close_to_scikit_learns():
    rng, ratios = np.random.default_rng(1), []
    for _ in range(20):
        points, weights = rng.random((40, 3)), rng.random(40)
        labels = alone(points, weights, 4)
        means = np.array([np.average(points[labels == c], 0, weights[labels == c]) for c in range(4)])
        peer = KMeans(4, n_init=3, random_state=0).fit(points, sample_weight=weights)
        ratios.append(weights @ ((points - means[labels]) ** 2).sum(axis=1) / peer.inertia_)
    assert np.mean(ratios) < 1.02


@pytest.mark.parametrize("method", ETL_METHODS)
def test_skipped_repeated_and_ordinary_problems(method):
    groups, truth = blobs(3, 10)
    points = np.vstack([np.ones((2, 2)), [[1, 0], [0, 1], [1, 0]], groups + np.array([5, 5])])
    labels = partition_many(points, np.ones(35), np.array([0, 2, 5, 35]), np.array([0, 7, 3]), method=method)
    assert labels[:2].tolist() == [-1, -1]
    assert labels[2:5].tolist() in ([0, 1, 0], [1, 0, 1])
    assert set(labels[5:]) == {0, 1, 2}
    assert method == "cosine" or same_groups(labels[5:], truth)
