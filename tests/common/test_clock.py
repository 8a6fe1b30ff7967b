import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mobility.common.clock import fold_time, place_by_hour

stays = st.lists(
    st.tuples(st.integers(0, 90), st.integers(1, 200), st.integers(0, 2)), min_size=1, max_size=20
)


def by_minute(steps):
    gap, length, place = np.array(steps).T
    end = np.cumsum(gap + length) - 600  # across the epoch
    minutes = np.concatenate([np.arange(last - count, last) for last, count in zip(end, length, strict=True)])
    return place, (end - length) * 60, end * 60, minutes, place.repeat(length)


@given(stays)
def test_an_hour_goes_to_the_place_with_most_of_its_minutes(steps):
    place, start, end, minutes, where = by_minute(steps)
    hours = place_by_hour(0 * place, place, start, end)
    assert hours.hour.tolist() == np.unique(minutes // 60).tolist()
    for hour, chosen, seconds in zip(hours.hour, hours.place, hours.seconds, strict=True):
        counts = np.bincount(where[minutes // 60 == hour], minlength=3)
        assert (counts[chosen], counts.sum() * 60) == (counts.max(), seconds)


@given(stays)
def test_folding_counts_every_minute_in_its_hour_of_the_day(steps):
    place, start, end, minutes, where = by_minute(steps)
    expected = np.bincount(where * 24 + minutes // 60 % 24, minlength=72).reshape(3, 24) * 60
    assert (fold_time(place.astype(np.int32), 3, start, end - start) == expected).all()
