"""Day types, by K-modes on 24 hourly roles; and the principal components of the routine."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.arrays import offsets_of
from mobility.clustering import Clusterer, KChoice
from mobility.cohort.hours import HOURLY_ROLES, marked_hours, pack, unpack

MOST_TYPES = 8
COST_OF_A_TYPE = 0.03  # the share of the error that it must remove
COMPONENTS = 3
ROLES = HOURLY_ROLES[1:]
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
THURSDAY = 3  # day 0
HOURS_PER_LOOKUP = 6


@dataclass(frozen=True)
class Routine:
    modes: np.ndarray  # a packed day for each type
    choice: KChoice | None
    usual: np.ndarray  # hour × role: the share of observed days
    loadings: np.ndarray  # hour × role × component
    variance_shares: np.ndarray

    def types_of(self, days: np.ndarray) -> np.ndarray:
        """The type that differs from each day in the fewest of its observed hours."""
        observed, best = marked_hours(days), np.full(len(days), 255, np.uint8)
        for number, mode in enumerate(self.modes):
            wrong = np.bitwise_count(marked_hours(days ^ mode) & observed)
            np.minimum(best, wrong * MOST_TYPES + number, out=best)
        return best % MOST_TYPES

    def scores_of(self, person: np.ndarray, days: np.ndarray, people: int) -> np.ndarray:
        """Each person's mean score on each component; NaN without days. Unobserved hours count as usual."""
        by_role = self.loadings - (self.usual[..., None] * self.loadings).sum(axis=1, keepdims=True)
        by_role = np.pad(by_role, ((0, 0), (1, 0), (0, 0))).astype(np.float32)
        scores = np.zeros((len(days), COMPONENTS), np.float32)
        for first in range(0, 24, HOURS_PER_LOOKUP):
            lookup = by_role[first]
            for hour in range(first + 1, first + HOURS_PER_LOOKUP):
                lookup = (by_role[hour][:, None] + lookup).reshape(-1, COMPONENTS)
            scores += lookup.take(days >> 2 * first & len(lookup) - 1, axis=0)
        offsets = offsets_of(person, people)
        seen = np.flatnonzero(np.diff(offsets))
        means = np.full((people, COMPONENTS), np.nan)
        means[seen] = np.add.reduceat(scores, offsets[seen]) / np.diff(offsets)[seen, None]
        return means


def find_routine(days: np.ndarray) -> Routine:
    roles = unpack(days)
    present = roles[..., None] == np.arange(1, len(HOURLY_ROLES))
    usual = present.sum(axis=0) / np.maximum(present.sum(axis=(0, 2)), 1)[:, None]
    centred = ((present - usual) * (roles > 0)[..., None]).reshape(len(days), usual.size)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    # Rounding hides the last digits, which depend on the threads of the linear algebra library.
    shares = (variances / (variances.sum() or 1))[::-1][:COMPONENTS].round(6)
    axes = axes[:, ::-1][:, :COMPONENTS].round(6) * (shares > 0)
    axes *= np.sign(axes[abs(axes).argmax(axis=0), np.arange(COMPONENTS)])
    return Routine(*_day_types(roles, usual), usual, axes.reshape(*usual.shape, COMPONENTS), shares)


def _day_types(roles: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, KChoice | None]:
    if not len(roles):
        return np.empty(0, np.int64), None
    # Gaps are filled for the fit, or the types would only tell when phones are off.
    before, after = _carried_on(roles), _carried_on(roles[:, ::-1])[:, ::-1]
    filled = np.where(before == after, before, usual.argmax(axis=1) + 1)
    days, counts = np.unique(pack(filled), return_counts=True)
    ks = list(range(1, min(MOST_TYPES, len(days)) + 1))
    fits = [Clusterer(k, method="kmodes", n_init=3).fit(unpack(days), sample_weight=counts) for k in ks]
    # The silhouette and the elbow nearly always stop at two types, and lose night shifts and days away.
    scores = [fit.inertia_ / (fits[0].inertia_ or 1) + COST_OF_A_TYPE * fit.n_clusters_ for fit in fits]
    k = int(np.argmin(scores)) + 1
    choice = KChoice(k, "Penalised error (lower is better)", ks, scores, "")
    return pack(fits[k - 1].cluster_centers_), choice


def _carried_on(roles: np.ndarray) -> np.ndarray:
    """Each hour's last observed role."""
    return np.take_along_axis(roles, np.maximum.accumulate((roles > 0) * np.arange(24), axis=1), axis=1)


def count_days(person: np.ndarray, day: np.ndarray, day_type: np.ndarray) -> np.ndarray:
    """A row per type: its days on each weekday, and then its people."""
    days = np.bincount(day_type * 7 + (day + THURSDAY) % 7, minlength=MOST_TYPES * 7).reshape(-1, 7)
    has_type = np.zeros((MOST_TYPES, person.max(initial=0) + 1), bool)
    has_type[day_type, person] = True
    return np.column_stack([days, has_type.sum(axis=1)])


def day_type_table(routine: Routine, counts: np.ndarray) -> pd.DataFrame:
    modes, counts = unpack(routine.modes), counts[: len(routine.modes)]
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


def component_table(routine: Routine) -> pd.DataFrame:
    loadings = routine.loadings[..., routine.variance_shares > 0].T
    component, role, hour = np.indices(loadings.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "component": component + 1,
            "variance_share": routine.variance_shares[component],
            "role": pd.array(ROLES, "str")[role],
            "hour": hour,
            "usual": routine.usual[hour, role],
            "loading": loadings.ravel(),
        }
    )


def _label(mode: np.ndarray) -> str:
    """Such as "Work 09–17": the hours at work, or else those away from home."""
    for role, word in (("work", "Work"), ("other", "Out")):
        there = mode == HOURLY_ROLES.index(role)
        if there.all():
            return f"{word} all day"
        if there.any():
            edges = np.flatnonzero(np.diff(there, prepend=False, append=False)).reshape(-1, 2)
            return f"{word} " + ", ".join(f"{start:02}–{end:02}" for start, end in edges)
    return "Home all day"
