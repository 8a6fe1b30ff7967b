"""Smooth spells into stays, and keep the places where someone stayed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.arrays import HOUR, MINUTE, across, highest_first
from mobility.cleaning.gaps import LONGEST_SILENCE
from mobility.cleaning.spells import Observed
from mobility.compiled import kernel
from mobility.geo import centres
from mobility.kinds import Kind
from mobility.places.candidates import Candidates
from mobility.places.votes import SLOTS

SHORTEST_STAY = {Kind.TOWER_LOG: 20 * MINUTE, Kind.GPS: 10 * MINUTE}
LONGEST_ABSENCE = {Kind.TOWER_LOG: 20 * MINUTE, Kind.GPS: 20 * MINUTE, Kind.CALLS: 3 * HOUR}  # within a stay
GLIMPSES_FOR_A_PLACE = 3
MEMBER_SHARE = 0.2  # of a location's time; a tower that serves two places can be a member of both


@dataclass(frozen=True)
class Whereabouts:
    """Places are numbered through the batch: by person, then longest first."""

    places: pd.DataFrame  # person, lat, lon, seconds
    stays: pd.DataFrame  # person, place, start, end, seconds, instant
    members: pd.DataFrame  # place, name, seconds


def find_stays(observed: Observed, candidates: Candidates, option: np.ndarray) -> Whereabouts:
    """`option` is each spell's choice among the flattened candidates."""
    spells, locations = observed.spells, observed.locations
    place, count = candidates.place.ravel()[option], len(locations.person)
    first, last, seconds = _smooth(observed, place)

    stayed_at = place[first]
    totals = np.bincount(stayed_at, seconds, count)
    used = np.flatnonzero(np.bincount(stayed_at, minlength=count))
    used = used[highest_first(locations.person[used], totals[used])]
    number = np.full(count, -1, np.int32)
    number[used] = np.arange(len(used))
    start = spells.start[first]
    stays = {
        "person": spells.person[first],
        "place": number[stayed_at],
        "start": start,
        "end": np.maximum(spells.end[last], start),  # the clocks may have gone back meanwhile
        "seconds": seconds,
        "instant": spells.instant[first],
    }

    by_name = _time_in_stays(first, last, spells.name, option, spells.seconds, len(observed.names.code))
    member, name, member_seconds = _members(observed.names.location, number[candidates.place], by_name)
    location = observed.names.location[name]
    lat, lon = centres(
        member, locations.lat[location], locations.lon[location], member_seconds + 1, len(used)
    )
    return Whereabouts(
        places=pd.DataFrame(
            {"person": locations.person[used], "lat": lat, "lon": lon, "seconds": totals[used]}
        ),
        stays=pd.DataFrame(stays, copy=False),
        members=pd.DataFrame({"place": member, "name": name, "seconds": member_seconds}),
    )


def _smooth(observed: Observed, place: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first spell, last spell and length of each stay."""
    spells, kind, count = observed.spells, observed.traces.kind, len(observed.locations.person)
    shortest, absence = (
        np.array([limits.get(each, 0) for each in Kind])[kind] for limits in (SHORTEST_STAY, LONGEST_ABSENCE)
    )
    first, last, seconds = _runs(spells.person, place, spells.instant, spells.seconds, absence)
    person, visited = spells.person[first], place[first]

    # A short run is travel, unless it is a glimpse: the last or first word around an unobserved stretch.
    long_enough = seconds >= shortest[person]
    silence = np.diff(spells.instant, prepend=0, append=0) > LONGEST_SILENCE  # before each spell
    glimpse = silence[first] | silence[last + 1]
    known = np.bincount(visited, long_enough * GLIMPSES_FOR_A_PLACE + glimpse, count) >= GLIMPSES_FOR_A_PLACE
    # A single call may have been made in passing.
    known &= (kind[observed.locations.person] != Kind.CALLS) | (np.bincount(place, minlength=count) > 1)

    kept = np.flatnonzero((long_enough | glimpse) & known[visited])
    first, last = first[kept], last[kept]
    from_run, to_run, seconds = _runs(
        person[kept], visited[kept], spells.instant[first], seconds[kept], absence
    )
    return first[from_run], last[to_run], seconds


def _members(
    location: np.ndarray, places: np.ndarray, by_name: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place, name and seconds of each id of each location that belongs to a place."""
    by_location = np.stack([np.bincount(location, slot, len(places)) for slot in by_name.T], axis=1)
    by_location *= places >= 0
    busiest = np.zeros(len(places) + 1)
    np.maximum.at(busiest, places.ravel(), by_location.ravel())
    least = np.minimum(MEMBER_SHARE * across(by_location)[:, None], busiest[places])
    name, slot = np.nonzero(((by_location >= least) & (by_location > 0))[location])
    place, seconds = places[location[name], slot], by_name[name, slot].round()
    order = highest_first(place, seconds)
    return place[order], name[order], seconds[order]


@kernel
def _runs(
    person: np.ndarray, place: np.ndarray, instant: np.ndarray, seconds: np.ndarray, absence: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first row, last row and length of each unbroken run at one place."""
    first, last, length = (
        np.empty(len(place), np.int64),
        np.empty(len(place), np.int64),
        np.empty(len(place), np.int64),
    )
    run, current, until = -1, -1, 0
    for row in range(len(place)):
        if place[row] != current or instant[row] - until > absence[person[row]]:
            run, current = run + 1, place[row]
            first[run] = row
        until = instant[row] + seconds[row]
        last[run], length[run] = row, until - instant[first[run]]
    return first[: run + 1], last[: run + 1], length[: run + 1]


@kernel
def _time_in_stays(
    first: np.ndarray, last: np.ndarray, name: np.ndarray, option: np.ndarray, seconds: np.ndarray, names: int
) -> np.ndarray:
    """Names × SLOTS. Even a spell of no length leaves a trace, so that every place has a member."""
    totals = np.zeros((names, SLOTS))
    for stay in range(len(first)):
        for row in range(first[stay], last[stay] + 1):
            totals[name[row], option[row] % SLOTS] += max(seconds[row], 1e-6)
    return totals
