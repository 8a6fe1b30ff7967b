"""Moves and new jobs: one place's period ends as another's, in the same role, begins."""

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY
from mobility.common.kinds import ROLES

# Both places may be in use for a while, but for less than a third of either one's period.
LONGEST_HANDOVER = 21 * DAY


def find_moves(labelled: pd.DataFrame) -> pd.DataFrame:
    """`labelled` has the `person`, `role`, `start` and `end` of each home and work place."""
    several = labelled.loc[
        labelled.duplicated(["person", "role"], keep=False), ["person", "role", "start", "end"]
    ]
    several = several.reset_index(names="place")
    pairs = several.merge(several, on=["person", "role"], suffixes=("", "_new"))
    overlap = pairs["end"] - pairs["start_new"]
    shorter = np.minimum(pairs["end"] - pairs["start"], pairs["end_new"] - pairs["start_new"])
    pairs = pairs.assign(distance=overlap.abs())[overlap < np.minimum(shorter / 3, LONGEST_HANDOVER)]
    moves = (
        pairs.sort_values(["distance", "start", "start_new"])
        .drop_duplicates("place_new")
        .drop_duplicates("place")
        .sort_values(["person", "start_new", "role"], ignore_index=True)
    )
    return pd.DataFrame(
        {
            "person": moves["person"].astype("int32"),
            "role": pd.Categorical.from_codes(moves["role"], ROLES),
            "from_place": moves["place"].astype("int32"),
            "to_place": moves["place_new"].astype("int32"),
            "date": (moves["start_new"] // DAY * DAY).astype("datetime64[s]"),
        }
    )
