"""The inputs of speed.py that the simulator does not write itself: rearrange.py HOW SOURCE.parquet OUT"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

DAILY_ROWS = 10_000_000


def by_time(rows: pa.Table, out: Path) -> None:
    pq.write_table(rows.sort_by("time"), out)


def by_id(rows: pa.Table, out: Path) -> None:
    """The simulator's people come as 1, 2, ... 10, which is not the order of their ids as text."""
    pq.write_table(rows.sort_by("user_id"), out)


def as_csv(rows: pa.Table, out: Path) -> None:
    pyarrow.csv.write_csv(rows.sort_by("time"), out)


def daily(rows: pa.Table, out: Path, copies: int) -> None:
    """A file for each day of the first `DAILY_ROWS` rows, with each person under so many ids."""
    rows = rows[:DAILY_ROWS].sort_by("time")
    days, starts = np.unique(rows["time"].to_numpy().astype("datetime64[D]"), return_index=True)
    out.mkdir()
    for day, start, stop in zip(days, starts, [*starts[1:], len(rows)], strict=True):
        own = rows[start:stop]
        ids = own["user_id"].cast(pa.string())
        renamed = (pc.binary_join_element_wise(ids, str(copy), "-") for copy in range(copies))
        everyone = pa.concat_tables(own.set_column(0, "user_id", each) for each in renamed)
        pq.write_table(everyone.sort_by("time"), out / f"{day}.parquet")


def three_each(rows: pa.Table, out: Path) -> None:
    """The first 600,000 rows, shared out among 200,000 people."""
    ids = pa.array(np.arange(600_000) // 3).cast(pa.string())
    pq.write_table(rows[: len(ids)].set_column(0, "user_id", ids), out)


WAYS: dict[str, Callable[[pa.Table, Path], None]] = {
    "by-time": by_time,
    "by-id": by_id,
    "csv": as_csv,
    "daily": partial(daily, copies=1),
    "daily-tenfold": partial(daily, copies=10),
    "three-each": three_each,
}

if __name__ == "__main__":
    how, source, target = sys.argv[1:]
    WAYS[how](pq.read_table(source), Path(target))
