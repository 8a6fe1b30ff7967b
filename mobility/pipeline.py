"""The stages in order: load, regroup by person, survey towers, analyse batches and the cohort, store."""

import weakref
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any, TypeAlias

import pandas as pd

from mobility.analysis import analyse_people
from mobility.cleaning.clocks import study_start
from mobility.cleaning.records import clean
from mobility.cleaning.renumbering import find_renumbered, tower_use
from mobility.cleaning.zones import check_zone, localise
from mobility.cohort.profiles import Profile, profile_batch
from mobility.cohort.stages import analyse_cohort
from mobility.features.spaces import check_space
from mobility.loaders import input_paths, open_inputs
from mobility.partition import Batch, Loaded, gather, plan_batches, scatter
from mobility.runner import Progress, start_runner
from mobility.settings import Settings, check_count
from mobility.store import Draft, Result, check_inputs_survive, drafting, open_result
from mobility.summary import BatchCounts, count_batch, total_counts
from mobility.tables import result_tables

Input: TypeAlias = str | PathLike[str] | pd.DataFrame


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
    check_count("batch-rows", batch_rows)
    given = [inputs] if isinstance(inputs, str | PathLike | pd.DataFrame) else list(inputs)
    check_inputs_survive(Path(out), input_paths(given, towers))
    opened = open_inputs(given, columns=columns, towers=towers)

    with drafting(Path(out)) as draft, start_runner(scheduler, draft.folder, progress) as runner:
        loaded = Loaded.join(runner.map("Reading", partial(scatter, folder=draft.scratch), opened.sources))
        loaded.check_not_empty()
        check_space(space, loaded.columns)

        start = study_start(loaded.rows_per_day)
        uses = runner.map(
            "Surveying towers", partial(tower_use, study_start=start), loaded.paths_with("area")
        )
        renumbered = find_renumbered(uses, start)

        batches = plan_batches(loaded, batch_rows)
        job = _Job(settings, start, renumbered, loaded.side_tables.get("tower_names"), draft)
        counts, profiles = zip(*runner.map("Finding places", job.run, batches), strict=True)
        cohort = analyse_cohort(profiles, loaded.side_tables.get("attributes"), runner, draft)

        for name, table in (loaded.side_tables | {"renumbered": renumbered} | cohort).items():
            draft.write_table(name, table)
        draft.write_manifest(
            [batch.first_user for batch in batches],
            simulated=opened.simulated,
            arguments=[_name_of(each) for each in given],
            inputs=opened.files,
            settings=asdict(settings) | {"columns": dict(columns or {}), "towers": _name_of(towers)},
            **total_counts(loaded, counts, renumbered),
        )
    return open_result(out)


@dataclass(frozen=True)
class _Job:
    """All that a thread or a Dask worker needs besides its batch of whole people."""

    settings: Settings
    study_start: int
    renumbered: pd.DataFrame
    tower_names: pd.DataFrame | None
    draft: Draft

    def run(self, batch: Batch) -> tuple[BatchCounts, Profile]:
        records, dropped = clean(
            localise(gather(batch), self.settings.tz), batch.listed_users, self.study_start
        )
        analysis = analyse_people(records, self.renumbered, self.settings)
        self.draft.write_part(batch.number, result_tables(analysis))
        profile = profile_batch(analysis, self.renumbered, self.tower_names, self.draft.scratch, batch.number)
        return count_batch(analysis, dropped), profile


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


def _name_of(given: Input | None) -> str | None:
    return None if given is None else "DataFrame" if isinstance(given, pd.DataFrame) else str(given)
