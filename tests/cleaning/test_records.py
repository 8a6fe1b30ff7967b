import pandas as pd
import pytest

from mobility import analyse
from tests.traces import at, commuter, gps_commuter, rows


def dropped(result):
    return result.manifest["cleaning"]["dropped"]


def test_rows_are_sorted_and_duplicates_are_counted():
    result = analyse(rows((2, "b"), (1, "a"), (2, "b"), (2, "c")))
    assert result.records.location_id.tolist() == ["a", "b", "c"]
    assert dropped(result) == {"duplicate": 1}


def test_a_stop_that_ends_before_it_starts_is_dropped():
    stops = pd.DataFrame({"user_id": "p", "location_id": ["a", "b"], "start": at([1, 9]), "end": at([5, 8])})
    result = analyse(stops)
    assert dropped(result) == {"ends before it starts": 1}
    assert result.members.location_id.tolist() == ["a"]


@pytest.mark.parametrize("first_day", ["2021-01-01", "2021-02-10", "2004-01-01", "2004-03-14"])
def test_rows_from_a_reset_clock_are_dropped(first_day):
    trace = commuter()
    reset = trace.head(100).assign(time=lambda t: t.time - t.time.min() + pd.Timestamp(first_day))
    result = analyse(pd.concat([trace, reset]))
    assert dropped(result) == {"reset clock": 100}
    assert len(result.records) == len(trace)


@pytest.mark.parametrize(("first_day", "count"), [("2020-10-05", 100), ("2021-01-04", 1200)])
def test_an_earlier_wave_of_data_is_kept(first_day, count):
    trace = commuter()
    wave = trace.head(count).assign(time=lambda t: t.time - t.time.min() + pd.Timestamp(first_day))
    assert dropped(analyse(pd.concat([trace, wave]))) == {}


def test_early_fixes_are_kept_since_satellites_time_them():
    trace = gps_commuter()
    early = trace.head(500).assign(time=lambda t: t.time - pd.Timedelta(days=112))
    assert dropped(analyse(pd.concat([trace, early]))) == {}


def test_early_rows_are_kept_while_others_were_recording():
    trace = commuter()
    early = trace.head(100).assign(time=lambda t: t.time - pd.Timedelta(days=112))
    other = commuter(user="q", days=140).assign(time=lambda t: t.time - pd.Timedelta(days=112))
    assert dropped(analyse(pd.concat([trace, early, other]))) == {}


def test_a_gps_spike_is_dropped_and_does_not_break_the_stay():
    trace = gps_commuter()
    clean = analyse(trace)
    trace.loc[30, "lat"] += 2
    result = analyse(trace)
    assert dropped(result) == {"GPS spike": 1}
    assert result.stays.start.equals(clean.stays.start)
