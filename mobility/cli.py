"""The `mobility` command: its verbs, and how it fails."""

import atexit
import gc
import signal
import sys

import typer

from mobility.commands import cluster, dashboard, demo, etl, evaluate, report, simulate
from mobility.errors import MobilityError

app = typer.Typer(
    help="Find each person's home and work in location traces.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for verb in (
    demo.demo,
    etl.etl,
    dashboard.dashboard,
    report.report,
    cluster.cluster,
    evaluate.evaluate,
    simulate.simulate,
):
    app.command()(verb)


def main() -> None:
    # Importing pandas and Numba makes many objects, and searching them for garbage slows a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    signal.signal(
        signal.SIGTERM, signal.default_int_handler
    )  # so that a polite kill tidies up, as Ctrl-C does
    try:
        app(prog_name="mobility")
    except (MobilityError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. For etl, a smaller --batch-rows needs less.")
