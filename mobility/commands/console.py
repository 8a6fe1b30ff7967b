"""What the verbs share in talking to the terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mobility.common.errors import MobilityError


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Give a function to call with what is being done, how much is done, and how much there is."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield (
            lambda doing, done, total: (
                bar.reset(task, description=doing, completed=done, total=total)
                if done == 0
                else bar.update(task, completed=done)
            )
        )


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Report a failure to write under the user's own path, rather than that of a hidden draft."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise MobilityError(f"Cannot write {out}: {cause}.") from error
