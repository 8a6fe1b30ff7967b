"""The classic plot: everyone's most frequent towers on the plane of area and cell, clustered."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.arrays import rank_within
from mobility.cleaning.spells import Observed
from mobility.clustering import Clusterer, KChoice

TOP_TOWERS = 6
MOST_CLUSTERS = 8


def top_towers(observed: Observed) -> pa.Table:
    """Each person's towers with the most records. A renumbered one stands under its most frequent id."""
    names, locations = observed.names, observed.locations
    name = np.flatnonzero(observed.ids["cell"].is_valid().to_numpy()[names.code])
    name = name[observed.ids["area"].is_valid().to_numpy()[names.code[name]]]
    if len(name):
        records = np.bincount(observed.spells.name, minlength=len(names.code))
        usual = np.full(len(locations.person), -1)
        name = name[np.argsort(records[name], kind="stable")]
        usual[names.location[name]] = name
        name = usual[usual >= 0]
    location = names.location[name]
    rank = rank_within(locations.person[location], locations.spells[location]) + 1
    top = rank <= TOP_TOWERS
    towers = observed.ids.select(["area", "cell"]).take(names.code[name[top]])
    return towers.append_column("person", [locations.person[location[top]]]).append_column(
        "rank", [rank[top]]
    )


def classic_plot(towers: pa.Table) -> tuple[pd.DataFrame, dict[str, KChoice | None]]:
    """A row per tower for each of top 1 to top 6, and how each K was chosen."""
    rank = towers["rank"].to_numpy()
    points = np.column_stack([towers[name].to_numpy() for name in ("area", "cell")])
    rows, choices = [np.empty((0, 5), np.int64)], {}
    for top in range(1, TOP_TOWERS + 1 if len(towers) else 0):
        distinct, people = np.unique(points[rank <= top], axis=0, return_counts=True)
        fitted = Clusterer(criterion="silhouette", max_clusters=MOST_CLUSTERS, n_init=2)
        cluster = fitted.fit_predict(distinct, sample_weight=people)
        rows.append(np.column_stack([np.full(len(people), top), distinct, people, cluster + (cluster >= 0)]))
        choices[f"top {top}"] = fitted.choice_
    return pd.DataFrame(np.vstack(rows), columns=["top", "area", "cell", "people", "cluster"]), choices
