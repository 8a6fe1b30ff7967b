"""When visits begin and end, and how long they last. A shift of 24 hours ends when it began."""

import math

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, MINUTE, same_as_previous
from mobility.common.compiled import kernel

# A visit goes on through a short outing, and through a night in which the person is seen nowhere else.
MAX_OUTING, MAX_SILENCE = 2 * HOUR, 14 * HOUR
NO_JOURNEY, UNBROKEN = 3 * MINUTE, 4 * HOUR
LENGTHS = (0.5, 1.5, 3, 5, 8, 12, 17, 24, 48)  # in hours; a visit counts towards the two nearest
LOG_LENGTHS = np.log(LENGTHS)
EDGES = tuple(f"{edge}_{part}" for edge in ("arrival", "departure") for part in ("x", "y", "x2", "y2"))
SHAPES = (*EDGES, *(f"lasts_{hours}" for hours in LENGTHS), "log_hours", "length_spread", "no_journey")


def visit_shapes(stays: pd.DataFrame, candidates: np.ndarray, place_count: int) -> dict[str, np.ndarray]:
    """Means over the visits to each candidate. Times are points on clock faces of 24 and 12 hours."""
    row_of = np.full(place_count, -1)
    row_of[candidates] = np.arange(len(candidates))
    sums = np.zeros((len(candidates), len(SHAPES) + 1))
    start, end = (stays[name].to_numpy(np.int64, copy=True) for name in ("start", "end"))
    no_journey = same_as_previous(stays["person"].to_numpy()) & (start - np.roll(end, 1) < NO_JOURNEY)
    _add_up_visits(row_of[stays["place"].to_numpy()], start, end, no_journey, sums)
    visits = sums[:, -1]
    shapes = dict(zip(SHAPES, (sums[:, :-1] / visits[:, None]).T, strict=True))
    row, seconds = row_of[stays["place"].to_numpy()] + 1, (end - start).clip(0) + MINUTE
    came_by_night = (
        (start % DAY >= HOUR) & (start % DAY < 5 * HOUR) & ~same_as_previous(stays["place"].to_numpy())
    )

    def total(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(row, values, len(candidates) + 1)[1:]

    return shapes | {
        "visits": visits,
        "stay_hours": total(seconds) / total(None) / HOUR,
        "unbroken": total(seconds * (seconds > UNBROKEN)) / total(seconds),
        "night_arrivals": total(came_by_night) / (total(seconds) / DAY + 1),  # per day spent here
        "length_spread": np.sqrt(np.maximum(shapes["length_spread"] - shapes["log_hours"] ** 2, 0)),
        # Near 1 if it is always at the same time, which a few visits can be by chance.
        **{
            f"steady_{edge}": np.hypot(shapes[f"{edge}_x2"], shapes[f"{edge}_y2"]) * visits / (visits + 2)
            for edge in ("arrival", "departure")
        },
    }


@kernel
def _add_up_visits(
    candidate: np.ndarray, start: np.ndarray, end: np.ndarray, no_journey: np.ndarray, sums: np.ndarray
) -> None:
    first, last = np.empty(len(sums), np.int64), np.empty(len(sums), np.int64)  # the stays of each open visit
    for here in range(len(sums)):
        first[here] = -1
    for stay in range(len(candidate) + len(sums)):
        closing = stay >= len(candidate)  # a last round closes every visit
        here = stay - len(candidate) if closing else candidate[stay]
        if here < 0:
            continue
        if first[here] >= 0:
            if not closing and start[stay] - end[last[here]] <= (
                MAX_SILENCE if last[here] == stay - 1 else MAX_OUTING
            ):
                last[here] = stay
                continue
            arrival, departure = start[first[here]], end[last[here]]
            for column, moment in ((0, arrival), (4, departure)):
                x, y = math.cos(moment % DAY * (math.tau / DAY)), math.sin(moment % DAY * (math.tau / DAY))
                for step, value in enumerate((x, y, x * x - y * y, 2 * x * y)):
                    sums[here, column + step] += value
            length, above = math.log(max(departure - arrival, 10 * MINUTE) / HOUR), 1
            while above < len(LOG_LENGTHS) - 1 and LOG_LENGTHS[above] < length:
                above += 1
            part = min(
                max((LOG_LENGTHS[above] - length) / (LOG_LENGTHS[above] - LOG_LENGTHS[above - 1]), 0.0), 1.0
            )
            sums[here, 7 + above] += part
            sums[here, 8 + above] += 1 - part
            sums[here, -4] += length
            sums[here, -3] += length * length
            sums[here, -2] += no_journey[first[here]]
            sums[here, -1] += 1
        first[here] = last[here] = stay
