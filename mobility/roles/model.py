"""The role model: three yes-or-no questions, each answered by a sum of curves over the rhythm.

Is the place lived in, rather than gone to? If so, is it a home, rather than a holiday? If not, is it a
job, rather than an errand? benchmarks/fit_roles.py fits the curves and writes weights.json.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mobility.common.kinds import ROLES

# By question: a `bias`, and `curves` that give the log-odds that each feature `adds` `at` some values.
Weights = dict[str, dict[str, Any]]
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
QUESTIONS = ("lived_in", "home_if_lived_in", "work_if_gone_to")
HOME, WORK, OTHER = range(len(ROLES))


@cache
def fitted_weights() -> Weights:
    return json.loads(WEIGHTS_FILE.read_bytes())


def role_chances(features: pd.DataFrame, weights: Weights) -> np.ndarray:
    """A row per place: the probabilities of home, work and other."""
    return combine(*(chance(_log_odds(features, **weights[question])) for question in QUESTIONS))


def combine(lived_in: np.ndarray, home: np.ndarray, work: np.ndarray) -> np.ndarray:
    gone_to = 1 - lived_in
    return np.column_stack([lived_in * home, gone_to * work, lived_in * (1 - home) + gone_to * (1 - work)])


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


def _log_odds(features: pd.DataFrame, bias: float, curves: dict[str, dict[str, list[float]]]) -> np.ndarray:
    terms = (np.interp(features[name], curve["at"], curve["adds"]) for name, curve in curves.items())
    return sum(terms, np.full(len(features), bias))
