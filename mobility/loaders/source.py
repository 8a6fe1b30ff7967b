"""Reading tables into chunks. Small files are converted together, so thousands of them cost little."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.errors import MobilityError
from mobility.loaders.convert import convert
from mobility.loaders.files import reading
from mobility.loaders.layout import Layout
from mobility.loaders.overlap import find_crowd
from mobility.loaders.table import Batch, Table
from mobility.loaders.towers import Towers
from mobility.rows import ROW_SCHEMA, Chunk

CHUNK_ROWS = 300_000
BROKEN = "line cut off or malformed"


@dataclass
class Trace:
    table: Table
    layout: Layout
    person: str | None = None  # where no column names them
    may_be_several: bool = False  # nothing but the lack of such a column says that this is one person


Piece = tuple[Trace, Batch]


@dataclass
class TableSource:
    traces: list[Trace]
    towers: Towers | None = None

    def chunks(self) -> Iterator[Chunk]:
        waiting: list[Piece] = []
        count = 0
        for trace in self.traces:
            with reading(trace.table.name):
                for batch in trace.table.batches(trace.layout.columns):
                    if waiting and not _alike(waiting[0], (trace, batch)):
                        yield self._convert(waiting)
                        waiting, count = [], 0
                    waiting.append((trace, batch))
                    count += len(batch.values)
                    if count >= CHUNK_ROWS:
                        yield self._convert(waiting)
                        waiting, count = [], 0
        if waiting:
            yield self._convert(waiting)

    def _convert(self, pieces: Sequence[Piece]) -> Chunk:
        first = pieces[0][0]
        lengths = [len(batch.values) for _, batch in pieces]
        with reading(first.table.name):
            columns = first.layout.select(pa.concat_tables(batch.values for _, batch in pieces))
            if first.person is not None:
                owners = np.repeat(np.arange(len(pieces), dtype=np.int32), lengths)
                columns["user_id"] = pa.DictionaryArray.from_arrays(
                    owners, [trace.person for trace, _ in pieces]
                )
            try:
                converted = convert(columns, first.layout, self.towers)
            except MobilityError as error:
                raise MobilityError(f"{first.table.name}: {error}") from None
        chunk = Chunk(converted.table())
        if broken := [(trace.table, line) for trace, batch in pieces for line in batch.broken]:
            chunk.rejected[BROKEN] = len(broken)
            chunk.remarks.append(_remark(*broken[0], f"{BROKEN}; left out", len(broken)))
        kept = np.ones(sum(lengths), bool)
        for reason, rows in converted.rejected.items():
            if (rows := rows & kept).any():
                chunk.rejected[reason] = int(rows.sum())
                chunk.remarks.append(_remark(*_first(pieces, rows), f"{reason}; left out", rows.sum()))
                kept &= ~rows
        for repair, rows in converted.repaired.items():
            if (rows := rows & kept).any():
                chunk.remarks.append(_remark(*_first(pieces, rows), repair, rows.sum()))
        if not kept.all():
            people = chunk.rows["user_id"].chunk(0)
            unseen = set(people.filter(~kept).unique().to_pylist()) - set(
                people.filter(kept).unique().to_pylist()
            )
            chunk.side_tables = listing(sorted(unseen - {None}))
            chunk.rows = chunk.rows.filter(kept).combine_chunks()
        if first.may_be_several:
            _refuse_crowd(chunk.rows, first.table)
        return chunk


@dataclass
class Notices:
    """What opening the input had to say, delivered as a chunk without rows."""

    remarks: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)  # whose files have no rows

    def chunks(self) -> Iterator[Chunk]:
        rows = ROW_SCHEMA.empty_table().select(["user_id", "time"])
        yield Chunk(rows, remarks=self.remarks, side_tables=listing(self.people))


def listing(people: list[str]) -> dict[str, pd.DataFrame]:
    """Side tables that give people without a usable row their place in the result."""
    return {"attributes": pd.DataFrame({"user_id": people})} if people else {}


def _alike(one: Piece, other: Piece) -> bool:
    return one[0].layout == other[0].layout and one[1].values.schema == other[1].values.schema


def _first(pieces: Sequence[Piece], rows: np.ndarray) -> tuple[Table, int]:
    ends = np.cumsum([len(batch.values) for _, batch in pieces])
    piece = int(np.searchsorted(ends, rows.argmax(), side="right"))
    trace, batch = pieces[piece]
    return trace.table, batch.numbers[rows.argmax() - ends[piece]]


def _remark(table: Table, number: int, what: str, count: int) -> str:
    more = f" (and {count - 1:,} more like it)" if count > 1 else ""
    return f"{table.name}, {table.unit} {number}: {what}{more}."


def _refuse_crowd(rows: pa.Table, table: Table) -> None:
    if crowd := find_crowd(rows):
        raise MobilityError(
            f"No column was recognised as the person, so {crowd[0]!r} was read as one person, but that person "
            f"is often in distant places at once, as at {crowd[1]}. Name the user column with --column "
            f"user_id=NAME; the columns are {', '.join(map(repr, table.head(1).column_names))}. "
            "If it really is one person, say --column user_id= with no name."
        )
