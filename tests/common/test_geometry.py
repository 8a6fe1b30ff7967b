import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mobility.common.geometry import distance_m, project, unproject


@given(st.floats(-89, 89), st.floats(-180, 180), st.complex_numbers(max_magnitude=5e6))
def test_the_flat_map_keeps_distances_and_can_be_undone(lat, lon, metres):
    position = unproject((lat, lon), np.array([metres]))
    assert distance_m(lat, lon, *position)[0] == pytest.approx(abs(metres), abs=0.01)
    assert project((lat, lon), *position)[0] == pytest.approx(metres, abs=0.01)


def test_east_is_right_and_north_is_up():
    east, north = project((0, 179.99), [0, 0.01], [-180, 179.99])
    assert (east, north) == pytest.approx((1112, 1112j), abs=1)
