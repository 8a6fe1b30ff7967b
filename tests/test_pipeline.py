import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mobility
from mobility import analyse
from tests.traces import METRE, assert_same_tables, at, commuter, fixes, gps_commuter, members_of, rows

KINDS = ["towers", "calls", "gps", "stops"]


@pytest.fixture(scope="module", params=KINDS)
def simulated(request):
    records = mobility.simulate(people=8, days=42, seed=3, kind=request.param).records
    return records, analyse(records)


def test_tables_open_with_pandas_and_have_their_public_columns(simulated):
    public = {
        "records": "user_id time utc_offset location_id tower_index area cell lat lon",
        "users": "user_id home_place work_place note",
        "places": "user_id place_id role confidence hours first_seen last_seen lat lon",
        "members": "user_id place_id location_id hours",
        "stays": "user_id place_id start end",
    }
    for name, columns in public.items():
        table = pd.read_parquet(simulated[1].folder / f"{name}.parquet")
        assert set(columns.split()) <= set(table)
        assert table.user_id.dtype == "str"


def test_every_input_row_is_accounted_for(simulated):
    records, result = simulated
    cleaning = result.manifest["cleaning"]
    assert cleaning["rows_read"] == len(records) == len(result.records) + sum(cleaning["dropped"].values())


def test_row_order_batch_size_and_threads_change_nothing(simulated, monkeypatch):
    records, result = simulated
    monkeypatch.setenv("MOBILITY_THREADS", "3")
    shuffled = records.sample(frac=1, random_state=0)
    other = analyse([shuffled[::2], shuffled[1::2]], batch_rows=len(records) // 5)
    assert len(other.manifest["first_user_of_part"]) > 2
    assert_same_tables(result, other)


def test_explaining_a_person_reproduces_the_stored_places(simulated):
    result = simulated[1]
    for user in result.users.user_id[:3]:
        again, stored = mobility.explain(result, user).tables["places"], result.table("places", user)
        pd.testing.assert_frame_equal(again, stored, check_dtype=False)


def test_the_spelling_of_ids_changes_nothing():
    records = mobility.simulate(people=6, days=42, seed=4, renumber=False).records[
        ["user_id", "time", "location_id"]
    ]
    records = records.drop_duplicates(["user_id", "time"]).astype({"location_id": "str"})
    spelled = [
        records.assign(location_id="t" + ids) for ids in (records.location_id, records.location_id.str[::-1])
    ]
    first, second = map(analyse, spelled)
    pd.testing.assert_frame_equal(first.stays, second.stays)
    pd.testing.assert_frame_equal(first.places, second.places)


def test_people_who_cannot_be_answered_get_a_reason_and_leave_the_others_alone():
    good = gps_commuter()
    hours = np.arange(0, 72, 1 / 12)
    restless, lone = (
        fixes(hours, 40 + hours * 30_000 * METRE, 11, user="never stops"),
        good.head(1).assign(user_id="one row"),
    )
    result = analyse(pd.concat([good, restless, lone]))
    unanswered = result.users.set_index("user_id").loc[["never stops", "one row"]]
    assert unanswered.home_place.isna().all()
    assert unanswered.note.notna().all()
    pd.testing.assert_frame_equal(result.table("places", "p"), analyse(good).places)


@pytest.mark.parametrize("trace", [commuter(), gps_commuter()], ids=["towers", "gps"])
def test_daytime_records_give_no_confident_home_at_the_office(trace):
    places = analyse(trace[trace.time.dt.hour.between(8, 18)]).places
    office = places.loc[places.first_seen.idxmax()]
    assert office.role != "home" or office.confidence < 0.5


def test_kinds_of_trace_can_be_mixed_in_one_run():
    result = analyse([commuter(), gps_commuter(user="q")])
    assert result.users.kind.tolist() == ["tower log", "gps"]
    assert members_of(result, "home") == [{"h1", "h2"}]
    assert result.users.work_place.notna().all()


sighting = st.tuples(
    st.sampled_from("pq"),
    st.floats(0, 300),
    st.sampled_from(["a", "b", "c", None]),
    st.sampled_from([None, 0, 50, 5000]),
)


@settings(max_examples=40)
@given(st.lists(sighting, min_size=1, max_size=40), st.booleans())
def test_any_rows_give_stays_that_are_in_order_and_add_up(sightings, are_stops):
    trace = pd.concat(
        [
            pd.DataFrame(sightings, columns=["user_id", "hour", "location_id", "north"]).astype(
                {"north": float}
            )
        ]
    )
    trace = trace.assign(time=at(trace.hour), lat=48 + trace.north * METRE, lon=11 + trace.north * 0).drop(
        columns=["hour", "north"]
    )
    if are_stops:
        trace = trace.rename(columns={"time": "start"}).assign(
            end=lambda stops: stops.start + pd.Timedelta(hours=3)
        )
    result = analyse([trace, rows((0, "a"))])
    stays = result.stays
    assert set(result.users.user_id) >= set(trace.user_id)
    assert (stays.end >= stays.start).all()
    assert not (stays.groupby("user_id").end.shift() > stays.start).any()
    np.testing.assert_allclose(stays.groupby(["user_id", "place_id"]).hours.sum(), result.places.hours)
    assert (result.users.home_place.notna() | result.users.note.notna()).all()
