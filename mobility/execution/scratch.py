"""Tables that one stage of a run leaves on disk for a later one."""

from pathlib import Path

import pyarrow as pa

from mobility.common.files import replacing


def write_scratch(table: pa.Table, path: Path) -> None:
    # A task can run twice at once if its first worker was only thought to be lost.
    with (
        replacing(path, drafts=path.parent) as draft,
        # Emptying a file, as "wb" does, makes ext4 write it to the disk as soon as it is closed.
        pa.OSFile(str(draft), "ab") as file,
        pa.ipc.new_file(file, table.schema) as writer,
    ):
        writer.write_table(table)


def read_scratch(path: Path) -> pa.Table:
    """Mapped, so that only the part that is used is read."""
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
