import json
import zipfile

import pandas as pd
import pytest
from scipy.io import loadmat

import mobility
from mobility import MobilityError
from mobility.reports import exports


def read_places(out, format):
    match format:
        case "csv":
            return pd.read_csv(out / "places.csv", dtype={"user_id": str})
        case "xlsx":
            return pd.read_excel(out / "report.xlsx", "places", engine="calamine", dtype={"user_id": str})
        case "json":
            return pd.DataFrame(json.loads((out / "report.json").read_bytes())["places"])
        case "geojson":
            features = json.loads((out / "places.geojson").read_bytes())["features"]
            return pd.DataFrame(feature["properties"] for feature in features)
    places = pd.DataFrame(loadmat(out / "report.mat", simplify_cells=True)["places"])
    return places.map(lambda value: value.strip() if isinstance(value, str) else value)


@pytest.mark.parametrize("format", ["csv", "xlsx", "json", "geojson", "mat"])
def test_every_format_has_the_places_with_corrections_marked(gps, copy_of, out, format, monkeypatch):
    monkeypatch.setattr(exports, "ROWS_AT_ONCE", 3)
    result = copy_of(gps)
    mobility.correct(result, "ottoline", 2, name="Café", role="other")
    mobility.report(result, out, format=format)
    places = read_places(out, format)
    assert list(places.user_id) == list(gps.places.user_id)
    assert list(places.hours) == pytest.approx(list(gps.places.hours))
    marked = places.loc[places.corrected == 1, ["user_id", "place_id", "name", "role", "computed_role"]]
    assert marked.to_numpy().tolist() == [["ottoline", 2, "Café", "other", "work"]]


def test_csv_keeps_local_times_and_gives_offsets_in_seconds(gps, out):
    mobility.report(gps, out, format="csv")
    stays = pd.read_csv(out / "stays.csv", parse_dates=["start"])
    assert list(stays.start) == list(gps.stays.start)
    assert set(stays.utc_offset) == {-4 * 3600}


def test_geojson_puts_longitude_first(gps, out):
    assert mobility.report(gps, out, format="geojson").notes == []
    points = [
        each["geometry"]["coordinates"]
        for each in json.loads((out / "places.geojson").read_text())["features"]
    ]
    assert points == pytest.approx(gps.places[["lon", "lat"]].to_numpy(), abs=1e-6)


def test_geojson_invents_no_positions(study, out):
    (note,) = mobility.report(study, out, format="geojson").notes
    assert "without coordinates" in note
    assert {each["geometry"] for each in json.loads((out / "places.geojson").read_text())["features"]} == {
        None
    }


def test_formulas_stay_text_in_csv(awkward, out):
    mobility.report(awkward, out, format="csv")
    cells = {cell for path in out.glob("*.csv") for cell in pd.read_csv(path, dtype=str).stack().dropna()}
    assert {"'=1+1", "'=2+2", "'=3+3"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_formulas_stay_text_in_a_workbook(awkward, out):
    mobility.report(awkward, out, format="xlsx")
    with zipfile.ZipFile(out / "report.xlsx") as book:
        assert not [name for name in book.namelist() if b"</f>" in book.read(name)]
    assert set(read_places(out, "xlsx").user_id) == set(awkward.users.user_id)


@pytest.mark.parametrize("format", ["json", "geojson", "mat"])
def test_awkward_ids_come_back_as_they_were(awkward, out, format):
    mobility.report(awkward, out, format=format)
    assert list(read_places(out, format).user_id) == list(awkward.places.user_id)


@pytest.mark.parametrize(
    ("format", "limit"), [("xlsx", "exports.SHEET_ROWS"), ("mat", "mat_file.VARIABLE_BYTES")]
)
def test_too_much_for_a_format_is_refused_with_a_way_out(study, out, monkeypatch, format, limit):
    monkeypatch.setattr(f"mobility.reports.{limit}", 100)
    with pytest.raises(MobilityError, match="--user"):
        mobility.report(study, out, format=format)
    assert not out.exists()


def test_mat_has_the_records_as_matlab_expects_them(study, out):
    user = study.users.user_id[0]
    mobility.report(study, out, format="mat", users=[user])
    records, stored = (
        loadmat(out / "report.mat", simplify_cells=True)["records"],
        study.table("records", user),
    )
    assert {len(field) for field in records.values()} == {len(stored)}
    assert records["time"][0] == pytest.approx(stored.time[0].to_julian_date() - 1_721_058.5, abs=1e-6)
    for name in ("tower_index", "area", "cell"):
        assert records[name] == pytest.approx(stored[name].to_numpy(float), nan_ok=True)


@pytest.mark.parametrize("kind", ["towers", "calls", "gps", "stops"])
def test_etl_reads_the_mat_file_back(out, kind):
    first = mobility.analyse(mobility.simulate(people=2, days=10, kind=kind).records, tz="Europe/Paris")
    mobility.report(first, out, format="mat")
    again = mobility.analyse(out / "report.mat")
    for name in ("records", "users", "places", "members", "stays"):
        pd.testing.assert_frame_equal(again.table(name), first.table(name))


def test_simulated_people_stay_labelled_when_read_back(study, out):
    mobility.report(study, out, format="mat", users=study.users.user_id[0])
    assert mobility.analyse(out / "report.mat").manifest["simulated"]


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize("format", ["html", "csv", "json"])
def test_hardware_addresses_are_written_only_if_asked_for(study, out, format, asked):
    person = study.table("attributes").iloc[0]
    files = mobility.report(study, out, format=format, users=[person.user_id], hardware_ids=asked).files
    written = b"".join(path.read_bytes() for path in files)
    assert person.my_group.encode() in written
    assert any(address.encode() in written for address in (person.mac, person.my_mac)) == asked
