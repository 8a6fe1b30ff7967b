import numpy as np
import pytest

from mobility.clustering import Clusterer
from tests.clustering.blobs import same_groups


def rays(directions, count):
    """Rows around each direction, of any length."""
    rng, directions = np.random.default_rng(0), np.array(directions, float)
    truth = np.arange(count) % len(directions)
    rows = directions[truth] + rng.normal(0, 0.08, (count, directions.shape[1]))
    return rows * rng.uniform(1, 100, (count, 1)), truth


@pytest.mark.parametrize("columns", [2, 3, 8])
def test_each_direction_is_one_cluster_even_if_they_lie_opposite(columns):
    axes = np.eye(columns)[:2]
    rows, truth = rays([*axes, *-axes], 3000)
    model = Clusterer(method="cosine").fit(rows)
    assert same_groups(model.labels_, truth)
    assert np.array_equal(model.predict(3 * rows), model.labels_)


def test_a_column_of_zeros_changes_nothing():
    rows, truth = rays([[1, 0], [0, 1], [-1, -1]], 3000)
    assert same_groups(Clusterer(method="cosine").fit_predict(np.pad(rows, ((0, 0), (0, 1)))), truth)


def test_a_lone_direction_is_an_outlier():
    rows, truth = rays([[1, 0, 0], [0, 1, 0]], 400)
    labels = Clusterer(method="cosine").fit_predict([*rows, [0, 0, -5]])
    assert same_groups(labels, [*truth, -1])


def test_rows_in_proportion_are_one_point():
    rows = np.outer(np.arange(1, 200) / 7, [1, 3, 7])
    assert not Clusterer(method="cosine").fit_predict(rows).any()
