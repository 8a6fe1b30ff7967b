"""Which of each person's places are home and work, how sure that is, and why."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.common.kinds import ROLES
from mobility.roles.evidence import evidence, notes
from mobility.roles.model import HOME, OTHER, WORK, Weights, fitted_weights, role_chances
from mobility.roles.moves import find_moves
from mobility.roles.rhythm import Rhythms, describe

FEWEST_DAYS = 1.25  # no role is given on less
NO_HOME_SEEN = 0.2  # how much rarer a trace without a home is than the model alone would think
SETTLED_SHARE = 0.2  # of the time, at one of the places with a role
PATCHY_DOUBT = 0.03  # on real, patchy stops the model is surer than held-out labels bear out
DOUBTFUL = 0.45  # the most confidence in a home that was never seen after dark


@dataclass(frozen=True)
class Roles:
    places: pd.DataFrame  # role, confidence, evidence, role_from, role_until
    people: pd.DataFrame  # home, work (the main place's number, or -1), note (why one is missing)
    moves: pd.DataFrame  # person, role, from_place, to_place, date


def assign_roles(
    people: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame, *, weights: Weights | None = None
) -> Roles:
    """Judge each person's places from that person's stays alone."""
    rhythms = describe(people, places, stays)
    candidates = rhythms.candidates
    too_short = rhythms.days_watched < FEWEST_DAYS
    chosen, chance = _choose(rhythms, role_chances(candidates, weights or fitted_weights()), too_short)

    role, confidence = np.full(len(places), OTHER), np.ones(len(places))
    role[candidates.index], confidence[candidates.index] = chosen, chance
    # A short trace may not be typical: two days allow 0.25, a week 0.8, three weeks 0.97.
    ceiling = rhythms.days_watched**2 / (rhythms.days_watched**2 + 12)
    labelled = candidates.assign(role=chosen)[chosen != OTHER]
    seen = people[["first_seen", "last_seen"]].to_numpy()[labelled["person"]].T
    labelled[["start", "end"]] = np.clip(labelled[["start", "end"]].to_numpy().T, *seen).T

    home = _main_places(labelled[labelled["role"] == HOME], "bedside_days", len(people))
    work = _main_places(labelled[labelled["role"] == WORK], "hours", len(people))
    return Roles(
        pd.DataFrame(
            {
                "role": pd.Categorical.from_codes(role, ROLES),
                "confidence": np.minimum(confidence, ceiling[places["person"]]),
                "evidence": evidence(labelled),
                "role_from": labelled["start"].astype("datetime64[s]"),
                "role_until": labelled["end"].astype("datetime64[s]"),
            },
            places.index,
        ),
        pd.DataFrame({"home": home, "work": work, "note": notes(people, rhythms, too_short, home, work)}),
        find_moves(labelled),
    )


def _choose(rhythms: Rhythms, chances: np.ndarray, too_short: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's role, and the probability that it is right."""
    candidates = rhythms.candidates
    person = candidates["person"].to_numpy()
    chances = _given_that_people_have_homes(chances, person)
    role = chances.argmax(axis=1)
    # The model compares a person's places with each other, which means nothing if none of them stands out.
    settled = np.isin(person, person[(role != OTHER) & (candidates["share"].to_numpy() >= SETTLED_SHARE)])
    role[too_short[person] | ~settled] = OTHER

    # Seen by day alone, an office looks like a home, unless weekends are spent here and work is elsewhere.
    in_doubt = (role == HOME) & ~rhythms.seen_after_dark[person]
    works = np.isin(person, person[role == WORK])
    role[in_doubt & ~(works & (candidates["weekend_days"].to_numpy() > 0))] = OTHER
    chance = chances[np.arange(len(role)), role] * (1 - PATCHY_DOUBT * candidates["patchiness"].to_numpy())
    return role, np.where(in_doubt, np.minimum(chance, DOUBTFUL), chance)


def _given_that_people_have_homes(chances: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The model judges places one by one. Discount the case in which none of a person's is a home."""
    home = chances[:, [HOME]].clip(max=1 - 1e-9)
    homeless = np.exp(np.bincount(person, np.log1p(-home[:, 0])))[person, None]
    raised = home / (1 - (1 - NO_HOME_SEEN) * homeless)
    return np.where(np.arange(len(ROLES)) == HOME, raised, chances * (1 - raised) / (1 - home))


def _main_places(labelled: pd.DataFrame, by: str, people: int) -> np.ndarray:
    """Each person's place that is highest `by` a column, or of two that tie the later one; else -1."""
    labelled = labelled.sort_values([by, "end"])
    main = np.full(people, -1, np.int32)
    main[labelled["person"].to_numpy()] = labelled.index
    return main
