"""Writing files so that none is ever left half written, or open to anyone whom the user has not let in."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700


@contextmanager
def replacing(path: Path, *, drafts: Path | None = None) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only if the writing succeeds.

    It lies in the existing folder `drafts`, or else beside `path`, whose folder is then made if need be.
    """
    if drafts is None:
        make_folder(path.parent)
    draft = (drafts or path.parent) / f".{uuid4().hex}{path.suffix.lower()}"
    try:
        draft.touch(PRIVATE_FILE)
        yield draft
        inherit_permissions(draft, path)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def make_folder(folder: Path) -> None:
    """Those of the folder and its parents that are new are the owner's alone."""
    for each in reversed([folder, *folder.parents]):
        if not each.exists():
            each.mkdir(PRIVATE_FOLDER, exist_ok=True)


def inherit_permissions(new: Path, earlier: Path) -> None:
    """Give a file, or a folder of parts, the permissions of what it replaces; failing that, the owner's."""
    if new.is_dir():
        earlier_part = next(earlier.glob("*"), earlier / "none")
        for part in new.iterdir():
            inherit_permissions(part, earlier_part)
    with suppress(OSError):  # some file systems have no permissions
        new.chmod(PRIVATE_FOLDER if new.is_dir() else PRIVATE_FILE)
        if (group := earlier.stat().st_gid) != new.stat().st_gid:
            os.chown(new, -1, group)  # first, so that the mode never opens it to another group
        shutil.copymode(earlier, new)
