"""What each kind of device records of a track. Times here are minutes from the start of the trace."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .diary import DAY, NOWHERE, Track, runs
from .town import Town, degrees, opaque_ids, scatter


@dataclass
class Recording:
    columns: dict[str, np.ndarray]
    ids_at: Callable[[int], list[str | None]]  # the ids that mainly serve a place


def powered(rng: np.random.Generator, off: np.ndarray, gaps_a_week: float) -> np.ndarray:
    """The minutes in which the device records. Most gaps last hours, a few over a day."""
    on = ~off
    for start in rng.integers(len(on), size=rng.poisson(gaps_a_week * len(on) / (7 * DAY))):
        on[start : start + int(min(rng.lognormal(np.log(240), 0.9), 2 * DAY))] = False
    return on


def serving(rng: np.random.Generator, town: Town, track: Track) -> np.ndarray:
    """The tower that holds the phone in each minute."""
    near = np.array([town.nearest(point, 4) for point in track.points])
    # Nearer towers tend to carry more, but walls and hills often upset the order.
    weights = rng.gamma([4, 2, 1.3, 1], size=near.shape)
    weights *= np.arange(4) < rng.choice([1, 2, 3, 4], (len(near), 1), p=[0.15, 0.35, 0.3, 0.2])
    limits = weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True)

    # Flapping comes in bursts, and some places are worse for it than others.
    count, moving = len(track.at), track.at == NOWHERE
    rate = rng.lognormal(np.log(1 / 30), 0.6, len(near))[track.at] * rng.gamma(1, size=count // 60).repeat(60)
    chooses = rng.random(count) < np.where(moving, 0.5, rate)
    chooses[runs(track.at)[0]] = True
    minutes = np.flatnonzero(chooses)
    place = track.at[minutes]
    tower = near[place, (rng.random((len(minutes), 1)) > limits[place, :3]).sum(axis=1)]
    passing = moving[minutes]
    tower[passing] = town.passing(track.position(minutes[passing]) + 150 * scatter(rng, passing.sum()))
    return tower[chooses.cumsum() - 1]


def main_towers(town: Town, track: Track, tower: np.ndarray) -> Callable[[int], list[str | None]]:
    def ids_at(place: int) -> list[str | None]:
        minutes = np.bincount(tower[track.at == place])
        return town.ids[np.flatnonzero(minutes >= minutes.sum() / 5)].tolist()

    return ids_at


def gps(rng: np.random.Generator, town: Town, track: Track, off: np.ndarray) -> Recording:
    step, noise = rng.uniform(5, 20), rng.uniform(10, 40)
    time = np.cumsum(step * rng.uniform(0.85, 1.15, int(len(off) / step * 1.1)))
    time = time[time < len(off)]
    accuracy = noise * rng.lognormal(0, 0.25, len(time))
    coarse = rng.random(len(time)) < rng.uniform(0.01, 0.04)
    accuracy[coarse] = np.exp(rng.uniform(np.log(150), np.log(2000), coarse.sum()))
    # Phones report the radius that holds 68% of fixes, which is 1.5 standard deviations.
    lat, lon = degrees(track.position(time) + accuracy / 1.5 * scatter(rng, len(time)))
    kept = powered(rng, off, rng.uniform(0.2, 1.5))[time.astype(int)]
    columns = {"time": time, "lat": lat, "lon": lon, "accuracy": accuracy.round()}
    return Recording({name: values[kept] for name, values in columns.items()}, lambda place: [None])


def towers(rng: np.random.Generator, town: Town, track: Track, off: np.ndarray) -> Recording:
    tower = serving(rng, town, track)
    on = powered(rng, off, rng.uniform(0.2, 1.2))
    # A phone that comes back on joins a tower afresh, which also makes a row.
    minutes = runs(np.where(on, tower, NOWHERE))[0]
    minutes = minutes[on[minutes]]
    columns = {"time": minutes + rng.random(len(minutes)), "location_id": town.ids[tower[minutes]]}
    return Recording(columns, main_towers(town, track, tower))


def stops(rng: np.random.Generator, town: Town, track: Track, off: np.ndarray) -> Recording:
    ids, seen = opaque_ids(rng, "s", len(track.points)), track.at.copy()
    for start, end in zip(*runs(track.at), strict=True):
        luck = rng.random()
        if luck < (0.15 if end - start < 20 else 0.03):
            seen[start:end] = NOWHERE
        elif luck > 0.94:
            seen[start + int((end - start) * rng.uniform(0.3, 0.9)) : end] = NOWHERE
    seen[off] = NOWHERE
    starts, ends = runs(seen)
    kept = (seen[starts] != NOWHERE) & (ends - starts >= 5)
    starts, ends = starts[kept], ends[kept]
    late, early = rng.random((2, len(starts)))
    columns = {"location_id": ids[seen[starts]], "start": starts + late, "end": ends - early}
    return Recording(columns, lambda place: [ids[place]])


def calls(rng: np.random.Generator, town: Town, track: Track, off: np.ndarray) -> Recording:
    tower, usual = serving(rng, town, track), rng.uniform(0.1, 0.9)
    # Even those who are up in the small hours have few people to call then.
    appetite = np.interp(np.arange(DAY) / 60, [0, 2, 6, 9, 18, 21, 24], [0.4, 0.2, 0.2, 1, 1.3, 1, 0.4])
    picked = []
    for day, asleep in enumerate(track.asleep.reshape(-1, DAY)):
        odds = appetite * ~asleep
        picked.append(day * DAY + rng.choice(DAY, 3 + rng.binomial(7, usual), False, odds / odds.sum()))
    minutes = np.sort(np.concatenate(picked))
    lat, lon = degrees(town.towers[tower[minutes]])
    time = minutes + rng.random(len(minutes))
    columns = {"time": time, "location_id": town.ids[tower[minutes]], "lat": lat, "lon": lon}
    return Recording(columns, main_towers(town, track, tower))


def as_table(recording: Recording, user_id: str, start: np.datetime64) -> pd.DataFrame:
    columns = {
        name: start + (values * 60).astype("timedelta64[s]") if name in ("time", "start", "end") else values
        for name, values in recording.columns.items()
    }
    return pd.DataFrame({"user_id": user_id, **columns})


SENSORS = {"gps": gps, "towers": towers, "stops": stops, "calls": calls}
