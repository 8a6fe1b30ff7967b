"""Noticing times that are probably in UTC, though nothing marks them so."""

from collections import Counter

import numpy as np

from mobility.analysis.batch import Analysis
from mobility.cleaning.records import NO_OFFSET
from mobility.common.arrays import DAY

USUAL_HOUR = 13.5  # the middle of most people's time out
SHIFTED_HOURS = 3.5  # from that; it takes an hour more if there are no coordinates to confirm it
MIN_HOURS_OUT = 24  # of time out that keeps to one part of the day


def count_shifted(analysis: Analysis) -> Counter[str]:
    """Of the people whose times have no zone, how many go out at regular hours, and how many at odd ones."""
    people, places, stays = analysis.diaries.people, analysis.diaries.places, analysis.diaries.stays
    main_places = places.reset_index(drop=True).drop_duplicates("person")
    out = stays[~stays["place"].isin(main_places.index)]
    # Time out as a vector on the clock's face: its direction is the usual hour, and its length the evidence.
    turn = np.exp(2j * np.pi / DAY * out[["start", "end"]].to_numpy(float))
    hours = (turn[:, 1] - turn[:, 0]) * 24 / (2j * np.pi)
    total = np.zeros(len(people), complex)
    np.add.at(total, out["person"].to_numpy(), hours)
    hour, lon = np.angle(total) * 12 / np.pi, np.full(len(people), np.nan)
    lon[main_places["person"]] = main_places["lon"]

    records = analysis.records
    has_zone = np.bincount(records.person[records.utc_offset != NO_OFFSET], minlength=len(people)) > 0
    regular = (np.abs(total) >= MIN_HOURS_OUT) & ~has_zone
    as_read, by_the_sun = _hours_off(hour), _hours_off(hour + lon / 15)
    odd = np.where(
        np.isnan(lon), as_read > SHIFTED_HOURS + 1, (as_read > SHIFTED_HOURS) & (by_the_sun < SHIFTED_HOURS)
    )
    return Counter(regular=int(regular.sum()), odd=int((regular & odd).sum()))


def shifted_remarks(counts: Counter[str]) -> list[str]:
    if counts["odd"] <= counts["regular"] / 2:
        return []
    return [
        f"The day looks shifted: {counts['odd']:,} of {counts['regular']:,} people with a routine are out "
        "mostly in the evening, at night or at dawn. If the times are in UTC, say --utc."
    ]


def _hours_off(hour: np.ndarray) -> np.ndarray:
    return np.abs((hour - USUAL_HOUR + 12) % 24 - 12)
