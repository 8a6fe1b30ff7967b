"""The `mobility` command: its verbs, and how it fails."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from mobility import __version__
from mobility.commands import (
    aggregate,
    cluster,
    correct,
    dashboard,
    demo,
    etl,
    evaluate,
    measure,
    report,
    simulate,
)
from mobility.common.errors import MobilityError


class _Verb(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(each.metavar) for each in self.params if isinstance(each, TyperArgument))]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(_without_types(ctx), formatter)


class _Verbs(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(_without_types(ctx), formatter)


def _without_types(ctx: Any) -> Any:
    """Typer prints a Python type, such as <bool>, beside flags and arguments, and has no setting for it."""
    for parameter in ctx.command.get_params(ctx):
        parameter.display_type = lambda *_, **__: ""
    return ctx


app = typer.Typer(
    cls=_Verbs,
    help="Find each person's home and work in location traces.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for verb in (
    demo.demo,
    etl.etl,
    dashboard.dashboard,
    correct.correct,
    report.report,
    measure.measure,
    aggregate.aggregate,
    cluster.cluster,
    evaluate.evaluate,
    simulate.simulate,
):
    app.command(cls=_Verb)(verb)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        print(f"mobility {__version__}")
        raise typer.Exit


def _reuse_freed_memory() -> None:
    """By default, glibc and Arrow give each large array back to the system, which clears it for the next.

    That takes a fifth of the time of `etl`, whose batches all need the same arrays.
    """
    if "CS_GNU_LIBC_VERSION" not in getattr(os, "confstr_names", ()):
        return
    import ctypes

    trim_threshold, mmap_threshold, arena_max = -1, -3, -8  # from malloc.h
    for option, value in {trim_threshold: 2**28, mmap_threshold: 2**25, arena_max: 1}.items():
        ctypes.CDLL(None).mallopt(option, value)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def main() -> None:
    _reuse_freed_memory()
    # Importing pandas and Numba makes many objects, and searching them for garbage slows a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    sys.setswitchinterval(0.0002)  # a thread back from NumPy or Arrow would wait 5 ms for its turn
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a polite kill tidies up, as Ctrl-C does
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="mobility")
    except (MobilityError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. For etl, a smaller --batch-rows needs less.")
