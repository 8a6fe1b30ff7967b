import shutil

import pandas as pd
import pytest

import mobility
from dashboards.options import Options
from dashboards.server import Server
from tests.corrections.test_corrections import stops

ODD_NAMES = ["<script>alert(1)</script>", "=1+1", "../x", "a&b=c #?"]


@pytest.fixture(scope="session")
def tower_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("towers") / "sample.mat"
    mobility.simulate(people=15, days=42, seed=1).save(path)
    return path


@pytest.fixture(scope="session")
def towers(tower_file):
    return mobility.etl(tower_file, tower_file.with_name("result"))


@pytest.fixture(scope="session")
def gps(tmp_path_factory):
    """People with awkward ids, and one with a single row."""
    records = mobility.simulate(people=len(ODD_NAMES), days=21, kind="gps", per_day=96).records
    records["user_id"] = records["user_id"].map(
        dict(zip(records["user_id"].unique(), ODD_NAMES, strict=True))
    )
    records = pd.concat([records.astype({"user_id": "str"}), records.head(1).assign(user_id="once")])
    return mobility.etl(records, tmp_path_factory.mktemp("gps"))


@pytest.fixture
def doubtful(tmp_path):
    """Ann is plain. Five days are too few for the answers about Bob, Cy and Di to be sure."""
    short = [stops(user).head(15) for user in ("bob", "cy", "di")]
    return mobility.etl(pd.concat([stops("ann"), *short]), tmp_path / "doubtful")


@pytest.fixture
def own_towers(towers, tmp_path):
    """A copy that the test may change."""
    return mobility.open_result(shutil.copytree(towers.folder, tmp_path / "result"))


@pytest.fixture(scope="module")  # one process cannot run Playwright twice at once
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=60_000)
    # The street map needs WebGL. No name resolves, so that nothing can leave this machine.
    options = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=options)


@pytest.fixture
def visit(browser):
    """Serve and open a result. Console errors fail the test, as do (stopped) requests to other hosts."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(60_000)
    # An open page asks for news every three seconds, which tests need not wait for.
    context.add_init_script("{const plain = setInterval; setInterval = (work, ms) => plain(work, ms / 6)}")
    page = context.new_page()
    page.errors, page.foreign = [], []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(error.stack))
    page.on(
        "dialog", lambda dialog: (page.errors.append(f"a script ran: {dialog.message}"), dialog.dismiss())
    )
    servers = []

    def stop(route):
        page.foreign.append(route.request.url)
        route.abort()

    def open_page(result, path="", token=None, **options):
        page.server = Server(result, port=0, token=token, options=Options(**options))
        servers.append(page.server)
        page.root = page.server.url.partition("?")[0]
        context.route(lambda url: not url.startswith(("http://127.0.0.1:", "blob:", "data:")), stop)
        page.goto(page.server.url + path)
        page.wait_for_selector("main > *")
        return page

    yield open_page
    errors, foreign = list(page.errors), list(page.foreign)
    context.close()
    for server in servers:
        server.__exit__()
    assert (errors, foreign) == ([], [])
