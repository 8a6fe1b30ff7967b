"""The simulator's stages in order, for a slice of the people at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mobility.common.errors import MobilityError
from mobility.simulation import traces
from mobility.simulation.city import build_city
from mobility.simulation.diary import DAY_S
from mobility.simulation.files import Simulation, join
from mobility.simulation.lives import plan_days
from mobility.simulation.people import LIVES, settle
from mobility.simulation.radio import tune_in
from mobility.simulation.truth import people_table, truth_table, visits_table
from mobility.simulation.visits import lay_out

KINDS = ("towers", "calls", "gps", "stops")
ROWS_A_DAY = {"calls": 5, "gps": 288}
MOST_DAYS = 3_660
SLICE_SIZE = 1_000_000  # quarter hours, or rows if there are more of them


def simulate(*, people: int = 24, days: int = 120, seed: int = 0, **options: Any) -> Simulation:
    """Made-up people with known homes and work places. The same arguments give the same people.

    Options:
        kind: "towers" (a row per change of tower, the default), "calls", "gps" or "stops".
        lives: the lives to deal out in turn; all of `LIVES` by default.
        per_day: the mean number of calls (5) or fixes (288) a day.
        coordinates: whether records have `lat` and `lon`; by default calls and fixes do.
        renumber: whether the carriers renumber areas; by default they do in tower logs.
    """
    return join(list(simulate_in_slices(people=people, days=days, seed=seed, **options)))


def simulate_in_slices(
    *,
    people: int,
    days: int,
    seed: int,
    kind: str = "towers",
    lives: Sequence[str] = LIVES,
    per_day: float | None = None,
    coordinates: bool | None = None,
    renumber: bool | None = None,
) -> Iterator[Simulation]:
    """`simulate`, for as many people at a time as fit in a few hundred megabytes."""
    lives = (lives,) if isinstance(lives, str) else tuple(lives)
    _check(people=people, days=days, seed=seed, kind=kind, lives=lives, per_day=per_day)
    if kind == "gps" and coordinates is False:
        raise MobilityError("GPS fixes are nothing but coordinates, so these cannot be left out.")
    rate = per_day or ROWS_A_DAY.get(kind, 0)
    hidden = [] if (kind in ROWS_A_DAY if coordinates is None else coordinates) else ["lat", "lon"]
    renumber = kind == "towers" if renumber is None else renumber
    city = build_city(np.random.default_rng(seed), people=people, renumber=renumber)

    step = max(1, int(SLICE_SIZE / days / max(rate, 96)))
    for first in range(0, people, step):
        rng = np.random.default_rng([seed, first, 1])
        some = settle(rng, city, np.arange(first, min(first + step, people)), lives)
        plan = plan_days(rng, some, days)
        world = traces.World(some, plan, lay_out(rng, some, plan.places), tune_in(rng, city, some))
        yield Simulation(
            records=_record(rng, world, kind, rate).drop(columns=hidden),
            truth=truth_table(world, kind),
            visits=visits_table(world),
            people=people_table(some),
            power=traces.power_log(world),
        )


def _record(rng: np.random.Generator, world: traces.World, kind: str, per_day: float) -> pd.DataFrame:
    match kind:
        case "towers":
            return traces.tower_log(rng, world)
        case "calls":
            return traces.calls(rng, world, per_day)
        case "gps":
            return traces.gps_fixes(rng, world, per_day)
        case _:
            return traces.stops(rng, world)


def _check(
    *, people: int, days: int, seed: int, kind: str, lives: tuple[str, ...], per_day: float | None
) -> None:
    if people < 1:
        raise MobilityError(f"There must be at least 1 person, not {people}.")
    if not 1 <= days <= MOST_DAYS:
        raise MobilityError(f"There must be from 1 to {MOST_DAYS} days, not {days}.")
    if seed < 0:
        raise MobilityError(f"The seed must be 0 or more, not {seed}.")
    if kind not in KINDS:
        raise MobilityError(f"Unknown kind {kind!r}. Choose from {', '.join(KINDS)}.")
    if not lives or set(lives) - set(LIVES):
        raise MobilityError(
            f"Unknown lives {sorted(set(lives) - set(LIVES))}. Choose from {', '.join(LIVES)}."
        )
    if per_day is not None and kind not in ROWS_A_DAY:
        raise MobilityError(f"A number of rows a day applies to calls and gps, not to {kind}.")
    if per_day is not None and not 0 < per_day <= DAY_S:
        raise MobilityError(f"Rows a day must be above 0 and at most {DAY_S}, not {per_day}.")
