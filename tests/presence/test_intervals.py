import numpy as np
import pandas as pd
import pytest

import mobility
from mobility import analyse
from tests.traces import METRE, at, commuter, fixes, gps_commuter, members_of, rows


@pytest.mark.parametrize(
    ("kind", "options", "name"),
    [
        ("towers", {}, "tower log"),
        ("calls", {}, "calls"),
        ("calls", {"per_day": 20}, "calls"),
        ("gps", {}, "gps"),
        ("stops", {}, "stops"),
    ],
)
def test_the_kind_of_trace_is_told_from_the_records(kind, options, name):
    records = mobility.simulate(people=4, days=14, kind=kind, **options).records
    assert set(analyse(records).users.kind) == {name}


def test_towers_given_only_by_position_are_a_tower_log():
    trace = commuter()
    north = trace.location_id.map({"h1": 0, "h2": 600, "w1": 5000, "w2": 5600})
    result = analyse(trace.drop(columns="location_id").assign(lat=48 + north * METRE, lon=11.0))
    assert result.users.kind.tolist() == ["tower log"]
    assert result.places.role.tolist() == ["home", "work"]


@pytest.mark.parametrize(
    "trace",
    [
        rows((0, "a"), (0.05, "a"), (0.1, "a"), (72, "b")),
        fixes(np.array([0, 0.05, 0.1, 72]), np.array([48, 48, 48, 49]), 11),
        fixes(np.append(np.arange(60) / 600, 72), np.append(np.full(60, 48), 49), 11),
    ],
)
def test_three_days_of_silence_are_no_stay(trace):
    assert analyse(trace).stays.hours.sum() < 1


def test_a_short_loss_of_signal_is_filled_and_a_long_one_is_not():
    trace = commuter(days=7)
    hour = (trace.time - at(0)) / pd.Timedelta(hours=1)
    trace = trace[~(hour.between(2, 2.2) | hour.between(26, 29))]
    result = analyse(pd.concat([trace, rows((2, None), (2.2, "h1"), (26, None), (29, "h1"))]))
    assert result.manifest["cleaning"]["changes"]["short gaps filled"] == 1
    assert result.stays.hours[0] > 8.5
    assert not ((result.stays.start < at(29)) & (result.stays.end > at(26))).any()


def test_nights_with_the_phone_off_stay_unobserved():
    trace = commuter()
    result = analyse(trace[trace.time.dt.hour.between(7, 22)])
    assert result.stays.hours.max() < 17
    assert result.places.role.tolist() == ["home", "work"]


def test_a_steady_phone_stays_on_its_tower_all_night():
    day = [(8.5, "road"), (9, "office"), (17, "road"), (17.5, "flat")]
    result = analyse(rows(*((24 * number + hour, tower) for number in range(5) for hour, tower in day)))
    assert result.stays.hours.max() == 15


def test_a_phone_that_never_flaps_spends_its_weekends_at_home():
    day = [(8.5, "road"), (9, "office"), (17, "road"), (17.5, "flat")]
    result = analyse(rows(*((24 * n + hour, tower) for n in range(35) if n % 7 < 5 for hour, tower in day)))
    assert result.stays.hours.max() == 63
    assert members_of(result, "home") == [{"flat"}]


def test_a_logger_that_rests_while_still_is_gps_and_its_silences_are_stays():
    hours = np.arange(0, 21 * 24, 1 / 30)
    day = hours % 24
    way = np.clip(np.minimum(day - 8.5, 17.5 - day) * 2, 0, 1) * (hours // 24 % 7 < 5)
    moving = (np.diff(way, prepend=0) != 0) | (np.diff(way, append=0) != 0)
    result = analyse(fixes(hours[moving], 48 + way[moving] * 6000 * METRE, 11))
    assert result.users.kind.tolist() == ["gps"]
    assert result.places.role.tolist() == ["home", "work"]
    assert result.users.coverage[0] > 0.9


@pytest.mark.parametrize(
    "trace",
    [gps_commuter(noise_m=100), gps_commuter(noise_m=30).round({"lat": 3, "lon": 3})],
    ids=["noisy", "rounded"],
)
def test_coarse_fixes_do_not_split_a_place(trace):
    assert analyse(trace).places.query("hours > 5").role.tolist() == ["home", "work"]


def test_fixes_that_also_name_their_serving_cell_go_by_position():
    result = analyse(gps_commuter().assign(cell_id=7))
    assert result.users.kind.tolist() == ["gps"]
    assert result.places.role.tolist() == ["home", "work"]


def test_a_tower_log_with_start_and_end_is_not_taken_for_stops():
    trace = commuter().rename(columns={"time": "start"})
    result = analyse(trace.assign(end=trace.start.shift(-1))[:-1])
    assert members_of(result, "home") == [{"h1", "h2"}]


def test_overlapping_stops_are_trimmed():
    stops = pd.DataFrame({"user_id": "p", "location_id": ["a", "b"], "start": at([0, 8]), "end": at([9, 12])})
    result = analyse(stops)
    assert result.stays.end.tolist() == list(at([8, 12]))
    assert result.manifest["cleaning"]["changes"] == {"overlapping stops trimmed": 1}


def test_a_stop_inside_another_does_not_cut_it_short():
    stops = pd.DataFrame({"user_id": "p", "location_id": ["a", "b"], "start": at([0, 2]), "end": at([10, 3])})
    result = analyse(stops)
    assert result.stays.hours.tolist() == [10]
    assert result.manifest["cleaning"]["changes"] == {"stops inside another passed over": 1}


@pytest.mark.parametrize(("day", "hours"), [("2021-03-27", 15), ("2021-10-30", 17)])
def test_a_night_across_a_change_of_the_clocks_has_its_true_length(day, hours):
    evening = pd.Timestamp(f"{day} 17:00", tz="Europe/Berlin")
    times = pd.date_range(evening - pd.Timedelta(hours=8), periods=12 * 40, freq="5min")
    at_home = (times >= evening) & (times < evening + pd.Timedelta(hours=hours))
    trace = (
        gps_commuter().head(len(times)).assign(time=times.tz_convert("UTC"), lat=np.where(at_home, 48, 48.03))
    )
    night = analyse(trace, tz="Europe/Berlin").stays.iloc[1]
    assert (night.start.hour, night.end.hour, night.hours) == (17, 9, hours)
