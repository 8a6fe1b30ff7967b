"""How a table is to be read. What needs a whole column is settled here, before any chunk is made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobility.common.errors import MobilityError
from mobility.loaders.columns.matching import DATE_ORDER, DAY_FIRST, Meanings, check_times, match_trace
from mobility.loaders.columns.names import words
from mobility.loaders.files import reading
from mobility.loaders.table import SAMPLE_ROWS, Table, by_meaning
from mobility.loaders.values.locations import is_dotted, to_locations, to_positions
from mobility.loaders.values.scalars import decoded, flags, is_text, matches, to_numbers, to_text
from mobility.loaders.values.times import DAY_OR_MONTH_FIRST, OTHER_OFFSET, ZERO_OFFSET, TimeStyle

_TIME_MEANINGS = ("time", "start", "end", "date", "end_date")


@dataclass(frozen=True)
class Layout:
    meanings: Meanings
    style: TimeStyle = field(default_factory=TimeStyle)
    utc: bool = False  # times without a zone are in UTC
    dotted: bool = False  # location ids are `area.cell`
    shared_ids: frozenset[str] = frozenset()  # towers that more than one network has

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.meanings.values()))

    def says(self, meaning: str, *marks: str) -> bool:
        """Whether the column's name carries a mark, such as `utc`."""
        return any(word.endswith(marks) for word in words(self.meanings.get(meaning, "")))

    def select(self, values: pa.Table) -> dict[str, pa.Array]:
        columns = by_meaning(values, self.meanings)
        for meaning in ("lat", "lon"):
            if self.says(meaning, "e7"):
                degrees = to_numbers(columns[meaning])
                columns[meaning] = pa.array(np.where(degrees >= 2**31, degrees - 2**32, degrees) / 1e7)
        if "minute" in columns:
            minutes = pc.utf8_lpad(to_text(columns["minute"]), 2, "0")
            columns["time"] = pc.binary_join_element_wise(to_text(columns["time"]), minutes, ":")
        return columns


def settle_layouts(
    tables: Sequence[Table], heads: Sequence[pa.Table], chosen: Mapping[str, str]
) -> list[Layout]:
    """A layout for each of some tables with the same columns, given the first few rows of each."""
    name, first = tables[0].name, tables[0].head(SAMPLE_ROWS)
    sample = pa.concat_tables([first, *(h for h in heads[1:] if h.schema == first.schema)]).combine_chunks()
    layout = Layout(match_trace(name, sample, chosen, first))
    check_times(name, sample, layout.meanings)
    columns = layout.select(sample)
    if "location_id" in columns:
        layout = replace(layout, dotted=is_dotted(columns["location_id"]))
    _check_positions(name, layout, columns)
    written = [
        n
        for meaning, n in layout.meanings.items()
        if meaning in _TIME_MEANINGS and is_text(decoded(columns[meaning]))
    ]
    orders: list[bool | None] = [None] * len(tables)
    zeros = [True] * len(tables)
    if dated := [n for n in written if _any(sample[n], DAY_OR_MONTH_FIRST)]:
        orders = [_day_comes_first(table, dated) for table in tables]
        verdicts = set(orders) - {None}
        if stated := chosen.get(DATE_ORDER):
            verdicts.add(DAY_FIRST[stated])
            if len(verdicts) > 1:
                table = tables[orders.index(not DAY_FIRST[stated])]
                raise MobilityError(f"{table.name} has dates that cannot be {stated}.")
        if len(verdicts) == 1:  # one day's file cannot tell, but its neighbours can
            orders = [*verdicts] * len(tables)
    if zoned := [n for n in written if _any(sample[n], ZERO_OFFSET)]:
        zeros = [not any(_any(text, OTHER_OFFSET) for text in _scan(table, zoned)) for table in tables]
    return [replace(layout, style=TimeStyle(*style)) for style in zip(orders, zeros, strict=True)]


def _any(text: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text.cast(pa.string()), pattern)).as_py())


def _scan(table: Table, names: list[str]) -> Iterator[pa.Array]:
    with reading(table.name):
        for block in table.blocks(names):
            yield from (column.combine_chunks().cast(pa.string()) for column in block.values.columns)


def _day_comes_first(table: Table, names: list[str]) -> bool | None:
    examples: dict[bool, str] = {}
    for text in _scan(table, names):
        text = pc.list_element(pc.split_pattern(text, ":", max_splits=1), 0).unique()
        text = text.filter(matches(text, DAY_OR_MONTH_FIRST) & ~flags(pc.match_substring(text, "1899")))
        first, second = map(to_numbers, pc.extract_regex(text, DAY_OR_MONTH_FIRST).flatten())
        for day_first, day, month in ((True, first, second), (False, second, first)):
            if (proof := (day > 12) & (day <= 31) & (month <= 12)).any():
                examples.setdefault(day_first, text[int(proof.argmax())].as_py().strip())
    if len(examples) > 1:
        raise MobilityError(
            f"In {table.name}, the column {names[0]!r} has dates with the day first ({examples[True]}) and "
            f"with the month first ({examples[False]}). Write the dates as 2024-01-31."
        )
    return next(iter(examples), None)


def _check_positions(name: str, layout: Layout, columns: Mapping[str, pa.Array]) -> None:
    if (found := to_positions(columns)) is None or not found[2] or "lat" not in columns:
        return
    lat, _, faults = found
    faulty = faults["coordinates out of range"] | faults["coordinates unreadable"]
    if faulty.sum() > np.isfinite(lat).sum():
        example = ", ".join(
            str(columns[meaning][int(faulty.argmax())].as_py())[:40] for meaning in ("lat", "lon")
        )
        raise MobilityError(
            f"In {name}, {layout.meanings['lat']!r} and {layout.meanings['lon']!r} are mostly not a "
            f"latitude and a longitude in degrees: one row has {example}. If they are swapped, say so with "
            "--column."
        )


def find_shared_ids(tables: Sequence[tuple[Table, Layout]]) -> frozenset[str]:
    """The tower ids that occur under more than one `mcc` and `mnc`, and so need the network's in front."""
    seen = pa.table({"id": [], "network": []}, pa.schema({"id": pa.string(), "network": pa.string()}))
    for table, layout in tables:
        meanings = {
            meaning: name
            for meaning, name in layout.meanings.items()
            if meaning in ("area", "cell", "mcc", "mnc")
        }
        if len(meanings) < 3 or "location_id" in layout.meanings:
            continue
        with reading(table.name):
            for block in table.blocks(list(meanings.values())):
                found = to_locations(by_meaning(block.values, meanings), dotted=False)
                assert found
                more = pa.table({"id": found.ids, "network": found.network}).drop_null()
                seen = pa.concat_tables([seen, more]).group_by(["id", "network"]).aggregate([])
    ids, counts = seen["id"].value_counts().flatten()
    return frozenset(ids.filter(pc.greater(counts, 1)).to_pylist())
