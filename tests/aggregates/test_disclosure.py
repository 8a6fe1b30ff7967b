import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from mobility.aggregates.publishing import publish, publish_months

MIN_COUNT = 15


def published(matrix, min_count=MIN_COUNT):
    """The last row is the people without a home, and the last column those without work."""
    names = [*map(str, range(len(matrix) - 1)), None]
    rows = [(names[home], names[work], matrix[home, work]) for home, work in np.argwhere(matrix)]
    pairs = pd.DataFrame(rows, columns=["home_zone", "work_zone", "people"])
    return publish(pairs.astype({"home_zone": "str", "work_zone": "str"}), names[:-1], min_count)


def random_matrix(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(3, 7)
    matrix = rng.choice([0, 0, 1, 4, 14, 15, 30, 80, 200][rng.integers(4) :], (size, size))
    matrix[-1] *= rng.random() < 0.3
    matrix[:, -1] *= rng.random() < 0.5
    matrix[-1, -1] = 0
    return matrix


@pytest.mark.parametrize("seed", range(40))
def test_no_linear_reasoning_pins_down_a_hidden_count(seed):
    """Empty cells give no cover, and the reader knows how many people have a home, work, and both."""
    matrix = random_matrix(seed)
    zones, commuting = published(matrix)
    size, cells = len(matrix), np.eye(matrix.size).reshape(*matrix.shape, -1)
    totals = [cells[:-1].sum((0, 1)), cells[:, :-1].sum((0, 1)), cells[:-1, :-1].sum((0, 1))]
    counts = [(cells[zone].sum(0), zones["residents"][zone]) for zone in range(size - 1)]
    counts += [(cells[:, zone].sum(0), zones["workers"][zone]) for zone in range(size - 1)]
    counts += [(cells[int(home), int(work)], people) for home, work, people in commuting.to_numpy()]
    shown = [(weights, people) for weights, people in counts if pd.notna(people)]
    assert all(weights @ matrix.ravel() == people >= MIN_COUNT for weights, people in shown)

    bounds = [(0, None if people else 0) for people in matrix.ravel()]

    def is_fixed(weights, known):
        ends = [
            linprog(sign * weights, A_eq=known, b_eq=known @ matrix.ravel(), bounds=bounds).fun
            for sign in (1, -1)
        ]
        return -ends[1] - ends[0] < 0.5

    known = np.array(totals + [weights for weights, _ in shown])
    for weights, people in counts:
        if pd.isna(people) and weights @ matrix.ravel() and is_fixed(weights, known):
            assert is_fixed(weights, np.array(totals))

    for column, end in (("residents", "home_zone"), ("workers", "work_zone")):
        rest = zones.set_index("zone")[column].sub(commuting.groupby(end)["people"].sum(), fill_value=0)
        assert not rest.between(1, MIN_COUNT - 1).any()


def test_nothing_is_hidden_without_need():
    zones, commuting = published(np.array([[40, 20, 30], [0, 15, 0], [0, 0, 0]]))
    assert zones.to_numpy().tolist() == [["0", 90, 40], ["1", 15, 35]]
    assert commuting.to_numpy().tolist() == [["0", "0", 40], ["0", "1", 20], ["1", "1", 15]]


def test_one_small_count_costs_three_more_and_the_smallest_that_serve():
    matrix = np.array([[3, 20, 500, 0], [25, 30, 500, 0], [500, 500, 500, 0], [0, 0, 0, 0]])
    zones, commuting = published(matrix)
    assert zones.notna().all(axis=None)
    assert commuting["people"].isna().tolist() == (matrix[:3, :3] < 500).ravel().tolist()


def test_a_hidden_row_does_not_say_whether_anyone_is_in_it():
    one = np.array([[9, 9, 0, 0], [0, 9, 9, 0], [9, 0, 9, 0], [0, 0, 0, 0]])
    for mine, other in zip(published(one), published(one.T), strict=True):
        pd.testing.assert_frame_equal(mine, other)


def test_a_min_count_of_one_gives_every_count():
    zones, commuting = published(np.array([[1, 0, 2], [0, 0, 0], [0, 0, 0]]), min_count=1)
    assert zones.to_numpy().tolist() == [["0", 3, 1], ["1", 0, 0]]
    assert commuting.to_numpy().tolist() == [["0", "0", 1]]


def test_two_months_never_differ_by_a_few_people():
    rows = pd.MultiIndex.from_product([["2024-01", "2024-02"], ["a", "b"]], names=["month", "zone"])
    counts = pd.DataFrame({"residents": [100, 40, 101, 40], "workers": [14, 60, 15, 60]}, rows)
    zones = pd.DataFrame({"zone": ["a", "b"], "residents": [101, None], "workers": [15, 60]})
    table = publish_months(counts, zones, MIN_COUNT).fillna(-1)
    assert table["residents"].tolist() == [105, -1, 105, -1]
    assert table["workers"].tolist() == [-1, 60, 15, 60]
