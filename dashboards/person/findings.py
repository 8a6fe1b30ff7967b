"""The evidence for each home and work place."""

from typing import Any

import pandas as pd
from dash import html
from dash.development.base_component import Component

from dashboards import components as ui
from mobility.figures import routine, wording
from mobility.figures.person import Person
from mobility.figures.theme import COLOURS

CLOCK = ("00:00", "Time here, by hour", "24:00")


def cards(person: Person, span: int) -> Component:
    found = [_evidence(person, place) for place in person.labelled]
    if missing := [wording.ROLE_NOUNS[role] for role in ("home", "work") if person.main_place(role) is None]:
        found.append(_finding("transit", f"No {' or '.join(missing)}", None, html.P(person.user["note"])))
    if moves := wording.moves(person):
        found.append(_finding("ink", "Moves", None, *map(html.P, moves)))
    return html.Section(found, className=f"findings span-{span}")


def _evidence(person: Person, place: dict[str, Any]) -> Component:
    number, sure = place["place_id"], place["confidence"]
    level = "corrected" if pd.isna(sure) else wording.confidence_level(sure)
    # A polygon cut out of a box is drawn in a fraction of the time that another plot takes.
    steps = [
        f"{(hour + side) / 24:.1%} {1 - share:.0%}"
        for hour, share in enumerate(routine.share_by_hour(person, place))
        for side in (0, 1)
    ]
    clock = html.Div(
        [
            html.Div(style={"--shape": f"polygon(0 100%, {', '.join(steps)}, 100% 100%)"}),
            *map(html.Small, CLOCK),
        ],
        className="clock",
        title="The share of observed time spent here, by the hour of the day",
    )
    return _finding(
        person.shades[number],
        person.titles[number],
        html.Span(wording.confidence_words(sure).capitalize(), className=f"badge {level}"),
        html.P(place["evidence"]),
        html.Small(wording.in_role(person, place)),
        clock,
    )


def _finding(colour: str, title: str, badge: ui.Content, *body: Component) -> Component:
    head = html.Div([html.H2(title), badge], className="title")
    return html.Article([head, *body], className="card", style={"--dot": COLOURS[colour]})
