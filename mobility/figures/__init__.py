"""Tables to Plotly figures. Those of the cohort are in `mobility.figures.cohort`."""

from mobility.figures import cohort
from mobility.figures.maps import person_map
from mobility.figures.person import Person
from mobility.figures.routine import calendar, weekly_rhythm
from mobility.figures.theme import CONFIG

__all__ = ["CONFIG", "Person", "calendar", "cohort", "person_map", "weekly_rhythm"]
