"""Whether the data has a background of outliers at all.

Left to itself, an even background also takes the tails of clean clusters, or a cluster that fills the box.
"""

from dataclasses import replace

import numpy as np

from mobility.clustering.mixture.gaussians import Mixture, Region, moments_of
from mobility.clustering.mixture.search import best_mixture
from mobility.clustering.points import Points

USUAL_OUTLIER_SHARE = 0.3  # a background with more than this is suspect
# These were set by trial, with the public sets of the benchmark in view.
MIN_OUTLIERS = 3
MIN_REMOTE_SHARE = 0.23  # of the outliers; evenly spread ones give about a half, and a cluster's tail few
MAX_CROWDED_FEATURES = 3
CLEAR_LEAD = 20  # a difference of scores that is not chance
# An outlier lies at least this many standard deviations beyond a cluster's typical point.
REACH_AMONG_OUTLIERS, REACH_IN_CLEAN_DATA = 1.3, 4.0


def fit_with_background(
    points: Points, region: Region, cells: np.ndarray, uniform: np.ndarray
) -> tuple[Mixture, dict[int, float], float]:
    """The best mixture, the scores on the way to it, and its reach. `uniform` lie evenly over the box."""
    mixture, scores = best_mixture(points, region, cells)
    outliers, remote = _count_outliers(points, mixture, uniform)
    crowded = mixture.outliers > USUAL_OUTLIER_SHARE * region.count
    if not crowded and outliers < MIN_OUTLIERS:
        return mixture, scores, REACH_IN_CLEAN_DATA
    even = remote >= max(MIN_REMOTE_SHARE * outliers, MIN_OUTLIERS)
    if not crowded and even:
        return mixture, scores, REACH_AMONG_OUTLIERS

    faint = replace(region, log_background=region.log_background - 4 - mixture.components.features / 2)
    clean, clean_scores = best_mixture(points, faint, cells)
    no_clusters = -region.count * region.log_background
    if crowded and no_clusters < min(mixture.score + CLEAR_LEAD, clean.score):
        whole = Mixture.fit(points, faint, moments_of(points, np.zeros_like(cells)), outliers=0.1)
        return whole, clean_scores | {1: no_clusters}, REACH_IN_CLEAN_DATA
    # In many dimensions, any cloud that few Gaussians cannot follow passes for a crowded background.
    believable = even and mixture.components.features <= MAX_CROWDED_FEATURES
    if believable and mixture.score + CLEAR_LEAD + mixture.outliers / 20 < clean.score:
        return mixture, scores, REACH_AMONG_OUTLIERS
    return clean, clean_scores, REACH_IN_CLEAN_DATA


def _count_outliers(points: Points, mixture: Mixture, uniform: np.ndarray) -> tuple[int, int]:
    """How many points are in the background, and how many lie as far out as half of an even scatter does."""
    components = mixture.components
    outliers, even = (
        2 * (components.log_peaks[:, None] - table).min(axis=0)[table.max(axis=0) < mixture.log_background]
        for table in map(components.log_densities, (points.columns, uniform.T.copy()))
    )
    typical = np.sqrt(components.features)  # of a member, in standard deviations from its centre
    least = max(typical + 2.4, 2.2 * typical)
    remote = np.clip(np.median(even) if len(even) else 0, least**2, (least + 3) ** 2)
    return len(outliers), int((outliers > remote).sum())
