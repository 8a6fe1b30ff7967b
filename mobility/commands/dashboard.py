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
    from dashboards import launch

    launch.dashboard(result, port=port, host=host, browser=browser, block=True)
