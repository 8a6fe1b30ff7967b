"""Rows kept on disk between reading and analysis, sorted by person."""

from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from mobility.common.arrays import sorted_dictionary
from mobility.common.rows import Rows
from mobility.execution.scratch import read_scratch, write_scratch

MARKERS = 256


@dataclass(frozen=True)
class Spill:
    """The little that the client needs to know about some rows on disk."""

    path: Path
    markers: list[tuple[str, int]]  # user ids at even steps through the rows, with the rows in each step
    last_user: str
    columns: list[str]


def write_spill(rows: Rows, path: Path) -> Spill:
    table = grouped_by_person(rows).table
    write_scratch(rows.locations, path.with_suffix(".locations"))
    write_scratch(table, path)
    users, step = table["user_id"].chunk(0), -(-len(rows) // MARKERS)
    marked = users.dictionary.take(users.indices.to_numpy()[::step])
    markers = [(user, step) for user in marked.to_pylist()]
    return Spill(path, markers, users.dictionary[-1].as_py(), rows.columns)


def read_spill(path: Path) -> Rows:
    return Rows(read_scratch(path), read_scratch(path.with_suffix(".locations")))


def read_people(path: Path, first_user: str, next_user: str | None) -> Rows:
    """The rows of the people from `first_user` up to, but not including, `next_user`."""
    rows = read_spill(path)
    users = rows.table["user_id"].chunk(0)

    def first_row(user: str) -> int:
        code = bisect_left(users.dictionary, user, key=lambda text: text.as_py())
        return int(np.searchsorted(users.indices.to_numpy(), np.int32(code)))

    piece = rows.table[first_row(first_user) : first_row(next_user) if next_user else None]
    if len(piece) > len(rows) / 8:
        return Rows(piece, rows.locations)
    # Where a batch takes a little from each of many spills, it must let go of their files and dictionaries.
    copied = pa.table([pa.concat_arrays(column.chunks) for column in piece.columns], schema=piece.schema)
    return Rows.concat([grouped_by_person(Rows(copied, rows.locations))])


def grouped_by_person(rows: Rows) -> Rows:
    """Sorted by user id, which is also the order of their codes. Each person's rows keep their order."""
    table = rows.table.combine_chunks()
    users = sorted_dictionary(table["user_id"].combine_chunks())
    table, person = (
        table.set_column(table.column_names.index("user_id"), "user_id", users),
        users.indices.to_numpy(),
    )
    if (person[1:] < person[:-1]).any():
        # Narrow integers are sorted by radix, in linear time.
        table = table.take(np.argsort(person.astype(np.min_scalar_type(person.max())), kind="stable"))
    return Rows(table, rows.locations)
