"""A batch's rows as sorted columns, without the rows that cannot be right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobility.cleaning.clocks import reset_clock_rows
from mobility.cleaning.gps_spikes import Fixes, gps_spikes
from mobility.common.arrays import (
    Columns,
    constant,
    filled,
    following,
    is_constant,
    number_within,
    offsets_of,
    same_as_previous,
    single_array,
)
from mobility.common.rows import LOCATION_SCHEMA, Rows

NO_OFFSET = np.iinfo(np.int32).min
NO_END = np.iinfo(np.int64).min
OBSERVATION, SWITCHED_OFF, SWITCHED_ON = -1, 0, 1


@dataclass(frozen=True)
class Records(Columns):
    """Sorted by person and time. Times are seconds since 1970."""

    user_ids: pa.Array
    locations: pa.Table  # `location_id` and the columns of LOCATION_SCHEMA, a row for each code
    person: np.ndarray
    time: np.ndarray  # on the local wall clock
    utc_offset: np.ndarray  # or NO_OFFSET
    instant: np.ndarray  # in UTC where the offset is known, so that differences are true durations
    end: np.ndarray  # an instant, or NO_END
    end_time: np.ndarray  # the same on the local wall clock
    code: np.ndarray  # into `locations`, or -1
    tower_index: np.ndarray  # or -1
    lat: np.ndarray  # NaN, taking no memory, unless the batch has fixes: see `Rows`
    lon: np.ndarray
    accuracy_m: np.ndarray  # or NaN
    device: np.ndarray  # from 1 for each person, or -1
    power: np.ndarray  # OBSERVATION, SWITCHED_OFF or SWITCHED_ON

    @property
    def offsets(self) -> np.ndarray:
        return offsets_of(self.person, len(self.user_ids))

    def split_power_log(self) -> tuple["Records", "Records"]:
        """The observations, and the lines of the on/off log."""
        return self[self.power == OBSERVATION], self[self.power != OBSERVATION]

    @property
    def has_fixes(self) -> bool:
        return len(self.lat) > 0 and not is_constant(self.lat)

    @property
    def fixes(self) -> Fixes:
        if not self.has_fixes:
            return Fixes(np.empty(0, np.int64), np.empty(0), np.empty(0))
        return Fixes(self.instant, self.lat, self.lon)

    @property
    def located(self) -> np.ndarray:
        return (self.code >= 0) | ~np.isnan(self.lat) if self.has_fixes else self.code >= 0


def clean(rows: Rows, listed_users: Sequence[str], study_start: int | None) -> tuple[Records, Counter[str]]:
    """Sort the rows and drop the bad ones, counting each kind."""
    records = as_records(rows, listed_users)
    dropped: Counter[str] = Counter()
    for reason, find in {
        "duplicate": _duplicates,
        "ends before it starts": lambda rows: (rows.end != NO_END) & (rows.end < rows.instant),
        "reset clock": lambda rows: reset_clock_rows(
            rows.offsets, rows.time, rows.end != NO_END, rows.code, study_start
        ),
        "GPS spike": lambda rows: _spikes(rows),
    }.items():
        bad = find(records)
        dropped[reason] = int(np.count_nonzero(records.power[bad] == OBSERVATION))
        records = records[~bad]
    return records, +dropped


def as_records(loaded: Rows, listed_users: Sequence[str] = ()) -> Records:
    """Every row, sorted. `listed_users` are people to count even if they have none."""
    rows = loaded.table

    def column(name: str, dtype: type, missing: float) -> np.ndarray:
        if name not in rows.column_names:
            return constant(dtype(missing), len(rows))
        return filled(rows[name].cast(pa.from_numpy_dtype(dtype)), missing)

    users, locations = single_array(rows["user_id"]), loaded.ids
    user_ids = pa.concat_arrays([users.dictionary, pa.array(listed_users, pa.string())]).unique().sort()
    described = {
        name: loaded.locations[name]
        if name in loaded.locations.column_names
        else pa.nulls(len(locations.dictionary), kind)
        for name, kind in zip(LOCATION_SCHEMA.names, LOCATION_SCHEMA.types, strict=True)
    }

    time, utc_offset = column("time", np.int64, 0), column("utc_offset", np.int32, NO_OFFSET)
    end_time = column("end", np.int64, NO_END)
    records = Records(
        user_ids=user_ids,
        locations=pa.table({"location_id": locations.dictionary, **described}),
        person=pc.index_in(users.dictionary, user_ids).to_numpy().take(users.indices.to_numpy()),
        time=time,
        utc_offset=utc_offset,
        instant=_instants(time, utc_offset),
        end=_instants(end_time, column("end_utc_offset", np.int32, NO_OFFSET)),
        end_time=end_time,
        code=filled(locations.indices, -1),
        tower_index=column("tower_index", np.int32, -1),
        lat=column("lat", np.float64, np.nan),
        lon=column("lon", np.float64, np.nan),
        accuracy_m=column("accuracy_m", np.float64, np.nan),
        device=column("device", np.int32, -1),
        power=column("power", np.int8, OBSERVATION),
    )
    records = _in_order(records)
    return replace(records, device=_numbered_devices(records)) if "device" in rows.column_names else records


def _numbered_devices(records: Records) -> np.ndarray:
    """In the order in which each person first used them."""
    known, numbers = records.device >= 0, np.full(len(records.device), -1, np.int32)
    pair, pairs = pd.factorize((records.person[known].astype(np.int64) << 32) + records.device[known])
    numbers[known] = (number_within(pairs >> 32) + 1)[pair]
    return numbers


def _spikes(records: Records) -> np.ndarray:
    """Each device has its own track, or two far apart would be each other's spikes."""
    if records.has_fixes and not is_constant(records.end):  # a stop is no fix
        records = replace(records, code=np.where(records.end == NO_END, records.code, 0))
    if records.device.max(initial=0) < 2:
        return gps_spikes(records.person, records.code, records.fixes)
    order = np.lexsort((records.device, records.person))
    tracks, is_spike = records[order], np.empty(len(order), bool)
    track = np.cumsum(~same_as_previous(tracks.person, tracks.device), dtype=np.int32)
    is_spike[order] = gps_spikes(track, tracks.code, tracks.fixes)
    return is_spike


def _instants(time: np.ndarray, utc_offset: np.ndarray) -> np.ndarray:
    known = utc_offset != NO_OFFSET
    return time - utc_offset * (known & (time != NO_END)) if known.any() else time


def _in_order(records: Records) -> Records:
    """Sort by person and time, and ties by content, so that the order of the input never matters."""
    key = (records.person.astype(np.int64) << 40) + records.instant
    if (key[1:] > key[:-1]).all():
        return records
    order = np.argsort(key, kind="stable")
    tie = same_as_previous(key[order])
    tied = np.flatnonzero(tie | following(tie))
    rows = order[tied]
    # Switching on comes before, and switching off after, a record of the same second.
    turn = np.select([records.power[rows] == SWITCHED_ON, records.power[rows] == SWITCHED_OFF], [-1, 1])
    content = [
        column[rows]
        for column in (
            records.device,
            records.accuracy_m,
            records.lon,
            records.lat,
            records.code,
            records.end,
        )
    ]
    order[tied] = rows[np.lexsort((*content, turn, key[rows]))]
    return records if (order[1:] > order[:-1]).all() else records[order]


def _duplicates(records: Records) -> np.ndarray:
    duplicate = same_as_previous(records.instant, records.person)
    rows = np.flatnonzero(duplicate)
    position = records.lat.view(np.int64), records.lon.view(np.int64)  # as bits, NaN equals NaN
    for column in (records.code, records.end, records.power, records.device, *position):
        duplicate[rows] &= column[rows] == column[rows - 1]
    return duplicate
