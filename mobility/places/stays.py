"""Smooth intervals into stays, and keep the places where someone stayed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility.common.arrays import MINUTE, across, highest_first, number_within
from mobility.common.compiled import kernel
from mobility.common.geometry import centres
from mobility.common.kinds import Kind
from mobility.places.candidates import Candidates
from mobility.places.votes import MAX_CANDIDATES
from mobility.presence.gaps import max_gaps
from mobility.presence.intervals import Intervals, Presence
from mobility.settings import Settings

SHORTEST_STAY = {Kind.TOWER_LOG: 20 * MINUTE, Kind.GPS: 10 * MINUTE}
LONGEST_ABSENCE = {Kind.TOWER_LOG: 20 * MINUTE, Kind.GPS: 20 * MINUTE}  # within a stay
SIGHTINGS_FOR_A_PLACE = 3
MIN_LOCATION_SHARE = 0.2  # of a location's time; a tower that serves two places can be a member of both


class Whereabouts(NamedTuple):
    """Places are numbered through the batch: by person, then longest first."""

    places: pd.DataFrame  # person, place_id, lat, lon, seconds, key (its number among the candidates)
    stays: pd.DataFrame  # person, place, start, end, seconds, instant
    members: pd.DataFrame  # place, name, seconds


def find_stays(
    presence: Presence, candidates: Candidates, option: np.ndarray, settings: Settings
) -> Whereabouts:
    """`option` is each interval's choice among the flattened candidates."""
    intervals, locations = presence.intervals, presence.locations
    place, count = candidates.place.ravel()[option], len(locations.person)
    first, last, seconds = _smooth(presence, place, settings)

    stayed_at = place[first]
    totals = np.bincount(stayed_at, seconds, count)
    used = np.flatnonzero(np.bincount(stayed_at, minlength=count))
    used = used[highest_first(locations.person[used], totals[used])]
    number = np.full(count, -1, np.int32)
    number[used] = np.arange(len(used))
    start = intervals.start[first]
    stays = {
        "person": intervals.person[first],
        "place": number[stayed_at],
        "start": start,
        "end": np.maximum(intervals.end[last], start),  # the clocks may have gone back meanwhile
        "seconds": seconds,
        "instant": intervals.instant[first],
    }

    by_name = _time_in_stays(first, last, intervals, option, len(presence.names.code))
    member, name, member_seconds = _members(presence.names.location, number[candidates.place], by_name)
    location = presence.names.location[name]
    lat, lon = centres(
        member, locations.lat[location], locations.lon[location], member_seconds + 1, len(used)
    )
    owner = locations.person[used]
    return Whereabouts(
        places=pd.DataFrame(
            {
                "person": owner,
                "place_id": number_within(owner) + 1,
                "lat": lat,
                "lon": lon,
                "seconds": totals[used],
                "key": used,
            }
        ),
        stays=pd.DataFrame(stays, copy=False),
        members=pd.DataFrame({"place": member, "name": name, "seconds": member_seconds}),
    )


def _smooth(
    presence: Presence, place: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first interval, last interval and length of each stay."""
    intervals, kind, count = presence.intervals, presence.sensors.kind, len(presence.locations.person)
    gaps, minutes = max_gaps(settings.max_gap_hours), settings.min_stay_minutes
    shortest = np.array(
        [SHORTEST_STAY.get(each, 0) if minutes is None else minutes * MINUTE for each in Kind]
    )[kind]
    absence = np.array([min(LONGEST_ABSENCE.get(each, 0), gaps.usual) for each in Kind])
    absence[Kind.CALLS] = gaps.between_calls
    absence = absence[kind]
    first, last, seconds = _runs(intervals.person, place, intervals.instant, intervals.seconds, absence)
    person, visited = intervals.person[first], place[first]

    # A short run is travel, unless it is a sighting: the last or first record around an unobserved stretch.
    long_enough = seconds >= shortest[person]
    silence = np.diff(intervals.instant, prepend=0, append=0) > gaps.usual  # before each interval
    sighting = (silence[first] | silence[last + 1]) & (settings.min_stay_minutes is None)
    known = (
        np.bincount(visited, long_enough * SIGHTINGS_FOR_A_PLACE + sighting, count) >= SIGHTINGS_FOR_A_PLACE
    )
    # A single call may have been made in passing.
    known &= (kind[presence.locations.person] != Kind.CALLS) | (np.bincount(place, minlength=count) > 1)

    kept = np.flatnonzero((long_enough | sighting) & known[visited])
    first, last = first[kept], last[kept]
    from_run, to_run, seconds = _runs(
        person[kept], visited[kept], intervals.instant[first], seconds[kept], absence
    )
    return first[from_run], last[to_run], seconds


def _members(
    location: np.ndarray, places: np.ndarray, by_name: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place, name and seconds of each id of each location that belongs to a place."""
    for later in range(1, MAX_CANDIDATES):  # two of a location's candidates may have been joined
        first = (places == places[:, [later]]).argmax(axis=1)[location]
        moved = np.flatnonzero(first < later)
        by_name[moved, first[moved]] += by_name[moved, later]
        by_name[moved, later] = 0
    by_location = np.stack([np.bincount(location, slot, len(places)) for slot in by_name.T], axis=1)
    by_location *= places >= 0
    busiest = np.zeros(len(places) + 1)
    np.maximum.at(busiest, places.ravel(), by_location.ravel())
    least = np.minimum(MIN_LOCATION_SHARE * across(by_location)[:, None], busiest[places])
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
    first: np.ndarray, last: np.ndarray, intervals: Intervals, option: np.ndarray, names: int
) -> np.ndarray:
    """Names × MAX_CANDIDATES. Even an interval of no length counts, so that every place has a member."""
    totals, name, seconds = np.zeros((names, MAX_CANDIDATES)), intervals.name, intervals.seconds
    for stay in range(len(first)):
        for row in range(first[stay], last[stay] + 1):
            totals[name[row], option[row] % MAX_CANDIDATES] += max(seconds[row], 1e-6)
    return totals
