"""The tables of groups of people, from the batches' tallies. docs/cohort.md describes every column."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.arrays import HOUR, rank_within
from mobility.clustering import KChoice
from mobility.cohort.membership import Tally, totals
from mobility.cohort.names import area_labels, area_names
from mobility.cohort.segments import GRAIN

ATTRIBUTES = ("my_affil", "my_group", "my_office")
MOST_FLOWS = 2000
AREAS_OF_A_SEGMENT, AREAS_IN_A_LABEL = 8, 3
WORTH_NAMING = 0.4  # of the weight of a segment's top area


def group_tables(
    tallies: Sequence[Tally], leaders: pd.DataFrame, attributes: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    commutes = _added([tally.commutes for tally in tallies], keys=2)
    areas = _areas(tallies, commutes, leaders)
    sizes = _added([tally.segments for tally in tallies], keys=1)
    segments, segment_areas = _segments(sizes, _added([tally.terms for tally in tallies], keys=2), areas)
    return {
        "areas": areas,
        "flows": _flows(commutes),
        "area_makeup": _makeup(pa.concat_tables(tally.described for tally in tallies), attributes),
        "segments": segments,
        "segment_areas": segment_areas,
    }


def with_attributes(attributes: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each known `value` of an `attribute` of a `user_id`."""
    known = [
        (user, name, value.strip())
        for name in ATTRIBUTES
        if attributes is not None and name in attributes
        for user, value in attributes.set_index("user_id")[name].dropna().items()
    ]
    return pd.DataFrame(sorted(set(known)), columns=["user_id", "attribute", "value"], dtype="str")


def choice_table(choices: Mapping[str, KChoice | None]) -> pd.DataFrame:
    rows = [
        (clustering, choice.measure, k, score, k == choice.k)
        for clustering, choice in choices.items()
        if choice
        for k, score in zip(choice.ks, choice.scores, strict=True)
    ]
    types = {"clustering": "str", "measure": "str", "k": "int64", "score": "float64", "chosen": "bool"}
    return pd.DataFrame(rows, columns=list(types)).astype(types).round(6)


def _added(parts: Sequence[np.ndarray], keys: int) -> np.ndarray:
    columns = list(np.vstack(parts).T)
    return totals(columns[:keys], columns[keys:])


def _areas(tallies: Sequence[Tally], commutes: np.ndarray, leaders: pd.DataFrame) -> pd.DataFrame:
    visits = _added([tally.visits for tally in tallies], keys=1)
    _, people, seconds = visits[visits[:, 0] >= 0].T
    residents, workers = (
        np.bincount(area + 2, commutes[:, 2], len(leaders) + 2)[2:].astype(np.int64)
        for area in commutes.T[:2]
    )
    votes = pa.concat_tables(tally.votes for tally in tallies).to_pandas()
    return pd.DataFrame(
        {
            "area_id": np.arange(len(leaders)) + 1,
            "name": area_names(votes, len(leaders)),
            "people": people,
            "residents": residents,
            "workers": workers,
            "hours": seconds / HOUR,
            **leaders,
        }
    )


def _flows(commutes: np.ndarray) -> pd.DataFrame:
    commutes = commutes[(commutes[:, :2] >= -1).all(axis=1)]
    home, work, people = commutes[np.argsort(-commutes[:, 2], kind="stable")[:MOST_FLOWS]].T
    home_area, work_area = (pd.arrays.IntegerArray(area + 1, area < 0) for area in (home, work))
    return pd.DataFrame({"home_area": home_area, "work_area": work_area, "people": people})


def _makeup(people: pa.Table, attributes: pd.DataFrame) -> pd.DataFrame:
    areas = {row["user_id"]: row for row in people.to_pylist()}
    # People type their own answers, so "Media Lab" and "media lab" are one value.
    spelling = {value.casefold(): value for value, _ in Counter(attributes["value"]).most_common()[::-1]}
    counts = Counter(
        (area, role, attribute, spelling[value.casefold()])
        for user, attribute, value in attributes.to_numpy()
        for role in ("home", "work")
        if (area := areas[user][f"{role}_area"])
    )
    types = {"area_id": "int64", "role": "str", "attribute": "str", "value": "str", "people": "int64"}
    rows = sorted((*group, count) for group, count in counts.items())
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _segments(sizes: np.ndarray, terms: np.ndarray, areas: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    numbers, sizes = sizes[sizes[:, 0] >= 0].T
    terms = terms[terms[:, 0] >= 0]
    terms = terms[np.lexsort((-terms[:, 3], terms[:, 0]))]
    segment, area, people, grains = terms[rank_within(terms[:, 0], terms[:, 3]) < AREAS_OF_A_SEGMENT].T
    weight = grains * GRAIN / sizes[np.searchsorted(numbers, segment)]
    names = area_labels(areas).to_numpy()[area]
    worth_naming = weight >= WORTH_NAMING * weight[np.searchsorted(segment, segment)]
    labels = [" + ".join(names[worth_naming & (segment == number)][:AREAS_IN_A_LABEL]) for number in numbers]
    return (
        pd.DataFrame({"segment": numbers + 1, "label": pd.array(labels, "str"), "people": sizes}),
        pd.DataFrame({"segment": segment + 1, "area_id": area + 1, "people": people, "weight": weight}),
    )
