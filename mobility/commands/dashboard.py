import os
import sys
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Port = Annotated[
    int | None, Option(metavar="N", help="The port. By default 8050, or any free one if that is taken.")
]
Browser = Annotated[bool, Option(help="Open a browser, where there is a screen.")]


def dashboard(
    result: Annotated[Path, Argument(metavar="DIR", help="A result folder, as written by mobility etl.")],
    *,
    port: Port = None,
    host: Annotated[
        str,
        Option(
            metavar="ADDRESS", help="Where to listen. Beyond this machine, visitors need an access token."
        ),
    ] = "127.0.0.1",
    browser: Browser = True,
) -> None:
    """Browse a result: people, maps, the cohort, the method and data quality. Runs until Ctrl-C."""
    from dashboards.server import Server
    from mobility.store import open_result

    server = Server(open_result(result), host=host, port=port, token=os.environ.get("MOBILITY_TOKEN") or None)
    with suppress(KeyboardInterrupt), server:
        print(f"Dashboard: {server.url}", flush=True)
        if not server.is_local:
            print(
                "Anyone with this link can see every home in the result, and the connection is not encrypted."
            )
        print("Press Ctrl-C to stop.", flush=True)
        if browser and _has_screen():
            webbrowser.open(server.url)
        while True:
            time.sleep(3600)


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
