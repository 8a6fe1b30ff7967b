"""Residents, workers and commuters by the user's zones."""

from typing import TYPE_CHECKING

from dash import html
from dash.development.base_component import Component

from dashboards import components as ui
from dashboards.address import Address, Part
from dashboards.source import View
from mobility.common.errors import MobilityError
from mobility.figures import zones as figures

if TYPE_CHECKING:
    from mobility.aggregates import Counts

COLUMNS = {"residents": "Residents", "workers": "Workers"}
HIDING = {"exact": "Exact", "safe": "Safe to publish"}


def cards(view: View, address: Address) -> list[Component]:
    if view.options.zones is None:
        return []
    return [html.Div(_contents(view, address), id="zones", className="grid")]


def _contents(view: View, address: Address) -> list[Component]:
    exact, column = address.choice("counts", HIDING) == "exact", address.choice("zones", COLUMNS)
    try:
        counts = view.keep(_counts, exact)
    except MobilityError as error:
        return [ui.blank_card("No counts by zone", str(error))]
    hidden = f"Counts under {counts.min_count} are hidden, as mobility aggregate hides them."
    return [
        ui.card(
            "People by zone",
            ui.graph("choropleth", figures.choropleth.as_dict(counts, column)),
            *(html.P(note, className="caption") for note in counts.notes),
            about="By their latest home and job.",
            tools=ui.tabs(address, "zones", COLUMNS),
            span=6,
        ),
        ui.card(
            "Commuting",
            ui.graph("zone-flows", figures.flows.as_dict(counts)),
            about="Exact counts, which are not for publication." if exact else hidden,
            tools=ui.tabs(address, "counts", HIDING),
            span=6,
        ),
    ]


def _counts(view: View, exact: bool) -> "Counts":
    from mobility.aggregates import MIN_COUNT, aggregate

    options = view.options
    return aggregate(view.result, options.zones, min_count=1 if exact else MIN_COUNT, **options.zone_options)


PART = Part("zones", {"zones", "counts"}, _contents)
