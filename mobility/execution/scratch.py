"""Tables that one stage of a run leaves on disk for a later one."""

from pathlib import Path

import pyarrow as pa

from mobility.common.files import replacing


def write_scratch(table: pa.Table, path: Path) -> None:
    # A task can run twice at once if its first worker was only thought to be lost.
    with (
        replacing(path, drafts=path.parent) as draft,
        pa.OSFile(str(draft), "wb") as file,
        pa.ipc.new_file(file, table.schema) as writer,
    ):
        writer.write_table(table)


def read_scratch(path: Path) -> pa.Table:
    """Mapped, so that only the part that is used is read."""
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
