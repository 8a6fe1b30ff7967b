import numpy as np
from sklearn.decomposition import PCA

from mobility.features.components import principal_components


def test_weighted_pca_equals_scikit_learn_on_repeated_rows():
    rng = np.random.default_rng(0)
    rows, repeats = rng.normal(size=(20, 4)) * [5, 3, 0.1, 0.1], rng.integers(1, 5, 20)
    scores, explained = principal_components(rows[None], repeats[None].astype(float))
    reference = PCA().fit(rows.repeat(repeats, axis=0))
    np.testing.assert_allclose(explained[0], reference.explained_variance_ratio_)
    np.testing.assert_allclose(abs(scores[0, :, :2]), abs(reference.transform(rows)[:, :2]))
    assert not scores[0, :, 2:].any()
