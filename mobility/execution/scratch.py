"""Tables that one stage of a run leaves on disk for a later one."""

from pathlib import Path

import pyarrow as pa

from mobility.common.arrow import single_array
from mobility.common.files import replacing


def write_scratch(path: Path, **tables: pa.Table) -> None:
    """The file has one row, in which each column is a list, so that the tables may differ in length."""
    lists = {
        f"{name}.{column}": pa.LargeListArray.from_arrays([0, len(table)], single_array(table[column]))
        for name, table in tables.items()
        for column in table.column_names
    }
    row = pa.record_batch(lists, metadata={"tables": " ".join(tables)})
    # A task can run twice at once if its first worker was only thought to be lost.
    with (
        replacing(path, drafts=path.parent) as draft,
        # Emptying a file, as "wb" does, makes ext4 write it to the disk as soon as it is closed.
        pa.OSFile(str(draft), "ab") as file,
        pa.ipc.new_stream(file, row.schema) as writer,
    ):
        writer.write_batch(row)


def read_scratch(path: Path) -> dict[str, pa.Table]:
    """Mapped, so that only the part that is used is read."""
    row = pa.ipc.open_stream(pa.memory_map(str(path))).read_next_batch()
    tables: dict[str, dict[str, pa.Array]] = {
        name: {} for name in row.schema.metadata[b"tables"].decode().split()
    }
    for key, values in zip(row.schema.names, row.columns, strict=True):
        name, _, column = key.partition(".")
        tables[name][column] = values.values
    return {name: pa.table(columns) for name, columns in tables.items()}
