"""From a diary to visits with travel between them.

Everyone's days are laid end to end on one clock, in seconds, so that one search locates any moment of anyone.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.simulation.diary import SLOT_S, run_starts
from mobility.simulation.people import People, Place

FIRST_DAY = np.datetime64("2004-09-06", "s")  # a Monday
FAR_M, FAR_SPEED = 50_000, 28  # a long journey, and its metres a second


@dataclass(frozen=True)
class Visits:
    """Arrays with an item per visit. Travel fills the time from one's `end` to the next one's `start`."""

    span: int  # each person's seconds
    person: np.ndarray
    place: np.ndarray
    spot: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def locate(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At each moment: the latest visit, whether it is over, and the position."""
        visit = np.searchsorted(self.start, moments, side="right") - 1
        travelling = moments >= self.end[visit]
        spots, left = self.spot[visit], visit[travelling]
        progress = (moments[travelling] - self.end[left]) / (self.start[left + 1] - self.end[left])
        spots[travelling] += progress * (self.spot[left + 1] - self.spot[left])
        return visit, travelling, spots

    def clock(self, moments: np.ndarray, person: np.ndarray) -> np.ndarray:
        return FIRST_DAY + (moments - person * self.span)

    def person_and_time(self, people: People, moments: np.ndarray) -> pd.DataFrame:
        person = moments // self.span
        return pd.DataFrame({"user_id": text_at(people.ids, person), "time": self.clock(moments, person)})


def text_at(labels: np.ndarray, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """`labels[rows]` as a text column, without making a Python string for each row."""
    return pd.array(labels, dtype="str").take(rows)


def make_visits(rng: np.random.Generator, people: People, slots: np.ndarray) -> Visits:
    length, places = slots.shape[1], slots.ravel()
    first = run_starts(slots)
    # Nobody goes home for half an hour between two outings.
    brief = (np.diff(first, append=slots.size) <= 2) & (places[first] <= Place.SECOND_HOME)
    first = first[~brief | (first % length == 0)]
    first = first[(np.diff(places[first], prepend=-1) != 0) | (first % length == 0)]

    person, place, arrives = first // length, places[first], first % length > 0
    spot = people.spots[person, place]
    border = first * SLOT_S + arrives * rng.integers(-SLOT_S // 3, SLOT_S // 3, len(first))
    duration = np.diff(border, append=slots.size * SLOT_S)
    duration_before = np.roll(duration, 1)

    metres = abs(spot - np.roll(spot, 1))
    speed = np.where(metres > FAR_M, FAR_SPEED, rng.uniform(4, 12, len(people))[person])
    travel = (180 + metres / speed) * rng.uniform(0.85, 1.3, len(first))
    # Travel comes out of the time at home, or else out of the longer visit, and leaves some of it.
    spare = duration * np.where(place <= Place.SECOND_HOME, 4, 1)
    sets_off_early = np.roll(spare, 1) > spare
    travel = arrives * np.minimum(travel, 0.45 * np.where(sets_off_early, duration_before, duration))
    departure = border - sets_off_early * travel.astype(int)
    end = np.append(departure[1:], slots.size * SLOT_S)
    return Visits(length * SLOT_S, person, place, spot, departure + travel.astype(int), end)
