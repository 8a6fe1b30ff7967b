"""The stages in order: load, regroup by person, survey towers, analyse each batch and the cohort, store."""

import weakref
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from os import PathLike
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any

import pandas as pd

from mobility import __version__
from mobility.analysis import analyse_people
from mobility.cleaning.clocks import study_start
from mobility.cleaning.records import clean
from mobility.cleaning.renumbering import find_renumbered, tower_use
from mobility.cleaning.zones import check_zone, localise
from mobility.cohort.profiles import Profile, profile_batch
from mobility.cohort.stages import analyse_cohort
from mobility.features.spaces import check_space
from mobility.loaders import open_inputs
from mobility.partition import Batch, Loaded, gather, plan_batches, read_spill, scatter
from mobility.runner import Progress, start_runner
from mobility.settings import Settings
from mobility.store import Draft, Result, drafting, open_result
from mobility.summary import BatchCounts, count_batch, total_counts
from mobility.tables import result_tables

Input = str | PathLike[str] | pd.DataFrame


def etl(
    inputs: Input | Sequence[Input],
    out: str | PathLike[str],
    *,
    tz: str | None = None,
    towers: Input | None = None,
    columns: Mapping[str, str] | None = None,
    top_n: int | None = None,
    k: int | None = None,
    space: str = "auto",
    method: str = "kmeans",
    scheduler: str | None = None,
    batch_rows: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Find everyone's places, stays and roles, and write them to the result folder `out`.

    `inputs` are files, folders or DataFrames. The other options are those of `mobility etl`.
    """
    settings = Settings(tz=tz, top_n=top_n, k=k, space=space, method=method)
    check_zone(tz)
    opened = open_inputs(
        [inputs] if isinstance(inputs, str | PathLike | pd.DataFrame) else inputs,
        columns=columns,
        towers=towers,
    )
    with drafting(Path(out)) as draft, start_runner(scheduler, draft.folder, progress) as runner:
        loaded = Loaded.join(runner.map("Reading", partial(scatter, folder=draft.scratch), opened.sources))
        loaded.check_not_empty()
        check_space(space, loaded.columns)

        start = study_start(loaded.rows_per_day)
        with_areas = [spill.path for spill in loaded.spills if {"area", "cell"} <= set(spill.columns)]
        renumbered = find_renumbered(
            runner.map("Surveying towers", partial(_survey, start=start), with_areas), start
        )

        batches = plan_batches(loaded, batch_rows)
        names = loaded.side_tables.get("tower_names")
        work = partial(
            _analyse_batch, start=start, renumbered=renumbered, names=names, settings=settings, draft=draft
        )
        counts, profiles = zip(*runner.map("Finding places", work, batches), strict=True)
        cohort = analyse_cohort(profiles, loaded.side_tables.get("attributes"), runner, draft)

        for name, table in (loaded.side_tables | {"renumbered": renumbered} | cohort).items():
            draft.write_table(name, table)
        draft.write_manifest(
            [batch.first_user for batch in batches],
            mobility_version=__version__,
            simulated=opened.simulated,
            inputs=opened.files,
            settings=asdict(settings) | {"columns": dict(columns or {}), "towers": _name_of(towers)},
            **total_counts(loaded, counts, renumbered),
        )
    return open_result(out)


def analyse(inputs: Input | Sequence[Input], **options: Any) -> Result:
    """`etl` without a folder to keep: the files are removed when the result is no longer used."""
    folder = Path(mkdtemp(prefix="mobility-"))
    try:
        result = etl(inputs, folder, **options)
    except BaseException:
        rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(result, rmtree, folder, ignore_errors=True)
    return result


def _survey(spill: Path, start: int) -> pd.DataFrame:
    return tower_use(read_spill(spill), start)


def _analyse_batch(
    batch: Batch,
    start: int,
    renumbered: pd.DataFrame,
    names: pd.DataFrame | None,
    settings: Settings,
    draft: Draft,
) -> tuple[BatchCounts, Profile]:
    records, dropped = clean(localise(gather(batch), settings.tz), batch.listed_users, start)
    analysis = analyse_people(records, renumbered, settings)
    draft.write_part(batch.number, result_tables(analysis))
    profile = profile_batch(analysis, renumbered, names, draft.scratch, batch.number)
    return count_batch(analysis, dropped), profile


def _name_of(towers: Input | None) -> str | None:
    return None if towers is None else "DataFrame" if isinstance(towers, pd.DataFrame) else str(towers)
