"""Hot loops, compiled on first use. Numba is imported only then, so what runs none starts sooner."""

import zlib
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
_LOCK = Lock()


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels release the GIL, so batches can run in threads."""
    return cast(Function, _Kernel(function, "never"))


def inlined(function: Function) -> Function:
    """A part of one kernel. Compiled as a kernel of its own too, it would add to the first run."""
    return cast(Function, _Kernel(function, "always"))


class _Kernel:
    """To Numba, when another kernel calls it, this looks like one of its own compiled functions."""

    def __init__(self, function: Callable[..., Any], inline: str) -> None:
        self.py_func, self.targetoptions = function, {"inline": inline}
        self.jitted: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return (self.jitted or self._jit())(*arguments)

    @property
    def _numba_type_(self) -> Any:
        return self._jit()._numba_type_

    def _jit(self) -> Any:
        with _LOCK:
            from mobility.common.jit import jit

            self.jitted = self.jitted or jit(self.py_func, self.version())
        return self.jitted

    def version(self) -> str:
        """Numba notices when a kernel's own file changes, but not a number, tuple or kernel from another."""
        names = self.py_func.__globals__
        known: list[object] = [(name, each) for name, each in names.items() if isinstance(each, int | float)]
        known += [(name, each._fields) for name, each in names.items() if hasattr(each, "_fields")]
        for each in names.values():
            if isinstance(each, _Kernel) and each.py_func.__globals__ is not names:
                known += [each.version(), Path(each.py_func.__code__.co_filename).read_bytes()]
        return f"{zlib.crc32(repr(known).encode()):08x}"
