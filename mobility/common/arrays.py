"""Small helpers for columns of NumPy arrays, grouped by person."""

from dataclasses import replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86400, 7 * 86400


class Columns:
    """Base of dataclasses whose NumPy fields are columns of one length."""

    def __getitem__(self, rows: np.ndarray) -> Self:
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        columns = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        taken = {}  # once per array: two names can share one
        for values in columns.values():
            if id(values) not in taken:
                taken[id(values)] = (
                    constant(values[0], len(rows)) if is_constant(values) else values.take(rows, axis=0)
                )
        return replace(self, **{name: taken[id(values)] for name, values in columns.items()})  # type: ignore[type-var]


def constant(value: np.generic, length: int) -> np.ndarray:
    """A read-only column that takes no memory."""
    return np.broadcast_to(value, length)


def is_constant(values: np.ndarray) -> bool:
    """Whether `constant` made the column, which stands for one that the input lacks."""
    return values.strides == (0,) and len(values) > 0 and not values.flags.writeable


def across(slots: np.ndarray) -> np.ndarray:
    """The sum of each row. With only a few columns, this is far quicker than `sum(axis=1)`."""
    return slots @ np.ones(slots.shape[1])


def offsets_of(groups: np.ndarray, count: int) -> np.ndarray:
    """For sorted group numbers: group g is the rows from offsets[g] up to offsets[g + 1]."""
    return np.searchsorted(groups, np.arange(count + 1, dtype=groups.dtype))


def sums_by(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The total of whole numbers or flags in each group."""
    totals = np.zeros(len(offsets) - 1, np.int64)
    filled = np.flatnonzero(np.diff(offsets))
    totals[filled] = np.add.reduceat(values, offsets[filled], dtype=np.int64)
    return totals


def same_as_previous(*columns: np.ndarray) -> np.ndarray:
    """Whether each row equals the one before it in all of the columns."""
    same = np.ones(len(columns[0]), bool)
    same[:1] = False
    for column in columns:
        same[1:] &= column[1:] == column[:-1]
    return same


def following(values: np.ndarray) -> np.ndarray:
    """Each row's next value; the last row repeats its own."""
    return np.concatenate([values[1:], values[-1:]])


def highest_first(groups: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The order by group, then by falling score, which is never negative. Ties keep their order."""
    # The bits of a positive float sort as the float does, and one key sorts far quicker than two.
    return np.argsort(
        (groups.astype(np.int64) << 32) - score.astype(np.float32).view(np.int32), kind="stable"
    )


def number_within(groups: np.ndarray) -> np.ndarray:
    """For sorted groups: 0 for each group's first row, 1 for its next, and so on."""
    sizes = np.bincount(groups)
    return np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]


def rank_within(groups: np.ndarray, score: np.ndarray) -> np.ndarray:
    """For sorted groups: 0 for each group's highest score, 1 for the next, and so on."""
    rank = np.empty(len(groups), np.int64)
    rank[highest_first(groups, score)] = number_within(groups)
    return rank


def example_rows(codes: np.ndarray, count: int) -> np.ndarray:
    """A row of each of `count` codes, to speak for the others. Code -1 is passed over."""
    rows = np.zeros(count + 1, np.intp)
    rows[codes] = np.arange(len(codes))
    return rows[:-1]


def filled(column: pa.ChunkedArray | pa.Array, missing: float) -> np.ndarray:
    """An Arrow column as an array of its own, with `missing` for null."""
    return np.require(pc.fill_null(column, missing).to_numpy(zero_copy_only=False), requirements="W")


def single_array(column: pa.ChunkedArray) -> pa.Array:
    """Without the copy that `combine_chunks` makes even of one chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def used_codes(ids: pa.DictionaryArray) -> np.ndarray:
    used = np.zeros(len(ids.dictionary), bool)
    used[ids.indices.drop_null().to_numpy()] = True
    return np.flatnonzero(used)


def sorted_dictionary(ids: pa.DictionaryArray) -> pa.DictionaryArray:
    """The same ids, coded from 0 in text order, with no unused entry. The dictionary has no repeats."""
    used = used_codes(ids)
    in_order = used[pc.sort_indices(ids.dictionary.take(used)).to_numpy()]
    if np.array_equal(in_order, np.arange(len(ids.dictionary))):
        return ids
    codes = np.zeros(len(ids.dictionary), np.int32)
    codes[in_order] = np.arange(len(used))
    return pa.DictionaryArray.from_arrays(
        pa.array(codes).take(ids.indices), ids.dictionary.take(in_order), safe=False
    )
