"""A made-up city: two carriers' towers, its employers and neighbourhoods, and a resort far away.

Positions are complex numbers: metres east, plus 1j times metres north, of the centre.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from mobility.common.geometry import unproject

CENTRE_LAT, CENTRE_LON = 42.36, -71.09
RESORT = -240_000 + 180_000j
CARRIERS = {"T-Mobile": 5_100, "AT&T Wirel": 24_100}  # as the phones spell them, and where their areas start
CITY_SITES, RESORT_SITES, SECTORS, CITY_AREAS = 1000, 40, 3, 6
CARRIERS_APART = 1e8  # on a third axis of the search tree, so that a phone finds only its own carrier


@dataclass(frozen=True)
class City:
    """A tower is one sector of a site. Tower arrays have a row for each."""

    sites: np.ndarray
    cells: np.ndarray
    areas: np.ndarray  # each tower's first, second and third area, which are equal unless it is renumbered
    renumbered_at: np.ndarray  # when it takes the second and the third, as fractions of the study
    coverage: KDTree  # of the spots that the towers point at
    employers: np.ndarray  # the first is the campus
    neighbourhoods: np.ndarray

    def nearest_towers(self, spots: np.ndarray, carriers: np.ndarray, count: int) -> list[np.ndarray]:
        """The distance to, and the number of, the towers that serve each spot best."""
        return list(self.coverage.query(_search_points(spots, carriers), count))

    def identify(self, towers: np.ndarray, eras: np.ndarray) -> pd.DataFrame:
        """The ids that towers have after 0, 1 or 2 renumberings. Tower -1 is no signal."""
        areas, cells = self.areas.ravel(), self.cells.repeat(self.areas.shape[1])
        labels = [f"{area}.{cell:05d}" for area, cell in zip(areas.tolist(), cells.tolist(), strict=True)]
        rows = np.where(towers < 0, -1, towers * self.areas.shape[1] + eras)
        columns = {"location_id": (labels, "str"), "area": (areas, "Int32"), "cell": (cells, "Int64")}
        return pd.DataFrame({name: pd.array(*c).take(rows, allow_fill=True) for name, c in columns.items()})


def build_city(rng: np.random.Generator, *, people: int, renumber: bool) -> City:
    networks = [_network(rng, first_area) for first_area in CARRIERS.values()]
    sites, served, cells, areas, renumbered_at = map(np.concatenate, zip(*networks, strict=True))
    carriers = np.arange(len(CARRIERS)).repeat(len(networks[0][0]))
    employers, neighbourhoods = (int(least + people**0.6 / 2) for least in (3, 5))
    return City(
        sites=sites,
        cells=cells,
        areas=areas if renumber else areas[:, [0, 0, 0]],
        renumbered_at=renumbered_at,
        coverage=KDTree(_search_points(served, carriers)),
        employers=np.append(around(rng, 0, 1_000, 1), around(rng, 1_000, 9_000, employers - 1)),
        neighbourhoods=around(rng, 2_000, 16_000, neighbourhoods),
    )


def around(rng: np.random.Generator, least_m: float, most_m: float, size: int | tuple) -> np.ndarray:
    """Steps in random directions."""
    return rng.uniform(least_m, most_m, size) * np.exp(2j * np.pi * rng.random(size))


def coordinates_of(spots: np.ndarray) -> dict[str, np.ndarray]:
    lat, lon = unproject((CENTRE_LAT, CENTRE_LON), spots)
    return {"lat": lat.round(6), "lon": lon.round(6)}


def _search_points(spots: np.ndarray, carriers: np.ndarray) -> np.ndarray:
    return np.stack(np.broadcast_arrays(spots.real, spots.imag, carriers * CARRIERS_APART), axis=-1)


def _network(rng: np.random.Generator, first_area: int) -> tuple[np.ndarray, ...]:
    """One carrier's towers: about 400 m between sites downtown, and 1.6 km at the edge."""
    number = np.append(np.arange(CITY_SITES), np.arange(RESORT_SITES))
    in_resort = np.arange(len(number)) >= CITY_SITES
    ring = np.sqrt((number + 0.5) / np.pi)
    stretch = np.where(in_resort, 1_500, rng.uniform(350, 480) * (1 + ring / 9))
    sunflower = ring * np.exp(1j * number * np.pi * (3 - np.sqrt(5)))
    sites = stretch * (sunflower + around(rng, 0, 0.45, len(number))) + RESORT * in_resort
    bearings = rng.random((len(sites), 1)) + np.arange(SECTORS) / SECTORS
    served = sites[:, None] + 0.35 * stretch[:, None] * np.exp(2j * np.pi * bearings)

    wedge = 1 + (np.angle(sites) / (2 * np.pi) % 1 * (CITY_AREAS - 1)).astype(int)
    zones = np.select([in_resort, abs(sites) < 4_500], [CITY_AREAS, 0], wedge).repeat(SECTORS)
    cells = 1 + rng.choice(70_000, len(zones), replace=False)
    cells[zones == CITY_AREAS] = cells[: RESORT_SITES * SECTORS]  # the resort reuses downtown's cell ids
    return sites.repeat(SECTORS), served.ravel(), cells, *_areas(rng, zones, first_area)


def _areas(rng: np.random.Generator, zones: np.ndarray, first_area: int) -> tuple[np.ndarray, np.ndarray]:
    """Overnight, downtown and one suburb get new areas and another suburb joins downtown's.

    Later, downtown and a third suburb change tower by tower over some weeks.
    """
    names = first_area + rng.choice(99, CITY_AREAS + 5, replace=False)
    names[CITY_AREAS] += 41_000
    downtown, suburb, downtown_again, late_suburb = names[-4:]
    first = names[zones]
    second = np.select([zones <= 1, zones == 2], [downtown, suburb], first)
    third = np.select([zones == 0, zones == 3], [downtown_again, late_suburb], second)
    sudden = np.full(len(zones), rng.uniform(0.25, 0.45))
    gradual = rng.uniform(0.6, 0.7) + rng.uniform(0, 0.12, len(zones))
    return np.stack([first, second, third], axis=1), np.stack([sudden, gradual], axis=1)
