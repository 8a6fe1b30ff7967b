"""A person's maps: geographic where there are coordinates, and a network of handovers where there are not."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mobility.figures import network, wording
from mobility.figures.person import Person
from mobility.figures.routine import STATES
from mobility.figures.theme import COLOURS, Figure, axis, figure, label, translucent
from mobility.figures.towers import NOWHERE, Towers
from mobility.geo import EARTH_RADIUS_M, distance_m

HEIGHT = 480
MOST_IN_NETWORK, MOST_ON_MAP, MOST_FIXES, MOST_LINKS, MOST_TITLES = 90, 1_000, 2_000, 120, 8
KM_PER_DEGREE = np.radians(EARTH_RADIUS_M) / 1000
TILE_HOST = "https://tile.openstreetmap.org"
LEGEND = {state: name for state, name in STATES.items() if state != "unobserved"} | {"outlier": "Outlier"}


class Map(NamedTuple):
    figure: Figure
    caption: str


def maps_of(person: Person) -> dict[str, Map]:
    """The maps that the data supports, the more telling one first. Neither fetches anything."""
    towers = Towers.of(person)
    return {name: draw_map(towers, name) for name in map_names(towers)}


def map_names(towers: Towers) -> list[str]:
    located = ~np.isnan(towers.lat)
    if not len(located):
        return []
    if located.all():
        return ["geographic"]
    if not located.any():
        return ["network"]
    mostly = towers.hours[located].sum() > 0.8 * towers.hours.sum()
    return ["geographic", "network"] if mostly else ["network", "geographic"]


def draw_map(towers: Towers, name: str) -> Map:
    """`name` may also be "streets", which makes the browser fetch tiles from TILE_HOST."""
    return {"network": _network_map, "geographic": _geographic_map, "streets": _street_map}[name](towers)


def _network_map(towers: Towers) -> Map:
    person, (trips, commute) = towers.person, towers.commute()
    ends = [place for role in ("home", "work") if (place := person.main_place(role)) in towers.place.tolist()]
    leading = np.unique(towers.place, return_index=True)[1]
    labelled = leading[np.isin(towers.place[leading], [place["place_id"] for place in person.labelled])]
    shown = np.unique(np.concatenate([np.arange(len(towers.hours))[:MOST_IN_NETWORK], commute, labelled]))
    # A tower on the commute, or in no place, stands alone.
    alone = (towers.place[shown] == NOWHERE) | np.isin(shown, commute)
    keys, group = np.unique(np.where(alone, -1 - shown, towers.place[shown]), return_inverse=True)
    route = np.searchsorted(keys, [*ends[:1], *(-1 - commute if len(ends) == 2 else []), *ends[1:]]).tolist()
    handovers = towers.handovers(shown)
    layout = network.lay_out(towers.hours[shown], group, handovers, route)
    centre, radius = layout.group_position, layout.group_radius

    traces = list(_links(layout.position, handovers * (group[:, None] != group)))
    if trips and len(ends) == 2:
        path = centre[route]
        path[0] += radius[route[0]] * np.sign(path[1] - path[0])
        path[-1] += radius[route[-1]] * np.sign(path[-2] - path[-1])
        traces.append(_commute_line(path, f"Commute ({wording.count(trips, 'trip')})"))
    traces += _markers(towers, shown, layout.radius, x=layout.position.real, y=layout.position.imag)
    discs, titles = [], []
    for place, middle, size, members in zip(keys.tolist(), centre, radius, np.bincount(group), strict=True):
        shade = person.shades.get(place)
        if shade and (shade != "other" or members > 1):
            discs.append(_disc(middle, size, COLOURS[shade]))
        if shade and (shade != "other" or _among_longest(person, place)):
            titles.append(_title(person, place, middle + 1j * size))

    hidden = len(towers.hours) - len(shown)
    left_out = towers.hours.sum() - towers.hours[shown].sum()
    caption = f"Not geographic: {towers.noun}s that follow one another are drawn together, sized by time and grouped by place."
    if hidden:
        share = wording.percent(left_out / max(towers.hours.sum(), 1e-9))
        caption += (
            f" Not drawn: {wording.count(hidden, 'rarely used ' + towers.noun)}, with {share} of the time."
        )
    across, up = network.WIDTH / 2, network.HEIGHT / 2
    return Map(
        figure(
            traces,
            height=HEIGHT,
            xaxis={"visible": False, "range": [-across, across]},
            yaxis={"visible": False, "range": [-up, up], "scaleanchor": "x"},
            shapes=discs,
            annotations=titles,
            showlegend=True,
            legend={"itemsizing": "constant"},
        ),
        caption,
    )


def _geographic_map(towers: Towers) -> Map:
    person, shown = towers.person, _located(towers)
    lat, lon = towers.lat[shown[0]], towers.lon[shown[0]]

    def project(lats: Any, lons: Any) -> np.ndarray:
        """Kilometres east and north. Distances and bearings from the origin are true, however far."""
        north, turn = np.radians(lats), np.radians(lons - lon)
        up = np.cos(np.radians(lat)) * np.sin(north) - np.sin(np.radians(lat)) * np.cos(north) * np.cos(turn)
        return np.sign(np.sin(turn) * np.cos(north) + 1j * up) * distance_m(lat, lon, lats, lons) / 1000

    position = project(towers.lat[shown], towers.lon[shown])
    places = person.places.dropna(subset="lat")
    centres = dict(
        zip(
            places["place_id"].tolist(),
            project(places["lat"].to_numpy(), places["lon"].to_numpy()),
            strict=True,
        )
    )
    trail = project(*_fixes(person))
    traces = [_trail(x=trail.real.round(3).tolist(), y=trail.imag.round(3).tolist())] if len(trail) else []
    ends = [centres[place] for role in ("home", "work") if (place := person.main_place(role)) in centres]
    if len(ends) == 2:
        traces.append(
            _commute_line(np.array(ends), f"Home to work ({wording.distance(abs(ends[0] - ends[1]))})")
        )
    traces += _markers(towers, shown, network.radii(towers.hours[shown]), x=position.real, y=position.imag)

    middle, half = _first_view(position, towers.hours[shown], ends)
    titles: list[dict[str, Any]] = []
    for place in sorted(centres, key=lambda place: person.shades[place] == "other")[:MOST_TITLES]:
        offsets = [centres[place] - complex(title["x"], title["y"]) for title in titles]
        crowded = any(abs(each.real) < half.imag / 3 and abs(each.imag) < half.imag / 7 for each in offsets)
        if person.shades[place] != "other" or (_among_longest(person, place) and not crowded):
            below = crowded and person.shades[place] != "other"
            lift = 10 if person.shades[place] == "other" else 20
            side = {"yanchor": "top", "yshift": -lift} if below else {"yshift": lift}
            titles.append(_title(person, place, centres[place]) | side)
    length = _round_length(half.imag / 2)
    bar = middle - half.real * 0.94 - half.imag * 0.92j
    scale = {"x0": bar.real, "x1": bar.real + length, "y0": bar.imag, "y1": bar.imag}
    titles.append(_note(wording.distance(length), bar + length / 2, COLOURS["ink"]))

    outside = np.count_nonzero(
        (abs((position - middle).real) > half.real) | (abs((position - middle).imag) > half.imag)
    )
    further = f" Zoom out for {wording.count(outside, 'distant ' + towers.noun)}." if outside else ""
    origin = f"the most used {towers.noun}"
    return Map(
        figure(
            traces,
            height=HEIGHT,
            xaxis=axis(f"km east of {origin}", range=[(middle - half).real, (middle + half).real]),
            yaxis=axis("km north", range=[(middle - half).imag, (middle + half).imag], scaleanchor="x"),
            shapes=[{"type": "line", **scale, "line": {"color": COLOURS["ink"], "width": 3}}],
            annotations=titles,
            showlegend=True,
            legend={"itemsizing": "constant"},
        ),
        f"Geographic, north up, {towers.noun}s sized by time.{_not_located(towers)}{further}",
    )


def _street_map(towers: Towers) -> Map:
    shown = _located(towers)
    lat, lon = towers.lat[shown], towers.lon[shown]
    lon = lon[0] + (lon - lon[0] + 180) % 360 - 180
    narrowing = np.cos(np.radians(lat[0]))
    middle, half = _first_view((lon * narrowing + 1j * lat) * KM_PER_DEGREE, towers.hours[shown], [])
    bar = (middle - half.real * 0.9 - half.imag * 0.85j) / KM_PER_DEGREE
    length = _round_length(half.imag / 2)
    scale = {
        "lat": [bar.imag] * 2,
        "lon": [bar.real / narrowing, (bar.real + length / KM_PER_DEGREE) / narrowing],
        "mode": "lines",
        "line": {"color": COLOURS["ink"], "width": 4},
        "name": f"Scale: {wording.distance(length)}",
        "hoverinfo": "name",
    }
    traces = [*_markers(towers, shown, network.radii(towers.hours[shown]), lat=lat, lon=lon), scale]
    tiles = {
        "type": "raster",
        "tiles": [TILE_HOST + "/{z}/{x}/{y}.png"],
        "tileSize": 256,
        "maxzoom": 19,
        "attribution": "© OpenStreetMap contributors",
    }
    paler = {"raster-saturation": -0.8, "raster-opacity": 0.7}
    view = {
        "style": {
            "version": 8,
            "sources": {"streets": tiles},
            "layers": [{"id": "streets", "type": "raster", "source": "streets", "paint": paler}],
        },
        "center": {"lat": middle.imag / KM_PER_DEGREE, "lon": middle.real / KM_PER_DEGREE / narrowing},
        "zoom": np.log2(360 * KM_PER_DEGREE * narrowing * HEIGHT / 512 / (2.2 * half.imag)),
    }
    return Map(
        figure(
            [trace | {"type": "scattermap"} for trace in traces],
            height=HEIGHT,
            map=view,
            showlegend=True,
            legend={"itemsizing": "constant"},
        ),
        f"Streets © OpenStreetMap contributors, whose server learns which area you look at.{_not_located(towers)}",
    )


def _located(towers: Towers) -> np.ndarray:
    return np.flatnonzero(~np.isnan(towers.lat))[:MOST_ON_MAP]


def _not_located(towers: Towers) -> str:
    missing, text = np.isnan(towers.lat), ""
    if missing.any():
        share = wording.percent(towers.hours[missing].sum() / max(towers.hours.sum(), 1e-9))
        text = f" Not drawn: {wording.count(missing.sum(), towers.noun)} without coordinates, with {share} of the time."
    if (rare := np.count_nonzero(~missing) - MOST_ON_MAP) > 0:
        text += f" Not drawn: {wording.count(rare, 'rarely used ' + towers.noun)}."
    return text


def _fixes(person: Person) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the GPS fixes. Those that show movement come first, since they trace the routes."""
    fixes = person.records[person.records["location_id"].isna() & person.records["lat"].notna()]
    lat, lon = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    moved = np.flatnonzero(abs(np.diff(lat)) + abs(np.diff(lon)) > 0.001)
    kept = moved[:: len(moved) // MOST_FIXES + 1]
    return lat[kept], lon[kept]


def _first_view(position: np.ndarray, hours: np.ndarray, ends: list[complex]) -> tuple[complex, complex]:
    """The centre and half size of a view of everyday life, which one far journey must not shrink to a dot."""
    away = np.abs(position - position[0])
    nearest_first = np.argsort(away)
    usual = away[nearest_first[np.searchsorted(hours[nearest_first].cumsum(), 0.8 * hours.sum())]]
    reach = 2.5 * max(usual, *(abs(end - position[0]) for end in ends), 1)
    points = np.append(position[away <= reach], ends)
    low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
    half_height = max((high - low).imag * 0.62, (high - low).real * 0.38, 0.3)
    return (low + high) / 2, complex(1.5 * half_height, half_height)


def _round_length(km: float) -> float:
    power = 10 ** np.floor(np.log10(km))
    return max(step * power for step in (1, 2, 5) if step * power <= km * 1.001)


def _among_longest(person: Person, place: int) -> bool:
    return place in list(person.shades)[: MOST_TITLES - 2]


def _markers(
    towers: Towers, shown: np.ndarray, radius: np.ndarray, **coordinates: np.ndarray
) -> list[dict[str, Any]]:
    traces = []
    for rank, (shade, name) in enumerate(LEGEND.items()):
        if (chosen := towers.shade[shown] == shade).any():
            marker = {
                "color": COLOURS[shade],
                "size": (2 * radius[chosen]).round(1).tolist(),
                "opacity": 0.92,
            }
            if "x" in coordinates:
                marker["line"] = {"color": "white", "width": 1}
                marker["symbol"] = "x" if shade == "outlier" else "circle"
            traces.append(
                {key: values[chosen].round(5).tolist() for key, values in coordinates.items()}
                | {"mode": "markers", "name": name, "marker": marker, "legendrank": rank, "hoverinfo": "text"}
                | {"hovertext": [towers.hover(index) for index in shown[chosen]]}
            )
    return traces[::-1]  # so that home and work lie on top


def _links(position: np.ndarray, handovers: np.ndarray) -> Iterator[dict[str, Any]]:
    first, second = np.nonzero(np.triu(handovers))
    strongest = np.argsort(-handovers[first, second], kind="stable")[:MOST_LINKS]
    for links, width, opacity in zip(
        np.split(strongest, [10, 40]), (1.8, 1.1, 0.7), (0.5, 0.35, 0.25), strict=True
    ):
        ends = list(
            zip(
                position[first[links]].round(1).tolist(),
                position[second[links]].round(1).tolist(),
                strict=True,
            )
        )
        yield {
            "x": [value for one, other in ends for value in (one.real, other.real, None)],
            "y": [value for one, other in ends for value in (one.imag, other.imag, None)],
            "mode": "lines",
            "line": {"color": translucent(COLOURS["other"], opacity), "width": width},
            "hoverinfo": "skip",
            "showlegend": False,
        }


def _trail(**coordinates: list[float]) -> dict[str, Any]:
    marker = {"color": translucent(COLOURS["other"], 0.35), "size": 3}
    return {
        **coordinates,
        "mode": "markers",
        "marker": marker,
        "name": "Fixes on the move",
        "hoverinfo": "skip",
    }


def _commute_line(path: np.ndarray, name: str) -> dict[str, Any]:
    line = {"color": COLOURS["ink"], "width": 1.5, "dash": "dot", "shape": "spline"}
    return {
        "x": path.real.tolist(),
        "y": path.imag.tolist(),
        "mode": "lines",
        "line": line,
        "name": name,
        "hoverinfo": "skip",
    }


def _disc(centre: complex, radius: float, colour: str) -> dict[str, Any]:
    low, high = centre - radius * (1 + 1j), centre + radius * (1 + 1j)
    style = {"fillcolor": translucent(colour, 0.1), "line": {"color": translucent(colour, 0.45), "width": 1}}
    return {
        "type": "circle",
        "layer": "below",
        "x0": low.real,
        "y0": low.imag,
        "x1": high.real,
        "y1": high.imag,
    } | style


def _title(person: Person, place: int, above: complex) -> dict[str, Any]:
    role, title = person.shades[place].removeprefix("second "), person.titles[place]
    text = label(title if len(title) <= 28 else title[:27] + "…")
    if role == "other":
        return _note(text, above, COLOURS["muted"], size=11)
    return _note(f"<b>{text}</b>", above, COLOURS[role], size=13)


def _note(text: str, above: complex, colour: str, *, size: int = 12) -> dict[str, Any]:
    font = {"color": colour, "size": size, "shadow": "0 0 3px white, 0 0 3px white, 0 0 3px white"}
    return {
        "text": text,
        "x": above.real,
        "y": above.imag,
        "yanchor": "bottom",
        "showarrow": False,
        "font": font,
    }
