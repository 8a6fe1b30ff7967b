"""Records of every kind become spells: a person at a location for a known time."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobility.arrays import DAY, HOUR, MINUTE, Columns, following, offsets_of, same_as_previous
from mobility.cleaning.classify import Traces, classify
from mobility.cleaning.fixes import east_of, find_stops
from mobility.cleaning.gaps import LONGEST_SILENCE, MOMENT, SHORT_GAP, hold_times
from mobility.cleaning.records import NO_END, OBSERVATION, SWITCHED_ON, Records
from mobility.compiled import kernel
from mobility.kinds import Kind

GRID_PER_DEGREE = 2000  # coordinates without an id are named after a grid square of about 55 m
LAST_FIX_OF_A_STOP = 10 * MINUTE
FOREVER = 365 * DAY


@dataclass(frozen=True)
class Spells(Columns):
    """Sorted by person and time, and never overlapping."""

    person: np.ndarray
    location: np.ndarray
    name: np.ndarray  # the id under which the location was seen this time: a row of `Names`
    instant: np.ndarray
    seconds: np.ndarray
    start: np.ndarray  # on the local wall clock
    end: np.ndarray


@dataclass(frozen=True)
class Locations(Columns):
    """Each person's distinct locations, in the order first seen. A renumbered tower is one location."""

    person: np.ndarray
    code: np.ndarray  # a row of `Observed.ids`: the latest id
    lat: np.ndarray
    lon: np.ndarray
    seconds: np.ndarray
    spells: np.ndarray


@dataclass(frozen=True)
class Names:
    """The ids under which each location was seen."""

    location: np.ndarray
    code: np.ndarray


@dataclass(frozen=True)
class Observed:
    """What is known of where a batch of people were."""

    traces: Traces
    ids: pa.Table  # `location_id`, `area` and `cell`
    spells: Spells
    locations: Locations
    names: Names

    @property
    def spell_offsets(self) -> np.ndarray:
        return offsets_of(self.spells.person, len(self.traces.kind))

    @property
    def location_offsets(self) -> np.ndarray:
        return offsets_of(self.locations.person, len(self.traces.kind))


def observe(records: Records, renumbered: pd.DataFrame) -> tuple[Observed, Counter[str]]:
    """Work out the spells, and count what was filled or left unobserved."""
    located = records.located
    room, filled_gaps = _room(records, located)
    seen = records[located]
    traces = classify(seen)
    kind = traces.kind[seen.person]

    lat, lon, kept = seen.lat, seen.lon, (kind != Kind.STOPS) | (seen.end != NO_END)
    if (is_fix := kind == Kind.GPS).any():
        lat, lon = lat.copy(), lon.copy()
        lat[is_fix], lon[is_fix] = find_stops(
            seen.person[is_fix], seen.instant[is_fix], lat[is_fix], lon[is_fix]
        )
        leaving = is_fix & (following(lat) != lat) & (room <= LONGEST_SILENCE)
        room = np.where(leaving, np.minimum(room, LAST_FIX_OF_A_STOP), room)
    has_id = (seen.code >= 0) & traces.by_id[seen.person]
    kept &= has_id | ~np.isnan(lat)
    shift = following(seen.time - seen.instant)  # a spell ends on the clock of the next record
    seen, kind, room, lat, lon, has_id, shift = (
        column[kept] for column in (seen, kind, room, lat, lon, has_id, shift)
    )

    ids, code = _name_coordinates(seen, has_id, lat, lon)
    name, first_of_name = _number_by_person(seen.person, code, len(ids))
    latest = _latest_codes(ids["location_id"], renumbered)[code[first_of_name]]
    location_of_name, first_name = _number_by_person(seen.person[first_of_name], latest, len(ids))
    location, count = location_of_name[name], len(first_name)

    seconds = hold_times(seen.offsets, traces.kind, location, seen.time, room, count)
    end = seen.time + seconds
    np.add(seen.instant + seconds, shift, out=end, where=seconds == room)
    overlapping = np.zeros(len(room), bool)
    if (has_end := seen.end != NO_END).any():
        stated = np.where(has_end, seen.end - seen.instant, 0)
        until_next = np.where(
            following(same_as_previous(seen.person)), following(seen.instant) - seen.instant, FOREVER
        )
        until_next[-1] = FOREVER
        trusted = has_end & ((kind == Kind.STOPS) | (stated > np.maximum(seconds, MOMENT)))
        overlapping = trusted & (stated > until_next)
        seconds = np.where(trusted, np.minimum(stated, until_next), seconds)
        end = np.where(trusted, np.where(overlapping, following(seen.time), seen.end_time), end)

    spells = Spells(seen.person, location, name, seen.instant, seconds, seen.time, end)
    centre_lat, centre_lon = _mean_positions(location, seconds, lat, lon, count)
    locations = Locations(
        person=seen.person[first_of_name[first_name]],
        code=latest[first_name],
        lat=centre_lat,
        lon=centre_lon,
        seconds=np.bincount(location, seconds, count),
        spells=np.bincount(location, minlength=count),
    )
    logged = (kind == Kind.TOWER_LOG) | (kind == Kind.GPS)
    counts = {
        "rows without signal": np.count_nonzero(~located & (records.power == OBSERVATION)),
        "short gaps filled": filled_gaps,
        "long silences left unobserved": np.count_nonzero(
            logged & (room > seconds + HOUR) & (room < FOREVER)
        ),
        "overlapping stops trimmed": np.count_nonzero(overlapping),
    }
    names = Names(location_of_name, code[first_of_name])
    return Observed(traces, ids, spells, locations, names), +Counter(counts)


def _room(records: Records, located: np.ndarray) -> tuple[np.ndarray, int]:
    """Seconds from each located record to whatever ends it, and how many short gaps were bridged."""
    continues = following(same_as_previous(records.person))
    continues[-1:] = False
    gap = np.where(continues, following(records.instant) - records.instant, FOREVER)
    short_gap = ~located & (records.power == OBSERVATION) & (gap <= SHORT_GAP) & following(located)
    bridged = located & continues & following(short_gap)
    room = gap + bridged * following(gap)
    # Being switched on shows that the phone was off, since who knows when.
    restarted = continues & following(records.power == SWITCHED_ON)
    room[restarted] = np.minimum(room[restarted], MOMENT)
    return room[located], np.count_nonzero(bridged)


def _name_coordinates(
    seen: Records, has_id: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> tuple[pa.Table, np.ndarray]:
    if has_id.all():
        return seen.location_ids, seen.code
    north, east = (np.round(degrees[~has_id] * GRID_PER_DEGREE) for degrees in (lat, lon))
    width = 361 * GRID_PER_DEGREE
    square, squares = pd.factorize((north * width + east + width // 2).astype(np.int64))
    north, east = squares // width, squares % width - width // 2
    texts = [
        pa.array(steps / GRID_PER_DEGREE).cast(pa.decimal128(7, 4)).cast(pa.string())
        for steps in (north, east)
    ]
    named = pa.table({"location_id": pc.binary_join_element_wise(*texts, ",")})
    code = seen.code.copy()
    code[~has_id] = len(seen.location_ids) + square
    return pa.concat_tables([seen.location_ids, named], promote_options="default"), code


def _latest_codes(ids: pa.ChunkedArray, renumbered: pd.DataFrame) -> np.ndarray:
    """For each id, the code that stands for all the ids of its tower."""
    old, new = (pa.array(renumbered[name], pa.string()) for name in ("old_id", "new_id"))
    tower = pc.coalesce(new.take(pc.index_in(ids, old)), ids)
    # The latest id may be unknown in this batch, so the tower's first id here stands for it.
    return pc.index_in(tower, tower.combine_chunks()).to_numpy()


@kernel
def _number_by_person(person: np.ndarray, code: np.ndarray, codes: int) -> tuple[np.ndarray, np.ndarray]:
    """Number each person's distinct codes in the order first seen; also return the row of each first sight."""
    numbers, first_rows = np.empty(len(code), np.int32), np.empty(len(code), np.int64)
    number_of, count = np.full(codes, -1, np.int32), 0
    for row in range(len(code)):
        if number_of[code[row]] < 0 or person[first_rows[number_of[code[row]]]] != person[row]:
            number_of[code[row]], first_rows[count] = count, row
            count += 1
        numbers[row] = number_of[code[row]]
    return numbers, first_rows[:count]


@kernel
def _mean_positions(
    location: np.ndarray, seconds: np.ndarray, lat: np.ndarray, lon: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    mean_lat, mean_lon, weights = np.full(count, np.nan), np.full(count, np.nan), np.zeros(count)
    for row in range(len(location)):
        here = location[row]
        if np.isnan(lat[row]):
            continue
        if weights[here] == 0:
            mean_lat[here], mean_lon[here] = lat[row], lon[row]
        weights[here] += seconds[row] + 1
        if lat[row] != mean_lat[here] or lon[row] != mean_lon[here]:
            share = (seconds[row] + 1) / weights[here]
            mean_lat[here] += share * (lat[row] - mean_lat[here])
            mean_lon[here] += share * east_of(lon[row], mean_lon[here])
    return mean_lat, mean_lon
