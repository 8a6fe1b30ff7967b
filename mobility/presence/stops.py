"""Rows that state their own end."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mobility.cleaning.records import NO_END, Records
from mobility.common.arrays import DAY, in_turn
from mobility.common.kinds import Kind
from mobility.presence.gaps import MOMENT, MaxGaps, find_time_to_next

MAX_LENGTH, MAX_TIMES_USUAL = 21 * DAY, 20  # an end beyond both is a placeholder, such as the year 2099


def without_absurd_ends(records: Records) -> tuple[Records, int]:
    rows = records.with_end
    seconds = records.end[rows] - records.instant[rows]
    if not (seconds > MAX_LENGTH).any():
        return records, 0
    usual = pd.Series(seconds).groupby(records.person[rows]).transform("quantile", 0.5, "lower").to_numpy()
    absurd = rows[(seconds > MAX_LENGTH) & ((seconds > MAX_TIMES_USUAL * usual) | (seconds > 365 * DAY))]
    end, end_time = records.end.copy(), records.end_time.copy()
    end[absurd] = end_time[absurd] = NO_END
    return replace(records, end=end, end_time=end_time), len(absurd)


def inside_another_stop(seen: Records) -> np.ndarray:
    """Their rows. Trimming the outer stop would lose the rest of it. One of over a day may end wrongly."""
    rows = seen.with_end
    start, end = (in_turn(seen.person[rows], edge[rows]) for edge in (seen.instant, seen.end))
    covered_until = np.maximum.accumulate(np.where(end - start <= DAY, end, start))
    return rows[1:][end[1:] < covered_until[:-1]]


def with_stated_ends(
    seen: Records, seconds: np.ndarray, kind: np.ndarray, gaps: MaxGaps
) -> tuple[np.ndarray, dict[str, int]]:
    """Stops last as long as they say, up to the next one. A call's end only says that the call ended.

    A stop without an end lasts until the next begins, if that is within a night.
    """
    if not len(seen.with_end):
        return seconds, {}
    has_end = seen.end != NO_END
    is_stop, until_next = kind[seen.person] == Kind.STOPS, find_time_to_next(seen, seen.located)[0]
    guessed = np.where(until_next <= gaps.steady, until_next, MOMENT)
    stated = np.where(has_end, seen.end - seen.instant, guessed * is_stop)
    changes = {
        "overlapping stops trimmed": int(np.sum(stated > until_next)),
        "missing ends filled": int(np.sum(is_stop & ~has_end)),
    }
    return np.clip(stated, seconds * ~is_stop, until_next), changes
