"""The places that each location may stand for: its own cluster, and others where there is evidence."""

from dataclasses import dataclass

import numpy as np

from mobility.cleaning.spells import Observed
from mobility.compiled import kernel
from mobility.features.spaces import closeness, reach_m
from mobility.flat_map import metres_apart
from mobility.kinds import Kind
from mobility.places.grouping import Grouping

SLOTS = 3
CLOSE_NEIGHBOUR = 0.5


@dataclass(frozen=True)
class Candidates:
    """Locations × SLOTS. A place goes by the number of its first location; an empty slot has no votes."""

    place: np.ndarray
    votes: np.ndarray
    first_guess: np.ndarray  # for each spell, an index into the flattened candidates


def find_candidates(observed: Observed, grouping: Grouping) -> Candidates:
    locations, spells, traces = observed.locations, observed.spells, observed.traces
    clustered = grouping.cluster >= 0
    own = np.arange(len(clustered), dtype=np.int32)
    key = locations.person[clustered].astype(np.int64) * len(own) + grouping.cluster[clustered]
    _, first, cluster = np.unique(key, return_index=True, return_inverse=True)
    own[clustered] = own[clustered][first[cluster]]

    reach = reach_m(observed) * (grouping.space == "geo")
    place, votes = _vote(
        observed.spell_offsets,
        observed.location_offsets,
        grouping.by_context,
        traces.kind,
        reach,
        spells.location,
        spells.instant,
        spells.seconds,
        own,
        grouping.cluster,
        locations.spells,
        locations.lat,
        locations.lon,
    )
    favourite = (np.arange(len(own)) * SLOTS + votes.argmax(axis=1)).astype(np.int32)
    return Candidates(place, votes, favourite[spells.location])


@kernel
def _vote(
    spell_offsets: np.ndarray,
    location_offsets: np.ndarray,
    by_context: np.ndarray,
    kind: np.ndarray,
    reach: np.ndarray,
    location: np.ndarray,
    instant: np.ndarray,
    seconds: np.ndarray,
    own: np.ndarray,
    cluster: np.ndarray,
    spells: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    place, votes = np.zeros((len(own), SLOTS), np.int32), np.zeros((len(own), SLOTS))
    for person in range(len(kind)):
        base, count = location_offsets[person], location_offsets[person + 1] - location_offsets[person]
        clusters, members, member_count = 0, np.empty(count, np.int64), 0
        for here in range(base, base + count):
            if cluster[here] >= 0:
                clusters, members[member_count] = max(clusters, cluster[here] + 1), here
                member_count += 1
        tally, place_of = np.zeros((count, clusters)), np.zeros(clusters, np.int32)
        for member in members[:member_count]:
            place_of[cluster[member]] = own[member]

        row, first, stop = spell_offsets[person], spell_offsets[person], spell_offsets[person + 1]
        while by_context[person] and row < stop:
            after = row + 1
            while after < stop and location[after] == location[row]:
                after += 1
            here = location[row] - base
            earlier = cluster[location[row - 1]] if row > first else -1
            later = cluster[location[after]] if after < stop else -1
            if kind[person] == Kind.CALLS:
                if earlier >= 0:
                    tally[here, earlier] += CLOSE_NEIGHBOUR * closeness(instant[row] - instant[row - 1])
                if later >= 0:
                    tally[here, later] += CLOSE_NEIGHBOUR * closeness(instant[after] - instant[after - 1])
            elif earlier >= 0 and earlier == later:
                away = instant[after] - instant[row - 1] - seconds[row - 1]
                tally[here, earlier] += (after - row) * closeness(away / 2)
            row = after

        for here in range(base, base + count):
            if cluster[here] < 0 and reach[person] > 0:
                nearest, least = -1, reach[person]
                for member in members[:member_count]:
                    distance = metres_apart(lat[here], lon[here], lat[member], lon[member])
                    if distance < least:
                        nearest, least = cluster[member], distance
                if nearest >= 0:
                    tally[here - base, nearest] += spells[here] * (0.5 if by_context[person] else 1)
            place[here, 0], votes[here, 0] = own[here], spells[here]
            if cluster[here] >= 0:
                tally[here - base, cluster[here]] = 0
            for slot in range(1, SLOTS):
                best = -1
                for other in range(clusters):
                    if tally[here - base, other] > max(votes[here, slot], 0.05 * min(spells[here], 20)):
                        best, votes[here, slot] = other, tally[here - base, other]
                if best >= 0:
                    place[here, slot], tally[here - base, best] = place_of[best], 0
            if cluster[here] < 0 and votes[here, 1] >= 0.4 * spells[here]:
                votes[here, 0] = 0
    return place, votes
