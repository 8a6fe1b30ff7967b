"""The rhythm of each place that could have a role: the features that the model reads, and counts to quote.

Shares are of observed time, so that they mean the same for five calls a day and for an unbroken log.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, MINUTE, following, offsets_of, same_as_previous, sums_by
from mobility.common.kinds import Kind
from mobility.roles.calendar import HALF_HOUR, HALF_HOURS, build_calendar, first_bit, hours, last_bit, time_of
from mobility.roles.periods import Periods

LEAST_SHARE, ENOUGH_HOURS = 0.012, 40  # a place with neither cannot have a role
DARK_HOURS = (21, 7)
MORNING, OFFICE, EVENING, LATE, NIGHT = hours(5, 9), hours(9, 17), hours(17, 21), hours(21, 1), hours(1, 5)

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

    period_share = periods.days_seen / person_days
    is_stops = people["kind"].to_numpy()[person] == Kind.STOPS
    table = {
        "person": person,
        "trace_days": person_days,
        "period_share": period_share,  # of the trace
        "whole_share": whole_share,  # of the whole trace's time; other shares are of the period's
        "arrivals": arrivals[place] / period_share,  # the share of journeys that end here
        # A list of stops with many holes comes from a logger that cuts visits short and splits places.
        "patchiness": is_stops * (1 - person_slots / (person_days * HALF_HOURS)),
        **_counts(periods),
    }
    for features in (_by_the_clock, _by_the_hours_between, _against_the_base):
        table |= features(periods, table)

    span = (people["last_seen"] - people["first_seen"]).to_numpy() / DAY
    return Rhythms(
        pd.DataFrame(table, place, copy=False),
        np.minimum(sums_by(by_person, np.minimum(slots_seen, 4)) / 4, span),
        sums_by(by_person, (days.seen & hours(*DARK_HOURS)) != 0) > day_count / 20,
    )


def _counts(periods: Periods) -> Table:
    days, here = periods.days, periods.here
    opening, closing = periods.offsets[:-1], periods.offsets[1:] - 1
    is_weekend = _is_weekend(days.date)
    return {
        "start": time_of(periods.date[opening], first_bit(here[opening])),
        "end": time_of(periods.date[closing], last_bit(here[closing])) + HALF_HOUR,
        "hours": periods.over_visits(here) * (HALF_HOUR / HOUR),
        "days": periods.days_visited,
        "period_days": periods.days_seen,
        "nights": periods.over_visits((here & NIGHT) != 0),
        "nights_seen": periods.over_days((days.seen & NIGHT) != 0),
        "office_days": periods.over_visits((here & OFFICE) != 0),
        "weekend_days": periods.over_visits(is_weekend[periods.day]),
        "weekend_days_seen": periods.over_days(is_weekend),
    }


def _is_weekend(date: np.ndarray) -> np.ndarray:
    return (date + 3) % 7 >= 5  # 1970 began on a Thursday


def _by_the_clock(periods: Periods, table: Table) -> Table:
    """The place's share of each part of the day and of the week."""
    seen = periods.days.seen
    plain_share = table["hours"] * (HOUR / HALF_HOUR) / periods.over_days(seen)

    def share_of(bits: np.ndarray, prior: np.ndarray, weight: int) -> np.ndarray:
        """Of these half hours of each day; drawn towards `prior` as if by `weight` more of them."""
        here = periods.over_visits(periods.here & bits[periods.day])
        return (here + weight * prior) / (periods.over_days(bits) + weight)

    # Where the night is unobserved, a late last sighting and an early first one speak for it.
    bedsides = (last_bit(seen) & hours(20, 5)) | (first_bit(seen) & hours(5, 10))
    bedside = share_of(bedsides, plain_share, 1)
    late, night, morning = (share_of(seen & part, bedside, 4) for part in (LATE, NIGHT, MORNING))
    office, evening = (share_of(seen & part, plain_share, 4) for part in (OFFICE, EVENING))
    share = (morning + 2 * office + evening + late + night) / 6
    return {
        "plain_share": plain_share,
        "share": share,  # with each hour of the clock counting the same, however seldom it is observed
        "waking": plain_share / share,  # above 1 for a place used in the hours when the phone is active
        "bedside": bedside,
        "bedside_days": periods.over_visits((periods.here & bedsides[periods.day]) != 0),
        "morning": morning,
        "office": office,
        "late": late,
        "night": night,
        "in_office_hours": office / (3 * share),  # of the time here
        "in_night_hours": (late + night + morning / 2) / (6 * share),
        "weekend": share_of(seen * _is_weekend(periods.days.date), plain_share, 8) / plain_share,
    }


def _by_the_hours_between(periods: Periods, table: Table) -> Table:
    """Whether someone who is here is also here some hours later, whatever the time of day.

    Errands are over within three hours. Shifts are over within twelve, and the next has not begun: only
    a place that is lived in is occupied at opposite hours of the clock.
    """
    days, here, seen = periods.days, periods.here, periods.seen
    runs_on = (following(days.date) == days.date + 1) & (following(days.person) == days.person)
    seen_tomorrow = (following(days.seen) * runs_on)[periods.day]
    comes_back = (following(periods.date) == periods.date + 1) & ~following(periods.is_first)
    here_tomorrow = following(here) * comes_back

    def pairs(today: np.ndarray, tomorrow: np.ndarray, hours_apart: tuple[int, ...]) -> np.ndarray:
        later = ((today >> 2 * gap) | (tomorrow << (HALF_HOURS - 2 * gap)) for gap in hours_apart)
        return np.sum([periods.over_visits(here & bits) for bits in later], axis=0)

    soon, opposite = (2, 3, 4), (11, 12, 13)
    here_soon, seen_soon = pairs(here, here_tomorrow, soon), pairs(seen, seen_tomorrow, soon)
    half_day_later = (pairs(here, here_tomorrow, opposite) + 0.6) / (pairs(seen, seen_tomorrow, opposite) + 6)
    whole_visits = np.interp(table["patchiness"], [0.5, 1], [1, 0])
    last_visit = np.roll(here, 1) * ~periods.is_first
    return {
        "hours_later": here_soon / (seen_soon + 6),
        # The converse, which is high only where many visits were seen to end.
        "soon_gone": whole_visits * (seen_soon - here_soon) / (seen_soon + 12),
        "half_day_later": half_day_later,
        "round_the_clock": (half_day_later + 0.03) / (table["share"] + 0.03),  # 1 for visits at random
        "same_hours": periods.fraction(last_visit & here, last_visit & seen, weight=4),
    }


def _against_the_base(periods: Periods, table: Table) -> Table:
    """Compare each place with the base: on each day, the most home-like of the places then in use."""
    here, person = periods.here, table["person"]
    # A long period counts for more, so that a holiday does not displace the home on either side of it.
    lasting = periods.days_seen / (periods.days_seen + np.minimum(14, table["trace_days"] / 3))
    presence = table["share"] + periods.days_visited / periods.days_seen
    score = lasting * (presence + table["bedside"] / 2 + 2 * table["half_day_later"])
    is_base = score[periods.candidate] == periods.highest_in_use(score)[periods.day]
    base_by_day = np.zeros_like(periods.days.seen)
    np.bitwise_or.at(base_by_day, periods.day[is_base], here[is_base])
    at_base = base_by_day[periods.day]

    base_days = periods.over_visits(is_base)
    as_base = base_days / periods.days_visited
    daytime = table["office"] * periods.days_seen * (1 - as_base)
    most_daytime = np.zeros(person.max(initial=0) + 1)
    np.maximum.at(most_daytime, person, daytime)
    after_a_break = periods.is_first | (periods.date - np.roll(periods.date, 1) > 2)
    from_base = (at_base & (first_bit(here) - 1)) != 0
    # After a night shift people go home to bed; after a night at a second home they go about their day.
    day_after = hours(9, 15) * ((here & first_bit(periods.seen)) != 0)
    return {
        "base_days": base_days,
        "as_base": as_base,
        "trips": periods.over_visits(after_a_break | from_base),
        "away_from_base": periods.fraction(here * (at_base == 0), here, weight=0),  # on days without it
        "daytime_lead": daytime / (most_daytime[person] + 0.1),  # 1 for the main daytime place
        "then_to_base": periods.fraction(at_base * ~is_base & day_after, periods.seen & day_after, weight=6),
    }
