import pandas as pd
import pytest

import mobility


@pytest.fixture(scope="session")
def commuters():
    """Analyse three weeks of stops. Each person is (home, work), and a place is an id or (lat, lon)."""

    def analyse(people, **options):
        rows = []
        for user, (home, work) in people.items():
            for day in pd.date_range("2024-01-01", periods=21):
                plan = [(home, 0, 8.5), (work, 9, 17), (home, 17.5, 24)]
                for place, *hours in plan if work and day.weekday() < 5 else [(home, 0, 24)]:
                    start, end = (day + pd.Timedelta(hours=hour) for hour in hours)
                    where = (
                        {"location_id": place}
                        if isinstance(place, str)
                        else {"lat": place[0], "lon": place[1]}
                    )
                    rows.append({"user_id": user, "start": start, "end": end, **where})
        return mobility.analyse(pd.DataFrame(rows), **options)

    return analyse


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A simulated Reality Mining file: its result, and what is true of its people."""
    simulation = mobility.simulate(people=24, days=42, seed=1)
    path = tmp_path_factory.mktemp("study") / "study.mat"
    simulation.save(path)
    return mobility.analyse(path), simulation.people.set_index("user_id")
