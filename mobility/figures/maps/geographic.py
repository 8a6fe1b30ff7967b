"""The maps for locations with coordinates: a plain one in kilometres, and one over streets."""

from dataclasses import dataclass

import numpy as np

from mobility.common.geometry import EARTH_RADIUS_M, project, unproject
from mobility.figures import wording
from mobility.figures.maps import marks
from mobility.figures.maps.arrangement import radii
from mobility.figures.maps.points import MapPoints
from mobility.figures.person import Person
from mobility.figures.theme import COLOURS, axis, translucent

TILE_HOST = "https://tile.openstreetmap.org"
MOST_LOCATIONS, MOST_FIXES = 1_000, 700
EQUATOR_KM = 2 * np.pi * EARTH_RADIUS_M / 1000
AXES_MARGIN = 90  # pixels
PLOT_HEIGHT = marks.HEIGHT - AXES_MARGIN


@dataclass(frozen=True)
class _Scene:
    """What is drawn, in kilometres east and north of the most used location."""

    shown: np.ndarray
    origin: tuple[float, float]
    position: np.ndarray
    centres: dict[int, complex]  # of the places
    ends: list[complex]  # of the commute: the main home and work place, as far as they have a position
    middle: complex  # of the first view
    half: complex
    omissions: str

    @classmethod
    def of(cls, points: MapPoints, width: float = marks.WIDTH) -> "_Scene":
        missing = np.isnan(points.lat)
        rare = ~missing & ((~missing).cumsum() > MOST_LOCATIONS)
        shown = np.flatnonzero(~missing & ~rare)
        origin = points.lat[shown[0]], points.lon[shown[0]]
        position = project(origin, points.lat[shown], points.lon[shown]) / 1000
        places = points.person.places.dropna(subset="lat")
        middles = project(origin, places["lat"].to_numpy(), places["lon"].to_numpy()) / 1000
        centres = dict(zip(places["place_id"].tolist(), middles.tolist(), strict=True))
        ends = [centres[place] for place in points.person.main_places if place in centres]
        view = _first_view(position, points.hours[shown], ends, (width - AXES_MARGIN) / PLOT_HEIGHT)
        omissions = marks.not_drawn(points, missing, "without coordinates")
        omissions += marks.not_drawn(points, rare, "in rare use")
        if lost := [each for each in points.person.labelled if each["place_id"] not in centres]:
            omissions += (
                f" No position: {', '.join(points.person.titles[each['place_id']] for each in lost)}."
            )
        return cls(shown, origin, position, centres, ends, *view, omissions)

    @property
    def scale_bar(self) -> tuple[complex, float]:
        """Where it starts, and its length: 1, 2 or 5 times a power of ten."""
        power = 10 ** np.floor(np.log10(self.half.imag / 2))
        length = max(step * power for step in (1, 2, 5) if step * power <= self.half.imag / 1.99)
        return self.middle - self.half.real * 0.94 - self.half.imag * 0.9j, length


def geographic_map(points: MapPoints, *, narrow: bool = False) -> marks.Map:
    person, scene = points.person, _Scene.of(points, marks.NARROW if narrow else marks.WIDTH)
    traces, radius = [], radii(points.hours)[scene.shown]
    if len(trail := (project(scene.origin, *_moving_fixes(person)) / 1000).round(3)):
        dots = {"mode": "markers", "marker": {"color": translucent(COLOURS["other"], 0.35), "size": 3}}
        traces.append(
            {"x": trail.real.tolist(), "y": trail.imag.tolist(), "name": "On the move", "hoverinfo": "skip"}
            | dots
        )
    if len(ends := scene.ends) == 2:
        traces.append(
            marks.commute_line(np.array(ends), f"Home to work ({wording.distance(abs(ends[0] - ends[1]))})")
        )
    traces += marks.markers(points, scene.shown, radius, x=scene.position.real, y=scene.position.imag)

    pixel, (bar, length) = 2 * scene.half.imag / PLOT_HEIGHT, scene.scale_bar
    largest = dict(zip(points.place[scene.shown][::-1].tolist(), radius[::-1], strict=True))
    spots = {place: (centre, largest.get(place, 0) * pixel) for place, centre in scene.centres.items()}
    scale = {"type": "line", "x0": bar.real, "x1": bar.real + length, "y0": bar.imag, "y1": bar.imag}
    scale_text = marks.text(wording.distance(length), bar + length / 2, COLOURS["ink"]) | {"yshift": 11}
    low, high, offset = scene.middle - scene.half, scene.middle + scene.half, scene.position - scene.middle
    outside = np.count_nonzero((abs(offset.real) > scene.half.real) | (abs(offset.imag) > scene.half.imag))
    further = f" Further out: {wording.count(int(outside), points.noun)}." if outside else ""
    return marks.framed(
        traces,
        f"Geographic, north up, {points.noun}s sized by time.{scene.omissions}{further}",
        xaxis=axis("km east of the largest dot", range=[low.real, high.real]),
        yaxis=axis("km north", range=[low.imag, high.imag], scaleanchor="x"),
        shapes=[scale | {"line": {"color": COLOURS["ink"], "width": 3}}],
        annotations=[*marks.titles(person, spots, pixel), scale_text],
    )


def street_map(points: MapPoints) -> marks.Map:
    """A browser that shows this fetches tiles from TILE_HOST."""
    scene = _Scene.of(points)
    (lat, lon), (bar, length) = scene.origin, scene.scale_bar

    def degrees(km: np.ndarray) -> dict[str, list[float]]:
        north, east = unproject(scene.origin, km * 1000)
        return {"lat": north.clip(-85, 85).tolist(), "lon": (lon + (east - lon + 180) % 360 - 180).tolist()}

    shown, line = scene.shown, {"color": COLOURS["ink"], "width": 4}
    drawn = {name: np.array(values) for name, values in degrees(scene.position).items()}
    traces = marks.markers(points, shown, radii(points.hours)[shown], **drawn)
    scale = {"mode": "lines", "line": line, "name": f"Scale: {wording.distance(length)}", "hoverinfo": "name"}
    traces.append(scale | degrees(np.array([bar, bar + length])))
    tiles = {"type": "raster", "tiles": [TILE_HOST + "/{z}/{x}/{y}.png"], "tileSize": 256, "maxzoom": 19}
    paler = {"raster-saturation": -0.8, "raster-opacity": 0.7}
    view = {
        "style": {
            "version": 8,
            "sources": {"streets": tiles | {"attribution": "© OpenStreetMap contributors"}},
            "layers": [{"id": "streets", "type": "raster", "source": "streets", "paint": paler}],
        },
        "center": degrees(np.array(scene.middle)),
        "zoom": np.log2(EQUATOR_KM * np.cos(np.radians(lat)) * PLOT_HEIGHT / 512 / (2 * scene.half.imag)),
    }
    return marks.framed(
        [trace | {"type": "scattermap"} for trace in traces],
        f"Streets © OpenStreetMap contributors, whose server learns which area you look at.{scene.omissions}",
        map=view,
    )


def _moving_fixes(person: Person) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the GPS fixes that lie over about 100 m from the next, which trace the routes."""
    fixes = person.records[person.records["location_id"].isna() & person.records["lat"].notna()]
    lat, lon = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    moved = np.flatnonzero(abs(np.diff(lat)) + abs(np.diff(lon)) > 0.001)
    kept = moved[:: len(moved) // MOST_FIXES + 1]
    return lat[kept], lon[kept]


def _first_view(
    position: np.ndarray, hours: np.ndarray, ends: list[complex], aspect: float
) -> tuple[complex, complex]:
    """The centre and half size of a view of everyday life, which one far journey must not shrink to a dot."""
    away = np.abs(position)
    nearest_first = np.argsort(away)
    usual = away[nearest_first[np.searchsorted(hours[nearest_first].cumsum(), 0.8 * hours.sum())]]
    inside = np.append(position[away <= 1.6 * max(usual, *map(abs, ends), 1)], ends)
    low, high = complex(inside.real.min(), inside.imag.min()), complex(inside.real.max(), inside.imag.max())
    half_height = max(0.62 * (high - low).imag, 0.58 * (high - low).real / aspect, 0.3)
    return (low + high) / 2, complex(aspect, 1) * half_height
