"""Finding the files to read, and naming people after them."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from mobility.common.errors import MobilityError
from mobility.loaders.columns.names import fits
from mobility.loaders.files import DECOMPRESSORS, reading
from mobility.loaders.formats.choose import EXTENSIONS, extension

# Folders whose files all belong to the person named by the folder above: GeoLife's and Google Takeout's.
_ONE_PERSON = ("Trajectory", "Semantic Location History")
_NOT_DATA = ("readme", "license", "licence", "labels.txt", "~$")


@dataclass
class File:
    path: Path
    within: Path  # its path within the input
    named: bool = True  # by the user, rather than found in a folder
    frame: pd.DataFrame | None = None

    @property
    def name(self) -> str:
        return _printable(self.within.as_posix())


def find_files(inputs: Sequence[object], *, skip: str | os.PathLike[str] | None = None) -> list[File]:
    files: dict[Path, File] = {}
    for number, given in enumerate(inputs, 1):
        if isinstance(given, pd.DataFrame):
            name = Path("DataFrame" if len(inputs) == 1 else f"DataFrame {number}")
            files[name] = File(name, name, frame=given)
        elif isinstance(given, str | os.PathLike):
            with reading(given):
                for file in _files_in(Path(given).expanduser().absolute(), given):
                    files.setdefault(file.path.resolve(), file)
        else:
            raise MobilityError(f"An input must be a path or a DataFrame, not {type(given).__name__}.")
    if skip is not None and len(files) > 1:
        files.pop(Path(skip).expanduser().resolve(), None)
    if not files:
        raise MobilityError("There is no input: give a file, a folder or a DataFrame.")
    found = list(files.values())
    if len({file.within for file in found}) < len(found):  # a/Timeline.json and b/Timeline.json
        on_disk = [file for file in found if file.frame is None]
        root = os.path.commonpath([os.path.normpath(file.path.parent) for file in on_disk])
        for file in on_disk:
            file.within = Path(os.path.relpath(file.path, root))
    return found


def input_paths(inputs: Sequence[object], towers: object) -> Iterator[Path]:
    """Every file on disk that a run reads."""
    files = find_files(inputs if towers is None else [*inputs, towers])
    yield from (file.path for file in files if file.frame is None)


def _files_in(path: Path, given: object) -> list[File]:
    if not path.exists():
        raise MobilityError(f"{given} does not exist.")
    if not path.is_dir():
        if not path.is_file():
            raise MobilityError(f"{given} is a pipe or a device. Save its content as a file first.")
        return [File(path, Path(path.name))]
    if _is_result(path):
        return _files_in(path / "records.parquet", given)
    # A person's own folder must still name them.
    above = 2 if path.name in _ONE_PERSON else any((path / name).is_dir() for name in _ONE_PERSON)
    root = Path(os.path.normpath(path.joinpath(*[".."] * above)))
    files = [File(found, Path(os.path.relpath(found, root)), named=False) for found in _walk(path, set())]
    if not files:
        raise MobilityError(f"{given} holds no file that Mobility reads ({', '.join(EXTENSIONS)}).")
    return files


def _is_result(folder: Path) -> bool:
    return (folder / "manifest.json").is_file() and any(
        (folder / f"{table}.parquet").exists() for table in ("records", "users", "places")
    )


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")) or path.name.lower().startswith(_NOT_DATA):
            continue
        if path.is_dir():
            if path.resolve() not in visited and not _is_result(path):
                yield from _walk(path, visited)
        elif extension(path) in EXTENSIONS and path.is_file():
            yield path


def name_people(files: Sequence[File], owner: str | None) -> dict[Path, str]:
    """Whom each file is about if no column says: its path within the input, less the extension."""
    if owner is not None:
        return {file.path: _stated_owner(file, owner) for file in files}
    by_path = {file.path: file for file in files}
    stems = Counter(_stem(file.within) for file in by_path.values())
    return {
        path: _owner(file.within) or (_stem(file.within) if stems[_stem(file.within)] == 1 else file.name)
        for path, file in by_path.items()
    }


def _stated_owner(file: File, owner: str) -> str:
    if owner == "file":
        return _stem(file.within)
    if owner == "folder":
        return _printable(file.path.parent.name)
    if owner == "input":
        return _stem(Path(file.path.parts[-len(file.within.parts) - (not file.named)]))
    pattern = re.escape(owner).replace(r"\*", ".*").replace("PERSON", "([^/]+?)")
    if "PERSON" not in owner or not (found := re.search(f"/{pattern}$", file.path.as_posix())):
        raise MobilityError(f"--owner {owner} does not say whose {file.name} is.")
    return _printable(found[1])


def _owner(within: Path) -> str | None:
    for depth, folder in enumerate(within.parent.parts):
        key, _, value = folder.partition("=")
        if value and "user_id" in fits(key):  # a partition of a Parquet data set
            return _printable(value)
        if folder in _ONE_PERSON and depth:
            return _printable("/".join(within.parts[:depth]))
    return None


def _stem(within: Path) -> str:
    plain = within.with_suffix("") if within.suffix.lower() in DECOMPRESSORS else within
    return _printable((plain.with_suffix("") if plain.suffix.lower() in EXTENSIONS else plain).as_posix())


def _printable(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))
