"""The rhythm of each place that could have a role: the features that the model reads, and counts to quote.

Shares are of observed time, so that they mean the same for five calls a day and for an unbroken log.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.arrays import DAY, HOUR, MINUTE, following, offsets_of, same_as_previous, sums_by
from mobility.kinds import Kind
from mobility.places.roles.calendar import (
    SLOT,
    SLOTS,
    Days,
    build_calendar,
    first_bit,
    hours,
    last_bit,
    time_of,
)
from mobility.places.roles.periods import Periods

LEAST_SHARE, ENOUGH_HOURS = 0.012, 40  # a place with neither cannot have a role
DARK_HOURS = (21, 7)

Table = dict[str, np.ndarray]


@dataclass(frozen=True)
class Rhythms:
    candidates: pd.DataFrame  # a row per place that could have a role, indexed by its number
    days_watched: np.ndarray  # per person; a day of under two observed hours counts in part
    seen_after_dark: np.ndarray  # per person


def describe(people: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame) -> Rhythms:
    owner, visited = places["person"].to_numpy(), stays["place"].to_numpy()

    def share_of_person(amount: np.ndarray) -> np.ndarray:
        return amount / np.maximum(np.bincount(owner, amount), 1)[owner]

    # Ten minutes for each stay, since a stop may be recorded as an instant.
    seconds = np.bincount(visited, stays["seconds"].to_numpy() + 10 * MINUTE, len(places))
    place = np.flatnonzero((share_of_person(seconds) >= LEAST_SHARE) | (seconds >= ENOUGH_HOURS * HOUR))
    person = owner[place]
    arrivals = share_of_person(np.bincount(visited[~same_as_previous(visited)], minlength=len(places)))

    days, visits = build_calendar(stays, place, len(places))
    by_person = offsets_of(days.person, len(people))
    day_count, slots_seen = np.diff(by_person), np.bitwise_count(days.seen)
    person_slots, person_days = sums_by(by_person, slots_seen)[person], day_count[person]
    whole_share = np.bincount(visits.candidate, np.bitwise_count(visits.here), len(place)) / person_slots
    periods = Periods(days, visits, whole_share)

    table = {"person": person, "whole_share": whole_share, "trace_days": person_days}
    table |= _calendar_features(periods) | _clock_features(periods) | _lag_features(periods)
    table |= _base_features(periods, table)
    table["period_share"] = periods.length / person_days
    table["arrivals"] = arrivals[place] / table["period_share"]
    table["round_the_clock"] = (table["half_day_later"] + 0.03) / (table["share"] + 0.03)
    # A list of stops with many holes comes from a logger that cuts visits short and splits places.
    is_stops = people["kind"].to_numpy()[person] == Kind.STOPS
    table["patchiness"] = is_stops * (1 - person_slots / (person_days * SLOTS))

    span = (people["last_seen"] - people["first_seen"]).to_numpy() / DAY
    return Rhythms(
        pd.DataFrame(table, place, copy=False),
        np.minimum(sums_by(by_person, np.minimum(slots_seen, 4)) / 4, span),
        sums_by(by_person, days.seen & hours(*DARK_HOURS) != 0) > day_count / 20,
    )


def _calendar_features(periods: Periods) -> Table:
    days, visits = periods.days, periods.visits
    date, seen = days.date[visits.day], days.seen[visits.day]
    opening, closing = periods.offsets[:-1], periods.offsets[1:] - 1
    # Given that the person was seen at the hours of their last visit, were they here again?
    last_time = np.roll(visits.here, 1) * same_as_previous(visits.candidate)
    return {
        "start": time_of(date[opening], first_bit(visits.here[opening])),
        "end": time_of(date[closing], last_bit(visits.here[closing])) + SLOT,
        "period_days": periods.length,
        "days": np.diff(periods.offsets),
        "same_hours": periods.over_visits(last_time & visits.here)
        / (periods.over_visits(last_time & seen) + 4),
    }


def _clock_features(periods: Periods) -> Table:
    days, visits = periods.days, periods.visits
    slots = periods.over_visits(visits.here)
    plain_share = slots / periods.over_days(days.seen)

    def share_of(bits: np.ndarray, prior: np.ndarray, weight: int) -> np.ndarray:
        """The place's share of these half hours of each day, which is `prior` if there are none."""
        here = periods.over_visits(visits.here & bits[visits.day])
        return (here + weight * prior) / (periods.over_days(bits) + weight)

    # Where the night itself is unobserved, the places on either side of it speak for it.
    bedsides = _bedsides(days)
    bedside = share_of(bedsides, plain_share, 1)
    morning, late, night = (share_of(days.seen & hours(at, at + 4), bedside, 4) for at in (5, 21, 1))
    office, evening = (share_of(days.seen & hours(*span), plain_share, 4) for span in ((9, 17), (17, 21)))
    # Each hour of the clock counts the same, however seldom it is observed.
    share = (morning + 2 * office + evening + late + night) / 6
    is_weekend = (days.date + 3) % 7 >= 5
    return {
        "share": share,
        "plain_share": plain_share,
        "waking": plain_share / share,  # above 1 for a place used in the hours when the phone is active
        "visit_hours": 24 * share * periods.length / np.diff(periods.offsets),
        "bedside": bedside,
        "morning": morning,
        "late": late,
        "night": night,
        "office": office,
        "in_office_hours": office / (3 * share),
        "in_night_hours": (late + night + morning / 2) / (6 * share),
        "weekend": share_of(days.seen * is_weekend, plain_share, 8) / plain_share,
        "hours": slots * (SLOT / HOUR),
        "nights": periods.over_visits(visits.here & hours(1, 5) != 0),
        "nights_seen": periods.over_days(days.seen & hours(1, 5) != 0),
        "bedside_days": periods.over_visits(visits.here & bedsides[visits.day] != 0),
        "weekend_days": periods.over_visits(is_weekend[visits.day]),
        "weekend_days_seen": periods.over_days(is_weekend),
    }


def _bedsides(days: Days) -> np.ndarray:
    """Each day's first observed half hour if it is early, and its last if it is late."""
    return first_bit(days.seen) & hours(5, 10) | last_bit(days.seen) & hours(20, 5)


def _lag_features(periods: Periods) -> Table:
    """Whether someone who is here is also here some hours later, whatever the time of day.

    Errands are over within three hours. Shifts are over within twelve, and the next has not begun: only
    a place that is lived in is occupied at opposite hours of the clock.
    """
    days, visits = periods.days, periods.visits
    date = days.date[visits.day]
    seen = days.seen[visits.day]
    seen_next = (following(days.seen) * (following(days.date) == days.date + 1))[visits.day]
    here_next = following(visits.here) * (
        (following(date) == date + 1) & (following(visits.candidate) == visits.candidate)
    )
    seen_next *= (following(days.person) == days.person)[visits.day]

    def here_again(lags: tuple[int, ...], prior: float) -> np.ndarray:
        here, anywhere = (
            sum(
                periods.over_visits(visits.here & (today >> 2 * lag | tomorrow << SLOTS - 2 * lag))
                for lag in lags
            )
            for today, tomorrow in ((visits.here, here_next), (seen, seen_next))
        )
        return (here + 6 * prior) / (anywhere + 6)

    return {"hours_later": here_again((2, 3, 4), 0), "half_day_later": here_again((11, 12, 13), 0.1)}


def _base_features(periods: Periods, table: Table) -> Table:
    """Compare each place with the base: on each day, the most home-like of the places then in use."""
    days, visits, person = periods.days, periods.visits, table["person"]
    # A long period counts for more, so that a holiday does not displace the home on either side of it.
    lasting = periods.length / (periods.length + np.minimum(14, table["trace_days"] / 3))
    presence = table["share"] + table["days"] / periods.length
    score = lasting * (presence + table["bedside"] / 2 + 2 * table["half_day_later"])
    is_base = score[visits.candidate] == periods.highest_in_use(score)[visits.day]
    base = np.zeros_like(days.seen)
    np.bitwise_or.at(base, visits.day[is_base], visits.here[is_base])
    base_today = base[visits.day]

    base_days = periods.over_visits(is_base)
    as_base = base_days / table["days"]
    daytime = table["office"] * periods.length * (1 - as_base)
    most_daytime = np.zeros(person.max(initial=0) + 1)
    np.maximum.at(most_daytime, person, daytime)
    date = days.date[visits.day]
    after_a_break = ~same_as_previous(visits.candidate) | (date - np.roll(date, 1) > 2)
    from_base = base_today & first_bit(visits.here) - 1 != 0
    # After a night shift people go home to bed; after a night at a second home they go about their day.
    seen = days.seen[visits.day]
    day_after = hours(9, 15) * (visits.here & first_bit(seen) != 0)
    return {
        "as_base": as_base,
        "base_days": base_days,
        "trips": periods.over_visits(after_a_break | from_base),
        "away_from_base": periods.over_visits(visits.here * (base_today == 0))
        / periods.over_visits(visits.here),
        "daytime_lead": daytime / (most_daytime[person] + 0.1),
        "then_to_base": periods.over_visits(base_today & day_after * ~is_base)
        / (periods.over_visits(seen & day_after) + 6),
    }
