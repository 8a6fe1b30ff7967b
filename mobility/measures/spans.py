"""Stays and trips on the wall clock. Each is cut where the clocks change, to keep its true length."""

from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, WEEK, following, same_as_previous
from mobility.common.time_zones import QUARTER_HOUR, offsets_at

TRAVEL, UNOBSERVED = -1, -2  # in place of a place
USUAL_CHANGE = 3 * DAY + 2 * HOUR  # Sunday at 02:00, in a week that starts on Thursday as 1970 did


class Spans(NamedTuple):
    """Observed time, by person and then time."""

    person: np.ndarray
    place: np.ndarray
    start: np.ndarray  # on the wall clock
    end: np.ndarray


class ClockChanges(NamedTuple):
    person: np.ndarray
    before: np.ndarray  # what the wall clock showed
    after: np.ndarray  # what it was set to


def lay_out(stays: pd.DataFrame, trips: pd.DataFrame, zone: tzinfo | None) -> tuple[Spans, ClockChanges]:
    person, place, start, end, instant, seconds = (
        stays[name].to_numpy(np.int64) for name in ("person", "place", "start", "end", "instant", "seconds")
    )
    is_last = ~np.roll(same_as_previous(person), -1)
    # A stay that the clocks set back to before its start is stored as ending when it began.
    end = np.where((end == start) & (seconds > 0), instant + seconds + following(start - instant), end)
    if zone is not None:  # a stay that ends in a silence is stored with the offset that it began with
        in_zone = offsets_at(instant, zone) == start - instant
        end = np.where(in_zone, instant + seconds + offsets_at(instant + seconds, zone), end)
    after = np.full(len(person), UNOBSERVED)
    after[trips["stay"].to_numpy()[trips["timed"].to_numpy()]] = TRAVEL

    # Each stay is followed by the gap up to the next one.
    spans = Spans(
        person.repeat(2),
        _alternating(place, after),
        _alternating(start, end),
        _alternating(end, np.where(is_last, end, following(start))),
    )
    true_seconds = _alternating(seconds, np.where(is_last, 0, following(instant) - instant - seconds))
    cut = np.flatnonzero(spans.end - spans.start != true_seconds)
    since = instant[cut // 2] + seconds[cut // 2] * (cut % 2)
    until = since + true_seconds[cut]
    old, new = spans.start[cut] - since, spans.end[cut] - until
    moment = _moments_of_change(since, until, old, new, zone)
    changes = ClockChanges(spans.person[cut], moment + old, moment + new)
    if len(cut):
        spans = Spans(
            np.insert(spans.person, cut, changes.person),
            np.insert(spans.place, cut, spans.place[cut]),
            np.insert(spans.start, cut + 1, changes.after),
            np.insert(spans.end, cut, changes.before),
        )
    kept = np.flatnonzero((spans.place >= 0) | ((spans.place == TRAVEL) & (spans.end > spans.start)))
    return Spans(*(column.take(kept) for column in spans)), changes


def _alternating(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    both = np.empty(2 * len(first), np.int64)
    both[::2], both[1::2] = first, second
    return both


def _moments_of_change(
    since: np.ndarray, until: np.ndarray, old: np.ndarray, new: np.ndarray, zone: tzinfo | None
) -> np.ndarray:
    """When the offset from UTC went from `old` to `new`: as the zone says, or else when it usually does."""
    winter_time = since + np.minimum(old, new)
    sunday, any_night = (since + (USUAL_CHANGE - winter_time) % period for period in (WEEK, DAY))
    moment = np.where(sunday <= until, sunday, np.minimum(any_night, until))
    if zone is None or not len(since):
        return moment
    in_zone = (offsets_at(since, zone) == old) & (offsets_at(until, zone) == new)
    early, late = since // QUARTER_HOUR, until // QUARTER_HOUR
    while (late - early > 1).any():
        middle = (early + late) // 2
        changed = offsets_at(middle * QUARTER_HOUR, zone) != old
        early, late = np.where(changed, early, middle), np.where(changed, middle, late)
    return np.where(in_zone, late * QUARTER_HOUR, moment)
