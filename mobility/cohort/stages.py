"""The cohort's stages in order: fit on a sample, settle the segments on everyone, enrol everyone, count."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.arrays import same_as_previous
from mobility.clustering import run_lloyd
from mobility.cohort.areas import find_areas
from mobility.cohort.classic import classic_plot
from mobility.cohort.days import component_table, day_type_table, find_routine
from mobility.cohort.groups import choice_table, group_tables, with_attributes
from mobility.cohort.membership import busiest_sites, enrol, locate, segment_sums, usage_of
from mobility.cohort.profiles import Notes, Profile, coverage_table
from mobility.cohort.segments import find_space, first_centres
from mobility.runner import Runner
from mobility.store import Draft

# About how many people (or days) each part is fitted on, where there are more.
PEOPLE_FOR_AREAS = 100_000
PEOPLE_FOR_SEGMENTS = 1000
PEOPLE_FOR_CLASSIC_PLOT = 200
DAYS_FOR_ROUTINE = 1000
SETTLED = 1e-3


def analyse_cohort(
    profiles: Sequence[Profile], attributes: pd.DataFrame | None, runner: Runner, draft: Draft
) -> dict[str, pd.DataFrame]:
    """Write the tables that have rows per person, and return the others."""
    batches = [profile.notes for profile in profiles]
    people, days = sum(notes.people for notes in batches), sum(notes.days for notes in batches)
    samples = runner.map("Sampling the cohort", partial(_sample, people=people, days=days), batches)
    sites, towers, some_days = (pa.concat_tables(parts) for parts in zip(*samples, strict=True))
    sites = _renumber_people(sites)

    areas, leaders = find_areas(sites)
    places = busiest_sites(sites)
    space = find_space(usage_of(places, areas.of(places)))
    few = places.filter(places["lot"].to_numpy() < PEOPLE_FOR_SEGMENTS / people)
    centres, segment_choice = first_centres(space.points(usage_of(few, areas.of(few)))[1])
    runner.map("Finding shared areas", partial(locate, areas=areas, space=space), batches)
    if len(centres):
        centres = run_lloyd(
            lambda at: runner.map("Finding segments", partial(segment_sums, centres=at), batches),
            centres,
            tolerance=SETTLED,
        )

    routine = find_routine(some_days["roles"].to_numpy())
    known = with_attributes(attributes)
    described = pa.array(known["user_id"], pa.string())
    work = partial(enrol, space=space, centres=centres, routine=routine, described=described, draft=draft)
    tallies = runner.map("Describing the cohort", work, batches)

    classic, choices = classic_plot(towers)
    return group_tables(tallies, leaders, known) | {
        "day_types": day_type_table(routine, np.sum([tally.days for tally in tallies], axis=0)),
        "routine_components": component_table(routine),
        "classic_towers": classic,
        "cohort_k": choice_table({"segments": segment_choice, "day types": routine.choice} | choices),
        "coverage": coverage_table(profiles),
    }


def _sample(notes: Notes, people: int, days: int) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Rows chosen by a hash of the person, so that the sample is the same however the batches are cut."""
    hashes = notes.read("people")["hash"].to_numpy()
    sites, towers, typed = (notes.read(name) for name in ("sites", "towers", "days"))
    of_site, of_tower, of_day = (hashes[table["person"].to_numpy()] for table in (sites, towers, typed))
    lot = _lot(of_site)
    sites = sites.append_column("hash", [of_site]).append_column("lot", [lot])
    of_day = pd.util.hash_array(of_day + typed["day"].to_numpy().view(np.uint64))
    return (
        sites.filter(lot < PEOPLE_FOR_AREAS / people),
        towers.filter(_lot(of_tower) < PEOPLE_FOR_CLASSIC_PLOT / people),
        typed.filter(_lot(of_day) * days < DAYS_FOR_ROUTINE),
    )


def _lot(hashes: np.ndarray) -> np.ndarray:
    """Spread evenly from 0 up to 1."""
    return (hashes >> 11) / 2**53


def _renumber_people(sites: pa.Table) -> pa.Table:
    """Count `person` through all the batches."""
    person = np.cumsum(~same_as_previous(sites["hash"].to_numpy()))
    return sites.set_column(sites.column_names.index("person"), "person", [person])
