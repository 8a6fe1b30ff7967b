"""Usual times and the commute, all from the same actual days, so that they agree with each other.

An outing runs from leaving home to coming back. For someone with a job, only outings to work count.
"""

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, MINUTE, following, same_as_previous
from mobility.roles.model import HOME, OTHER, WORK

TIMES = ("home_departure_hour", "work_arrival_hour", "work_departure_hour", "home_arrival_hour")
MAX_BREAK = 4 * HOUR  # a shorter time at home, as in a split shift, does not end an outing
MAX_JOURNEY = 3 * HOUR  # a longer gap between stays is unobserved time
MAX_CALL_GAP = 6 * HOUR  # the same for calls
MAX_PAUSE = 9 * HOUR  # between two stays at work, with no home seen: a longer one is a night
MIN_DAYS = 4
REGULAR_WITHIN, REGULAR_SHARE = 3.5 * HOUR, 0.6  # that share of arrivals lies this near to the usual one
TOO_FEW_DAYS, IRREGULAR, NO_JOURNEYS, ROUND_THE_CLOCK = range(1, 5)


def usual_times(
    stays: pd.DataFrame, role: np.ndarray, has_work: np.ndarray, call_wait: np.ndarray
) -> pd.DataFrame:
    """A row per person: TIMES, `commute_minutes`, and why some are `missing`, or 0.

    `role` is that of each stay. `call_wait` is how long a person usually goes without a call, or 0 if their
    records show journeys.
    """
    outings = _outings(stays, role, has_work, call_wait)
    people = pd.RangeIndex(len(has_work))

    def count(rows: pd.Series) -> np.ndarray:
        return np.bincount(outings["person"], rows, len(people))

    # Days whose journeys were not seen are used only for someone who has too few others.
    whole = count(outings["whole"]) >= MIN_DAYS
    outings = outings[outings["whole"] | ~whole[outings["person"]]]
    person, arrival = outings["person"].to_numpy(), outings[TIMES[1]].to_numpy()
    angle = arrival % DAY * (2 * np.pi / DAY)
    usual = np.arctan2(*(np.bincount(person, part(angle), len(people)) for part in (np.sin, np.cos))) * (
        DAY / 2 / np.pi
    )
    midnight = np.rint((arrival - usual[person]) / DAY) * DAY  # so that 23:50 and 00:10 lie side by side
    clock = outings[list(TIMES)].sub(midnight, axis=0)
    times = clock.groupby(person).median().reindex(people)
    on_time = count((clock[TIMES[1]] - times[TIMES[1]].to_numpy()[person]).abs() <= REGULAR_WITHIN)

    days = count(outings["person"] >= 0)
    too_long = (
        times[TIMES[3]].where(whole, times[TIMES[2]]) - times[TIMES[0]].where(whole, times[TIMES[1]])
    ) >= DAY - HOUR
    missing = np.select(
        [days < MIN_DAYS, on_time < REGULAR_SHARE * days, too_long, ~whole],
        [TOO_FEW_DAYS, IRREGULAR, ROUND_THE_CLOCK, NO_JOURNEYS],
    )
    times = (times % DAY / HOUR).where(pd.Series(np.isin(missing, (0, NO_JOURNEYS))), axis=0)
    times.loc[~whole, [TIMES[0], TIMES[3]]] = np.nan
    times.loc[~has_work, [TIMES[1], TIMES[2]]] = np.nan
    commute = _commute_minutes(outings[outings["whole"] & has_work[person] & (call_wait[person] == 0)])
    return times.assign(commute_minutes=commute, missing=missing)


def _outings(
    stays: pd.DataFrame, role: np.ndarray, has_work: np.ndarray, call_wait: np.ndarray
) -> pd.DataFrame:
    """A row per outing, with its TIMES in seconds. It is `whole` if it was seen from home to home."""
    person, start, end = (stays[name].to_numpy(np.int64) for name in ("person", "start", "end"))
    follows, at_home = same_as_previous(person), role == HOME
    gap = np.where(follows, np.maximum(start - np.roll(end, 1), 0), DAY)  # before each stay
    unobserved = np.cumsum(gap > np.where(call_wait[person] > 0, MAX_CALL_GAP, MAX_JOURNEY))
    # Someone who calls from a place has usually been there for a while, and stays for a while.
    start, end = (
        start - np.minimum(gap // 2, call_wait[person]),
        end + np.minimum(following(gap) // 2, call_wait[person]),
    )

    rows = np.arange(len(person))
    home_before = np.maximum.accumulate(np.where(at_home, rows, 0))
    home_after = np.minimum.accumulate(np.where(at_home, rows, len(rows) - 1)[::-1])[::-1]
    away = np.flatnonzero(role == np.where(has_work[person], WORK, OTHER))
    previous = np.roll(away, 1)
    went_home = home_before[away] > previous
    pause = start[away] - end[previous]
    opens = ~same_as_previous(person[away]) | (
        pause > np.where(went_home, MAX_BREAK + MAX_JOURNEY // 2, MAX_PAUSE)
    )
    first, last = away[opens], away[np.roll(opens, -1)]
    left, back = home_before[first], home_after[last]
    whole = (
        at_home[left]
        & at_home[back]
        & (unobserved[left] == unobserved[first])
        & (unobserved[last] == unobserved[back])
    )
    whole &= (person[left] == person[first]) & (person[back] == person[first])
    travelled = np.cumsum(gap)
    times = np.maximum.accumulate([np.minimum(end[left], start[first]), start[first], end[last], start[back]])
    outings = pd.DataFrame(dict(zip(TIMES, times, strict=True)))
    outings = outings.assign(
        person=person[first], whole=whole, travel=travelled[first] - travelled[left], stops=first - left - 1
    )
    # Beside unobserved time, nobody knows when work began or ended. Calls can only ever give an estimate.
    timed = (np.maximum(gap[first], following(gap)[last]) <= MAX_JOURNEY) | (call_wait[person[first]] > 0)
    # Of several outings on one day, the longest counts.
    order = np.lexsort((start[first] - end[last], start[first] // DAY, person[first]))
    longest = order[~same_as_previous(person[first][order], start[first][order] // DAY)]
    return outings.iloc[longest[timed[longest]]]


def _commute_minutes(outings: pd.DataFrame) -> pd.Series:
    """The median time in travel from home to work, on the days with the fewest stops on the way."""
    outings = outings.sort_values(["person", "stops"], kind="stable")
    few = outings.groupby("person").head(MIN_DAYS).groupby("person")["stops"].max()
    direct = outings[outings["stops"] <= outings["person"].map(few)]
    minutes = direct.groupby("person")["travel"].median() / MINUTE
    return minutes.where(minutes > 0)  # none at all means that the records are too coarse to show the journey
