"""A person's time: the calendar of days and hours, and the weekly rhythm."""

from typing import Any

import numpy as np
import pandas as pd

from mobility.figures.person import Person
from mobility.figures.theme import COLOURS, Figure, axis, empty, figure

STATES = {
    "home": "Home",
    "second home": "Another home",
    "work": "Work",
    "second work": "Another work place",
    "other": "Elsewhere",
    "transit": "Passing through",
    "unobserved": "Unobserved",
}
TRANSIT, UNOBSERVED = len(STATES) - 2, len(STATES) - 1
STACKING = ("work", "second work", "transit", "other", "second home", "home")  # from the bottom up
HOUR, DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")
MOST_DAYS, MOST_DAYS_APART = 3_660, 130
NOTHING_SEEN = "Nothing was observed in this period."
EVERY_DAY = {"dtick": 86_400_000, "tickformat": "%a %-d %b", "ticklabelmode": "period"}


def calendar(person: Person) -> Figure:
    """A column a day and a row an hour, coloured by where most of that hour was spent."""
    days, states = _hourly_states(person)
    if (states == UNOBSERVED).all():
        return empty(NOTHING_SEEN)
    steps = np.linspace(0, 1, len(STATES) + 1)
    grid = {
        "type": "heatmap",
        "x0": f"{days[0]} 12:00",
        "dx": 86_400_000,
        "y0": 0.5,
        "dy": 1,
        "z": states.T.tolist(),
        "text": np.array(list(STATES.values()))[states.T].tolist(),
        "zmin": -0.5,
        "zmax": len(STATES) - 0.5,
        "colorscale": [[steps[i + end], COLOURS[state]] for i, state in enumerate(STATES) for end in (0, 1)],
        "showscale": False,
        "xgap": int(len(days) <= MOST_DAYS_APART),
        "hovertemplate": "%{x|%a %-d %b %Y}<br><b>%{text}</b><extra></extra>",
    }
    key = [
        {
            "x": [None],
            "y": [None],
            "mode": "markers",
            "name": name,
            "marker": {"symbol": "square", "size": 12, "color": COLOURS[state], "line": {"width": 0.5}},
        }
        for number, (state, name) in enumerate(STATES.items())
        if (states == number).any()
    ]
    moves = [
        {
            "type": "line",
            "x0": date,
            "x1": date,
            "y0": 0,
            "y1": 24,
            "line": {"color": COLOURS["ink"], "width": 2},
        }
        | {"name": "Move or new job", "showlegend": number == 0}
        for number, date in enumerate(person.moves["date"].astype("str"))
    ]
    clock = list(range(0, 25, 6))
    return figure(
        [grid, *key],
        height=300,
        xaxis=axis(
            "Date" if len(days) <= MOST_DAYS else f"Date (the last {MOST_DAYS:,} days)",
            type="date",
            showgrid=False,
            range=[str(days[0]), str(days[-1] + DAY)],
            **(EVERY_DAY if len(days) <= 10 else {}),
        ),
        yaxis=axis(
            "Local time",
            range=[24, 0],
            tickvals=clock,
            ticktext=[f"{hour:02}:00" for hour in clock],
            showgrid=False,
            fixedrange=True,
        ),
        shapes=moves,
        showlegend=True,
        legend={"itemclick": False, "itemdoubleclick": False},
    )


def weekly_rhythm(person: Person) -> Figure:
    """For each hour of the week, where the person was in the weeks when that hour was observed."""
    days, states = _hourly_states(person)
    if (states == UNOBSERVED).all():
        return empty(NOTHING_SEEN)
    hour_of_week = pd.DatetimeIndex(days).day_of_week.to_numpy()[:, None] * 24 + np.arange(24)
    counts = np.bincount((states * 168 + hour_of_week).ravel(), minlength=len(STATES) * 168).reshape(-1, 168)
    shares = dict(zip(STATES, counts / np.maximum(counts[:UNOBSERVED].sum(axis=0), 1), strict=True))
    monday = "2024-01-01"  # a date axis gives the hover its weekday and clock time
    bands = [
        {
            "x0": monday,
            "dx": 3_600_000,
            "y": [*share.round(3).tolist(), round(share[-1], 3)],
            "name": STATES[state],
            "legendrank": list(STATES).index(state),
            "mode": "lines",
            "stackgroup": "week",
            "line": {"width": 0, "shape": "hv", "color": COLOURS[state]},
            "fillcolor": COLOURS[state],
            "hovertemplate": "%{y:.0%}",
        }
        for state in STACKING
        if (share := shares[state]).any()
    ]
    midnights = np.datetime64(monday) + np.arange(7) * DAY
    return figure(
        bands,
        height=260,
        xaxis=axis(
            "Hour of the week, each day from midnight to midnight",
            type="date",
            tickvals=[f"{day} 12:00" for day in midnights],
            tickformat="%a",
            hoverformat="%A %H:%M",
            showgrid=False,
        ),
        yaxis=axis("Share of observed time", tickformat=".0%", range=[0, 1], dtick=0.25, fixedrange=True),
        shapes=[
            {"type": "line", "x0": day, "x1": day, "y0": 0, "y1": 1, "line": {"color": "white", "width": 2}}
            for day in midnights[1:].astype(str)
        ],
        hovermode="x unified",
        showlegend=True,
    )


def presence(person: Person, place: dict[str, Any]) -> np.ndarray:
    """For each hour of the clock, this place's share of the time in stays, while it had its role."""
    stays = person.stays
    start, end = (stays[name].to_numpy() for name in ("start", "end"))
    during = (end >= place["role_from"].to_numpy()) & (start <= place["role_until"].to_numpy())

    def since_1970(moments: np.ndarray) -> np.ndarray:
        days, clock = np.divmod((moments - np.datetime64(0, "s")) / HOUR, 24)
        return days[:, None] + (clock[:, None] - np.arange(24)).clip(0, 1)

    hours = since_1970(end[during]) - since_1970(start[during])
    return hours[stays["place_id"].to_numpy()[during] == place["place_id"]].sum(axis=0) / (
        hours.sum(axis=0) + 1e-9
    )


def _hourly_states(person: Person) -> tuple[np.ndarray, np.ndarray]:
    """The days from first to last, and for each of their hours an index into STATES."""
    records, stays = person.records, person.stays
    times, starts, ends = records["time"].to_numpy(), stays["start"].to_numpy(), stays["end"].to_numpy()
    moments = np.concatenate([times, starts, np.maximum(starts, ends - np.timedelta64(1, "s"))])
    if not len(moments):
        return moments, np.empty((0, 24), int)
    last = moments.max().astype("datetime64[D]")
    days = np.arange(max(moments.min().astype("datetime64[D]"), last - MOST_DAYS * DAY), last + DAY)
    edges = np.arange(len(days) * 24 + 1)

    shade = np.array([person.shades[place] for place in stays["place_id"].tolist()], str)
    start, end = (starts - days[0]) / HOUR, (ends - days[0]) / HOUR
    end = np.maximum(end, start + 0.01)  # a single call is a stay without length
    spent = np.diff(
        [
            _time_since(start[shade == state], edges) - _time_since(end[shade == state], edges)
            for state in list(STATES)[:TRANSIT]
        ]
    )
    located = (records["location_id"].notna() | records["lat"].notna()).to_numpy()
    seen = np.histogram((times[located] - days[0]) / HOUR, len(edges) - 1, (0, edges[-1]))[0] > 0
    states = np.where(spent.max(axis=0) > 1e-4, spent.argmax(axis=0), np.where(seen, TRANSIT, UNOBSERVED))
    return days, states.reshape(-1, 24)


def _time_since(moments: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """At each edge, the summed time since all earlier moments."""
    moments = np.sort(moments)
    earlier = np.searchsorted(moments, edges)
    return earlier * edges - np.append(0, moments.cumsum())[earlier]
