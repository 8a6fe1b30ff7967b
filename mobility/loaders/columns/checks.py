"""Checking a sample of what was read against itself, so that a misreading stops the run."""

import shlex
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from mobility.common.arrays import DAY
from mobility.common.errors import MobilityError
from mobility.common.time_zones import check_zone, offsets_at, zones_at
from mobility.loaders.columns.matching import Meanings, time_kind
from mobility.loaders.files import NotATraceError
from mobility.loaders.values.locations import Columns, to_positions
from mobility.loaders.values.scalars import MANGLED, decoded, is_missing, matches, to_numbers, to_text
from mobility.loaders.values.times import Times, join_date_and_clock

ENOUGH_ROWS = 100
NEARLY_ALL = 0.9
UNIX_2000, UNIX_2001 = 946_684_800, 978_307_200
FAR_OFF_S = 3 * 3600  # summer time, or Beijing's clock in Xinjiang, differs by less


def check_times(file: str, meanings: Meanings, columns: Columns) -> None:
    """Refuse a time column that holds something else."""
    meaning = "start" if "start" in meanings else "time"
    values = decoded(columns[meaning])
    if "date" in meanings:
        values = join_date_and_clock(columns["date"], values)
    values = values.filter(~is_missing(values))
    kind = time_kind(values)
    if kind in ("moment", "empty"):
        return
    cause = {
        "date": "holds dates without a time of day, and home and work cannot be told apart without one",
        "clock": "holds times of day without a date (name the date's column with --column date=NAME)",
    }.get(kind, "holds neither dates with times, such as 2024-01-31 08:30, nor Unix times")
    if kind == "date" and matches(to_text(values), MANGLED).any():
        cause = "has lost its last digits in a spreadsheet, so export it again with the times in full"
    raise NotATraceError(
        f"In {file}, the column {meanings[meaning]!r} {cause}. Its first value is "
        f"{str(values[0].as_py())[:60]!r}. If another column has it, say --column {meaning}=NAME."
    )


def epoch_shift(file: str, name: str, values: pa.Array, *, epoch: str | None, placed: bool) -> int:
    """Apple's devices count seconds from 2001. As Unix times, these fall before phones had positions."""
    if pa.types.is_temporal(decoded(values).type) or epoch == "1970" or not (epoch or placed):
        return 0
    numbers = to_numbers(values)
    early = numbers[(numbers >= 3e8) & (numbers < UNIX_2000)]
    if len(early) <= len(numbers) * NEARLY_ALL:
        return 0
    if epoch:
        return UNIX_2001
    as_unix, as_apple = (np.datetime64(int(early[0]) + shift, "s").item().year for shift in (0, UNIX_2001))
    raise MobilityError(
        f"In {file}, {name!r} is in {as_unix} as Unix time, or in {as_apple} as seconds since 2001, which "
        "Apple's devices count. Say --column epoch=1970 or --column epoch=2001."
    )


def check_positions(file: str, meanings: Meanings, columns: Columns) -> None:
    if (found := to_positions(columns)) is None or not found[2] or "lat" not in columns:
        return
    lat, _, faults = found
    faulty = faults["coordinates out of range"] | faults["coordinates unreadable"]
    if faulty.sum() > np.isfinite(lat).sum():
        example = ", ".join(str(columns[each][int(faulty.argmax())].as_py())[:40] for each in ("lat", "lon"))
        raise MobilityError(
            f"In {file}, {meanings['lat']!r} and {meanings['lon']!r} are mostly not a latitude and a "
            f"longitude in degrees: one row has {example}. If they are swapped, say so with --column."
        )


def check_hours(file: str, name: str, times: Times) -> None:
    """Refuse a 12-hour clock whose AM and PM were not found."""
    days, clock = np.divmod(times.seconds[times.valid], DAY)
    if len(days) >= ENOUGH_ROWS and len(set(days)) >= 3 and set(clock // 3600) == set(range(1, 13)):
        raise MobilityError(
            f"In {file}, every hour in {name!r} is from 1 to 12. Name the column that says AM or PM with "
            "--column am_pm=NAME or, if these are all mornings, say --column am_pm= with no name."
        )


def compare_offsets(times: Times, columns: Mapping[str, pa.Array]) -> tuple[float, float] | None:
    """An offset and that of the zone at its coordinates, if nearly all are reversed or far from it."""
    if times.offset is None or not (positions := to_positions(columns)):
        return None
    lat, lon, _ = positions
    rows = np.flatnonzero(times.valid & np.isfinite(times.offset + lat + lon))
    if len(rows) < ENOUGH_ROWS:
        return None
    rows = rows[:: len(rows) // ENOUGH_ROWS]
    given, expected = times.offset[rows], np.zeros(len(rows))
    codes, zones = zones_at(lat[rows], lon[rows])
    for code, zone in enumerate(zones):
        expected[codes == code] = offsets_at(times.seconds[rows][codes == code], check_zone(zone))
    for wrong in ((given == -expected) & (given != 0), np.abs(given - expected) >= FAR_OFF_S):
        if wrong.mean() >= NEARLY_ALL:
            return given[wrong][0], expected[wrong][0]
    return None


def offset_error(file: str, name: str, given: float, expected: float) -> MobilityError:
    return MobilityError(
        f"In {file}, {name!r} is {given / 3600:+g} hours from UTC, but the clocks at its coordinates are "
        f"{expected / 3600:+g}. To go by the coordinates, say --column utc_offset= with no name. If the "
        f"offsets are right, say --column {shlex.quote(f'utc_offset={name}')}."
    )
