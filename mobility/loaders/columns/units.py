"""Applying what a column's name says of its values: their unit, or the order of a pair."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobility.loaders.columns.names import spelling, unit_size, words
from mobility.loaders.table import by_meaning
from mobility.loaders.values.locations import IN_SQUARE_BRACKETS, PAIR
from mobility.loaders.values.scalars import decoded, is_text, to_numbers, to_text


def in_usual_units(values: pa.Table, meanings: Mapping[str, str]) -> dict[str, pa.Array]:
    """The columns by meaning, with coordinates in degrees and accuracy in metres."""
    columns = by_meaning(values, meanings)
    for meaning in columns.keys() & {"lat", "lon", "accuracy_m"}:
        if any(word.endswith("e7") for word in words(meanings[meaning])):
            degrees = to_numbers(columns[meaning])
            columns[meaning] = pa.array(np.where(degrees >= 2**31, degrees - 2**32, degrees) / 1e7)
        elif (size := unit_size(meaning, meanings[meaning])) not in (None, 1):
            columns[meaning] = pa.array(to_numbers(columns[meaning]) * size)
    if "point" in columns and is_text(decoded(columns["point"])):
        first = re.search("(lat|lon|lng).*(lat|lon|lng)", spelling(meanings["point"]))
        if not first or first[1] != "lat":  # square brackets are GeoJSON's, whose longitude comes first
            pair = PAIR if first else PAIR.replace(r"^\s*[(\[]?", IN_SQUARE_BRACKETS)
            columns["point"] = pc.replace_substring_regex(to_text(columns["point"]), pair, r"\2, \1")
    return columns
