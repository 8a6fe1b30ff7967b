"""The hidden list, in each folder, of the reports and tables that Mobility wrote there."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mobility.common.files import replacing

LEDGER = ".mobility-reports"
NAMED = ""  # in place of a set of pseudonyms
EVERYONE, CHOSEN = "", "chosen "  # whom a report is about; a mark of the choice follows the latter


class Entry(NamedTuple):
    name: str
    digest: str
    pseudonyms: str = NAMED  # which set of them the file uses
    people: str | None = None  # whom it is about; None for a table that the user named, which stands alone
    run: str | None = None  # of a report: which run it shows


def read_ledger(folder: Path) -> list[Entry]:
    try:
        saved = json.loads((folder / LEDGER).read_bytes())
        if isinstance(saved, list):
            return [Entry(**entry) for entry in saved]
        # The first release kept only each digest, with its pseudonyms.
        digests = {path.name: digest(path) for path in folder.iterdir() if path.is_file()}
        return [Entry(name, d, saved[d], EVERYONE, "unknown") for name, d in digests.items() if d in saved]
    except (OSError, ValueError, TypeError):
        return []


def write_ledger(folder: Path, entries: Iterable[Entry]) -> None:
    with replacing(folder / LEDGER) as draft:
        draft.write_text(json.dumps([entry._asdict() for entry in entries], indent=0))


def enter(path: Path) -> None:
    """List a table that stands alone."""
    others = [entry for entry in read_ledger(path.parent) if entry.name != path.name]
    with suppress(PermissionError):  # in a shared folder, the ledger may be somebody else's
        write_ledger(path.parent, [*others, Entry(path.name, digest(path))])


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
