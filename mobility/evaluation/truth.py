"""A truth table, checked and spelled as the result spells its ids."""

import pandas as pd

from mobility.common.errors import MobilityError

SCORED_ROLES = ("home", "work")
SYNONYMS = {"latitude": "lat", "longitude": "lon", "lng": "lon", "uid": "user_id", "user": "user_id"}
NUMBER_RANGES = {"lat": (-90, 90), "lon": (-180, 180), "share": (0, 1)}


def check_truth(table: pd.DataFrame, *, users: pd.Series, locations: pd.Series) -> pd.DataFrame:
    """The truth with a `true_place` number, and with either `location_id` or else `lat` and `lon`.

    Rows with the role "other", or with none, name no place: they only say that the person was labelled.
    """
    truth = table.rename(columns=lambda name: str(name).strip().lower().replace(" ", "_"))
    truth = truth.rename(columns=SYNONYMS).dropna(how="all").reset_index(drop=True)
    has_position = {"lat", "lon"} <= set(truth)
    if not {"user_id", "role"} <= set(truth) or not ("location_id" in truth or has_position):
        raise MobilityError(
            "The truth needs the columns user_id, role, and either location_id or lat and lon. "
            f"It has {', '.join(map(str, table))}."
        )
    if truth.columns.has_duplicates:
        raise MobilityError(f"The truth has two columns for {truth.columns[truth.columns.duplicated()][0]}.")

    truth["role"] = _text(truth.role).str.lower().fillna("other")
    _refuse(truth, "role", ~truth.role.isin([*SCORED_ROLES, "other"]), "home, work or other")
    truth["user_id"] = _respell(truth.user_id, users)
    _refuse(truth, "user_id", truth.user_id.isna(), "a person's id")
    if not truth.user_id.isin(users).any():
        raise MobilityError(_nothing_in_common("people", truth.user_id, users))

    is_place = truth.role.isin(SCORED_ROLES)
    if not is_place.any():
        raise MobilityError("No row of the truth has the role home or work.")
    if "location_id" in truth:
        truth["location_id"] = _respell(truth.location_id, locations)
    if not has_position or ("location_id" in truth and truth.location_id.isin(locations).any()):
        if len(locations) and not truth.location_id.isin(locations).any():
            raise MobilityError(_nothing_in_common("locations", truth.location_id, locations))
        _refuse(truth, "location_id", is_place & truth.location_id.isna(), "a location's id")
        truth, identity = truth.drop(columns=["lat", "lon"], errors="ignore"), ["location_id"]
    else:
        truth, identity = truth.drop(columns=["location_id", "share"], errors="ignore"), ["lat", "lon"]
    for column, (low, high) in NUMBER_RANGES.items():
        if column in truth:
            numbers = pd.to_numeric(truth[column], errors="coerce").astype(float)
            _refuse(truth, column, is_place & ~numbers.between(low, high), f"a number from {low} to {high}")
            truth[column] = numbers

    if "place" in truth:
        _refuse(truth, "place", is_place & truth.place.isna(), "a name or number")
        identity = ["place"]
    elif "share" in truth:
        identity = []
    truth = truth[is_place | truth.user_id.isin(users)]  # a spreadsheet's line of totals is no person
    return truth.assign(true_place=truth.groupby(["user_id", "role", *identity], dropna=False).ngroup())


def _text(values: pd.Series) -> pd.Series:
    text = values.astype("str").str.strip()
    return text.where(text != "")


def _respell(ids: pd.Series, known: pd.Series) -> pd.Series:
    """Mend ids that went through a number: 7.0 for 007, or 5188,4801 for 5188.48010."""
    ids = _text(ids)
    spellings = known.drop_duplicates()
    spellings.index = pd.to_numeric(spellings, errors="coerce").astype(float)
    spellings = spellings[(abs(spellings.index) < 2**53) & ~spellings.index.duplicated(keep=False)]
    unknown = pd.to_numeric(ids[~ids.isin(known)].str.replace(",", "."), errors="coerce").astype(float)
    return unknown.map(spellings).astype("str").reindex(ids.index).fillna(ids)


def _refuse(truth: pd.DataFrame, column: str, is_bad: pd.Series, expected: str) -> None:
    if is_bad.any():
        row = int(is_bad.argmax())
        value = truth[column].iloc[row]
        found = "empty" if pd.isna(value) else repr(str(value))
        raise MobilityError(f"In row {row + 1} of the truth, {column} is {found}. It must be {expected}.")


def _nothing_in_common(what: str, in_truth: pd.Series, in_result: pd.Series) -> str:
    theirs, ours = (ids.dropna().drop_duplicates().head(3).tolist() for ids in (in_truth, in_result))
    return f"The truth and the result have no {what} in common: the truth has {theirs}, the result {ours}."
