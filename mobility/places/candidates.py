"""The places that each location may stand for: its own cluster, and others where there is evidence."""

from dataclasses import dataclass

import numpy as np

from mobility.arrays import across
from mobility.cleaning.spells import Observed
from mobility.places.grouping import Grouping
from mobility.places.votes import SLOTS, count_votes

NO_GUESS = -1
ENOUGH_TO_JOIN = 0.4  # of its spells speak for clusters: then a location is no place of its own


@dataclass(frozen=True)
class Candidates:
    """Locations × SLOTS. A place goes by the number of one of its locations; an empty slot has no seconds."""

    place: np.ndarray
    seconds: np.ndarray  # a first estimate of the location's time at that place
    first_guess: np.ndarray  # for each spell: an index into the flattened slots, or NO_GUESS


def find_candidates(observed: Observed, grouping: Grouping) -> Candidates:
    locations = observed.locations
    cluster, votes = count_votes(observed, grouping)
    joins = (grouping.rank < 0) & (across(votes) >= ENOUGH_TO_JOIN * locations.spells)
    joins |= grouping.shared & (votes[:, 1] > 0)
    votes[:, 0] = np.where(joins, 0, locations.spells)
    seconds = votes * ((locations.seconds + 1) / across(votes))[:, None]

    torn = joins & (votes[:, 2] > 0)
    guess = np.where(torn, NO_GUESS, np.arange(len(votes)) * SLOTS + joins).astype(np.int32)
    return Candidates(_as_places(observed, cluster), seconds, guess[observed.spells.location])


def _as_places(observed: Observed, cluster: np.ndarray) -> np.ndarray:
    """A cluster goes by the number of one of its locations. Without one, the location stands alone."""
    location = np.arange(len(cluster), dtype=np.int32)
    key = observed.locations.person[:, None] * (cluster.max(initial=0) + 1) + cluster
    clustered = cluster[:, 0] >= 0
    place_of = np.zeros(key.max(initial=0) + 1, np.int32)
    place_of[key[clustered, 0]] = location[clustered]
    return np.where(cluster >= 0, place_of[key], location[:, None])
