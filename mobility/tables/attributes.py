"""The user's own tables about the people, such as a survey, joined to the measures."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from mobility.common.errors import MobilityError
from mobility.loaders import Input, read_table
from mobility.loaders.columns.names import fits

HARDWARE_COLUMN = re.compile(r"(?i)(^|_)(macs?|imei)($|_)")
_ISO_DATE = r"^\s*(\d{4}-\d\d-\d\d)"


@dataclass(frozen=True)
class Attributes:
    """A row per person, or per person and day if there is a column `date`."""

    table: pd.DataFrame
    notes: list[str]

    @property
    def keys(self) -> list[str]:
        return [str(name) for name in self.table.index.names]

    def join(self, measures: pd.DataFrame) -> pd.DataFrame:
        """A column that has a measure's name gets the ending `_attribute`."""
        return measures.astype({"user_id": "str"}).join(self.table, on=self.keys, rsuffix="_attribute")


def own_attributes(stored: pd.DataFrame) -> Attributes:
    """Those of a Reality Mining file, without the phones' hardware ids."""
    table = stored.drop(columns=list(filter(HARDWARE_COLUMN.search, stored.columns)))
    return Attributes(table.set_index("user_id"), [])


def read_attributes(source: Input, people: pd.Series) -> Attributes:
    name = "The attributes table" if isinstance(source, pd.DataFrame) else Path(source).name
    table = source.rename(columns=str) if isinstance(source, pd.DataFrame) else read_table(source)
    column = _id_column(table, people)
    if not isinstance(source, pd.DataFrame):
        table[column] = read_table(source, text=[column])[column]
    written = _as_text(table[column])
    ids = _match(written, people)
    if ids.isna().all():
        raise MobilityError(
            f"{name} matches nobody. Its column {column!r} has {_examples(written.dropna())}, and the people "
            f"are {_examples(people)}. Call the column that has their ids user_id."
        )
    notes = []
    if len(strangers := written[ids.isna()].dropna().unique()):
        notes.append(f"{name} has {len(strangers):,} ids that match nobody: {_examples(strangers)}.")
    if len(missing := people[~people.isin(ids)]):
        notes.append(
            f"{name} has no row for {len(missing):,} of {len(people):,} people: {_examples(missing)}."
        )

    table = table.drop(columns=column).assign(user_id=ids).dropna(subset="user_id").drop_duplicates()
    table, keys = table.convert_dtypes(convert_string=False, convert_floating=False), ["user_id"]
    dates = [each for each in table if fits(str(each)).keys() & {"date", "time"}]
    if dates and table["user_id"].duplicated().any():
        table["date"], keys = _dates(table.pop(dates[0]), f"{name}, column {dates[0]!r}"), ["user_id", "date"]
    if len(repeated := table.loc[table.duplicated(keys), keys].astype("str")):
        raise MobilityError(
            f"{name} has several rows for {' on '.join(repeated.iloc[0])!r}. "
            "It needs one row per person, or one per person and date."
        )
    return Attributes(table.set_index(keys), notes)


def _id_column(table: pd.DataFrame, people: pd.Series) -> str:
    """The one that is named like an id. Small numbers in any column would match numbered people by chance."""
    if "user_id" in table:
        return "user_id"
    named = [name for name in table if "user_id" in fits(name) or re.search(r"(?i)(^|[\W_])p?id$", name)]
    candidates = named or [table.columns[0], *table.select_dtypes("str")]
    return max(candidates, key=lambda name: _match(_as_text(table[name]), people).nunique())


def _as_text(ids: pd.Series) -> pd.Series:
    return ids.convert_dtypes().astype("str").str.strip()


def _match(ids: pd.Series, people: pd.Series) -> pd.Series:
    """Each id's person. If no id is anyone's as written, then one that is only one person's apart from case,
    leading zeros (which spreadsheets drop) or a file name's prefix, as in gps_u01."""

    def plain(names: pd.Series) -> pd.Series:
        return names.str.lower().str.replace(r"^0+(\d)", r"\1", regex=True)

    matched = ids.where(ids.isin(people))
    for loose in (plain(people), plain(people.str.replace(r"^.*[_/ -]", "", regex=True))):
        if matched.isna().any():
            free = ~loose.duplicated(keep=False) & ~people.isin(matched)
            matched = matched.fillna(plain(ids).map(people[free].set_axis(loose[free])).astype("str"))
    return matched


def _dates(values: pd.Series, where: str) -> pd.Series:
    text = values.astype("str")
    dates = pd.to_datetime(text.str.extract(_ISO_DATE)[0], format="%Y-%m-%d", errors="coerce")
    if dates.isna().any():
        raise MobilityError(f"{where}: write dates as 2024-03-31, not as {text[dates.isna()].iloc[0]!r}.")
    return dates.astype("datetime64[us]")


def _examples(ids: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(ids))
    return ", ".join(map(repr, distinct[:3])) + ", ..." * (len(distinct) > 3) or "no ids"
