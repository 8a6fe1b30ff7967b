"""Each stage of one person's analysis, and what other settings would make of it."""

from dataclasses import asdict, replace
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from dashboards import components as ui
from dashboards.address import Address, Page, Part
from dashboards.picker import chosen_user, picker, picker_part
from dashboards.source import View
from mobility.analysis.explanation import Explanation, explain
from mobility.clustering.options import ETL_METHODS
from mobility.common.errors import MobilityError
from mobility.common.shell import shell_word
from mobility.figures import maps, method, wording
from mobility.figures.k_curve import k_curve
from mobility.figures.person import Person
from mobility.settings import MAX_TOP_N, SPACES, Settings

NUMBERS = ("top_n", "k")
OPTIONS = {*NUMBERS, "space", "method"}  # the settings that can be tried here

SPACE_WORDS = {
    "handover": "Each tower is described by the towers that the phone alternates it with, at the same hours.",
    "geo": "Each location is described by its distance to the others.",
    "ids": "Each tower is a point on the plane of area id and cell id.",
}


def draw(view: View, address: Address) -> list[Component]:
    user = chosen_user(view, address)
    settings = view.result.manifest["settings"] | _changes(view, address)

    def number(name: str) -> Component:
        options: dict[str, Any] = {"type": "number", "min": 1, "max": MAX_TOP_N, "step": 1, "debounce": 0.4}
        return dcc.Input(settings[name], id=ui.option_id(name), placeholder="auto", **options)

    def choice(name: str, choices: tuple[str, ...]) -> Component:
        return dcc.Dropdown(
            list(choices), settings[name], id=ui.option_id(name), clearable=False, searchable=False
        )

    controls = [
        ui.field("Locations kept (N)", number("top_n")),
        ui.field("Clusters (K)", number("k")),
        ui.field("Feature space", choice("space", SPACES)),
        ui.field("Method", choice("method", ETL_METHODS)),
        ui.link("Stored settings", Address(address.path).link(user=user), "button"),
    ]
    subtitle = (
        "How the places were found, stage by stage. Trying other settings changes nothing that is stored."
    )
    return [
        ui.heading(f"Method for person {user}", subtitle, picker(view, address)),
        html.Section(controls, className="card controls"),
        html.Div(_explanation(view, address), id="explanation", className="grid"),
    ]


def _changes(view: View, address: Address) -> dict[str, Any]:
    asked = {name: address.number(name) if name in NUMBERS else address.options.get(name) for name in OPTIONS}
    stored = view.result.manifest["settings"]
    return {name: value for name, value in asked.items() if value not in (None, stored[name])}


def _explanation(view: View, address: Address) -> list[Component]:
    user, changes = chosen_user(view, address), _changes(view, address)
    try:
        explanation = explain(view.result.source, user, **changes)
        if explanation.settings.k:  # show it on the curve that would have chosen K
            explanation = replace(
                explanation, curve=explain(view.result.source, user, **changes | {"k": None}).curve
            )
    except MobilityError as error:
        return [ui.blank_card("Nothing to explain", str(error))]
    tried, kept = Person.of(explanation.tables), Person.load(view.result.source, user)
    if changes:
        kept = replace(kept, places=kept.places[list(tried.places)])  # without names, which `tried` lacks
        outcomes = (
            _outcome("stored", "Stored result", kept, 6),
            _outcome("tried", "With these settings", tried, 6, kept),
        )
        cards = [*outcomes, *_stages(explanation, tried)]
    else:
        cards = [*_stages(explanation, tried), _outcome("stored", "Places and roles", kept, 12)]
    command = ui.card(
        "Reproduce it",
        html.Pre(html.Code(_command(view.result.manifest, explanation.settings)), id="command"),
        about="This applies the settings to everyone, in a new result folder."
        + " Save the DataFrame as a file first." * ("DataFrame" in view.result.manifest["arguments"]),
        tools=dcc.Clipboard(target_id="command", title="Copy the command", className="button"),
    )
    return [*cards, command]


def _stages(explanation: Explanation, person: Person) -> list[Component]:
    if not explanation.k:
        why = (
            "These stops already name their places."
            if person.user["kind"] == "stops"
            else "Too little was recorded."
        )
        return [ui.blank_card("Nothing was clustered", why)]
    points, noun = maps.MapPoints.of(person), wording.location_noun(person.user)
    shade_of = {name: shade for ids, shade in zip(points.ids, points.shade, strict=True) for name in ids}
    sample = explanation.sample.assign(shade=explanation.sample["location_id"].map(shade_of))
    sample["shade"] = sample["shade"].replace("transit", "other").mask(sample["cluster"] < 0, "outlier")
    left_out = person.locations[person.locations["rank"].isna()].groupby("location_number")["hours"].sum()
    share, curve = sample["hours"].sum() / (points.hours.sum() or 1), explanation.curve
    chosen = "as asked" if explanation.settings.k else "the best on this curve"
    outliers = sample["location_id"][sample["cluster"] < 0].tolist()
    return [
        ui.card(
            f"1. Keep the top {noun}s",
            ui.graph("sample", method.top_n(sample, left_out)),
            about=f"{len(sample):,} of {len(points.hours):,}, with {wording.percent(share)} of the time.",
            span=6,
        ),
        ui.card(
            "2. Describe them, and apply PCA",
            ui.graph("variance", method.variance(explanation.variance)),
            about=SPACE_WORDS[person.user["space"]],
            span=6,
        ),
        ui.card(
            "3. Choose K",
            ui.graph(
                "curve", k_curve(curve["k"].tolist(), curve["score"].tolist(), explanation.k, measure="Score")
            ),
            about=f"K = {explanation.k}, {chosen}. The score is how well the clusters keep "
            "like locations together and unlike ones apart.",
            span=6,
        ),
        ui.card(
            "4. Cluster, and reject outliers",
            ui.graph("clusters", method.clusters(sample)),
            about=f"{wording.count(len(outliers), 'outlier')}, each with its reason on hover. "
            "Clusters can differ beyond these two axes.",
            span=6,
        ),
    ]


def _outcome(name: str, title: str, person: Person, span: int, stored: Person | None = None) -> Component:
    """The labelled places, compared with `stored` if that is given, and the map."""
    noun = wording.location_noun(person.user)
    rows: list[list[ui.Content]] = []
    for place in person.labelled:
        ids = _locations_of(person, place)
        detail = wording.count(len(ids), noun) + (
            f": {_change(ids, place['role'], stored)}" if stored else ""
        )
        sure = ui.confidence_meter(place["confidence"], person.shades[place["place_id"]])
        rows.append(
            [ui.place_cell(person, place["place_id"]), sure, wording.duration(place["hours"]), detail]
        )
    points = maps.MapPoints.of(person)
    drawn = [maps.MAPS[each](points, narrow=span < 12) for each in maps.maps_for(points)[:1]]
    return ui.card(
        title,
        ui.table(["Place", "Confidence", "Time", "Made of"], rows, name="outcome") if rows else None,
        *[ui.graph(name, each.figure) for each in drawn],
        *[html.P(each.caption, className="caption") for each in drawn],
        about=person.user["note"] if isinstance(person.user["note"], str) else None,
        span=span,
    )


def _locations_of(person: Person, place: dict[str, Any]) -> set[int]:
    """By number, so that a renumbered tower counts once."""
    ids = person.members["location_id"][person.members["place_id"] == place["place_id"]]
    return set(person.locations["location_number"][person.locations["location_id"].isin(ids)])


def _change(ids: set[int], role: str, stored: Person) -> str:
    earlier = [_locations_of(stored, place) for place in stored.labelled if place["role"] == role]
    before = max(earlier, key=lambda each: len(each & ids), default=set())
    if not ids & before:
        return "a new place"
    return "unchanged" if ids == before else f"{len(ids - before):,} added, {len(before - ids):,} gone"


def _command(manifest: dict[str, Any], settings: Settings) -> str:
    words = ["mobility", "etl", *manifest["arguments"], "--out", "new-result"]
    defaults = asdict(Settings())
    reading = {name: manifest["settings"].get(name) for name in ("towers", "owner", "encoding")}
    for name, value in (asdict(settings) | reading).items():
        if value != defaults.get(name):
            words += [f"--{name.replace('_', '-')}", value]
    for meaning, column in manifest["settings"]["columns"].items():
        words += ["--column", f"{meaning}={column or ''}"]
    if manifest["settings"].get("utc"):
        words.append("--utc")
    return " ".join(map(shell_word, words))


PAGE = Page("/method", "Method", draw, (Part("explanation", OPTIONS, _explanation), picker_part(OPTIONS)))
