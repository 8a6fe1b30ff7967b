"""How Numba compiles and caches a kernel."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys

OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
ALLOCATORS = {"empty", "zeros", "full"}


def jit(function: Callable[..., Any], version: str) -> Any:
    function.__qualname__ += f"_{version}"  # which names the cache file
    # Counting references to arrays is slow to compile and to run, and needed only where new ones are made.
    allocates = not ALLOCATORS.isdisjoint(function.__code__.co_names)
    options: dict[str, Any] = OPTIONS | {"_nrt": allocates}
    jitted: Any = numba.njit(**options)(function)
    with suppress(RuntimeError):  # no folder at all can be written to
        jitted._cache = _Cache(function)  # beside the source or, if that is read-only, in the user's cache
    return jitted


class _Cache(caching.FunctionCache):
    """Numba's own loads the whole compiler, and SciPy with it, even to run what is already compiled."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _FirstRunNotice(event.Listener):
    given = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("mobility."):
            self.given = True
            logging.getLogger("mobility").warning(
                "Compiling for this machine, which takes some seconds. It is done once for each kind of work."
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
