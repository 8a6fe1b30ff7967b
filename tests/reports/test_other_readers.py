"""The exports, in programs that share no code with what wrote them."""

import codecs
import os
import shutil
import subprocess

import pandas as pd
import pytest
from scipy.io import loadmat

import mobility
from mobility.reports.mat_file import write_mat

TEXTS = ["plain", "Zoë", "09:00–17:00", "李雷", "", "home 🏠"]
ENVIRONMENT = os.environ | {"LC_ALL": "C.UTF-8"}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def in_octave(path, code):
    command = ["octave-cli", "--quiet", "--no-history", "--eval", f"load {path.name}; {code}"]
    done = subprocess.run(command, cwd=path.parent, env=ENVIRONMENT, capture_output=True, check=True)
    return done.stdout.decode().split("\n")[:-1]


def in_libreoffice(path, folder):
    """The cells as Calc holds them after opening the file."""
    options = ["--infilter=CSV:44,34,76"] * (path.suffix == ".csv")  # commas, quotes, UTF-8
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", *options]
    subprocess.run([*command, "--convert-to", "ods", "--outdir", folder, path], env=ENVIRONMENT, check=True)
    return pd.read_excel(folder / f"{path.stem}.ods", engine="calamine", dtype=str)


@pytest.fixture
def mat(tmp_path):
    table = pd.DataFrame({"text": TEXTS, "plain": [*"abcd", None, "long"], "number": range(6), "flag": True})
    write_mat([("t", table), ("none", table[:0])], tmp_path / "t.mat", "MATLAB 5.0 MAT-file")
    return tmp_path / "t.mat"


def test_scipy_reads_every_row_of_text(mat):
    table = loadmat(mat, simplify_cells=True)["t"]
    assert ["".join(text) for text in table["text"]] == TEXTS
    assert [text.strip() for text in table["plain"]] == [*"abcd", "", "long"]


@needs("octave-cli")
def test_octave_reads_every_row_of_text(mat):
    code = r"cellfun(@(s) puts([s 10]), [cellstr(t.text); cellstr(t.plain)]);"
    code += r"printf('%d\n', sum(t.number), islogical(t.flag), numel(none.number))"
    assert in_octave(mat, code) == [*TEXTS, *"abcd", "", "long", "15", "1", "0"]


@needs("octave-cli")
def test_octave_reads_a_report(awkward, out):
    mobility.report(awkward, out, format="mat")
    code = "cellfun(@(s) puts([s 10]), [cellstr(places.user_id); cellstr(places.evidence)]);"
    places = mobility.corrected(awkward).places
    assert in_octave(out / "report.mat", code) == [*places.user_id, *places.evidence.fillna("")]


@needs("soffice")
@pytest.mark.parametrize(("format", "name"), [("csv", "users.csv"), ("xlsx", "report.xlsx")])
def test_libreoffice_shows_ids_as_text(awkward, out, tmp_path, format, name):
    mobility.report(awkward, out, format=format)
    shown = in_libreoffice(out / name, tmp_path)["user_id"]
    assert list(shown.str.removeprefix("'")) == list(awkward.users.user_id)


def visits(user, location):
    times = pd.date_range("2024-03-01", periods=3, freq="h")
    return mobility.analyse(pd.DataFrame({"user_id": user, "time": times, "location_id": location}))


@pytest.mark.parametrize(
    ("user", "location", "altered"),
    [("007", "a", "007"), ("anna", "24127.02320", "24127.02320"), ("7", "24127.02321", None)],
)
def test_csv_has_a_byte_order_mark_and_a_note_on_ids_that_a_spreadsheet_alters(out, user, location, altered):
    written = mobility.report(visits(user, location), out, format="csv")
    assert all(path.read_bytes().startswith(codecs.BOM_UTF8) for path in written.files)
    assert [altered in note and "xlsx" in note for note in written.notes] == [True] * bool(altered)


@needs("soffice")
def test_the_workbook_that_the_note_points_to_keeps_those_ids(out, tmp_path):
    mobility.report(visits("007", "a"), out, format="xlsx")
    assert in_libreoffice(out / "report.xlsx", tmp_path)["user_id"].tolist() == ["007"]
