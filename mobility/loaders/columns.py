"""Which column plays which role, judged from the names and a sample of the rows."""

import shlex
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from mobility.errors import MobilityError
from mobility.loaders.files import NotATraceError
from mobility.loaders.names import ROLES, fits, words
from mobility.loaders.times import CLOCK, TimeStyle, join_date_and_clock, to_times
from mobility.loaders.values import decoded, is_missing, is_text, matches, to_numbers, to_text

_ANY_ORDER = TimeStyle(day_first=True), TimeStyle(day_first=False)

Roles = dict[str, str]


def check_roles(columns: Mapping[str, str | None]) -> dict[str, str]:
    """The user's own choices. An empty name says that no column has the role."""
    chosen = {role.strip().lower(): str(name or "").strip() for role, name in columns.items()}
    if unknown := [role for role in chosen if role not in ROLES]:
        raise MobilityError(f"{unknown[0]!r} is not a role for --column. The roles are: {', '.join(ROLES)}.")
    return chosen


def same_name(wanted: str, names: list[str]) -> str | None:
    return next(
        (n for n in names if n == wanted), next((n for n in names if words(n) == words(wanted)), None)
    )


class _Matcher:
    def __init__(self, file: str, sample: pa.Table, chosen: Mapping[str, str]) -> None:
        self.file, self.sample, self.chosen = file, sample, chosen
        found = {role: same_name(name, sample.column_names) for role, name in chosen.items() if name}
        self.roles: Roles = {role: name for role, name in found.items() if name}
        self.doubts: list[str] = []

    def values(self, name: str) -> pa.Array:
        values = decoded(self.sample[name].combine_chunks())
        return values.filter(~is_missing(values))

    def candidates(self, role: str) -> list[str]:
        if role in self.roles or self.chosen.get(role) == "":
            return []
        return [n for n in self.sample.column_names if role in fits(n) and n not in self.roles.values()]

    def settle(self, role: str, names: list[str] | None = None) -> None:
        """Give the role to the candidate whose name fits best, preferring those that hold something."""
        names = self.candidates(role) if names is None else names
        scores = {name: (len(self.values(name)) > 0, fits(name).get(role, 0)) for name in names}
        best = [name for name in names if scores[name] == max(scores.values())]
        if len(best) > 1:
            options = " or ".join(f"--column {shlex.quote(f'{role}={name}')}" for name in best)
            self.doubts.append(f"{role} could be {' or '.join(map(repr, best))}: choose with {options}.")
        if best:
            self.roles[role] = best[0]

    def holding(self, kind: str, *roles: str) -> list[str]:
        names = dict.fromkeys(name for role in roles for name in self.candidates(role))
        return [name for name in names if _time_kind(self.values(name)) in (kind, "empty")]

    def settle_times(self) -> None:
        if not self.roles.keys() & {"time", "start"}:
            starts, times = self.holding("moment", "start"), self.holding("moment", "time")
            preferences = [
                ("start", starts if not times or self.holding("moment", "end") else []),
                ("time", times or self.holding("moment", "date")),
                ("start", self.holding("clock", "start")),
                ("time", self.holding("clock", "time")),
                # These will be refused, with the reason.
                ("time", (self.candidates("time") or self.candidates("date"))[:1]),
                ("start", self.candidates("start")[:1]),
            ]
            self.settle(*next((choice for choice in preferences if choice[1]), ("time", [])))
        first = self.roles.get("start", self.roles.get("time"))
        kind = "clock" if first and _time_kind(self.values(first)) == "clock" else "moment"
        self.settle("end", self.holding(kind, "end"))
        if kind == "clock":
            self.settle("date")
        self.settle("utc_offset")
        self.settle("end_utc_offset")

    def settle_places(self) -> None:
        for role in ("lat", "lon", "cell"):
            self.settle(role)
        if "cell" in self.roles:
            self.settle(
                "area", [name for name in self.candidates("area") if _is_code(name, self.values(name))]
            )
        if "lat" not in self.roles:
            self.settle("point")
        # `location` or `site` beside a cell id is most often its label.
        ids = self.candidates("location_id")
        self.settle(
            "location_id", [n for n in ids if "cell" not in self.roles or words(n)[-1].endswith("id")]
        )
        if "area" in self.roles:
            self.settle("mcc")
            self.settle("mnc")
        elif "cell" in self.roles and "location_id" not in self.roles:
            self.roles["location_id"] = self.roles.pop("cell")

    def settle_person(self, one_file: pa.Table) -> None:
        self.settle("user_id")
        name = same_name("id", self.sample.column_names)
        if "user_id" in self.roles or "user_id" in self.chosen or not name or name in self.roles.values():
            return
        if len(one_file[name].unique()) <= len(one_file) / 2:  # otherwise it numbers the rows
            self.roles["user_id"] = name

    def missing(self, what: str, option: str) -> NotATraceError:
        names = self.sample.column_names
        found = ", ".join(repr(name[:40]) for name in names[:30]) + ", ..." * (len(names) > 30)
        return NotATraceError(f"{self.file} has no column for {what}. Its columns are {found}. {option}")

    def result(self) -> Roles:
        if self.doubts:
            raise MobilityError(f"In {self.file}, " + " Also, ".join(self.doubts))
        for pair in (("lat", "lon"), ("lon", "lat")):
            if pair[0] in self.roles and pair[1] not in self.roles:
                raise self.missing(pair[1], f"Name it with --column {pair[1]}=NAME.")
        return {role: self.roles[role] for role in ROLES if role in self.roles}


def match_trace(file: str, sample: pa.Table, chosen: Mapping[str, str], one_file: pa.Table) -> Roles:
    """The roles in a `sample` that may be pooled from several files, of which `one_file` is the first."""
    matcher = _Matcher(file, sample, chosen)
    matcher.settle_times()
    matcher.settle_places()
    matcher.settle_person(one_file)
    matcher.settle("tower_index")
    if not matcher.roles.keys() & {"time", "start"}:
        raise matcher.missing("the time", "Name it with --column time=NAME.")
    if not matcher.roles.keys() & {"location_id", "cell", "lat", "lon", "point"}:
        options = "Name it with --column location_id=NAME, or --column lat=NAME --column lon=NAME."
        raise matcher.missing("the location", options)
    return matcher.result()


def match_towers(file: str, sample: pa.Table, id_name: str | None) -> Roles:
    """The roles in a table of tower positions, whose id column may share its name with the trace's."""
    matcher = _Matcher(file, sample, {})
    matcher.settle_places()
    if not matcher.roles.keys() & {"location_id", "cell"}:
        names = [same_name(name, sample.column_names) for name in (id_name or "id", "id", "name")]
        matcher.settle("location_id", [name for name in names if name][:1])
    if not matcher.roles.keys() & {"location_id", "cell"}:
        raise matcher.missing("the tower", "Call it location_id, or give lac and cid.")
    if "point" not in matcher.roles and not matcher.roles.keys() >= {"lat", "lon"}:
        raise matcher.missing("the position", "Call the two lat and lon.")
    return matcher.result()


def check_times(file: str, sample: pa.Table, roles: Roles) -> None:
    """Refuse a time column that holds something else."""
    role = "start" if "start" in roles else "time"
    values = decoded(sample[roles[role]].combine_chunks())
    if "date" in roles:
        values = join_date_and_clock(sample[roles["date"]].combine_chunks(), values)
    values = values.filter(~is_missing(values))
    kind = _time_kind(values)
    if kind in ("moment", "empty"):
        return
    cause = {
        "date": "holds dates without a time of day, and home and work cannot be told apart without one",
        "clock": "holds times of day without a date (name the date's column with --column date=NAME)",
    }.get(kind, "holds neither dates with times, such as 2024-01-31 08:30, nor Unix times")
    raise NotATraceError(
        f"In {file}, the column {roles[role]!r} {cause}. Its first value is {str(values[0].as_py())[:60]!r}. "
        f"If another column has the time, name it with --column {role}=NAME."
    )


def _time_kind(values: pa.Array) -> str:
    """What most of the values are: a `moment`, a `date`, a `clock` time, or `other`."""
    if not len(values):
        return "empty"
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        return "other"
    readable = np.logical_or(*(to_times(values, style).valid for style in _ANY_ORDER))
    text = to_text(values)
    if readable.mean() < 0.5:
        return (
            "clock" if matches(text, rf"^(\S*(1899|1900|1904)\S*[T ])?{CLOCK}\D*").mean() >= 0.5 else "other"
        )
    timed = matches(
        text.filter(readable),
        r":|\d{9}|(\D\d{3}){3}|^\d+[.,]\d*[1-9]$|[ T]\d\d?[.h-]\d\d([.-]\d\d)?$|T\d{4}",
    )
    return "moment" if timed.any() else "date"


def _is_code(name: str, values: pa.Array) -> bool:
    """A column called `area` may as well hold the name of a district."""
    return (
        words(name) != ("area",)
        or not is_text(values)
        or np.isnan(to_numbers(values)).sum() <= len(values) / 2
    )
