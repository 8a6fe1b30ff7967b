"""The cohort's figures. They draw whatever rows they are given, so a report can leave some out first."""

from mobility.figures.cohort.areas import area_map, flows, makeup, segments, shared_areas
from mobility.figures.cohort.classic import classic_plot
from mobility.figures.cohort.data import ATTRIBUTES, Cohort
from mobility.figures.cohort.days import coverage, day_types, routine_components

__all__ = [
    "ATTRIBUTES",
    "Cohort",
    "area_map",
    "classic_plot",
    "coverage",
    "day_types",
    "flows",
    "makeup",
    "routine_components",
    "segments",
    "shared_areas",
]
