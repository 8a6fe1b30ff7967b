"""The textbook rule: home is where the most night is spent, and work where else the most office hours are."""

import numpy as np
import pandas as pd

HOUR_OF_WEEK = np.arange(7 * 24)
HOUR, WEEKDAY = HOUR_OF_WEEK % 24, HOUR_OF_WEEK // 24
WINDOWS = {"home": (HOUR >= 22) | (HOUR < 6), "work": (WEEKDAY < 5) & (HOUR >= 9) & (HOUR < 17)}
A_MONDAY = pd.Timestamp("1970-01-05")


def textbook(stops: pd.DataFrame, location: list[str]) -> pd.DataFrame:
    """`user_id`, the `location` columns and `role`, from rows with those and `start` and `end`."""
    hours = {
        role: _hours_until(stops.end, window) - _hours_until(stops.start, window)
        for role, window in WINDOWS.items()
    }
    totals = stops.assign(**hours).groupby(["user_id", *location], as_index=False)[list(WINDOWS)].sum()
    answers = []
    for role in WINDOWS:
        best = totals[totals[role] > 0].groupby("user_id")[role].idxmax()
        answers.append(totals.loc[best, ["user_id", *location]].assign(role=role))
        totals = totals.drop(best)
    return pd.concat(answers, ignore_index=True)


def _hours_until(times: pd.Series, window: np.ndarray) -> np.ndarray:
    weeks, hour = np.divmod((times - A_MONDAY) / pd.Timedelta(hours=1), len(window))
    return weeks * window.sum() + np.interp(hour, np.arange(len(window) + 1), np.append(0, window.cumsum()))
