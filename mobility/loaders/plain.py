"""Any table as a DataFrame, for inputs that are not traces."""

import os
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobility.errors import MobilityError
from mobility.loaders.files import reading
from mobility.loaders.formats import open_table
from mobility.loaders.names import fits
from mobility.loaders.values import blank, flags, is_missing, is_text, matches, to_numbers, to_text

_LIKE_AN_ID = r"^[-+]?0\d|^\d{16,}$"  # digits that a number would lose
_GROUPED = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"


def read_table(path: str | os.PathLike[str], *, text: bool | Collection[str] = False) -> pd.DataFrame:
    """Read a table in any supported format, however it was saved. Empty cells are missing values.

    Written columns of numbers become numeric, except ids: `user_id`, `location_id`, and columns with values
    such as 007. `text` names more columns to leave as they were written; True leaves them all.
    """
    table = open_table(path)
    with reading(table.name):
        batches = list(table.batches())
        if broken := [line for batch in batches for line in batch.broken]:
            raise MobilityError(
                f"{table.name}, line {broken[0]}: the line is cut off, or does not have the header's "
                f"{batches[0].values.num_columns} columns."
            )
        if not sum(len(batch.values) for batch in batches):
            raise MobilityError(f"{table.name} has no rows, only a header.")
        values = pa.concat_tables([batch.values for batch in batches], promote_options="permissive")
        columns = {}
        for name, column in zip(values.column_names, values.columns, strict=True):
            if not is_text(column) or table.typed:
                columns[name] = column.to_pandas()
                continue
            column = column.combine_chunks()
            as_written = text is True or name in (text or ()) or _names_an_id(name)
            numbers = (
                None if as_written else _numeric(column, f"{table.name}, column {name!r}", table.separator)
            )
            if numbers is None:
                column = to_text(column)
                numbers = blank(column, flags(pc.equal(column, ""))).to_pandas()
            columns[name] = numbers
    return pd.DataFrame(columns, copy=False)


def _names_an_id(name: str) -> bool:
    return any(fits(name).get(role) == 3 for role in ("user_id", "location_id"))


def _numeric(text: pa.Array, where: str, separator: str) -> pd.Series | None:
    """The column as numbers, if that is all it holds."""
    if (np.isnan(to_numbers(text[:100], decimal_comma=False)) & ~is_missing(text[:100])).any():
        return None
    try:
        numbers = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        text = to_text(text)
        numbers = to_numbers(text, decimal_comma=_comma_is_decimal(text, where, separator))
    missing = np.isnan(numbers)
    if missing.all() or not is_missing(text.filter(missing)).all():
        return None
    if (numbers[~missing] % 1 != 0).any():
        return pd.Series(numbers)
    if matches(text, _LIKE_AN_ID).any():
        return None
    if flags(pc.match_substring(text, ".")).any() or np.nanmax(np.abs(numbers)) > 2**53:
        return pd.Series(numbers)
    return pd.Series(numbers).astype("Int64" if missing.any() else "int64")


def _comma_is_decimal(text: pa.Array, where: str, separator: str) -> bool:
    with_comma = text.filter(flags(pc.match_substring(text, ",")))
    if not len(with_comma) or not matches(with_comma, _GROUPED).all():
        return True
    if matches(text, r"\.|,.*,").any() or separator == ",":
        return False
    if separator == ";":
        return True
    raise MobilityError(f"{where}: the comma in {with_comma[0].as_py()} could mark decimals or thousands.")
