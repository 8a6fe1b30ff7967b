"""The HTML reports: a page for each person, and an index. They fetch nothing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from mobility.figures import cohort, people, routine, theme, wording
from mobility.figures.maps import maps_of
from mobility.figures.person import ROLE_PREFIX, Person
from mobility.reports.about import about
from mobility.reports.folder import Files, page_name
from mobility.results.result import Result

PLOTLY_FILE = "plotly.min.js"
MOST_OTHER_PLACES = 8
FEWEST_FOR_HISTOGRAMS = 5
ATTRIBUTES = cohort.ATTRIBUTES | {
    "my_neighborhood": "Neighbourhood",
    "my_hours": "Working hours",
    "my_provider": "Carrier",
    "mac": "Hardware address",
    "my_mac": "Hardware address",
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
    unsure = users[["home_confidence", "work_confidence"]].min(axis=1) < wording.FAIR_CONFIDENCE
    users = users.assign(doubtful=(users["records"] > 0) & (unsure | users["home_place"].isna()))
    if "place_areas" in result.tables:
        typed = result.table("place_areas", columns=["user_id", "place_id", "name"]).dropna()
        for role in ("home", "work"):
            main = users[["user_id"]].assign(place_id=users[f"{role}_place"]).merge(typed, how="left")
            name = main["name"].str.replace(ROLE_PREFIX[role], "", regex=True)
            users[f"{role}_name"] = users[f"{role}_name"].fillna(name)
    histograms = {}
    if len(users) >= FEWEST_FOR_HISTOGRAMS and "pseudonyms" not in result.manifest:  # a bar can be one person
        histograms["How sure the answers are"] = people.confidence(users)
        histograms["When work starts and ends"] = people.working_hours(users)
    return _render(
        "index.html",
        result,
        users=users,
        people=_rows(users),
        histograms=histograms,
        cohort=[section for section in _cohort_sections(result) if section[1]["data"]],
    )


def _cohort_sections(result: Result) -> Iterator[tuple[str, theme.Figure, str]]:
    """A title, a figure and a caption each."""
    if "areas" not in result.tables:
        return
    groups = cohort.Cohort.load(result)
    yield (
        "Shared areas",
        cohort.shared_areas.as_dict(groups),
        "Different people's places, joined where they coincide.",
    )
    yield "Where the areas lie", cohort.area_map.as_dict(groups), "North is up. A larger dot has more people."
    yield "From home to work", cohort.flows.as_dict(groups), "A wider band has more people."
    for attribute, title in groups.attributes.items():
        yield (
            f"Areas by {title.lower()}",
            cohort.makeup.as_dict(groups, attribute),
            "As the people described themselves.",
        )
    yield (
        "Segments",
        cohort.segments.as_dict(groups),
        "People clustered by the areas in which they spend their time.",
    )
    yield (
        "Types of day",
        cohort.day_types.as_dict(groups),
        "Days clustered by the role of each of their 24 hours.",
    )
    caption = "Everyone's six most frequent towers, clustered by their ids. No role depends on it."
    yield "The classic plot", cohort.classic_plot.as_dict(groups), caption


def person_page(result: Result, user: str, *, alone: bool) -> str:
    """A page that stands `alone` carries its own copy of plotly.js."""
    person = Person.load(result, user)
    places = _places(person)
    plain = [place for place in places.values() if place["role"] == "other" and not place["corrected"]]
    unlisted = {place["place_id"]: place["hours"] for place in plain[MOST_OTHER_PLACES:]}
    drawn = person.user["records"] > 1
    return _render(
        "person.html",
        result,
        plotly=Markup(get_plotlyjs()) if alone else None,
        person=person,
        attributes=_attributes(result, user),
        labelled=[places[place["place_id"]] for place in person.labelled],
        places=[place for number, place in places.items() if number not in unlisted],
        unlisted=list(unlisted.values()),
        maps=maps_of(_linked_by_stays(person)) if drawn else {},
        calendar=drawn and routine.calendar.as_dict(person),
        rhythm=drawn and routine.weekly_rhythm.as_dict(person),
    )


def _linked_by_stays(person: Person) -> Person:
    """GPS fixes without their coordinates say nothing, so the order of the stays links the places instead."""
    if person.records[["location_id", "lat"]].notna().any(axis=None):
        return person
    busiest = person.members.sort_values("hours").groupby("place_id")["location_id"].last()
    arrivals = {"time": person.stays["start"], "location_id": person.stays["place_id"].map(busiest)}
    return replace(person, records=pd.DataFrame(arrivals).reindex(columns=person.records.columns))


def _places(person: Person) -> dict[int, dict[str, Any]]:
    """Each place's row by its id, with its locations, the most used first."""
    places = {row["place_id"]: row | {"locations": list[str]()} for row in _rows(person.places)}
    members = person.members.sort_values("hours", ascending=False, kind="stable")
    for place, location in zip(members["place_id"].tolist(), members["location_id"].tolist(), strict=True):
        places[place]["locations"].append(location)
    return places


def _attributes(result: Result, user: str) -> dict[str, str]:
    rows = _rows(result.table("attributes", user)) if "attributes" in result.tables else []
    return {label: row[column] for row in rows for column, label in ATTRIBUTES.items() if row.get(column)}


def _rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """With None for whatever is unknown, which templates can test for."""
    return [dict(zip(table.columns, row, strict=True)) for row in table.to_numpy(object, na_value=None)]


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
    templates.policies["json.dumps_function"] = lambda value, **_: to_json_plotly(value, engine="orjson")
    templates.globals |= {
        "theme": theme,
        "wording": wording,
        "page_name": page_name,
        "PLOTLY_FILE": PLOTLY_FILE,
    }
    return templates
