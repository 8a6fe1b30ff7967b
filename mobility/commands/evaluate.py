from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from mobility.common.errors import MobilityError

if TYPE_CHECKING:
    import pandas as pd

    from mobility.evaluation import Evaluation

STUDY_LABELS = {
    "home_ids": "Our home holds a tower of home_ids",
    "named_home": "Our home holds a tower that the person named as home",
    "named_work": "Our work place holds a tower that the person named as work",
}
MOST_LISTED = 10


def evaluate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A result folder, as written by etl.")],
    truth: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table of user_id, role, and location_id or lat and lon. Optional for Reality Mining.",
        ),
    ] = None,
    within: Annotated[
        float,
        Option(
            metavar="METRES", help="If the truth has coordinates: a place this near to a true one is right."
        ),
    ] = 250,
) -> None:
    """Score a result's homes and work places against known ones."""
    from mobility import evaluation
    from mobility.results.result import open_result

    result = open_result(folder)
    agreement = evaluation.study_agreement(result)
    if truth is None and agreement.empty:
        raise MobilityError(f"{folder} holds no labels from the Reality Mining study. Give --truth FILE.")
    sections = [_describe_scores(evaluation.evaluate(result, truth, within_m=within))] if truth else []
    if not agreement.empty:
        sections.append(_describe_agreement(agreement))
    echo("\n\n".join(sections))


def _describe_scores(scores: Evaluation) -> str:
    people = scores.people
    table = scores.roles.rename(columns={"f1": "F1"}).rename_axis(None)
    lines = [
        table.to_string(float_format="{:.3f}".format, na_rep="-", col_space=7),
        "",
        f"People wholly right: {_count(people.wholly_right)}",
    ]
    if scores.places.confidence.notna().any():
        lines.append(f"Calibration error of the confidence: {scores.calibration_error:.3f}")
    for label, ids in (
        ("With a place missed or extra", people.user_id[people.in_result & ~people.wholly_right]),
        ("In the truth but not in the result, and counted as wrong", people.user_id[~people.in_result]),
    ):
        if len(ids):
            more = f" and {len(ids) - MOST_LISTED:,} more" if len(ids) > MOST_LISTED else ""
            lines.append(f"{label}: {', '.join(map(repr, ids.head(MOST_LISTED)))}{more}")
    return "\n".join(lines)


def _describe_agreement(agreement: pd.DataFrame) -> str:
    lines = ["Agreement with the study's own labels, which are not ground truth:"]
    for column, label in STUDY_LABELS.items():
        if agreement[column].notna().any():
            lines.append(f"  {label}: {_count(agreement[column].dropna())}")
    if hours := agreement.hours_compared.sum():
        agreed = (agreement.hours_agreement * agreement.hours_compared).sum()
        lines.append(f"  Hours with the same role as in data_mat: {agreed / hours:.1%} of {hours:,}")
    return "\n".join(lines)


def _count(flags: pd.Series) -> str:
    return f"{flags.sum():,} of {len(flags):,} ({flags.mean():.1%})"
