"""Writing a table that comes a batch at a time, and may never fit in memory whole."""

import codecs
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from mobility.common.errors import MobilityError
from mobility.common.table_files import SHEET_ROWS, defuse_formulas, write_workbook

DECIMALS = 6  # in CSV


def check_format(format: str) -> None:
    if format not in WRITERS:
        raise MobilityError(f"Unknown format {format!r}. Choose from: {', '.join(WRITERS)}.")


class CsvWriter:
    """`encode` may run in any thread. `append` takes what it gives, in order."""

    def __init__(self, path: Path, closing: ExitStack) -> None:
        self.file = closing.enter_context(path.open("wb"))

    @staticmethod
    def encode(table: pd.DataFrame) -> tuple[pa.Buffer, pa.Buffer]:
        names = defuse_formulas(table[:0]).columns
        columns = pa.table([_for_csv(column) for _, column in table.items()], list(names))
        header, rows = pa.BufferOutputStream(), pa.BufferOutputStream()
        csv.write_csv(columns[:0], header)
        csv.write_csv(columns, rows, csv.WriteOptions(include_header=False, batch_size=8192))
        return header.getvalue(), rows.getvalue()

    def append(self, encoded: tuple[pa.Buffer, pa.Buffer]) -> None:
        if not self.file.tell():
            self.file.writelines([codecs.BOM_UTF8, encoded[0]])  # or Excel takes it for the local code page
        self.file.write(encoded[1])


def _for_csv(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _for_csv(pd.Series(column.cat.categories)).take(pa.array(codes, mask=codes < 0))
    if column.dtype.kind == "f":
        return pa.array(column.round(DECIMALS))
    if column.dtype.kind == "M":
        return pa.array(column).cast(pa.date32() if column.name == "date" else pa.timestamp("s"), safe=False)
    return pa.array(defuse_formulas(column.to_frame()).iloc[:, 0] if column.dtype.kind in "OU" else column)


class ParquetWriter:
    def __init__(self, path: Path, closing: ExitStack) -> None:
        self.path, self.closing = path, closing
        self.file: pq.ParquetWriter | None = None

    @staticmethod
    def encode(table: pd.DataFrame) -> pa.Table:
        return pa.Table.from_pandas(_as_text(table), preserve_index=False)

    def append(self, encoded: pa.Table) -> None:
        self.file = self.file or self.closing.enter_context(pq.ParquetWriter(self.path, encoded.schema))
        self.file.write_table(encoded.cast(self.file.schema))


class WorkbookWriter:
    def __init__(self, path: Path, closing: ExitStack) -> None:
        self.path, self.parts = path, list[pd.DataFrame]()
        closing.push(self._save)

    @staticmethod
    def encode(table: pd.DataFrame) -> pd.DataFrame:
        return _as_text(table).assign(
            **({"date": table["date"].dt.date} if "observed_hours" in table else {})
        )

    def append(self, encoded: pd.DataFrame) -> None:
        self.parts.append(encoded)
        if sum(map(len, self.parts)) > SHEET_ROWS:
            raise MobilityError(
                f"The table {self.path.stem} has more than the {SHEET_ROWS:,} rows that a sheet holds. "
                "Use --format csv, or ask for less with --table, --from and --to."
            )

    def _save(self, failure: object, *_: object) -> None:
        if failure is None:
            write_workbook({self.path.stem: pd.concat(self.parts)}, self.path)


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


WRITERS: dict[str, Any] = {"csv": CsvWriter, "parquet": ParquetWriter, "xlsx": WorkbookWriter}
