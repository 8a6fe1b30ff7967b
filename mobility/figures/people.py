"""Distributions over the `users` table. They are counted here, so their size is the same for any cohort."""

from typing import Any

import numpy as np
import pandas as pd

from mobility.figures.theme import CLOCK_TICKS, COLOURS, Figure, axis, empty, figure, people_axis
from mobility.figures.wording import FAIR_CONFIDENCE, HIGH_CONFIDENCE

HEIGHT = 220


def confidence(users: pd.DataFrame) -> Figure:
    """Of the people with records."""
    edges = [-1, 0, FAIR_CONFIDENCE, HIGH_CONFIDENCE, 1]
    levels = ["Not found", "Low", "Fair", "High"]
    users, bars = users[users["records"] > 0], []
    for role in ("home", "work"):
        sure = users[f"{role}_confidence"].mask(users[f"{role}_place"].isna(), -1)
        counts = np.histogram(sure.dropna(), edges)[0].tolist()
        numbers = {
            "texttemplate": "%{y:,}",
            "textposition": "outside",
            "cliponaxis": False,
            "constraintext": "none",
        }
        bars.append(_bars(role.title(), levels, counts, role) | numbers)
    x = axis(
        f"Confidence (fair: from {FAIR_CONFIDENCE:.0%}, high: from {HIGH_CONFIDENCE:.0%})", fixedrange=True
    )
    return figure(bars, height=HEIGHT, xaxis=x, yaxis=people_axis(len(users)), bargroupgap=0.08)


def working_hours(users: pd.DataFrame) -> Figure:
    series = {
        "Arrives": (users["work_arrival_hour"], "work"),
        "Leaves": (users["work_departure_hour"], "second work"),
    }
    times = axis("Usual local time", **CLOCK_TICKS)
    return _histograms(series, np.arange(25), times, "Nobody has usual working hours.")


def hours_a_day(users: pd.DataFrame) -> Figure:
    series = {
        "At home": (users["home_hours_per_day"], "home"),
        "At work": (users["work_hours_per_day"], "work"),
    }
    hours = axis("Hours a day, days off included", dtick=6)
    return _histograms(series, np.arange(25), hours, "Too little was observed to tell.")


def coverage(users: pd.DataFrame) -> Figure:
    shares = axis("Share of the trace that was observed", tickformat=".0%")
    return _histograms(
        {"People": (users["coverage"], "accent")}, np.linspace(0, 1, 21), shares, "Nothing was observed."
    )


def _histograms(
    series: dict[str, tuple[pd.Series, str]], edges: np.ndarray, x: dict[str, Any], otherwise: str
) -> Figure:
    counts = {name: np.histogram(values.dropna(), edges)[0] for name, (values, _) in series.items()}
    if not (most := max(each.max() for each in counts.values())):
        return empty(otherwise, height=HEIGHT)
    middles = ((edges[:-1] + edges[1:]) / 2).tolist()
    return figure(
        [_bars(name, middles, counts[name].tolist(), colour) for name, (_, colour) in series.items()],
        height=HEIGHT,
        xaxis=x | {"range": [edges[0].item(), edges[-1].item()], "fixedrange": True},
        yaxis=people_axis(most),
        barmode="stack",
        bargap=0.15,
        barcornerradius=2,
    )


def _bars(name: str, x: list[Any], people: list[int], colour: str) -> dict[str, Any]:
    style = {"marker": {"color": COLOURS[colour]}, "hovertemplate": "People: %{y:,}"}
    return {"type": "bar", "name": name, "x": x, "y": people} | style
