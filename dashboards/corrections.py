"""The form that renames a place or changes its role."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from dashboards.address import Address
from dashboards.components import field, link, notice
from dashboards.source import LiveResult, View
from mobility.common.errors import MobilityError
from mobility.corrections import LONGEST_NAME, correct, forget_unmatched
from mobility.figures.person import ROLE_NAMES


def form(address: Address, place: Mapping[str, Any]) -> Component:
    name = dcc.Input(
        place["name"] if pd.notna(place["name"]) else "",
        id="correction-name",
        maxLength=LONGEST_NAME,
        autoComplete="off",
        autoFocus=True,
    )
    role = dcc.RadioItems(ROLE_NAMES, place["role"], id="correction-role", inline=True)
    target = {key: place[key] for key in ("user_id", "place_id", "computed_role")}
    undo = html.Button("Undo correction", id="correction-undo", className="button")
    return html.Div(
        [
            dcc.Store("correction-of", data=target),
            field("Name", name),
            html.Fieldset([html.Legend("Role"), role]),
            html.Button("Save", id="correction-save", className="button primary"),
            undo if place["corrected"] else None,
            link("Cancel", address.link(edit=None), "button cancel"),
            html.P(id="correction-error", role="alert"),
        ],
        className="correction",
    )


def unmatched_notice(view: View, user: str | None = None) -> list[Component]:
    if not (lost := view.result.unmatched(user)):
        return []
    forget = html.Button(
        "Forget them" if lost[1:] else "Forget it", id={"forget": user or ""}, className="button"
    )
    return [notice(f"No longer matches a place since the last run: {'; '.join(map(str, lost))}.", forget)]


def register(app: Dash, source: LiveResult) -> None:
    @app.callback(
        Input("correction-save", "n_clicks", allow_optional=True),
        Input("correction-name", "n_submit", allow_optional=True),
        Input("correction-undo", "n_clicks", allow_optional=True),
        State("correction-name", "value", allow_optional=True),
        State("correction-role", "value", allow_optional=True),
        State("correction-of", "data", allow_optional=True),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def save(*values: Any) -> None:
        name, role, place, shown = values[3:]
        if not any(each["value"] for each in ctx.triggered):  # the form has only just appeared
            return
        if ctx.triggered_id == "correction-undo":
            name, role = "", place["computed_role"]
        try:
            result = source.view().result.source
            if result.manifest["run"] != shown["run"]:
                raise MobilityError("A new run has numbered the places anew, so nothing was saved.")
            # Saving a name alone must not pin the role that was computed.
            role = "" if role == place["computed_role"] else role
            correct(result, place["user_id"], place["place_id"], name=name or "", role=role)
        except (MobilityError, OSError) as error:
            set_props("correction-error", {"children": str(error)})
        else:
            options = {name: value for name, value in shown["options"].items() if name != "edit"}
            set_props("address", {"search": f"?{urlencode(options)}"})

    @app.callback(Input({"forget": ALL}, "n_clicks"), prevent_initial_call=True)
    def forget(clicks: list[int | None]) -> None:
        if any(clicks):
            forget_unmatched(source.view().result.source, ctx.triggered_id["forget"] or None)
            set_props("version", {"data": source.view().version})
