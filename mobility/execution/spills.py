"""Rows kept on disk between reading and analysis, sorted by person."""

from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobility.common.arrays import single_array, sorted_dictionary
from mobility.common.compiled import kernel
from mobility.common.rows import Rows
from mobility.execution.scratch import read_scratch, write_scratch

MOST_STEPS = 256


class Step(NamedTuple):
    """Some people who follow each other in a spill."""

    first_user: str
    last_user: str
    rows: int


@dataclass(frozen=True)
class Spill:
    """The little that the client needs to know about some rows on disk."""

    path: Path
    steps: list[Step]
    columns: list[str]


def write_spill(rows: Rows, folder: Path) -> Spill:
    """`rows` are `grouped_by_person`."""
    path = folder / f"{uuid4().hex}.arrow"
    write_scratch(rows.locations, path.with_suffix(".locations"))
    write_scratch(rows.table, path)
    return Spill(path, _steps(rows.table["user_id"].chunk(0)), rows.columns)


def _steps(users: pa.DictionaryArray) -> list[Step]:
    """A step for each person or, where they are many, steps of about equal numbers of rows."""
    person, people = users.indices.to_numpy(), len(users.dictionary)
    first = np.arange(people) if people <= MOST_STEPS else np.unique(person[:: -(-len(person) // MOST_STEPS)])
    after = np.append(first[1:], people)
    offsets = np.searchsorted(person, np.append(first, people).astype(person.dtype))
    ids = (users.dictionary.take(codes).to_pylist() for codes in (first, after - 1))
    return list(map(Step, *ids, np.diff(offsets).tolist()))


def read_spill(path: Path) -> Rows:
    return Rows(read_scratch(path), read_scratch(path.with_suffix(".locations")))


def remove_spill(path: Path) -> None:
    path.unlink()
    path.with_suffix(".locations").unlink()


def read_people(path: Path, first_user: str, next_user: str | None) -> Rows:
    """The rows of the people from `first_user` up to, but not including, `next_user`."""
    rows = read_spill(path)
    users = rows.table["user_id"].chunk(0)
    person, ids = users.indices.to_numpy(), users.dictionary
    first, after = (
        len(ids) if user is None else bisect_left(ids, user, key=lambda text: text.as_py())
        for user in (first_user, next_user)
    )
    start, stop = np.searchsorted(person, np.array([first, after], person.dtype))
    own = pa.DictionaryArray.from_arrays(person[start:stop] - first, ids[first:after], safe=False)
    return Rows(_with_users(rows.table[start:stop], own), rows.locations)


def grouped_by_person(rows: Rows) -> Rows:
    """Sorted by user id, which is also the order of their codes. Each person's rows keep their order."""
    table = rows.table.combine_chunks()
    users = sorted_dictionary(single_array(table["user_id"]))
    table, person = _with_users(table, users), users.indices.to_numpy()
    if (person[1:] < person[:-1]).any():
        order = np.empty(len(person), np.int64)
        _counting_sort(person, np.zeros(len(users.dictionary) + 1, np.int64), order)
        table = pc.take(table, order, boundscheck=False)
    return Rows(table, rows.locations)


def _with_users(table: pa.Table, users: pa.DictionaryArray) -> pa.Table:
    return table.set_column(table.column_names.index("user_id"), "user_id", users)


@kernel
def _counting_sort(person: np.ndarray, next_row: np.ndarray, order: np.ndarray) -> None:
    for row in range(len(person)):
        next_row[person[row] + 1] += 1
    for each in range(1, len(next_row)):
        next_row[each] += next_row[each - 1]
    for row in range(len(person)):
        order[next_row[person[row]]] = row
        next_row[person[row]] += 1
