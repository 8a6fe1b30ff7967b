import numpy as np
import pandas as pd
import pytest

from mobility import MobilityError, analyse
from mobility.clustering.options import ETL_METHODS
from mobility.common.geometry import distance_m
from tests.traces import METRE, at, at_the_office, commuter, fixes, gps_commuter, members_of, rows


def share_of_hours_right(result):
    hours = np.arange(0.5, 27 * 24)
    stays = result.stays.merge(result.places[["place_id", "role"]])
    found = pd.merge_asof(pd.DataFrame({"start": at(hours).as_unit("us")}), stays, on="start").role
    return np.mean(found == np.where(at_the_office(hours), "work", "home"))


@pytest.mark.parametrize("method", ETL_METHODS)
def test_flapping_towers_are_one_place_and_one_stay(method):
    result = analyse(commuter(("h1", "h2", "h3"), ("w1", "w2")), method=method)
    assert members_of(result, "home") == [{"h1", "h2", "h3"}]
    assert members_of(result, "work") == [{"w1", "w2"}]
    assert len(result.stays) == 41


def test_a_tower_that_serves_both_places_is_settled_by_context():
    result = analyse(commuter(("h1", "h2", "both"), ("w1", "w2", "both")))
    assert members_of(result, "home") == [{"h1", "h2", "both"}]
    assert members_of(result, "work") == [{"w1", "w2", "both"}]
    assert share_of_hours_right(result) > 0.98


def test_two_places_on_the_same_towers_are_told_apart_by_their_mix():
    result = analyse(commuter(("a", "a", "a", "b"), ("a", "b", "b", "b")))
    assert result.places.role.tolist() == ["home", "work"]
    assert share_of_hours_right(result) > 0.9


def test_another_room_used_every_day_is_not_another_place():
    hours = np.arange(0, 56 * 24, 1 / 6)
    chance_of_a = np.where((hours % 24 > 8) & (hours % 24 < 22), 0.25, 0.75)
    towers = np.where(np.random.default_rng(0).random(len(hours)) < chance_of_a, "a", "b")
    assert analyse(rows(*zip(hours, towers, strict=True))).places.role.tolist() == ["home"]


def test_home_and_work_on_the_same_mix_give_no_work_place_and_a_reason():
    user = analyse(commuter(("a", "b"), ("a", "b"))).users.iloc[0]
    assert pd.isna(user.work_place)
    assert "same towers" in user.note


def test_a_rare_tower_joins_the_place_that_it_interrupts():
    result = analyse(pd.concat([commuter(), rows((2.05, "rare"))]))
    assert members_of(result, "home") == [{"h1", "h2", "rare"}]


def test_towers_passed_on_the_way_are_no_place():
    on_the_way = rows(*((24 * day + 8.95, "road") for day in range(28) if day % 7 < 5))
    assert "road" not in set(analyse(pd.concat([commuter(), on_the_way])).members.location_id)


def test_a_call_made_on_the_way_does_not_stretch_a_place():
    day = [
        (7, "home", 0),
        (8.2, "home", 0),
        (8.4, "bridge", 9000),
        (10, "work", 20_000),
        (15, "work", 20_000),
    ]
    day += [(17.6, "bridge", 9000), (17.8, "home", 0), (22, "home", 0)]
    calls = pd.DataFrame(
        [(24 * n + hour, *site) for n in range(20) for hour, *site in day], columns=["hour", "id", "north"]
    )
    trace = rows(*zip(calls.hour, calls.id, strict=True)).assign(lat=48 + calls.north * METRE, lon=11.0)
    assert members_of(analyse(trace), "home") == [{"home"}]


def test_rotating_shifts_on_a_phone_that_never_flaps_keep_home_and_work_apart():
    starts = [24 * day + [6, 14, 22][day // 7 % 3] for day in range(84) if day % 7 < 5]
    result = analyse(
        rows(*((start + hours, tower) for start in starts for hours, tower in [(0, "w"), (8, "h")]))
    )
    assert (members_of(result, "home"), members_of(result, "work")) == ([{"h"}], [{"w"}])


def test_a_daily_lunch_is_not_part_of_the_work_place():
    hours = np.arange(0, 28 * 24, 0.5)
    towers = np.where(at_the_office(hours), np.where(hours % 24 // 1 == 12, "lunch", "w"), "h")
    assert members_of(analyse(rows(*zip(hours, towers, strict=True))), "work") == [{"w"}]


@pytest.mark.parametrize(("metres", "places"), [(None, 2), (12, 1), (80, 2)])
def test_named_stops_are_one_place_only_if_they_lie_on_one_spot(metres, places):
    hours = np.arange(0, 600, 6)
    stops = pd.DataFrame(
        {"user_id": "p", "location_id": ["a", "b"] * 50, "start": at(hours), "end": at(hours + 5)}
    )
    if metres:
        stops = stops.assign(lat=48 + hours % 12 / 6 * metres * METRE, lon=11.0)
    assert len(analyse(stops).places) == places


@pytest.mark.parametrize("noise_m", [0, 8])
def test_thirty_stays_in_a_line_are_not_one_long_place(noise_m):
    hours = np.arange(0, 30 * 2, 1 / 60)
    result = analyse(fixes(hours, 48 + hours // 2 * 90 * METRE, 11, noise_m=noise_m))
    lengths = (
        result.members.merge(result.table("locations"), on="location_id").groupby("place_id").lat.agg(np.ptp)
    )
    assert len(result.places) >= 10
    assert lengths.max() / METRE < 300


def test_a_place_on_the_date_line_has_its_centre_there():
    result = analyse(gps_commuter(home=(-16.8, 180.0), work=(-16.8, -179.97)))
    home = result.places.iloc[0]
    assert result.places.role.tolist() == ["home", "work"]
    assert distance_m(home.lat, home.lon, -16.8, 180) < 10
    assert result.users.commute_km[0] == pytest.approx(3.19, abs=0.02)


def test_the_ids_space_clusters_the_top_towers_by_their_numbers():
    trace = commuter(
        ["5000.00100", "5000.00102", "5000.00104"], ["24000.00100", "24000.00102", "24000.00104"]
    )
    result = analyse(trace, space="ids")
    assert result.users.space[0] == "ids"
    assert [len(towers) for towers in members_of(result, "home") + members_of(result, "work")] == [3, 3]


@pytest.mark.parametrize(("space", "needs"), [("geo", "lat and lon"), ("ids", "area and cell")])
def test_a_space_that_the_input_cannot_support_is_refused(space, needs):
    with pytest.raises(MobilityError, match=needs):
        analyse(commuter(days=1), space=space)
