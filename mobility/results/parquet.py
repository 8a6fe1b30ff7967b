"""A batch's tables as Parquet files, and as the DataFrames that reading those gives."""

import base64
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mobility.common.arrow import filled

ROW_GROUP_ROWS = 131_072  # about how much is read to fetch one person
SAMPLE_ROWS = 2000
NULLABLE_NUMBERS = {"area", "cell", "tower_index", "device", "home_place", "work_place", "rank", "main_place"}
NULLABLE_NUMBERS |= {"home_area", "work_area", "segment", "area_id"}


def write_parquet(table: pa.Table, path: Path) -> None:
    times = [column.name for column in table.schema if pa.types.is_timestamp(column.type)]
    ids = [column.name for column in table.schema if pa.types.is_dictionary(column.type)]
    # Numbers that seldom repeat, as in GPS fixes, pack four times as fast with their bytes apart.
    varied = [name for name in table.column_names if _seldom_repeats(table[name])]
    encodings = dict.fromkeys(times, "DELTA_BINARY_PACKED") | dict.fromkeys(varied, "BYTE_STREAM_SPLIT")
    with pq.ParquetWriter(
        path,
        table.schema,
        store_schema=False,
        use_dictionary=ids,
        column_encoding=encodings,
        compression={name: "none" if name in times + ids else "snappy" for name in table.column_names},
        write_statistics=["user_id"],
        write_batch_size=16_384,
    ) as writer:
        writer.write_table(table, row_group_size=ROW_GROUP_ROWS)
        schema = _schema_for_readers(table.schema).serialize()
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(schema)})


def _seldom_repeats(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_floating(column.type) or len(column) < SAMPLE_ROWS:
        return False
    values = filled(column[:SAMPLE_ROWS], 0)
    return bool(((values[2:] == values[1:-1]) | (values[2:] == values[:-2])).mean() < 0.1)


def to_frame(table: pa.Table) -> pd.DataFrame:
    return table.cast(_schema_for_readers(table.schema)).to_pandas()


@cache
def _schema_for_readers(schema: pa.Schema) -> pa.Schema:
    """Dictionaries are quick to write, but pandas should see text, and whole numbers even with gaps."""
    plain = pa.schema({column.name: getattr(column.type, "value_type", column.type) for column in schema})
    empty = (
        plain.empty_table().to_pandas().astype(dict.fromkeys(NULLABLE_NUMBERS & set(plain.names), "Int64"))
    )
    return plain.with_metadata(pa.Schema.from_pandas(empty, preserve_index=False).metadata)
