"""A page is a function of its address, so every view has a link and the Back button works."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

import pandas as pd
from dash.development.base_component import Component

from dashboards.source import View
from mobility.common.errors import MobilityError


@dataclass(frozen=True)
class Address:
    path: str
    options: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, path: str, search: str) -> "Address":
        return cls(path, dict(parse_qsl(search.removeprefix("?"))))

    def link(self, **changes: object) -> str:
        """This address with other options. None takes an option away."""
        options = {name: value for name, value in {**self.options, **changes}.items() if value is not None}
        return f"{self.path}?{urlencode(options)}" if options else self.path

    def choice(self, name: str, choices: Collection[str]) -> str:
        """The option if it is among the choices, and else the first of them."""
        return self.options[name] if self.options.get(name) in choices else next(iter(choices))

    def number(self, name: str) -> int | None:
        try:
            return int(self.options[name]) if name in self.options else None
        except ValueError:
            raise MobilityError(f"{name} must be a whole number, not {self.options[name]!r}.") from None

    def day(self, name: str) -> pd.Timestamp | None:
        try:
            return pd.to_datetime(self.options[name], format="%Y-%m-%d") if name in self.options else None
        except ValueError:
            raise MobilityError(
                f"{name} must be a date such as 2004-09-30, not {self.options[name]!r}."
            ) from None


Draw = Callable[[View, Address], list[Component]]


@dataclass(frozen=True)
class Part:
    """An element of a page that is drawn again by itself when only these options change."""

    id: str
    options: set[str]
    draw: Draw


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    draw: Draw
    parts: tuple[Part, ...] = ()


def person_link(user: str, **options: object) -> str:
    return Address("/person").link(user=user, **options)
