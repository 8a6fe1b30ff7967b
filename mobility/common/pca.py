"""Principal component analysis."""

import numpy as np


def principal_axes(scatter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances, largest first, and their axes as columns, for a scatter matrix or a stack of them.

    Only the lower triangle is read. Each axis points the way of its largest entry.
    """
    variances, axes = np.linalg.eigh(scatter)
    largest = np.take_along_axis(axes, abs(axes).round(6).argmax(axis=-2, keepdims=True), axis=-2)
    return np.maximum(variances[..., ::-1], 0), (axes * np.sign(largest))[..., ::-1]
