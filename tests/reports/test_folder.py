import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mobility
from mobility import MobilityError
from mobility.common.ledger import LEDGER
from mobility.reports import FORMATS
from mobility.reports.folder import page_name, write_files


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@given(
    st.sets(
        st.text("aA./\\:*? <é\0-", max_size=3) | st.sampled_from(["x" * 300, "x" * 301, "CON"]), max_size=20
    )
)
def test_page_names_are_short_plain_and_distinct_whatever_the_case(users):
    names = {page_name(user).casefold() for user in users}
    assert len(names) == len(users)
    assert all(len(name.encode()) < 160 and not set(name) & set("/\\:*? <\0") for name in names)


@pytest.mark.parametrize("user", ["李明", "Ольга", "हिन्दी", "Zoë"])
def test_an_id_in_any_script_stays_readable(user):
    assert page_name(user).startswith(f"person-{user}.")


def test_every_awkward_id_has_its_own_page_inside_the_folder(awkward, out):
    mobility.report(awkward, out)
    assert {path.parent for path in contents(out.parent)} == {out}
    assert len({path.name.casefold() for path in out.glob("*.html")}) == len(awkward.users) + 1


def test_an_earlier_report_is_replaced_and_other_files_are_kept(gps, copy_of, out):
    result = copy_of(gps)
    mobility.report(result, out, format="csv")
    (out / "mine.csv").write_text("mine")
    mobility.correct(result, "ottoline", 1, name="The mill")
    mobility.report(result, out, format="csv")
    assert "The mill" in (out / "places.csv").read_text()
    assert (out / "mine.csv").read_text() == "mine"


@pytest.mark.parametrize("reported_before", [False, True])
def test_a_file_that_the_user_wrote_or_edited_is_not_replaced(gps, out, reported_before):
    out.mkdir()
    if reported_before:
        mobility.report(gps, out, format="csv")
    (out / "stays.csv").write_text("my notes")
    before = contents(out)
    with pytest.raises(MobilityError, match=r"stays\.csv is in the way"):
        mobility.report(gps, out, format="csv")
    assert contents(out) == before


def test_an_export_that_became_an_input_is_not_replaced(gps, out):
    mobility.report(gps, out, format="mat")
    again = mobility.analyse(out / "report.mat")
    with pytest.raises(MobilityError, match="input"):
        mobility.report(again, out, format="mat", users="ottoline")


@pytest.mark.parametrize(
    "inside", ["records.parquet", "records.parquet/a/b", ".mobility/ready", "manifest.json"]
)
def test_a_result_is_not_written_into(gps, copy_of, inside):
    result = copy_of(gps)
    before = contents(result.folder)
    with pytest.raises(MobilityError, match="--out"):
        mobility.report(result, result.folder / inside, format="csv")
    assert contents(result.folder) == before


def test_reports_can_lie_beside_the_result(gps, copy_of):
    result = copy_of(gps)
    before = contents(result.folder)
    for format in FORMATS:
        mobility.report(result, result.folder, format=format)
    assert before.items() < contents(result.folder).items()


def test_an_interruption_leaves_the_earlier_report_whole(gps, out):
    def interrupt(doing, done, total):
        if done == 3:
            raise KeyboardInterrupt

    mobility.report(gps, out, format="csv", users="ottoline")
    before = contents(out)
    with pytest.raises(KeyboardInterrupt):
        mobility.report(gps, out, format="csv", progress=interrupt)
    assert contents(out) == before


def test_a_report_never_mixes_two_runs(gps, copy_of, out):
    result = copy_of(gps)

    def run_again(doing, done, total):
        if done == 1:
            mobility.etl(gps.table("records", "ottoline"), result.folder)

    with pytest.raises(MobilityError, match="new run"):
        mobility.report(result, out, format="csv", progress=run_again)
    assert not out.exists()


@pytest.mark.parametrize("pseudonymised_first", [False, True])
def test_named_and_pseudonymised_reports_do_not_share_a_folder(gps, out, pseudonymised_first):
    mobility.report(gps, out, format="csv", pseudonymise=pseudonymised_first)
    before = contents(out)
    with pytest.raises(MobilityError, match="named"):
        mobility.report(gps, out, format="json", pseudonymise=not pseudonymised_first)
    assert contents(out) == before


def test_a_named_page_that_was_put_there_by_hand_is_noticed(gps, out):
    (out / "old").mkdir(parents=True)
    (out / "old/copy.HTML").write_text("<h1>Person ottoline</h1>")
    with pytest.raises(MobilityError, match="named"):
        mobility.report(gps, out, pseudonymise=True)


def test_pseudonyms_of_a_new_run_may_replace_the_old_ones_but_not_join_them(gps, out):
    mobility.report(gps, out, format="csv", pseudonymise=True)
    again = mobility.analyse(gps.records)
    with pytest.raises(MobilityError, match="another run"):
        mobility.report(again, out, format="json", pseudonymise=True)
    mobility.report(again, out, format="csv", pseudonymise=True)
    assert mobility.report(again, out, format="json", pseudonymise=True).files == [out / "report.json"]


@pytest.mark.parametrize("format", ["html", "csv"])
@pytest.mark.parametrize("earlier", [None, "ottoline"])
def test_a_report_on_one_person_neither_joins_nor_replaces_one_on_others(gps, out, earlier, format):
    mobility.report(gps, out, format="csv", users=earlier)
    before = contents(out)
    with pytest.raises(MobilityError, match="report on other people"):
        mobility.report(gps, out, format=format, users="perpetua")
    assert contents(out) == before


def test_formats_of_one_report_lie_together_and_a_new_run_replaces_them_all(gps, out):
    mobility.report(gps, out)
    mobility.report(gps, out, format="json")
    assert {"person-zebedee.html", "report.json"} <= {path.name for path in out.iterdir()}
    (out / "mine.txt").write_text("mine")
    written = mobility.report(mobility.analyse(gps.table("records", "ottoline")), out)
    assert written.notes == ["Removed the rest of the earlier report: 3 files, such as person-perpetua.html."]
    assert set(contents(out)) == {*written.files, out / "mine.txt", out / LEDGER}
    assert not [path for path, content in contents(out).items() if b"zebedee" in content]


def test_a_report_does_not_remove_output_of_another_kind(gps, out):
    write_files(out, {"daily.csv": Path.touch}, pseudonyms="", progress=print, people="measures", run="1")
    with pytest.raises(MobilityError, match="another kind"):
        mobility.report(gps, out, format="csv")
    assert (out / "daily.csv").exists()


def test_an_edited_file_of_an_outdated_report_is_not_deleted(gps, out):
    mobility.report(gps, out, format="json", users="ottoline")
    (out / "report.json").write_text("my notes")
    with pytest.raises(MobilityError, match=r"report\.json is in the way"):
        mobility.report(gps, out, format="csv")
    assert (out / "report.json").read_text() == "my notes"


def test_a_report_of_the_first_release_is_replaced_whole(gps, out):
    out.mkdir()
    (out / "person-gone.html").write_text("a page")
    (out / LEDGER).write_text(json.dumps({hashlib.sha256(b"a page").hexdigest(): ""}))
    mobility.report(gps, out, format="json")
    assert {path.name for path in out.iterdir()} == {"report.json", LEDGER}


def test_what_a_killed_report_left_is_removed_by_the_next(gps, out):
    script = (
        "import os, sys, mobility\n"
        "mobility.report(*sys.argv[1:], format='csv', progress=lambda _, done, n: done == 3 and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script, gps.folder, out]).returncode == 9
    assert b"perpetua" in b"".join(contents(out).values())
    mobility.report(gps, out, format="csv", users="ottoline")
    assert b"perpetua" not in b"".join(contents(out).values())


def test_the_draft_of_a_running_report_is_left_alone(gps, out):
    def second_report(doing, done, total):
        with pytest.raises(MobilityError, match="Another run"):
            mobility.report(gps, out, format="csv")

    assert mobility.report(gps, out, format="json", progress=second_report).files[0].exists()
