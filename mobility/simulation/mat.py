"""A simulation in the layout of the Reality Mining file, with that file's quirks."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io

from mobility.common.arrays import DAY
from mobility.common.errors import MobilityError

HEADER = b"MATLAB 5.0 MAT-file, simulated by Mobility: none of these people exist".ljust(116)
DATENUM_OF_1970 = 719_529
RESET_CLOCK = 731_947  # 1 January 2004, where a flat battery leaves the clock
HOUR = np.timedelta64(1, "h")
STUDY_STATES = {"home": 1.0, "work": 2.0, "other": 3.0}
AFFILIATIONS = {"student": "student", "no_job": "none", "night_shift": "shifts", "rotating_shifts": "shifts"}


def write_mat(path: Path, *, people: pd.DataFrame, **tables: pd.DataFrame) -> None:
    if "area" not in tables["records"]:
        raise MobilityError(
            "A .mat file holds towers or calls. Write GPS fixes and stops as .csv or .parquet."
        )
    rows_of = {name: table.groupby("user_id").indices for name, table in tables.items()}
    subjects = {}
    for person in people.itertuples():
        own = {name: table.iloc[rows_of[name].get(person.user_id, [])] for name, table in tables.items()}
        subjects[int(person.user_id)] = _subject(person, **own)

    names = list(next(iter(subjects.values())))
    struct = np.empty((1, max(subjects)), [(name, object) for name in names])
    for index in range(struct.size):
        empty = np.zeros((index % 2, 0))
        struct[0, index] = tuple(subjects.get(index + 1, {}).get(name, empty) for name in names)
    with path.open("wb") as file:
        scipy.io.savemat(file, {"s": struct}, do_compression=True)
        file.seek(0)
        file.write(HEADER)


def _subject(
    person: Any, *, records: pd.DataFrame, truth: pd.DataFrame, visits: pd.DataFrame, power: pd.DataFrame
) -> dict[str, Any]:
    number = int(person.user_id)
    rng = np.random.default_rng([number, len(records)])
    locs = _disorder(rng, np.column_stack([_datenums(records.time), _tower_numbers(records)]), number)
    all_locs, loc_ids = np.unique(locs[:, 1], return_inverse=True)
    main_towers = truth[(truth.share >= 0.2) & truth.location_id.isin(records.location_id.unique())]
    joined = visits.start.iloc[0]
    mac = int(rng.integers(2**36, 2**40))
    return {
        "mac": float(mac),
        "my_mac": _cell(f"{mac:012x}"),
        "my_startdate": f"{joined.month}/{joined.day}/{joined.year}",
        "my_affil": _cell(_cell(AFFILIATIONS.get(person.life, "staff") + " ")),
        "my_group": _cell("" if pd.isna(person.employer) else person.employer),
        "my_neighborhood": _cell(person.neighbourhood),
        "my_provider": _cell(person.carrier),
        "locs": locs,
        "all_locs": all_locs[:, None],
        "loc_ids": (loc_ids[:, None] + 1).astype(np.min_scalar_type(len(all_locs))),
        "on": np.column_stack([_datenums(power.time), power.on]),
        "cellnames": _cellnames(main_towers, person),
        "home_ids": _tower_numbers(main_towers[main_towers.role == "home"])[:, None],
        "data_mat": _hourly_states(records, visits, power),
        "places": {"startdate": _datenums(visits.start)[0]},
    }


def _datenums(times: pd.Series) -> np.ndarray:
    return times.to_numpy("datetime64[s]").astype(float) / DAY + DATENUM_OF_1970


def _tower_numbers(table: pd.DataFrame) -> np.ndarray:
    return table.location_id.astype(float).fillna(0).to_numpy()


def _cell(value: object) -> np.ndarray:
    cell = np.empty((1, 1), object)
    cell[0, 0] = value
    return cell


def _disorder(rng: np.random.Generator, locs: np.ndarray, subject: int) -> np.ndarray:
    """Give some subjects a few hours of a reset clock, and others a block of rows twice and out of order."""
    if len(locs) < 100:
        return locs
    first = rng.integers(len(locs) - 30)
    if subject % 6 == 0:
        reset = (locs[:, 0] >= locs[first, 0]) & (locs[:, 0] < locs[first, 0] + 0.4)
        locs[reset, 0] += RESET_CLOCK - locs[first, 0]
    if subject % 4 == 0:
        return np.concatenate([locs[first:], locs[: first + 30]])
    return locs


def _cellnames(towers: pd.DataFrame, person: Any) -> np.ndarray:
    typed = [f"Home, {person.neighbourhood}", "Other home", f"Work, {person.employer}", "Other office"]
    names = np.array([person.carrier + typed[place] for place in towers.place], object)
    return np.column_stack([_tower_numbers(towers).astype(object), names])


def _hourly_states(records: pd.DataFrame, visits: pd.DataFrame, power: pd.DataFrame) -> np.ndarray:
    """24 rows and a column per day: 1 home, 2 work, 3 elsewhere, 0 no signal, NaN off."""
    first, last = visits.start.to_numpy()[0], visits.end.to_numpy()[-1]
    half_past = np.arange(first + np.timedelta64(30, "m"), last, HOUR)

    def latest(times: pd.Series) -> np.ndarray:
        return np.searchsorted(times.to_numpy(), half_past, side="right") - 1

    visit = visits.iloc[latest(visits.start)]
    states = np.where(half_past < visit.end, visit.role.map(STUDY_STATES), STUDY_STATES["other"])
    states[np.append(records.location_id.isna(), True)[latest(records.time)]] = 0
    states[~power.on.to_numpy()[latest(power.time)]] = np.nan
    return states.reshape(-1, 24).T
