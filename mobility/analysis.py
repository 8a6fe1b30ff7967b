"""The analysis of one batch of whole people: cleaned records in, places with roles out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.cleaning.records import OBSERVATION, Records
from mobility.cleaning.spells import Observed, observe
from mobility.places.candidates import find_candidates
from mobility.places.grouping import Grouping, group_locations
from mobility.places.measures import measure
from mobility.places.neighbours import separate_neighbours
from mobility.places.roles import Roles, assign_roles
from mobility.places.stays import Whereabouts, find_stays
from mobility.places.timeline import decode
from mobility.settings import Settings


@dataclass(frozen=True)
class Analysis:
    records: Records
    power_log: Records
    observed: Observed
    grouping: Grouping
    whereabouts: Whereabouts
    people: pd.DataFrame
    roles: Roles
    measures: pd.DataFrame


def analyse_people(records: Records, renumbered: pd.DataFrame, settings: Settings) -> Analysis:
    observed = observe(records, renumbered)
    grouping = group_locations(observed, settings)
    candidates = separate_neighbours(observed, find_candidates(observed, grouping), grouping.by_context)
    whereabouts = find_stays(observed, candidates, decode(observed, candidates))
    records, power_log = records[records.power == OBSERVATION], records[records.power != OBSERVATION]
    people = _people(records, observed)
    roles = assign_roles(people, whereabouts.places, whereabouts.stays)
    measures = measure(people, whereabouts.places, whereabouts.stays, roles)
    return Analysis(records, power_log, observed, grouping, whereabouts, people, roles, measures)


def _people(records: Records, observed: Observed) -> pd.DataFrame:
    offsets = records.offsets
    counts = np.diff(offsets)
    first_seen, last_seen = np.zeros((2, len(counts)), np.int64)
    first_seen[counts > 0] = records.time[offsets[:-1][counts > 0]]
    last_rows = offsets[1:][counts > 0] - 1
    last_seen[counts > 0] = np.maximum(records.time[last_rows], records.end_time[last_rows])
    return pd.DataFrame(
        {"kind": observed.traces.kind, "records": counts, "first_seen": first_seen, "last_seen": last_seen}
    )
