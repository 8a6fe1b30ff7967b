import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mobility.common.arrow import coded, filled, nulls


@given(st.lists(st.none() | st.integers(0, 2), max_size=30), st.integers(0, 12))
def test_a_slice_with_nulls_goes_to_numpy_and_back(values, first):
    column = pa.array(values, pa.int32())[first:]
    codes = filled(column, -1)
    assert codes.tolist() == [-1 if value is None else value for value in values[first:]]
    assert coded(codes, pa.array([0, 1, 2])).to_pylist() == column.to_pylist() == values[first:]


@pytest.mark.parametrize("count", [0, 5, 2**17, 300_000])
def test_a_column_of_nulls_has_the_length_asked_for(count):
    column = nulls(count, pa.int64())
    assert len(column) == column.null_count == count
