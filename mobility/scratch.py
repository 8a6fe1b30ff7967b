"""Tables that one stage of a run leaves on disk for a later one."""

from pathlib import Path
from uuid import uuid4

import pyarrow as pa


def write_scratch(table: pa.Table, path: Path) -> None:
    # A task can run twice at once if its first worker was only thought to be lost.
    partial = path.with_name(uuid4().hex)
    with pa.OSFile(str(partial), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)
    partial.replace(path)


def read_scratch(path: Path) -> pa.Table:
    """Mapped, so that only the part that is used is read."""
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
