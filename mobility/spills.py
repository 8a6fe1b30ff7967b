"""Rows kept on disk between reading and analysis, sorted by person.

What is the same in every row of a location, such as its cell and position, is stored once beside the rows.
"""

from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from mobility.arrays import example_rows, filled, sorted_dictionary
from mobility.scratch import read_scratch, write_scratch

MARKERS = 256


@dataclass(frozen=True)
class Spill:
    """The little that the client needs to know about some rows on disk."""

    path: Path
    markers: list[tuple[str, int]]  # user ids at even steps through the rows, with the rows in each step
    last_user: str
    columns: list[str]


def write_spill(rows: pa.Table, path: Path) -> Spill:
    rows = with_sorted_ids(rows, "user_id")
    per_location = _per_location(rows)
    write_scratch(per_location, path.with_suffix(".locations"))
    per_row = grouped_by_person(rows.drop_columns(per_location.column_names))
    write_scratch(per_row, path)
    users, step = per_row["user_id"].chunk(0), -(-len(rows) // MARKERS)
    marked = users.dictionary.take(users.indices.to_numpy()[::step])
    markers = [(user, step) for user in marked.to_pylist()]
    return Spill(path, markers, users.dictionary[-1].as_py(), rows.column_names)


def read_spill(path: Path) -> tuple[pa.Table, pa.Table]:
    """The rows, and the columns that have a value for each entry of their dictionary of location ids."""
    return read_scratch(path), read_scratch(path.with_suffix(".locations"))


def read_people(path: Path, first_user: str, next_user: str | None) -> pa.Table:
    """The whole rows of the people from `first_user` up to, but not including, `next_user`."""
    rows, per_location = read_spill(path)
    users = rows["user_id"].chunk(0)

    def first_row(user: str) -> int:
        code = bisect_left(users.dictionary, user, key=lambda text: text.as_py())
        return int(np.searchsorted(users.indices.to_numpy(), np.int32(code)))

    piece = rows[first_row(first_user) : first_row(next_user) if next_user else None]
    for name in per_location.column_names:
        piece = piece.append_column(
            name, per_location[name].take(piece["location_id"].combine_chunks().indices)
        )
    if len(piece) > len(rows) / 8:
        return piece
    # Where a batch takes a little from each of many spills, it must let go of their files and dictionaries.
    copied = pa.table([pa.concat_arrays(column.chunks) for column in piece.columns], schema=piece.schema)
    return with_sorted_ids(copied, "user_id", "location_id")


def with_sorted_ids(rows: pa.Table, *names: str) -> pa.Table:
    rows = rows.unify_dictionaries().combine_chunks()
    for name in set(names) & set(rows.column_names):
        ids = sorted_dictionary(rows[name].combine_chunks())
        rows = rows.set_column(rows.column_names.index(name), name, ids)
    return rows


def grouped_by_person(rows: pa.Table) -> pa.Table:
    """Each person's rows keep their order. The user ids must be sorted already."""
    person = rows["user_id"].chunk(0).indices.to_numpy()
    if (person[1:] >= person[:-1]).all():
        return rows
    # Narrow integers are sorted by radix, in linear time.
    return rows.take(np.argsort(person.astype(np.min_scalar_type(person.max())), kind="stable"))


def _per_location(rows: pa.Table) -> pa.Table:
    if "location_id" not in rows.column_names:
        return pa.table({})
    ids = rows["location_id"].chunk(0)
    code = filled(ids.indices, -1).astype(np.intp)
    example = example_rows(code, len(ids.dictionary))

    def follows_the_id(name: str) -> bool:
        degrees = rows[name].to_numpy()
        expected = np.append(degrees[example], np.nan).view(np.int64)  # as bits, NaN equals NaN
        return np.array_equal(expected[code], degrees.view(np.int64))

    names = [name for name in ("area", "cell") if name in rows.column_names]
    if "lat" in rows.column_names and follows_the_id("lat") and follows_the_id("lon"):
        names += ["lat", "lon"]
    return rows.select(names).take(example) if names else pa.table({})
