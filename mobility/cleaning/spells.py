"""Records of every kind become spells: a person at a location for a known time."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.arrays import DAY, Columns, offsets_of, sums_by
from mobility.cleaning.classify import Traces, classify
from mobility.cleaning.gaps import FOREVER, LONGEST_SILENCE, find_room, hold_times
from mobility.cleaning.locations import Locations, Names, describe_locations, name_locations
from mobility.cleaning.records import NO_END, OBSERVATION, Records
from mobility.cleaning.stops import gather_stops
from mobility.kinds import Kind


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
class Observed:
    """What is known of where a batch of people were."""

    traces: Traces
    ids: pa.Table  # `location_id`, `area` and `cell` of each code
    spells: Spells
    locations: Locations
    names: Names
    changes: Counter[str]  # what was filled, trimmed or left unobserved

    @cached_property
    def spell_offsets(self) -> np.ndarray:
        return offsets_of(self.spells.person, len(self.traces.kind))

    @cached_property
    def location_offsets(self) -> np.ndarray:
        return offsets_of(self.locations.person, len(self.traces.kind))


def observe(records: Records, renumbered: pd.DataFrame) -> Observed:
    located = records.located
    room, filled_gaps = find_room(records, located)
    seen, room = records[located], room[located]
    traces = classify(seen)
    silences = sums_by(seen.offsets, (room > LONGEST_SILENCE) & (room < FOREVER))
    inside_another = _inside_another_stop(seen)
    seen, room, has_id = _sightings(seen[~inside_another], room[~inside_another], traces)

    ids, names, name = name_locations(seen, has_id, renumbered)
    location = names.location[name]
    seconds = hold_times(seen.offsets, traces.kind, location, seen.time, room, len(names.first_of_location))
    silences -= sums_by(seen.offsets, seconds > LONGEST_SILENCE) * (traces.kind == Kind.TOWER_LOG)
    always_logging = np.isin(traces.kind, (Kind.TOWER_LOG, Kind.GPS)) & ~traces.pauses
    seconds, overlapping = _with_stated_ends(seen, seconds, traces)
    changes = {
        "rows without signal": np.count_nonzero(~located & (records.power == OBSERVATION)),
        "short gaps filled": filled_gaps,
        "long silences left unobserved": silences[always_logging].sum(),
        "overlapping stops trimmed": overlapping + np.count_nonzero(inside_another),
    }
    spells = Spells(seen.person, location, name, seen.instant, seconds, seen.time, _local_ends(seen, seconds))
    return Observed(
        traces, ids, spells, describe_locations(names, location, seconds, seen), names, +Counter(changes)
    )


def _sightings(seen: Records, room: np.ndarray, traces: Traces) -> tuple[Records, np.ndarray, np.ndarray]:
    """The usable records, with GPS fixes gathered into stops; their room; and which go by their id."""
    if (traces.kind == Kind.GPS).any():
        rows, room, lat, lon = gather_stops(
            seen.offsets, traces.kind, traces.radius_m, traces.pauses, seen.instant, room, seen.lat, seen.lon
        )
        seen = replace(seen[rows], lat=lat, lon=lon)
    rows_each = np.diff(seen.offsets)
    has_id = (seen.code >= 0) & traces.by_id.repeat(rows_each)
    usable = has_id | ~np.isnan(seen.lat)
    usable &= (traces.kind != Kind.STOPS).repeat(rows_each) | (seen.end != NO_END)
    return (seen, room, has_id) if usable.all() else (seen[usable], room[usable], has_id[usable])


def _inside_another_stop(seen: Records) -> np.ndarray:
    """Trimming the outer stop would lose the rest of it. One of over a day may just have a wrong end."""
    rows, inside = np.flatnonzero(seen.end != NO_END), np.zeros(len(seen.end), bool)
    owner = seen.person[rows].astype(np.int64) << 40
    start, end = owner + seen.instant[rows], owner + seen.end[rows]
    covered_until = np.maximum.accumulate(np.where(end - start <= DAY, end, start))
    inside[rows[1:]] = end[1:] < covered_until[:-1]
    return inside


def _with_stated_ends(seen: Records, seconds: np.ndarray, traces: Traces) -> tuple[np.ndarray, int]:
    """Stops last as long as they say, up to the next one. The end of a call only says that the call ended."""
    rows = np.flatnonzero(seen.end != NO_END)
    if not len(rows):
        return seconds, 0
    stated, until_next = seen.end[rows] - seen.instant[rows], find_room(seen, seen.located)[0][rows]
    at_least = seconds[rows] * (traces.kind[seen.person[rows]] != Kind.STOPS)
    seconds[rows] = np.clip(stated, at_least, until_next)
    return seconds, int(np.sum(stated > until_next))


def _local_ends(seen: Records, seconds: np.ndarray) -> np.ndarray:
    """The clocks may change during a spell, which its stated end or the next record shows."""
    ends = seen.time + seconds
    if seen.instant is seen.time:  # no offsets are known
        return ends
    instants = seen.instant + seconds
    touching = np.flatnonzero(
        (seen.instant[1:] - instants[:-1] <= LONGEST_SILENCE) & (seen.person[1:] == seen.person[:-1])
    )
    ends[touching] = (instants[:-1] + (seen.time - seen.instant)[1:])[touching]
    return np.where(seen.end == instants, seen.end_time, ends)
