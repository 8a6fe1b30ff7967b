"""The choices that a run is made with."""

from dataclasses import dataclass
from numbers import Integral

from mobility.clustering.names import ETL_METHODS
from mobility.errors import MobilityError

SPACES = ("auto", "handover", "geo", "ids")
MAX_TOP_N = 500  # every pair of sampled locations is compared


@dataclass(frozen=True, kw_only=True)
class Settings:
    tz: str | None = None
    top_n: int | None = None  # None: as many as cover nearly all of a person's time
    k: int | None = None  # None: chosen for each person
    space: str = "auto"
    method: str = "kmeans"

    def __post_init__(self) -> None:
        for name, value, choices in (("space", self.space, SPACES), ("method", self.method, ETL_METHODS)):
            if value not in choices:
                raise MobilityError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")
        for name, number in (("top-n", self.top_n), ("k", self.k)):
            check_count(name, number, most=MAX_TOP_N)


def check_count(name: str, number: object, *, most: int | None = None) -> None:
    """Refuse anything but None or a whole number from 1."""
    if number is not None and not (
        isinstance(number, Integral) and 1 <= int(number) <= (most or int(number))
    ):
        limit = f" to {most}" if most else ""
        raise MobilityError(f"{name} must be a whole number from 1{limit}, not {number!r}.")
