"""Which tower a phone uses: a few at each place, among which it flaps, and the nearest on the way."""

from dataclasses import dataclass

import numpy as np

from mobility.simulation.city import City, around
from mobility.simulation.people import People, Place
from mobility.simulation.visits import Visits

MOST_TOWERS = 8


@dataclass(frozen=True)
class Radio:
    """`towers` and `shares` are indexed by person, place and rank. Unused ranks have no share."""

    city: City
    carriers: np.ndarray
    towers: np.ndarray
    shares: np.ndarray

    def serve(self, rng: np.random.Generator, visits: Visits, moments: np.ndarray) -> np.ndarray:
        """The tower in use at each moment."""
        visit, travelling, spots = visits.locate(moments)
        # The odds differ from visit to visit, with the room that the phone lies in.
        odds = self.shares[visits.person, visits.place]
        odds = (odds * rng.lognormal(0, 0.5, odds.shape)).cumsum(axis=1)
        drawn = rng.random(len(moments)) * odds[visit, -1]
        rank = sum(drawn > bound[visit] for bound in odds.T)
        person = visits.person[visit]
        towers = self.towers[person, visits.place[visit], rank]
        on_the_way = spots[travelling] + around(rng, 0, 300, travelling.sum())
        towers[travelling] = self.city.nearest_towers(on_the_way, self.carriers[person[travelling]], 1)[1]
        return towers


def make_radio(rng: np.random.Generator, city: City, people: People) -> Radio:
    metres, towers = city.nearest_towers(people.spots, people.carriers[:, None], MOST_TOWERS)
    # Walls and hills: the nearest tower is not always the strongest.
    order = (metres * rng.lognormal(0, 0.3, metres.shape)).argsort(axis=2)
    towers = np.take_along_axis(towers, order, axis=2)

    rank, per_place = np.arange(MOST_TOWERS), (*people.spots.shape, 1)
    near_work = people.living("near_work")
    heard = rng.integers(2 + near_work[:, :, None], MOST_TOWERS + 1, per_place)
    shares = rng.uniform(0.2, 0.75, per_place) ** rank * rng.lognormal(0, 0.3, towers.shape) + 0.004
    shares = np.sort(shares, axis=2)[:, :, ::-1] * (rank < heard)

    # Near work, each of the two places also hears the other's main tower.
    for person in np.flatnonzero(near_work):
        home, work = towers[person, Place.HOME], towers[person, Place.WORK]
        if home[0] == work[0]:
            home[0] = home[1]
        home[1], work[2] = work[0], home[0]
    return Radio(city, people.carriers, towers, shares / shares.sum(axis=2, keepdims=True))
