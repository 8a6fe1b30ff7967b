"""Writing tables safely: text stays text in spreadsheets."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mobility.common.errors import MobilityError
from mobility.common.files import replacing
from mobility.common.own_files import is_result_file

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".json", ".jsonl")
SHEET_ROWS = 1_048_575  # below the header
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"\s*[+\-]?[\d.,]*([eE][+\-]?\d+)?\s*"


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
            defuse_formulas(table).to_csv(draft, sep="\t" if suffix == ".tsv" else ",", index=False)


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    for name, table in sheets.items():
        if len(table) > SHEET_ROWS:
            raise MobilityError(
                f"A sheet holds {SHEET_ROWS:,} rows, and {name!r} has {len(table):,}. Use CSV."
            )
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with (
        replacing(path) as draft,
        pd.ExcelWriter(draft, engine="xlsxwriter", engine_kwargs={"options": options}) as book,
    ):
        for name, table in sheets.items():
            zoned = dict.fromkeys(table.select_dtypes("datetimetz"), "str")  # a cell has no time zone
            table.astype(zoned).to_excel(book, sheet_name=name, index=False, freeze_panes=(1, 0))
            book.sheets[name].autofit()


def defuse_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula on opening a CSV file."""
    safe = table.copy(deep=False)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind in "OU":
            safe.isetitem(position, _defuse(table.iloc[:, position]))
    return safe.set_axis(_defuse(pd.Series(table.columns)), axis=1)


def _defuse(values: pd.Series) -> pd.Series:
    text = values.astype("str")
    risky = text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER)
    return text.mask(risky, "'" + text) if risky.any() else values
