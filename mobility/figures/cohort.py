"""The cohort's figures. They draw whatever rows they are given, so a report can leave some out first."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mobility.cohort.names import area_labels
from mobility.figures.theme import COLOURS, SERIES, Figure, axis, empty, figure, label, translucent
from mobility.store import Result

ATTRIBUTES = {"my_affil": "Affiliation", "my_group": "Group", "my_office": "Office"}
ROLES = {"home": "Home", "work": "Work", "other": "Elsewhere"}
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MOST_ROWS, MOST_NODES, MOST_ON_MAP, LONGEST_LABEL = 12, 8, 300, 40
NO_AREAS = "No two people share an area."
NO_DAYS = "Nobody with a home was observed for long enough in a day."


@dataclass(frozen=True, kw_only=True, eq=False)
class Cohort:
    """The cohort's tables of groups. None has a row per person."""

    areas: pd.DataFrame
    flows: pd.DataFrame
    area_makeup: pd.DataFrame
    segments: pd.DataFrame
    segment_areas: pd.DataFrame
    day_types: pd.DataFrame
    routine_components: pd.DataFrame
    classic_towers: pd.DataFrame
    cohort_k: pd.DataFrame

    @classmethod
    def load(cls, result: Result) -> "Cohort":
        return cls(**{field.name: result.table(field.name) for field in fields(cls)})

    @cached_property
    def labels(self) -> pd.Series:
        return area_labels(self.areas)

    @property
    def attributes(self) -> dict[str, str]:
        """The attributes that `makeup` can draw, with their titles."""
        return {name: ATTRIBUTES[name] for name in sorted(set(self.area_makeup["attribute"]))}

    def called(self, areas: pd.Series) -> list[str]:
        return [self.labels.get(area, f"Area {area}") for area in areas]


def shared_areas(cohort: Cohort) -> Figure:
    """The largest areas, with how many live and work in each."""
    areas = cohort.areas.head(MOST_ROWS)
    if areas.empty:
        return empty(NO_AREAS)
    kinds = [
        ("people", "Spend time here", "transit"),
        ("residents", "Live here", "home"),
        ("workers", "Work here", "work"),
    ]
    bars = [
        _bars(areas[column], name, COLOURS[colour])
        | ({"width": 0.76} if column == "people" else {"width": 0.38, "offset": -0.38 * (colour == "home")})
        for column, name, colour in kinds
    ]
    return _ranking(bars, cohort.called(areas["area_id"]), areas["people"].max(), barmode="overlay")


def area_map(cohort: Cohort) -> Figure:
    """The largest areas where they lie, in kilometres from the very largest."""
    areas = cohort.areas.dropna(subset=["lat", "lon"]).head(MOST_ON_MAP)
    if areas.empty:
        return empty(NO_AREAS if cohort.areas.empty else "The areas have no coordinates.")
    lat, lon = areas["lat"].iloc[0], areas["lon"].iloc[0]
    east = ((areas["lon"] - lon + 180) % 360 - 180) * np.cos(np.radians(lat)) * 111.2
    areas = areas.assign(east=east, north=(areas["lat"] - lat) * 111.2)
    use = np.select(
        [areas["workers"] > areas["residents"], areas["residents"] > 0], ["work", "home"], "other"
    )
    dots = [
        {
            "x": some["east"].round(2).tolist(),
            "y": some["north"].round(2).tolist(),
            "name": name,
            "mode": "markers",
            "text": [label(text) for text in cohort.called(some["area_id"])],
            "customdata": some[["people", "residents", "workers"]].to_numpy().tolist(),
            "marker": _dots(some["people"], areas["people"].max(), COLOURS[role]),
            "hovertemplate": "<b>%{text}</b><br>%{customdata[0]:,} spend time here<br>"
            "%{customdata[1]:,} live here<br>%{customdata[2]:,} work here<extra></extra>",
        }
        for role, name in {"home": "Mostly homes", "work": "Mostly work", "other": "Neither"}.items()
        if len(some := areas[use == role])
    ]
    # One holiday resort should not shrink the city to a dot.
    apart = np.hypot(areas["east"], areas["north"])
    near = areas[apart <= 4 * apart.quantile(0.75)]
    margin = max(0.1 * apart[near.index].max(), 0.5)
    x, y = ([near[way].min() - margin, near[way].max() + margin] for way in ("east", "north"))
    far = f" ({len(areas) - len(near)} far-off areas are out of view)" if len(near) < len(areas) else ""
    return figure(
        dots,
        height=420,
        xaxis=axis(f"Kilometres east of the largest area{far}", range=x),
        yaxis=axis("Kilometres north", range=y, scaleanchor="x"),
        showlegend=True,
        legend={"itemsizing": "constant"},
    )


def flows(cohort: Cohort) -> Figure:
    """People, from the area of their home to that of their work."""
    trips = cohort.flows
    if trips[["home_area", "work_area"]].isna().all(axis=None):
        return empty("Nobody with both a home and a work place has either in a shared area.")
    ends, names, colours = [], [], []
    for role in ("home", "work"):
        area = trips[f"{role}_area"]
        largest = trips.groupby(area)["people"].sum().nlargest(MOST_NODES).index
        node = np.where(area.isin(largest), largest.get_indexer(area), len(largest) + area.isna())
        ends.append(len(names) + node)
        names += [*cohort.called(largest.to_series()), "Smaller areas", "Not shared"]
        colours += [COLOURS[role]] * len(largest) + [COLOURS["other"]] * 2
    links = trips.groupby(ends)["people"].sum()
    source, target = (links.index.get_level_values(end).tolist() for end in (0, 1))
    sankey = {
        "type": "sankey",
        "valueformat": ",d",
        "textfont": {"color": COLOURS["ink"], "shadow": "none"},
        "node": {
            "label": [_short(name) for name in names],
            "color": colours,
            "pad": 12,
            "thickness": 14,
            "line": {"width": 0},
            "hovertemplate": "<b>%{label}</b><br>People: %{value}<extra></extra>",
        },
        "link": {
            "source": source,
            "target": target,
            "value": links.tolist(),
            "color": [translucent(colours[node], 0.18) for node in target],
            "hovertemplate": "%{source.label} to %{target.label}<br>People: %{value}<extra></extra>",
        },
    }
    headings = [_heading(ROLES[role], x, COLOURS[role]) for x, role in enumerate(("home", "work"))]
    return figure([sankey], height=420, annotations=headings)


def makeup(cohort: Cohort, attribute: str = "my_affil") -> Figure:
    """Who lives and works in the largest areas, by one of `Cohort.attributes`."""
    rows = cohort.area_makeup[cohort.area_makeup["attribute"] == attribute]
    if rows.empty:
        return empty(f"Nobody in a shared area has a known {ATTRIBUTES[attribute].lower()}.")
    counts = rows.pivot_table("people", ["area_id", "role"], "value", "sum", 0)
    counts = counts.loc[counts.sum(axis=1).nlargest(MOST_ROWS).index]
    counts = counts[counts.sum().loc[lambda total: total > 0].nlargest(counts.shape[1]).index]
    bars = [
        _bars(counts[value], value, colour) for value, colour in zip(counts.columns, SERIES, strict=False)
    ]
    if counts.shape[1] > len(SERIES):
        bars.append(_bars(counts.iloc[:, len(SERIES) :].sum(axis=1), "All others", COLOURS["transit"]))
    groups = counts.index.to_frame()
    names = [
        f"{name} ({role})"
        for name, role in zip(cohort.called(groups["area_id"]), groups["role"], strict=True)
    ]
    return _ranking(bars, names, counts.sum(axis=1).max(), barmode="stack", barcornerradius=0)


def segments(cohort: Cohort) -> Figure:
    """Each segment's size, and the areas that mark it."""
    sizes = cohort.segments
    if sizes.empty:
        return empty("Segments need areas that people share.")
    terms = cohort.segment_areas
    lines = [
        f"{label(name)}: {people:,}"
        for name, people in zip(cohort.called(terms["area_id"]), terms["people"], strict=True)
    ]
    details = pd.Series(lines, terms["segment"], "str").groupby(level=0).agg("<br>".join)
    bars = _bars(sizes["people"], "People", COLOURS["accent"]) | {
        "hovertext": details.reindex(sizes["segment"], fill_value="").tolist(),
        "hovertemplate": "<b>People: %{x:,}</b><br>%{hovertext}<extra></extra>",
    }
    names = sizes["label"].fillna("Segment " + sizes["segment"].astype("str")).tolist()
    return _ranking([bars], names, sizes["people"].max(), showlegend=False, hovermode="closest")


def day_types(cohort: Cohort) -> Figure:
    """Each type's 24 hours, beside the share of each weekday that is of that type."""
    types = cohort.day_types
    if types.empty:
        return empty(NO_DAYS)
    roles = np.array([["HWO".index(letter) for letter in day] for day in types["roles"]])
    grid = {"type": "heatmap", "showscale": False, "xgap": 1, "ygap": 8}
    hours = grid | {
        "x0": 0.5,
        "z": roles.tolist(),
        "text": np.array(list(ROLES.values()))[roles].tolist(),
        "zmin": 0,
        "zmax": 2,
        "colorscale": [[number / 2, COLOURS[role]] for number, role in enumerate(ROLES)],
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
    key = [
        {"x": [None], "y": [None], "mode": "markers", "name": name}
        | {"marker": {"symbol": "square", "size": 12, "color": COLOURS[role]}}
        for role, name in ROLES.items()
    ]
    shares = types["days"] / max(types["days"].sum(), 1)
    names = [
        f"{_short(name)}<br>{share:.0%} of days" for name, share in zip(types["label"], shares, strict=True)
    ]
    return figure(
        [hours, week, *key],
        height=100 + 48 * len(types),
        xaxis=_clock(domain=[0, 0.62]),
        xaxis2=axis("Share of that day (%)", domain=[0.66, 1], showgrid=False, fixedrange=True),
        yaxis=_rows(names),
        legend={"itemclick": False, "itemdoubleclick": False},
    )


def routine_components(cohort: Cohort) -> Figure:
    """How a day that scores high on each component differs from the usual day."""
    components = list(cohort.routine_components.groupby("component"))
    if not components:
        return empty(NO_DAYS if cohort.day_types.empty else "All days are alike.")
    lines, panels, headings = [], {}, []
    for number, (_, rows) in enumerate(components, start=1):
        left, suffix = (number - 1) / len(components), str(number) if number > 1 else ""
        panels[f"xaxis{suffix}"] = _clock(domain=[left + 0.02, left + 1 / len(components) - 0.02], dtick=6)
        heading = f"Component {number}: {rows['variance_share'].iloc[0]:.0%} of variance"
        headings.append(_heading(heading, left + 0.02, COLOURS["ink"]))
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
            for role, name in ROLES.items()
        ]
    return figure(
        lines,
        yaxis=axis("Loading", zeroline=True, zerolinecolor=COLOURS["transit"], fixedrange=True),
        annotations=headings,
        legend={"y": 1.12},
        **panels,
    )


def classic_plot(cohort: Cohort, top: int = 6) -> Figure:
    """Everyone's `top` most frequent towers on the plane of area and cell. A larger dot has more people."""
    towers = cohort.classic_towers[cohort.classic_towers["top"] == top]
    if towers.empty:
        return empty("The classic plot needs towers with an area and a cell.")
    dots = []
    for cluster, some in sorted(towers.groupby("cluster"), key=lambda group: group[0] == -1):
        stray = cluster == -1
        colour = COLOURS["outlier"] if stray else SERIES[(some["cluster"].iloc[0] - 1) % len(SERIES)]
        marker = _dots(some["people"], max(towers["people"].max(), 8), colour)
        dots.append(
            {
                "x": some["area"].tolist(),
                "y": some["cell"].tolist(),
                "customdata": some["people"].tolist(),
                "name": "Outliers" if stray else f"Cluster {cluster}",
                "mode": "markers",
                "marker": marker | {"symbol": "x" if stray else "circle"},
                "hovertemplate": "Area %{x}, cell %{y}<br>People: %{customdata:,}<extra></extra>",
            }
        )
    return figure(
        dots,
        height=420,
        xaxis=axis("Area id (a name, not a position)", tickformat="d"),
        yaxis=axis("Cell id", tickformat="d"),
        showlegend=True,
        legend={"itemsizing": "constant"},
    )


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
        yaxis=_people_axis(days["people"].max()),
        hovermode="x unified",
    )


def _ranking(bars: list[dict[str, Any]], names: list[str], most: int, **layout: Any) -> Figure:
    return figure(
        bars,
        height=100 + 28 * len(names),
        xaxis=_people_axis(most),
        yaxis=_rows([_short(name) for name in names]),
        **{"showlegend": True, "hovermode": "y unified"} | layout,
    )


def _bars(people: pd.Series, name: str, colour: str) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "x": people.tolist(),
        "name": _short(name),
        "marker": {"color": colour},
        "hovertemplate": "%{x:,}",
    }


def _dots(people: pd.Series, most: int, colour: str) -> dict[str, Any]:
    size = (5 + 22 * np.sqrt(people / most)).round(1).tolist()
    return {"size": size, "color": colour, "opacity": 0.75, "line": {"color": "white", "width": 1}}


def _rows(names: list[str]) -> dict[str, Any]:
    """Rows go by number, since two can have one name."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "ticklabelstandoff": 6,
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "fixedrange": True,
    }


def _people_axis(most: int) -> dict[str, Any]:
    return axis("People", tickformat=",d", fixedrange=True, **({"dtick": 1} if most < 10 else {}))


def _clock(**options: Any) -> dict[str, Any]:
    return axis("Hour of the day", range=[0, 24], showgrid=False, fixedrange=True, **{"dtick": 3} | options)


def _heading(text: str, x: float, colour: str) -> dict[str, Any]:
    position = {"xref": "paper", "yref": "paper", "x": x, "y": 1, "yanchor": "bottom", "showarrow": False}
    return position | {"xanchor": "right" if x == 1 else "left", "text": text, "font": {"color": colour}}


def _short(text: str) -> str:
    return label(text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…")
