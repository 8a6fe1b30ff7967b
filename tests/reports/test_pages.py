import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import mobility
from mobility.reports import person_report
from mobility.reports.folder import page_name


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        executable = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(executable).exists():
            pytest.skip("Chromium is not installed: run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails on any console error, dialog, or request that leaves the folder."""
    page, faults = browser.new_page(viewport={"width": 800, "height": 900}), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda sent: sent.url.startswith(("file:", "data:", "blob:")) or faults.append(sent.url)
    )

    def open_file(path):
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        assert page.evaluate("document.documentElement.scrollWidth") <= 800
        return page

    yield open_file
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def study_pages(study, tmp_path_factory):
    return mobility.report(study, tmp_path_factory.mktemp("pages")).files[0].parent


def test_the_index_shows_the_cohort_and_finds_sorts_and_links_people(study, study_pages, visit):
    page = visit(study_pages / "index.html")
    assert {"Shared areas", "From home to work", "Types of day"} <= set(page.locator("h2").all_inner_texts())
    shown, ids = page.locator("#people tbody tr:visible th"), sorted(study.users.user_id, key=int)
    assert shown.all_inner_texts() == ids
    page.get_by_role("button", name="Observed").press("Enter")
    assert shown.first.inner_text() == study.users.user_id[study.users.coverage.idxmin()]
    page.get_by_role("searchbox").fill(ids[-1])
    assert shown.all_inner_texts() == ids[-1:]
    shown.get_by_role("link").click()
    assert page.locator("h1").inner_text() == f"Person {ids[-1]}"


def test_a_page_gives_the_evidence_the_figures_and_the_settings(study, study_pages, visit):
    home = study.places[study.places.role == "home"].iloc[0]
    page = visit(study_pages / page_name(home.user_id))
    for text in (home.evidence, "Not geographic", "Simulated data", "secret-study.mat", "kmeans"):
        assert text in page.inner_text("body")
    assert page.locator(".plot .main-svg:first-child:visible").count() == 3
    page.emulate_media(media="print")
    assert (page.locator("img:visible").count(), page.locator(".plot:visible").count()) == (3, 0)


def test_a_folder_shares_one_copy_of_plotly(study_pages):
    assert [path.name for path in study_pages.iterdir() if path.stat().st_size > 500_000] == ["plotly.min.js"]


def test_a_downloaded_page_needs_no_other_file(gps, tmp_path, visit):
    name, html = person_report(gps, "ottoline")
    (tmp_path / name).write_text(html, "utf-8")
    page = visit(tmp_path / name)
    assert "Geographic" in page.inner_text("body")
    assert page.locator("main a[href]").count() == 0


def test_a_pseudonymised_page_has_no_geographic_map(gps, out, visit):
    page = visit(mobility.report(gps, out, users="ottoline", pseudonymise=True).files[-1])
    assert "Not geographic" in page.inner_text("body")


def test_a_person_with_one_row_gets_a_page_with_the_reason(gps, out, visit):
    page = visit(mobility.report(gps, out, users="zebedee").files[-1])
    assert gps.table("users", "zebedee").note.item() in page.inner_text(".summary")


def test_names_stay_text(awkward, out, visit):
    mobility.report(awkward, out)
    page = visit(out / "index.html")
    assert set(page.locator("tbody a").all_text_contents()) == set(awkward.users.user_id)
    page = visit(out / page_name("<script>alert(1)</script>"))
    assert page.inner_text("h1") == "Person <script>alert(1)</script>"
    assert page.locator(".card h2").first.inner_text() == "Home: <script>alert(2)</script> corrected"
    assert "</script><img src=x>" in page.inner_text("table")
    assert "Home: <script>" in page.locator(".plot").first.text_content()
