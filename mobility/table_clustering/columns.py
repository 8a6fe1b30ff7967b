"""Which columns of a table to cluster on, and their values as numbers."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype, is_object_dtype, is_string_dtype

from mobility.common.errors import MobilityError

LABEL_NAMES = ("label", "labels", "class", "target", "truth", "true label", "ground truth")
RANGES = 8
_ID = re.compile(r"(.* )?(id|uid|uuid)|(user|row|customer)id|idx|index|row|unnamed( \d+)?|")
_EARLIER_RESULT = re.compile(r"(previous )*(cluster|cluster terms|membership \d+)")


def check_columns(table: pd.DataFrame, wanted: Iterable[Hashable]) -> None:
    if not table.columns.is_unique:
        raise MobilityError(f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}.")
    if missing := [name for name in wanted if name not in table.columns]:
        raise MobilityError(f"There is no column {missing[0]!r}. The columns are {quoted(table.columns)}.")


def find_label(table: pd.DataFrame) -> Hashable | None:
    return next((name for name in table.columns if _words(name) in LABEL_NAMES), None)


def left_out(table: pd.DataFrame, *, categories: bool) -> dict[Hashable, str]:
    """The columns that describe nothing to cluster on, each with the reason."""
    reasons = {name: why for name in table.columns if (why := _why_left_out(table[name], categories))}
    rest = [name for name in table.columns if name not in reasons]
    counters = [name for name in rest if _counts_rows(table[name])]
    return reasons | dict.fromkeys(counters if len(counters) < len(rest) else [], "row number")


def as_points(table: pd.DataFrame, *, categories: bool, scale: bool) -> np.ndarray:
    if categories:
        return np.column_stack([as_categories(table[name]).cat.codes for name in table])
    points = np.column_stack([_numbers(table[name]) for name in table])
    if scale:
        spreads = pd.DataFrame(points).std().to_numpy()
        points /= np.where(spreads > 0, spreads, 1)
    return points


def as_categories(column: pd.Series) -> pd.Series:
    """The values as categories of text. Measurements, which seldom repeat, are cut into equal ranges."""
    if is_numeric_dtype(column) and column.nunique() > max(RANGES, column.count() / 2):
        column = pd.Series(pd.cut(_numbers(column), RANGES), column.index)
    # Only the distinct values are written out as text, which is slow. Objects, such as lists, need it first.
    codes, distinct = pd.factorize(column.astype("str") if is_object_dtype(column) else column)
    return pd.Series(pd.Categorical(distinct.astype("str")).take(codes, allow_fill=True), column.index)


def quoted(names: Iterable[Hashable], most: int = 12) -> str:
    names = list(names)
    return ", ".join(map(repr, names[:most])) + (
        f" and {len(names) - most} more" if len(names) > most else ""
    )


def _words(name: Hashable) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name)).strip().lower()


def _why_left_out(column: pd.Series, categories: bool) -> str | None:
    words, known = _words(column.name), column.dropna()
    if words in LABEL_NAMES:
        return "label"
    if _EARLIER_RESULT.fullmatch(words):
        return "earlier result"
    if _ID.fullmatch(words):
        return "id"
    if known.empty:
        return "empty"
    if categories:
        return "all different" if len(known) > 2 and as_categories(known).is_unique else None
    if is_numeric_dtype(column) and not is_bool_dtype(column):
        return None
    if is_string_dtype(column) or is_object_dtype(column):
        written = known.head(1000).astype("str")
        if written.str.fullmatch(r"0\d+").any():
            return "id"
        # A column of numbers with a slip in it is kept, so that the slip is reported and not passed over.
        if written.str.fullmatch(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*").mean() > 0.5:
            return None
    return "not numbers"


def _counts_rows(column: pd.Series) -> bool:
    """Whether the column numbers the rows consecutively, in any order."""
    if not is_numeric_dtype(column) or column.hasnans or len(column) < 10:
        return False
    return column.max() - column.min() == len(column) - 1 and bool((np.diff(np.sort(column)) == 1).all())


def _numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        raise MobilityError(f"Column {column.name!r} holds times. Turn them into numbers first.")
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(bad := np.flatnonzero(column.notna() & ~np.isfinite(values))):
        raise MobilityError(
            f"Column {column.name!r} has {str(column.iloc[bad[0]])!r} in data row {bad[0] + 1}, which is no "
            "finite number. Correct or empty the cell, or name the columns to use with --columns."
        )
    return values
