"""Which gaps between stays are trips, and which of those were observed throughout."""

import numpy as np
import pandas as pd

from mobility.common.arrays import HOUR, MINUTE, same_as_previous
from mobility.common.geometry import distance_m, metres_between, unit_vectors
from mobility.common.kinds import Kind
from mobility.measures.paths import Gaps, Track, follow_paths, usual_steps

# A trip may hold a silence of a few of the logger's usual steps, within these limits.
SILENT_STEPS, SILENCE_LIMITS = 2.5, (30 * MINUTE, HOUR)
# With only stays to go by, a gap is travel if it is no longer than setting off and walking there would take.
SETTING_OFF, WALKING_KMH, LONGEST_WALK, LONGEST_WITHOUT_DISTANCE = 20 * MINUTE, 4, 3 * HOUR, HOUR
ROUND_TRIP_RECORDS, ROUND_TRIP_M = 3, 200  # the least that shows an outing with no stay on the way
MODES = {"walk": 7, "cycle": 20, "motor": 350, "air": np.inf}  # each up to this speed, in km/h


def find_trips(
    people: pd.DataFrame,
    places: pd.DataFrame,
    stays: pd.DataFrame,
    track: Track | None,
    max_gap_hours: float | None,
) -> pd.DataFrame:
    """A row per trip, from the stay in row `stay` to the next one. `track` holds GPS fixes and tower logs."""
    person, place, instant, seconds = (
        stays[name].to_numpy() for name in ("person", "place", "instant", "seconds")
    )
    stay = np.flatnonzero(same_as_previous(person)) - 1
    person, origin, destination = person[stay], place[stay], place[stay + 1]
    since, until = instant[stay] + seconds[stay], instant[stay + 1]
    lat, lon = places["lat"].to_numpy(), places["lon"].to_numpy()
    jump_km = metres_between(unit_vectors(lat, lon), origin, destination) / 1000
    kind, moved = people["kind"].to_numpy()[person], origin != destination

    walk = np.minimum(SETTING_OFF + jump_km / WALKING_KMH * HOUR, LONGEST_WALK)
    # Between two calls anything may have happened.
    observed = (
        moved & (kind != Kind.CALLS) & (until - since <= np.nan_to_num(walk, nan=LONGEST_WITHOUT_DISTANCE))
    )
    km = jump_km.copy()
    speed_kmh, turn_lat, turn_lon = np.full((3, len(stay)), np.nan)

    if track is not None:
        rows = np.flatnonzero((kind == Kind.GPS) | (kind == Kind.TOWER_LOG))
        ends = [axis[end[rows]] for end in (origin, destination) for axis in (lat, lon)]
        gaps = Gaps(person[rows], since[rows], until[rows], *ends)
        paths, is_gps = follow_paths(track, gaps, len(people)), kind[rows] == Kind.GPS
        allowed = np.clip(SILENT_STEPS * usual_steps(track, len(people)), *SILENCE_LIMITS)[gaps.person]
        allowed = np.minimum(allowed, (max_gap_hours or np.inf) * HOUR)
        reach_m = distance_m(gaps.from_lat, gaps.from_lon, paths.turn_lat, paths.turn_lon)
        went_out = (paths.records >= ROUND_TRIP_RECORDS) & (~is_gps | (reach_m >= ROUND_TRIP_M))
        observed[rows] = (paths.longest_silence <= allowed) & (moved[rows] | went_out)
        # Towers along the way lie to the left and right of it, so their path would be far too long.
        km[rows] = np.where(is_gps, paths.km, np.where(moved[rows], jump_km[rows], np.nan))
        speed_kmh[rows] = np.where(is_gps & observed[rows], paths.speed_kmh, np.nan)
        turn_lat[rows], turn_lon[rows] = np.where(
            is_gps & ~moved[rows], (paths.turn_lat, paths.turn_lon), np.nan
        )

    trips = {
        "person": person,
        "stay": stay,
        "origin": origin,
        "destination": destination,
        "seconds": until - since,
        "observed": observed,
        "timed": observed & (until - since >= MINUTE),  # or else the records are too coarse
        "km": km,
        "jump_km": jump_km,
        "speed_kmh": speed_kmh,
        "turn_lat": turn_lat,  # of a round trip
        "turn_lon": turn_lon,
    }
    kept = np.flatnonzero(moved | observed)
    return pd.DataFrame({name: column[kept] for name, column in trips.items()}, copy=False)


def modes(speed_kmh: np.ndarray) -> pd.Categorical:
    codes = np.where(np.isnan(speed_kmh), -1, np.searchsorted(list(MODES.values()), speed_kmh))
    return pd.Categorical.from_codes(codes, pd.Index(list(MODES)))
