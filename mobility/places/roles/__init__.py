"""Which of each person's places are home and work, how sure that is, and why."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

ROLES = ("home", "work", "other")


@dataclass
class Roles:
    places: pd.DataFrame  # role, confidence, evidence, role_from, role_until
    people: pd.DataFrame  # home, work (the main place's number, or -1), note
    moves: pd.DataFrame  # person, role, from_place, to_place, date


def assign_roles(people: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame) -> Roles:
    person = places["person"].to_numpy()
    hours = np.bincount(stays["place"], stays["seconds"] / 3600, len(places))
    order = np.lexsort((-hours, person))
    rank = np.empty(len(places), int)
    rank[order] = np.arange(len(places)) - np.searchsorted(person, person)
    code = np.minimum(rank, 2)
    main = np.full((2, len(people)), -1, np.int32)
    labelled = np.flatnonzero(code < 2)
    main[code[labelled], person[labelled]] = labelled
    span = stays.groupby("place").agg(start=("start", "min"), end=("end", "max"))
    span = span.astype("datetime64[s]").reindex(labelled)
    return Roles(
        pd.DataFrame(
            {
                "role": pd.Categorical.from_codes(code, ROLES),
                "confidence": 0.5,
                "evidence": pd.Series("among the two most visited places", labelled, "str"),
                "role_from": span["start"],
                "role_until": span["end"],
            },
            places.index,
        ),
        pd.DataFrame({"home": main[0], "work": main[1], "note": pd.Series(None, people.index, "str")}),
        pd.DataFrame(
            {
                "person": np.empty(0, np.int32),
                "role": pd.Categorical([], ROLES),
                "from_place": np.empty(0, np.int32),
                "to_place": np.empty(0, np.int32),
                "date": np.empty(0, "datetime64[s]"),
            }
        ),
    )
