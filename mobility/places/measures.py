"""The figures that people compute once they know home and work."""

import numpy as np
import pandas as pd

from mobility.places.roles import Roles

# Arrivals and departures are hours of the clock: 8.5 is 08:30.
COLUMNS = (
    "home_hours_per_day",
    "work_hours_per_day",
    "home_departure_hour",
    "work_arrival_hour",
    "work_departure_hour",
    "home_arrival_hour",
    "commute_minutes",
    "commute_km",
    "radius_of_gyration_km",
    "entropy_bits",
    "coverage",
)


def measure(people: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """A row per person; what is unknown is null."""
    measures = pd.DataFrame(np.nan, people.index, COLUMNS)
    observed = np.bincount(stays["person"], stays["seconds"], len(people))
    measures["coverage"] = (observed / (people["last_seen"] - people["first_seen"])).clip(upper=1)
    return measures
