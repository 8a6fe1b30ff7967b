"""Who the simulated people are, and where their places lie."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mobility.simulation.city import CARRIERS, RESORT, City, around

LIVES = (
    "office",
    "night_shift",
    "no_job",
    "move",
    "student",
    "hybrid",
    "two_homes",
    "rotating_shifts",
    "new_job",
    "part_time",
    "holiday",
    "two_jobs",
    "friday_weekend",
    "phone_off",
    "near_work",
)
APART_M = 3_000  # between a person's homes and work places, unless they live near work
NEAR_WORK_M = 700


class Place(IntEnum):
    """Everyone has the same list of places, and visits those that their life calls for."""

    HOME = 0
    SECOND_HOME = 1
    WORK = 2
    SECOND_WORK = 3
    LUNCH = 4
    SHOP = 5
    GYM = 6
    FRIEND = 7
    CLUB = 8
    HOTEL = 9
    BEACH = 10
    RARE = 11  # the first of RARE_PLACES


RARE_PLACES = 14
PLACES = Place.RARE + RARE_PLACES
ROLE_OF_PLACE = np.array(["home", "home", "work", "work", *["other"] * (PLACES - Place.LUNCH)])


@dataclass(frozen=True)
class People:
    """Arrays with a row per person."""

    ids: np.ndarray
    lives: np.ndarray
    carriers: np.ndarray
    employers: np.ndarray
    neighbourhoods: np.ndarray
    spots: np.ndarray  # a column per place

    def __len__(self) -> int:
        return len(self.ids)

    def living(self, *lives: str) -> np.ndarray:
        """A column that is true for the people with one of these lives."""
        return np.isin(self.lives, lives)[:, None]


def make_people(rng: np.random.Generator, city: City, numbers: np.ndarray, lives: tuple[str, ...]) -> People:
    count = len(numbers)
    life = np.array(lives)[numbers % len(lives)]
    employers = np.where(life == "student", 0, (rng.random(count) ** 1.5 * len(city.employers)).astype(int))
    spots = around(rng, 300, 10_000, (count, PLACES))
    spots[:, Place.WORK] = work = city.employers[employers] + around(rng, 0, 80, count)

    def choose(place: Place, sites: np.ndarray, spread_m: float, apart_from: list[Place]) -> np.ndarray:
        """Try some sites, and take the first that is far enough from the other places, or the farthest."""
        tried = rng.integers(len(sites), size=(count, 12))
        candidates = sites[tried] + around(rng, 0, spread_m, tried.shape)
        clearance = abs(candidates[:, :, None] - spots[:, None, apart_from]).min(axis=2)
        best = np.arange(count), np.minimum(clearance, APART_M).argmax(axis=1)
        spots[:, place] = candidates[best]
        return tried[best]

    neighbourhoods = choose(Place.HOME, city.neighbourhoods, 600, [Place.WORK])
    near = life == "near_work"
    spots[near, Place.HOME] = work[near] + around(rng, NEAR_WORK_M, NEAR_WORK_M, near.sum())
    neighbourhoods[near] = abs(work[near, None] - city.neighbourhoods).argmin(axis=1)
    choose(Place.SECOND_HOME, city.neighbourhoods, 1_500, [Place.HOME, Place.WORK])
    choose(Place.SECOND_WORK, city.employers, 2_000, [Place.HOME, Place.WORK])
    choose(Place.FRIEND, city.neighbourhoods, 1_500, list(Place)[: Place.LUNCH])
    spots[:, Place.LUNCH] = work + around(rng, 250, 900, count)
    spots[:, Place.SHOP] = spots[:, Place.HOME] + around(rng, 600, 3_000, count)
    spots[:, Place.GYM] = spots[:, Place.HOME] + around(rng, 1_200, 5_000, count)
    spots[:, Place.HOTEL] = RESORT + around(rng, 0, 2_000, count)
    spots[:, Place.BEACH] = spots[:, Place.HOTEL] + around(rng, 1_500, 3_000, count)
    return People(
        # As in Reality Mining, subject 1 and about one in ten of the others have no trace.
        ids=(numbers + numbers // 9 + 2).astype(str),
        lives=life,
        carriers=rng.choice(len(CARRIERS), count, p=[0.75, 0.25]),
        employers=employers,
        neighbourhoods=neighbourhoods,
        spots=spots,
    )
