"""The places that each location may stand for: its own cluster, and others where there is evidence."""

from dataclasses import dataclass

import numpy as np

from mobility.arrays import across
from mobility.cleaning.spells import Observed
from mobility.compiled import kernel
from mobility.features.spaces import reach_m, stillness
from mobility.flat_map import metres_apart
from mobility.kinds import Kind
from mobility.places.grouping import Grouping

SLOTS = 3  # the location's own place, and two others
NO_GUESS = -1
ENOUGH_TO_JOIN = 0.4  # of its spells speak for clusters: then a location is no place of its own
FEWEST_VOTES, FEWEST_VOTES_PER_SPELL = 1.0, 0.05  # either makes a candidate


@dataclass(frozen=True)
class Candidates:
    """Locations × SLOTS. A place goes by the number of one of its locations; an empty slot has no seconds."""

    place: np.ndarray
    seconds: np.ndarray  # a first estimate of the location's time at that place
    first_guess: np.ndarray  # for each spell: an index into the flattened slots, or NO_GUESS


def find_candidates(observed: Observed, grouping: Grouping) -> Candidates:
    locations, spells = observed.locations, observed.spells
    count, clustered = len(locations.person), np.flatnonzero(grouping.cluster >= 0)
    # Locations × the clusters of their person, flattened.
    clusters = np.zeros(len(grouping.space), np.int64)
    np.maximum.at(clusters, locations.person[clustered], grouping.cluster[clustered] + 1)
    row_starts = np.append(0, np.cumsum(clusters[locations.person]))
    votes = np.zeros(row_starts[-1])
    _vote_by_context(
        votes,
        row_starts,
        observed.spell_offsets,
        grouping.by_context,
        observed.traces.kind,
        spells.location,
        spells.instant,
        spells.seconds,
        grouping.cluster,
        locations.lat,
        locations.lon,
    )
    reach = reach_m(observed) * (grouping.space == "geo")
    nearest = _nearest_clusters(
        observed.location_offsets, reach, grouping.cluster, locations.lat, locations.lon
    )
    near = np.flatnonzero(nearest >= 0)
    votes[row_starts[near] + nearest[near]] += locations.spells[near] / 2
    cluster, support = _best_votes(votes, row_starts, grouping.cluster, locations.spells)

    joins = (grouping.rank < 0) & (across(support) >= ENOUGH_TO_JOIN * locations.spells)
    support[:, 0] = np.where(joins | (grouping.shared & (support[:, 1] > 0)), 0, locations.spells)
    first_cluster = np.cumsum(clusters) - clusters
    place_of = np.zeros(clusters.sum() + 1, np.int32)
    place_of[first_cluster[locations.person[clustered]] + grouping.cluster[clustered]] = clustered
    place = np.where(
        cluster >= 0,
        place_of[first_cluster[locations.person, None] + cluster],
        np.arange(count, dtype=np.int32)[:, None],
    )
    seconds = support * ((locations.seconds + 1) / across(support))[:, None]
    torn = (support[:, 0] == 0) & (support[:, 2] > 0)
    guess = np.where(torn, NO_GUESS, np.arange(count) * SLOTS + (support[:, 0] == 0))
    return Candidates(place, seconds, guess.astype(np.int32)[spells.location])


@kernel
def _vote_by_context(
    votes: np.ndarray,
    row_starts: np.ndarray,
    offsets: np.ndarray,
    by_context: np.ndarray,
    kind: np.ndarray,
    location: np.ndarray,
    instant: np.ndarray,
    seconds: np.ndarray,
    cluster: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
) -> None:
    """A spell speaks for a cluster that it briefly interrupts; a call, for those of the calls around it."""
    for person in range(len(kind)):
        row, stop = offsets[person], offsets[person + 1]
        while by_context[person] and row < stop:
            after = row + 1
            while after < stop and location[after] == location[row]:
                after += 1
            here, before = location[row], row - 1
            for other in (before, after):
                there = location[other] if offsets[person] <= other < stop else here
                if there == here or cluster[there] < 0:
                    continue
                metres = metres_apart(lat[here], lon[here], lat[there], lon[there])
                if kind[person] == Kind.CALLS:
                    apart = (
                        instant[row] - instant[before]
                        if other == before
                        else instant[after] - instant[after - 1]
                    )
                    votes[row_starts[here] + cluster[there]] += stillness(apart, metres) / 2
                elif (
                    other == after
                    and before >= offsets[person]
                    and cluster[location[before]] == cluster[there]
                ):
                    away = instant[after] - instant[before] - seconds[before]
                    votes[row_starts[here] + cluster[there]] += (after - row) * stillness(away // 2, metres)
            row = after


@kernel
def _nearest_clusters(
    offsets: np.ndarray, reach: np.ndarray, cluster: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> np.ndarray:
    """For each location outside the clusters, the cluster of the nearest one inside that is within reach."""
    nearest, least = np.full(len(cluster), -1, np.int32), np.empty(len(cluster))
    for person in range(len(reach)):
        for member in range(offsets[person], offsets[person + 1]):
            if cluster[member] < 0 or reach[person] == 0:
                continue
            for other in range(offsets[person], offsets[person + 1]):
                if cluster[other] < 0:
                    metres = metres_apart(lat[other], lon[other], lat[member], lon[member])
                    if metres < (reach[person] if nearest[other] < 0 else least[other]):
                        nearest[other], least[other] = cluster[member], metres
    return nearest


@kernel
def _best_votes(
    votes: np.ndarray, row_starts: np.ndarray, own: np.ndarray, spells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each location's own cluster and the two others with the most votes, and those votes."""
    cluster, support = np.empty((len(own), SLOTS), np.int32), np.zeros((len(own), SLOTS))
    for here in range(len(own)):
        cluster[here, 0], cluster[here, 1], cluster[here, 2] = own[here], -1, -1
        for other in range(row_starts[here + 1] - row_starts[here]):
            count = votes[row_starts[here] + other]
            if other == own[here] or count <= max(
                support[here, 2], min(FEWEST_VOTES, FEWEST_VOTES_PER_SPELL * spells[here])
            ):
                continue
            slot = 1 if count > support[here, 1] else 2
            cluster[here, 2], support[here, 2] = cluster[here, 1], support[here, 1]
            cluster[here, slot], support[here, slot] = other, count
    return cluster, support
