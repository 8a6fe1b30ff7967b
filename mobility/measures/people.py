"""The figures that people compute once they know home and work."""

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, MINUTE, same_as_previous
from mobility.common.clock import fold_time
from mobility.common.compiled import kernel
from mobility.common.geometry import centres, distance_m
from mobility.common.kinds import ROLES, Kind
from mobility.roles import Roles
from mobility.roles.model import HOME, OTHER, WORK

LONGEST_JOURNEY = 3 * HOUR
DEAD_OF_NIGHT, LONGEST_NIGHT = 3 * HOUR, 16 * HOUR
HOLE_WEIGHT = 0.01  # so little that a hole only matters at hours that are hardly ever observed
FEWEST_COMMUTES = 3
LONGEST_STRETCH_HOURS = 16
# A usual stretch fills this much of its hours, and this many times as much of them as of the other hours.
LEAST_LEVEL, LEAST_CONTRAST = 0.15, 2.5


def measure(people: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """A row per person; what is unknown is null. An `_hour` is of the clock: 8.5 is 08:30."""
    person = places["person"].to_numpy()
    seconds = np.bincount(stays["place"], stays["seconds"], len(places))
    observed = np.bincount(person, seconds, len(people))
    share = seconds / np.maximum(observed, 1)[person]
    role = roles.places["role"].cat.codes.to_numpy()[stays["place"].to_numpy()]
    # Between two calls anything may have happened, so calls show no journeys.
    shows_journeys = people["kind"].to_numpy() != Kind.CALLS
    span = people["last_seen"] - people["first_seen"]
    entropy = np.bincount(person, share * np.log2(1 / np.where(share > 0, share, 1)), len(people))
    return pd.DataFrame(
        {
            **_daily_round(stays, role, shows_journeys, roles),
            "commute_minutes": _commute_minutes(stays, role, shows_journeys),
            "commute_km": _commute_km(places, roles),
            "radius_of_gyration_km": _radius_of_gyration_km(places, share, len(people)),
            "entropy_bits": np.where(observed > 0, entropy, np.nan),
            "coverage": (observed / span.where(span > 0)).clip(upper=1),
        },
        people.index,
    )


def _daily_round(
    stays: pd.DataFrame, role: np.ndarray, shows_journeys: np.ndarray, roles: Roles
) -> dict[str, np.ndarray]:
    """From the average day: each role's share of each hour of the clock, days off included."""
    seconds = _seconds_by_hour(stays, role, shows_journeys)
    seen = seconds.sum(axis=1)
    shares = seconds / np.where(seen > 0, seen, np.nan)[:, None]
    for code in (HOME, WORK):
        shares[roles.people[ROLES[code]].to_numpy() < 0, code] = np.nan
    leaves_home, comes_home = _usual_stretch(1 - shares[:, HOME], seen)
    starts_work, ends_work = _usual_stretch(shares[:, WORK], seen)
    return {
        "home_hours_per_day": shares[:, HOME].sum(axis=1),
        "work_hours_per_day": shares[:, WORK].sum(axis=1),
        "home_departure_hour": leaves_home,
        "work_arrival_hour": starts_work,
        "work_departure_hour": ends_work,
        "home_arrival_hour": comes_home,
    }


def _seconds_by_hour(stays: pd.DataFrame, role: np.ndarray, shows_journeys: np.ndarray) -> np.ndarray:
    """People × roles × 24. Journeys count as other, and a hole between stays at one place counts faintly."""
    person, place, start, end = (
        stays[name].to_numpy(np.int64) for name in ("person", "place", "start", "end")
    )

    def fold(
        counted: np.ndarray | bool, role: np.ndarray, since: np.ndarray, until: np.ndarray
    ) -> np.ndarray:
        group = np.where(counted, person * len(ROLES) + role, -1).astype(np.int32)
        seconds = fold_time(group, len(shows_journeys) * len(ROLES), since.copy(), until - since, DAY, 24)
        return seconds.reshape(-1, len(ROLES), 24)

    left, follows, returns = np.roll(end, 1), same_as_previous(person), same_as_previous(place)
    overnight = (left - DEAD_OF_NIGHT) // DAY < (start - DEAD_OF_NIGHT) // DAY
    hole = returns & (start - left <= np.where(overnight, LONGEST_NIGHT, LONGEST_JOURNEY))
    journey = follows & ~returns & (start - left <= LONGEST_JOURNEY)
    # Close calls at one place make one stay, so those at two places must weigh as much.
    before, after = (np.where(shows_journeys[person], OTHER, each) for each in (np.roll(role, 1), role))
    halfway = (left + start) // 2
    journeys = fold(journey, before, left, halfway) + fold(journey, after, halfway, start)
    return fold(True, role, start, end) + journeys + HOLE_WEIGHT * fold(hole, role, left, start)


def _usual_stretch(share: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The hours at which a share of the average day rises and falls; NaN if it has no clear stretch."""
    stretches = np.full((2, len(share)), np.nan)
    _fit_stretches(np.tile(share, 2), np.tile(seen, 2), stretches)
    return stretches % 24


@kernel
def _fit_stretches(share: np.ndarray, seen: np.ndarray, stretches: np.ndarray) -> None:
    """Split the clock into the high and the low stretch that differ most. Rows hold the day twice over."""

    def filled(level: np.ndarray, edge: int, inwards: int) -> float:
        """How full the two hours around an edge are, from 0 to 2, which places it within the hour."""
        top, bottom = 0.0, 1.0
        for step in range(3):
            top = max(top, level[(edge + step * inwards) % 24])
            bottom = min(bottom, level[(edge - (step + 1) * inwards) % 24])
        return min(max((level[edge] + level[edge - inwards] - 2 * bottom) / max(top - bottom, 0.01), 0), 2)

    for person in range(len(share)):
        level, weight = share[person], seen[person]
        all_here, all_seen = 0.0, 0.0
        for hour in range(24):
            all_here += level[hour] * weight[hour]
            all_seen += weight[hour]
        if not all_here > 0:  # NaN if the role is missing or an hour was never observed
            continue
        mean, best, first, last, high, low = all_here / all_seen, 0.0, 0, 0, 0.0, 0.0
        for opening in range(1, 25):
            here, watched = 0.0, 0.0
            for closing in range(opening, opening + LONGEST_STRETCH_HOURS):
                here += level[closing] * weight[closing]
                watched += weight[closing]
                excess, spread = here - mean * watched, watched * (all_seen - watched)
                if excess > 0 and excess * excess > best * spread:
                    best, first, last = excess * excess / spread, opening, closing
                    high, low = here / watched, (all_here - here) / (all_seen - watched)
        if high < max(LEAST_LEVEL, LEAST_CONTRAST * low):
            continue
        stretches[0, person] = first + 1 - filled(level, first, 1)
        stretches[1, person] = last + filled(level, last, -1)


def _commute_minutes(stays: pd.DataFrame, role: np.ndarray, shows_journeys: np.ndarray) -> pd.Series:
    """The median time from leaving a home to reaching work, stops on the way included."""
    person, start, end = (stays[name].to_numpy() for name in ("person", "start", "end"))
    ends = np.flatnonzero((role != OTHER) & shows_journeys[person])
    left, reached = ends[:-1], ends[1:]
    seconds = start[reached] - end[left]
    is_commute = (role[left] == HOME) & (role[reached] == WORK) & (person[left] == person[reached])
    is_commute &= seconds <= LONGEST_JOURNEY
    minutes = (
        pd.Series(seconds[is_commute] / MINUTE).groupby(person[left[is_commute]]).agg(["median", "size"])
    )
    # A median of nothing means that the records are too coarse to show the journey.
    return minutes["median"].where((minutes["size"] >= FEWEST_COMMUTES) & (minutes["median"] > 0))


def _commute_km(places: pd.DataFrame, roles: Roles) -> np.ndarray:
    """The straight line from the main home to the main work place, if they were in use at the same time."""
    table = places[["lat", "lon"]].join(roles.places[["role_from", "role_until"]])
    home, work = (table.reindex(roles.people[role]).reset_index(drop=True) for role in ("home", "work"))
    together = (home["role_from"] < work["role_until"]) & (work["role_from"] < home["role_until"])
    return np.where(together, distance_m(home["lat"], home["lon"], work["lat"], work["lon"]) / 1000, np.nan)


def _radius_of_gyration_km(places: pd.DataFrame, share: np.ndarray, people: int) -> np.ndarray:
    """Weighted by time, for people who spend at least half of it at places with coordinates."""
    located = places["lat"].notna().to_numpy()
    person, lat, lon = (places[name].to_numpy()[located] for name in ("person", "lat", "lon"))
    share = share[located]
    centre_lat, centre_lon = centres(person, lat, lon, share, people)
    km = distance_m(lat, lon, centre_lat[person], centre_lon[person]) / 1000
    known = np.bincount(person, share, people)
    return np.sqrt(np.bincount(person, share * km**2, people) / np.where(known >= 0.5, known, np.nan))
