from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from mobility.commands.console import progress_bar, writing
from mobility.commands.dashboard import Browser, Port, dashboard
from mobility.commands.etl import print_summary

PEOPLE, DAYS = 45, 112


def demo(
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep the sample and its result here. By default they are removed."),
    ] = None,
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Analyse a simulated sample and open the dashboard on it."""
    print(
        f"Simulating {PEOPLE} people for {DAYS} days, in the layout of the Reality Mining file.", flush=True
    )
    with TemporaryDirectory(prefix="mobility-demo-") as temporary:
        folder = out or Path(temporary)
        with writing(folder), progress_bar() as progress:
            from mobility.pipeline import etl
            from mobility.simulation import simulate

            simulate(people=PEOPLE, days=DAYS).save(folder / "sample.mat")
            result = etl(folder / "sample.mat", folder / "result", progress=progress)
        print_summary(result)
        print()
        dashboard(result.folder, port=port, browser=browser)
