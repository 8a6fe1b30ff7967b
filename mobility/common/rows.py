"""What every loader hands to the pipeline, whatever the file format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobility.common.arrays import DAY, example_rows, filled, single_array, used_codes

ID = pa.dictionary(pa.int32(), pa.string())
POSITION = ("lat", "lon")

# Only `user_id` and `time` are required, and never null. A loader leaves out what its input lacks.
# A row with no location and no `power` says "no signal".
ROW_SCHEMA = pa.schema(
    {
        "user_id": ID,
        "time": pa.timestamp("s"),  # local wall clock, unless `is_utc`; the start of a stop
        "utc_offset": pa.int32(),  # seconds east of UTC
        "is_utc": pa.bool_(),  # `time` and `end` are UTC, and still need a zone
        "end": pa.timestamp("s"),  # stops only
        "end_utc_offset": pa.int32(),
        "location_id": ID,
        "tower_index": pa.int32(),
        "lat": pa.float64(),  # only where positions do not follow from the location, as with GPS fixes
        "lon": pa.float64(),
        "accuracy_m": pa.float64(),  # the radius of a fix's error
        "device": pa.int32(),  # equal for the rows of one of a person's devices
        "power": pa.bool_(),  # a line of the phone's on/off log, not an observation
    }
)
LOCATION_SCHEMA = pa.schema(
    {"area": pa.int32(), "cell": pa.int64(), "lat": pa.float64(), "lon": pa.float64()}
)


@dataclass(frozen=True)
class Rows:
    """A row is a person, a time and a location code. What belongs to a location is held once.

    Positions stand either in the rows or in the locations, never in both.
    """

    table: pa.Table  # columns of ROW_SCHEMA
    # Columns of LOCATION_SCHEMA, with an entry for each id in the dictionary of `location_id`.
    locations: pa.Table = field(default_factory=lambda: pa.table({}))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def columns(self) -> list[str]:
        return self.table.column_names + self.locations.column_names

    @property
    def ids(self) -> pa.DictionaryArray:
        """Each row's location."""
        if "location_id" not in self.table.column_names:
            return pa.nulls(len(self), ID)
        return single_array(self.table["location_id"])

    def per_day(self) -> Counter[int]:
        """How many rows there are on each day since 1970."""
        days = self.table["time"].cast(pa.int64()).to_numpy() // DAY
        first = days.min() if len(days) else 0
        counts = np.bincount(days - first)
        seen = np.flatnonzero(counts)
        return Counter(dict(zip((first + seen).tolist(), counts[seen].tolist(), strict=True)))

    def filter(self, kept: np.ndarray) -> "Rows":
        # Without any rows, Arrow keeps no dictionary of ids either.
        locations = self.locations if kept.any() else self.locations.slice(0, 0)
        return Rows(self.table.filter(kept).combine_chunks(), locations)

    def wide(self, names: Sequence[str] = LOCATION_SCHEMA.names) -> pa.Table:
        """The rows, with these columns of their locations repeated in each."""
        table = self.table
        for name in (name for name in names if name in self.locations.column_names):
            table = table.append_column(name, self.locations[name].take(self.ids.indices))
        return table

    def narrowed(self) -> "Rows":
        """With area and cell moved from the rows to the locations; positions too, if they follow the id."""
        names = [name for name in LOCATION_SCHEMA.names if name in self.table.column_names]
        if not names or "location_id" not in self.table.column_names:
            return self
        code = filled(self.ids.indices, -1).astype(np.intp)
        moved = self.table.select(names).take(example_rows(code, len(self.ids.dictionary)))
        if "lat" in names and not _same_positions(self.table, moved, code):
            moved = moved.drop_columns(list(POSITION))
        locations = {name: table[name] for table in (self.locations, moved) for name in table.column_names}
        return Rows(self.table.drop_columns(moved.column_names), pa.table(locations))

    @staticmethod
    def concat(pieces: Sequence["Rows"]) -> "Rows":
        """The rows in turn. Locations are coded in the order of their ids, and have every column."""
        used = [used_codes(piece.ids) for piece in pieces]
        listed = [
            pa.table(
                {"id": piece.ids.dictionary, **{n: piece.locations[n] for n in piece.locations.column_names}}
            )
            for piece in pieces
        ]
        empty = LOCATION_SCHEMA.insert(0, pa.field("id", pa.string())).empty_table()
        known = pa.concat_tables([empty, *map(pa.Table.take, listed, used)], promote_options="default")
        merged = known.group_by("id", use_threads=False).aggregate(
            [(n, "min") for n in LOCATION_SCHEMA.names]
        )
        merged = merged.rename_columns(empty.column_names).sort_by("id")
        ids, locations = merged["id"].combine_chunks(), merged.drop_columns("id")
        new_codes = pc.index_in(known["id"], ids).to_numpy()
        narrow = _same_positions(known, locations, new_codes) and not any(
            "lat" in piece.table.column_names for piece in pieces
        )
        tables = [ROW_SCHEMA.empty_table().select(["user_id", "time"])]
        codes = [pa.array([], pa.int32())]
        for piece, old, new in zip(
            pieces, used, np.split(new_codes, np.cumsum([*map(len, used)])), strict=False
        ):
            table, recode = (
                piece.table if narrow else piece.wide(POSITION),
                np.zeros(len(piece.ids.dictionary), np.int32),
            )
            recode[old] = new
            tables.append(table.drop_columns([name for name in table.column_names if name == "location_id"]))
            codes.append(pa.array(recode).take(piece.ids.indices))
        table = pa.concat_tables(tables, promote_options="default").unify_dictionaries().combine_chunks()
        column = pa.DictionaryArray.from_arrays(pa.concat_arrays(codes), ids, safe=False)
        return Rows(
            table.append_column("location_id", column),
            locations if narrow else locations.drop_columns(list(POSITION)),
        )


def _same_positions(rows: pa.Table, locations: pa.Table, code: np.ndarray) -> bool:
    """Whether each row has the position of its location. Code -1 has none."""

    def agrees(name: str) -> bool:
        expected = np.append(locations[name].to_numpy(), np.nan).view(np.int64)  # as bits, NaN equals NaN
        return np.array_equal(expected.take(code), rows[name].to_numpy().view(np.int64))

    return all(map(agrees, POSITION))


@dataclass
class Chunk:
    """Some rows of an input, in file order. One person's rows may be spread over many chunks."""

    rows: Rows
    rejected: Counter[str] = field(default_factory=Counter)  # input rows left out, by reason
    repaired: Counter[str] = field(default_factory=Counter)  # input rows that were mended and kept, by how
    remarks: list[str] = field(default_factory=list)  # for the user, such as the first line rejected
    # Small tables that are stored with the result as they are, such as the subjects' attributes.
    side_tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @staticmethod
    def join(chunks: Sequence["Chunk"]) -> "Chunk":
        """Without the side tables."""
        return Chunk(
            Rows.concat([chunk.rows for chunk in chunks]),
            sum((chunk.rejected for chunk in chunks), Counter()),
            sum((chunk.repaired for chunk in chunks), Counter()),
            list(dict.fromkeys(remark for chunk in chunks for remark in chunk.remarks)),
        )


class Source(Protocol):
    """A share of the input that can be read on its own: it is pickled and sent to a worker."""

    def chunks(self) -> Iterator[Chunk]: ...


@dataclass
class Inputs:
    """The opened input: what to read, and what the manifest says about it."""

    sources: list[Source]
    files: list[dict[str, Any]]  # `name`, `format`, and `columns`, which maps each meaning to its column
    simulated: bool = False
