"""The HTML reports: a page for each person, and an index. They fetch nothing."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from mobility.figures import theme, wording
from mobility.figures.maps import maps_of
from mobility.figures.person import Person
from mobility.figures.routine import calendar, weekly_rhythm
from mobility.reports.about import about
from mobility.reports.folder import Files, page_name
from mobility.store import Result

PLOTLY_FILE = "plotly.min.js"
MOST_OTHER_PLACES = 10
ATTRIBUTES = {
    "my_affil": "Affiliation",
    "my_group": "Group",
    "my_office": "Office",
    "my_neighborhood": "Neighbourhood",
    "my_hours": "Working hours",
    "my_provider": "Carrier",
    "my_mac": "Hardware address",
    "mac": "Hardware address",
    "imei": "IMEI",
}


def html_files(result: Result) -> Files:
    def write_person(user: str, path: Path) -> None:
        path.write_text(person_page(result, user, alone=False), "utf-8")

    return {
        "index.html": lambda path: path.write_text(index_page(result), "utf-8"),
        PLOTLY_FILE: lambda path: path.write_text(get_plotlyjs(), "utf-8"),
        **{page_name(user): partial(write_person, user) for user in result.users["user_id"]},
    }


def index_page(result: Result) -> str:
    users = result.users
    return _render(
        "index.html",
        result,
        people=_rows(users),
        counts={
            "homes": users["home_place"].count(),
            "work_places": users["work_place"].count(),
            "doubtful": _doubtful(users).sum(),
        },
        doubtful=_doubtful(users).tolist(),
        span=wording.period(users["first_seen"].min(), users["last_seen"].max())
        if users["records"].any()
        else "",
        sections=[],
    )


def person_page(result: Result, user: str, *, alone: bool) -> str:
    """A page that stands `alone` carries its own copy of plotly.js."""
    person = Person.load(result, user)
    if "lat" not in person.places:
        nowhere = {"lat": np.nan, "lon": np.nan}
        person = replace(
            person, places=person.places.assign(**nowhere), locations=person.locations.assign(**nowhere)
        )
    places = _places(person)
    other = [place for place in places if place["role"] == "other" and not place["corrected"]]
    rare = other[MOST_OTHER_PLACES:]
    by_id = {place["place_id"]: place for place in places}
    seen = person.user["records"] > 0
    return _render(
        "person.html",
        result,
        plotly=Markup(get_plotlyjs()) if alone else None,
        person=person,
        user=_rows(pd.DataFrame([person.user]))[0],
        attributes=_attributes(result, user),
        labelled=[by_id[place["place_id"]] for place in person.labelled],
        places=[place for place in places if not rare or place not in rare],
        rare=rare,
        maps=maps_of(person),
        calendar=seen and calendar(person),
        rhythm=seen and weekly_rhythm(person),
    )


def _doubtful(users: pd.DataFrame) -> pd.Series:
    unsure = users[["home_confidence", "work_confidence"]].min(axis=1) < wording.FAIR_CONFIDENCE
    return unsure | users["home_place"].isna()


def _places(person: Person) -> list[dict[str, Any]]:
    members = person.members.sort_values("hours", ascending=False, kind="stable")
    locations: dict[int, list[str]] = {}
    for place, location in zip(members["place_id"].tolist(), members["location_id"].tolist(), strict=True):
        locations.setdefault(place, []).append(location)
    return [row | {"locations": locations.get(row["place_id"], [])} for row in _rows(person.places)]


def _attributes(result: Result, user: str) -> dict[str, str]:
    rows = _rows(result.table("attributes", user)) if "attributes" in result.tables else []
    return {label: row[column] for row in rows for column, label in ATTRIBUTES.items() if row.get(column)}


def _rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """With None for whatever is unknown, which templates can test for."""
    values = table.to_numpy(object, na_value=None)
    return [dict(zip(table.columns, row, strict=True)) for row in values]


def _render(template: str, result: Result, **values: Any) -> str:
    shared = {"about": about(result), "manifest": result.manifest, "plotly": None}
    return _templates().get_template(template).render(shared | values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("mobility.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.globals |= {
        "theme": theme,
        "wording": wording,
        "page_name": page_name,
        "PLOTLY_FILE": PLOTLY_FILE,
    }
    return templates
