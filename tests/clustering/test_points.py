import tracemalloc

import numpy as np
import pytest
from sklearn.impute import KNNImputer

from mobility.clustering.points import fill_missing, pick_donors


def with_gaps(rows, share):
    return np.where(np.random.default_rng(1).random(rows.shape) < share, np.nan, rows)


def test_a_missing_value_comes_from_the_nearest_complete_row():
    rows = with_gaps(np.random.default_rng(0).normal(size=(300, 6)), 0.1)
    donors = pick_donors(rows)
    np.testing.assert_allclose(
        fill_missing(rows, donors), KNNImputer(n_neighbors=1).fit(donors).transform(rows)
    )


@pytest.mark.parametrize("share", [0.1, 0.6])
def test_filling_is_complete_and_the_same_in_any_order(share):
    rows = with_gaps(np.random.default_rng(0).integers(5, size=(6000, 5)), share)
    filled, backwards = (fill_missing(each, pick_donors(each)) for each in (rows, rows[::-1]))
    assert np.isfinite(filled).all()
    assert np.array_equal(filled, backwards[::-1])


def test_filling_needs_no_table_of_all_distances():
    rows = with_gaps(np.random.default_rng(0).normal(size=(20_000, 8)), 0.1)
    donors = pick_donors(rows)
    fill_missing(rows[:50], donors)  # compiles
    tracemalloc.start()
    fill_missing(rows, donors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * rows.nbytes
