"""What several of the cohort's figures have in common."""

from typing import Any

import numpy as np
import pandas as pd

from mobility.figures.theme import Figure, figure, label, people_axis
from mobility.figures.wording import shorten

LONGEST_LABEL = 40


def ranking(traces: list[dict[str, Any]], names: list[str], most: int, **layout: Any) -> Figure:
    return figure(
        traces,
        height=100 + 28 * len(names),
        xaxis=people_axis(most),
        yaxis=rows_axis([short(name) for name in names]),
        **{"showlegend": True, "hovermode": "y unified"} | layout,
    )


def bars(people: pd.Series, name: str, colour: str) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "x": people.tolist(),
        "name": short(name),
        "marker": {"color": colour},
        "hovertemplate": "%{x:,}",
    }


def dots(people: pd.Series, most: int, colour: str) -> dict[str, Any]:
    size = (5 + 22 * np.sqrt(people / most)).round(1).tolist()
    return {"size": size, "color": colour, "opacity": 0.75, "line": {"color": "white", "width": 1}}


def rows_axis(names: list[str]) -> dict[str, Any]:
    """Rows go by number, since two can have one name."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "ticklabelstandoff": 6,
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "fixedrange": True,
    }


def heading(text: str, x: float, colour: str) -> dict[str, Any]:
    position = {"xref": "paper", "yref": "paper", "x": x, "y": 1, "yanchor": "bottom", "showarrow": False}
    return position | {"xanchor": "right" if x == 1 else "left", "text": text, "font": {"color": colour}}


def short(text: str) -> str:
    return label(shorten(text, LONGEST_LABEL))
