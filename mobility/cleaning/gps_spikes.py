"""GPS fixes that leap away from the track and straight back."""

from typing import NamedTuple

import numpy as np

from mobility.common.compiled import kernel
from mobility.common.flat_map import metres_apart

SPIKE_JUMP_M = 1000
SPIKE_SPEED_M_S = 70  # faster than any road
SPIKE_DETOUR = 4  # times as far as the neighbouring fixes are from each other


class Fixes(NamedTuple):
    """A row per record, or none at all in a batch without fixes."""

    instant: np.ndarray
    lat: np.ndarray
    lon: np.ndarray


def gps_spikes(person: np.ndarray, code: np.ndarray, fixes: Fixes) -> np.ndarray:
    """Their rows."""
    is_spike = np.zeros(len(person), bool)
    _mark_spikes(person, code, fixes, is_spike)
    return np.flatnonzero(is_spike)


@kernel
def _mark_spikes(person: np.ndarray, code: np.ndarray, fixes: Fixes, is_spike: np.ndarray) -> None:
    instant, lat, lon = fixes
    for row in range(1, len(lat) - 1):
        before, after = row - 2 if is_spike[row - 1] else row - 1, row + 1
        if code[row] >= 0 or person[before] != person[after]:
            continue
        away = metres_apart(lat[before], lon[before], lat[row], lon[row])
        if away > SPIKE_JUMP_M and 2 * away > SPIKE_SPEED_M_S * (instant[after] - instant[before]):
            is_spike[row] = away > SPIKE_DETOUR * metres_apart(
                lat[before], lon[before], lat[after], lon[after]
            )
