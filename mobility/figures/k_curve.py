"""The curve that chose K."""

import textwrap
from collections.abc import Sequence

from mobility.figures.theme import COLOURS, Figure, axis, empty, figure, label, vertical_line


def k_curve(ks: Sequence[int], scores: Sequence[float], k: int, *, measure: str, reason: str = "") -> Figure:
    """The score of each K that was tried, with the chosen `k` marked, under the `reason` if there is one."""
    if not len(ks):
        return empty("K was not chosen from a curve.")
    curve = {
        "type": "scatter",
        "x": list(ks),
        "y": list(scores),
        "mode": "lines+markers",
        "line": {"color": COLOURS["muted"], "width": 1.5},
        "marker": {
            "size": [11 if tried == k else 5 for tried in ks],
            "color": [COLOURS["accent" if tried == k else "muted"] for tried in ks],
            "opacity": 1,
        },
        "hovertemplate": "K = %{x}<br>%{y:,.4~r}<extra></extra>",
    }
    name = {"x": k, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    heading = [label(text) for text in textwrap.wrap(reason, 70)]
    return figure(
        [curve],
        height=300 + 20 * len(heading),
        title={"text": "<br>".join(heading), "font": {"size": 14}, "x": 0.01, "y": 0.95, "yanchor": "top"},
        margin={"t": 32 + 26 * len(heading)},
        xaxis=axis("Number of clusters, K", dtick=1 if max(ks) <= 15 else None),
        yaxis=axis(label(measure)),
        shapes=[vertical_line(k, COLOURS["accent"], width=1, dash="dot")],
        annotations=[{"text": f"K = {k}", "font": {"color": COLOURS["accent"]}, **name}],
        showlegend=False,
    )
