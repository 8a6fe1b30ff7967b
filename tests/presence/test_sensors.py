"""Real sensors' habits. Unless a test says otherwise, the person has one home and one job from 09:00."""

import numpy as np
import pandas as pd
import pytest

from mobility import analyse
from mobility.common.geometry import distance_m
from tests.traces import METRE, at, at_the_office, commuter, fixes, gps_commuter, members_of, rows

HOME, WORK = 48.0, 48.03


def assert_commuter(result):
    assert result.places.query("role != 'other'").role.tolist() == ["home", "work"]
    assert result.moves.empty
    assert result.users.work_arrival_hour[0] == pytest.approx(9, abs=0.4)


def changes(result):
    return result.manifest["cleaning"]["changes"]


def stops(days=42):
    weekdays = 24 * np.array([day for day in range(days) if day % 7 < 5])
    start = np.append(0, np.column_stack([weekdays + 9, weekdays + 17.5]))
    end = np.append(np.column_stack([weekdays + 8.5, weekdays + 17]), days * 24)
    ids = np.resize(["flat", "office"], len(start))
    return pd.DataFrame({"user_id": "p", "location_id": ids, "start": at(start), "end": at(end)})


def placed(table):
    return table.assign(lat=np.where(table.location_id == "office", WORK, HOME), lon=11.0)


@pytest.mark.parametrize("column", ["accuracy", "acc", "h_accuracy"])
def test_coarse_fixes_make_no_place_and_are_counted(column):
    trace = gps_commuter().assign(**{column: 20.0})
    evenings = trace.time.dt.hour.between(18, 23)
    trace.loc[evenings, ["lat", column]] = 48.015, 2400.0
    result = analyse(trace)
    assert_commuter(result)
    assert len(result.places) == 2
    assert changes(result)["coarse fixes passed over"] == result.users.coarse_fixes[0] == evenings.sum()
    assert len(analyse(trace, max_accuracy_m=5000).places) == 3


def test_a_phone_with_only_rough_fixes_is_still_used_but_not_one_with_useless_ones():
    assert_commuter(analyse(gps_commuter(noise_m=100).assign(accuracy=400)))
    assert "too coarse" in analyse(gps_commuter().assign(accuracy=3000)).users.note[0]


@pytest.mark.parametrize("minutes_apart", [0.25, 4])
def test_a_logger_that_wakes_late_keeps_its_stays(minutes_apart):
    random, hours, north = np.random.default_rng(0), [], []
    for day in (day for day in range(28) if day % 7 < 5):
        for arrival, origin, goal in ((9, 0, 6000), (17.5, 6000, 0)):
            way = np.linspace(random.uniform(150, 450) / 6000, 1, int(20 / minutes_apart))
            hours += list(24 * day + arrival - (1 - way) / 3)
            north += list(origin + (goal - origin) * way)
    result = analyse(fixes(np.array(hours), HOME + np.array(north) * METRE, 11))
    assert_commuter(result)
    assert result.users.coverage[0] > 0.9
    assert distance_m(result.places.lat[0], result.places.lon[0], HOME, 11) < 20


@pytest.mark.parametrize("pattern", ["in turn", "from a date", "at random"])
def test_ids_a_few_metres_apart_are_one_home(pattern):
    table, row = placed(stops()), np.arange(len(stops()))
    number = {"in turn": row // 2 % 2, "from a date": row > 30, "at random": row * 7 % 11 % 6}[pattern] * 1
    at_home = table.location_id == "flat"
    table.loc[at_home, "location_id"] = [f"flat{each}" for each in number[at_home]]
    assert_commuter(analyse(table.assign(lat=table.lat + at_home * number * 4 * METRE)))


def test_data_sessions_are_clustered_as_towers():
    random, hours = np.random.default_rng(0), np.arange(0, 28 * 24, 1 / 3)
    towers = np.where(at_the_office(hours), "w", "h") + random.integers(3, size=len(hours)).astype(str)
    ends = at(hours + random.exponential(0.25, len(hours)))
    result = analyse(pd.DataFrame({"user_id": "p", "tower": towers, "start": at(hours), "end": ends}))
    assert_commuter(result)
    assert members_of(result, "home") == [{"h0", "h1", "h2"}]


def test_a_tablet_left_at_home_is_passed_over_even_while_the_phone_is_off():
    phone = gps_commuter().assign(deviceTag=11)
    phone = phone[~phone.time.between(at(33), at(41))]
    tablet = fixes(np.arange(0.03, 21 * 24, 1 / 20), HOME, 11).assign(deviceTag=22)
    result = analyse(pd.concat([tablet, phone]))
    assert_commuter(result)
    assert not ((result.stays.start < at(37)) & (result.stays.end > at(37))).any()
    assert changes(result)["rows passed over for a better sensor"] == len(tablet)
    assert (result.manifest["cleaning"]["dropped"], set(result.records.device)) == ({}, {1, 2})


def test_a_new_phone_carries_on_from_the_old():
    trace = gps_commuter()
    result = analyse(trace.assign(device_id=np.where(trace.time < at(250), "old", "new")))
    assert_commuter(result)
    assert result.users.coverage[0] > 0.99


def test_one_stop_among_fixes_voids_nothing_and_is_used():
    visit = pd.DataFrame({"user_id": "p", "start": at([131]), "end": at([133]), "lat": 48.1, "lon": 11.0})
    result = analyse([gps_commuter(), visit])
    assert_commuter(result)
    assert result.places.hours.iloc[-1] == 2
    assert changes(result)["rows passed over for a better sensor"] == 24


def test_towers_without_positions_fill_the_nights_that_gps_misses():
    by_day = gps_commuter(days=28)
    result = analyse([by_day[by_day.time.dt.hour.between(7, 20)], commuter()])
    assert_commuter(result)
    assert result.users.coverage[0] > 0.95


def test_stops_and_fixes_of_the_same_life_agree():
    result = analyse([placed(stops(14)), gps_commuter(days=42)])
    assert_commuter(result)
    assert result.stays.end.max() > at(41 * 24)


@pytest.mark.parametrize("row", [-2, 20])
def test_an_absurd_end_is_no_observation(row):
    table = stops()[:-1]
    table.loc[table.index[row + 1], "end"] = pd.Timestamp("2099-12-31")
    result = analyse(table)
    assert_commuter(result)
    assert changes(result)["absurd ends ignored"] == 1
    assert result.users.last_seen[0] < at(43 * 24)


def test_missing_ends_are_filled_and_counted():
    table = stops()
    table.loc[2::5, "end"] = pd.NaT
    result = analyse(table)
    assert_commuter(result)
    assert changes(result)["missing ends filled"] == table.end.isna().sum()
    assert len(result.stays) == len(table)


def test_a_first_wave_in_february_is_no_reset_clock():
    wave = commuter(("o1", "o2"), ("p1", "p2")).assign(time=lambda t: t.time - pd.Timedelta(days=91))
    later = commuter(days=140).assign(time=lambda t: t.time + pd.Timedelta(days=56))
    result = analyse(pd.concat([wave, later]))
    assert result.manifest["cleaning"]["dropped"] == {}
    assert (len(members_of(result, "home")), len(members_of(result, "work"))) == (2, 2)


def test_a_steady_phone_that_is_off_at_night_keeps_its_days():
    day = [
        (7, "flat"),
        (8.6, "road"),
        (8.8, "bridge"),
        (9, "office"),
        (17, "bridge"),
        (17.2, "road"),
        (17.5, "flat"),
    ]
    lunch = [(12.5, "cafe"), (13, "office")]
    result = analyse(rows(*lunch, *((24 * n + hour, tower) for n in range(21) for hour, tower in day)))
    assert result.users.kind[0] == "tower log"
    assert result.stays.hours.max() == 8
