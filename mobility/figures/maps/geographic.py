"""The maps for locations with coordinates: a plain one in kilometres, and one over streets."""

from dataclasses import dataclass

import numpy as np

from mobility.common.geometry import EARTH_RADIUS_M, project, unproject
from mobility.figures import wording
from mobility.figures.maps import marks
from mobility.figures.maps.layout import radii
from mobility.figures.maps.points import MapPoints
from mobility.figures.person import Person
from mobility.figures.theme import COLOURS, axis, translucent

TILE_HOST = "https://tile.openstreetmap.org"
MOST_TOWERS, MOST_FIXES = 1_000, 700
EQUATOR_KM = 2 * np.pi * EARTH_RADIUS_M / 1000
AXES_ROOM = 90
PLOT_HEIGHT = marks.HEIGHT - AXES_ROOM


@dataclass(frozen=True)
class _Scene:
    """What is drawn, in kilometres east and north of the most used location."""

    shown: np.ndarray
    origin: tuple[float, float]
    position: np.ndarray
    centres: dict[int, complex]  # of the places
    middle: complex  # of the first view
    half: complex
    omissions: str

    @classmethod
    def of(cls, towers: MapPoints, width: float = marks.WIDTH) -> "_Scene":
        missing = np.isnan(towers.lat)
        rare = ~missing & ((~missing).cumsum() > MOST_TOWERS)
        shown = np.flatnonzero(~missing & ~rare)
        origin = towers.lat[shown[0]], towers.lon[shown[0]]
        position = project(origin, towers.lat[shown], towers.lon[shown]) / 1000
        places = towers.person.places.dropna(subset="lat")
        middles = project(origin, places["lat"].to_numpy(), places["lon"].to_numpy()) / 1000
        centres = dict(zip(places["place_id"].tolist(), middles.tolist(), strict=True))
        view = _first_view(
            position,
            towers.hours[shown],
            _main_centres(towers.person, centres),
            (width - AXES_ROOM) / PLOT_HEIGHT,
        )
        omissions = marks.not_drawn(towers, missing, "without coordinates") + marks.not_drawn(
            towers, rare, "in rare use"
        )
        if lost := [each for each in towers.person.labelled if each["place_id"] not in centres]:
            omissions += (
                f" No position: {', '.join(towers.person.titles[each['place_id']] for each in lost)}."
            )
        return cls(shown, origin, position, centres, *view, omissions)

    @property
    def scale_bar(self) -> tuple[complex, float]:
        """Where it starts, and its length: 1, 2 or 5 times a power of ten."""
        power = 10 ** np.floor(np.log10(self.half.imag / 2))
        length = max(step * power for step in (1, 2, 5) if step * power <= self.half.imag / 1.99)
        return self.middle - self.half.real * 0.94 - self.half.imag * 0.9j, length


def geographic_map(towers: MapPoints, *, narrow: bool = False) -> marks.Map:
    person, scene = towers.person, _Scene.of(towers, marks.NARROW if narrow else marks.WIDTH)
    traces, radius = [], radii(towers.hours)[scene.shown]
    if len(trail := (project(scene.origin, *_moving_fixes(person)) / 1000).round(3)):
        dots = {"mode": "markers", "marker": {"color": translucent(COLOURS["other"], 0.35), "size": 3}}
        traces.append(
            {"x": trail.real.tolist(), "y": trail.imag.tolist(), "name": "On the move", "hoverinfo": "skip"}
            | dots
        )
    if len(ends := _main_centres(person, scene.centres)) == 2:
        traces.append(
            marks.commute_line(np.array(ends), f"Home to work ({wording.distance(abs(ends[0] - ends[1]))})")
        )
    traces += marks.markers(towers, scene.shown, radius, x=scene.position.real, y=scene.position.imag)

    pixel, (bar, length) = 2 * scene.half.imag / PLOT_HEIGHT, scene.scale_bar
    largest = dict(zip(towers.place[scene.shown][::-1].tolist(), radius[::-1], strict=True))
    spots = {place: (centre, largest.get(place, 0) * pixel) for place, centre in scene.centres.items()}
    scale = {"type": "line", "x0": bar.real, "x1": bar.real + length, "y0": bar.imag, "y1": bar.imag}
    scale_text = marks.text(wording.distance(length), bar + length / 2, COLOURS["ink"]) | {"yshift": 11}
    low, high, offset = scene.middle - scene.half, scene.middle + scene.half, scene.position - scene.middle
    outside = np.count_nonzero((abs(offset.real) > scene.half.real) | (abs(offset.imag) > scene.half.imag))
    further = f" Further out: {wording.count(int(outside), towers.noun)}." if outside else ""
    return marks.framed(
        traces,
        f"Geographic, north up, {towers.noun}s sized by time.{scene.omissions}{further}",
        xaxis=axis("km east of the largest dot", range=[low.real, high.real]),
        yaxis=axis("km north", range=[low.imag, high.imag], scaleanchor="x"),
        shapes=[scale | {"line": {"color": COLOURS["ink"], "width": 3}}],
        annotations=[*marks.titles(person, spots, pixel), scale_text],
    )


def street_map(towers: MapPoints) -> marks.Map:
    """A browser that shows this fetches tiles from TILE_HOST."""
    scene = _Scene.of(towers)
    (lat, lon), (bar, length) = scene.origin, scene.scale_bar

    def degrees(km: np.ndarray) -> dict[str, list[float]]:
        north, east = unproject(scene.origin, km * 1000)
        return {"lat": north.clip(-85, 85).tolist(), "lon": (lon + (east - lon + 180) % 360 - 180).tolist()}

    shown, line = scene.shown, {"color": COLOURS["ink"], "width": 4}
    drawn = {name: np.array(values) for name, values in degrees(scene.position).items()}
    traces = marks.markers(towers, shown, radii(towers.hours)[shown], **drawn)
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


def _main_centres(person: Person, centres: dict[int, complex]) -> list[complex]:
    return [centres[place] for place in person.main_places if place in centres]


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
    points = np.append(position[away <= 1.6 * max(usual, *map(abs, ends), 1)], ends)
    low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
    half_height = max(0.62 * (high - low).imag, 0.58 * (high - low).real / aspect, 0.3)
    return (low + high) / 2, complex(aspect, 1) * half_height
