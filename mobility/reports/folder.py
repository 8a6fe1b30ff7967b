"""The folder that reports go into. Nothing is replaced there but what an earlier report wrote."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mobility.common.errors import MobilityError
from mobility.common.files import replacing
from mobility.common.own_files import PRIVATE, is_result_file
from mobility.execution.runner import Progress

LEDGER = ".mobility-reports"  # the digest of each file written, and whose pseudonyms it uses
NAMED = ""  # in the ledger, in place of a set of pseudonyms
COULD_NAME_PEOPLE = {".html", ".pdf", ".csv", ".json", ".xlsx", ".geojson", ".mat", ".parquet"}

Files = Mapping[str, Callable[[Path], object]]  # each file's name, and what writes it


def page_name(user: str) -> str:
    """A name that is safe on every system, and this person's alone even where case is ignored."""
    if re.fullmatch(r"[a-z0-9_-]{1,60}", user):
        return f"person-{user}.html"
    readable = "-".join(re.findall(r"\w+", user, re.ASCII))[:60]
    return f"person-{readable}.{hashlib.sha256(user.encode()).hexdigest()[:12]}.html"


def write_files(out: Path, files: Files, *, pseudonyms: str, progress: Progress) -> list[Path]:
    """Write all of the files or none."""
    ledger = _read_ledger(out)
    _check_place(out)
    if pseudonyms or any(ledger.values()):
        ledger = _check_company(out, files, ledger, pseudonyms)
    for path in (out / name for name in files):
        if path.exists() and (path.is_dir() or _digest(path) not in ledger):
            raise MobilityError(
                f"{path} is in the way: it is not from an earlier report, or has been edited since. "
                "Move it, or choose another --out."
            )
    new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".draft-", dir=out) as draft:
            progress("Writing", 0, len(files))
            for done, (name, write) in enumerate(files.items(), 1):
                write(Path(draft, name))
                ledger[_digest(Path(draft, name))] = pseudonyms
                progress("Writing", done, len(files))
            with replacing(out / LEDGER) as entries:
                entries.write_text(json.dumps(ledger, indent=0))
            return [Path(draft, name).replace(out / name) for name in files]
    finally:
        if new:
            with suppress(OSError):  # it stays if anything was written
                out.rmdir()


def _check_place(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise MobilityError(f"{out} is a file. Give a folder as --out.")
    if any(each.name == PRIVATE or is_result_file(each) for each in (out.resolve(), *out.resolve().parents)):
        raise MobilityError(f"{out} is part of a result. Choose another --out.")


def _check_company(out: Path, files: Files, ledger: dict[str, str], pseudonyms: str) -> dict[str, str]:
    """Keep pseudonymised reports apart from whatever could undo them. Gives the ledger of what is there."""
    present = {}
    for path in out.rglob("*"):
        could_name, replaced = path.suffix.lower() in COULD_NAME_PEOPLE, str(path.relative_to(out)) in files
        if not (could_name or replaced) or not path.is_file():
            continue
        digest = _digest(path)
        if digest in ledger:
            present[digest] = ledger[digest]
        theirs = ledger.get(digest, NAMED)
        if not could_name or theirs == pseudonyms or (theirs and pseudonyms and replaced):
            continue
        if not theirs:
            fault = "may be a named report, and pseudonymised ones must not lie beside it"
        elif not pseudonyms:
            fault = "is pseudonymised, and named reports must not lie beside it"
        else:
            fault = "has the pseudonyms of another run, in which they stood for other people"
        raise MobilityError(f"{path} {fault}. Choose a new folder as --out.")
    return present


def _read_ledger(out: Path) -> dict[str, str]:
    try:
        return dict(json.loads((out / LEDGER).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
