"""How the hot loops are compiled."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels release the GIL, so batches can run in threads."""
    function.__qualname__ += "_" + _fingerprint(function.__globals__)  # which names the cache file
    compiled = numba.njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # no folder at all can be written to
        compiled.enable_caching()  # beside the source or, for a read-only install, in the user's cache
    return cast(Function, compiled)


def _fingerprint(names: dict[str, Any]) -> str:
    """Numba notices when a kernel's own file changes, but not a number, tuple or kernel from another."""
    numbers = [(name, value) for name, value in names.items() if isinstance(value, int | float)]
    numbers += [(name, value._fields) for name, value in names.items() if hasattr(value, "_fields")]
    kernels = [value for value in names.values() if is_jitted(value)]
    functions = [each.py_func for each in kernels if each.__module__ != names["__name__"]]
    bodies = [(each.__qualname__, Path(each.__code__.co_filename).read_bytes()) for each in functions]
    return f"{zlib.crc32(repr((numbers, bodies)).encode()):08x}"


@kernel
def warm_up() -> None:
    """The first call of any kernel loads much of Numba. Call this one while a core is idle."""


class _FirstRunNotice(event.Listener):
    given = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("mobility."):
            self.given = True
            logging.getLogger("mobility").warning(
                "Compiling for this machine, which takes some seconds. Later runs skip this."
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
