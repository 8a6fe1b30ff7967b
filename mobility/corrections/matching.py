"""Find the places of an earlier run among a person's present ones, by their locations."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mobility.common.geometry import distance_m

NEIGHBOURING_SQUARES_M = 80  # a little more than from one grid square to the next, corner to corner
LEAST_HOURS = 1e-6  # a place known from calls alone may have no time at all
_GRID_SQUARE = r"^(-?\d+\.\d{4}),(-?\d+\.\d{4})$"


def match_places(
    earlier: Sequence[Mapping[str, float]], members: pd.DataFrame, renumbered: Mapping[str, str]
) -> dict[int, int]:
    """The present `place_id` of each earlier place (hours by location id) that still exists, by its position.

    Two places are the same if each has most of its time at locations of the other. So a café that has been
    merged into the home next door does not pass its name on. No place is given twice.
    """
    now = _describe(members["location_id"], members["hours"], members["place_id"], renumbered)
    totals, pairs = members.groupby("place_id")["hours"].sum(), []
    for number, hours in enumerate(earlier):
        then = _describe(pd.Series(list(hours), dtype="str"), pd.Series(list(hours.values())), 0, renumbered)
        for place, likeness in _alike(then, now).items():
            # Two places can be on the same tower, and then only their hours tell them apart.
            pairs.append((likeness, -abs(totals[place] - sum(hours.values())), number, place))
    matched: dict[int, int] = {}
    for *_, number, place in sorted(pairs, reverse=True):
        if number not in matched and place not in matched.values():
            matched[number] = place
    return matched


def _describe(
    ids: pd.Series, hours: pd.Series, place: pd.Series | int, renumbered: Mapping[str, str]
) -> pd.DataFrame:
    """A row per location of a place, under its latest id, with its share of the place's time."""
    rows = pd.DataFrame({"id": [renumbered.get(each, each) for each in ids], "place": place}, ids.index)
    rows = (
        rows.astype({"id": "str"})
        .assign(share=hours + LEAST_HOURS)
        .groupby(["place", "id"], as_index=False)
        .sum()
    )
    rows["share"] /= rows.groupby("place")["share"].transform("sum")
    rows[["lat", "lon"]] = rows["id"].str.extract(_GRID_SQUARE).astype(float)
    return rows


def _alike(then: pd.DataFrame, now: pd.DataFrame) -> dict[int, float]:
    """The present places that could be the earlier one, and how closely their time is spread like its own."""
    old, new = ({name: rows[name].to_numpy() for name in rows} for rows in (then, now))
    same = old["id"][:, None] == new["id"]
    near = same | (
        distance_m(old["lat"][:, None], old["lon"][:, None], new["lat"], new["lon"]) <= NEIGHBOURING_SQUARES_M
    )
    likeness = {}
    for place in np.unique(new["place"][near.any(axis=0)]):
        here = new["place"] == place
        kept, explained = (
            old["share"] @ near[:, here].any(axis=1),
            new["share"][here] @ near[:, here].any(axis=0),
        )
        if min(kept, explained) > 0.5:
            in_common = (np.minimum(old["share"][:, None], new["share"][here]) * same[:, here]).sum()
            likeness[int(place)] = kept * explained + in_common
    return likeness
