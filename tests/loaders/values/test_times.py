from datetime import datetime, timedelta, timezone

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mobility.common.errors import MobilityError
from mobility.loaders.formats import delimited
from mobility.loaders.values.times import DAY_FIRST, TimeStyle, to_times


@pytest.fixture
def trace(write):
    def save(*times, header="time", name="trace.csv"):
        return write(f"uid;{header};tower\n" + "".join(f"a;{time};T1\n" for time in times), name)

    return save


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14T20:30:00",
        "2024-03-14 20:30",
        " 2024-3-14  20:30:00.250 ",
        "2024/03/14 20:30",
        "14/03/2024 20:30",
        "3/14/24 8:30 PM",
        "3/14/2024, 8:30:00\u202fp.m.",
        "14.03.2024 20:30",
        "14.03.2024 20.30",
        "14-Mar-2024 20:30:00",
        "March 14, 2024 8:30pm",
        "Thu Mar 14 20:30:00 2024",
        "Thu Mar 14 20:30:00 EDT 2024",
        "2024:03:14 20:30:00",
        "20240314203000",
        "202403142030",
        "20240314T203000",
        "45365.854166667",
        "45365,854166667",
        "739325.854166667",
    ],
)
def test_local_times(load, trace, written):
    assert load(trace(written)).local()["time"] == ["2024-03-14 20:30:00"]


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-15T00:30:00Z",
        "2024-03-15 00:30:00 UTC",
        "2024-03-15 00:30:00+00:00",
        "2024-03-15 00:30:00+00",
        "Fri, 15 Mar 2024 00:30:00 GMT",
        "Fri Mar 15 00:30:00 +0000 2024",
        "1710462600",
        "1710462600.5",
        "1,710,462,600",
        "1 710 462 600",
        "1710462600000",
        "1710462600000000000",
    ],
)
def test_utc_needs_a_zone(load, trace, written):
    loaded = load(trace(written))
    assert loaded.local("America/New_York")["time"] == ["2024-03-14 20:30:00"]
    with pytest.raises(MobilityError, match="--tz"):
        loaded.local()


@pytest.mark.parametrize("zone", ["+05:30", "+0530", " +05:30", " GMT+5:30", "+05:30[Asia/Kolkata]"])
def test_a_time_with_an_offset_is_local_at_that_offset(load, trace, zone):
    rows = load(trace(f"2024-03-14T20:30:00{zone}")).local("America/New_York")
    assert (rows["time"], rows["utc_offset"]) == (["2024-03-14 20:30:00"], [19_800])


def test_a_column_named_utc_is_utc(load, trace):
    rows = load(trace("2024-03-15 00:30", header="Time (UTC)")).local("Europe/Paris")
    assert rows["time"] == ["2024-03-15 01:30:00"]


@pytest.mark.parametrize("offset", ["-4", "-240", "-14400", "-04:00", "-0400", "-1 days +20:00:00"])
@pytest.mark.parametrize("time", ["1710462600", "2024-03-14 20:30"])
def test_an_offset_column(load, trace, time, offset):
    rows = load(trace(f"{time};{offset}", header="time;utc_offset")).local()
    assert (rows["time"], rows["utc_offset"]) == (["2024-03-14 20:30:00"], [-14_400])


@pytest.mark.parametrize(
    "written",
    ["2024-03-14;20:30", "2024-03-14 00:00:00;20:30", "14/3/24;30/12/1899 20:30:00", "20240314;8:30 PM"],
)
def test_date_and_time_in_two_columns(load, trace, written):
    assert load(trace(written, header="Date;Time")).rows["time"] == ["2024-03-14 20:30:00"]


def test_a_stop_given_by_clock_times_may_pass_midnight(load, trace):
    assert load(trace("2024-03-14;20:30;07:00", header="date;start;end")).rows["end"] == [
        "2024-03-15 07:00:00"
    ]


def test_a_stop_with_a_date_for_each_end(load, trace):
    stop = trace(
        "2024-03-14 00:00;20:30;2024-03-17 00:00;07:00", header="Start Date;Start Time;End Date;End Time"
    )
    assert (load(stop).rows["time"], load(stop).rows["end"]) == (
        ["2024-03-14 20:30:00"],
        ["2024-03-17 07:00:00"],
    )


def test_the_whole_column_settles_what_one_value_cannot(load, trace, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 20_000)
    assert (
        load(trace(*["01/02/2024 08:00"] * 3000, "13/02/2024 08:00")).rows["time"][0] == "2024-02-01 08:00:00"
    )
    assert (
        load(trace(*["01/02/2024 08:00"] * 3000, "02/13/2024 08:00")).rows["time"][0] == "2024-01-02 08:00:00"
    )
    london = load(trace(*["2024-01-05 08:00+00:00"] * 3000, "2024-07-05 08:00+01:00")).local()
    assert london["utc_offset"][-2:] == [0, 3600]


def test_a_daily_file_takes_the_date_order_of_its_neighbours(load, trace):
    days = trace("01/02/2024 08:00", name="1.csv"), trace("13/02/2024 08:00", name="13.csv")
    assert load(*days).rows["time"] == ["2024-02-01 08:00:00", "2024-02-13 08:00:00"]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["01/02/2024 08:00", "03/02/2024 08:00"], "'01/02/2024' could be day first or month first"),
        (["13/02/2024 08:00", "02/14/2024 08:00"], r"day first \(13/02/2024.*month first \(02/14/2024"),
        (["2024-03-01", "2024-03-02"], "dates without a time of day"),
        (["45365", "45366"], "dates without a time of day"),
        (["08:00", "09:00"], "times of day without a date"),
        (["2403140830", "2403140915"], "a year of two digits"),
        (["0", "600"], "neither dates with times"),
    ],
)
def test_times_that_cannot_be_settled_are_refused_with_the_cause(load, trace, times, cause):
    with pytest.raises(MobilityError, match=cause):
        load(trace(*times))


@pytest.mark.parametrize(
    "bad",
    [
        "",
        "soon",
        "2024-02-30 08:00",
        "2024-03-01 25:00",
        "1 Mar 2024 24:30",
        "20240301086000",
        "0001-01-01 00:00",
        "08:00",
        "-1",
    ],
)
def test_an_unreadable_time_is_counted_with_its_line(load, trace, bad):
    loaded = load(trace("2024-03-01 08:00", bad, "14 Mar 2024 09:00"))
    assert loaded.rows["time"] == ["2024-03-01 08:00:00", "2024-03-14 09:00:00"]
    assert loaded.rejected == {"time missing or unreadable": 1}
    assert "line 3:" in loaded.remarks


def test_typed_times_keep_their_zone(load):
    moments = pd.to_datetime(["2024-11-03 05:30Z", "2024-11-03 06:30Z"])
    mixed = [datetime(2024, 11, 3, 1, 30, tzinfo=timezone(timedelta(hours=hours))) for hours in (-4, -5)]
    for times in (moments, moments.tz_convert("America/New_York"), mixed):
        rows = load(pd.DataFrame({"time": times, "tower": "T1"})).local("America/New_York")
        assert (rows["time"], rows["utc_offset"]) == (["2024-11-03 01:30:00"] * 2, [-14_400, -18_000])


@pytest.mark.parametrize(
    "stop", ["2024-03-01 08:00+01:00;2024-03-01T09:00Z", "2024-03-01T07:00Z;2024-03-01 10:00+01:00"]
)
def test_the_two_ends_of_a_stop_may_be_written_differently(load, trace, stop):
    rows = load(trace(stop, header="start;end")).local("Europe/Paris")
    assert (rows["time"], rows["end"]) == (["2024-03-01 08:00:00"], ["2024-03-01 10:00:00"])


FORMS = [
    "%d/%m/%Y %H:%M:%S",
    "%d.%m.%Y %H:%M:%S.%f",
    "%d %b %Y %I:%M:%S %p",
    "%a %b %d %H:%M:%S %Y",
    "%Y:%m:%d %H:%M:%S",
    "%d/%b/%Y:%H:%M:%S +05:30",
    "%Y%m%dT%H:%M:%S-03:30",
    "%Y%m%d%H%M%S",
]


@given(st.lists(st.tuples(st.datetimes(datetime(1990, 1, 1), datetime(2040, 1, 1)), st.sampled_from(FORMS))))
def test_every_minute_and_second_is_kept_in_every_written_form(moments):
    text = pa.array(["passed over", *(moment.strftime(form) for moment, form in moments)])[1:]
    times = to_times(text, TimeStyle(DAY_FIRST))
    assert times.valid.all()
    assert times.seconds.astype("datetime64[s]").tolist() == [
        each.replace(microsecond=0) for each, _ in moments
    ]
