"""Noticing that what was taken for one person is several, because the column that names them was missed."""

import re
from collections.abc import Iterator
from itertools import chain, combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility.common.arrays import DAY
from mobility.common.geometry import distance_m
from mobility.loaders.columns.names import fits, words
from mobility.loaders.values.scalars import encode, is_missing

FIX_STRAY_M, TOWER_STRAY_M = 1_000, 10_000  # how far a still phone seems to move
QUICK_RETURN_S = 1800
TOWN_M_PER_S, ROAD_M_PER_S, AIRLINER_M_PER_S = 5, 40, 300
# GPS spikes, and handovers within a second, make up less of a trace than this. Interleaved people make more.
DETOUR_SHARE, LEAP_SHARE, CLASH_SHARE = 0.15, 0.3, 0.4
MIN_CASES = 3
SLOT_S, NEIGHBOURS_M, MOST_SHARED_SPOTS = 1800, 2_000, 0.2
LIFE_DAYS, SELDOM = 3, 0.02
# One phone alternates between kinds of network, and between the districts that meet at its home.
# One life passes through periods, countries and versions of an app.
_OF_NO_PERSON = re.compile(
    r"\b(radio|rat|tech\w*|network|band|sector|[2-5] ?g|gsm|umts|lte|sms|voice|internet|"
    r"cell|tower|site|location|address|district|suburb|city|town|county|region|state|zone|"
    r"zip|post ?code|postal|country|timezone|tz|operator|carrier|week|month|quarter|year|season|wave|phase|"
    r"period|version|trip|segment|[省市区月年])\b"
)

Test = tuple[np.ndarray, np.ndarray, float]  # the rows tested, which failed, and the share allowed to


def find_crowd(rows: pa.Table) -> tuple[str, str] | None:
    """A person who is often in distant places at once, and a time at which they are."""
    if len(rows) <= MIN_CASES:
        return None
    people, seconds = rows["user_id"].chunk(0).indices.to_numpy(), rows["time"].cast(pa.int64()).to_numpy()
    order = np.lexsort((seconds, people))
    tests = chain(_test_positions(rows, order, people, seconds), _test_ids(rows, order, people, seconds))
    for tested, failed, share in tests:
        cases = np.bincount(people[tested], failed)
        crowded = (cases >= MIN_CASES) & (cases > share * np.bincount(people[tested]))
        if crowded.any():
            row = int(tested[failed & crowded[people[tested]]][0])
            return rows["user_id"][row].as_py(), str(rows["time"][row].as_py())
    return None


def find_person_column(rows: pa.Table, unused: pa.Table) -> str | None:
    """An unused column that splits the rows into lives led in different places, side by side or in turn.

    This shows even in records too sparse ever to be in two places at once.
    """
    if "lat" in rows.column_names:
        spots = to_spots(rows["lat"].to_numpy(), rows["lon"].to_numpy())
    elif "location_id" in rows.column_names:
        spots = rows["location_id"].chunk(0).indices
    else:
        return None
    used = [name for name in ("time", "lat", "lon") if name in rows.column_names]
    seen = rows.select(used).append_column("spot", spots).to_pandas().dropna().sort_values("time")
    seen["slot"] = seen["time"].to_numpy("datetime64[s]").astype(np.int64) // SLOT_S
    for name in unused.column_names:
        if fits(name).keys() - {"user_id", "device"} or pa.types.is_nested(unused[name].type):
            continue
        codes, values = encode(unused[name].combine_chunks())
        labelled = seen.assign(label=codes[seen.index])[~is_missing(values)[codes[seen.index]]]
        for pair in combinations(labelled["label"].value_counts().index[:4], 2):
            if _OF_NO_PERSON.search(" ".join(words(f"{name} {values[pair[0]]}"))):
                continue
            one, other = (labelled[labelled["label"] == code] for code in pair)
            if _live_side_by_side(one, other) or _live_in_turn(one, other):
                return name
    return None


def to_spots(lat: np.ndarray, lon: np.ndarray) -> pa.Array:
    """A number for each square of about a kilometre."""
    return pa.array(np.round(lat * 100) * 100_000 + np.round(lon * 100), from_pandas=True)


def _live_in_turn(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Each comes and goes for some days, one after the other, and is never at the other's main spot."""
    one, other = sorted((one, other), key=lambda life: life["slot"].iloc[0])
    if one["slot"].quantile(1 - SELDOM) > other["slot"].quantile(SELDOM):
        return False
    for life, stranger in ((one, other), (other, one)):
        at_main_spot = life["spot"] == (main_spot := life["spot"].mode()[0])
        days_out = (life["slot"][~at_main_spot] * SLOT_S // DAY).nunique()
        if days_out < LIFE_DAYS or (stranger["spot"] == main_spot).mean() > SELDOM:
            return False
    return True


def _live_side_by_side(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """One person is seldom at two places in one half hour. Two people are, as often as chance has it."""
    spots = [life["spot"].value_counts(normalize=True) for life in (one, other)]
    if any(shares.max() > 0.9 or len(shares) < 4 for shares in spots):  # the name of a place
        return False
    one, other = one.drop_duplicates("slot"), other.drop_duplicates("slot")
    if len(other) < len(one) / 5:  # somewhere passed through
        return False
    both = one.merge(other, on="slot")
    if "lat" in one:
        both = both[distance_m(*both[["lat_x", "lon_x", "lat_y", "lon_y"]].to_numpy().T) > NEIGHBOURS_M]
    by_chance = len(one) * len(other) / (np.ptp(np.r_[one["slot"], other["slot"]]) + 1)
    shared = np.minimum(*spots[0].align(spots[1], fill_value=0)).sum()
    return len(both) >= max(MIN_CASES, by_chance - 1.5 * by_chance**0.5) and shared < MOST_SHARED_SPOTS


def _test_positions(
    rows: pa.Table, order: np.ndarray, people: np.ndarray, seconds: np.ndarray
) -> Iterator[Test]:
    if "lat" not in rows.column_names:
        return
    order = order[~np.isnan(rows["lat"].to_numpy()[order])]
    lat, lon = (rows[name].to_numpy()[order] for name in ("lat", "lon"))
    people, seconds = people[order], seconds[order]
    stray = TOWER_STRAY_M if "location_id" in rows.column_names else FIX_STRAY_M
    steps = distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])
    leaps = steps > stray + AIRLINER_M_PER_S * np.diff(seconds)
    yield order[1:], leaps & (np.diff(people) == 0), LEAP_SHARE
    # People nearer to each other show as one who forever darts to and fro.
    detours = steps[:-1] + steps[1:] - distance_m(lat[:-2], lon[:-2], lat[2:], lon[2:])
    elapsed = seconds[2:] - seconds[:-2]
    possible = 2 * stray + elapsed * np.where(elapsed <= QUICK_RETURN_S, TOWN_M_PER_S, ROAD_M_PER_S)
    yield order[1:-1], (detours > possible) & (people[:-2] == people[2:]), DETOUR_SHARE


def _test_ids(rows: pa.Table, order: np.ndarray, people: np.ndarray, seconds: np.ndarray) -> Iterator[Test]:
    if "location_id" not in rows.column_names:
        return
    ids = rows["location_id"].chunk(0).indices.fill_null(-1).to_numpy()
    order = order[ids[order] >= 0]
    at_once = (np.diff(people[order]) == 0) & (np.diff(seconds[order]) == 0)
    yield order[1:], at_once & (np.diff(ids[order]) != 0), CLASH_SHARE
