"""The cohort in a few figures, and the table of people."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from dashboards import components as ui
from dashboards.address import Address, Page, Part, person_link
from dashboards.corrections import unmatched_notice
from dashboards.source import View
from mobility.cohort.naming import area_labels
from mobility.figures import people as figures
from mobility.figures import wording
from mobility.figures.person import ROLE_PREFIX

ROWS = 12
GROUPS = {
    "all": "Everyone",
    "doubtful": "Doubtful",
    "no-home": "No home",
    "no-work": "No work place",
    "corrected": "Corrected",
}
COLUMNS = {
    "user_id": "Person",
    "home": "Home",
    "home_confidence": "Confidence",
    "work": "Work",
    "work_confidence": "Confidence",
    "coverage": "Observed",
    "records": "Records",
}
ROLE_VERBS = {"home": "Living", "work": "Working"}


def draw(view: View, address: Address) -> list[Component]:
    search = dcc.Input(
        address.options.get("search", ""),
        id=ui.option_id("search"),
        type="search",
        placeholder="Search people and place names",
        debounce=0.2,
        autoComplete="off",
    )
    people = ui.card(
        "People",
        html.Div(_people(view, address), id="people"),
        tools=html.Label([html.Span("Search", className="unseen"), search], className="search"),
    )
    return [*view.keep(_summary), people]


def _summary(view: View) -> list[Component]:
    people, groups = view.people, view.keep(_groups)
    total, seen = len(people), people["first_seen"].count()
    names = [Path(file["name"]).name for file in view.result.manifest["inputs"]]
    source = " and ".join(names) if len(names) < 3 else wording.count(len(names), "file")
    when = f", {wording.period(people['first_seen'].min(), people['last_seen'].max())}" if seen else ""

    def found(role: str) -> tuple[str, str]:
        number = people[f"{role}_place"].count()
        return f"{number:,}", f"{wording.percent(number / max(seen, 1))} of those observed"

    numbers = {
        "People": (f"{total:,}", wording.count(people["records"].sum(), "record")),
        "With a home": found("home"),
        "With a work place": found("work"),
        "Doubtful": (f"{groups['doubtful'].sum():,}", "no home, or a low confidence"),
    }
    return [
        ui.heading("Overview", f"From {source}{when}."),
        *unmatched_notice(view),
        ui.statistics(numbers),
        ui.card("How sure the answers are", ui.graph("confidence", figures.confidence(people)), span=4),
        ui.card("When work starts and ends", ui.graph("hours", figures.working_hours(people)), span=4),
        ui.card("How a day is spent", ui.graph("day", figures.hours_a_day(people)), span=4),
    ]


def _groups(view: View) -> dict[str, np.ndarray]:
    people = view.people
    unsure = (people[["home_confidence", "work_confidence"]] < wording.FAIR_CONFIDENCE).any(axis=1)
    groups = {
        "all": people["user_id"].notna(),
        "doubtful": (people["records"] > 0) & (people["home_place"].isna() | unsure),
        "no-home": people["home_place"].isna(),
        "no-work": people["work_place"].isna(),
        "corrected": people["corrected"],
    }
    return {name: members.to_numpy(bool) for name, members in groups.items()}


def _named(view: View) -> pd.DataFrame:
    """The people, with the area of their home and of their work, and what to call each."""
    people, labels = view.people, area_labels(view.result.table("areas"))
    areas = view.result.table("place_areas")
    for role in ROLE_VERBS:
        place = people[["user_id"]].assign(place_id=people[f"{role}_place"]).merge(areas, how="left")
        own = place["name"].str.replace(ROLE_PREFIX[role], "", regex=True).replace("", None)
        names = people[f"{role}_name"].fillna(own).fillna(place["area_id"].map(labels).astype("str"))
        people = people.assign(**{role: names, f"{role}_area": place["area_id"]})
    return people


def _order(view: View, sort: str) -> np.ndarray:
    """Row numbers by a column, with what is missing last. A leading minus means from the top down."""
    column = sort.removeprefix("-")
    values = view.people.index.to_series() if column == "user_id" else view.keep(_named)[column]
    return values.sort_values(ascending=sort == column, kind="stable").index.to_numpy()


def _people(view: View, address: Address) -> list[Component]:
    people, groups = view.keep(_named), view.keep(_groups)
    matching, chips = np.ones(len(people), bool), []
    if text := address.options.get("search", "").strip():
        named = [people[role].str.contains(text, case=False, regex=False) for role in ROLE_VERBS]
        matching = np.logical_or.reduce([view.search(text), *named])
    for role, verb in ROLE_VERBS.items():
        if area := address.number(f"{role}_area"):
            matching &= people[f"{role}_area"].isin([area]).to_numpy(bool)
            name = area_labels(view.result.table("areas")).get(area, f"Area {area}")
            chips.append(
                ui.link(f"{verb} in {name} ×", address.link(**{f"{role}_area": None}), "button small")
            )
    counted = {group: f"{name} · {(groups[group] & matching).sum():,}" for group, name in GROUPS.items()}
    filters = html.Div([ui.tabs(address, "show", counted, page=None), *chips], className="tools")

    sort = address.choice("sort", [sign + column for column in COLUMNS for sign in ("", "-")])
    order = view.keep(_order, sort)
    order = order[(matching & groups[address.choice("show", GROUPS)])[order]]
    if not len(order):
        return [filters, ui.nothing("Nobody here", "Try another group or search.")]
    rows, pager = ui.paginate(address, len(order), ROWS)
    header = [_sorter(address, column, sort) for column in COLUMNS]
    body = [row for person in people.take(order[rows]).to_dict("records") for row in _rows(person)]
    return [filters, ui.table(header, body, name="people"), *pager]


def _sorter(address: Address, column: str, sort: str) -> Component:
    direction = {column: "ascending", f"-{column}": "descending"}.get(sort, "none")
    target = address.link(sort=f"-{column}" if sort == column else column, page=None)
    aria: dict[str, Any] = {"aria-sort": direction}
    return html.Th(ui.link(COLUMNS[column], target), **aria)


def _rows(person: dict[Any, Any]) -> Iterator[list[ui.Content] | html.Tr]:
    cells: list[ui.Content] = [dcc.Link(person["user_id"], href=person_link(person["user_id"]))]
    for role in ROLE_VERBS:
        name, sure = person[role], ui.confidence_meter(person[f"{role}_confidence"], role)
        if pd.isna(person[f"{role}_place"]):
            cells.append(html.Td("–", className="absent", colSpan=2))
        else:
            cells += [
                html.Td("unnamed", className="absent") if pd.isna(name) else html.Td(name, title=name),
                sure,
            ]
    yield [*cells, ui.meter(person["coverage"], "other"), f"{person['records']:,}"]
    if remark := "Corrected. " * person["corrected"] + (person["note"] if pd.notna(person["note"]) else ""):
        yield html.Tr([html.Td(), html.Td(remark, colSpan=len(COLUMNS) - 1)], className="remark")


PAGE = Page("/", "Overview", draw, (Part("people", {"search", "show", "sort", "page"}, _people),))
