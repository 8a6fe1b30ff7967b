"""Tower tables whose positions are in a map projection, such as a national grid, and not in degrees."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mobility.common.errors import MobilityError
from mobility.loaders.any_table import read_table
from mobility.loaders.columns.names import fits, words

# The usual words for the two axes. Tables often keep the names of degrees for columns that hold metres.
_AXES = (
    {"x", "easting", "eastings", "east", "e", "rechtswert", "ostwert"},
    {"y", "northing", "northings", "north", "n", "hochwert", "nordwert"},
)
_DEGREES = ("lon", "lat")

Towers: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def check_crs(crs: str) -> Any:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        system = CRS.from_user_input(crs)
    except CRSError:
        system = None
    if system is None or not (system.is_projected or system.is_geographic):
        raise MobilityError(f"{crs!r} is not a coordinate system of maps. Give a code such as EPSG:27700.")
    return system


def in_degrees(towers: Towers | None, crs: str | None, encoding: str | None = None) -> Towers | None:
    """The table with `lat` and `lon` in place of its positions in `crs`; without a `crs`, as it is."""
    if crs is None:
        return towers
    if towers is None:
        raise MobilityError("--crs is the projection of a table of towers. Give that table with --towers.")
    from pyproj import Transformer

    to_degrees = Transformer.from_crs(check_crs(crs), "EPSG:4326", always_xy=True)
    if isinstance(towers, pd.DataFrame):
        name, text, numbers = "The table of towers", towers, towers
    else:
        name = Path(towers).name
        text, numbers = (read_table(towers, text=as_text, encoding=encoding) for as_text in (True, False))
    axes = [_axis(numbers, names, meaning, name) for names, meaning in zip(_AXES, _DEGREES, strict=True)]
    x, y = (pd.to_numeric(numbers[axis], errors="coerce").to_numpy(float, na_value=np.nan) for axis in axes)
    if check_crs(crs).is_projected and not ((abs(x) > 180) | (abs(y) > 90)).any():
        raise MobilityError(
            f"{name} has no positions in {crs}: {axes[0]!r} and {axes[1]!r} look like degrees."
        )
    lon, lat = np.where((x == 0) & (y == 0), np.nan, to_degrees.transform(x, y))
    positions = [each for each in text if each in axes or fits(str(each)).keys() & {*_DEGREES, "point"}]
    return text.drop(columns=positions).assign(lat=lat, lon=lon)


def _axis(table: pd.DataFrame, names: set[str], meaning: str, file: str) -> Any:
    found = [each for each in table if names.intersection(words(str(each)))]
    found = sorted(found, key=lambda each: (len(words(str(each))), -len(str(each))))
    found += [each for each in table if meaning in fits(str(each))]
    if not found:
        raise MobilityError(
            f"With --crs, {file} needs the columns x and y, or easting and northing. "
            f"It has: {', '.join(map(str, table))}."
        )
    return found[0]
