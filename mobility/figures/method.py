"""The stages of one person's analysis, drawn from `mobility.explain`."""

import numpy as np
import pandas as pd

from mobility.figures.maps.arrangement import radii
from mobility.figures.maps.marks import LEGEND
from mobility.figures.theme import COLOURS, DOT_LEGEND, Figure, axis, figure, label, vertical_line

HEIGHT = 300
MOST_COMPONENTS = 20


def top_n(sample: pd.DataFrame, left_out: pd.Series) -> Figure:
    """`sample` has `location_id`, `hours` and `shade`, by rank. `left_out` is the hours of the others."""
    rest = left_out.sort_values(ascending=False).head(max(len(sample) // 2, 5))
    ranked = pd.concat(
        [sample, pd.DataFrame({"hours": rest, "shade": "transit", "location_id": ""})], ignore_index=True
    )
    bars = [
        {
            "type": "bar",
            "name": "Left out" if shade == "transit" else name,
            "x": (rows.index + 1).tolist(),
            "y": rows["hours"].round(2).tolist(),
            "width": 0.8,
            "hovertext": list(map(label, rows["location_id"])),
            "marker": {"color": COLOURS[shade]},
            "hovertemplate": "%{y:,.1f} h %{hovertext}",
        }
        for shade, name in LEGEND.items()
        if len(rows := ranked[ranked["shade"] == shade])
    ]
    cut = vertical_line(len(sample) + 0.5, COLOURS["ink"], width=1, dash="dot")
    words = {
        "text": f" N = {len(sample)}",
        "textposition": "end",
        "xanchor": "left",
        "yanchor": "top",
        "textangle": 0,
    }
    return figure(
        bars,
        height=HEIGHT,
        xaxis=axis("Location, by rank", range=[0.3, len(sample) + max(len(rest), len(sample) / 8) + 0.7]),
        yaxis=axis("Hours (logarithmic)", type="log", minorloglabels="complete", nticks=6),
        shapes=[cut | {"label": words}],
        barmode="overlay",
        barcornerradius=1,
        showlegend=True,
    )


def variance(shares: list[float]) -> Figure:
    shares = shares[:MOST_COMPONENTS]
    hover = {"x0": 1, "hovertemplate": "Component %{x}: %{y:.1%}"}
    traces = [
        {"type": "bar", "name": "Each", "y": shares, "marker": {"color": COLOURS["accent"]}} | hover,
        {"name": "Running total", "y": np.cumsum(shares).tolist(), "line": {"color": COLOURS["muted"]}}
        | hover,
    ]
    return figure(
        traces,
        height=HEIGHT,
        xaxis=axis("Principal component", dtick=1 if len(shares) < 8 else None, showgrid=False),
        yaxis=axis("Share of variance", tickformat=".0%", range=[0, 1.05]),
    )


def clusters(sample: pd.DataFrame) -> Figure:
    """The sample on its first two principal components. `shade` is that of each one's place."""
    sample = sample.assign(size=2 * radii(sample["hours"].to_numpy()) * 0.8 + 2)
    traces = [
        {
            "x": rows["pc1"].tolist(),
            "y": rows["pc2"].tolist(),
            "mode": "markers",
            "name": LEGEND[str(shade)],
            "legendrank": list(LEGEND).index(str(shade)),
            "marker": {"color": COLOURS[str(shade)], "size": rows["size"].tolist(), "opacity": 0.75}
            | {"symbol": "x" if shade == "outlier" else "circle"},
            "hovertext": [
                f"{label(name)}<br>{'Outlier: ' + why if cluster < 0 else f'Cluster {cluster + 1}'}"
                for name, cluster, why in rows[["location_id", "cluster", "outlier_reason"]].to_numpy()
            ],
            "hoverinfo": "text",
        }
        for shade, rows in sample.groupby("shade", sort=False)
    ]
    return figure(
        traces,
        height=HEIGHT,
        xaxis=axis("First principal component (no unit)"),
        yaxis=axis("Second component (no unit)"),
        **DOT_LEGEND,
    )
