"""Weighted principal components, for a stack of small tables at once."""

import numpy as np

from mobility.common.pca import principal_axes

KEPT_VARIANCE = 0.95
MOST_COMPONENTS = 16


def principal_components(features: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's scores on the leading components of its table, and the share of variance on every component.

    Scores beyond those that explain KEPT_VARIANCE are 0.
    """
    shares = (weights / weights.sum(axis=1, keepdims=True))[..., None]
    centred = features - (features * shares).sum(axis=1, keepdims=True)
    variances, axes = principal_axes((centred * shares).mT @ centred)
    explained = variances / np.maximum(variances.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    kept = np.cumsum(explained, axis=1) - explained < KEPT_VARIANCE
    kept[:, :2] = True  # enough to draw
    return centred @ (axes * kept[:, None, :])[:, :, :MOST_COMPONENTS], explained
