"""The figures that people compute once they know home and work."""

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, same_as_previous
from mobility.common.clock import fold_time
from mobility.common.geometry import centres, distance_m, metres_between, unit_vectors
from mobility.common.kinds import ROLES, Kind
from mobility.measures import usual_times as times
from mobility.roles import Roles
from mobility.roles.evidence import sentences
from mobility.roles.model import HOME, OTHER, WORK

DEAD_OF_NIGHT, LONGEST_NIGHT = 3 * HOUR, 16 * HOUR
HOLE_WEIGHT = 0.01  # so little that a hole only matters at hours that are hardly ever observed
SELDOM_KNOWN = 1 / 3  # of how often the best observed hour of the clock is
MEDIAN_WAKING_WAIT = 0.46  # of the mean time between calls: log 2, in two thirds of the day
MIN_DAYS = 3  # from the first record to the last
WHY_NO_TIMES = {
    times.TOO_FEW_DAYS: f"No usual times: fewer than {times.MIN_DAYS} days show them.",
    times.IRREGULAR: "No usual times: the hours differ too much from day to day.",
    times.ROUND_THE_CLOCK: "No usual times: the time away from home usually lasts a day or more.",
    times.NO_JOURNEYS: "No times at home and no commute: too few days show the journeys.",
}


def measure(people: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """A row per person. What is unknown is null, and `measures_note` says why. 8.5 as an `_hour` is 08:30."""
    person = places["person"].to_numpy()
    seconds = np.bincount(stays["place"], stays["seconds"], len(places))
    observed = np.bincount(person, seconds, len(people))
    share = seconds / np.maximum(observed, 1)[person]
    role = roles.places["role"].cat.codes.to_numpy()[stays["place"].to_numpy()]
    has_home, has_work = (roles.people[name].to_numpy() >= 0 for name in ("home", "work"))
    # Between two calls anything may have happened, so calls show no journeys.
    is_calls = people["kind"].to_numpy() == Kind.CALLS
    span = people["last_seen"].to_numpy() - people["first_seen"].to_numpy()
    call_wait = (MEDIAN_WAKING_WAIT * span / people["records"].to_numpy().clip(1) * is_calls).astype(np.int64)
    place, vectors = (
        stays["place"].to_numpy(),
        unit_vectors(places["lat"].to_numpy(), places["lon"].to_numpy()),
    )
    journeys = stays.assign(metres=metres_between(vectors, np.roll(place, 1), place))
    usual, missing = times.usual_times(journeys, role, has_work, call_wait)

    # Each role's share of each hour of the clock, days off included.
    placed, holes = _seconds_by_hour(stays, role, ~is_calls)
    by_hour, known = placed + HOLE_WEIGHT * holes, (placed + holes).sum(axis=1, keepdims=True)
    # Where working hours show only on days off, those would stand for the whole week.
    enough = known > SELDOM_KNOWN * known.max(axis=2, keepdims=True) * ~is_calls[:, None, None]
    hours = (by_hour / np.where(enough, by_hour.sum(axis=1, keepdims=True), np.nan)).sum(axis=2)
    measures = {
        "home_hours_per_day": np.where(has_home, hours[:, HOME], np.nan),
        "work_hours_per_day": np.where(has_work, hours[:, WORK], np.nan),
        **usual,
        "commute_km": _commute_km(vectors, roles),
        "radius_of_gyration_km": _radius_of_gyration_km(places, share, len(people)),
        "entropy_bits": np.bincount(person, share * np.log2(1 / np.where(share > 0, share, 1)), len(people)),
    }
    no_commute, no_distances = (
        np.isnan(measures[name]) for name in ("commute_minutes", "radius_of_gyration_km")
    )
    reasons = {
        "No hours a day: some hours of the clock are hardly ever observed.": np.isnan(hours[:, HOME]),
        **{text: (missing == code) & (has_home | has_work) for code, text in WHY_NO_TIMES.items()},
        "No commute time: the records do not show journeys.": has_work & (missing == 0) & no_commute,
        "No distances: most of the time is at places without coordinates.": no_distances,
    }
    too_little = (span < MIN_DAYS * DAY) | (observed == 0)
    reasons = {text: applies & ~too_little for text, applies in reasons.items()}
    reasons[f"No measures: there are stays from fewer than {MIN_DAYS} days."] = too_little
    return pd.DataFrame(
        {name: np.where(too_little, np.nan, values) for name, values in measures.items()}
        | {
            "coverage": np.minimum(observed / np.where(span > 0, span, np.nan), 1),
            "measures_note": sentences(reasons),
        }
    )


def _seconds_by_hour(
    stays: pd.DataFrame, role: np.ndarray, shows_journeys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """People × roles × 24: in stays and journeys (as other), and in holes between stays at one place."""
    person, place, start, end = (
        stays[name].to_numpy(np.int64) for name in ("person", "place", "start", "end")
    )

    def fold(
        counted: np.ndarray | bool, role: np.ndarray, since: np.ndarray, until: np.ndarray
    ) -> np.ndarray:
        group = np.where(counted, person * len(ROLES) + role, -1).astype(np.int32)
        seconds = fold_time(group, len(shows_journeys) * len(ROLES), since.copy(), until - since)
        return seconds.reshape(-1, len(ROLES), 24)

    left, follows, returns = np.roll(end, 1), same_as_previous(person), same_as_previous(place)
    overnight = (left - DEAD_OF_NIGHT) // DAY < (start - DEAD_OF_NIGHT) // DAY
    hole = returns & (start - left <= np.where(overnight, LONGEST_NIGHT, times.MAX_JOURNEY))
    journey = follows & ~returns & (start - left <= times.MAX_JOURNEY)
    # Close calls at one place make one stay, so those at two places must weigh as much.
    before, after = (np.where(shows_journeys[person], OTHER, each) for each in (np.roll(role, 1), role))
    halfway = (left + start) // 2
    journeys = fold(journey, before, left, halfway) + fold(journey, after, halfway, start)
    return fold(True, role, start, end) + journeys, fold(hole, role, left, start)


def _commute_km(vectors: np.ndarray, roles: Roles) -> np.ndarray:
    """The straight line from the main home to the main work place, if they were in use at the same time."""
    home, work = (roles.people[role].to_numpy() for role in ("home", "work"))
    since, until = (roles.places[name].to_numpy() for name in ("role_from", "role_until"))
    both = np.flatnonzero((home >= 0) & (work >= 0))
    both = both[(since[home[both]] < until[work[both]]) & (since[work[both]] < until[home[both]])]
    km = np.full(len(home), np.nan)
    km[both] = metres_between(vectors, home[both], work[both]) / 1000
    return km


def _radius_of_gyration_km(places: pd.DataFrame, share: np.ndarray, people: int) -> np.ndarray:
    """Weighted by time, for people who spend at least half of it at places with coordinates."""
    located = places["lat"].notna().to_numpy()
    person, lat, lon = (places[name].to_numpy()[located] for name in ("person", "lat", "lon"))
    share = share[located]
    centre_lat, centre_lon = centres(person, lat, lon, share, people)
    km = distance_m(lat, lon, centre_lat[person], centre_lon[person]) / 1000
    known = np.bincount(person, share, people)
    return np.sqrt(np.bincount(person, share * km**2, people) / np.where(known >= 0.5, known, np.nan))
