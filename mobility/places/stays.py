"""Smooth spells into stays, and keep the places where someone stayed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.arrays import HOUR, MINUTE, following
from mobility.cleaning.gaps import LONGEST_SILENCE
from mobility.cleaning.spells import Observed
from mobility.compiled import kernel
from mobility.geo import centres
from mobility.kinds import Kind
from mobility.places.candidates import SLOTS, Candidates

# By kind of trace: the shortest stay, and the longest absence that does not end one.
SHORTEST_STAY = {Kind.TOWER_LOG: 20 * MINUTE, Kind.CALLS: 0, Kind.GPS: 10 * MINUTE, Kind.STOPS: 0}
LONGEST_ABSENCE = {
    Kind.TOWER_LOG: 20 * MINUTE,
    Kind.CALLS: 3 * HOUR,
    Kind.GPS: 20 * MINUTE,
    Kind.STOPS: 0,
}
MEMBER_SHARE = 0.2  # of a location's time; a tower that serves two places can be a member of both


@dataclass(frozen=True)
class Whereabouts:
    """Places are numbered through the batch: by person, then longest first."""

    places: pd.DataFrame  # person, lat, lon, seconds, first_seen, last_seen, visits
    stays: pd.DataFrame  # person, place, start, end, seconds, instant
    members: pd.DataFrame  # place, name, seconds


def find_stays(observed: Observed, candidates: Candidates, option: np.ndarray) -> Whereabouts:
    spells, locations, kind = observed.spells, observed.locations, observed.traces.kind
    place = candidates.place.ravel()[option]
    shortest, absence = (
        np.array([limits[each] for each in Kind])[kind] for limits in (SHORTEST_STAY, LONGEST_ABSENCE)
    )
    first, last = _runs(spells.person, place, spells.instant, spells.seconds, absence)

    def lengths(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return spells.instant[last] + spells.seconds[last] - spells.instant[first]

    def silence_after(last: np.ndarray) -> np.ndarray:
        return following(spells.instant)[last] - spells.instant[last] > LONGEST_SILENCE

    # A short sighting counts where it is the last or first word around an unobserved stretch, at a known place.
    person = spells.person[first]
    long_enough = lengths(first, last) >= shortest[person]
    count = len(locations.person)
    at_an_edge = silence_after(last) | silence_after(np.maximum(first - 1, 0))
    known = np.bincount(place[first[long_enough]], minlength=count) > 0
    known |= np.bincount(place[first[at_an_edge]], minlength=count) >= 3
    # A single call may have been made in passing.
    known &= (kind[locations.person] != Kind.CALLS) | (np.bincount(place, minlength=count) > 1)
    kept = (long_enough | at_an_edge) & known[place[first]]
    first, last, person = first[kept], last[kept], person[kept]
    from_run, to_run = _runs(person, place[first], spells.instant[first], lengths(first, last), absence)
    first, last, person = first[from_run], last[to_run], person[from_run]

    seconds = lengths(first, last)
    totals = np.bincount(place[first], seconds, count)
    used = np.flatnonzero(np.bincount(place[first], minlength=count))
    used = used[np.lexsort((-totals[used], locations.person[used]))]
    number = np.full(count, -1, np.int32)
    number[used] = np.arange(len(used))
    start = spells.start[first]
    stays = pd.DataFrame(
        {
            "person": person,
            "place": number[place[first]],
            "start": start,
            "end": np.maximum(spells.end[last], start),
            "seconds": seconds,
            "instant": spells.instant[first],
        },
        copy=False,
    )

    inside = np.zeros(len(place) + 1, np.int8)
    inside[first] = 1
    inside[last + 1] -= 1
    staying = np.cumsum(inside[:-1], dtype=np.int8)
    members = _members(
        observed,
        number[candidates.place],
        spells.name * SLOTS + option % SLOTS,
        staying * (spells.seconds + 1e-3),
    )
    location = observed.names.location[members["name"]]
    lat, lon = centres(
        members["place"].to_numpy(),
        locations.lat[location],
        locations.lon[location],
        members["seconds"].to_numpy() + 1,
        len(used),
    )
    places = pd.DataFrame({"person": locations.person[used], "lat": lat, "lon": lon, "seconds": totals[used]})
    return Whereabouts(places, stays, members)


def _members(observed: Observed, places: np.ndarray, option: np.ndarray, seconds: np.ndarray) -> pd.DataFrame:
    """A row for each id of each location that belongs to a place."""
    location = observed.names.location
    by_name = np.bincount(option, seconds, len(location) * SLOTS).reshape(-1, SLOTS) * (places[location] >= 0)
    by_location = np.stack([np.bincount(location, column, len(places)) for column in by_name.T], axis=1)
    largest = np.zeros(len(places) + 1)
    np.maximum.at(largest, places.ravel(), by_location.ravel())
    belongs = (by_location >= MEMBER_SHARE * by_location.sum(axis=1, keepdims=True)) | (
        by_location == largest[places]
    )
    name, slot = np.nonzero((belongs & (by_location > 0))[location])
    members = pd.DataFrame(
        {"place": places[location[name], slot], "name": name, "seconds": by_name[name, slot].round()}
    )
    return members.take(np.lexsort((-members["seconds"], members["place"]))).reset_index(drop=True)


@kernel
def _runs(
    person: np.ndarray, place: np.ndarray, instant: np.ndarray, seconds: np.ndarray, absence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first and last row of each unbroken run at one place."""
    first, last, runs = np.empty(len(place), np.int64), np.empty(len(place), np.int64), 0
    for row in range(len(place)):
        if (
            row == 0
            or place[row] != place[row - 1]
            or instant[row] - instant[row - 1] - seconds[row - 1] > absence[person[row]]
        ):
            first[runs] = row
            runs += 1
        last[runs - 1] = row
    return first[:runs], last[:runs]
