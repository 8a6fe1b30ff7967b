"""A row for each person and calendar day."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, across
from mobility.common.clock import first_piece
from mobility.common.compiled import kernel
from mobility.common.geometry import EARTH_RADIUS_M, distance_m, metres_between, unit_vectors
from mobility.common.kinds import ROLES
from mobility.measures.spans import TRAVEL, ClockChanges, Spans
from mobility.roles.model import HOME, OTHER, WORK

TRAVELLING = len(ROLES)  # the column after those of the roles
MIN_LOCATED_SHARE = 0.5  # of the time in stays, for a radius of gyration


class Calendar(NamedTuple):
    """A row per person, who has a row of the daily table for each day from `first` to `last`."""

    first: np.ndarray  # days since 1970
    last: np.ndarray
    origin: np.ndarray  # add a day to get its row

    @classmethod
    def of(cls, people: pd.DataFrame, first: int, last: int) -> "Calendar":
        """Each person's days from the first record to the last, as far as they lie between two days."""
        start = np.maximum(people["first_seen"].to_numpy() // DAY, first)
        days = (np.minimum(people["last_seen"].to_numpy() // DAY, last) - start + 1).clip(0)
        days *= people["records"].to_numpy() > 0
        return cls(start, start + days - 1, days.cumsum() - days - start)

    @property
    def days(self) -> np.ndarray:
        return self.last - self.first + 1

    def holds(self, person: np.ndarray, day: np.ndarray) -> np.ndarray:
        return (day >= self.first[person]) & (day <= self.last[person])

    def rows(self, person: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The row of each moment's day. Those outside the calendar share one row after the last."""
        day = time // DAY
        return np.where(self.holds(person, day), self.origin[person] + day, self.days.sum())


class _Sums(NamedTuple):
    """A row per day."""

    seconds: np.ndarray  # by role, and in travel
    places: np.ndarray
    located_seconds: np.ndarray
    vector: np.ndarray  # the places' unit vectors, each times its seconds
    from_home_m: np.ndarray


def measure_days(
    calendar: Calendar,
    places: pd.DataFrame,
    stays: pd.DataFrame,
    trips: pd.DataFrame,
    spans: Spans,
    changes: ClockChanges,
) -> pd.DataFrame:
    """`places` have a `role`. A day on which nothing was observed has nulls, and not zeros."""
    person = np.arange(len(calendar.first)).repeat(calendar.days)
    count, role = len(person), places["role"].to_numpy(np.int64, copy=True)
    vectors = np.append(unit_vectors(places["lat"], places["lon"]), np.full((1, 3), np.nan), axis=0)
    home = _homes_at_the_time(spans.person, spans.place, role)
    from_home_m = metres_between(vectors, spans.place, home)
    sums = _empty_sums(count)
    _add_spans(calendar, spans, role, vectors, from_home_m, sums)
    _add_turning_points(calendar, places, stays, trips, sums.from_home_m)

    observed = across(sums.seconds)
    seen = (observed > 0) | (sums.places > 0)
    hours = np.where(seen[:, None], sums.seconds / HOUR, np.nan)
    has_home = np.bincount(places["person"], role == HOME, len(calendar.first)) > 0
    at_places = observed - sums.seconds[:, TRAVELLING]
    located = (sums.located_seconds >= MIN_LOCATED_SHARE * at_places) & (sums.located_seconds > 0)
    mean_length = np.sqrt(across(sums.vector**2)) / np.where(located, sums.located_seconds, np.nan)
    columns = {
        "person": person,
        "day": np.arange(count) - calendar.origin[person],
        "observed_hours": observed / HOUR,
        "home_hours": np.where(has_home[person], hours[:, HOME], np.nan),
        "work_hours": hours[:, WORK],
        "other_hours": hours[:, OTHER],
        "travel_hours": hours[:, TRAVELLING],
        "unobserved_hours": (_day_lengths(calendar, changes) - observed) / HOUR,
        "places": pd.arrays.IntegerArray(sums.places, ~seen),
        **_trips_by_day(calendar, trips, stays, seen, located | (at_places == 0)),
        "radius_of_gyration_km": np.sqrt((1 - mean_length**2).clip(0)) * EARTH_RADIUS_M / 1000,
        "farthest_from_home_km": np.where(located & (sums.from_home_m >= 0), sums.from_home_m / 1000, np.nan),
        **_comings_and_goings(calendar, trips, stays, role),
    }
    return pd.DataFrame(columns, copy=False)


def _empty_sums(days: int) -> _Sums:
    seconds, vector = np.zeros((days, TRAVELLING + 1)), np.zeros((days, 3))
    return _Sums(seconds, np.zeros(days, np.int64), np.zeros(days), vector, np.full(days, -1.0))


@kernel
def _add_spans(
    calendar: Calendar,
    spans: Spans,
    role: np.ndarray,
    vectors: np.ndarray,
    from_home_m: np.ndarray,
    out: _Sums,
) -> None:
    counted_on = np.full(len(role), -1)
    for span in range(len(spans.person)):
        person, place = spans.person[span], spans.place[span]
        now = max(spans.start[span], calendar.first[person] * DAY)
        end = min(spans.end[span], (calendar.last[person] + 1) * DAY)
        is_sighting = spans.start[span] == spans.end[span] == now < (calendar.last[person] + 1) * DAY
        while now < end or is_sighting:
            day, until = first_piece(now, end, DAY)
            row, seconds = calendar.origin[person] + day, until - now
            now, is_sighting = until, False
            out.seconds[row, TRAVELLING if place == TRAVEL else role[place]] += seconds
            if place == TRAVEL:
                continue
            out.places[row] += counted_on[place] < row
            counted_on[place] = max(counted_on[place], row)
            if not np.isnan(vectors[place, 0]):
                out.located_seconds[row] += seconds
                for axis in range(3):
                    out.vector[row, axis] += seconds * vectors[place, axis]
            if from_home_m[span] > out.from_home_m[row]:
                out.from_home_m[row] = from_home_m[span]


@kernel
def _homes_at_the_time(person: np.ndarray, place: np.ndarray, role: np.ndarray) -> np.ndarray:
    """For each visit: the home that was last stayed at, or else the first to come; -1 without one."""
    home = np.full(len(person), -1)
    for row in range(len(person)):
        if place[row] >= 0 and role[place[row]] == HOME:
            home[row] = place[row]
        elif row > 0 and person[row] == person[row - 1]:
            home[row] = home[row - 1]
    for row in range(len(person) - 2, -1, -1):
        if home[row] < 0 and person[row] == person[row + 1]:
            home[row] = home[row + 1]
    return home


def _add_turning_points(
    calendar: Calendar,
    places: pd.DataFrame,
    stays: pd.DataFrame,
    trips: pd.DataFrame,
    from_home_m: np.ndarray,
) -> None:
    """A round trip has no stay to show how far it went."""
    outings = np.flatnonzero(trips["turn_lat"].notna())
    if not len(outings):
        return
    person, place, end = (stays[name].to_numpy(np.int64, copy=True) for name in ("person", "place", "end"))
    stay, lat, lon = (trips[name].to_numpy()[outings] for name in ("stay", "turn_lat", "turn_lon"))
    home = places.reindex(
        _homes_at_the_time(person, place, places["role"].to_numpy(np.int64, copy=True))[stay]
    )
    metres = distance_m(lat, lon, home["lat"], home["lon"])
    rows = calendar.rows(person[stay], end[stay])
    inside = rows < len(from_home_m)
    np.fmax.at(from_home_m, rows[inside], metres[inside])


def _day_lengths(calendar: Calendar, changes: ClockChanges) -> np.ndarray:
    """Seconds in each day, less those that the clocks skipped and with those that they repeated."""
    lengths = np.full(calendar.days.sum() + 1, DAY)
    early, late = np.minimum(changes.before, changes.after), np.maximum(changes.before, changes.after)
    midnight = np.minimum(late, (early // DAY + 1) * DAY)
    for start, end in ((early, midnight), (midnight, late)):
        gained = np.sign(changes.before - changes.after) * (end - start)
        np.add.at(lengths, calendar.rows(changes.person, start), gained)
    return lengths[:-1]


def _trips_by_day(
    calendar: Calendar, trips: pd.DataFrame, stays: pd.DataFrame, seen: np.ndarray, located: np.ndarray
) -> dict[str, np.ndarray | pd.arrays.IntegerArray]:
    """A trip counts on the day on which it starts. One of unknown length makes the day's distance unknown."""
    rows = calendar.rows(trips["person"].to_numpy(), stays["end"].to_numpy()[trips["stay"]])

    def by_day(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(rows, values, len(seen) + 1)[:-1]

    count = by_day(None)
    unknown = ~seen & (count == 0)
    return {
        "trips": pd.arrays.IntegerArray(count, unknown),
        "observed_trips": pd.arrays.IntegerArray(
            by_day(trips["observed"].to_numpy()).astype(np.int64), unknown
        ),
        "distance_km": np.where(unknown | (~located & (count == 0)), np.nan, by_day(trips["km"].to_numpy())),
    }


def _comings_and_goings(
    calendar: Calendar, trips: pd.DataFrame, stays: pd.DataFrame, role: np.ndarray
) -> dict[str, np.ndarray]:
    """The hour of a day's first trip from home and last trip to it, if that trip was observed."""
    person, stay, observed = (trips[name].to_numpy() for name in ("person", "stay", "observed"))

    def last_of_each_day(chosen: np.ndarray, time: np.ndarray) -> np.ndarray:
        hours = np.full(calendar.days.sum() + 1, np.nan)
        hours[calendar.rows(person[chosen], time)] = np.where(observed[chosen], time % DAY / HOUR, np.nan)
        return hours[:-1]

    leaves = np.flatnonzero(role[trips["origin"]] == HOME)[::-1]
    returns = np.flatnonzero(role[trips["destination"]] == HOME)
    return {
        "first_departure_hour": last_of_each_day(leaves, stays["end"].to_numpy()[stay[leaves]]),
        "last_return_hour": last_of_each_day(returns, stays["start"].to_numpy()[stay[returns] + 1]),
    }
