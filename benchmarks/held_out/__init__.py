"""Made-up lives and their traces, written apart from the role model. Test on them; never fit on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .diary import Diary, Track, runs
from .lives import CHANGING, LIVES
from .sensors import SENSORS, Recording, as_table
from .town import Town, degrees, opaque_ids

__all__ = ["LIVES", "SENSORS", "Study", "generate"]

FIRST_MONDAY = np.datetime64("2023-04-03T00:00:00")
TRUTH_COLUMNS = ["user_id", "role", "place", "main", "lat", "lon", "location_id"]


@dataclass
class Study:
    records: pd.DataFrame
    truth: pd.DataFrame
    people: pd.DataFrame


def true_places(user_id: str, diary: Diary, track: Track, recording: Recording) -> list[tuple]:
    starts, ends = runs(track.asleep)
    evidence = {"home": track.at[starts[track.asleep[starts] & (ends - starts > 90)]], "work": track.at}
    rows = []
    for role, seen in evidence.items():
        names = {place: name for place, (kind, name) in diary.labels.items() if kind == role}
        ranked = sorted(names, key=lambda place: -(seen == place).sum())
        for place in ranked:
            known = (user_id, role, names[place], place == ranked[0], *degrees(track.points[place]))
            rows += [(*known, location_id) for location_id in recording.ids_at(place)]
    return rows


def generate(
    people_per_life: int = 4, seed: int = 1, sensor: str = "gps", off_at_night: bool = False
) -> Study:
    """A study of every life. People and diaries depend on the seed, never on how they are recorded."""
    if sensor not in SENSORS:
        raise ValueError(f"sensor must be one of {', '.join(SENSORS)}, not {sensor!r}")
    if people_per_life < 1:
        raise ValueError("people_per_life must be at least 1")
    town = Town(np.random.default_rng(seed))
    records, truth, people = [], [], []
    for index, (life, book) in enumerate(LIVES.items(), start=1):
        for number in range(people_per_life):
            rng, device_rng = np.random.default_rng([seed, index, number]).spawn(2)
            user_id = opaque_ids(rng, "u", 1)[0]
            days, offset = int(rng.integers(56 if life in CHANGING else 21, 85)), int(rng.integers(70))
            diary = Diary(rng, days, weekday=offset % 7, longest_holiday=4 if life in CHANGING else 14)
            book(diary)
            track = diary.finish()
            recording = SENSORS[sensor](device_rng, town, track, track.asleep & off_at_night)
            records.append(as_table(recording, user_id, FIRST_MONDAY + np.timedelta64(offset, "D")))
            truth += true_places(user_id, diary, track, recording)
            people.append((user_id, life, days))
    return Study(
        pd.concat(records, ignore_index=True),
        pd.DataFrame(truth, columns=TRUTH_COLUMNS),
        pd.DataFrame(people, columns=["user_id", "life", "days"]),
    )
