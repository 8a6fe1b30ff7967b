"""The K-means family: arrays in, labels out."""

from importlib import import_module
from typing import Any

# Imported on first use, since `etl` must not wait for scikit-learn, nor `mobility --help` for Numba.
_MODULE_OF = {
    "Clusterer": "estimator",
    "KChoice": "criteria",
    "agreement": "scoring",
    "partial_sums": "lloyd",
    "run_lloyd": "lloyd",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
