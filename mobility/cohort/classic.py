"""The classic plot: everyone's most frequent towers on the plane of area and cell, clustered."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.clustering import KChoice
from mobility.clustering.model import ClusterModel
from mobility.common.arrays import rank_within
from mobility.presence.intervals import Presence

TOP_TOWERS = 6
MOST_CLUSTERS = 6
STEPS_ACROSS = 20


def top_towers(presence: Presence, chosen: np.ndarray) -> pa.Table:
    """The chosen people's towers with the most records. A renumbered one has its most frequent id."""
    names, locations, plane = presence.names, presence.locations, presence.ids.select(["area", "cell"])
    on_plane = plane["area"].is_valid().to_numpy() & plane["cell"].is_valid().to_numpy()
    name = np.flatnonzero(chosen[locations.person][names.location] & on_plane[names.code])
    name = name[np.argsort(-presence.use.intervals[name], kind="stable")]
    location, usual = np.unique(names.location[name], return_index=True)
    person = locations.person[location]
    rank = rank_within(person, locations.intervals[location]) + 1
    towers = (
        plane.take(names.code[name[usual]]).append_column("person", [person]).append_column("rank", [rank])
    )
    return towers.filter(rank <= TOP_TOWERS)


def classic_plot(towers: pa.Table) -> tuple[pd.DataFrame, dict[str, KChoice | None]]:
    """A row per tower for each of top 1 to top 6, and how each K was chosen."""
    rank = towers["rank"].to_numpy()
    points = np.column_stack([towers[name].to_numpy() for name in ("area", "cell")])
    outliers = _outliers(points)
    rows, choices = [np.empty((0, 5), np.int64)], {}
    for top in range(1, TOP_TOWERS + 1 if len(towers) else 0):
        distinct, first, people = np.unique(
            points[rank <= top], return_index=True, return_counts=True, axis=0
        )
        kept, cluster = ~outliers[rank <= top][first], np.full(len(people), -1)
        if kept.any():
            model = ClusterModel(criterion="silhouette", max_clusters=MOST_CLUSTERS, n_init=2, outliers=False)
            cluster[kept] = model.fit_predict(distinct[kept], sample_weight=people[kept]) + 1
            choices[f"top {top}"] = model.choice_
        rows.append(np.column_stack([np.full(len(people), top), distinct, people, cluster]))
    return pd.DataFrame(np.vstack(rows), columns=["top", "area", "cell", "people", "cluster"]), choices


def _outliers(points: np.ndarray) -> np.ndarray:
    """Judged once for all six plots, and coarsely: beside many equal ids, a near neighbour would look far."""
    if not len(points):
        return np.zeros(0, bool)
    step = max(np.ptp(points, axis=0).max(), 1) / STEPS_ACROSS
    return ClusterModel(1, outliers=True).fit_predict((points / step).round()) < 0
