"""The map for locations with coordinates, in kilometres."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mobility.common.geometry import project
from mobility.figures import wording
from mobility.figures.maps import backdrop, marks
from mobility.figures.maps.arrangement import radii
from mobility.figures.maps.backdrop import Backdrop
from mobility.figures.maps.labels import Labels
from mobility.figures.maps.points import MapPoints
from mobility.figures.person import Person
from mobility.figures.theme import COLOURS, axis, translucent

if TYPE_CHECKING:
    from geopandas import GeoSeries

MOST_LOCATIONS, MOST_FIXES = 1_000, 700
AXES_MARGIN = 80  # pixels
PLOT_HEIGHT = marks.HEIGHT - AXES_MARGIN
EVERYDAY_SHARE = 0.85  # of the time, which the first view holds
PADDING, SMALLEST_HALF_KM = 42, 0.1  # the first is in pixels, around the outermost dots


@dataclass(frozen=True)
class Scene:
    """What is drawn, in kilometres east and north of the most used location."""

    points: MapPoints
    shown: np.ndarray
    origin: tuple[float, float]
    position: np.ndarray
    radius: np.ndarray  # in pixels
    centres: dict[int, complex]  # of the places
    middle: complex  # of the first view
    half: complex
    backdrop: Backdrop
    omissions: str

    @classmethod
    def of(cls, points: MapPoints, width: float, zones: "GeoSeries | None") -> "Scene":
        person, missing = points.person, np.isnan(points.lat)
        rare = ~missing & ((~missing).cumsum() > MOST_LOCATIONS) & ~points.essential
        shown = np.flatnonzero(~missing & ~rare)
        origin = points.lat[shown[0]], points.lon[shown[0]]
        position = project(origin, points.lat[shown], points.lon[shown]) / 1000
        places = person.places.dropna(subset="lat")
        middles = project(origin, places["lat"].to_numpy(), places["lon"].to_numpy()) / 1000
        centres = dict(zip(places["place_id"].tolist(), middles.tolist(), strict=True))
        main = [centres[place] for place in person.main_places if place in centres]
        further = [centres[each["place_id"]] for each in person.labelled if each["place_id"] in centres]
        plot = complex(width - AXES_MARGIN, PLOT_HEIGHT)
        view = _first_view(position, points.hours[shown], main, further, plot)
        omissions = marks.not_drawn(points, missing, "without coordinates")
        omissions += marks.not_drawn(points, rare, "in rare use") + points.sharing
        if lost := [each for each in person.labelled if each["place_id"] not in centres]:
            omissions += f" No position: {', '.join(person.titles[each['place_id']] for each in lost)}."
        radius, behind = radii(points.hours)[shown], Backdrop.of(zones, origin, *view)
        return cls(points, shown, origin, position, radius, centres, *view, behind, omissions)

    @property
    def pixel(self) -> float:
        return 2 * self.half.imag / PLOT_HEIGHT

    @property
    def scale_bar(self) -> tuple[complex, float]:
        """Where it starts, and its length: 1, 2 or 5 times a power of ten."""
        power = 10 ** np.floor(np.log10(self.half.imag / 2))
        length = max(step * power for step in (1, 2, 5) if step * power <= self.half.imag / 1.99)
        return self.middle - self.half.real * 0.94 - self.half.imag * 0.93j, length

    def is_outside(self, position: np.ndarray) -> np.ndarray:
        offset = position - self.middle
        return (abs(offset.real) > self.half.real) | (abs(offset.imag) > self.half.imag)

    def labels(self) -> Labels:
        def in_pixels(km: complex) -> complex:
            return (km - self.middle) / self.pixel

        labels = Labels(self.half / self.pixel, (self.position - self.middle) / self.pixel, self.radius)
        bar, length = self.scale_bar
        labels.add(wording.distance(length), in_pixels(bar + length / 2), 0, _SCALE_FONT, needed=True)
        # A place's centre can lie between its towers, so its name goes by the largest.
        last_is_largest = np.lexsort((self.radius, self.points.shade[self.shown] != "outlier"))
        place = self.points.place[self.shown]
        spots = {int(place[dot]): (labels.dots[dot], self.radius[dot]) for dot in last_is_largest}
        labels.name_places(self.points.person, spots)
        for name, spot in self.backdrop.names:
            labels.add(wording.shorten(name, 24), in_pixels(spot), 0, backdrop.FONT, needed=False)
        return labels


_SCALE_FONT = {"color": COLOURS["ink"], "size": 12}


def geographic_map(
    points: MapPoints, *, width: int = marks.WIDTH, zones: "GeoSeries | None" = None
) -> marks.Map:
    person, scene = points.person, Scene.of(points, width, zones)
    traces = scene.backdrop.traces()
    if len(trail := (project(scene.origin, *_moving_fixes(person)) / 1000).round(3)):
        dots = {"mode": "markers", "marker": {"color": translucent(COLOURS["other"], 0.35), "size": 3}}
        traces.append(
            {"x": trail.real.tolist(), "y": trail.imag.tolist(), "name": "On the move", "hoverinfo": "skip"}
            | dots
        )
    if len(ends := [scene.centres[place] for place in person.main_places if place in scene.centres]) == 2:
        traces.append(
            marks.commute_line(np.array(ends), f"Commute, {wording.distance(abs(ends[0] - ends[1]))}")
        )
    traces += marks.markers(points, scene.shown, scene.radius, x=scene.position.real, y=scene.position.imag)

    (bar, length), low, high = scene.scale_bar, scene.middle - scene.half, scene.middle + scene.half
    scale = {"type": "line", "x0": bar.real, "x1": bar.real + length, "y0": bar.imag, "y1": bar.imag}
    return marks.framed(
        traces,
        f"Geographic, north up, {points.noun}s sized by time. The axes start at "
        f"{wording.position(*scene.origin)}.{scene.omissions}{_further_out(scene)}",
        xaxis=axis("km east", range=[low.real, high.real]),
        yaxis=axis("km north", range=[low.imag, high.imag], scaleanchor="x"),
        shapes=[scale | {"line": {"color": COLOURS["ink"], "width": 3}}],
        annotations=[
            each.annotation(scene.middle + each.spot * scene.pixel) for each in scene.labels().placed
        ],
    )


def _further_out(scene: Scene) -> str:
    person, outside = scene.points.person, int(scene.is_outside(scene.position).sum())
    far = [
        f"{person.titles[each['place_id']]} ({wording.distance(abs(centre))} away)"
        for each in person.labelled
        if (centre := scene.centres.get(each["place_id"])) and scene.is_outside(np.array(centre))
    ]
    among = f", with {', '.join(far)}" * bool(far)
    return f" Further out: {wording.count(outside, scene.points.noun)}{among}." * bool(outside)


def _moving_fixes(person: Person) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the GPS fixes that lie over about 100 m from the next, which trace the routes."""
    fixes = person.records[person.records["location_id"].isna() & person.records["lat"].notna()]
    lat, lon = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    moved = np.flatnonzero(abs(np.diff(lat)) + abs(np.diff(lon)) > 0.001)
    kept = moved[:: len(moved) // MOST_FIXES + 1]
    return lat[kept], lon[kept]


def _first_view(
    position: np.ndarray, hours: np.ndarray, main: list[complex], further: list[complex], plot: complex
) -> tuple[complex, complex]:
    """The centre and half size of a view of everyday life, which one far journey must not shrink to a dot.

    It holds the `main` places, and those of the `further` ones that are not much farther out.
    """
    away = np.abs(position)
    nearest_first = np.argsort(away)
    usual = away[nearest_first[np.searchsorted(hours[nearest_first].cumsum(), EVERYDAY_SHARE * hours.sum())]]
    reach = max([*map(abs, main), 1]) if len(main) == 2 else max([usual, *map(abs, main), 1])
    notable = (hours >= 0.005 * hours.sum()) & (away <= 1.3 * reach)
    inside = np.array([0, *position[notable], *main, *(each for each in further if abs(each) <= 3 * reach)])
    low, high = complex(inside.real.min(), inside.imag.min()), complex(inside.real.max(), inside.imag.max())
    room, size = plot - PADDING * (2 + 2j), high - low
    pixel = max(size.real / room.real, size.imag / room.imag, 2 * SMALLEST_HALF_KM / plot.imag)
    return (low + high) / 2, plot * pixel / 2
