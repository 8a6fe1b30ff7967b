import pandas as pd
import pytest

from mobility.common.errors import MobilityError
from mobility.loaders import read_table


def test_numbers_are_numbers_and_ids_are_text(write):
    table = read_table(
        write("Results\n\ncode;location_id;x;n;word\n007;5188.48010;1,5;1;NA\n12;2367;n/a;; b \n")
    )
    expected = {"code": ["007", "12"], "location_id": ["5188.48010", "2367"], "x": [1.5, None]}
    expected |= {"n": pd.array([1, None], "Int64"), "word": ["NA", "b"]}
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))


def test_text_leaves_values_as_written(write):
    path = write("a,b\n1.50,2\n")
    assert read_table(path, text=True).to_numpy().tolist() == [["1.50", "2"]]
    assert read_table(path, text=["a"]).to_numpy().tolist() == [["1.50", 2]]


@pytest.mark.parametrize(
    ("content", "names", "count"),
    [
        ("1.5,2\n3,4\n", ["column1", "column2"], 2),
        ("0,1\n3,4\n", ["0", "1"], 1),
        (",x,y\n0,3,4\n", ["column1", "x", "y"], 1),
        ("x,x\n3,4\n", ["x", "x (2)"], 1),
        ("x\n3\n4\n", ["x"], 2),
        ("note\nred, ripe apples\ngreen pears\nblue plums\n", ["note"], 3),
    ],
)
def test_headers(write, content, names, count):
    table = read_table(write(content))
    assert (list(table), len(table)) == (names, count)


def test_columns_set_apart_by_spaces(write):
    assert read_table(write("  1.5   2\n 30.5  40\n", "points.txt")).to_numpy().tolist() == [
        [1.5, 2],
        [30.5, 40],
    ]


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ('a,b\n"1,234",1\n', 1234),
        ("a;b\n1,234;1\n", 1.234),
        ("a;b\n1.234;1,5\n", 1234),
        ("a,b\n−3,1\n", -3),
        ("a;b\n1.234,5;1\n", 1234.5),
    ],
)
def test_a_comma_in_a_number(write, content, value):
    assert read_table(write(content))["a"].tolist() == [value]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\tb\n1,234\t1\n", "decimals or thousands"),
        ("a,b,c\n1,2,3\n1,2", "line 3"),
        ("a,b\n", "only a header"),
        ("a,b\nx,1\nTotal,1\n", "line 3: this is a row of totals"),
    ],
)
def test_refusals(write, content, cause):
    with pytest.raises(MobilityError, match=cause):
        read_table(write(content))
