"""Start the dashboard from a script, a notebook or the command."""

import os
import sys
import time
import webbrowser
from contextlib import suppress

from dashboards.server import Server
from mobility.results.result import Result, open_result


def dashboard(
    result: str | os.PathLike[str] | Result,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    browser: bool = True,
    block: bool | None = None,
) -> Server:
    """Browse a result. The options are those of `mobility dashboard`.

    A script waits here until Ctrl-C. In a notebook or at a Python prompt, or with `block=False`, this returns
    at once, and the dashboard runs until the `stop()` of what it returns.
    """
    server = Server(open_result(result), host=host, port=port, token=os.environ.get("MOBILITY_TOKEN") or None)
    print(f"Dashboard: {server.url}", flush=True)
    if not server.is_local:
        print("Anyone with this link can see every home in the result, and the connection is not encrypted.")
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
