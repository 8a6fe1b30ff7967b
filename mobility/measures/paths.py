"""What the records show of the time between two stays."""

from typing import NamedTuple

import numpy as np

from mobility.common.arrays import HOUR, offsets_of, same_as_previous
from mobility.common.compiled import kernel
from mobility.common.flat_map import metres_apart
from mobility.common.geometry import distance_m

MIN_STEP_M = 50  # a fix nearer than this to the last one on the path is noise, which would lengthen it


class Track(NamedTuple):
    """Records that have a location, by person and time."""

    person: np.ndarray
    instant: np.ndarray
    lat: np.ndarray
    lon: np.ndarray


class Gaps(NamedTuple):
    """From the end of one stay to the start of the same person's next, by person and time."""

    person: np.ndarray
    since: np.ndarray
    until: np.ndarray
    from_lat: np.ndarray
    from_lon: np.ndarray
    to_lat: np.ndarray
    to_lon: np.ndarray


class Paths(NamedTuple):
    """A row per gap."""

    records: np.ndarray
    longest_silence: np.ndarray
    km: np.ndarray  # from place to place, through the records
    speed_kmh: np.ndarray  # at which the average kilometre was covered; NaN with fewer than two fixes
    turn_lat: np.ndarray  # the record that is farthest from the start
    turn_lon: np.ndarray


def usual_steps(track: Track, people: int) -> np.ndarray:
    """Each person's mean seconds from one record to the next, long silences left out."""
    step = np.diff(track.instant, prepend=0)
    counted = same_as_previous(track.person) & (step <= HOUR)
    total, steps = (np.bincount(track.person, each, people) for each in (step * counted, counted))
    return total / np.maximum(steps, 1)


def follow_paths(track: Track, gaps: Gaps, people: int) -> Paths:
    count = len(gaps.person)
    paths = Paths(*np.zeros((2, count), np.int64), *np.full((4, count), np.nan))
    on_path = np.full(len(track.person), -1)
    _find_records(offsets_of(track.person, people), track, gaps, on_path, paths)

    rows = np.flatnonzero(on_path >= 0)
    gap, lat, lon = on_path[rows], track.lat[rows], track.lon[rows]
    follows = same_as_previous(gap)
    previous_lat = np.where(follows, np.roll(lat, 1), gaps.from_lat[gap])
    previous_lon = np.where(follows, np.roll(lon, 1), gaps.from_lon[gap])
    step_km = distance_m(previous_lat, previous_lon, lat, lon) / 1000
    last_lat, last_lon = gaps.from_lat.copy(), gaps.from_lon.copy()
    last_lat[gap], last_lon[gap] = lat, lon
    km = np.bincount(gap, step_km, count) + distance_m(last_lat, last_lon, gaps.to_lat, gaps.to_lon) / 1000

    # Weighting by distance keeps waits at lights and stops from making a bus look like a bicycle.
    timed_km = step_km * follows
    step_kmh = timed_km / np.maximum(np.diff(track.instant[rows], prepend=0), 1) * HOUR
    weight = np.bincount(gap, timed_km, count)
    speed_kmh = np.bincount(gap, timed_km * step_kmh, count) / np.where(weight > 0, weight, np.nan)
    return paths._replace(km=km, speed_kmh=speed_kmh)


@kernel
def _find_records(offsets: np.ndarray, track: Track, gaps: Gaps, on_path: np.ndarray, out: Paths) -> None:
    """Count each gap's records, and mark those that are steps of its path with the gap's number."""
    _, instant, lat, lon = track
    row = 0
    for gap in range(len(gaps.person)):
        person, last_seen = gaps.person[gap], gaps.since[gap]
        row, stop = max(row, offsets[person]), offsets[person + 1]
        while row < stop and instant[row] < last_seen:
            row += 1
        last_lat, last_lon, farthest, silence = gaps.from_lat[gap], gaps.from_lon[gap], 0.0, 0
        while row < stop and instant[row] < gaps.until[gap]:
            out.records[gap] += 1
            silence, last_seen = max(silence, instant[row] - last_seen), instant[row]
            if metres_apart(last_lat, last_lon, lat[row], lon[row]) >= MIN_STEP_M:
                on_path[row], last_lat, last_lon = gap, lat[row], lon[row]
                away = metres_apart(gaps.from_lat[gap], gaps.from_lon[gap], last_lat, last_lon)
                if away > farthest:
                    farthest, out.turn_lat[gap], out.turn_lon[gap] = away, last_lat, last_lon
            row += 1
        out.longest_silence[gap] = max(silence, gaps.until[gap] - last_seen)
