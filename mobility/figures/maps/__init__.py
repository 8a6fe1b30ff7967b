"""A person's maps: geographic where there are coordinates, and a network of handovers where there are not."""

import numpy as np

from mobility.figures.maps.geographic import geographic_map, street_map
from mobility.figures.maps.marks import Map
from mobility.figures.maps.network import network_map
from mobility.figures.maps.towers import Towers
from mobility.figures.person import Person

__all__ = ["MAPS", "Map", "Towers", "maps_for", "maps_of", "street_map"]

MAPS = {"geographic": geographic_map, "network": network_map}
MOSTLY_LOCATED = 0.8


def maps_of(person: Person) -> dict[str, Map]:
    """The maps that the data supports, the more telling one first. Neither fetches anything."""
    towers = Towers.of(person)
    return {name: MAPS[name](towers) for name in maps_for(towers)}


def maps_for(towers: Towers) -> list[str]:
    located = ~np.isnan(towers.lat)
    names = ["geographic"] * bool(located.any()) + ["network"] * (not located.all())
    return names if towers.hours[located].sum() > MOSTLY_LOCATED * towers.hours.sum() else names[::-1]
