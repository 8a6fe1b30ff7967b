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
    return cast(Function, _Kernel(function))


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.jitted: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return (self.jitted or self._jit())(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when another kernel calls this one."""
        return self._jit()._numba_type_

    def _jit(self) -> Any:
        with _LOCK:
            from mobility.common.jit import jit

            self.jitted = self.jitted or jit(self.function, self.version())
        return self.jitted

    def version(self) -> str:
        """Numba notices when a kernel's own file changes, but not a number, tuple or kernel from another."""
        names = self.function.__globals__
        known: list[object] = [(name, each) for name, each in names.items() if isinstance(each, int | float)]
        known += [(name, each._fields) for name, each in names.items() if hasattr(each, "_fields")]
        for each in names.values():
            if isinstance(each, _Kernel) and each.function.__globals__ is not names:
                known += [each.version(), Path(each.function.__code__.co_filename).read_bytes()]
        return f"{zlib.crc32(repr(known).encode()):08x}"
