"""Which column has which meaning, judged from the names and a sample of the rows."""

import shlex
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from mobility.common.arrays import DAY
from mobility.common.errors import MobilityError
from mobility.loaders.columns.missed_people import to_spots
from mobility.loaders.columns.names import MEANINGS, OWN_NAME, fits, words
from mobility.loaders.files import NotATraceError
from mobility.loaders.table import by_meaning
from mobility.loaders.values.locations import is_pair, to_positions
from mobility.loaders.values.scalars import decoded, is_missing, matches, to_numbers, to_text
from mobility.loaders.values.times import CLOCK, HOUR_ONLY, TimeStyle, join_date_and_clock, to_times

_ANY_ORDER = TimeStyle(day_first=True), TimeStyle(day_first=False)
_CLOCK_ONLY = rf"^(\S*(1899|1900|1904)\S*[T ])?{CLOCK}"  # spreadsheets put their day zero in front
_TIME_OF_DAY = r":|\d{9}|(\D\d{3}){3}|^\d+[.,]\d*[1-9]$|[ T]\d\d?[.h-]\d\d([.-]\d\d)?$|T\d{4}"
_VAGUE_PLACES = {("location",), ("loc",), ("place",), ("site",), ("station",)}
_HOUR_NAMES = {"hour", "hr", "hourofday", "hora", "heure", "stunde"}
_VAGUE_PEOPLE = ("pid", "who", "sim", "id", "name")
_SPOTS_OF_A_PLACE = 4  # a mast has three cells, and a building may straddle four squares
_SIM_SLOT = r"(?i)^(sim|slot)?[ _]?[012]$"
DATE_ORDER, DAY_FIRST = "date_order", {"day-first": True, "month-first": False}

Meanings = dict[str, str]


def check_meanings(columns: Mapping[str, str | None]) -> dict[str, str]:
    """The user's own choices. An empty name says that no column has the meaning."""
    if not isinstance(columns, Mapping):
        raise MobilityError(
            f"columns maps meanings to names, such as {{'user_id': 'imsi'}}, not {columns!r}."
        )
    chosen = {str(meaning).strip().lower(): str(name or "").strip() for meaning, name in columns.items()}
    if DATE_ORDER in chosen and chosen[DATE_ORDER] not in DAY_FIRST:
        raise MobilityError(f"{DATE_ORDER} is {' or '.join(DAY_FIRST)}, not {chosen[DATE_ORDER]!r}.")
    if unknown := [meaning for meaning in chosen if meaning not in (*MEANINGS, DATE_ORDER)]:
        raise MobilityError(
            f"{unknown[0]!r} is not a meaning for --column. The meanings are: {', '.join(MEANINGS)}."
        )
    return chosen


def same_name(wanted: str, names: list[str]) -> str | None:
    return wanted if wanted in names else next((n for n in names if words(n) == words(wanted)), None)


class _Matcher:
    def __init__(self, file: str, sample: pa.Table, chosen: Mapping[str, str]) -> None:
        self.file, self.sample, self.chosen = file, sample, chosen
        found = {meaning: same_name(name, sample.column_names) for meaning, name in chosen.items() if name}
        self.meanings: Meanings = {meaning: name for meaning, name in found.items() if name}
        self.doubts: list[str] = []

    def values(self, name: str) -> pa.Array:
        values = decoded(self.sample[name].combine_chunks())
        return values.filter(~is_missing(values))

    def candidates(self, meaning: str) -> list[str]:
        if meaning in self.meanings or self.chosen.get(meaning) == "":
            return []
        return [n for n in self.sample.column_names if meaning in fits(n) and n not in self.meanings.values()]

    def settle(self, meaning: str, names: list[str] | None = None) -> None:
        """Give the meaning to the candidate whose name fits best, preferring those that hold something."""
        names = self.candidates(meaning) if names is None else names
        scores = {name: (len(self.values(name)) > 0, fits(name).get(meaning, 0)) for name in names}
        best = [name for name in names if scores[name] == max(scores.values())]
        if len(best) > 1:
            options = " or ".join(f"--column {shlex.quote(f'{meaning}={name}')}" for name in best)
            self.doubts.append(f"{meaning} could be {' or '.join(map(repr, best))}: choose with {options}.")
        if best:
            self.meanings[meaning] = best[0]

    def kind(self, name: str) -> str:
        values = self.values(name)
        kind = _time_kind(values)
        if kind == "moment" and fits(name).keys() & {
            "date",
            "end_date",
        }:  # dates are often stored as midnights
            return kind if (to_times(values, _ANY_ORDER[0]).seconds % DAY).any() else "date"
        return kind

    def holding(self, kind: str, meaning: str) -> list[str]:
        return [name for name in self.candidates(meaning) if self.kind(name) in (kind, "empty")]

    def written_as_times(self) -> list[str]:
        """Columns of any name that hold dates with times. Bare numbers could be anything."""
        free = [name for name in self.sample.column_names if name not in self.meanings.values()]
        timed = [name for name in free if _time_kind(self.values(name)[:100]) == "moment"]
        return [name for name in timed if matches(to_text(self.values(name)[:100]), ":").any()]

    def holds_hours(self, name: str) -> bool:
        """Small numbers under any other name could as well count half hours or days."""
        is_named = "".join(words(name)) in _HOUR_NAMES or name == self.chosen.get("time")
        return is_named and bool(matches(to_text(self.values(name)), HOUR_ONLY).all())

    def settle_times(self) -> None:
        if not self.meanings.keys() & {"time", "start"}:
            self.settle(*next((choice for choice in self.time_choices() if choice[1]), ("time", [])))
        first = self.meanings.get("start", self.meanings.get("time"))
        in_hours = first is not None and self.holds_hours(first)
        kind = "clock" if in_hours or (first and _time_kind(self.values(first)) == "clock") else "moment"
        if in_hours and "time" in self.meanings:
            self.settle("minute")
        self.settle("end", self.holding(kind, "end"))
        if kind == "clock":
            self.settle("date")
            self.settle("end_date")
        self.settle("utc_offset")
        self.settle("end_utc_offset")

    def time_choices(self) -> Iterator[tuple[str, list[str]]]:
        """Candidates for the first time of a row, the most convincing first."""
        starts = self.holding("moment", "start")
        yield "start", starts if starts and self.holding("moment", "end") else []
        yield "time", self.holding("moment", "time")
        yield "start", starts
        yield "time", self.holding("moment", "date")
        yield "start", self.holding("clock", "start")
        yield "time", self.holding("clock", "time")
        yield "time", self.written_as_times()
        yield "time", list(filter(self.holds_hours, self.sample.column_names))
        # These will be refused, with the reason.
        yield "time", (self.candidates("time") or self.candidates("date"))[:1]
        yield "start", self.candidates("start")[:1]

    def settle_places(self) -> None:
        for meaning in ("lat", "lon", "cell"):
            self.settle(meaning)
        if "cell" in self.meanings:
            self.settle("area", list(filter(self.is_area_code, self.candidates("area"))))
        if "lat" not in self.meanings:
            pairs = [n for n in self.candidates("location_id") if is_pair(to_text(self.values(n)))]
            self.settle("point", self.candidates("point") or pairs)
        self.settle("location_id", list(filter(self.is_location_id, self.candidates("location_id"))))
        if "area" in self.meanings:
            self.settle("mcc")
            self.settle("mnc")
        elif "cell" in self.meanings:
            self.meanings.setdefault("location_id", self.meanings.pop("cell"))

    def is_area_code(self, name: str) -> bool:
        """A column called `area` may as well hold the name of a district."""
        values = self.values(name)
        return words(name) != ("area",) or np.isnan(to_numbers(to_text(values))).sum() <= len(values) / 2

    def is_location_id(self, name: str) -> bool:
        """Beside a cell or coordinates, a column such as `site` or `place` may be a mere label."""
        if "cell" in self.meanings:
            own_name = fits(name)["location_id"] == OWN_NAME
            return own_name or ("area" not in self.meanings and words(name)[-1].endswith("id"))
        if "lat" in self.meanings and words(name) in _VAGUE_PLACES:
            return _distinct(self.sample, name, self.meanings["lat"]) <= 1.5 * _distinct(self.sample, name)
        return True

    def settle_person(self, one_file: pa.Table) -> None:
        self.settle("user_id")
        if "user_id" not in self.meanings | dict(self.chosen):
            free = [name for name in self.sample.column_names if name not in self.meanings.values()]
            vague = filter(None, (same_name(name, free) for name in _VAGUE_PEOPLE))
            self.settle("user_id", [name for name in vague if self.names_people(name, one_file)][:1])

    def names_people(self, name: str, rows: pa.Table) -> bool:
        def distinct_with(*meanings: str) -> int:
            return _distinct(
                rows, name, *(self.meanings[meaning] for meaning in meanings if meaning in self.meanings)
            )

        if words(name) == ("sim",) and matches(to_text(self.values(name)), _SIM_SLOT).all():
            return False
        if words(name) == ("name",) and not self.gets_about(name, rows):  # it is the name of a place
            return False
        # The id of a row, unlike that of a person, never comes back at another time.
        return distinct_with("start", "time", "date") > 1.02 * distinct_with()

    def gets_about(self, name: str, rows: pa.Table) -> bool:
        """Whether a column's values are each seen in more spots than one place has."""
        columns = by_meaning(rows, self.meanings)
        if found := to_positions(columns):
            spots = to_spots(*found[:2])
        else:
            spots = columns.get("location_id", columns.get("cell", pa.nulls(len(rows))))
        seen = pa.table({"name": rows[name], "spot": spots})
        return _distinct(seen, "name", "spot") > _SPOTS_OF_A_PLACE * _distinct(seen, "name")

    def missing(self, what: str, option: str) -> NotATraceError:
        names = self.sample.column_names
        found = ", ".join(repr(name[:40]) for name in names[:30]) + ", ..." * (len(names) > 30)
        return NotATraceError(f"{self.file} has no column for {what}. Its columns are {found}. {option}")

    def result(self) -> Meanings:
        if self.doubts:
            raise MobilityError(f"In {self.file}, " + " Also, ".join(self.doubts))
        for pair in (("lat", "lon"), ("lon", "lat")):
            if pair[0] in self.meanings and pair[1] not in self.meanings:
                raise self.missing(pair[1], f"Name it with --column {pair[1]}=NAME.")
        return {meaning: self.meanings[meaning] for meaning in MEANINGS if meaning in self.meanings}


def match_trace(file: str, sample: pa.Table, chosen: Mapping[str, str], one_file: pa.Table) -> Meanings:
    """The meanings in a `sample` that may be pooled from several files, of which `one_file` is the first."""
    matcher = _Matcher(file, sample, chosen)
    matcher.settle_times()
    matcher.settle_places()
    matcher.settle_person(one_file)
    matcher.settle("tower_index")
    matcher.settle("device", matcher.candidates("device")[:1])
    if matcher.meanings.keys() & {"lat", "point"}:
        matcher.settle("accuracy_m", matcher.candidates("accuracy_m")[:1])
    if not matcher.meanings.keys() & {"time", "start"}:
        raise matcher.missing("the time", "Name it with --column time=NAME.")
    if not matcher.meanings.keys() & {"location_id", "cell", "lat", "lon", "point"}:
        options = "Name it with --column location_id=NAME, or --column lat=NAME --column lon=NAME."
        raise matcher.missing("the location", options)
    return matcher.result()


def match_towers(file: str, sample: pa.Table, id_name: str | None) -> Meanings:
    """The meanings in a table of tower positions, whose id column may share its name with the trace's."""
    matcher = _Matcher(file, sample, {})
    matcher.settle_places()
    if not matcher.meanings.keys() & {"location_id", "cell"}:
        names = [same_name(name, sample.column_names) for name in (id_name or "id", "id", "name")]
        matcher.settle("location_id", [name for name in names if name][:1])
    if not matcher.meanings.keys() & {"location_id", "cell"}:
        raise matcher.missing("the tower", "Call it location_id, or give lac and cid.")
    if "point" not in matcher.meanings and not matcher.meanings.keys() >= {"lat", "lon"}:
        raise matcher.missing("the position", "Call the two lat and lon.")
    return matcher.result()


def check_times(file: str, sample: pa.Table, meanings: Meanings) -> None:
    """Refuse a time column that holds something else."""
    meaning = "start" if "start" in meanings else "time"
    values = decoded(sample[meanings[meaning]].combine_chunks())
    if "date" in meanings:
        values = join_date_and_clock(sample[meanings["date"]].combine_chunks(), values)
    values = values.filter(~is_missing(values))
    kind = _time_kind(values)
    if kind in ("moment", "empty"):
        return
    cause = {
        "date": "holds dates without a time of day, and home and work cannot be told apart without one",
        "clock": "holds times of day without a date (name the date's column with --column date=NAME)",
    }.get(kind, "holds neither dates with times, such as 2024-01-31 08:30, nor Unix times")
    raise NotATraceError(
        f"In {file}, the column {meanings[meaning]!r} {cause}. Its first value is "
        f"{str(values[0].as_py())[:60]!r}. If another column has it, say --column {meaning}=NAME."
    )


def _time_kind(values: pa.Array) -> str:
    """What most of the values are: a `moment`, a `date`, a `clock` time, or `other`."""
    if not len(values):
        return "empty"
    if pa.types.is_nested(values.type) or values.type in (pa.binary(), pa.large_binary()):
        return "other"
    readable = np.logical_or(*(to_times(values, style).valid for style in _ANY_ORDER))
    if readable.mean() < 0.5:
        return "clock" if matches(to_text(values), _CLOCK_ONLY).mean() >= 0.5 else "other"
    timed = (
        pa.types.is_timestamp(values.type) or matches(to_text(values.filter(readable)), _TIME_OF_DAY).any()
    )
    return "moment" if timed else "date"


def _distinct(table: pa.Table, *names: str) -> int:
    return len(set(zip(*(table[name].to_pylist() for name in names), strict=True)))
