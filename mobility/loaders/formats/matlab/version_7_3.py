"""MAT files of version 7.3, which are HDF5. Values come out shaped as SciPy gives those of older files."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from mobility.loaders.files import check_inflation, check_nesting
from mobility.loaders.formats.matlab.version_5 import Variable

_KINDS = {b"struct": "struct", b"cell": "cell", b"char": "text"}


class Hdf5File:
    def __init__(self, path: Path) -> None:
        self.path, self.size, self.inflated = path, path.stat().st_size, 0

    def variables(self) -> list[Variable]:
        with h5py.File(self.path) as file:
            return [_describe(name, node) for name, node in file.items() if not name.startswith("#")]

    def elements(self, variable: Variable, fields: Collection[str]) -> Iterator[dict[str, Any]]:
        with h5py.File(self.path) as file:
            yield from self._elements(file[variable.name], [f for f in variable.fields if f in fields], 0)

    def value(self, variable: Variable) -> Any:
        with h5py.File(self.path) as file:
            return self._decode(file[variable.name], 0)

    def _elements(self, group: h5py.Group, fields: list[str], depth: int) -> Iterator[dict[str, Any]]:
        if not _is_array(group):
            yield {field: self._decode(group[field], depth + 1) for field in fields}
            return
        for references in zip(*(self._read(group[field]).ravel() for field in fields), strict=True):
            yield {f: self._decode(group.file[r], depth + 1) for f, r in zip(fields, references, strict=True)}

    def _read(self, dataset: h5py.Dataset) -> np.ndarray:
        self.inflated += dataset.nbytes + 200  # so that endless small values count too
        check_inflation(self.path, self.inflated, self.size)
        return np.atleast_2d(dataset[()])

    def _decode(self, node: h5py.Group | h5py.Dataset, depth: int) -> np.ndarray:
        check_nesting(self.path, depth)
        variable = _describe("", node)
        if 0 in variable.shape or variable.kind == "object":
            return np.empty((0, 0))
        if variable.kind == "struct":
            elements = [tuple(e.values()) for e in self._elements(node, list(variable.fields), depth)]
            return np.array(elements, [(field, object) for field in variable.fields]).reshape(1, -1)
        values = self._read(node).T
        if variable.kind == "text":
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in values])
        if variable.kind == "cell":
            cells = np.empty(values.shape, object)
            for index in np.ndindex(values.shape):
                cells[index] = self._decode(node.file[values[index]], depth + 1)
            return cells
        return values


def _is_array(group: h5py.Group) -> bool:
    """A struct array holds, for each field, references to the elements' values."""
    return len(group) > 0 and "MATLAB_class" not in next(iter(group.values())).attrs


def _describe(name: str, node: h5py.Group | h5py.Dataset) -> Variable:
    label = node.attrs.get("MATLAB_class", b"")
    kind = _KINDS.get(label.encode() if isinstance(label, str) else label, "numeric")
    if node.attrs.get("MATLAB_empty"):
        return Variable(name, kind, (0, 0))
    if "MATLAB_object_decode" in node.attrs or isinstance(node, h5py.Group) != (kind == "struct"):
        return Variable(name, "object", ())
    if kind == "struct":
        shape = next(iter(node.values())).shape[::-1] if _is_array(node) else (1, 1)
        return Variable(name, kind, shape, tuple(node))
    return Variable(name, kind, node.shape[::-1])
