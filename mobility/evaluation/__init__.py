"""How a result compares with known answers."""

from mobility.evaluation.scores import Evaluation, evaluate, score
from mobility.evaluation.study import study_agreement

__all__ = ["Evaluation", "evaluate", "score", "study_agreement"]
