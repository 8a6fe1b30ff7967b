"""Writing tables safely: text stays text in spreadsheets."""

import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobility.common import ledger
from mobility.common.errors import MobilityError
from mobility.common.files import replacing
from mobility.common.own_files import is_result_file

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".json", ".jsonl")
SHEET_ROWS = 1_048_575  # below the header
_ROWS_AT_ONCE = 100_000
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"\s*[+\-]?[\d.,]*([eE][+\-]?\d+)?\s*"
# Leading or trailing zeros, a plus, more digits than a cell shows, an exponent, and a day and month.
_ALTERED_BY_SPREADSHEETS = r"-?0\d[\d.]*|-?\d+\.\d*0|\+[\d.]+|\d{12,}|[\d.]+[eE][+\-]?\d+|\d\d?[\-/]\d\d?"


def check_output(path: Path, *, suffixes: tuple[str, ...] = SUFFIXES, source: Path | None = None) -> None:
    """Refuse, before any long work, an output that cannot or must not be written."""
    if path.is_dir():
        raise MobilityError(f"{path} is a folder. Give the name of a file.")
    if source and path.exists() and source.exists() and path.samefile(source):
        raise MobilityError(f"{path} is the input. Write to another file.")
    if is_result_file(path):
        raise MobilityError(f"{path} is part of a result. Write to another file.")
    if path.suffix.lower() not in suffixes:
        raise MobilityError(f"Cannot tell the format of {path.name!r}. End it in {', '.join(suffixes)}.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write in the format that the name ends in."""
    check_output(path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        write_workbook({"table": table}, path)
        return
    with replacing(path) as draft:
        if suffix == ".parquet":
            table.to_parquet(draft, index=False)
        elif suffix in (".json", ".jsonl"):
            lines = suffix == ".jsonl"
            table.to_json(draft, orient="records", lines=lines, date_format="iso", double_precision=15)
        else:
            _write_csv(defuse_formulas(table), draft, "\t" if suffix == ".tsv" else ",")
    ledger.enter(path)


def _write_csv(table: pd.DataFrame, path: Path, separator: str) -> None:
    """As pandas writes it, but far faster. Arrow's own writer quotes all text, and writes 1.0 as 1."""
    # Without a byte-order mark, Excel takes text beyond ASCII for the local code page.
    encoding = "utf-8" if _is_ascii(table) else "utf-8-sig"
    table[:0].to_csv(path, sep=separator, index=False, encoding=encoding)
    empty = '""' if table.shape[1] == 1 else ""  # a blank line would be no row
    # One form of time serves a whole column, so it is chosen before the rows are cut.
    table = table.astype(dict.fromkeys(table.select_dtypes(["datetime", "timedelta"]), "str"))
    with path.open("ab") as file:
        for start in range(0, len(table), _ROWS_AT_ONCE):
            fields = [
                _fields(values, separator) for _, values in table[start : start + _ROWS_AT_ONCE].items()
            ]
            lines = pc.binary_join_element_wise(*fields, separator, null_handling="replace")
            file.write("".join((line or empty) + os.linesep for line in lines.to_pylist()).encode())


def _fields(values: pd.Series, separator: str) -> pa.Array:
    if values.dtype.kind in "iu":
        return pa.array(values).cast(pa.string())
    if values.dtype.kind == "f":
        text = pa.array(values).cast(pa.string())
        whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
        return pc.binary_join_element_wise(text, pc.if_else(whole, ".0", ""), "")
    text = pa.array(values.astype("str")).cast(pa.string())
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, f'[{separator}"\r\n]'), quoted, text)


def _is_ascii(table: pd.DataFrame) -> bool:
    texts = [pd.Series(table.columns), *(values for _, values in table.items() if values.dtype.kind in "OU")]
    return all(text.dropna().astype("str").str.isascii().all() for text in texts)


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    for name, table in sheets.items():
        if len(table) > SHEET_ROWS:
            raise MobilityError(
                f"A sheet holds {SHEET_ROWS:,} rows, and {name!r} has {len(table):,}. Use CSV."
            )
    # Built in memory, since the library's temporary files would outlive an interruption.
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    packed = io.BytesIO()
    book = pd.ExcelWriter(packed, engine="xlsxwriter", engine_kwargs={"options": options})
    for name, table in sheets.items():
        zoned = dict.fromkeys(table.select_dtypes("datetimetz"), "str")  # a cell has no time zone
        table.astype(zoned).to_excel(book, sheet_name=name, index=False, freeze_panes=(1, 0))
        book.sheets[name].autofit()
    book.close()
    with replacing(path) as draft:
        draft.write_bytes(packed.getbuffer())
    ledger.enter(path)


def spreadsheet_notes(id_columns: Iterable[pd.Series]) -> list[str]:
    """A note for the reader of CSV files, if a spreadsheet would alter any of these ids on opening them."""
    for ids in id_columns:
        if len(altered := ids[ids.astype("str").str.fullmatch(_ALTERED_BY_SPREADSHEETS)]):
            return [
                f"A spreadsheet will alter ids such as {altered.iloc[0]} when it opens these CSV files. "
                "Use --format xlsx, which keeps them as text."
            ]
    return []


def defuse_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula on opening a CSV file."""
    safe = table.copy(deep=False)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind in "OU":
            safe.isetitem(position, _defuse(table.iloc[:, position]))
    return safe.set_axis(_defuse(pd.Series(table.columns)), axis=1)


def _defuse(values: pd.Series) -> pd.Series:
    text = values.astype("str")
    if (risky := text.str.match(_FORMULA)).any():
        risky &= ~text.str.fullmatch(_NUMBER)
    return text.mask(risky, "'" + text) if risky.any() else values
