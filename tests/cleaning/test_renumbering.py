import numpy as np
import pandas as pd

from mobility import analyse
from tests.traces import at, commuter, members_of

HOME, WORK = ["10.00101", "10.00202", "10.00303"], ["10.00404", "10.00505"]


def moved_to_area(trace, area, when):
    ids = trace.location_id.where(~when, trace.location_id.str.replace("10.", f"{area}."))
    return trace.assign(location_id=ids)


def test_old_and_new_ids_are_one_tower_and_no_move():
    trace = commuter(HOME, WORK, days=84)
    trace = moved_to_area(moved_to_area(trace, 30, trace.time > at(24 * 56)), 20, trace.time > at(24 * 28))
    result = analyse(trace)
    assert members_of(result, "home") == [
        {tower.replace("10.", f"{area}.") for tower in HOME for area in (10, 20, 30)}
    ]
    assert len(members_of(result, "work")) == 1
    assert result.table("moves").empty
    assert set(result.table("renumbered").new_id.str[:2]) == {"30"}


def test_a_gradual_change_with_both_ids_in_use_is_joined():
    trace = commuter(HOME, WORK, days=120)
    day = (trace.time - at(0)).dt.days
    result = analyse(moved_to_area(trace, 20, np.random.default_rng(0).uniform(45, 75, len(trace)) < day))
    assert result.places.role.tolist() == ["home", "work"]


def test_a_holiday_in_an_area_with_the_same_cell_ids_is_not_joined():
    trace = commuter(HOME, WORK, days=84)
    result = analyse(moved_to_area(trace, 99, trace.time.between(at(24 * 70), at(24 * 77))))
    assert result.table("renumbered").empty
    assert members_of(result, "home")[0] == set(HOME)


def test_a_move_to_an_area_that_shares_one_cell_id_is_a_move():
    before = commuter(HOME, WORK, days=56)
    after = commuter(["99.00101", "99.00777", "99.00888"], WORK, days=56)
    result = analyse(pd.concat([before, after.assign(time=after.time + pd.Timedelta(days=56))]))
    assert result.table("renumbered").empty
    assert result.table("moves").role.tolist() == ["home"]


def test_towers_known_to_be_far_apart_are_never_joined():
    trace = commuter(HOME, WORK, days=56)
    late = trace.time > at(24 * 28)
    result = analyse(moved_to_area(trace, 20, late).assign(lat=np.where(late, 40.0, 48.0), lon=11.0))
    assert result.table("renumbered").empty
