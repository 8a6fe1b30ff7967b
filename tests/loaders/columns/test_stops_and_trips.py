"""Rows that last: stops with an end or a duration, and the trips and calls that only look like them."""

import numpy as np
import pandas as pd
import pytest

from mobility.common.errors import MobilityError

DAYS = pd.date_range("2024-04-08", periods=14)
STARTS = pd.Series([day + pd.Timedelta(hours=hour) for day in DAYS for hour in (9, 17.5)])
MINUTES = pd.Series([480, 900] * len(DAYS))
ENDS = (STARTS + pd.to_timedelta(MINUTES, "min")).astype(str).tolist()
HERE, THERE = np.tile([48.85, 48.88], len(DAYS)), np.tile([48.88, 48.85], len(DAYS))


def stops(**columns):
    return pd.DataFrame({"start_time": STARTS.astype(str), "lat": HERE, "lon": 2.35, **columns})


@pytest.mark.parametrize(
    "names",
    [
        "lat end_lat",
        "start_lat end_lat",
        "origin_lat dest_lat",
        "lat1 lat2",
        "start_station_id end_station_id",
        "origin destination",
        "起点纬度 终点纬度",
    ],
)
def test_trips_are_refused(load, names):
    origin, destination = names.split()
    trips = pd.DataFrame({"start": STARTS, "end": ENDS, origin: HERE, destination: THERE})
    with pytest.raises(MobilityError, match=f"are trips.*'{destination}'.*'{origin}'"):
        load(trips)


def test_trips_stay_refused_whichever_end_is_chosen_until_overruled(load):
    trips = stops(end_time=ENDS, end_lat=THERE, end_lon=2.35)
    with pytest.raises(MobilityError, match="--column destination="):
        load(trips, columns={"lat": "end_lat", "lon": "end_lon"})
    assert load(trips, columns={"destination": ""}).rows["end"] == ENDS


def test_stops_and_calls_are_not_trips(load):
    assert load(stops(end_time=ENDS, end_lat=HERE + 0.0003, end_lon=2.35)).rows["end"] == ENDS
    assert load(stops(end_time=ENDS, origin=4155551234, destination=4155554321)).rows["end"] == ENDS


@pytest.mark.parametrize("names", [("from", "to"), ("timestamp", "left_at")])
def test_other_names_for_start_and_end(load, names):
    assert load(pd.DataFrame({names[0]: STARTS, names[1]: ENDS, "place": "a"})).rows["end"] == ENDS


def test_the_numbers_of_a_call_are_not_its_start_and_end(load):
    calls = pd.DataFrame({"from": 4155551234, "to": 4155554321, "time": STARTS, "tower": "a"})
    assert load(calls).columns == {"time": "time", "location_id": "tower"}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("duration_min", MINUTES),
        ("Dwell time (h)", MINUTES / 60),
        ("duration", MINUTES),
        ("duration", MINUTES * 60),
        ("duration", ["08:00:00", "15:00:00"] * len(DAYS)),
        ("duration", pd.to_timedelta(MINUTES, "min")),
    ],
)
def test_a_stop_ends_after_its_duration(load, name, values):
    assert load(stops(**{name: values})).rows["end"] == ENDS


def test_a_unit_that_cannot_be_told_is_asked_for(load):
    few = stops(dwell=MINUTES)[:2]
    with pytest.raises(MobilityError, match="unit of 'dwell'"):
        load(few)
    assert load(few, columns={"duration_unit": "min"}).rows["end"] == ENDS[:2]
    assert "end" not in load(few, columns={"duration": ""}).rows


@pytest.mark.parametrize("name", ["duration", "duration_s"])
@pytest.mark.parametrize("mean_gap_s", [600, 3600, 7200, 30_000, 200_000])
def test_the_duration_of_a_call_is_not_used(load, name, mean_gap_s):
    random = np.random.default_rng(mean_gap_s)
    times = 1_712_534_400 + random.exponential(mean_gap_s, 200).cumsum().astype(int)
    calls = pd.DataFrame({"start_time": times, name: random.exponential(120, 200).round(), "tower": "a"})
    assert load(calls).columns == {"start": "start_time", "location_id": "tower"}
