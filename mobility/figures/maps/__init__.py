"""A person's maps: geographic where there are coordinates, and a network of handovers where there are not."""

import numpy as np

from mobility.figures.maps.geographic import geographic_map, street_map
from mobility.figures.maps.marks import Map
from mobility.figures.maps.network import network_map
from mobility.figures.maps.points import MapPoints
from mobility.figures.person import Person
from mobility.figures.theme import Drawing, Figure, empty

__all__ = ["MAPS", "Map", "MapPoints", "maps_for", "maps_of", "person_map", "street_map"]

MAPS = {"geographic": geographic_map, "network": network_map}
MOSTLY_LOCATED = 0.8


def maps_of(person: Person) -> dict[str, Map]:
    """The maps that the data supports, the more telling one first. Neither fetches anything."""
    points = MapPoints.of(person)
    return {name: MAPS[name](points) for name in maps_for(points)}


@Drawing
def person_map(person: Person) -> Figure:
    """The person's locations, coloured by role: geographic, or a network of handovers without coordinates."""
    return next((each.figure for each in maps_of(person).values()), empty("No location was recorded."))


def maps_for(points: MapPoints) -> list[str]:
    located = ~np.isnan(points.lat)
    names = ["geographic"] * bool(located.any()) + ["network"] * (not located.all())
    return names if points.hours[located].sum() > MOSTLY_LOCATED * points.hours.sum() else names[::-1]
