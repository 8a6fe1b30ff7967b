"""Whose answer needs a look."""

import pandas as pd

from mobility.figures.wording import FAIR_CONFIDENCE


def reasons(users: pd.DataFrame, format_version: int) -> pd.Series:
    """Why each person's computed answer needs a look; null if it does not."""
    if format_version > 1:
        return users["review"]
    # The first format has no reasons, so its confidences stand in.
    unsure = (users[["home_confidence", "work_confidence"]] < FAIR_CONFIDENCE).any(axis=1)
    why = pd.Series(index=users.index, dtype="str")
    why = why.mask(unsure, f"The main home or work place has a confidence under {FAIR_CONFIDENCE:.0%}.")
    return why.mask((users["records"] > 0) & users["home_place"].isna(), "No home was found.")
