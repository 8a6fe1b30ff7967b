"""The queue of people whose answer needs a look, one at a time."""

from typing import Any

from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from dashboards import components as ui
from dashboards import corrections
from dashboards.address import Address, Page, Part, person_link
from dashboards.person import days, findings, maps, places
from dashboards.picker import chosen_user
from dashboards.source import LiveResult, View
from mobility.common.errors import MobilityError
from mobility.corrections import confirm, swap
from mobility.figures import wording
from mobility.figures.maps.marks import HEIGHT

ROWS = 10
QUEUE = Address("/review")


def draw(view: View, address: Address) -> list[Component]:
    queue = view.run.to_review
    if queue.empty and "user" not in address.options:
        return [
            ui.heading("Review", ""),
            ui.blank_card("Nobody to review", "No answer has a reason for doubt."),
        ]
    progress = (
        f"{len(queue) - len(view.waiting):,} of {wording.count(len(queue), 'person', 'people')} reviewed."
    )
    listing = ui.card("The queue", html.Div(_queue(view, address), id="queue"))
    if "user" not in address.options:
        done = ui.blank_card("All reviewed", "Your confirmations and corrections are kept with the result.")
        return [ui.heading("Review", progress), done, listing]
    user = chosen_user(view, address)
    person = view.person(user)
    whole_page = dcc.Link("Everything about them", href=person_link(user), className="button")
    cards = [ui.blank_card("Nothing to show", person.user["note"])]
    if person.user["records"]:
        cards = [
            maps.card(view, address),
            days.calendar(person, span=6, height=HEIGHT),
            findings.cards(person, span=12),
            places.card(view, address),
        ]
    return [
        ui.heading(f"Review person {user}", f"{progress} {wording.extent(person.user)}", whole_page),
        _decision(view, user),
        *cards,
        listing,
    ]


def _decision(view: View, user: str) -> Component:
    def key(letter: str, text: str) -> list[ui.Content]:
        return [text, html.Kbd(letter, **_UNSPOKEN)]

    def button(action: str, letter: str, text: str, **options: Any) -> Component:
        return html.Button(key(letter, text), id={"review": action}, className=f"button {action}", **options)

    verdict, has_places = view.result.verdicts.get(user), bool(view.person(user).main_places)
    reason = view.run.to_review.get(user, "Nothing casts doubt on this answer.")
    controls = [
        button("undo", "u", "Undo confirmation")
        if verdict == "confirmed"
        else button("confirm", "c", "Confirm"),
        button("swap", "s", "Swap home and work", disabled=not has_places),
        ui.link(html.Span(key("p", "Back")), _neighbour(view, user, -1), "button previous-person"),
        ui.link(html.Span(key("n", "Next")), _neighbour(view, user, 1), "button next-person"),
    ]
    badge = verdict and html.Span(verdict.capitalize(), className="badge high")
    why = html.P([badge, html.Strong(reason), html.Span(id="review-error", role="alert")])
    return html.Section([why, html.Div(controls, className="tools")], className="card decision")


_UNSPOKEN: dict[str, Any] = {"aria-hidden": "true"}


def _neighbour(view: View, user: str, step: int) -> str:
    """A link to the next person who is still waiting, or to the one before, whether waiting or not."""
    people = view.waiting if step > 0 else view.run.to_review.index
    if people.empty:
        return QUEUE.link()
    ids = view.run.ids
    steps_away = (step * (ids.get_indexer(people) - ids.get_loc(user)) - 1) % len(ids)
    return QUEUE.link(user=people[steps_away.argmin()])


def _queue(view: View, address: Address) -> list[Component]:
    queue = view.run.to_review
    shown, pager = ui.paginate(address, len(queue), ROWS, "queue_page")
    rows: list[list[ui.Content]] = [
        [
            dcc.Link(user, href=QUEUE.link(user=user)),
            view.result.verdicts.get(user, "waiting").capitalize(),
            reason,
        ]
        for user, reason in zip(queue.index[shown], queue.iloc[shown], strict=True)
    ]
    return [ui.table(["Person", "State", "Why"], rows, name="queue"), *pager]


def _with_first_waiting(view: View, address: Address) -> Address:
    return (
        address if "user" in address.options or view.waiting.empty else address.changed(user=view.waiting[0])
    )


def register(app: Dash, source: LiveResult) -> None:
    @app.callback(Input({"review": ALL}, "n_clicks"), State("shown", "data"), prevent_initial_call=True)
    def decide(clicks: list[int | None], shown: dict[str, Any]) -> None:
        if not any(each["value"] for each in ctx.triggered):  # the buttons have only just appeared
            return
        action, user = ctx.triggered_id["review"], shown["options"]["user"]
        try:
            result = corrections.still_shown(source, shown)
            if action == "swap":
                swap(result, user)
            else:
                confirm(result, user, confirmed=action == "confirm")
        except (MobilityError, OSError) as error:
            set_props("review-error", {"children": str(error)})
        else:
            # After a swap the page stays, to show what it did.
            onward = _neighbour(source.view(), user, 1) if action == "confirm" else QUEUE.link(user=user)
            corrections.go_to(source, onward)


PARTS = (maps.PART, places.PART, Part("queue", {"queue_page"}, _queue))
PAGE = Page(QUEUE.path, "Review", draw, PARTS, _with_first_waiting)
