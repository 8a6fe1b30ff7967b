"""Places that may have become one another: one ends, and another with the same rhythm begins.

That is a move, or the same place under new ids. Only the cohort can tell which: see `cohort/renumbering.py`.
"""

import numpy as np
import pandas as pd

from mobility.common.arrays import DAY, HOUR, MINUTE, number_within, same_as_previous
from mobility.common.clock import fold_time
from mobility.common.geometry import distance_m
from mobility.features.spaces import likeness_of_rhythm
from mobility.places.stays import Whereabouts

MIN_SHARE = 0.002  # of a person's time
MIN_DAYS_EITHER_SIDE = 3
MAX_OVERLAP, MAX_PAUSE = 35 * DAY, 21 * DAY  # a carrier can take weeks over it, and a person can be away
MIN_LIKENESS, MIN_LIKENESS_IF_SEAMLESS = 0.7, 0.1
MAX_DISTANCE_M = 2000  # published tower positions are rough
COLUMNS = ["person", "old", "new", "old_until", "new_from", "seamless", "likeness", "mix_difference", "hours"]


def find_successors(found: Whereabouts, eligible: np.ndarray) -> pd.DataFrame:
    """A row for each such pair, with COLUMNS, and `old_name` and `new_name`, their busiest towers."""
    stays = found.stays[eligible[found.stays["person"].to_numpy()]]
    person, place, start, end = (stays[name].to_numpy() for name in ("person", "place", "start", "end"))
    places = found.places.join(_periods_of_use(stays), how="inner")
    places = places.assign(place=places.index, total=places.groupby("person")["seconds"].transform("sum"))
    ends, begins = (
        places.groupby("person")["last"].transform("max"),
        places.groupby("person")["first"].transform("min"),
    )
    places = places[(places["seconds"] >= MIN_SHARE * places["total"]) & (places["visits"] > 1)]
    old = places[places["last"] < ends[places.index] - MIN_DAYS_EITHER_SIDE * DAY]
    new = places[places["first"] > begins[places.index] + MIN_DAYS_EITHER_SIDE * DAY]
    pairs = old.merge(new, on="person", suffixes=("_old", "_new")).rename(
        columns={"place_old": "old", "place_new": "new"}
    )
    pause = pairs["first_new"] - pairs["last_old"]
    far = distance_m(*pairs[["lat_old", "lon_old", "lat_new", "lon_new"]].to_numpy().T) > MAX_DISTANCE_M
    in_turn = (pairs["first_old"] < pairs["first_new"]) & (pairs["last_old"] < pairs["last_new"])
    pairs = pairs[pause.between(-MAX_OVERLAP, MAX_PAUSE) & in_turn & ~far]
    both = pairs[["old", "new"]].to_numpy()

    # The ids changed under a phone that lay still: one place ends just as the other begins.
    at_once = np.flatnonzero(same_as_previous(person) & (start - np.roll(end, 1) <= MINUTE))
    switches = pd.DataFrame({"old": place[at_once - 1], "new": place[at_once], "at": start[at_once]})
    switches = pairs.reset_index().merge(switches)
    seamless = switches["index"][
        (switches["at"] == switches["first_new"]) | (switches["at"] - switches["last_old"]).between(0, MINUTE)
    ]

    rhythms = fold_time(place.astype(np.int32), len(found.places), start.copy(), end - start + 1, DAY, 24)[
        both
    ]
    likeness = likeness_of_rhythm(rhythms, pairs[["visits_old", "visits_new"]].to_numpy())[:, 0, 1]
    mixes = _tower_mixes(found)
    pairs = pairs.assign(
        seamless=pairs.index.isin(seamless),
        likeness=likeness,
        mix_difference=abs(mixes[both[:, 0]] - mixes[both[:, 1]]).sum(axis=1) / 2,
        hours=np.minimum(pairs["seconds_old"], pairs["seconds_new"]) / HOUR,
    )
    pairs = pairs[pairs["likeness"] >= np.where(pairs["seamless"], MIN_LIKENESS_IF_SEAMLESS, MIN_LIKENESS)]
    pairs = pairs.rename(columns={"last_old": "old_until", "first_new": "new_from"})[COLUMNS]
    busiest = found.members.drop_duplicates("place").set_index("place")["name"]
    return pairs.assign(old_name=pairs["old"].map(busiest), new_name=pairs["new"].map(busiest))


def _periods_of_use(stays: pd.DataFrame) -> pd.DataFrame:
    """By place: its `visits`, and the `first` and `last` moment, without odd ones far outside."""
    by_place, by_person = stays.groupby("place"), stays.groupby("person")
    span = by_person["end"].transform("max") - by_person["start"].transform("min") + 1
    # Time spent so far, less half of the mean rate, climbs while a place is in use.
    rate, so_far = by_place["seconds"].transform("sum") / span / 2, by_place["seconds"].cumsum()
    opening = (so_far - stays["seconds"] - rate * stays["start"]).groupby(stays["place"]).idxmin()
    closing = (so_far - rate * stays["end"]).groupby(stays["place"]).idxmax()
    edges = {"first": stays["start"][opening].to_numpy(), "last": stays["end"][closing].to_numpy()}
    return by_place.size().to_frame("visits").assign(**edges)


def _tower_mixes(found: Whereabouts, towers: int = 4) -> np.ndarray:
    """Each place's shares of time on its busiest tower, its second, and so on. A renumbering keeps these."""
    place, seconds = found.members["place"].to_numpy(), found.members["seconds"].to_numpy() + 1
    cell = place * towers + np.minimum(number_within(place), towers - 1)
    mixes = np.bincount(cell, seconds, len(found.places) * towers).reshape(-1, towers)
    return mixes / mixes.sum(axis=1, keepdims=True)


def places_to_join(found: Whereabouts, person: np.ndarray, joins: pd.DataFrame) -> np.ndarray:
    """The keys of the old places and of the new. A join names each by a moment spent there."""
    moments = joins[["old_until", "new_from"]].to_numpy("datetime64[s]").astype(np.int64).T - [[1], [0]]
    starts = (found.stays["person"].to_numpy(np.int64) << 40) + found.stays["start"].to_numpy()
    stay = (
        np.searchsorted(np.maximum.accumulate(starts), (person.astype(np.int64) << 40) + moments, "right") - 1
    )
    stay = stay[:, ((stay >= 0) & (np.append(found.stays["person"], -1)[stay] == person)).all(axis=0)]
    return found.places["key"].to_numpy()[found.stays["place"].to_numpy()[stay]]
