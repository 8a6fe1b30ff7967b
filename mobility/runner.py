"""Run a function over many items: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from mobility.errors import MobilityError

Item, Outcome = TypeVar("Item"), TypeVar("Outcome")
Progress = Callable[[str, int, int], None]  # what is being done, items done, items in all

MOST_THREADS = 8  # each holds a batch in memory
WAIT_FOR_CLUSTER_S = 10


@dataclass(frozen=True)
class Runner:
    submit: Callable[..., Any]
    as_completed: Callable[..., Any]
    progress: Progress | None = None

    def map(self, doing: str, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """The outcomes in the order of the items. The first failure is raised as soon as it happens."""
        futures = [self.submit(function, item) for item in items]
        report = self.progress or (lambda *_: None)
        report(doing, 0, len(futures))
        for done, future in enumerate(self.as_completed(futures), start=1):
            future.result()
            report(doing, done, len(futures))
        return [future.result() for future in futures]


@contextmanager
def start_runner(scheduler: str | None, progress: Progress | None = None) -> Iterator[Runner]:
    with _cluster(scheduler) if scheduler else _threads() as (submit, completed):
        yield Runner(submit, completed, progress)


@contextmanager
def _threads() -> Iterator[tuple[Callable[..., Any], Callable[..., Any]]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(int(os.environ.get("MOBILITY_THREADS", min(cores, MOST_THREADS))))
    try:
        # Threads within the linear algebra would only fight over the same cores, on very small matrices.
        with threadpool_limits(1, "blas"):
            yield pool.submit, as_completed
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(scheduler: str) -> Iterator[tuple[Callable[..., Any], Callable[..., Any]]]:
    try:
        import distributed
    except ImportError:
        raise MobilityError('--scheduler needs Dask. Install Mobility with its "dask" extra.') from None
    try:
        client = distributed.Client(scheduler, timeout=WAIT_FOR_CLUSTER_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MobilityError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield (
            lambda function, item: client.submit(function, item, pure=False),
            lambda futures: distributed.as_completed(futures, loop=client.loop),
        )
