"""Opening the input: find the files, settle how each is read, and share them out as sources."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from mobility.errors import MobilityError
from mobility.loaders.columns import check_roles, same_name
from mobility.loaders.files import MB, NotATraceError, reading
from mobility.loaders.folders import File, find_files, name_people
from mobility.loaders.formats import open_file, open_table
from mobility.loaders.layout import Layout, find_shared_ids, settle_layouts
from mobility.loaders.reality_mining import Study
from mobility.loaders.source import Notices, TableSource, Trace
from mobility.loaders.table import SAMPLE_ROWS, FrameTable, Table
from mobility.loaders.towers import Towers, load_towers
from mobility.rows import Inputs, Source

SOURCE_BYTES = 64 * MB  # small files are grouped into sources of about this size
MIN_SAMPLE_ROWS = 20  # from each of many files

Input = str | os.PathLike[str] | pd.DataFrame


@dataclass
class _Opened:
    file: File
    content: Table | Study
    head: pa.Table | None = None
    layout: Layout | None = None


@dataclass
class _Strays:
    """Files that hold no trace. One that the user named is an error; one in a folder is only mentioned."""

    errors: dict[Path, NotATraceError] = field(default_factory=dict)

    def add(self, file: File, error: NotATraceError) -> None:
        self.errors.setdefault(file.path, error)

    def settle(self, files: Sequence[File], opened: Sequence[_Opened]) -> list[str]:
        used = {item.file.path for item in opened}
        for file in files:
            if file.path in self.errors and file.path not in used and (file.named or not used):
                raise self.errors[file.path]
        remarks = [f"Passed over: {error}" for error in list(self.errors.values())[:5]]
        return remarks + [f"Passed over {len(self.errors) - 5:,} more files."] * (len(self.errors) > 5)


def open_inputs(
    inputs: Sequence[Input], *, columns: Mapping[str, str | None] | None = None, towers: Input | None = None
) -> Inputs:
    """Look at the files, folders or DataFrames, and settle their columns. No rows are converted yet.

    `columns` maps a role to the column that has it, or to None if none has. `towers` is a table of positions.
    """
    chosen, strays = check_roles(columns or {}), _Strays()
    files = find_files(inputs, skip=None if isinstance(towers, pd.DataFrame) else towers)
    opened = list(_open_all(files, strays))
    _check_chosen(chosen, opened)
    opened = _settle_columns(opened, chosen, strays)
    if towers is None:  # bandicoot keeps the positions beside the records
        towers = next((path for path in strays.errors if path.name.lower() == "antennas.csv"), None)
        if towers:
            del strays.errors[towers]
    notices = Notices(strays.settle(files, opened))
    traces, studies = _name_people(opened, chosen, notices)
    positions = None if towers is None else _open_towers(towers, traces, notices, dotted=bool(studies))
    sources: list[Source] = [replace(study, towers=positions) for study in studies]
    sources += [TableSource(group, positions) for group in _share_out(traces)]
    if notices.remarks or notices.people:
        sources.append(notices)
    return Inputs(sources, list(map(_describe, opened)), any(item.content.simulated for item in opened))


def _open_all(files: Sequence[File], strays: _Strays) -> Iterator[_Opened]:
    count = max(MIN_SAMPLE_ROWS, SAMPLE_ROWS // len(files))
    for file in files:
        try:
            with reading(file.name):
                for content in (
                    open_file(file.path) if file.frame is None else [FrameTable(file.path, file.frame)]
                ):
                    sampled = isinstance(content, Table) and not content.roles
                    yield _Opened(
                        file, content, content.head(count) if isinstance(content, Table) and sampled else None
                    )
        except NotATraceError as error:
            strays.add(file, error)


def _check_chosen(chosen: Mapping[str, str], opened: Sequence[_Opened]) -> None:
    names = list(
        dict.fromkeys(name for item in opened if item.head is not None for name in item.head.column_names)
    )
    for role, name in chosen.items():
        if name and opened and not same_name(name, names):
            found = (
                f"The columns are {', '.join(map(repr, names))}."
                if names
                else "This format has none to choose."
            )
            raise MobilityError(f"There is no column {name!r} to use as {role}. {found}")


def _settle_columns(opened: list[_Opened], chosen: Mapping[str, str], strays: _Strays) -> list[_Opened]:
    """Give each table its layout. Tables with the same columns are judged together."""
    groups: dict[object, list[_Opened]] = defaultdict(list)
    for item in opened:
        if item.head is not None:
            groups[tuple(item.head.column_names), tuple(item.head.schema.types)].append(item)
        elif isinstance(item.content, Table):
            item.layout = Layout(dict(item.content.roles))
    for group in groups.values():
        tables = [item.content for item in group if isinstance(item.content, Table)]
        try:
            with reading(tables[0].name):
                sample = pa.concat_tables(item.head for item in group).combine_chunks()
                for item, layout in zip(group, settle_layouts(tables, sample, chosen), strict=True):
                    item.layout = layout
        except NotATraceError as error:
            for item in group:
                strays.add(
                    item.file, NotATraceError(str(error).replace(tables[0].name, item.content.name, 1))
                )
    return [item for item in opened if item.layout or isinstance(item.content, Study)]


def _name_people(
    opened: Sequence[_Opened], chosen: Mapping[str, str], notices: Notices
) -> tuple[list[Trace], list[Study]]:
    """An id in a column means one person in every file. A subject's index, or no id at all, needs the file."""
    names = name_people([item.file for item in opened])
    sheets = Counter(item.file.path for item in opened)
    traces, studies = [], []
    for item, name in zip(opened, names, strict=True):
        if isinstance(item.content, Study):
            studies.append(replace(item.content, prefix=f"{name}/" if len(opened) > 1 else ""))
        elif item.layout:
            name += f"/{item.content.sheet}" * (sheets[item.file.path] > 1)
            person = None if "user_id" in item.layout.roles else name
            if item.head is None or len(item.head):
                unsure = bool(person) and item.head is not None and "user_id" not in chosen
                traces.append(Trace(item.content, item.layout, person, unsure))
            else:
                notices.remarks.append(f"{item.content.name} has a header line but no rows.")
                notices.people += [person] if person else []
    if not traces and not studies:
        raise MobilityError(notices.remarks[-1])
    shared_ids = find_shared_ids([(trace.table, trace.layout) for trace in traces])
    return [replace(trace, layout=replace(trace.layout, shared_ids=shared_ids)) for trace in traces], studies


def _open_towers(source: Input, traces: Sequence[Trace], notices: Notices, *, dotted: bool) -> Towers:
    id_name = next(
        (trace.layout.roles["location_id"] for trace in traces if "location_id" in trace.layout.roles), None
    )
    towers = load_towers(
        open_table(source), id_name=id_name, dotted=dotted or any(t.layout.dotted for t in traces)
    )
    notices.remarks += towers.remarks
    return towers


def _share_out(traces: Sequence[Trace]) -> Iterator[list[Trace]]:
    group: list[Trace] = []
    size = 0
    for trace in traces:
        with reading(trace.table.name):
            parts = trace.table.parts()
        for part in parts:
            group.append(replace(trace, table=part))
            size += SOURCE_BYTES if len(parts) > 1 else part.size
            if size >= SOURCE_BYTES:
                yield group
                group, size = [], 0
    if group:
        yield group


def _describe(item: _Opened) -> dict[str, Any]:
    columns = item.content.roles if item.layout is None else item.layout.roles
    return {"name": item.file.name, "format": item.content.format, "columns": dict(columns)}
