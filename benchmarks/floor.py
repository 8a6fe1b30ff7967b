"""What `etl` cannot do without: start, decode a Parquet file and write its rows as `records`. floor.py IN OUT

Nothing is checked, regrouped or analysed.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mobility.common.arrow import nulls
from mobility.results.parquet import write_parquet

COLUMNS = (
    "user_id time utc_offset location_id tower_index area cell lat lon accuracy_m device end end_utc_offset"
)
source, out = map(Path, sys.argv[1:])
stored = pq.read_metadata(source)


def copy(group: int) -> None:
    ids = [name for name in stored.schema.names if name.endswith("_id")]
    rows = pq.ParquetFile(source, read_dictionary=ids).read_row_group(group, use_threads=False)
    for name in set(COLUMNS.split()) - set(rows.column_names):
        rows = rows.append_column(name, nulls(len(rows), pa.int64()))
    write_parquet(rows, out / f"{group}.parquet")


out.mkdir()
with ThreadPoolExecutor(os.cpu_count()) as pool:
    list(pool.map(copy, range(stored.num_row_groups)))
