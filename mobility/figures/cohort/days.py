"""The cohort's days: their types, their components, and how well they were observed."""

from typing import Any

import numpy as np
import pandas as pd

from mobility.figures import theme
from mobility.figures.cohort.data import Cohort
from mobility.figures.cohort.parts import heading, rows_axis, short
from mobility.figures.person import ROLE_NAMES
from mobility.figures.theme import COLOURS, Drawing, Figure, axis, empty, figure

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
NO_DAYS = "Nobody with a home was observed for long enough in a day."


@Drawing
def day_types(cohort: Cohort) -> Figure:
    """Each type's 24 hours, beside the share of each weekday that is of that type."""
    types = cohort.day_types
    if types.empty:
        return empty(NO_DAYS)
    roles = np.array([["HWO.".index(letter) for letter in day] for day in types["roles"]])
    states = ROLE_NAMES | {"unobserved": "Seldom observed"}
    grid = {"type": "heatmap", "showscale": False, "xgap": 1, "ygap": 8}
    hours = grid | {
        "x0": 0.5,
        "z": roles.tolist(),
        "text": np.array(list(states.values()))[roles].tolist(),
        "zmin": 0,
        "zmax": 3,
        "colorscale": [[number / 3, COLOURS[role]] for number, role in enumerate(states)],
        "hovertemplate": "%{text}<extra></extra>",
    }
    week = grid | {
        "x": [day[:3].title() for day in WEEKDAYS],
        "z": (100 * types[WEEKDAYS] / types[WEEKDAYS].sum().clip(lower=1)).round().to_numpy().tolist(),
        "xaxis": "x2",
        "zmin": 0,
        "zmax": 100,
        "colorscale": [[0, COLOURS["unobserved"]], [1, COLOURS["accent"]]],
        "texttemplate": "%{z}",
        "textfont": {"size": 11},
        "hovertemplate": "%{x}: %{z}% of days<extra></extra>",
    }
    shares = types["days"] / max(types["days"].sum(), 1)
    names = [
        f"{short(name)}<br>{share:.0%} of days" for name, share in zip(types["label"], shares, strict=True)
    ]
    return figure(
        [hours, week, *theme.colour_key(states, roles)],
        height=100 + 48 * len(types),
        xaxis=_clock(domain=[0, 0.62]),
        xaxis2=axis("Share of that day (%)", domain=[0.66, 1], showgrid=False, fixedrange=True),
        yaxis=rows_axis(names),
        **theme.FIXED_LEGEND,
    )


@Drawing
def routine_components(cohort: Cohort) -> Figure:
    """How a day that scores high on each component differs from the usual day."""
    components = list(cohort.routine_components.groupby("component"))
    if not components:
        return empty(NO_DAYS if cohort.day_types.empty else "All days are alike.")
    lines, headings = [], []
    panels: dict[str, Any] = {}
    for number, (_, rows) in enumerate(components, start=1):
        left, suffix = (number - 1) / len(components), str(number) if number > 1 else ""
        panels[f"xaxis{suffix}"] = _clock(domain=[left + 0.02, left + 1 / len(components) - 0.02], dtick=6)
        title = f"Component {number}: {rows['variance_share'].iloc[0]:.0%} of variance"
        headings.append(heading(title, left + 0.02, COLOURS["ink"]))
        lines += [
            {
                "x0": 0.5,
                "y": rows["loading"][rows["role"] == role].round(3).tolist(),
                "xaxis": f"x{suffix}",
                "name": name,
                "legendgroup": role,
                "showlegend": number == 1,
                "mode": "lines",
                "line": {"color": COLOURS[role], "width": 2.5},
                "hovertemplate": "%{y:+.2f}",
            }
            for role, name in ROLE_NAMES.items()
        ]
    return figure(
        lines,
        yaxis=axis("Loading", zeroline=True, zerolinecolor=COLOURS["transit"], fixedrange=True),
        annotations=headings,
        legend={"y": 1.12},
        **panels,
    )


@Drawing
def coverage(days: pd.DataFrame) -> Figure:
    """From the table `coverage`: the people observed each day, and their hours as whole days."""
    if days.empty:
        return empty("Nobody stayed anywhere.")
    # A day with nobody has no row, so each run of days is closed with zeros.
    dates, day = pd.DatetimeIndex(days["date"]), pd.Timedelta(days=1)
    days = days.set_index("date").reindex(dates.union(dates + day), fill_value=0)
    kinds = [
        ("People observed", days["people"], COLOURS["transit"]),
        ("Observed time (24 hours count as one person)", (days["hours"] / 24).round(1), COLOURS["accent"]),
    ]
    bands = [
        {
            "x": days.index.astype("str").tolist(),
            "y": values.tolist(),
            "name": name,
            "mode": "lines",
            "fill": "tozeroy",
            "fillcolor": colour,
            "line": {"width": 0, "shape": "hv", "color": colour},
        }
        for name, values, colour in kinds
    ]
    return figure(
        bands,
        height=260,
        xaxis=axis("Date", type="date", showgrid=False, hoverformat="%a %-d %b %Y"),
        yaxis=theme.people_axis(days["people"].max()),
        hovermode="x unified",
    )


def _clock(**options: Any) -> dict[str, Any]:
    return axis("Hour of the day", range=[0, 24], showgrid=False, fixedrange=True, **{"dtick": 3} | options)
