"""The analysis of one batch of whole people: cleaned records in, places with roles out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility.cleaning.records import Records
from mobility.measures.people import measure
from mobility.places.candidates import find_candidates
from mobility.places.clusters import Clusters, cluster_locations
from mobility.places.neighbours import separate_neighbours
from mobility.places.stays import find_stays
from mobility.places.timeline import decode
from mobility.presence.intervals import Presence, find_presence
from mobility.roles import Roles, assign_roles
from mobility.settings import Settings


class Diaries(NamedTuple):
    """All that roles and measures read. People and places count from 0, and times are seconds since 1970."""

    people: pd.DataFrame  # kind, records, first_seen, last_seen
    places: pd.DataFrame  # person, place_id, lat, lon, seconds; by person, then longest first
    stays: pd.DataFrame  # person, place, start, end, seconds, instant; by person, then time


@dataclass(frozen=True)
class Analysis:
    """Every step from a batch's records to its stays."""

    records: Records
    power_log: Records
    presence: Presence
    clusters: Clusters
    members: pd.DataFrame  # place, name, seconds
    diaries: Diaries


def place_people(records: Records, renumbered: pd.DataFrame, settings: Settings) -> Analysis:
    presence = find_presence(records, renumbered, settings)
    clusters = cluster_locations(presence, settings)
    candidates = separate_neighbours(presence, find_candidates(presence, clusters), clusters.by_context)
    places, stays, members = find_stays(presence, candidates, decode(presence, candidates), settings)
    records, power_log = records.split_power_log()
    diaries = Diaries(_people(records, presence), places, stays)
    return Analysis(records, power_log, presence, clusters, members, diaries)


def judge_people(diaries: Diaries) -> tuple[Roles, pd.DataFrame]:
    """The roles, and the measures that follow from them."""
    roles = assign_roles(*diaries)
    return roles, measure(*diaries, roles)


def _people(records: Records, presence: Presence) -> pd.DataFrame:
    offsets = records.offsets
    counts = np.diff(offsets)
    first_seen, last_seen = np.zeros((2, len(counts)), np.int64)
    first_seen[counts > 0] = records.time[offsets[:-1][counts > 0]]
    last_rows = offsets[1:][counts > 0] - 1
    last_seen[counts > 0] = records.time[last_rows]
    # Only a believable end extends the trace.
    timed, stated = np.diff(presence.interval_offsets) > 0, np.zeros_like(last_seen)
    stated[counts > 0] = np.maximum.reduceat(records.end_time, offsets[:-1][counts > 0])
    held = presence.intervals.end[presence.interval_offsets[1:][timed] - 1]
    last_seen[timed] = np.maximum(last_seen[timed], np.minimum(stated[timed], held))
    return pd.DataFrame(
        {"kind": presence.sensors.kind, "records": counts, "first_seen": first_seen, "last_seen": last_seen}
    )
