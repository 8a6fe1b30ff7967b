"""Agreement with the Reality Mining study's own labels, which are themselves inferred and so are no truth."""

from pathlib import Path

import pandas as pd

from mobility.results.result import Result, open_result

STUDY_ROLES = {1: "home", 2: "work", 3: "other"}
WORDS_FOR = {"home": r"\b(?:home|apartment|apt|dorm)\b", "work": r"\b(?:work|office|lab|medialab|campus)\b"}
COLUMNS = {
    "home_ids": "boolean",
    "named_home": "boolean",
    "named_work": "boolean",
    "hours_compared": "Int64",
    "hours_agreement": "Float64",
}


def study_agreement(result: Result | str | Path) -> pd.DataFrame:
    """A row per person whom the study labelled; no rows for other input. Null where it has no such label.

    - `home_ids`: one of the study's home towers is in a home that we found.
    - `named_home`, `named_work`: so is a tower that the person named as home; likewise for work.
    - `hours_compared`, `hours_agreement`: the hours that both we and `data_mat` place, and the share of
      them with the same role.
    """
    result = open_result(result)
    if not {"study_homes", "tower_names", "study_hours"} & set(result.tables):
        return pd.DataFrame(columns=["user_id", *COLUMNS])
    roles = result.places[["user_id", "place_id", "role"]]
    members = result.members.merge(roles)
    columns = {}
    if "study_homes" in result.tables:
        columns["home_ids"] = _holds_any(members, "home", result.table("study_homes"))
    if "tower_names" in result.tables:
        names = result.table("tower_names")
        for role, words in WORDS_FOR.items():
            named = names[names["name"].str.contains(words, case=False, na=False)]
            columns[f"named_{role}"] = _holds_any(members, role, named)
    if "study_hours" in result.tables:
        hours = result.table("study_hours")
        theirs = hours.state.map(STUDY_ROLES)
        half_past = hours.assign(time=hours.time + pd.Timedelta(minutes=30))
        ours = role_at(half_past, result.stays.merge(roles))
        agrees = (ours == theirs)[ours.notna() & theirs.notna()].groupby(hours.user_id)
        columns.update(hours_compared=agrees.size(), hours_agreement=agrees.mean())
    table = pd.DataFrame(columns, columns=list(COLUMNS)).astype(COLUMNS).rename_axis("user_id")
    users = result.users.user_id
    return table.loc[users[users.isin(table.index)]].reset_index()


def role_at(moments: pd.DataFrame, stays: pd.DataFrame) -> pd.Series:
    """The `role` of the stay that holds each moment (`user_id`, `time`); null between stays."""
    asked = (
        moments[["user_id", "time"]].astype({"user_id": "str", "time": "datetime64[s]"}).sort_values("time")
    )
    stays = stays[["user_id", "start", "end", "role"]]
    stays = stays.astype({"user_id": "str", "start": "datetime64[s]", "role": "str"}).sort_values("start")
    latest = pd.merge_asof(asked, stays, left_on="time", right_on="start", by="user_id").set_axis(asked.index)
    return latest.role.where(latest.time < latest.end).reindex(moments.index)


def _holds_any(members: pd.DataFrame, role: str, towers: pd.DataFrame) -> pd.Series:
    key = ["user_id", "location_id"]
    people = pd.Index(towers.user_id.unique())
    return pd.Series(people.isin(towers[key].merge(members.loc[members.role == role, key]).user_id), people)
