"""Day types: K-modes on 24 hourly roles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.clustering import KChoice
from mobility.clustering.model import ClusterModel
from mobility.cohort.hours import HOURLY_ROLES, marked_hours, pack, unpack

MOST_TYPES = 8
COST_OF_A_TYPE = 0.03  # the share of the error that it must remove
WELL_OBSERVED = 18  # hours; types are fitted on such days, or on the better observed half
KNOWN_SHARE = 0.25  # of a type's days, which must be observed in an hour for it to have a role then
HOURS_OUT = 3  # fewer are not worth a mention beside the hours at work
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
THURSDAY = 3  # day 0


@dataclass(frozen=True)
class DayTypes:
    modes: np.ndarray  # a packed day for each type
    known: np.ndarray  # type × hour
    choice: KChoice | None


def find_day_types(days: np.ndarray) -> DayTypes:
    if not len(days):
        return DayTypes(days, np.empty((0, 24), bool), None)
    roles = unpack(days)
    hours = np.count_nonzero(roles, axis=1)
    modes, choice = _best_modes(_filled(roles[hours >= min(np.median(hours), WELL_OBSERVED)]))
    of_type = nearest_type(days, modes) == np.arange(len(modes))[:, None]
    known = of_type @ (roles > 0).astype(float) > KNOWN_SHARE * of_type.sum(axis=1, keepdims=True)
    return DayTypes(modes, known, choice)


def nearest_type(days: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """The mode that differs from each day in the fewest of its observed hours."""
    observed, best = marked_hours(days), np.full(len(days), 255, np.uint8)
    for number, mode in enumerate(modes):
        wrong = np.bitwise_count(marked_hours(days ^ mode) & observed)
        np.minimum(best, wrong * MOST_TYPES + number, out=best)
    return best % MOST_TYPES


def count_days(person: np.ndarray, day: np.ndarray, day_type: np.ndarray) -> np.ndarray:
    """A row per type: its days on each weekday, and then its people."""
    days = np.bincount(day_type * 7 + (day + THURSDAY) % 7, minlength=MOST_TYPES * 7).reshape(-1, 7)
    has_type = np.zeros((MOST_TYPES, person.max(initial=0) + 1), bool)
    has_type[day_type, person] = True
    return np.column_stack([days, has_type.sum(axis=1)])


def day_type_table(types: DayTypes, counts: np.ndarray) -> pd.DataFrame:
    modes, counts = unpack(types.modes) * types.known, counts[: len(types.modes)]
    return pd.DataFrame(
        {
            "day_type": np.arange(len(modes)) + 1,
            "label": pd.array([_label(mode) for mode in modes], "str"),
            "roles": pd.array(["".join(".HWO"[role] for role in mode) for mode in modes], "str"),
            "people": counts[:, -1],
            "days": counts[:, :-1].sum(axis=1),
            **dict(zip(WEEKDAYS, counts.T, strict=False)),
        }
    )


def _best_modes(roles: np.ndarray) -> tuple[np.ndarray, KChoice]:
    days, counts = np.unique(pack(roles), return_counts=True)
    ks = list(range(1, min(MOST_TYPES, len(days)) + 1))
    fits = [ClusterModel(k, method="kmodes", n_init=3).fit(unpack(days), sample_weight=counts) for k in ks]
    # The silhouette and the elbow often stop at two types, and lose night shifts and days away.
    scores = [fit.inertia_ / (fits[0].inertia_ or 1) + COST_OF_A_TYPE * fit.n_clusters_ for fit in fits]
    k = int(np.argmin(scores)) + 1
    choice = KChoice(k, "Penalised error (lower is better)", ks, scores, f"It is lowest at K = {k}.")
    return pack(fits[k - 1].cluster_centers_), choice


def _filled(roles: np.ndarray) -> np.ndarray:
    """Guess the unobserved hours for the fit alone, or the types would only tell when phones are off."""
    hour, seen = np.arange(24), roles > 0
    before = np.maximum.accumulate(np.where(seen, hour, -1), axis=1)
    after = np.minimum.accumulate(np.where(seen, hour, 24)[:, ::-1], axis=1)[:, ::-1]
    nearest = np.where(hour - before <= after - hour, before, after).clip(0, 23)
    inside = (before >= 0) & (after < 24)
    return np.where(inside, np.take_along_axis(roles, nearest, axis=1), HOURLY_ROLES.index("home"))


def _label(mode: np.ndarray) -> str:
    """Such as "Work 09–17" or "Work 08–12, out 12–22"."""
    work, out = (mode == HOURLY_ROLES.index(role) for role in ("work", "other"))
    parts = []
    for word, there, fewest in (("work", work, 1), ("out", out, HOURS_OUT if work.any() else 1)):
        if there.sum() >= fewest:
            edges = np.flatnonzero(np.diff(there, prepend=False, append=False)).reshape(-1, 2)
            hours = ", ".join(f"{start:02}–{end:02}" for start, end in edges)
            parts.append(f"{word} {'all day' if there[mode > 0].all() else hours}")
    return (", ".join(parts) or "home all day").capitalize()
