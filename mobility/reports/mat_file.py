"""Tables as a MAT file of version 5, with a struct of columns for each.

SciPy's writer stores text as UTF-8, which Octave misreads, and takes minutes over a large cell array.
"""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from isal import isal_zlib

from mobility.common.arrays import DAY
from mobility.common.errors import MobilityError
from mobility.loaders.values.times import DATENUM_1970

VARIABLE_BYTES = 2**31  # the most that MATLAB reads from a file of this version
_HEADER_TEXT_BYTES, _FIELD_NAME_BYTES, _CELL_BYTES = 116, 64, 64
# The types of elements, and the classes of arrays.
_INT8, _UINT8, _INT32, _UINT32, _DOUBLE, _MATRIX, _COMPRESSED, _UTF8, _UTF16, _UTF32 = (
    1, 2, 5, 6, 9, 14, 15, 16, 17, 18
)  # fmt: skip
_CELLS, _STRUCT, _CHARS, _DOUBLES, _LOGICALS = 1, 2, 4, 6, 0x209


def write_mat(tables: Iterable[tuple[str, pd.DataFrame]], path: Path, header: str) -> None:
    with path.open("wb") as file:
        file.write(header.encode().ljust(_HEADER_TEXT_BYTES) + bytes(8) + b"\0\1IM")
        for name, table in tables:
            _check_size(name, table)
            packed = isal_zlib.compress(_struct(name, table))
            file.writelines([struct.pack("<II", _COMPRESSED, len(packed)), packed])


def _check_size(name: str, table: pd.DataFrame) -> None:
    texts = table.select_dtypes("str")
    row = 8 * (table.shape[1] - texts.shape[1])
    for _, text in texts.items():
        row += 2 * _width(text) + _CELL_BYTES * (not _is_ascii(text))
    if (size := len(table) * row) > VARIABLE_BYTES:
        raise MobilityError(
            f"The table {name} would take {size / 2**30:.1f} GB, and a variable in a MAT file holds 2 GB. "
            "Choose people with --user, or read the result's Parquet files with MATLAB's parquetread."
        )


def _struct(name: str, table: pd.DataFrame) -> bytes:
    fields = b"".join(str(field).encode().ljust(_FIELD_NAME_BYTES, b"\0") for field in table.columns)
    width = struct.pack("<HHi", _INT32, 4, _FIELD_NAME_BYTES)  # readers expect it packed into its tag
    columns = (_column(values) for _, values in table.items())
    return _array(_STRUCT, (1, 1), width, _element(_INT8, fields), *columns, name=name)


def _column(values: pd.Series) -> bytes:
    shape = len(values), 1
    if values.dtype == "str":
        return _texts(values.fillna(""))
    if values.dtype == bool:
        return _array(_LOGICALS, shape, _element(_UINT8, values.to_numpy().tobytes()))
    if values.dtype.kind == "M":
        values = (values - pd.Timestamp(0)).dt.total_seconds() / DAY + DATENUM_1970
    return _array(_DOUBLES, shape, _element(_DOUBLE, values.to_numpy("<f8", na_value=np.nan).tobytes()))


def _texts(values: pd.Series) -> bytes:
    """A char matrix padded with spaces or, since Octave has none for text beyond ASCII, a cell array."""
    codes, distinct = pd.factorize(values)
    if _is_ascii(values):
        width = _width(values)
        letters = np.frombuffer("".join(distinct.str.ljust(width)).encode(), np.uint8).reshape(-1, width)
        return _array(_CHARS, (len(values), width), _element(_UTF8, letters[codes].tobytes("F")))
    cells = np.array([_text(text) for text in distinct], object)
    return _array(_CELLS, (len(values), 1), b"".join(cells[codes]))


def _text(text: str) -> bytes:
    # SciPy takes each unit for a letter, so what needs two units of UTF-16 goes as UTF-32.
    kind, codec = (_UTF16, "utf-16-le") if max(text, default="") <= "\uffff" else (_UTF32, "utf-32-le")
    return _array(_CHARS, (min(len(text), 1), len(text)), _element(kind, text.encode(codec)))


def _is_ascii(text: pd.Series) -> bool:
    return bool(text.dropna().str.isascii().all())


def _width(text: pd.Series) -> int:
    return int(text.str.len().fillna(1).to_numpy().max(initial=1))


def _array(kind: int, shape: tuple[int, int], *contents: bytes, name: str = "") -> bytes:
    flags, sizes = struct.pack("<II", kind, 0), struct.pack("<ii", *shape)
    head = _element(_UINT32, flags), _element(_INT32, sizes), _element(_INT8, name.encode())
    return _element(_MATRIX, *head, *contents)


def _element(kind: int, *pieces: bytes) -> bytes:
    size = sum(map(len, pieces))
    return b"".join([struct.pack("<II", kind, size), *pieces, bytes(-size % 8)])
