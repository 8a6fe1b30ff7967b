"""One person's tables, which every figure of a person is drawn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mobility.errors import MobilityError
from mobility.store import Result

RECORD_COLUMNS = ["time", "location_id", "lat", "lon"]
ROLE_NAMES = {"home": "Home", "work": "Work", "other": "Elsewhere"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Person:
    """The person's rows of each table. `places` may have a `name`; `records` needs only RECORD_COLUMNS."""

    user: dict[str, Any]  # the row of `users`
    places: pd.DataFrame
    members: pd.DataFrame
    stays: pd.DataFrame
    moves: pd.DataFrame
    locations: pd.DataFrame
    records: pd.DataFrame

    @classmethod
    def load(cls, result: Result, user: str) -> "Person":
        row = result.table("users", user)
        if row.empty:
            raise MobilityError(f"This result has no person {user!r}.")
        tables = {
            name: result.table(name, user) for name in ("places", "members", "stays", "moves", "locations")
        }
        return cls(
            user=row.iloc[0].to_dict(), records=result.table("records", user, RECORD_COLUMNS), **tables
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
        return replace(
            self,
            places=places,
            members=self.members[self.members["place_id"].isin(places["place_id"])],
            stays=stays,
            moves=self.moves[self.moves["date"].between(start, end, inclusive="left")],
            locations=self._locations_in(records, places),
            records=records,
        )

    def _locations_in(self, records: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
        """A location's time is shared out by its records or, for GPS fixes, by the time at its place."""
        ids, main_place = self.locations["location_id"], self.locations["main_place"]
        by_records = records["location_id"].value_counts() / self.records["location_id"].value_counts()
        by_place = places.set_index("place_id")["hours"] / self.places.set_index("place_id")["hours"]
        share = ids.map(by_records).where(ids.isin(by_records.index), main_place.map(by_place))
        return self.locations.assign(hours=self.locations["hours"] * share)[share.notna()]

    @cached_property
    def shades(self) -> dict[int, str]:
        """Each place's key in `theme.COLOURS`. Further homes and work places are paler than the main ones."""
        main = {self.main_place("home"), self.main_place("work"), None}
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
        names = self.places.get("name", pd.Series(np.nan, self.places.index)).tolist()
        for (place, shade), name in zip(self.shades.items(), names, strict=True):
            role = shade.removeprefix("second ")
            if role == "other":
                titles[place] = name if isinstance(name, str) else f"Place {place}"
                continue
            title = ROLE_NAMES[role]
            if shade != role:
                counts[role] += 1
                title += f" {counts[role]}"
            titles[place] = f"{title}: {name}" if isinstance(name, str) and name != title else title
        return titles

    @cached_property
    def labelled(self) -> list[dict[Any, Any]]:
        """The rows of `places` that are a home or a work place: homes first, and the main one first of each."""
        rows = self.places[self.places["role"] != "other"].to_dict("records")
        return sorted(rows, key=lambda row: (row["role"], row["place_id"] != self.main_place(row["role"])))

    def main_place(self, role: str) -> int | None:
        place = self.user[f"{role}_place"]
        return None if pd.isna(place) else int(place)
