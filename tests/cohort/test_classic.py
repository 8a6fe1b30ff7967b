import numpy as np
import pyarrow as pa

import mobility
from mobility.cohort.classic import classic_plot


def test_the_real_extract_shows_the_two_carriers(shared_data):
    towers = mobility.analyse(shared_data / "reality-mining" / "extract.mat").table("classic_towers")
    assert towers.groupby("top")["people"].sum().tolist() == [7, 14, 21, 28, 35, 42]
    clusters = towers[towers["cluster"] > 0].groupby(["top", "cluster"])["area"].median().unstack()
    assert (clusters // 1000).to_numpy().tolist() == [[5, 24]] * 6


def test_a_far_off_tower_is_an_outlier_and_not_a_cluster():
    rng = np.random.default_rng(0)
    groups = [rng.normal(centre, [40, 3000], (120, 2)) for centre in ([5000, 42000], [24000, 9000])]
    area, cell = np.vstack([*groups, [[60000, 65000]]]).astype(int).T
    plot, choices = classic_plot(pa.table({"area": area, "cell": cell, "rank": np.arange(241) % 6 + 1}))
    assert choices["top 6"].k == 2
    assert plot.query("area == 60000")["cluster"].tolist() == [-1] * 6
    assert len(plot.query("top == 6 and cluster == -1")) <= 3
