"""A person's locations as the maps need them: one row each, with the handovers and the commute among them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility.figures import wording
from mobility.figures.person import Person
from mobility.figures.theme import label

NOWHERE = 0  # place ids count from 1
LONGEST_HANDOVER, LONGEST_COMMUTE = np.timedelta64(1, "h"), np.timedelta64(3, "h")
MOST_COMMUTE_POINTS, LEAST_SHARE_OF_TRIPS = 8, 0.15


@dataclass(frozen=True)
class MapPoints:
    """Longest time first. A point is a location: a tower under all of its ids, or a GPS grid square."""

    ids: list[list[str]]
    hours: np.ndarray
    place: np.ndarray
    shade: np.ndarray  # a key of `theme.COLOURS`
    lat: np.ndarray
    lon: np.ndarray
    time: np.ndarray  # of each record
    seen_at: np.ndarray  # the point of each record, or -1
    person: Person

    @classmethod
    def of(cls, person: Person) -> "MapPoints":
        locations = person.locations
        _, number = np.unique(locations["location_number"].to_numpy(), return_inverse=True)
        hours = np.bincount(number, locations["hours"].to_numpy())
        order = np.argsort(-hours, kind="stable")
        point = np.argsort(order)[number]
        row = np.unique(point, return_index=True)[1]
        ids: list[list[str]] = [[] for _ in order]
        for index, name in zip(point.tolist(), locations["location_id"].tolist(), strict=True):
            ids[index].append(name)

        place = locations["main_place"].to_numpy("int64", na_value=NOWHERE)[row]
        place[~np.isin(place, list(person.shades))] = NOWHERE
        shade = np.array([person.shades.get(each, "transit") for each in place.tolist()], object)
        shade[locations["outlier"].to_numpy()[row] & np.isin(shade, ["other", "transit"])] = "outlier"
        lat, lon = (locations[name].to_numpy(float)[row] for name in ("lat", "lon"))
        code, distinct = person.records["location_id"].factorize()
        rows = np.append(pd.Index(locations["location_id"]).get_indexer(distinct), -1)[code]
        seen_at = np.append(point, -1)[rows]
        return cls(
            ids, hours[order], place, shade, lat, lon, person.records["time"].to_numpy(), seen_at, person
        )

    @property
    def noun(self) -> str:
        return wording.location_noun(self.person.user)

    def hover(self, index: int) -> str:
        title = self.person.titles.get(self.place[index], "In no place")
        outlier = "<br>Left out of the clustering as an outlier" if self.shade[index] == "outlier" else ""
        return (
            f"<b>{label(title)}</b><br>{self.noun.title()} {label(' = '.join(self.ids[index]))}"
            f"<br>{wording.duration(self.hours[index])}{outlier}"
        )

    def handovers(self, among: np.ndarray) -> np.ndarray:
        """How often each two of these points follow one another, ignoring any others in between."""
        position = np.full(len(self.hours) + 1, -1)
        position[among] = np.arange(len(among))
        shown = position[self.seen_at] >= 0
        visited, time = position[self.seen_at[shown]], self.time[shown]
        follows = (visited[1:] != visited[:-1]) & (
            (np.diff(time) <= LONGEST_HANDOVER) | (self.person.user["kind"] != "tower log")
        )
        pairs = (visited[:-1] * len(among) + visited[1:])[follows]
        counts = np.bincount(pairs, minlength=len(among) ** 2).reshape(len(among), len(among))
        return counts + counts.T

    def commute(self) -> tuple[int, np.ndarray]:
        """The number of direct trips between the main home and work place, and the points on the way."""
        home, work = self.person.main_place("home"), self.person.main_place("work")
        stays = self.person.stays[self.person.stays["place_id"].isin([home, work])]
        place, leave, arrive = (
            stays["place_id"].to_numpy(),
            stays["end"].to_numpy()[:-1],
            stays["start"].to_numpy()[1:],
        )
        direct = (place[1:] != place[:-1]) & (arrive - leave <= LONGEST_COMMUTE)
        leave, arrive, outward = leave[direct], arrive[direct], place[:-1][direct] == home
        if not len(leave):
            return 0, np.empty(0, int)

        trip = np.searchsorted(leave, self.time, "right") - 1
        between = np.append(np.isin(self.shade, ["other", "transit", "outlier"]), False)[self.seen_at]
        on_way = (trip >= 0) & (self.time < arrive[trip]) & between
        trip, point = trip[on_way], self.seen_at[on_way]
        along = (self.time[on_way] - leave[trip]) / (arrive - leave)[trip]
        along = np.bincount(point, np.where(outward[trip], along, 1 - along)) / np.maximum(
            np.bincount(point), 1
        )
        trips = np.bincount(np.unique(point * len(leave) + trip) // len(leave))
        usual = np.argsort(-trips, kind="stable")[:MOST_COMMUTE_POINTS]
        usual = usual[trips[usual] >= max(LEAST_SHARE_OF_TRIPS * len(leave), 2)]
        return len(leave), usual[np.argsort(along[usual], kind="stable")]
