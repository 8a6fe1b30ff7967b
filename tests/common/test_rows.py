import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from mobility.analysis.from_tables import to_rows
from mobility.common.rows import Rows
from tests.traces import at, commuter, gps_commuter


def test_towers_hold_their_position_once_and_fixes_their_own():
    trace = commuter()
    towers = to_rows(trace.assign(lat=trace.location_id.str[1].astype(float), lon=11.0))
    assert towers.locations["lat"].to_pylist() == [1, 2, 1, 2]
    assert "lat" not in towers.table.column_names
    assert "lat" in to_rows(gps_commuter(days=1)).table.column_names


row = st.tuples(st.sampled_from(["a", "b", None]), st.sampled_from([1.0, 2.0, None]))


@given(st.lists(st.lists(row, min_size=1, max_size=4), min_size=1, max_size=4))
def test_joining_pieces_keeps_each_row_s_id_and_position(pieces):
    frames = [pd.DataFrame(piece, columns=["location_id", "lat"]).astype({"lat": float}) for piece in pieces]
    joined = Rows.concat(
        [to_rows(each.assign(user_id="p", time=at(0), lon=each.lat)) for each in frames]
    ).wide()
    found = [(row.get("location_id"), row.get("lat")) for row in joined.to_pylist()]
    assert found == [row for piece in pieces for row in piece]
