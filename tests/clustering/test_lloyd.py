import numpy as np
from sklearn.cluster import KMeans

from mobility.clustering import partial_sums, run_lloyd


def test_partial_sums_by_hand():
    sums, weights, error = partial_sums(
        np.array([[0.0], [2], [9]]), np.array([1, 3, 2]), np.array([[1], [10], [99]])
    )
    assert (sums.tolist(), weights.tolist(), error) == ([[6], [18], [0]], [4, 2, 0], 6)


def test_partitions_reach_scikit_learns_centres_from_the_same_start():
    rng = np.random.default_rng(0)
    points, weights = rng.random((900, 3)), rng.random(900)
    parts = np.split(np.arange(900), [100, 100, 700])
    centres = run_lloyd(
        lambda at: [partial_sums(points[p], weights[p], at) for p in parts], points[:5], tolerance=0
    )
    peer = KMeans(5, init=points[:5], tol=0).fit(points, sample_weight=weights)
    np.testing.assert_allclose(centres, peer.cluster_centers_)


def test_sums_are_the_same_to_the_bit_on_any_number_of_threads(monkeypatch):
    points, outcomes = np.random.default_rng(0).random((100_000, 8)), []
    for threads in (1, 5):
        monkeypatch.setattr("os.cpu_count", lambda threads=threads: threads)
        outcomes.append(partial_sums(points, np.ones(len(points)), points[:4]))
    np.testing.assert_equal(*outcomes)
