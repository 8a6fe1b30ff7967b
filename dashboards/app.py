"""The Dash app: the frame around the pages, and the one callback that draws whatever the address asks for."""

import logging
from pathlib import Path
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.development.base_component import Component
from flask import Response

from dashboards import corrections, picker
from dashboards.address import Address, Page
from dashboards.components import blank_card, notice
from dashboards.pages import PAGES, person
from dashboards.source import Source, View
from mobility.errors import MobilityError
from mobility.figures import theme
from mobility.store import Result

VARIABLES = "".join(f"--{name.replace(' ', '-')}:{colour};" for name, colour in theme.COLOURS.items())
INDEX = f"""<!DOCTYPE html>
<html lang="en" style="{VARIABLES}--font:{theme.FONT}">
<head>{{%metas%}}<title>{{%title%}}</title><link rel="icon" href="/assets/icon.svg">{{%css%}}</head>
<body>{{%app_entry%}}{{%config%}}{{%scripts%}}{{%renderer%}}</body>
</html>"""
OFFLINE = "The dashboard has stopped. Start it again with mobility dashboard, and this page carries on."


def create_app(result: Result) -> Dash:
    source = Source(result)
    app = Dash(
        __name__,
        title="Mobility",
        update_title=None,
        index_string=INDEX,
        assets_folder=str(Path(__file__).with_name("assets")),
        # Dash would otherwise take these from the environment.
        url_base_pathname="/",
        enable_mcp=False,
        shared_storage=None,
    )
    app.layout = _frame()
    _register_router(app, source)
    for module in (picker, person, corrections):
        module.register(app, source)

    @app.server.get("/version")
    def version() -> Response:
        """Open pages ask for this now and then, and draw themselves again when it changes."""
        try:
            return Response(source.view().version, mimetype="text/plain")
        except MobilityError as error:
            return Response(str(error), mimetype="text/plain")

    source.read(lambda view: PAGES["/"].draw(view, Address("/")))  # so that no visitor waits for the sorting
    return app


def _frame() -> Component:
    return html.Div(
        [
            dcc.Location(id="address", refresh=False),
            dcc.Store(id="version"),
            dcc.Store(id="shown"),
            html.A("Skip to the content", href="#page", className="skip"),
            html.Header(html.Div(id="bar"), className="bar"),
            html.Div(OFFLINE, className="offline", role="alert"),
            html.Main(id="page", className="grid", tabIndex=-1),
        ]
    )


def _register_router(app: Dash, source: Source) -> None:
    @app.callback(
        Output("page", "children"),
        Output("shown", "data"),
        Input("address", "pathname"),
        Input("address", "search"),
        Input("version", "data"),
        State("shown", "data"),
        State({"option": ALL}, "value"),
    )
    def route(
        path: str, search: str | None, _: object, shown: dict[str, Any] | None, __: object
    ) -> tuple[Any, Any]:
        address = Address.parse(path, search or "")
        controls = {each["id"]["option"]: str(each.get("value") or "") for each in ctx.states_list[1]}
        try:
            view, drawn = source.read(lambda view: (view, _draw(view, address, shown or {}, controls)))
        except Exception as error:
            if not isinstance(error, MobilityError):
                logging.getLogger(__name__).exception("Could not draw %r", address.link())
            set_props("bar", {"children": _bar(None, address)})
            return _failure(error), {"title": "Error"}
        for element, children in drawn.items():
            if element != "page":
                set_props(element, {"children": children})
        title = PAGES[path].title if path in PAGES else "Not found"
        state = {"path": path, "options": address.options, "version": view.version, "title": title}
        return drawn.get("page", no_update), state | {"run": view.result.manifest["run"]}

    app.clientside_callback(ClientsideFunction("mobility", "onShown"), Input("shown", "data"))
    app.clientside_callback(
        ClientsideFunction("mobility", "onOption"), Input({"option": ALL}, "value"), prevent_initial_call=True
    )


def _draw(
    view: View, address: Address, shown: dict[str, Any], controls: dict[str, str]
) -> dict[str, list[Component]]:
    """The new children of each element that has to change."""
    page = PAGES.get(address.path, _NOT_FOUND)
    if (shown.get("path"), shown.get("version")) == (address.path, view.version):
        changed = {name for name, _ in shown["options"].items() ^ address.options.items()}
        if not changed:
            return {}
        # A control that is being typed in is left alone. After the Back button, it is out of date too.
        current = all(controls[name] == address.options.get(name, "") for name in changed & controls.keys())
        if parts := [part for part in page.parts if current and changed <= part.options]:
            return {part.id: part.draw(view, address) for part in parts}
    replaced = shown.get("run") not in (None, view.result.manifest["run"])
    news = [notice("A new run has replaced the result. This is the new one.")] if replaced else []
    return {"bar": _bar(view, address), "page": [*news, *page.draw(view, address)]}


def _bar(view: View | None, address: Address) -> list[Component]:
    user = address.options.get("user") if view else None
    links = [
        dcc.Link(
            page.title,
            href=Address(path).link(user=user if path in ("/person", "/method") else None),
            className="chosen" if path == address.path else "",
        )
        for path, page in PAGES.items()
    ]
    bar: list[Component] = [dcc.Link("Mobility", href="/", className="brand"), html.Nav(links)]
    if view and view.result.manifest["simulated"]:
        bar.append(html.Span("Simulated data", className="badge simulated"))
    return bar


def _failure(error: Exception) -> list[Component]:
    cause = str(error) if isinstance(error, MobilityError) else f"{error!r}. The terminal has the details."
    return _dead_end("This view cannot be shown", cause)


def _dead_end(title: str, cause: str) -> list[Component]:
    way_out = dcc.Link("Go to the overview", href="/", className="button")
    return [blank_card(title, cause, way_out)]


_NOT_FOUND = Page(
    "", "Not found", lambda _, address: _dead_end("No such page", f"Nothing is at {address.path}.")
)
