"""Distributions over the `users` table. They are counted here, so their size is the same for any cohort."""

from typing import Any

import numpy as np
import pandas as pd

from mobility.figures.theme import COLOURS, Figure, axis, empty, figure

HEIGHT = 220


def confidence(users: pd.DataFrame) -> Figure:
    series = {"Home": (users["home_confidence"], "home"), "Work": (users["work_confidence"], "work")}
    return _histograms(
        series,
        np.linspace(0, 1, 11),
        axis("Confidence", tickformat=".0%"),
        "No home or work place was found.",
    )


def working_hours(users: pd.DataFrame) -> Figure:
    series = {
        "Arrives": (users["work_arrival_hour"], "work"),
        "Leaves": (users["work_departure_hour"], "second work"),
    }
    clock = list(range(0, 25, 6))
    times = axis("Usual local time", tickvals=clock, ticktext=[f"{hour:02}:00" for hour in clock])
    return _histograms(series, np.arange(25), times, "Nobody has usual working hours.", barmode="stack")


def hours_a_day(users: pd.DataFrame) -> Figure:
    series = {
        "At home": (users["home_hours_per_day"], "home"),
        "At work": (users["work_hours_per_day"], "work"),
    }
    hours = axis("Hours a day, days off included", dtick=6)
    return _histograms(series, np.arange(25), hours, "Too little was observed to tell.", barmode="stack")


def coverage(users: pd.DataFrame) -> Figure:
    shares = axis("Share of the trace that was observed", tickformat=".0%")
    return _histograms(
        {"People": (users["coverage"], "accent")}, np.linspace(0, 1, 21), shares, "Nothing was observed."
    )


def _histograms(
    series: dict[str, tuple[pd.Series, str]],
    edges: np.ndarray,
    x: dict[str, Any],
    otherwise: str,
    **layout: Any,
) -> Figure:
    counts = {name: np.histogram(values.dropna(), edges)[0] for name, (values, _) in series.items()}
    if not (most := max(each.max() for each in counts.values())):
        return empty(otherwise, height=HEIGHT)
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
            "y": counts[name].tolist(),
            "marker": {"color": COLOURS[colour]},
            "hovertemplate": "%{y:,} people",
        }
        for name, (_, colour) in series.items()
    ]
    return figure(
        bars,
        height=HEIGHT,
        xaxis=x | {"range": [edges[0].item(), edges[-1].item()], "fixedrange": True},
        yaxis=axis("People", fixedrange=True, dtick=1 if most < 5 else None),
        bargap=0.15,
        **layout,
    )
