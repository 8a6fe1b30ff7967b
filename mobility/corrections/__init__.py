"""The user's own names and roles for places. They are kept beside a result and laid over it on reading.

A correction holds its place's locations and not its number, so it finds the place again after a new run.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property

import pandas as pd

from mobility.common.errors import MobilityError
from mobility.common.files import replacing
from mobility.common.kinds import ROLES
from mobility.corrections.matching import match_places
from mobility.corrections.overlay import CORRECTED_TABLES, as_uncorrected, lay_over
from mobility.results.result import Result, open_result

LONGEST_NAME = 100

Folder = str | os.PathLike[str] | Result


@dataclass(frozen=True)
class Correction:
    user_id: str
    name: str | None
    role: str | None
    locations: dict[str, float] = field(repr=False)  # hours at each, when the correction was made

    def __post_init__(self) -> None:
        if self.role not in (*ROLES, None):
            raise MobilityError(f"Unknown role {self.role!r}. Choose from: {', '.join(ROLES)}.")
        if self.name and len(self.name) > LONGEST_NAME:
            raise MobilityError(
                f"A name can have {LONGEST_NAME} characters, and this one has {len(self.name):,}."
            )

    def __str__(self) -> str:
        changes = [f"name {self.name!r}"] * bool(self.name) + [f"role {self.role}"] * bool(self.role)
        busiest = max(self.locations, key=self.locations.__getitem__)
        return f"{' and '.join(changes)} for person {self.user_id!r} at location {busiest!r}"


@dataclass(frozen=True)
class CorrectedResult(Result):
    """A result as the user has corrected it.

    `places` gains `name`, `computed_role` and `corrected`.
    `users` gains `home_name`, `work_name` and `corrected`.
    """

    source: Result = field(repr=False)  # as computed
    corrections: dict[str, list[Correction]] = field(repr=False)  # by person, oldest first
    _matches: dict[str, dict[int, Correction]] = field(default_factory=dict, repr=False)
    _tables: dict[str, dict[str, pd.DataFrame]] = field(default_factory=dict, repr=False)

    def table(self, name: str, user: str | None = None, columns: Sequence[str] | None = None) -> pd.DataFrame:
        if name not in CORRECTED_TABLES:
            return self.source.table(name, user, columns)
        table = as_uncorrected(name, self.source.table(name, user))
        if people := [person for person in self._people(user) if self.matches(person)]:
            parts = [table[~table["user_id"].isin(people)], *(self._tables_of(each)[name] for each in people)]
            table = (
                pd.concat(parts).astype(table.dtypes).sort_values("user_id", kind="stable", ignore_index=True)
            )
        return table if columns is None else table[list(columns)]

    def matches(self, user: str) -> dict[int, Correction]:
        """A person's corrections, oldest first, by the `place_id` that each now belongs to."""
        if (saved := self.corrections.get(user)) and user not in self._matches:
            earlier = [correction.locations for correction in saved]
            places = match_places(earlier, self.table("members", user), self._renumbered)
            self._matches[user] = {places[number]: saved[number] for number in sorted(places)}
        return self._matches.get(user, {})

    def unmatched(self, user: str | None = None) -> list[Correction]:
        """The corrections whose place is gone. They are kept, in case a later run finds it again."""
        return [
            correction
            for person in self._people(user)
            for correction in self.corrections[person]
            if correction not in self.matches(person).values()
        ]

    def _people(self, user: str | None) -> list[str]:
        return list(self.corrections if user is None else self.corrections.keys() & {str(user)})

    def _tables_of(self, user: str) -> dict[str, pd.DataFrame]:
        if user not in self._tables:
            names = {place: each.name for place, each in self.matches(user).items() if each.name}
            roles = {place: each.role for place, each in self.matches(user).items() if each.role}
            self._tables[user] = lay_over(self.source, user, names, roles)
        return self._tables[user]

    @cached_property
    def _renumbered(self) -> dict[str, str]:
        joins = self.table("renumbered")
        return dict(zip(joins["old_id"], joins["new_id"], strict=True))


def corrected(result: Folder) -> CorrectedResult:
    """The result with the corrections saved so far laid over it."""
    source = result.source if isinstance(result, CorrectedResult) else open_result(result)
    by_user: dict[str, list[Correction]] = {}
    for correction in _read(source):
        by_user.setdefault(correction.user_id, []).append(correction)
    return CorrectedResult(source.folder, source.manifest, source, by_user)


def correct(
    result: Folder, user: str, place: int, *, name: str | None = None, role: str | None = None
) -> None:
    """Name a place or set its role. What is not given stays as it is, and "" takes a name or role back."""
    result, user = open_result(result), str(user)
    with result.corrections_lock:
        if result.latest() is not result:
            raise MobilityError(
                "A new run has replaced this result and numbered its places anew. Open it again."
            )
        members = result.table("members", user)
        members = members[members["place_id"] == place]
        if members.empty:
            raise MobilityError(f"Person {user!r} has no place {place!r} in {result.folder}.")
        earlier = corrected(result).matches(user).get(place, Correction(user, None, None, {}))
        new = Correction(
            user,
            earlier.name if name is None else " ".join(name.split()) or None,
            earlier.role if role is None else role or None,
            dict(zip(members["location_id"], members["hours"], strict=True)),
        )
        saved = _read(result)
        # The order says which home or work place was chosen last, so a new name alone leaves it be.
        position = saved.index(earlier) if earlier in saved and role in (None, earlier.role) else len(saved)
        saved = [each for each in saved if each != earlier]
        if new.name or new.role:
            saved.insert(position, new)
        _write(result, saved)


def forget_unmatched(result: Folder, user: str | None = None) -> None:
    """Delete the corrections whose place is gone: everyone's, or one person's."""
    result = open_result(result)
    with result.corrections_lock:
        if lost := corrected(result.latest()).unmatched(user):
            _write(result, [each for each in _read(result) if each not in lost])


def correction_notes(result: Folder) -> list[str]:
    """What to tell the user after a new run: nothing if they have made no corrections."""
    try:
        view = corrected(result)
    except MobilityError as damaged:
        return [str(damaged)]
    lost, total = view.unmatched(), sum(map(len, view.corrections.values()))
    if not total:
        return []
    notes = [f"No longer matches a place: {correction}." for correction in lost]
    return [f"Corrections that still apply: {total - len(lost):,} of {total:,}.", *notes]


def _read(result: Result) -> list[Correction]:
    try:
        saved = [
            Correction(**each) for each in json.loads(result.corrections_file.read_bytes())["corrections"]
        ]
        if not all(each.locations and min(each.locations.values()) >= 0 for each in saved):
            raise ValueError("a correction needs locations, with the hours at each")
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, KeyError, AttributeError, MobilityError) as error:
        raise MobilityError(f"{result.corrections_file} is damaged ({error}). Mend or remove it.") from None
    return saved


def _write(result: Result, corrections: list[Correction]) -> None:
    with replacing(result.corrections_file) as draft:
        draft.write_text(json.dumps({"corrections": list(map(asdict, corrections))}, indent=2) + "\n")
