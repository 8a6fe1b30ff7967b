"""GPS fixes that leap away from the track and straight back."""

import numpy as np

from mobility.compiled import kernel
from mobility.flat_map import metres_apart

WILD_JUMP_M = 1000
WILD_SPEED_M_S = 70  # faster than any road
WILD_DETOUR = 4  # times as far as the neighbouring fixes are from each other


@kernel
def wild_fixes(
    person: np.ndarray, instant: np.ndarray, code: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> np.ndarray:
    wild = np.zeros(len(person), np.bool_)
    for row in range(1, len(person) - 1):
        before, after = row - 2 if wild[row - 1] else row - 1, row + 1
        if code[row] >= 0 or person[before] != person[after]:
            continue
        away = metres_apart(lat[before], lon[before], lat[row], lon[row])
        if away > WILD_JUMP_M and 2 * away > WILD_SPEED_M_S * (instant[after] - instant[before]):
            wild[row] = away > WILD_DETOUR * metres_apart(lat[before], lon[before], lat[after], lon[after])
    return wild
