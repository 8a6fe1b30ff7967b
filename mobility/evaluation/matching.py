"""Which found places are which true places. docs/simulation.md gives the reasons for each rule."""

import pandas as pd

from mobility.common.errors import MobilityError
from mobility.common.geometry import distance_m

FOUND = ["user_id", "place_id"]
MIN_PURITY = 0.5  # of a found place's hours, spent at the true place's towers
MIN_SHARE = 0.2  # of a place's time, spent at the locations that stand for it


def match(found: pd.DataFrame, members: pd.DataFrame, truth: pd.DataFrame, within_m: float) -> pd.DataFrame:
    """A row (`user_id`, `place_id`, `true_place`) for each found place that is a true one, in its role."""
    if "location_id" not in truth:
        links = _one_to_one(_by_distance(found, truth, within_m))
    elif "share" in truth:
        links = _one_to_one(_by_time_in_common(_shared_locations(found, members, truth)))
    else:
        links = _by_label(_shared_locations(found, members, truth))
    return links[[*FOUND, "true_place"]]


def _by_distance(found: pd.DataFrame, truth: pd.DataFrame, within_m: float) -> pd.DataFrame:
    if len(found) and found.lat.isna().all():
        raise MobilityError("The truth gives coordinates and the result has none. Give location_id instead.")
    pairs = found[[*FOUND, "role", "lat", "lon"]].merge(truth, on="user_id", suffixes=("", "_true"))
    metres = distance_m(*pairs[["lat", "lon", "lat_true", "lon_true"]].to_numpy(float).T)
    return pairs.assign(closeness=-metres)[metres <= within_m]


def _shared_locations(found: pd.DataFrame, members: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """The locations that found and true places share, with their `part` of the found one's hours."""
    members = members[[*FOUND, "location_id", "hours"]].merge(found[[*FOUND, "role"]])
    hours = members.hours.fillna(0) + 1e-9  # so that a place without hours is split evenly
    members["part"] = hours / hours.groupby([members.user_id, members.place_id]).transform("sum")
    truth = truth.drop_duplicates(["true_place", "location_id"])
    return members.merge(truth, on=["user_id", "location_id"], suffixes=("", "_true"))


def _by_time_in_common(shared: pd.DataFrame) -> pd.DataFrame:
    pair = [*FOUND, "role", "true_place", "role_true"]
    tower = "tower" if "tower" in shared else "location_id"  # a renumbered tower counts once
    towers = shared.groupby([*pair, tower]).agg(part=("part", "sum"), share=("share", "first"))
    pairs = towers.assign(closeness=(towers.part * towers.share) ** 0.5).groupby(pair).sum()
    return pairs[(pairs.part >= MIN_PURITY) & (pairs.share >= MIN_SHARE)].reset_index()


def _by_label(shared: pd.DataFrame) -> pd.DataFrame:
    shared = shared[shared.role == shared.role_true]
    return shared[shared.groupby(FOUND).part.transform("sum") >= MIN_SHARE]


def _one_to_one(pairs: pd.DataFrame) -> pd.DataFrame:
    """A found place stands for its closest true place, of either role, and each of those is found once."""
    pairs = pairs.assign(agrees=pairs.role == pairs.role_true)
    closest = pairs.sort_values(["closeness", "agrees"], ascending=False).drop_duplicates(FOUND)
    return closest[closest.agrees].drop_duplicates("true_place")
