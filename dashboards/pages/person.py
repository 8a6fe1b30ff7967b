"""One person: where they live and work, why we think so, and how far to trust it."""

from io import BytesIO
from typing import Any

import pandas as pd
from dash import ALL, ClientsideFunction, Dash, Input, State, ctx, dcc, html, set_props
from dash.development.base_component import Component
from flask import Response, request, send_file

from dashboards import components as ui
from dashboards import corrections
from dashboards.address import Address, Page, Part
from dashboards.picker import chosen_user, picker, picker_part
from dashboards.source import LiveResult, View
from mobility.common.errors import MobilityError
from mobility.figures import maps, routine, wording
from mobility.figures.person import ROLE_NAMES, Person
from mobility.figures.theme import COLOURS
from mobility.reports import person_report

PLACE_ROWS, LOCATIONS_NAMED = 6, 2
DATES = {"dates": "person"}
CLOCK = ("00:00", "Time here, by hour", "24:00")
MAP_NAMES = {"geographic": "Geographic", "network": "Handovers"}


def draw(view: View, address: Address) -> list[Component]:
    user = chosen_user(view, address)
    person = view.person(user)
    report = html.A(
        "Download report", href=Address("/report").link(user=user), className="button primary", download=""
    )
    dates = _dates(person, address) if person.user["records"] else None
    return [
        ui.heading(f"Person {user}", wording.extent(person.user), dates, picker(view, address), report),
        *corrections.unmatched_notice(view, user),
        html.Div(_cards(view, address), id="cards", className="grid"),
    ]


def _cards(view: View, address: Address) -> list[Component]:
    whole = view.person(chosen_user(view, address))
    if not whole.user["records"]:
        return [ui.blank_card("Nothing to show", whole.user["note"])]
    try:
        person = _in_period(view, address)
    except MobilityError as error:
        return [ui.blank_card("Choose other dates", str(error))]
    measures = wording.measures(whole)
    return [
        html.Section(_map_card(view, address), id="map-card", className="card span-8"),
        html.Section(_findings(whole), className="findings span-4"),
        ui.card(
            "Day by day",
            ui.graph("calendar", routine.calendar.as_dict(person)),
            about="Where most of each hour was spent.",
        ),
        ui.card("The usual week", ui.graph("rhythm", routine.weekly_rhythm.as_dict(person)), span=8),
        ui.card(
            "Measures",
            ui.facts(measures) if measures else ui.nothing("None", "Too little was observed."),
            about=None if person is whole else "Of the whole trace.",
            span=4,
        ),
        ui.card(
            "Places",
            html.Div(_places(view, address), id="places"),
            about="Longest time first. Edit a place to rename it or to change its role.",
        ),
    ]


def _in_period(view: View, address: Address) -> Person:
    person, start, last = view.person(chosen_user(view, address)), address.day("from"), address.day("to")
    if not person.user["records"] or not (start or last):
        return person
    if start and last and last < start:
        raise MobilityError(
            f"The period ends on {wording.date(last)}, before its start on {wording.date(start)}."
        )
    return person.between(
        start or person.user["first_seen"], (last or person.user["last_seen"]) + pd.Timedelta(days=1)
    )


def _dates(person: Person, address: Address) -> Component:
    return dcc.DatePickerRange(
        id=DATES,
        start_date=address.options.get("from"),
        end_date=address.options.get("to"),
        initial_visible_month=address.options.get("from", str(person.user["first_seen"].date())),
        start_date_placeholder_text="From date",
        end_date_placeholder_text="To date",
        display_format="YYYY-MM-DD",
        first_day_of_week=1,
        clearable=True,
    )


def _map_card(view: View, address: Address, *, streets: bool = False) -> list[Component]:
    points = maps.MapPoints.of(_in_period(view, address))
    if not (names := maps.maps_for(points)):
        return [
            ui.card_head("Map"),
            ui.nothing("Nothing to draw", "No location was recorded in this period."),
        ]
    name = address.choice("map", names)
    tools: list[Component] = []
    if name == "geographic":
        # Never an option of the address: a link must not be able to send somebody's home to a third party.
        text = "Hide streets" if streets else "Show streets (fetches tiles from OpenStreetMap, a third party)"
        tools.append(html.Button(text, id={"streets": not streets}, className="button small"))
    if len(names) > 1:
        tools.append(ui.tabs(address, "map", {each: MAP_NAMES[each] for each in names}))
    figure, caption = (maps.street_map if streets else maps.MAPS[name])(points)
    head = ui.card_head("Map", tools=html.Div(tools, className="tools"))
    # A plot whose tiles fail to load never updates again, so the streets get one of their own.
    return [head, ui.graph("streets" if streets else "map", figure), html.P(caption, className="caption")]


def _findings(person: Person) -> list[Component]:
    cards = [_evidence(person, place) for place in person.labelled]
    if missing := [wording.ROLE_NOUNS[role] for role in ("home", "work") if person.main_place(role) is None]:
        cards.append(_finding("transit", f"No {' or '.join(missing)}", None, html.P(person.user["note"])))
    if moves := wording.moves(person):
        cards.append(_finding("ink", "Moves", None, *map(html.P, moves)))
    return cards


def _evidence(person: Person, place: dict[str, Any]) -> Component:
    number, sure = place["place_id"], place["confidence"]
    level = "corrected" if pd.isna(sure) else wording.confidence_level(sure)
    visits = f"{wording.duration(place['hours'])} in {wording.count(place['visits'], 'visit')}"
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
        html.Small(f"{wording.period(place['role_from'], place['role_until'])} · {visits}"),
        clock,
    )


def _finding(colour: str, title: str, badge: ui.Content, *body: Component) -> Component:
    head = html.Div([html.H2(title), badge], className="title")
    return html.Article([head, *body], className="card", style={"--dot": COLOURS[colour]})


def _places(view: View, address: Address) -> list[Component]:
    person = _in_period(view, address)
    if person.places.empty:
        return [ui.nothing("No places", "This person stayed nowhere for long in this period.")]
    rows, pager = ui.paginate(address, len(person.places), PLACE_ROWS)
    places, total = (
        person.places.sort_values("hours", ascending=False, kind="stable"),
        person.places["hours"].sum(),
    )
    members = person.members.sort_values("hours", ascending=False)
    body: list[Any] = []
    for place in places[rows].to_dict("records"):
        number, shade = place["place_id"], person.shades[place["place_id"]]
        body.append(
            [
                ui.place_cell(person, number),
                ROLE_NAMES[place["role"]] + " (corrected)" * place["corrected"],
                ui.confidence_meter(place["confidence"], shade),
                f"{wording.duration(place['hours'])} · {wording.percent(place['hours'] / (total or 1))}",
                f"{place['visits']:,}",
                _locations(members["location_id"][members["place_id"] == number].tolist()),
                ui.link(
                    "Edit",
                    address.link(edit=number),
                    title=f"Rename {person.titles[number]} or change its role",
                ),
            ]
        )
        if address.number("edit") == number:
            body.append(html.Tr(html.Td(corrections.form(address, place), colSpan=7), className="form"))
    header = [
        "Place",
        "Role",
        "Confidence",
        "Time",
        "Visits",
        f"{wording.location_noun(person.user).title()}s",
        "",
    ]
    return [ui.table(header, body, name="places"), *pager]


def _locations(ids: list[str]) -> Component | str:
    named, rest = "  ".join(ids[:LOCATIONS_NAMED]), ids[LOCATIONS_NAMED:]
    return html.Details([html.Summary(f"{named}  +{len(rest):,}"), "  ".join(rest)]) if rest else named


def register(app: Dash, source: LiveResult) -> None:
    app.clientside_callback(
        ClientsideFunction("mobility", "onDates"),
        Input(DATES, "start_date", allow_optional=True),
        Input(DATES, "end_date", allow_optional=True),
        prevent_initial_call=True,
    )

    @app.callback(Input({"streets": ALL}, "n_clicks"), State("shown", "data"), prevent_initial_call=True)
    def toggle_streets(clicks: list[int | None], shown: dict[str, Any]) -> None:
        if any(clicks):
            address, streets = Address(PAGE.path, shown["options"]), ctx.triggered_id["streets"]
            set_props(
                "map-card", {"children": source.read(lambda view: _map_card(view, address, streets=streets))}
            )

    @app.server.get("/report")
    def report() -> Response:
        try:
            name, page = source.read(lambda view: person_report(view.result, request.args["user"]))
        except MobilityError as error:
            return Response(str(error), 404, mimetype="text/plain")
        return send_file(BytesIO(page.encode()), "text/html", as_attachment=True, download_name=name)


PARTS = (
    Part("cards", {"from", "to"}, _cards),
    Part("map-card", {"map"}, _map_card),
    Part("places", {"page", "edit"}, _places),
    picker_part({"from", "to", "map"}),
)
PAGE = Page("/person", "Person", draw, PARTS)
