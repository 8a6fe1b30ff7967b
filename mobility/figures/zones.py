"""Figures of the counts that `aggregate` gives. They show only what its tables show, and fetch nothing."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from mobility.common.geometry import centres, project
from mobility.figures import wording
from mobility.figures.measures import short_label
from mobility.figures.svg import LETTER_WIDTH, round_number
from mobility.figures.theme import COLOURS, Drawing, Figure, axis, empty, figure, label

if TYPE_CHECKING:
    from mobility.aggregates import Counts

HEIGHT, DETAIL = 520, 1500  # outlines are simplified to this many steps across the map
CLASSES, MOST_FLOWS, MOST_ROWS, MOST_IN_MATRIX = 5, 150, 25, 14
WIDEST_FLOW, BEND, ARC_POINTS = 9, 0.15, 13
SHADE = {"residents": COLOURS["home"], "workers": COLOURS["work"]}
NO_COUNT = "#eceef1"

Trace = dict[str, Any]


class _Map(NamedTuple):
    """Positions are kilometres east + i × north."""

    points: np.ndarray  # of all outlines, with NaN after each ring
    zone: np.ndarray  # of each point: its row in `middles`
    middles: pd.Series  # by name

    @classmethod
    def of(cls, counts: "Counts") -> "_Map | None":
        import shapely

        if counts.outlines is None or counts.outlines.empty:
            return None
        shapes = counts.outlines.to_numpy()
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(shapes)).T
        origin = tuple(
            each.item() for each in centres(np.zeros(len(lat), int), lat, lon, np.ones(len(lat)), 1)
        )
        south, north = shapely.total_bounds(shapes)[1::2]
        parts, zone = shapely.get_parts(shapely.simplify(shapes, (north - south) / DETAIL), return_index=True)
        # A hole that runs against its outline stays empty when the two are filled together.
        rings, part = shapely.get_rings(shapely.normalize(parts), return_index=True)
        corners, ring = shapely.get_coordinates(rings, return_index=True)
        ends = np.flatnonzero(np.diff(ring, append=-1)) + 1
        points = np.insert(
            project(origin, corners[:, 1], corners[:, 0]) / 1000, ends, complex(np.nan, np.nan)
        )
        middles = pd.Series(project(origin, lat, lon) / 1000, counts.outlines.index)
        return cls(points, np.insert(zone[part][ring], ends, zone[part]), middles)

    def filled(self, chosen: np.ndarray, colour: str) -> Trace:
        style = {"fill": "toself", "fillcolor": colour, "line": {"color": "white", "width": 0.8}}
        return _lines(self.points[chosen[self.zone]]) | style

    def framed(self, traces: list[Trace]) -> Figure:
        (west, east), (south, north) = (
            (np.nanmin(a), np.nanmax(a)) for a in (self.points.real, self.points.imag)
        )
        size = max(east - west, north - south)
        km, corner = round_number(size / 6), complex(west, south - 0.07 * size)
        bar = _lines(corner + np.array([0, km])) | {"line": {"color": COLOURS["muted"], "width": 2}}
        length = _at(np.array([corner + km / 2])) | {"mode": "text", "text": [wording.distance(km)]}
        x = {"range": [float(west - 0.02 * size), float(east + 0.02 * size)], "visible": False}
        y = {"range": [float(south - 0.09 * size), float(north + 0.02 * size)], "visible": False}
        return figure(
            [*traces, bar, length | {"textposition": "top center"}],
            height=HEIGHT,
            xaxis=x,
            yaxis=y | {"scaleanchor": "x"},
            margin={"l": 12, "r": 12, "t": 36, "b": 8},
            legend={"itemclick": False, "itemdoubleclick": False},
        )


@Drawing
def choropleth(counts: "Counts", column: str = "residents") -> Figure:
    """The zones shaded by their `residents` or `workers`. Zones without outlines are ranked instead."""
    people = counts.zones.set_index("zone")[column].astype(float)
    if people.isna().all():
        return empty(f"No zone has {counts.min_count} {column} or more that can be shown.")
    if (drawn := _Map.of(counts)) is None:
        return _ranking(people, column)
    people = people.reindex(drawn.middles.index)
    traces = (
        [drawn.filled(people.isna().to_numpy(), NO_COUNT), _key("Hidden", NO_COUNT)] if people.hasnans else []
    )
    # Classes of equal width on a square-root scale tell small zones apart, and still set off the largest.
    root = np.sqrt(people)
    shade = np.ceil(CLASSES * (root - root.min()) / ((root.max() - root.min()) or 1)).clip(1, CLASSES)
    for level, values in people.groupby(shade):
        colour = _tint(SHADE[column], level / CLASSES)
        traces += [drawn.filled(people.index.isin(values.index), colour), _key(_extent(values), colour)]
    texts = [
        f"{label(zone)}: {'hidden' if np.isnan(n) else f'{n:,.0f} {column}'}" for zone, n in people.items()
    ]
    return drawn.framed([*traces, _hover(drawn.middles.to_numpy(), texts)])


@Drawing
def flows(counts: "Counts") -> Figure:
    """The largest flows from home to work, as arcs that bend to their right. Without outlines, the matrix."""
    if (drawn := _Map.of(counts)) is None:
        return matrix.as_dict(counts)
    pairs = counts.commuting.dropna(subset="people")
    pairs = pairs[pairs["home_zone"].isin(drawn.middles.index) & pairs["work_zone"].isin(drawn.middles.index)]
    if pairs.empty:
        return _no_pairs(counts)
    pairs = pairs.nlargest(MOST_FLOWS, "people")
    home, work = (drawn.middles[pairs[end]].to_numpy() for end in ("home_zone", "work_zone"))
    people, within = pairs["people"].to_numpy(float), home == work
    along = np.append(np.linspace(0, 1, ARC_POINTS), np.nan)
    arcs = home[:, None] + (work - home)[:, None] * (along - 2j * BEND * along * (1 - along))

    traces = [drawn.filled(np.ones(len(drawn.middles), bool), NO_COUNT)]
    width = np.ceil(CLASSES * people / people[~within].max(initial=1))
    for level in np.unique(width[~within]):
        chosen = (width == level) & ~within
        line = {"color": COLOURS["accent"], "width": round(WIDEST_FLOW * (level - 0.4) / CLASSES, 1)}
        traces.append(
            _lines(arcs[chosen].ravel())
            | {"line": line, "opacity": 0.6, "name": _extent(people[chosen]), "showlegend": True}
        )
    for name, role, spots in (("Within a zone", "home", home[within]), ("Work end", "work", work[~within])):
        if len(spots):
            size = (
                6 if role == "work" else (8 + 16 * np.sqrt(people[within] / people.max())).round(1).tolist()
            )
            marker = {"color": COLOURS[role], "size": size, "opacity": 1 if role == "work" else 0.5}
            traces.append(
                _at(spots) | {"mode": "markers", "marker": marker, "name": name, "showlegend": True}
            )
    return drawn.framed([*traces, _hover(arcs[:, ARC_POINTS // 2], _described(pairs))])


@Drawing
def matrix(counts: "Counts") -> Figure:
    """Commuters between the busiest zones, with a row for each home zone and a column for each work zone."""
    pairs = counts.commuting.dropna(subset="people")
    if pairs.empty:
        return _no_pairs(counts)
    homes, works = (
        pairs.groupby(end)["people"].sum().nlargest(MOST_IN_MATRIX).index
        for end in ("home_zone", "work_zone")
    )
    pairs = pairs[pairs["home_zone"].isin(homes) & pairs["work_zone"].isin(works)]
    spots = works.get_indexer(pairs["work_zone"]) + 1j * homes.get_indexer(pairs["home_zone"])
    people = pairs["people"].to_numpy(float)
    size = (6 + 26 * np.sqrt(people / people.max(initial=1))).round(1).tolist()
    dots = _hover(spots, _described(pairs)) | {
        "mode": "markers+text",
        "marker": {"color": _tint(COLOURS["accent"], 0.3), "size": size},
        "text": [f"{each:,.0f}" for each in people],
        "textfont": {"color": COLOURS["ink"]},
    }
    x, y = _listed(works) | {"tickangle": -40}, _listed(homes, downwards=True)
    margin = {"l": _room_for(homes) + 30, "r": 20, "t": 36, "b": round(0.7 * _room_for(works)) + 16}
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom"}
    title = corner | {"text": "Home zones down the side, work zones along the bottom", "showarrow": False}
    height = 34 * len(homes) + margin["t"] + margin["b"]
    return figure([dots], height=height, xaxis=x, yaxis=y, margin=margin, annotations=[title])


def _ranking(people: pd.Series, column: str) -> Figure:
    people = people.dropna().nlargest(MOST_ROWS)
    ends = people.to_numpy() + 1j * np.arange(len(people))
    bars = _lines(np.column_stack([1j * ends.imag, ends, ends * np.nan]).ravel())
    return figure(
        [bars | {"line": {"color": SHADE[column], "width": 14}}, _hover(ends, [f"{n:,.0f}" for n in people])],
        height=22 * len(people) + 64,
        xaxis=axis(column.title(), range=[0, 1.05 * float(people.max()) or 1], fixedrange=True),
        yaxis=_listed(people.index, downwards=True),
        margin={"l": _room_for(people.index), "r": 20, "t": 16, "b": 48},
    )


def _extent(people: np.ndarray | pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{each:,.0f}" for each in (people.min(), people.max())))


def _key(name: str, colour: str) -> Trace:
    marker = {"symbol": "square", "size": 12, "color": colour}
    return {"x": [None], "y": [None], "mode": "markers", "marker": marker, "name": name, "showlegend": True}


def _no_pairs(counts: "Counts") -> Figure:
    return empty(f"No pair of zones has {counts.min_count} commuters or more that can be shown.")


def _described(pairs: pd.DataFrame) -> list[str]:
    rows = pairs[["home_zone", "work_zone", "people"]].itertuples(index=False)
    return [f"{label(home)} to {label(work)}: {people:,}" for home, work, people in rows]


def _listed(names: pd.Index, *, downwards: bool = False) -> dict[str, Any]:
    return {
        "range": [len(names) - 0.5, -0.5] if downwards else [-0.5, len(names) - 0.5],
        "tickvals": list(range(len(names))),
        "ticktext": [short_label(name) for name in names],
        "fixedrange": True,
    }


def _room_for(names: pd.Index) -> int:
    return round(LETTER_WIDTH * max(len(short_label(name)) for name in names)) + 24


def _tint(colour: str, strength: float) -> str:
    return "#" + bytes(round(255 + (each - 255) * strength) for each in bytes.fromhex(colour[1:])).hex()


def _at(points: np.ndarray) -> Trace:
    x, y = (each.round(4).tolist() for each in (points.real, points.imag))
    return {"type": "scatter", "x": x, "y": y, "hoverinfo": "skip", "showlegend": False}


def _lines(points: np.ndarray) -> Trace:
    return _at(points) | {"mode": "lines"}


def _hover(points: np.ndarray, texts: list[str]) -> Trace:
    """Unseen points that carry the text for the pointer."""
    return _at(points) | {"mode": "none", "hoverinfo": "text", "hovertext": texts}
