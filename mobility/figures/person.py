"""One person's tables, which every figure of a person is drawn from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from mobility.common.errors import MobilityError
from mobility.results.result import Result, open_result

TABLES = ("places", "members", "stays", "moves", "locations")
RECORD_COLUMNS = ["time", "location_id", "lat", "lon"]
ROLE_NAMES = {"home": "Home", "work": "Work", "other": "Elsewhere"}
# Beside the word Home, a tower that its owner named "Home, Elm Street" is just "Elm Street".
ROLE_PREFIX = {role: rf"(?i)^(other )?{role}\s*([,:]\s*|$)" for role in ("home", "work")}


@dataclass(frozen=True, kw_only=True, eq=False)
class Person:
    """The person's rows of each table. `records` needs only RECORD_COLUMNS.

    `places` may have a `name`, given by a correction, and a `tower_name`, given by the person.
    """

    user: dict[str, Any]  # the row of `users`
    places: pd.DataFrame
    members: pd.DataFrame
    stays: pd.DataFrame
    moves: pd.DataFrame
    locations: pd.DataFrame
    records: pd.DataFrame

    @classmethod
    def load(cls, result: Result | str | PathLike[str], user: str) -> "Person":
        """From `corrections.corrected(result)`, this gives the person as corrected."""
        result = open_result(result)
        users = result.table("users", user)
        if users.empty:
            raise MobilityError(f"This result has no person {user!r}.")
        tables = {name: result.table(name, user) for name in TABLES}
        if "tower_names" in result.tables:
            names = result.table("place_areas", user).set_index("place_id")["name"]
            tables["places"] = tables["places"].join(names.rename("tower_name"), on="place_id")
        return cls.of(tables | {"users": users, "records": result.table("records", user, RECORD_COLUMNS)})

    @classmethod
    def of(cls, tables: Mapping[str, pd.DataFrame]) -> "Person":
        """From the tables of a result that holds one person."""
        return cls(
            user=tables["users"].iloc[0].to_dict(), **{name: tables[name] for name in (*TABLES, "records")}
        )

    def between(self, start: pd.Timestamp, end: pd.Timestamp) -> "Person":
        """The same person in part of their trace. Roles stay as they were judged from the whole of it."""
        stays = self.stays[(self.stays["end"] > start) & (self.stays["start"] < end)]
        inside = {name: stays[name].clip(start, end) for name in ("start", "end")}
        share = ((inside["end"] - inside["start"]) / (stays["end"] - stays["start"])).fillna(1)
        stays = stays.assign(**inside, hours=stays["hours"] * share)
        visits = stays.groupby("place_id")["hours"].agg(hours="sum", visits="size")
        places = self.places.drop(columns=list(visits)).join(visits, on="place_id", how="inner")

        records = self.records[self.records["time"].between(start, end, inclusive="left")]
        moves = self.moves[self.moves["date"].between(start, end, inclusive="left")]
        return replace(
            self,
            places=places,
            members=self.members[self.members["place_id"].isin(places["place_id"])],
            stays=stays,
            moves=moves[moves["from_place"].isin(visits.index) & moves["to_place"].isin(visits.index)],
            locations=self._locations_in(records, places),
            records=records,
        )

    def _locations_in(self, records: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
        """A location's time is shared out by its records or, for GPS fixes, by the time at its place."""
        ids, main_place = self.locations["location_id"], self.locations["main_place"].fillna(0)
        by_records = records["location_id"].value_counts() / self.records["location_id"].value_counts()
        by_place = places.set_index("place_id")["hours"] / self.places.set_index("place_id")["hours"]
        share = np.where(
            ids.isin(by_records.index),
            by_records.reindex(ids).to_numpy(float),
            by_place.reindex(main_place).to_numpy(float),
        )
        return self.locations.assign(hours=self.locations["hours"] * share)[~np.isnan(share)]

    @cached_property
    def shades(self) -> dict[int, str]:
        """Each place's key in `theme.COLOURS`. Further homes and work places are paler than the main ones."""
        main = self.main_places
        return {
            place: role if role == "other" or place in main else f"second {role}"
            for place, role in zip(
                self.places["place_id"].tolist(), self.places["role"].tolist(), strict=True
            )
        }

    @cached_property
    def titles(self) -> dict[int, str]:
        """What each place is called: "Home", "Home 2", "Place 7", followed by its name if it has one."""
        titles, counts = {}, {"home": 1, "work": 1}
        names = self.places.reindex(columns=["name", "tower_name"]).to_numpy(object, na_value="")
        for (place, shade), (given, own) in zip(self.shades.items(), names, strict=True):
            role = shade.removeprefix("second ")
            if role == "other":
                titles[place] = given or own or f"Place {place}"
                continue
            title = ROLE_NAMES[role]
            if shade != role:
                counts[role] += 1
                title += f" {counts[role]}"
            name = given or re.sub(ROLE_PREFIX[role], "", own)
            titles[place] = f"{title}: {name}" if name else title
        return titles

    @cached_property
    def labelled(self) -> list[dict[Any, Any]]:
        """The rows of `places` for the homes and then the work places, each with the main one first."""
        rows = self.places[self.places["role"] != "other"].to_dict("records")
        return sorted(rows, key=lambda row: (row["role"], row["place_id"] != self.main_place(row["role"])))

    @property
    def main_places(self) -> list[int]:
        """The main home and then the main work place, as far as they exist."""
        return [place for role in ("home", "work") if (place := self.main_place(role)) is not None]

    def main_place(self, role: str) -> int | None:
        place = self.user[f"{role}_place"]
        return None if pd.isna(place) else int(place)
