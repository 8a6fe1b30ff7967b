"""Columns that change what another one means, and are known by what they hold: AM or PM, and hemispheres."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobility.common.arrays import DAY
from mobility.loaders.values.scalars import encode, matches, to_text

MORNING, AFTERNOON = r"(?i)^(a\.? ?m\.?|上午|午前)$", r"(?i)^(p\.? ?m\.?|下午|午後)$"
HALF_DAY = f"{MORNING}|{AFTERNOON}"
HEMISPHERES: Mapping[str, str] = {
    "lat": r"(?i)^(n|s|north|south|[北南]纬?)$",
    "lon": r"(?i)^(e|w|east|west|[东西]经?)$",
}
_NEGATIVE = r"(?i)^[sw南西]"
NOON = DAY // 2


def on_24_hours(seconds: np.ndarray, halves: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Readings of a 12-hour clock with each row's AM or PM applied, and which rows have one."""
    morning, afternoon, hour = says(halves, MORNING), says(halves, AFTERNOON), seconds % DAY // 3600
    return seconds + NOON * (afternoon & (hour < 12)) - NOON * (morning & (hour == 12)), morning | afternoon


def signed(degrees: np.ndarray, hemispheres: pa.Array, axis: str) -> np.ndarray:
    """NaN where a row has neither a hemisphere nor a minus."""
    known = says(hemispheres, HEMISPHERES[axis]) | (degrees < 0)
    return np.select([~known, says(hemispheres, _NEGATIVE)], [np.nan, -np.abs(degrees)], degrees)


def says(values: pa.Array, pattern: str) -> np.ndarray:
    codes, distinct = encode(values)
    return matches(pc.utf8_normalize(to_text(distinct), "NFKC"), pattern)[codes]
