"""Which of each person's places are home and work, how sure that is, and why."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.common.kinds import ROLES
from mobility.roles.evidence import evidence, notes
from mobility.roles.model import HOME, OTHER, WORK, Weights, fitted_weights, look_twice
from mobility.roles.moves import find_moves
from mobility.roles.review import reasons_to_review
from mobility.roles.rhythm import Rhythms, describe

MIN_DAYS_WATCHED = 1.25  # no role is given on less
DOUBTFUL = 0.45  # the most confidence in a home that was never seen after dark
MIN_NIGHTS_TO_OVERRULE, MAX_WORK_NIGHT_SHARE = 5, 0.9


@dataclass(frozen=True)
class Roles:
    places: pd.DataFrame  # role, confidence, evidence, role_from, role_until
    people: pd.DataFrame  # home, work (the main place's number, or -1), note (why one is missing), review
    moves: pd.DataFrame  # person, role, from_place, to_place, date


def assign_roles(
    people: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame, *, weights: Weights | None = None
) -> Roles:
    """Judge each person's places from that person's stays alone."""
    rhythms = describe(people, places, stays)
    candidates, chances = look_twice(rhythms, weights or fitted_weights())
    too_short = rhythms.days_watched < MIN_DAYS_WATCHED
    chosen, chance = _choose(candidates, chances, rhythms, too_short)

    role, confidence = np.full(len(places), OTHER), np.ones(len(places))
    role[candidates.index], confidence[candidates.index] = chosen, chance
    # A short trace may not be typical: two days allow 0.25, a week 0.8, three weeks 0.97.
    ceiling = rhythms.days_watched**2 / (rhythms.days_watched**2 + 12)
    confidence = np.minimum(confidence, ceiling[places["person"]])
    judged = candidates.assign(role=chosen, chance=chance, confidence=confidence[candidates.index])
    labelled = judged[chosen != OTHER]
    seen = people[["first_seen", "last_seen"]].to_numpy()[labelled["person"]].T
    labelled[["start", "end"]] = np.clip(labelled[["start", "end"]].to_numpy().T, *seen).T

    home = _main_places(labelled[labelled["role"] == HOME], "sleeps", len(people))
    work = _main_places(labelled[labelled["role"] == WORK], "hours", len(people))
    return Roles(
        pd.DataFrame(
            {
                "role": pd.Categorical.from_codes(role, ROLES),
                "confidence": confidence,
                "evidence": evidence(labelled),
                "role_from": labelled["start"].astype("datetime64[s]"),
                "role_until": labelled["end"].astype("datetime64[s]"),
            },
            places.index,
        ),
        pd.DataFrame(
            {
                "home": home,
                "work": work,
                "note": notes(people, rhythms, too_short, home, work),
                "review": reasons_to_review(people, judged, rhythms, home, work),
            }
        ),
        find_moves(labelled),
    )


def _choose(
    candidates: pd.DataFrame, chances: np.ndarray, rhythms: Rhythms, too_short: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's role, and the probability that it is right."""
    person, nights, nights_seen = (
        candidates[name].to_numpy() for name in ("person", "nights", "nights_seen")
    )
    role = chances.argmax(axis=1)
    role[too_short[person]] = OTHER

    # Whatever the model thinks, nobody lives where they never sleep, or works where they spend every night.
    overruled = (role == HOME) & (candidates["sleeps"].to_numpy() == 0)
    overruled |= (role == WORK) & (nights > MAX_WORK_NIGHT_SHARE * (candidates["period_days"].to_numpy() + 1))
    role[overruled & (nights_seen >= MIN_NIGHTS_TO_OVERRULE)] = OTHER

    # Seen by day alone, an office looks like a home, unless weekends are spent here and work is elsewhere.
    in_doubt = (role == HOME) & ~rhythms.seen_after_dark[person]
    works = np.isin(person, person[role == WORK])
    role[in_doubt & ~(works & (candidates["weekend_days"].to_numpy() > 0))] = OTHER
    chance = chances[np.arange(len(role)), role]
    return role, np.where(in_doubt, np.minimum(chance, DOUBTFUL), chance)


def _main_places(labelled: pd.DataFrame, by: str, people: int) -> np.ndarray:
    """Each person's place that is highest `by` a column, or of two that tie the later one; else -1."""
    labelled = labelled.sort_values([by, "end"])
    main = np.full(people, -1, np.int32)
    main[labelled["person"].to_numpy()] = labelled.index
    return main
