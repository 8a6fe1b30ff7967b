import sys
from urllib.request import ProxyHandler, build_opener

import mobility
from tests.traces import commuter


def test_the_dashboard_does_not_block_a_notebook(monkeypatch):
    monkeypatch.setattr(sys, "ps1", "In : ", raising=False)
    with mobility.dashboard(mobility.analyse(commuter()), port=0, browser=False) as server:
        assert build_opener(ProxyHandler({})).open(server.url).status == 200
        assert server.url in server._repr_html_()
    server.stop()  # a cell may be run twice
