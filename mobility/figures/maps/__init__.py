"""A person's maps: geographic where there are coordinates, and a network of handovers where there are not."""

from typing import TYPE_CHECKING

import numpy as np

from mobility.figures.maps.geographic import geographic_map
from mobility.figures.maps.marks import HALF_WIDTH, WIDTH, Map
from mobility.figures.maps.network import network_map
from mobility.figures.maps.points import MapPoints
from mobility.figures.maps.streets import Tiles, street_map
from mobility.figures.person import Person
from mobility.figures.theme import Drawing, Figure, empty

if TYPE_CHECKING:
    from geopandas import GeoSeries

__all__ = [
    "HALF_WIDTH",
    "WIDTH",
    "Map",
    "MapPoints",
    "Tiles",
    "draw_map",
    "maps_for",
    "maps_of",
    "person_map",
    "street_map",
]

MOSTLY_LOCATED = 0.8


def draw_map(name: str, points: MapPoints, width: int = WIDTH, zones: "GeoSeries | None" = None) -> Map:
    """One of `maps_for`, laid out for a width in pixels."""
    if name == "geographic":
        return geographic_map(points, width=width, zones=zones)
    return network_map(points, width=width)


def maps_of(person: Person) -> dict[str, Map]:
    """The maps that the data supports, the more telling one first. Neither fetches anything."""
    points = MapPoints.of(person)
    return {name: draw_map(name, points) for name in maps_for(points)}


@Drawing
def person_map(person: Person) -> Figure:
    """The person's locations, coloured by role: geographic, or a network of handovers without coordinates."""
    return next((each.figure for each in maps_of(person).values()), empty("No location was recorded."))


def maps_for(points: MapPoints) -> list[str]:
    located = ~np.isnan(points.lat)
    names = ["geographic"] * bool(located.any()) + ["network"] * (not located.all())
    return names if points.hours[located].sum() > MOSTLY_LOCATED * points.hours.sum() else names[::-1]
