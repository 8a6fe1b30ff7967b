"""The result folder. This is the only code that knows its layout.

    manifest.json          format version, inputs, settings, counts, and the tables that belong to the result
    NAME.parquet           a table: one file, or a folder with a part for each batch of people
    corrections.json       the user's own corrections, which a new run leaves alone
    .mobility/             the lock, and a run in progress

A run is written under `.mobility/draft-…`. Renaming that to `.mobility/ready` commits it. Moving its tables
into place can then be repeated at will, so whoever opens the folder next finishes an interrupted move.
"""

import base64
import json
import os
import shutil
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from mobility import __version__
from mobility.errors import MobilityError

FORMAT, FORMAT_VERSION = "mobility-result", 1
MANIFEST, CORRECTIONS, PRIVATE = "manifest.json", "corrections.json", ".mobility"
ROW_GROUP_ROWS = 131_072  # about how much is read to fetch one person
CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", PRIVATE}
NULLABLE_NUMBERS = {"area", "cell", "tower_index", "home_place", "work_place", "rank", "main_place"}
NULLABLE_NUMBERS |= {"home_area", "work_area", "segment", "area_id"}


@dataclass(frozen=True)
class Result:
    """An opened result folder. Tables are read when asked for."""

    folder: Path
    manifest: dict[str, Any] = field(repr=False)

    def table(self, name: str, user: str | None = None, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """A table, or one person's rows of it. Reading one person costs the same however many there are."""
        if name not in self.tables:
            raise MobilityError(f"This result has no table {name!r}. It has: {', '.join(self.tables)}.")
        path = self.folder / f"{name}.parquet"
        wanted = None if columns is None else list(columns)
        if user is None:
            return pq.read_table(path, columns=wanted).to_pandas()
        user = str(user)
        if path.is_dir():
            path /= _part_name(bisect_right(self.manifest["first_user_of_part"], user) - 1)
        return pq.read_table(path, columns=wanted, filters=pc.field("user_id") == user).to_pandas()

    @property
    def tables(self) -> list[str]:
        return list(self.manifest["tables"])

    @cached_property
    def users(self) -> pd.DataFrame:
        return self.table("users")

    @cached_property
    def places(self) -> pd.DataFrame:
        return self.table("places")

    @cached_property
    def members(self) -> pd.DataFrame:
        return self.table("members")

    @cached_property
    def stays(self) -> pd.DataFrame:
        return self.table("stays")

    @cached_property
    def records(self) -> pd.DataFrame:
        return self.table("records")

    @property
    def corrections_file(self) -> Path:
        return self.folder / CORRECTIONS

    @property
    def corrections_lock(self) -> FileLock:
        return FileLock(self.folder / PRIVATE / "corrections.lock")

    def latest(self) -> "Result":
        """This result, or the one that a new run has put in its place."""
        current = open_result(self.folder)
        return self if current.manifest["run"] == self.manifest["run"] else current


def open_result(folder: str | os.PathLike[str] | Result) -> Result:
    """Open a folder that `etl` wrote."""
    if isinstance(folder, Result):
        return folder
    folder = Path(folder)
    _finish_move(folder)
    manifest = _read_manifest(folder)
    if manifest is None:
        if folder.is_file():
            raise MobilityError(
                f"{folder} is a file, not a result folder. Make one with: mobility etl {folder} --out DIR"
            )
        state = "has no Mobility manifest.json" if folder.is_dir() else "does not exist"
        raise MobilityError(f"{folder} {state}. Make a result with: mobility etl INPUT --out DIR")
    if missing := [name for name in manifest["tables"] if not (folder / f"{name}.parquet").exists()]:
        raise MobilityError(f"The result in {folder} has lost {', '.join(missing)}. Run mobility etl again.")
    return Result(folder, manifest)


def is_result_file(path: Path) -> bool:
    """Whether writing to `path` would damage a result."""
    for entry in (path.resolve(), path.resolve().parent):
        manifest = _read_manifest(entry.parent)
        if manifest and entry.name in {CORRECTIONS, *_entries(manifest)}:
            return True
    return False


def check_inputs_survive(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a run that would replace a file that it reads."""
    _finish_move(folder)
    if earlier := _read_manifest(folder):
        replaced = {folder.resolve() / name for name in _entries(earlier)}
        for path in map(Path.resolve, inputs):
            if replaced & {path, path.parent}:
                raise MobilityError(
                    f"The input is part of the result in {folder}, which this run would replace. "
                    "Choose another --out."
                )


@dataclass(frozen=True)
class Draft:
    """A result being written. Workers are given it, so it holds no more than a path."""

    folder: Path

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    def write_part(self, number: int, tables: Mapping[str, pa.Table]) -> None:
        for name, table in tables.items():
            path = self.folder / f"{name}.parquet" / _part_name(number)
            path.parent.mkdir(exist_ok=True)
            # A batch can run twice at once if its first worker was only thought to be lost.
            partial = self.scratch / f"{uuid4().hex}.parquet"
            _write_parquet(table, partial)
            partial.replace(path)

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        pq.write_table(pa.Table.from_pandas(table, preserve_index=False), self.folder / f"{name}.parquet")

    def write_manifest(self, first_user_of_part: Sequence[str], **facts: Any) -> None:
        manifest = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "mobility_version": __version__,
            "run": uuid4().hex,
            **facts,
            "tables": sorted(path.stem for path in self.folder.glob("*.parquet")),
            "first_user_of_part": list(first_user_of_part),
        }
        (self.folder / MANIFEST).write_text(json.dumps(manifest, indent=2, default=int) + "\n", "utf-8")


@contextmanager
def drafting(folder: Path) -> Iterator[Draft]:
    """Give a draft that replaces the folder's result if the block ends well, and is thrown away if not."""
    _check_replaceable(folder)
    new, private = not folder.exists(), folder / PRIVATE
    private.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(private / "run.lock", blocking=False).acquire()
    except Timeout:
        raise MobilityError(
            f"Another run is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    draft = Draft((private / f"draft-{uuid4().hex[:8]}").absolute())
    with lock:
        try:
            for leftover in private.glob("draft-*"):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.scratch.mkdir(parents=True)
            yield draft
            shutil.rmtree(draft.scratch)
            _commit(draft, folder)
        finally:
            with suppress(OSError):  # renamed first, so that work still running fails instead of adding files
                shutil.rmtree(draft.folder.rename(private / "draft-abandoned"))
            _finish_move(folder)
            if not (folder / MANIFEST).exists():
                shutil.rmtree(private, ignore_errors=True)
                with suppress(OSError):
                    if new:
                        folder.rmdir()


def _check_replaceable(folder: Path) -> None:
    _finish_move(folder)
    if folder.exists() and not folder.is_dir():
        raise MobilityError(f"{folder} is a file. Give a folder as --out.")
    others = sorted({path.name for path in folder.iterdir()} - CLUTTER) if folder.is_dir() else []
    if others and _read_manifest(folder) is None:
        raise MobilityError(
            f"{folder} is not empty (it holds {others[0]}) and is not an earlier result. "
            "Choose a new or empty folder."
        )


def _commit(draft: Draft, folder: Path) -> None:
    earlier = _read_manifest(folder)
    replaced = _entries(earlier) if earlier else []
    for entry in draft.folder.iterdir():
        if entry.name not in replaced and (folder / entry.name).exists():
            raise MobilityError(
                f"The result needs the name {folder / entry.name}, which a file of yours has. Move it."
            )
    for path in draft.folder.rglob("*"):
        if path.is_file():  # or a power cut could keep the rename and lose the data
            with path.open("rb+") as file:
                os.fsync(file.fileno())
    (draft.folder / "replaced").mkdir()
    (draft.folder / "to-replace.json").write_text(json.dumps(replaced))
    draft.folder.rename(folder / PRIVATE / "ready")


def _finish_move(folder: Path) -> None:
    ready = folder / PRIVATE / "ready"
    if not ready.exists():
        return
    with FileLock(folder / PRIVATE / "move.lock"):
        # The manifest leaves first and arrives last, so it never stands beside the tables of another run.
        with suppress(FileNotFoundError):
            for name in json.loads((ready / "to-replace.json").read_text()):
                with suppress(FileNotFoundError):
                    (folder / name).rename(ready / "replaced" / name)
            (ready / "to-replace.json").unlink()
        for entry in (*ready.glob("*.parquet"), *ready.glob(MANIFEST)):
            entry.rename(folder / entry.name)
        shutil.rmtree(ready, ignore_errors=True)


def _read_manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        return None
    if manifest["format_version"] > FORMAT_VERSION:
        raise MobilityError(
            f"The result in {folder} has format version {manifest['format_version']}, and this Mobility "
            f"reads up to version {FORMAT_VERSION}. Upgrade Mobility to use it."
        )
    return manifest


def _entries(manifest: Mapping[str, Any]) -> list[str]:
    return [MANIFEST, *(f"{Path(name).name}.parquet" for name in manifest["tables"])]


def _part_name(number: int) -> str:
    return f"part-{number:06}.parquet"


def _write_parquet(table: pa.Table, path: Path) -> None:
    times = [column.name for column in table.schema if pa.types.is_timestamp(column.type)]
    with pq.ParquetWriter(
        path,
        table.schema,
        store_schema=False,
        use_dictionary=[column.name for column in table.schema if pa.types.is_dictionary(column.type)],
        column_encoding=dict.fromkeys(times, "DELTA_BINARY_PACKED"),
        write_statistics=["user_id"],
    ) as writer:
        writer.write_table(table, row_group_size=ROW_GROUP_ROWS)
        writer.add_key_value_metadata({"ARROW:schema": _schema_for_readers(table.schema)})


@cache
def _schema_for_readers(schema: pa.Schema) -> bytes:
    """Dictionaries are quick to write, but pandas should see text, and whole numbers even with gaps."""
    plain = pa.schema({column.name: getattr(column.type, "value_type", column.type) for column in schema})
    empty = (
        plain.empty_table().to_pandas().astype(dict.fromkeys(NULLABLE_NUMBERS & set(plain.names), "Int64"))
    )
    described = plain.with_metadata(pa.Schema.from_pandas(empty, preserve_index=False).metadata)
    return base64.b64encode(described.serialize())
