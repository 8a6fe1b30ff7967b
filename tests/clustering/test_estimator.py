import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.base import clone, is_clusterer
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from mobility.clustering import Clusterer
from mobility.clustering.options import CRITERIA, METHODS, STARTS
from mobility.common.errors import MobilityError
from tests.clustering.blobs import blobs, same_groups


@pytest.mark.parametrize("k", [6, "auto"])
@pytest.mark.parametrize("method", METHODS)
def test_row_order_changes_nothing(method, k):
    rng = np.random.default_rng(0)
    points, order = rng.integers(1, 9, (120, 3)), rng.permutation(120)
    model = Clusterer(k, method=method, n_init=2, max_clusters=8)
    assert np.array_equal(model.fit_predict(points)[order], model.fit_predict(points[order]))


@pytest.mark.parametrize("method", ["kmeans", "minibatch", "bisecting"])
def test_row_order_changes_nothing_in_a_large_table(method):
    rng = np.random.default_rng(0)
    points, order = rng.random((60_000, 2)), rng.permutation(60_000)
    model = Clusterer(9, method=method, n_init=1)
    assert np.array_equal(model.fit_predict(points)[order], model.fit_predict(points[order]))


@pytest.mark.parametrize("method", METHODS)
def test_weights_equal_repeats(method):
    rng = np.random.default_rng(0)
    points, repeats = rng.random((50, 2)), rng.integers(0, 4, 50)
    weighted = Clusterer(4, method=method, n_init=2).fit(points, sample_weight=repeats)
    repeated = Clusterer(4, method=method, n_init=2).fit(np.repeat(points, repeats, 0))
    assert np.array_equal(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.labels_.min() == 0


@pytest.mark.parametrize("method", METHODS)
def test_fewer_distinct_points_than_k_are_a_cluster_each(method):
    assert Clusterer(5, method=method).fit_predict([[1, 0], [0, 1], [1, 0]]).tolist() == [0, 1, 0]


def test_rows_with_missing_values_go_by_what_is_known():
    points, truth = blobs(3)
    points = np.c_[points, points.sum(axis=1)]
    points[::7, 2] = points[::9, 0] = points[-1] = np.nan
    points[::63, 1], truth[::63], truth[-1] = np.nan, -1, -1
    assert same_groups(Clusterer().fit_predict(points), truth)


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=14),
        elements=st.sampled_from([0, 1, 2, -3, 0.1, 1e9, 1e-9, np.nan]),
    ),
    st.sampled_from(["auto", "auto", 1, 3]),
    st.sampled_from(METHODS),
    st.sampled_from(STARTS),
    st.sampled_from(CRITERIA),
)
def test_any_small_table_has_a_defined_result(points, k, method, start, criterion):
    points[0, 0] = 1
    model = Clusterer(k, method=method, init=start, criterion=criterion, n_init=1).fit(points)
    assert set(model.labels_) - {-1} == set(range(model.n_clusters_)) != set()
    assert np.isfinite(model.cluster_centers_).all()


def test_predict_agrees_with_fit_and_rejects_a_new_outlier():
    points, _ = blobs(3, outliers=5)
    model = Clusterer().fit(points)
    assert np.array_equal(model.predict(np.vstack([points, [[500, 500]]])), [*model.labels_, -1])


def test_works_with_scikit_learns_tools():
    points, truth = blobs(3)
    pipeline = clone(make_pipeline(StandardScaler(), Clusterer(2, method="kmedians")))
    pipeline.set_params(clusterer__n_clusters=3)
    assert same_groups(pipeline.fit(points).predict(points), truth)
    assert is_clusterer(pipeline)
    assert repr(pipeline[-1]) == "Clusterer(method='kmedians', n_clusters=3)"
    with pytest.raises(NotFittedError):
        Clusterer().predict(points)


@pytest.mark.parametrize(
    ("options", "points", "weights", "message"),
    [
        ({"method": "magic"}, [[1]], None, "'magic'. Choose from: kmeans"),
        ({"n_clusters": 0}, [[1]], None, "K must be .* not 0"),
        ({}, [1, 2], None, r"shape \(2,\)"),
        ({}, [["a"]], None, "Only numbers"),
        ({}, [[1], [np.inf]], None, r"inf at \[1, 0\]"),
        ({}, [[1], [1e200]], None, r"1e\+200 at \[1, 0\]"),
        ({}, [[np.nan]], None, "None of the 1 rows"),
        ({}, [[1], [2]], [1, -1], "-1"),
    ],
)
def test_bad_input_is_named(options, points, weights, message):
    with pytest.raises(MobilityError, match=message):
        Clusterer(**options).fit(points, sample_weight=weights)


def test_the_number_of_threads_changes_nothing():
    points, labels = make_blobs(1500, 12, centers=6, cluster_std=5, random_state=0)[0], []
    for threads in (1, 4):
        with threadpool_limits(threads):
            labels.append(Clusterer().fit_predict(points))
    assert np.array_equal(*labels)


def test_the_common_methods_import_nothing_heavy():
    script = """
import sys, mobility.clustering.options
assert "numpy" not in sys.modules
import numpy as np
from mobility.clustering.model import ClusterModel
for method in ("kmeans", "cosine", "kmodes"):
    ClusterModel(method=method).fit(np.random.default_rng(0).random((40, 3)))
assert not {"sklearn", "pandas", "scipy.stats", "scipy.spatial"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
