"""Refit the role model, and print its figures on people that the weights were not fitted on.

    python benchmarks/fit_roles.py [--write]

It learns from the real labelled stops, from simulated people as the pipeline sees them, and from the
rough routines of routines.py. `--write` replaces the package's weights.json.
"""

import argparse
import json
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from harness import LABELLED_STOPS, need, print_table, say
from routines import draw_routines
from scipy.optimize import minimize

import mobility
from mobility.analysis.from_tables import to_diaries
from mobility.common.kinds import ROLES
from mobility.evaluation import Evaluation, score
from mobility.roles import assign_roles
from mobility.roles.model import QUESTIONS, WEIGHTS_FILE, Weights, chance, combine
from mobility.roles.rhythm import describe

FOLDS = 5
FITTING_SEED = 10**9  # beyond the seeds that benchmarks draw for held-out people
MISLABELLED = 0.0004  # limits the pull of a label that the trace contradicts
REAL_WEIGHT = 9  # a real person counts as this many made-up ones
SHRINKING, SMOOTHING = 0.25, 1.0  # penalties on a curve's steps, and on their differences

# Where each feature's curve may bend.
FRACTIONS = [0, 0.25, 0.5, 0.75, 1]
KNOTS = {
    "arrivals": [0.01, 0.03, 0.1, 0.25, 0.5],
    "base_days": [0, 3, 10, 25, 80],
    "days": [1, 3, 8, 20, 50, 150],
    "half_day_later": [0, 0.03, 0.1, 0.25, 0.5, 0.9],
    "hours_later": [0, 0.1, 0.25, 0.45, 0.7],
    "patchiness": [0.3, 0.5, 0.7, 0.9],
    "period_days": [3, 7, 14, 28, 60, 150],
    "trips": [1, 2, 4, 9, 20],
    "round_the_clock": [0.1, 0.2, 0.4, 0.8, 1.6, 3],
    "share": [0.015, 0.03, 0.06, 0.12, 0.25, 0.6],
    "soon_gone": [0.5, 0.65, 0.75, 0.85, 0.95],
    "trace_days": [5, 10, 21, 50, 150],
    "waking": [0.6, 0.9, 1.1, 1.4, 2],
    "weekend": [0, 0.5, 1, 1.5, 2.5],
    "whole_share": [0.01, 0.025, 0.06, 0.15, 0.35, 0.7],
}
# The features that speak for a yes, against it, or either way. Holding a curve to its direction keeps
# the model sensible on lives unlike any that it was fitted on.
DIRECTIONS = {
    "lived_in": {
        "for": "as_base half_day_later late morning weekend days away_from_base",
        "against": "in_office_hours same_hours then_to_base waking",
        "either": "night patchiness",
    },
    "home_if_lived_in": {
        "for": "whole_share period_days trips base_days arrivals bedside",
        "against": "trace_days",
        "either": "patchiness",
    },
    "work_if_gone_to": {
        "for": "days hours_later share whole_share period_share daytime_lead",
        "against": "weekend round_the_clock away_from_base waking soon_gone",
        "either": "patchiness",
    },
}
BOUNDS = {"for": (0, None), "against": (None, 0), "either": (None, None)}


@dataclass
class Sample:
    """The tables that the role model reads, and the truth about them."""

    people: pd.DataFrame  # with user_id
    places: pd.DataFrame  # with user_id and place_id
    stays: pd.DataFrame
    members: pd.DataFrame
    truth: pd.DataFrame
    weight: float = 1

    @classmethod
    def analyse(cls, records: pd.DataFrame | Path, truth: pd.DataFrame, weight: float = 1) -> "Sample":
        result = mobility.analyse(records)
        people, places, stays = to_diaries(result.users, result.places, result.stays)
        people["user_id"], places["user_id"] = result.users["user_id"], result.places["user_id"]
        places["hours"] = result.places["hours"]
        return cls(people, places, stays, result.members, truth, weight)

    def score(self, answers: pd.DataFrame) -> Evaluation:
        return score(self.places.assign(**answers), self.members, self.truth, users=self.people["user_id"])

    def answers(self, weights: Weights) -> pd.DataFrame:
        return assign_roles(self.people, self.places, self.stays, weights=weights).places[
            ["role", "confidence"]
        ]

    @cached_property
    def examples(self) -> pd.DataFrame:
        """The features of each candidate place, with its true role and its weight."""
        candidates = describe(self.people, self.places, self.stays).candidates
        role = np.full(len(self.places), ROLES.index("other"))
        for code in (1, 0):
            as_if = self.score(pd.DataFrame({"role": ROLES[code]}, self.places.index))
            role[self.places.merge(as_if.places, "left", on=["user_id", "place_id"])["right"].eq(True)] = code
        return candidates.assign(role=role[candidates.index], weight=self.weight)


def real_stops() -> Sample:
    truth = pd.read_csv(need(LABELLED_STOPS / "labels.csv"))
    return Sample.analyse(LABELLED_STOPS / "stops.parquet", truth, REAL_WEIGHT)


def simulated(kind: str, people: int, days: int, seed: int) -> Sample:
    simulation = mobility.simulate(people=people, days=days, seed=seed, kind=kind)
    return Sample.analyse(simulation.records, simulation.truth)


def routines(count: int, seed: int) -> Sample:
    people, places, stays = draw_routines(count, seed=seed)
    people["user_id"] = people.index.astype("str")
    places = places.assign(user_id=places["person"].astype("str"), place_id=places.index)
    members = places.assign(location_id=places.index.astype("str"), hours=1.0)
    return Sample(people, places, stays, members, members[["user_id", "location_id", "role"]])


def made_up(seed: int) -> dict[str, Sample]:
    say("Simulating people and finding their places")
    return {
        "Simulated tower logs": simulated("towers", 450, 84, seed),
        "Simulated tower logs, 3 weeks": simulated("towers", 150, 21, seed + 1),
        "Simulated calls": simulated("calls", 1200, 84, seed + 2),
        "Simulated GPS, 6 weeks": simulated("gps", 90, 42, seed + 3),
        "Rough routines": routines(6000, seed),
    }


class Curves:
    """One question's curves as a linear model: a bias, then the step from each knot to the next."""

    def __init__(self, question: str, examples: pd.DataFrame) -> None:
        directions = {name: way for way, names in DIRECTIONS[question].items() for name in names.split()}
        self.knots = {name: KNOTS.get(name, FRACTIONS) for name in directions}
        steps = [(name, pair) for name, knots in self.knots.items() for pair in pairwise(knots)]
        self.feature = np.array(["bias", *(name for name, _ in steps)])
        self.bounds = [BOUNDS[directions.get(name, "either")] for name in self.feature]
        ramps = np.column_stack([np.interp(examples[name], pair, [0, 1]) for name, pair in steps])
        self.means = ramps.mean(axis=0)  # centring speeds up the search
        self.columns = np.column_stack([np.ones(len(ramps)), ramps - self.means])
        unit = np.eye(len(self.feature))
        bends = np.diff(unit, axis=0)[self.feature[1:] == self.feature[:-1]]
        self.penalty = SHRINKING * unit[1:].T @ unit[1:] + SMOOTHING * bends.T @ bends

    def as_data(self, steps: np.ndarray) -> dict[str, object]:
        curves = {
            name: {"at": knots, "adds": np.r_[0, steps[self.feature == name].cumsum()].round(2).tolist()}
            for name, knots in self.knots.items()
        }
        return {"bias": round(steps[0] - steps[1:] @ self.means, 2), "curves": curves}


def fit(samples: Iterable[pd.DataFrame]) -> Weights:
    """The most likely curves. Nobody labelled "lived in": it is inferred along with the rest."""
    examples = pd.concat(samples)
    questions = [Curves(question, examples) for question in QUESTIONS]
    splits = np.cumsum([len(curves.feature) for curves in questions])
    is_home, is_work, is_other = truth = np.eye(len(ROLES))[:, examples["role"]]
    weight = examples["weight"].to_numpy()

    def loss_and_gradient(all_steps: np.ndarray) -> tuple[float, np.ndarray]:
        parts = list(zip(questions, np.split(all_steps, splits[:-1]), strict=True))
        lived_in, home, work = answers = [chance(curves.columns @ steps) for curves, steps in parts]
        likelihood = (combine(*answers).T * truth).sum(axis=0) + MISLABELLED
        slopes = (
            is_home * home - is_work * work + is_other * (work - home),
            lived_in * (is_home - is_other),
            (1 - lived_in) * (is_work - is_other),
        )
        loss = sum(steps @ curves.penalty @ steps / 2 for curves, steps in parts) - weight @ np.log(
            likelihood
        )
        gradient = [
            curves.penalty @ steps - (weight * slope * yes * (1 - yes) / likelihood) @ curves.columns
            for (curves, steps), slope, yes in zip(parts, slopes, answers, strict=True)
        ]
        return loss, np.concatenate(gradient)

    bounds = [bound for curves in questions for bound in curves.bounds]
    best = minimize(loss_and_gradient, np.zeros(splits[-1]), jac=True, bounds=bounds, tol=1e-7).x
    return dict(zip(QUESTIONS, map(Curves.as_data, questions, np.split(best, splits[:-1])), strict=True))


def held_out_answers(real: Sample, others: list[pd.DataFrame]) -> pd.DataFrame:
    """Each real person's roles, by weights fitted without that person."""
    fold = np.random.default_rng(0).permutation(len(real.people)) % FOLDS
    answers = []
    for held_out in range(FOLDS):
        say(f"Fitting without fold {held_out + 1} of {FOLDS}")
        weights = fit([real.examples[fold[real.examples["person"]] != held_out], *others])
        answers.append(real.answers(weights)[fold[real.places["person"]] == held_out])
    return pd.concat(answers).sort_index()


def cross_validate() -> pd.DataFrame:
    """The held-out `role` and `confidence` for each `user_id` and `location_id` of the labelled stops."""
    real = real_stops()
    answers = held_out_answers(real, [sample.examples for sample in made_up(FITTING_SEED).values()])
    places = real.places.assign(**answers).merge(real.members, on=["user_id", "place_id"])
    return places[["user_id", "location_id", "role", "confidence"]]


def write(weights: Weights) -> None:
    """As JSON with a curve on each line."""
    text = re.sub(
        r'{\s+"at"[^}]+}', lambda curve: json.dumps(json.loads(curve[0])), json.dumps(weights, indent=2)
    )
    WEIGHTS_FILE.write_text(text + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="of the held-out people")
    options = parser.parse_args()

    real, others = real_stops(), [sample.examples for sample in made_up(FITTING_SEED).values()]
    weights = fit([real.examples, *others])
    if options.write:
        write(weights)
    scores = {"Real labelled stops, cross-validated": real.score(held_out_answers(real, others))}
    scores |= {name: sample.score(sample.answers(weights)) for name, sample in made_up(options.seed).items()}
    print_table(
        [
            f"Held-out people (seed {options.seed})",
            "People",
            "F1 home",
            "F1 work",
            "Wholly right",
            "Calibration error",
        ],
        [
            [
                name,
                len(it.people),
                *(f"{x:.3f}" for x in (*it.roles["f1"], it.wholly_right, it.calibration_error)),
            ]
            for name, it in scores.items()
        ],
    )


if __name__ == "__main__":
    main()
