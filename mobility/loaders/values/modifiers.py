"""Columns that change what another one means, and are known by what they hold: AM or PM, and hemispheres."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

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


def on_24_hours(seconds: np.ndarray, halves: pa.Array) -> np.ndarray:
    """Readings of a 12-hour clock, with each row's AM or PM applied."""
    clock = seconds % DAY
    return (
        seconds
        + NOON * (says(halves, AFTERNOON) & (clock < NOON))
        - NOON * (says(halves, MORNING) & (clock // 3600 == 12))
    )


def signed(degrees: np.ndarray, hemispheres: pa.Array) -> np.ndarray:
    return np.where(says(hemispheres, _NEGATIVE), -np.abs(degrees), degrees)


def says(values: pa.Array, pattern: str) -> np.ndarray:
    codes, distinct = encode(values)
    return matches(to_text(distinct), pattern)[codes]
