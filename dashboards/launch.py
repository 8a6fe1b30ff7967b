"""Start the dashboard from a script, a notebook or the command."""

import os
import sys
import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dashboards.options import Options
from dashboards.server import Server
from mobility.figures.maps import Tiles
from mobility.loaders import Input
from mobility.results.result import Result, open_result


def dashboard(
    result: str | os.PathLike[str] | Result,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    browser: bool = True,
    block: bool | None = None,
    tiles: str | None = None,
    attributes: Input | Sequence[Input] | None = None,
    zones: Any = None,
    zone_name: str | None = None,
    layer: str | None = None,
    crs: str | None = None,
) -> Server:
    """Browse a result. The options are those of `mobility dashboard`.

    A script waits here until Ctrl-C. In a notebook or at a Python prompt, or with `block=False`, this returns
    at once, and the dashboard runs until the `stop()` of what it returns.
    """
    result, token = open_result(result), os.environ.get("MOBILITY_TOKEN") or None
    zone_options = {"zone_name": zone_name, "layer": layer, "crs": crs}
    options = Options(Tiles() if tiles is None else Tiles(tiles), attributes, zones, zone_options)
    notes = options.check(result)
    server = Server(result, host=host, port=port, token=token, options=options)
    print(f"Dashboard: {server.url}", flush=True)
    if not server.is_local:
        print("Anyone with this link can see every home in the result, and the connection is not encrypted.")
    for note in notes:
        print(f"Note: {note}")
    waits = not _is_interactive() if block is None else block
    with suppress(KeyboardInterrupt):
        if waits:
            print("Press Ctrl-C to stop.", flush=True)
        if browser and _has_screen():
            webbrowser.open(server.url)
        while waits:
            time.sleep(3600)
    if waits:
        server.stop()
    return server


def _is_interactive() -> bool:
    return hasattr(sys, "ps1") or "marimo" in sys.modules  # Jupyter and IPython set a prompt too


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
