import numpy as np

CENTRES = np.array([(0, 0), (20, 0), (5, 25), (30, 30), (-20, 10)], float)


def blobs(k, size=60, *, outliers=0, seed=0):
    """Round groups of unit spread, outliers well away from them, and the true labels."""
    rng = np.random.default_rng(seed)
    members = (CENTRES[:k, None] + rng.normal(size=(k, size, 2))).reshape(-1, 2)
    scatter = rng.uniform(-60, 70, (10 * outliers, 2))
    scatter = scatter[np.linalg.norm(scatter[:, None] - CENTRES[:k], axis=2).min(axis=1) > 10][:outliers]
    return np.vstack([members, scatter]), np.repeat([*range(k), -1], [size] * k + [outliers])


def same_groups(one, other):
    """Whether two labellings differ in their numbers at most, with the same outliers."""
    one, other = np.asarray(one), np.asarray(other)
    pairs = set(zip(one, other, strict=True))
    return len(pairs) == len(set(one)) == len(set(other)) and np.array_equal(one < 0, other < 0)
