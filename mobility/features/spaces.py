"""Feature spaces. Each location is described by its affinity, from 0 to 1, to each of the person's others.

Raw ids or metres would let one distant trip dwarf the 700 m between a home and an office. An affinity
saturates, so distance in these spaces means "not the same place" and nothing more.
"""

import numpy as np

from mobility.arrays import HOUR
from mobility.cleaning.gaps import LONGEST_SILENCE
from mobility.cleaning.spells import Observed
from mobility.compiled import kernel
from mobility.errors import MobilityError
from mobility.features.sample import Stack
from mobility.flat_map import metres_apart
from mobility.geo import EARTH_RADIUS_M, unit_vectors
from mobility.kinds import Kind

SAME_MAST_M = 100
TOWER_REACH_M, SHORTEST_TOWER_REACH_M = 1200, 400
CROWD = 6  # a tower reaches no farther than it takes to find this many others
NEARBY_TOWERS_M = 5000  # a way this short may be between the towers of one place, however long it takes
TRAVEL_M_S = 15
QUICK = HOUR  # a return after this long counts half
LONGEST_EXCURSION = 3  # other towers that may be seen before a return
PARTS_OF_DAY = 24
RHYTHM_TOLERANCE = 0.25
CHANCE_LINKS = 0.05  # per visit


def choose_spaces(observed: Observed, space: str) -> np.ndarray:
    """The space for each person; none for stops that already name their places."""
    traces, locations = observed.traces, observed.locations
    people = len(traces.kind)
    seconds = np.bincount(locations.person, locations.seconds, people)
    positioned = (
        np.bincount(locations.person, locations.seconds * ~np.isnan(locations.lat), people) > seconds / 2
    )
    # Handovers show which towers serve one spot better than their positions do.
    automatic = np.where(positioned & (traces.kind != Kind.TOWER_LOG), "geo", "handover")
    chosen = automatic if space == "auto" else np.full(people, space)
    return np.where(((traces.kind == Kind.STOPS) & traces.by_id) | (seconds == 0), "", chosen)


def check_space(space: str, columns: set[str]) -> None:
    needed = {"geo": {"lat", "lon"}, "ids": {"area", "cell"}}.get(space, set())
    if not needed <= columns:
        raise MobilityError(f"The {space} space needs {' and '.join(sorted(needed))}, which the input lacks.")


def reach_m(observed: Observed) -> np.ndarray:
    """For each person, how far apart two locations of one place can be."""
    return np.where(observed.traces.on_towers, TOWER_REACH_M, observed.traces.radius_m)


def affinities(observed: Observed, rank: np.ndarray, stack: Stack, geographic: np.ndarray) -> np.ndarray:
    """People × N × N. What is missing, such as nearness to a tower without a position, is 0."""
    spells, traces = observed.spells, observed.traces
    width = stack.locations.shape[1]
    links, rhythms, visits = _tally(
        stack.people,
        observed.spell_offsets,
        traces.kind,
        rank,
        spells.location,
        spells.instant,
        spells.seconds,
        spells.start,
        observed.locations.lat,
        observed.locations.lon,
        width,
    )
    on_towers = (traces.on_towers[stack.people] | ~geographic)[:, None, None]
    # A tower can serve two places, so being linked is not enough: it must also be used at the same hours.
    likeness = np.where(on_towers, _likeness_of_rhythm(rhythms, visits), 1)
    affinity = _alternation(links * likeness, visits) * on_towers
    if geographic.any():
        nearness = np.nan_to_num(_nearness(_squared_metres(observed, stack), reach_m(observed)[stack.people]))
        affinity = np.maximum(affinity, nearness * geographic[:, None, None])
    affinity *= likeness
    affinity[:, np.arange(width), np.arange(width)] = stack.real
    return affinity


def _squared_metres(observed: Observed, stack: Stack) -> np.ndarray:
    vectors = unit_vectors(stack.of(observed.locations.lat), stack.of(observed.locations.lon))
    vectors[~stack.real] = np.nan
    return np.clip((2 - 2 * vectors @ vectors.mT) * EARTH_RADIUS_M**2, 0, 1e9).astype(np.float32)


def _nearness(squared_metres: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Where masts stand close together, as in a city centre, each serves less ground."""
    other_masts = np.where(squared_metres > SAME_MAST_M**2, squared_metres, np.inf)
    crowding = np.sqrt(np.sort(other_masts, axis=2).take(CROWD, axis=2, mode="clip"))
    reaches = np.minimum(np.maximum(crowding, SHORTEST_TOWER_REACH_M), reach[:, None]).astype(np.float32)
    return np.exp(-np.minimum(squared_metres / (reaches[:, :, None] * reaches[:, None, :]), 50))


def _alternation(links: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """A still phone alternates between the towers of one place, so these have the same partners."""
    partners = links + links.mT
    diagonal = np.arange(links.shape[1])
    partners[:, diagonal, diagonal] = partners.max(axis=2) + CHANCE_LINKS * visits
    partners = _unit_roots(partners)
    return partners @ partners.mT


def _likeness_of_rhythm(rhythms: np.ndarray, visits: np.ndarray) -> np.ndarray:
    profiles = _unit_roots(2 * rhythms + np.roll(rhythms, 1, axis=2) + np.roll(rhythms, -1, axis=2))
    by_chance = 0.6 / np.maximum(visits, 1)  # few visits give a ragged profile
    difference = np.maximum(1 - profiles @ profiles.mT - by_chance[:, :, None] - by_chance[:, None, :], 0)
    return np.exp(-((difference / RHYTHM_TOLERANCE) ** 2))


def _unit_roots(counts: np.ndarray) -> np.ndarray:
    """Rows whose dot product is the overlap of two distributions (Bhattacharyya's coefficient)."""
    return np.sqrt(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-9))


@kernel
def stillness(seconds: int, metres: float) -> float:
    """How strongly going `metres` (NaN if unknown) in this time suggests that the person did not move."""
    could_have_travelled = metres > NEARBY_TOWERS_M and seconds * TRAVEL_M_S > metres
    return 0.0 if could_have_travelled or seconds > LONGEST_SILENCE else 1 / (1 + (seconds / QUICK) ** 2)


@kernel
def _tally(
    people: np.ndarray,
    offsets: np.ndarray,
    kind: np.ndarray,
    rank: np.ndarray,
    location: np.ndarray,
    instant: np.ndarray,
    seconds: np.ndarray,
    start: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
    width: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the sampled locations: links between them, time by part of the day, and the number of visits.

    In a log, a tower is linked to those seen just before a quick return to it, which a commute never makes.
    Calls are too few for that, and link their towers by being close in time.
    """
    links = np.zeros((len(people), width, width))
    rhythms, visits = np.zeros((len(people), width, PARTS_OF_DAY)), np.zeros((len(people), width))
    part = 24 * HOUR // PARTS_OF_DAY
    for slot in range(len(people)):
        first, stop = offsets[people[slot]], offsets[people[slot] + 1]
        for row in range(first, stop):
            here = rank[location[row]]
            if here < 0:
                continue
            time, end = start[row], start[row] + seconds[row]
            while time < end:
                rhythms[slot, here, time // part % PARTS_OF_DAY] += min(end, (time // part + 1) * part) - time
                time = (time // part + 1) * part
            # Time counts as a fresh visit only after an hour or so: flapping is not new evidence.
            visits[slot, here] += min(seconds[row] / QUICK, 1)
            if row + 1 == stop or location[row + 1] == location[row]:
                continue
            back, changes, away, trips = row + 2, 1, instant[row + 1] - instant[row], 1
            if kind[people[slot]] != Kind.CALLS:
                while back < stop and location[back] != location[row] and changes <= LONGEST_EXCURSION:
                    changes += location[back] != location[back - 1]
                    back += 1
                if back == stop or changes > LONGEST_EXCURSION:
                    continue
                away, trips = instant[back] - instant[row] - seconds[row], 2
            for between in range(row + 1, back):
                this, other = location[row], location[between]
                if rank[other] >= 0 and other != location[between - 1]:
                    metres = metres_apart(lat[this], lon[this], lat[other], lon[other])
                    links[slot, here, rank[other]] += stillness(away, trips * metres) / changes
    return links, rhythms, visits
