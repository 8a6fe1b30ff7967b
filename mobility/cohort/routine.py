"""The principal components of days, each seen as 72 flags: at home, at work or elsewhere in each hour."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.cohort.hours import HOURLY_ROLES, unpack
from mobility.common.arrays import offsets_of
from mobility.common.pca import principal_axes

COMPONENTS = 3
HOURS_PER_LOOKUP = 6  # a table of the scores of every pattern of six hours is quicker than 24 additions


@dataclass(frozen=True)
class Routine:
    usual: np.ndarray  # hour × role: the share of observed days
    loadings: np.ndarray  # hour × role × component
    variance_shares: np.ndarray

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
    variances, axes = principal_axes(centred.T @ centred)
    # Rounding hides the last digits, which depend on the threads of the linear algebra library.
    shares = (variances / (variances.sum() or 1))[:COMPONENTS].round(6)
    axes = axes[:, :COMPONENTS].round(6) * (shares > 0)
    return Routine(usual, axes.reshape(*usual.shape, COMPONENTS), shares)


def component_table(routine: Routine) -> pd.DataFrame:
    loadings = routine.loadings[..., routine.variance_shares > 0].T
    component, role, hour = np.indices(loadings.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "component": component + 1,
            "variance_share": routine.variance_shares[component],
            "role": pd.array(HOURLY_ROLES[1:], "str")[role],
            "hour": hour,
            "usual": routine.usual[hour, role],
            "loading": loadings.ravel(),
        }
    )


def routine_of(table: pd.DataFrame) -> Routine:
    """The reverse of `component_table`."""
    usual, shares = np.zeros((24, len(HOURLY_ROLES) - 1)), np.zeros(COMPONENTS)
    loadings = np.zeros((*usual.shape, COMPONENTS))
    hour, component = table["hour"].to_numpy(int), table["component"].to_numpy(int) - 1
    role = pd.Index(HOURLY_ROLES[1:]).get_indexer(table["role"])
    usual[hour, role], loadings[hour, role, component] = table["usual"], table["loading"]
    shares[component] = table["variance_share"]
    return Routine(usual, loadings, shares)
