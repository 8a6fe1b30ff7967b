"""The tables of a result, from a batch's analysis. docs/results.md describes every column."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.analysis import Analysis
from mobility.arrays import HOUR, number_within
from mobility.cleaning.records import NO_END, NO_OFFSET, SWITCHED_ON, Records
from mobility.kinds import Kind

KIND_NAMES = pa.array([kind.name.lower().replace("_", " ") for kind in Kind])


def result_tables(analysis: Analysis) -> dict[str, pa.Table]:
    person = analysis.whereabouts.places["person"].to_numpy()
    # The last entry answers for place -1.
    place_ids = np.append(number_within(person) + 1, -1)
    builders = {
        "users": _users,
        "places": _places,
        "members": _members,
        "stays": _stays,
        "locations": _locations,
        "moves": _moves,
    }
    return {"records": _records(analysis.records), "power": _power(analysis.power_log)} | {
        name: build(analysis, place_ids) for name, build in builders.items()
    }


def _records(records: Records) -> pa.Table:
    code, has_end = _known(records.code, -1), records.end_time != NO_END
    return pa.table(
        {
            "user_id": _ids(records.person, records.user_ids),
            "time": _times(records.time),
            "utc_offset": _offsets(records.utc_offset, records.utc_offset != NO_OFFSET),
            "location_id": _ids(code, records.location_ids["location_id"]),
            "tower_index": _known(records.tower_index, -1),
            "area": records.location_ids["area"].take(code),
            "cell": records.location_ids["cell"].take(code),
            "lat": _numbers(records.lat),
            "lon": _numbers(records.lon),
            "end": _times(records.end_time, has_end),
            "end_utc_offset": _offsets(
                records.end_time - records.end, has_end & (records.utc_offset != NO_OFFSET)
            ),
        }
    )


def _power(log: Records) -> pa.Table:
    return pa.table(
        {
            "user_id": _ids(log.person, log.user_ids),
            "time": _times(log.time),
            "utc_offset": _offsets(log.utc_offset, log.utc_offset != NO_OFFSET),
            "on": log.power == SWITCHED_ON,
        }
    )


def _users(analysis: Analysis, place_ids: np.ndarray) -> pa.Table:
    people, roles = analysis.people, analysis.roles
    confidence = np.append(roles.places["confidence"], np.nan)
    home, work = roles.people["home"].to_numpy(), roles.people["work"].to_numpy()
    seen = people["records"].to_numpy() > 0
    return pa.table(
        {
            "user_id": analysis.records.user_ids,
            "home_place": _known(place_ids[home], -1),
            "work_place": _known(place_ids[work], -1),
            "home_confidence": _numbers(confidence[home]),
            "work_confidence": _numbers(confidence[work]),
            "note": _text(roles.people["note"]),
            "kind": _ids(pa.array(people["kind"].to_numpy(), mask=~seen), KIND_NAMES),
            "space": pa.array(analysis.grouping.space, pa.string(), mask=analysis.grouping.space == ""),
            "records": people["records"].to_numpy(),
            "first_seen": _times(people["first_seen"].to_numpy(), seen),
            "last_seen": _times(people["last_seen"].to_numpy(), seen),
            **{str(name): _numbers(values.to_numpy(float)) for name, values in analysis.measures.items()},
        }
    )


def _places(analysis: Analysis, place_ids: np.ndarray) -> pa.Table:
    places, stays, roles = analysis.whereabouts.places, analysis.whereabouts.stays, analysis.roles.places
    place = stays["place"].to_numpy()
    first_seen, last_seen = np.zeros((2, len(places)), np.int64)
    first_seen[place[::-1]], last_seen[place] = stays["start"].to_numpy()[::-1], stays["end"].to_numpy()
    return pa.table(
        {
            "user_id": _ids(places["person"].to_numpy(), analysis.records.user_ids),
            "place_id": place_ids[:-1],
            "role": pa.array(roles["role"]),
            "confidence": _numbers(roles["confidence"].to_numpy(float)),
            "evidence": _text(roles["evidence"]),
            "hours": places["seconds"].to_numpy() / HOUR,
            "visits": np.bincount(place, minlength=len(places)),
            "first_seen": _times(first_seen),
            "last_seen": _times(last_seen),
            "role_from": pa.array(roles["role_from"], pa.timestamp("us")),
            "role_until": pa.array(roles["role_until"], pa.timestamp("us")),
            "lat": _numbers(places["lat"].to_numpy()),
            "lon": _numbers(places["lon"].to_numpy()),
        }
    )


def _members(analysis: Analysis, place_ids: np.ndarray) -> pa.Table:
    members, observed = analysis.whereabouts.members, analysis.observed
    place = members["place"].to_numpy()
    return pa.table(
        {
            "user_id": _ids(
                analysis.whereabouts.places["person"].to_numpy()[place], analysis.records.user_ids
            ),
            "place_id": place_ids[place],
            "location_id": _ids(observed.names.code[members["name"]], observed.ids["location_id"]),
            "hours": members["seconds"].to_numpy() / HOUR,
        }
    )


def _stays(analysis: Analysis, place_ids: np.ndarray) -> pa.Table:
    stays = {name: column.to_numpy() for name, column in analysis.whereabouts.stays.items()}
    records = analysis.records
    zoned = np.zeros(len(records.user_ids), bool)
    zoned[records.person[records.utc_offset != NO_OFFSET]] = True
    return pa.table(
        {
            "user_id": _ids(stays["person"], records.user_ids),
            "place_id": place_ids[stays["place"]],
            "start": _times(stays["start"]),
            "end": _times(stays["end"]),
            "utc_offset": _offsets(stays["start"] - stays["instant"], zoned[stays["person"]]),
            "hours": stays["seconds"] / HOUR,
        }
    )


def _locations(analysis: Analysis, place_ids: np.ndarray) -> pa.Table:
    observed, grouping, members = analysis.observed, analysis.grouping, analysis.whereabouts.members
    locations, location = observed.locations, observed.names.location
    person = locations.person[location]
    main_place = np.full(len(locations.person), -1)
    by_time = np.argsort(members["seconds"].to_numpy(), kind="stable")
    main_place[location[members["name"]][by_time]] = members["place"].to_numpy()[by_time]
    return pa.table(
        {
            "user_id": _ids(person, analysis.records.user_ids),
            "location_id": _ids(observed.names.code, observed.ids["location_id"]),
            "location_number": number_within(locations.person)[location] + 1,
            "hours": np.bincount(observed.spells.name, observed.spells.seconds, len(location)) / HOUR,
            "rank": _known(grouping.rank[location] + 1, 0),
            "outlier": ((grouping.rank >= 0) & (grouping.cluster < 0))[location],
            "main_place": _known(place_ids[main_place[location]], -1),
            "lat": _numbers(locations.lat[location]),
            "lon": _numbers(locations.lon[location]),
        }
    )


def _moves(analysis: Analysis, place_ids: np.ndarray) -> pa.Table:
    moves = analysis.roles.moves
    return pa.table(
        {
            "user_id": _ids(moves["person"].to_numpy(np.int32), analysis.records.user_ids),
            "role": _text(moves["role"].astype("str")),
            "from_place": place_ids[moves["from_place"]],
            "to_place": place_ids[moves["to_place"]],
            "date": pa.array(moves["date"], pa.timestamp("us")),
        }
    )


def _ids(codes: np.ndarray | pa.Array, values: pa.Array | pa.ChunkedArray) -> pa.Array:
    dictionary = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    return pa.DictionaryArray.from_arrays(codes, dictionary, safe=False)


def _text(values: pd.Series) -> pa.Array:
    return pa.array(values, from_pandas=True).cast(pa.string())


def _numbers(values: np.ndarray) -> pa.Array:
    return _where(values, ~np.isnan(values))


def _known(values: np.ndarray, missing: int) -> pa.Array:
    return _where(values, values != missing)


def _times(seconds: np.ndarray, known: np.ndarray | None = None) -> pa.Array:
    microseconds = (seconds * 1_000_000).view("datetime64[us]")
    return pa.array(microseconds) if known is None else _where(microseconds, known)


def _offsets(seconds: np.ndarray, known: np.ndarray) -> pa.Array:
    return _where(seconds.astype(np.int64).view("timedelta64[s]"), known)


def _where(values: np.ndarray, known: np.ndarray) -> pa.Array:
    """The values without a copy, null where not known."""
    buffers = [
        pa.py_buffer(np.packbits(known, bitorder="little")),
        pa.py_buffer(np.ascontiguousarray(values).view(np.uint8)),
    ]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)
