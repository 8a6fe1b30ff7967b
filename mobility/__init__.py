"""Find each person's home and work in location traces."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `mobility --help` does not wait for pandas and Numba.
_MODULE_OF = {
    "MobilityError": "mobility.errors",
    "Result": "mobility.store",
    "analyse": "mobility.pipeline",
    "cluster": "mobility.table_clustering",
    "correct": "mobility.corrections",
    "corrected": "mobility.corrections",
    "dashboard": "mobility.commands.dashboard",
    "etl": "mobility.pipeline",
    "evaluate": "mobility.evaluation",
    "explain": "mobility.explanation",
    "open_result": "mobility.store",
    "report": "mobility.reports",
    "simulate": "mobility.simulation",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'mobility' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
