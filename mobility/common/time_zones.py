"""Time zones by name, and their offsets."""

import difflib
import re
import zoneinfo
from datetime import timedelta, timezone, tzinfo
from functools import cache

import numpy as np
import pandas as pd

from mobility.common.errors import MobilityError

QUARTER_HOUR = 900  # clocks change on one
_GRID_PER_DEGREE = 100  # zones are looked up about once a kilometre


@cache
def check_zone(tz: str | None) -> tzinfo | None:
    """The zone that `tz` names: `Europe/Paris` in any case, `UTC`, or a fixed offset such as `+05:30`."""
    if tz is None:
        return None
    if found := re.fullmatch(r"(?i)(?:UTC|GMT)?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?", tz.strip()):
        return timezone(int(found[1] + "1") * timedelta(hours=int(found[2]), minutes=int(found[3] or 0)))
    try:
        return zoneinfo.ZoneInfo(tz)
    except (KeyError, ValueError, OSError):
        names = {name.lower(): name for name in sorted(zoneinfo.available_timezones())}
    wanted = tz.strip().lower().replace(" ", "_")
    if wanted in names:
        return zoneinfo.ZoneInfo(names[wanted])
    close = [key for key in names if key.endswith(f"/{wanted}")] or difflib.get_close_matches(wanted, names)
    hint = f"Did you mean {names[close[0]]}?" if close else "Give a name such as America/New_York."
    raise MobilityError(f"{tz!r} is not a time zone. {hint}")


def offsets_at(moments: np.ndarray, zone: tzinfo | None) -> np.ndarray:
    """The zone's offset in seconds at each moment, given in seconds of UTC."""
    codes, quarters = pd.factorize(moments // QUARTER_HOUR)
    utc = pd.DatetimeIndex((quarters * QUARTER_HOUR).astype("datetime64[s]"))
    local = utc.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return (local.to_numpy() - utc.to_numpy()).astype(np.int64)[codes]


def zones_at(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each position's code, and the name of the zone for each code."""
    from tzfpy import get_tz

    span = 400 * _GRID_PER_DEGREE
    north, east = (np.rint(d * _GRID_PER_DEGREE).astype(np.int64) for d in (lat + 90, lon + 180))
    codes, squares = pd.factorize(north * span + east)
    centres = zip(
        squares % span / _GRID_PER_DEGREE - 180, squares // span / _GRID_PER_DEGREE - 90, strict=True
    )
    found = [get_tz(x, y) or f"{round(x / 15):+d}" for x, y in centres]
    names, zone_of_square = np.unique(found, return_inverse=True)
    return zone_of_square[codes], names
