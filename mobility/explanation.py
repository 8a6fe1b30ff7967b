"""Analyse one person of a result again, showing every stage, with the same or other settings."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.analysis import Analysis, analyse_people
from mobility.cleaning.records import clean
from mobility.errors import MobilityError
from mobility.features.spaces import check_space
from mobility.rows import ROW_SCHEMA
from mobility.settings import Settings
from mobility.store import Result
from mobility.tables import result_tables


@dataclass(frozen=True)
class Explanation:
    settings: Settings
    tables: dict[str, pd.DataFrame]  # as in a result, for this person alone
    sample: pd.DataFrame  # the top N, by rank: location_id, hours, pc1, pc2, cluster (-1 for an outlier)
    variance: list[float]  # the share on each principal component
    curve: pd.DataFrame  # k, score; higher is better
    k: int  # 0 where nothing was clustered, as with stops that already name their places


def explain(result: Result, user: str, **changes: Any) -> Explanation:
    """`changes` may set `top_n`, `k`, `space` and `method`. Without any, the tables equal the stored ones."""
    stored = {field.name: result.manifest["settings"][field.name] for field in fields(Settings)}
    settings = replace(Settings(**stored), **changes)
    rows = _rows_of(result, str(user))
    check_space(settings.space, {name for name in rows.column_names if rows[name].null_count < len(rows)})
    records, _ = clean(rows, [], study_start=None)
    analysis = analyse_people(records, result.table("renumbered"), settings)
    tables = {name: _plain(table) for name, table in result_tables(analysis).items()}
    return Explanation(settings, tables, *_stages(analysis, tables["locations"]))


def _rows_of(result: Result, user: str) -> pa.Table:
    records = result.table("records", user)
    if records.empty:
        raise MobilityError(f"The result has no records of a person {user!r}.")
    rows = pd.concat([records, result.table("power", user).rename(columns={"on": "power"})])
    for name in ("utc_offset", "end_utc_offset"):
        rows[name] = rows[name].dt.total_seconds()
    rows = rows.astype({"user_id": "category", "location_id": "category"})
    return pa.table(
        {
            field.name: pa.array(rows[field.name]).cast(field.type)
            for field in ROW_SCHEMA
            if field.name in rows
        }
    )


def _plain(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas()
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))


def _stages(
    analysis: Analysis, locations: pd.DataFrame
) -> tuple[pd.DataFrame, list[float], pd.DataFrame, int]:
    by_rank = locations.sort_values("hours", ascending=False).groupby("rank")
    sample = by_rank.agg(location_id=("location_id", "first"), hours=("hours", "sum")).reset_index(drop=True)
    if not analysis.grouping.steps:
        return sample.assign(pc1=0.0, pc2=0.0, cluster=-1), [], pd.DataFrame(columns=["k", "score"]), 0
    (step,) = analysis.grouping.steps
    real = step.stack.real[0]
    sample = sample.assign(
        pc1=step.scores[0, real, 0], pc2=step.scores[0, real, 1], cluster=step.labels[0, real]
    )
    curve = pd.DataFrame({"k": np.arange(len(real)) + 1, "score": step.curve[0]}).dropna()
    return sample, step.explained[0, : real.sum()].tolist(), curve, int(step.k[0])
