import pandas as pd

from mobility import analyse
from tests.traces import commuter, members_of


def test_top_n_takes_the_locations_with_the_most_time_not_the_most_rows():
    flapping = pd.date_range("2021-05-03 09:00", periods=600, freq="6s")
    steady = pd.date_range("2021-05-03 10:00", periods=6, freq="3h")
    trace = pd.DataFrame(
        {
            "user_id": "p",
            "time": flapping.append(steady),
            "location_id": ["f1", "f2"] * 300 + ["s1", "s2"] * 3,
        }
    )
    locations = analyse(trace, top_n=2).table("locations").dropna(subset="rank")
    assert locations.set_index("location_id")["rank"].to_dict() == {"s1": 1, "s2": 2}


def test_a_home_of_two_months_in_ten_years_is_sampled():
    years, months = commuter(days=3640), commuter(("n1", "n2"), days=56)
    result = analyse(pd.concat([years, months.assign(time=months.time + pd.Timedelta(days=3640))]))
    assert result.table("locations")["rank"].notna().all()
    assert {"n1", "n2"} in members_of(result, "home") + members_of(result, "other")
