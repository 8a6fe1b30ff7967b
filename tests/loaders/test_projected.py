import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

import mobility
from tests.traces import commuter

LAT, LON = np.array([51.5, 51.501, 51.54, 51.541]), np.array([-0.12, -0.121, -0.02, -0.021])
TOWERS = ["h1", "h2", "w1", "w2"]


def towers(x="x", y="y"):
    east, north = Transformer.from_crs(4326, 27700, always_xy=True).transform(LON, LAT)
    return pd.DataFrame({"tower": TOWERS, y: north.round(2), x: east.round(2)})


@pytest.mark.parametrize(
    "names", [("x", "y"), ("Easting (m)", "Northing (m)"), ("lon", "lat"), ("X_BNG", "Y_BNG")]
)
@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-16"}])
def test_projected_towers_get_their_degrees(tmp_path, names, saved):
    towers(*names).to_csv(tmp_path / "towers.csv", index=False, **saved)
    rows = mobility.load(commuter(days=2), towers=tmp_path / "towers.csv", crs="EPSG:27700")
    found = rows.groupby("location_id")[["lat", "lon"]].first().loc[TOWERS]
    np.testing.assert_allclose(found, np.column_stack([LAT, LON]), atol=1e-6)


@pytest.mark.parametrize(
    ("table", "crs", "cause"),
    [
        (None, "EPSG:27700", "--towers"),
        (towers(), "EPSG:0", "not a coordinate system"),
        (towers("a", "b"), "EPSG:27700", "needs the columns x and y"),
        (pd.DataFrame({"tower": TOWERS, "lat": LAT, "lon": LON}), "EPSG:27700", "look like degrees"),
    ],
)
def test_a_projection_that_cannot_apply_is_refused(table, crs, cause):
    with pytest.raises(mobility.MobilityError, match=cause):
        mobility.load(commuter(days=2), towers=table, crs=crs)
