"""Each person's distinct locations, and the ids that they go by."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobility.cleaning.records import Records
from mobility.cleaning.renumbering import latest_ids
from mobility.compiled import kernel
from mobility.flat_map import east_of

GRID_PER_DEGREE = 2000  # coordinates without an id are named after a grid square of about 55 m


@dataclass(frozen=True)
class Names:
    """A row for each id at which each person was seen, in the order first seen, whatever its spelling."""

    person: np.ndarray
    code: np.ndarray
    location: np.ndarray  # the old and new ids of a renumbered tower share one
    first_of_location: np.ndarray


@dataclass(frozen=True)
class Locations:
    person: np.ndarray
    code: np.ndarray  # of its first id
    lat: np.ndarray
    lon: np.ndarray
    seconds: np.ndarray
    spells: np.ndarray


def name_locations(
    seen: Records, has_id: np.ndarray, renumbered: pd.DataFrame
) -> tuple[pa.Table, Names, np.ndarray]:
    """The id of each code, the names, and each record's row among the names."""
    ids, code = _with_grid_squares(seen, has_id)
    name, first_rows = _number_by_person(seen.person, code, len(ids))
    person, code = seen.person[first_rows], code[first_rows]
    tower_of_code = (
        latest_ids(ids["location_id"].combine_chunks(), renumbered).dictionary_encode().indices.to_numpy()
    )
    return ids, Names(person, code, *_number_by_person(person, tower_of_code[code], len(ids))), name


def describe_locations(names: Names, location: np.ndarray, seconds: np.ndarray, seen: Records) -> Locations:
    totals = _add_up(location, seconds, seen.lat, seen.lon, len(names.first_of_location))
    return Locations(names.person[names.first_of_location], names.code[names.first_of_location], *totals)


def _with_grid_squares(seen: Records, has_id: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    if has_id.all():
        return seen.location_ids, seen.code
    north, east = (np.round(degrees[~has_id] * GRID_PER_DEGREE) for degrees in (seen.lat, seen.lon))
    width = 361 * GRID_PER_DEGREE
    square, squares = pd.factorize((north * width + east + width // 2).astype(np.int64))
    corners = [
        pa.array(steps / GRID_PER_DEGREE) for steps in (squares // width, squares % width - width // 2)
    ]
    texts = [degrees.cast(pa.decimal128(7, 4)).cast(pa.string()) for degrees in corners]
    named = pa.table({"location_id": pc.binary_join_element_wise(*texts, ",")})
    code = seen.code.copy()
    code[~has_id] = len(seen.location_ids) + square
    return pa.concat_tables([seen.location_ids, named], promote_options="default"), code


@kernel
def _number_by_person(person: np.ndarray, code: np.ndarray, codes: int) -> tuple[np.ndarray, np.ndarray]:
    """Number each person's distinct codes in the order first seen, and find those first rows."""
    numbers, first_rows = np.empty(len(code), np.int32), np.empty(len(code), np.int64)
    number_of = np.zeros(codes, np.int32)  # plus one
    count = earlier_people = 0
    for row in range(len(code)):
        if person[row] != person[row - 1]:
            earlier_people = count
        if number_of[code[row]] <= earlier_people:
            first_rows[count] = row
            number_of[code[row]] = count = count + 1
        numbers[row] = number_of[code[row]] - 1
    return numbers, first_rows[:count]


@kernel
def _add_up(
    location: np.ndarray, seconds: np.ndarray, lat: np.ndarray, lon: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each location's mean position, seconds and spells."""
    mean_lat, mean_lon, weights = np.empty(count), np.empty(count), np.zeros(count)
    totals, spells = np.zeros(count), np.zeros(count, np.int64)
    for row in range(len(location)):
        here = location[row]
        totals[here] += seconds[row]
        spells[here] += 1
        if weights[here] == 0:
            mean_lat[here], mean_lon[here] = lat[row], lon[row]
        if not np.isnan(lat[row]):
            weights[here] += seconds[row] + 1
            if lat[row] != mean_lat[here] or lon[row] != mean_lon[here]:
                share = (seconds[row] + 1) / weights[here]
                mean_lat[here] += share * (lat[row] - mean_lat[here])
                mean_lon[here] += share * east_of(lon[row], mean_lon[here])
    return mean_lat, mean_lon, totals, spells
