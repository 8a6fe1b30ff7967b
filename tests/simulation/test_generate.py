import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mobility import MobilityError, simulate
from mobility.common.geometry import distance_m
from mobility.evaluation.study import role_at
from mobility.simulation import KINDS, LIVES, generate

HOUR = pd.Timedelta(hours=1)


@pytest.fixture(scope="module")
def towers():
    return simulate(people=45, days=84, seed=1, coordinates=True)


@pytest.fixture(scope="module")
def hourly(towers):
    """Everyone's true role at each half past."""
    times = pd.DataFrame({"time": pd.date_range("2004-09-06 00:30", periods=84 * 24, freq="h")})
    moments = towers.people.merge(times, how="cross")
    return moments.assign(
        role=role_at(moments, towers.visits), hour=moments.time.dt.hour, weekday=moments.time.dt.day_of_week
    )


def places_of(simulation):
    return simulation.truth.drop_duplicates(["user_id", "place"]).merge(simulation.people)


def test_the_seed_decides_everything():
    first, again, other = (simulate(people=3, days=7, seed=seed).records for seed in (5, 5, 6))
    assert first.equals(again)
    assert not first.equals(other)


@settings(max_examples=15)
@given(
    people=st.integers(1, 16), days=st.integers(1, 20), seed=st.integers(0, 999), kind=st.sampled_from(KINDS)
)
def test_any_size_gives_an_orderly_timeline(people, days, seed, kind):
    simulation = simulate(people=people, days=days, seed=seed, kind=kind)
    visits, records = simulation.visits, simulation.records
    assert visits.user_id.nunique() == people
    assert (visits.end > visits.start).all()
    assert not (visits.groupby("user_id").start.shift(-1) < visits.end).any()
    times = records["start" if kind == "stops" else "time"]
    assert times.groupby(records.user_id).is_monotonic_increasing.all()
    assert times.between(visits.start.min(), visits.start.min() + days * 24 * HOUR).all()


def test_slices_hold_different_people(monkeypatch):
    monkeypatch.setattr(generate, "SLICE_SIZE", 96 * 7 * 2)
    simulation = simulate(people=5, days=7, seed=0)
    assert simulation.people.life.tolist() == list(LIVES[:5])
    assert simulation.people.user_id.is_unique
    assert not places_of(simulation).duplicated(["lat", "lon"]).any()


def test_each_life_has_its_number_of_homes_and_jobs(towers):
    places = places_of(towers)
    counts = pd.crosstab([places.life, places.user_id], places.role)
    unusual = {"no_job": [1, 0], "move": [2, 1], "two_homes": [2, 1], "new_job": [1, 2], "two_jobs": [1, 2]}
    for (life, _), row in counts.iterrows():
        assert row.tolist() == unusual.get(life, [1, 1]), life


def test_true_places_stand_out_in_the_true_timeline(towers):
    visits = towers.visits.assign(weekly=(towers.visits.end - towers.visits.start) / HOUR / 12)
    weekly = visits[visits.place != 9].groupby(["role", "user_id", "place"]).weekly.sum()  # 9 is the hotel
    assert weekly["home"].min() > 20
    assert weekly["work"].min() > 8
    assert weekly["other"].quantile(0.99) < 8


def test_a_move_or_new_job_ends_the_old_place(towers):
    places = places_of(towers).query(
        "(life == 'move' and role == 'home') or (life == 'new_job' and role == 'work')"
    )
    assert (places.groupby("user_id").last_seen.min() < places.groupby("user_id").first_seen.max()).all()


@pytest.mark.parametrize(
    ("when", "least", "most"),
    [
        ("life == 'office' and hour == 14 and weekday < 5", 0.7, 1),
        ("life == 'office' and hour == 3", 0, 0),
        ("life == 'night_shift' and hour == 3", 0.4, 0.75),
        ("life == 'night_shift' and hour == 13", 0, 0),
        ("life == 'rotating_shifts' and hour == 3", 0.1, 0.35),
        ("life == 'hybrid' and hour == 14 and weekday < 5", 0.3, 0.65),
        ("life == 'friday_weekend' and weekday in (4, 5)", 0, 0),
        ("life == 'friday_weekend' and hour == 14 and weekday == 6", 0.7, 1),
    ],
)
def test_lives_keep_their_hours_of_work(hourly, when, least, most):
    assert least <= (hourly.query(when).role == "work").mean() <= most


def test_a_phone_that_is_off_at_night_logs_nothing_then(towers):
    rows = towers.records.merge(towers.people)
    at_night = (rows.time.dt.hour == 3).groupby(rows.life).mean()
    assert at_night["phone_off"] < at_night["office"] / 10


def test_near_work_is_700_metres_away_with_towers_in_common(towers):
    for _, truth in towers.truth.merge(towers.people).query("life == 'near_work'").groupby("user_id"):
        home, work = (truth[truth.role == role].sort_values("share") for role in ("home", "work"))
        assert distance_m(*home[["lat", "lon"]].iloc[0], *work[["lat", "lon"]].iloc[0]) == pytest.approx(
            700, 0.03
        )
        assert set(home.tower) & set(work.tower)
        assert home.tower.iloc[-1] != work.tower.iloc[-1]


def test_a_place_has_two_to_eight_towers_whose_shares_make_one(towers):
    shares = towers.truth.drop_duplicates(["user_id", "place", "tower"]).groupby(["user_id", "place"]).share
    assert shares.size().between(2, 8).all()
    assert np.allclose(shares.sum(), 1, atol=0.001)


@pytest.mark.parametrize("kind", ["towers", "calls"])
def test_rows_at_a_true_place_use_its_towers(kind):
    simulation = simulate(people=15, days=28, seed=2, kind=kind)
    rows = simulation.records.assign(role=role_at(simulation.records, simulation.visits))
    key = ["user_id", "role", "location_id"]
    rows = rows.loc[rows.role.isin(["home", "work"]), key].dropna()
    assert len(rows.merge(simulation.truth[key].drop_duplicates())) == len(rows) > 1000


def test_phones_range_from_flapping_to_steady(towers):
    rows_a_day = towers.records.groupby("user_id").size() / 84
    assert rows_a_day.min() < 40
    assert rows_a_day.max() > 300


def test_areas_are_renumbered_and_a_distant_one_reuses_cell_ids(towers):
    sites = towers.records.dropna().drop_duplicates("location_id")
    assert sites.groupby(["cell", "lat"]).area.nunique().max() == 3
    assert (sites.groupby("cell").lat.max() - sites.groupby("cell").lat.min()).max() > 1
    steady = simulate(people=5, days=30, renumber=False, coordinates=True).records
    assert steady.groupby(["cell", "lat"]).area.nunique().max() == 1


def test_calls_come_five_a_day_in_bursts_and_mostly_awake():
    rows = simulate(people=100, days=28, kind="calls", lives="office").records
    assert len(rows) / 100 / 28 == pytest.approx(5, abs=0.4)
    assert (rows.groupby("user_id").time.diff() < HOUR / 4).mean() > 0.25
    assert 0 < rows.time.dt.hour.between(2, 4).mean() < 0.02


def test_gps_fixes_at_home_scatter_around_it():
    simulation = simulate(people=1, days=7, kind="gps")
    fixes, home = simulation.records, simulation.truth.iloc[0]
    fixes = fixes[role_at(fixes, simulation.visits) == "home"]
    assert 5 < np.median(distance_m(fixes.lat, fixes.lon, home.lat, home.lon)) < 40


def test_stops_carry_the_ids_of_the_truth():
    simulation = simulate(people=15, days=14, kind="stops")
    stops = simulation.records.rename(columns={"start": "time"})
    roles = stops.merge(simulation.truth, how="left").role.fillna("other")
    assert roles.tolist() == role_at(stops, simulation.visits).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"people": 0}, "at least 1 person"),
        ({"days": 10**6}, "not 1000000"),
        ({"seed": -1}, "not -1"),
        ({"kind": "wifi"}, "'wifi'"),
        ({"lives": ["pirate"]}, "pirate"),
        ({"per_day": 3}, "not to towers"),
        ({"kind": "calls", "per_day": 0}, "above 0"),
        ({"kind": "gps", "coordinates": False}, "coordinates"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(MobilityError, match=message):
        simulate(**options)
