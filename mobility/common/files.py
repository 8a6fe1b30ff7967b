"""Writing files so that none is ever left half written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def replacing(path: Path, *, drafts: Path | None = None) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only if the writing succeeds.

    It lies in the existing folder `drafts`, or else beside `path`, whose folder is then made if need be.
    """
    if drafts is None:
        path.parent.mkdir(parents=True, exist_ok=True)
    draft = (drafts or path.parent) / f".{uuid4().hex}{path.suffix.lower()}"
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
