"""A column that changes another's meaning is applied, or stops the run."""

import numpy as np
import pandas as pd
import pytest

import mobility
from mobility.common.errors import MobilityError

TIMES = pd.Series(pd.date_range("2024-04-08 00:00:27", periods=1500, freq="20min"))
WRITTEN = TIMES.astype(str).tolist()
UNIX = (TIMES - pd.Timestamp("1970-01-01 02:00")).dt.total_seconds().astype(int)  # of those times in France


def in_lyon(**columns):
    return pd.DataFrame(columns).assign(user_id="a", lat=45.77, lon=4.8)


def test_am_and_pm_in_their_own_column(load):
    clock, half = TIMES.dt.strftime("%Y-%m-%d %I:%M:%S"), TIMES.dt.strftime("%p")
    assert load(in_lyon(time=clock, x=half)).rows["time"] == WRITTEN
    assert load(in_lyon(time=WRITTEN, shift=half[::-1].tolist())).rows["time"] == WRITTEN
    with pytest.raises(MobilityError, match=r"every hour in 'time' is from 1 to 12.*am_pm=NAME"):
        load(in_lyon(time=clock, x=half.map({"AM": "vorm.", "PM": "nachm."})))


def test_a_stop_needs_am_or_pm_for_each_end(load):
    stop = in_lyon(start=["2024-04-08 09:00"], a="AM", end="2024-04-08 05:00", b="PM")
    assert load(stop).rows["end"] == ["2024-04-08 17:00:00"]
    with pytest.raises(MobilityError, match="'a' says AM or PM"):
        load(stop.drop(columns="b"))


@pytest.mark.parametrize("names", [("lat_dir", "lon_dir"), ("N/S", "E/W"), ("a", "b")])
def test_hemispheres_in_their_own_columns(load, names):
    rows = load(
        pd.DataFrame({"time": WRITTEN[:1], "lat": 33.4, names[0]: "S", "lon": 70.6, names[1]: "W"})
    ).rows
    assert (rows["lat"], rows["lon"]) == ([-33.4], [-70.6])


def test_a_row_without_its_am_or_its_hemisphere_is_counted_and_not_guessed(load):
    trace = in_lyon(time=WRITTEN[3:33], x=["?", *["AM"] * 29], lon_dir=["W", "", *["W"] * 28])
    assert load(trace).rejected == {"time missing or unreadable": 1, "coordinates unreadable": 1}


def test_letters_that_may_be_no_hemisphere(load):
    assert load(in_lyon(time=WRITTEN[:1]).assign(source="W")).rows["lon"] == [4.8]
    with pytest.raises(MobilityError, match="'lon_dir' seems to be a hemisphere"):
        load(in_lyon(time=WRITTEN[:1], lon_dir="O"))


@pytest.mark.parametrize(("area", "tower"), [("code", "cell_id"), ("lac", "tower"), ("lac_no", "cell_id")])
def test_an_unused_column_that_tells_towers_apart_is_asked_about(load, area, tower):
    trace = pd.DataFrame(
        {"user_id": "a", "time": TIMES, area: np.where(TIMES.dt.hour < 9, 4101, 4102), tower: 7}
    )
    with pytest.raises(MobilityError, match=f"--column area={area} --column cell={tower}"):
        load(trace)
    assert set(load(trace, columns={"area": area, "cell": tower}).rows["location_id"]) == {
        "4101.00007",
        "4102.00007",
    }
    assert set(load(trace, columns={"area": ""}).rows["location_id"]) == {"7"}
    assert set(load(trace.assign(**{area: 4101})).rows["location_id"]) == {"7"}


def test_towers_named_by_area_and_cell_with_a_dash(load):
    towers = pd.DataFrame({"laci": ["4101-701", "4102-701"], "lat": [30.0, 31.0], "lon": 104.0})
    assert load(pd.DataFrame({"time": WRITTEN[:1], "lac": 4102, "ci": 701}), towers=towers).rows["lat"] == [
        31.0
    ]


@pytest.mark.parametrize("zone", [120, 7_200_000, "+02:00", "GMT+2", "Europe/Paris"])
def test_a_column_of_zones_is_applied(load, zone):
    assert load(pd.DataFrame({"time": UNIX, "tower": "a", "timezone": zone})).rows["time"] == WRITTEN


def test_a_column_that_says_utc_is_applied_and_one_of_other_offsets_is_not(load):
    in_utc = (TIMES - pd.Timedelta(hours=2)).astype(str)
    assert load(in_lyon(time=in_utc, timezone="UTC")).local()["time"] == WRITTEN
    assert load(in_lyon(time=UNIX, offset=np.arange(len(UNIX)))).local()["time"] == WRITTEN


def test_an_offset_that_counts_westwards_is_turned(load):
    loaded = load(in_lyon(time=UNIX, timezone_offset=-120))
    assert (loaded.rows["time"], set(loaded.rows["utc_offset"])) == (WRITTEN, {7200})
    assert "'timezone_offset' counts westwards" in loaded.remarks


@pytest.mark.parametrize("name", ["tz_offset", "time"])
def test_an_offset_far_from_that_of_the_coordinates_is_asked_about(load, name):
    on_the_server = (TIMES + pd.Timedelta(hours=6)).astype(str)
    trace = in_lyon(time=UNIX, tz_offset=8) if name == "tz_offset" else in_lyon(time=on_the_server + "+08:00")
    with pytest.raises(MobilityError, match=rf"'{name}' is \+8 hours from UTC.* are \+2"):
        load(trace)
    assert load(trace, columns={"utc_offset": ""}).local()["time"] == WRITTEN
    assert load(trace, columns={"utc_offset": name}).local()["time"] == on_the_server.tolist()


@pytest.mark.parametrize("form", ["%y/%m/%d", "%y-%m-%d", "%y.%m.%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"])
def test_the_order_of_a_short_date_follows_from_the_span(load, form):
    assert load(in_lyon(time=TIMES.dt.strftime(f"{form} %H:%M:%S"))).rows["time"] == WRITTEN


def test_daily_files_settle_the_year_first_together(load, write, tmp_path):
    for day in range(10, 14):
        write(f"user,time,tower\na,24/04/{day} 08:00,T\n", f"{day}.csv")
    assert load(tmp_path).rows["time"] == [f"2024-04-{day} 08:00:00" for day in range(10, 14)]


def test_dotted_dates_that_would_lie_months_apart_are_asked_about(load):
    trace = in_lyon(time=TIMES.dt.strftime("%m.%d.%Y %H:%M:%S"))
    with pytest.raises(MobilityError, match="date_order=month-first"):
        load(trace)
    assert load(trace, columns={"date_order": "month-first"}).rows["time"] == WRITTEN


@pytest.mark.parametrize(("form", "length"), [("%H%M%S", 19), ("%H%M", 16)])
@pytest.mark.parametrize("kind", [int, str])
def test_a_time_of_day_in_digits(load, form, length, kind):
    digits = TIMES.dt.strftime(form).astype(int).astype(kind)
    times = load(in_lyon(DAYS=TIMES.dt.strftime("%Y%m%d").astype(kind), TIMES=digits)).rows["time"]
    assert [time[:length] for time in times] == [time[:length] for time in WRITTEN]


def test_digits_just_after_midnight_are_not_taken_for_hours_and_minutes(load):
    assert load(in_lyon(date=20240408, time=[830] * 2500 + [83000])).rows["time"][0] == "2024-04-08 00:08:30"


def test_gpx_times_are_in_utc_without_a_z(load, write):
    gpx = '<gpx><trk><trkpt lat="35.6" lon="139.6"><time>2024-04-08T00:00:00</time></trkpt></trk></gpx>'
    assert load(write(gpx, "track.gpx")).local()["time"] == ["2024-04-08 09:00:00"]


def commute(lon, hours_out):
    out = TIMES.dt.hour.isin(hours_out) & (TIMES.dt.day_of_week < 5)
    return pd.DataFrame({"time": TIMES, "lat": -32 + 0.05 * out, "lon": lon})


def test_unmarked_utc_gets_a_remark_and_an_option():
    def shifted(result):
        return any("looks shifted" in remark for remark in result.manifest["cleaning"]["remarks"])

    in_perth = commute(115.9, range(1, 9))
    assert shifted(mobility.analyse(in_perth))
    result = mobility.analyse(in_perth, utc=True)
    assert not shifted(result) and result.users.work_arrival_hour[0] == pytest.approx(9, abs=0.4)
    assert not shifted(mobility.analyse(commute(115.9, range(9, 17))))
    assert not shifted(mobility.analyse(commute(18.5, range(1, 9))))  # where UTC would not explain it


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [("a.kml", "<kml/>", "KML"), ("a.rec", "x\t*\t{}", "OwnTracks"), ("a.txt", "<?xml version", "XML")],
)
def test_a_format_that_is_not_read_is_named(load, write, name, content, format):
    path = write(content, name)
    for given in (path, path.parent):
        with pytest.raises(MobilityError, match=rf"does not read \({format}"):
            load(given)


@pytest.mark.parametrize(
    ("name", "offset"),
    [
        ("Date Time, GMT+02:00", 7200),
        ("Time (UTC+2)", 7200),
        ("time (UTC-0700)", -25200),
        ("time utc+5.5", 19800),
        ("Time (+05:45)", 20700),
    ],
)
def test_an_offset_in_the_name_of_the_time(load, name, offset):
    rows = load(pd.DataFrame({name: WRITTEN, "tower": "a"})).rows
    assert (rows["time"], set(rows["utc_offset"]), "is_utc" in rows) == (WRITTEN, {offset}, False)


def test_an_offset_of_zero_in_the_name_is_utc(load):
    in_utc = (TIMES - pd.Timedelta(hours=2)).astype(str)
    assert load(in_lyon(**{"Time (GMT+00:00)": in_utc})).local()["time"] == WRITTEN


@pytest.mark.parametrize(
    ("name", "metres"), [("Accuracy (ft)", 304.8), ("acc_mm", 1), ("accuracy [m]", 1000)]
)
def test_the_unit_of_the_accuracy(load, name, metres):
    assert load(in_lyon(time=WRITTEN[:1], **{name: 1000})).rows["accuracy_m"] == [pytest.approx(metres)]


def test_radians_in_a_trace_and_in_a_table_of_towers(load):
    towers = pd.DataFrame({"tower": ["a"], "lat (rad)": np.radians(45.77), "lon_rad": np.radians(4.8)})
    trace = towers.assign(time=WRITTEN[0])
    for loaded in (load(trace), load(trace[["time", "tower"]], towers=towers)):
        assert loaded.rows["lat"] + loaded.rows["lon"] == pytest.approx([45.77, 4.8])


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        ("coordinates", "[4.8, 45.77]"),
        ("coordinates", "(45.77, 4.8)"),
        ("latlng", "[45.77, 4.8]"),
        ("lonlat", "4.8,45.77"),
    ],
)
def test_the_order_of_a_pair(load, name, pair):
    rows = load(pd.DataFrame({"time": WRITTEN[:1], name: pair}), columns={"point": name}).rows
    assert (rows["lat"], rows["lon"]) == ([45.77], [4.8])


def test_square_brackets_under_a_vague_name_are_asked_about(load):
    with pytest.raises(MobilityError, match="'location' has pairs in square brackets"):
        load(pd.DataFrame({"time": WRITTEN[:1], "location": "[45.77, 4.8]"}))


def test_seconds_since_2001_are_asked_about(load):
    trace = in_lyon(time=UNIX - 978_307_200)
    with pytest.raises(MobilityError, match=r"1993 as Unix time, or in 2024.*epoch=2001"):
        load(trace)
    assert load(trace, columns={"epoch": "2001"}).local()["time"] == WRITTEN
    assert load(trace, columns={"epoch": "1970"}).rows["time"][0].startswith("1993")


def test_a_date_in_three_columns(load):
    parts = {part: getattr(TIMES.dt, part) for part in ("year", "month", "day", "hour", "minute")}
    assert load(in_lyon(**parts)).rows["time"] == [f"{time[:16]}:00" for time in WRITTEN]


def test_messages_name_the_spreadsheet_or_the_encoding(load, write):
    with pytest.raises(MobilityError, match="'time' has lost its last digits in a spreadsheet"):
        load(write("time,tower\n1.71253E+12,a\n"))
    german = write("Zeit;Breitengrad;Längengrad\n2024-04-08 08:00;48,8;2,3\n", encoding="cp1252")
    with pytest.raises(MobilityError, match=r"read as cp874.*--encoding"):
        load(german, encoding="cp874")


@pytest.mark.parametrize("name", ["participant", "participant_id", "app_user_id"])
def test_a_device_beside_a_person_is_the_device(load, name):
    trace = pd.DataFrame({name: "anna", "device_id": ["old", "new"], "time": WRITTEN[:2], "tower": "a"})
    columns = load(trace).columns
    assert (columns["user_id"], columns["device"]) == (name, "device_id")
