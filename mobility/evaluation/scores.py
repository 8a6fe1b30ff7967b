"""Precision, recall, F1, coverage and calibration against a truth table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mobility.common.errors import MobilityError
from mobility.evaluation.matching import FOUND, match
from mobility.evaluation.truth import SCORED_ROLES, check_truth
from mobility.loaders import read_table
from mobility.results.result import Result, open_result

WITHIN_M = 250.0
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Evaluation:
    """Only the people in the truth are scored."""

    roles: pd.DataFrame  # indexed by role: true, found, precision, recall, f1, coverage
    people: pd.DataFrame  # user_id, in_result, missed, extra, wholly_right
    places: pd.DataFrame  # the homes and work places found: user_id, place_id, role, confidence, right

    @property
    def wholly_right(self) -> float:
        """The share of people with every home and work place found, and none extra."""
        return float(self.people.wholly_right.mean())

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and the share of labels that are right, over bins of confidence."""
        rated = self.places.dropna(subset="confidence")
        bins = np.minimum(rated.confidence * CALIBRATION_BINS // 1, CALIBRATION_BINS - 1)
        gaps = (rated.confidence - rated.right).groupby(bins).sum().abs()
        return float(gaps.sum() / len(rated)) if len(rated) else np.nan


def evaluate(
    result: Result | str | Path, truth: pd.DataFrame | str | Path, *, within_m: float = WITHIN_M
) -> Evaluation:
    """Score a result, or its folder, against a truth table or file.

    The truth has `user_id`, `role`, and either `location_id` or `lat` and `lon`. With coordinates, a place is
    right if it lies `within_m` metres of a true one.
    """
    result = open_result(result)
    truth = truth if isinstance(truth, pd.DataFrame) else read_table(truth)
    return score(result.places, result.members, truth, users=result.users.user_id, within_m=within_m)


def score(
    places: pd.DataFrame,
    members: pd.DataFrame,
    truth: pd.DataFrame,
    *,
    users: pd.Series,
    within_m: float = WITHIN_M,
) -> Evaluation:
    """`evaluate` for any tool's answers about `users`, given as a result's `places` and `members` tables."""
    if not within_m > 0:
        raise MobilityError(f"The distance must be above 0 metres, not {within_m}.")
    truth = check_truth(truth, users=users, locations=members.location_id)
    people = pd.Index(truth.user_id.unique(), name="user_id")
    truth = truth[truth.role.isin(SCORED_ROLES)]
    truth = truth.filter(["user_id", "role", "true_place", "location_id", "tower", "share", "lat", "lon"])
    found = places[places.role.isin(SCORED_ROLES) & places.user_id.isin(people)].astype({"role": "str"})

    links = match(found, members, truth, within_m)
    found = found.reindex(columns=[*FOUND, "role", "confidence"]).reset_index(drop=True)
    found["right"] = _among(found, links, FOUND)
    true = truth.drop_duplicates("true_place")
    true = true.assign(
        right=true.true_place.isin(links.true_place), answered=_among(true, found, ["user_id", "role"])
    )
    return Evaluation(_per_role(found, true), _per_person(found, true, people, users), found)


def _among(rows: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> np.ndarray:
    return pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(others[key]))


def _per_role(found: pd.DataFrame, true: pd.DataFrame) -> pd.DataFrame:
    roles = pd.DataFrame(
        {
            "true": true.groupby("role").size(),
            "found": found.groupby("role").size(),
            "precision": found.groupby("role").right.mean(),
            "recall": true.groupby("role").right.mean(),
            "coverage": true.drop_duplicates(["user_id", "role"]).groupby("role").answered.mean(),
        },
        index=pd.Index(SCORED_ROLES, name="role"),
    )
    roles[["true", "found"]] = roles[["true", "found"]].fillna(0).astype(int)
    f1 = 2 * roles.precision * roles.recall / (roles.precision + roles.recall)
    roles.insert(4, "f1", f1.fillna(0).where(roles.true + roles.found > 0))
    return roles


def _per_person(found: pd.DataFrame, true: pd.DataFrame, people: pd.Index, users: pd.Series) -> pd.DataFrame:
    missed, extra = (
        rows.user_id[~rows.right].value_counts().reindex(people, fill_value=0) for rows in (true, found)
    )
    table = pd.DataFrame({"in_result": people.isin(users), "missed": missed, "extra": extra})
    return table.assign(wholly_right=table.in_result & (missed + extra == 0)).reset_index()
