"""The one way back from tables, as users and result folders hold them, to the arrays of the analysis."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.analysis.batch import Diaries
from mobility.common.arrays import HOUR
from mobility.common.errors import MobilityError
from mobility.common.kinds import KIND_NAMES
from mobility.common.rows import LOCATION_SCHEMA, ROW_SCHEMA, Rows


def to_rows(records: pd.DataFrame) -> Rows:
    """From the columns of the tables `records` and `power`, in one frame."""
    frame, columns = records.rename(columns={"on": "power"}), {}
    for field in (*ROW_SCHEMA, *LOCATION_SCHEMA):
        if field.name not in frame or (
            frame[field.name].isna().all() and field.name not in ("user_id", "time")
        ):
            continue
        values = frame[field.name]
        values = pa.array(values.dt.total_seconds() if values.dtype.kind == "m" else values)
        if pa.types.is_dictionary(field.type):
            values = values.cast(pa.string())
        columns[field.name] = values.cast(field.type, safe=False)
    return Rows.concat([Rows(pa.table(columns).unify_dictionaries().combine_chunks()).narrowed()])


def to_diaries(users: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame) -> Diaries:
    """People and places keep the order of their rows, which must be the same by `user_id` in both."""
    people, keys = pd.Index(users["user_id"]), ["user_id", "place_id"]
    owner = people.get_indexer(places["user_id"]).astype(np.int32)
    place = pd.MultiIndex.from_frame(places[keys]).get_indexer(pd.MultiIndex.from_frame(stays[keys]))
    if (owner < 0).any() or (place < 0).any() or (np.diff(owner) < 0).any():
        raise MobilityError("Every stay needs its row in places, and every place its row in users, in order.")
    start, seconds = _seconds(stays["start"]), (stays["hours"].to_numpy() * HOUR).round().astype(np.int64)
    visits = {
        "person": owner[place],
        "place": place.astype(np.int32),
        "start": start,
        "end": _seconds(stays["end"]),
        "seconds": seconds,
        "instant": start - stays["utc_offset"].dt.total_seconds().fillna(0).to_numpy(np.int64),
    }
    return Diaries(
        pd.DataFrame(
            {
                "kind": pd.Index(KIND_NAMES).get_indexer(users["kind"]).astype(np.int8),
                "records": users["records"].to_numpy(),
                **{name: _seconds(users[name]) for name in ("first_seen", "last_seen")},
            }
        ),
        places[["place_id", "lat", "lon"]]
        .reset_index(drop=True)
        .assign(person=owner, seconds=np.bincount(place, seconds, len(places))),
        pd.DataFrame(visits).sort_values(["person", "instant"], kind="stable", ignore_index=True),
    )


def _seconds(times: pd.Series) -> np.ndarray:
    return times.fillna(pd.Timestamp(0)).to_numpy("datetime64[s]").astype(np.int64)
