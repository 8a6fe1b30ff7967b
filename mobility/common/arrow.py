"""Between Arrow's columns and NumPy's arrays, with as little copying as can be."""

import numpy as np
import pyarrow as pa

_NULLS_IN_A_PIECE = 2**17


def single_array(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    """Without the copy that `combine_chunks` makes even of one chunk."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def filled(column: pa.ChunkedArray | pa.Array, missing: float) -> np.ndarray:
    """Numbers, or times as ticks, with `missing` for null. Do not change it: it may be no copy."""
    column = single_array(column)
    dtype = np.dtype(np.int64 if pa.types.is_temporal(column.type) else column.type.to_pandas_dtype())
    values = np.frombuffer(column.buffers()[1] or b"", dtype, len(column), column.offset * dtype.itemsize)
    if column.null_count:
        bits = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
        values = values.copy()
        values[np.flatnonzero(bits[column.offset : column.offset + len(column)] == 0)] = missing
    return np.require(values, requirements="W")  # or each kernel would be compiled twice


def null_unless(values: np.ndarray, known: np.ndarray) -> pa.Array:
    """The values without a copy, null where not known."""
    buffers = [np.packbits(known, bitorder="little"), np.ascontiguousarray(values).view(np.uint8)]
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [*map(pa.py_buffer, buffers)]
    )


def nulls(count: int, kind: pa.DataType) -> pa.ChunkedArray:
    """One short piece over and over, which takes next to no memory."""
    piece = pa.nulls(min(count, _NULLS_IN_A_PIECE), kind)
    return pa.chunked_array([piece[: count - first] for first in range(0, count, _NULLS_IN_A_PIECE)], kind)


def coded(codes: np.ndarray, dictionary: pa.ChunkedArray | pa.Array) -> pa.DictionaryArray:
    """Code -1 is null."""
    return pa.DictionaryArray.from_arrays(
        null_unless(codes, codes >= 0), single_array(dictionary), safe=False
    )
