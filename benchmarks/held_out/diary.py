"""Where one person is, minute by minute. A life books its duties; sleep and leisure fill what is left.

Hours count from the midnight that starts a day, so hour 26 is 02:00 the next morning.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

DAY = 1440
NOWHERE = -1
WEEKDAYS, EVERY_DAY = range(5), range(7)


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the stretches of equal values."""
    edges = np.flatnonzero(values[1:] != values[:-1]) + 1
    return np.r_[0, edges], np.r_[edges, len(values)]


def span(day: int, start: float, end: float) -> slice:
    return slice(max(0, int(day * DAY + start * 60)), max(0, int(day * DAY + end * 60)))


@dataclass
class Track:
    points: np.ndarray  # per place
    at: np.ndarray  # per minute: the place, or NOWHERE on the way
    asleep: np.ndarray  # per minute

    def position(self, minutes: np.ndarray) -> np.ndarray:
        still = np.flatnonzero(self.at != NOWHERE)
        return np.interp(minutes, still, self.points[self.at[still]])


class Diary:
    def __init__(self, rng: np.random.Generator, days: int, weekday: int, longest_holiday: int) -> None:
        # A spare day at each end lets the trace open and close in the middle of a night or a shift.
        self.rng, self.days, self.weekday = rng, days + 2, weekday - 1
        self.points: list[complex] = []
        self.labels: dict[int, tuple[str, str]] = {}
        self.haunts: dict[int, list[int]] = {}
        self.bed = np.full(self.days * DAY, self.anchor("home", "home", km=(0.5, 9)))
        self.out = np.full(self.days * DAY, NOWHERE)
        self.busy = np.zeros(self.days * DAY, bool)
        self.asleep = np.zeros(self.days * DAY, bool)
        self.bedtime, self.sleep_hours = rng.uniform(22, 24), rng.uniform(6.8, 8.5)
        self.errands, self.evenings = rng.uniform(0.7, 1.8), rng.uniform(0.05, 0.3)
        self.pace = rng.uniform(3, 4.5)
        self.is_vehicle = False
        self.holiday = range(0)
        if self.chance(0.35):
            length = rng.integers(3, min(longest_holiday, days // 4) + 1)
            first = rng.integers(1, days - length)
            self.holiday = range(first, first + length + 1)
        self.sick = {
            day + i for day in range(self.days) if self.chance(0.012) for i in range(rng.integers(1, 4))
        }

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def some(self, options: Collection[int], fewest: int, most: int) -> list[int]:
        return self.rng.permutation(list(options))[: self.rng.integers(fewest, most + 1)].tolist()

    def place(self, near: int | None = None, km: tuple[float, float] = (0.5, 7)) -> int:
        """A new place, some way from another or from the town centre."""
        origin = 0 if near is None else self.points[near]
        self.points.append(origin + 1000 * self.rng.uniform(*km) * np.exp(2j * np.pi * self.rng.random()))
        return len(self.points) - 1

    def anchor(self, role: str, name: str, near: int | None = None, km: tuple[float, float] = (0, 7)) -> int:
        """A new home or job, well apart from the others."""
        while True:
            place = self.place(near, km)
            if all(abs(self.points[place] - self.points[other]) > 1600 for other in self.labels):
                self.labels[place] = (role, name)
                return place
            self.points.pop()

    def haunt(self, near: int) -> int:
        """Somewhere to go from a place: mostly a few favourites, now and then somewhere new."""
        if near not in self.haunts:
            self.haunts[near] = [self.place(near, (0.25, 1.5 + i)) for i in range(6)]
        if self.chance(0.2):
            return self.place(near, (0.4, 10))
        return self.haunts[near][min(self.rng.geometric(0.35), 6) - 1]

    def on(self, weekdays: Collection[int] = EVERY_DAY) -> list[int]:
        """The days that fall on these weekdays, less holidays and sick days."""
        usual = (day for day in range(self.days) if day not in self.holiday and day not in self.sick)
        return [day for day in usual if (self.weekday + day) % 7 in weekdays]

    def visit(self, place: int, day: int, start: float, end: float, slack: float = 0.1) -> None:
        start, end = start + self.rng.normal(0, slack), end + self.rng.normal(0, slack)
        self.out[span(day, start, max(end, start + 0.15))] = place
        self.busy[span(day, start - 0.6, end + 0.6)] = True

    def visit_if_free(self, place: int, day: int, start: float, hours: float) -> None:
        window = span(day, start - 0.3, start + hours + 0.3)
        if not (self.busy[window].any() or self.asleep[window].any()):
            self.visit(place, day, start, start + hours, slack=0.02)

    def lodge(self, place: int, day: int, start: float, end: float, journey: float = 0) -> None:
        """Live from another bed for a while, keeping `journey` hours clear each way."""
        self.bed[span(day, start, end)] = place
        for hour in (start, end):
            self.busy[span(day, hour - 0.5, hour + journey + 0.5)] = True

    def add_nights_away(self) -> None:
        if self.holiday:
            hotel, back = self.place(km=(50, 180)), 24 * (len(self.holiday) - 1) + self.rng.uniform(11, 16)
            self.lodge(hotel, self.holiday[0], self.rng.uniform(10, 15), back, journey=3)
        friend = self.place(0, (1, 9))
        for day in self.on([4, 5]):
            night = span(day, 19.5, 35)
            if self.chance(0.06) and not self.busy[night].any() and (self.bed[night] == 0).all():
                self.lodge(friend, day, self.rng.uniform(19.5, 21), self.rng.uniform(33, 35))

    def add_sleep(self, day: int) -> None:
        """Sleep as long, and as near the usual bedtime, as duties allow: by day after a night at work."""
        weekend = (self.weekday + day) % 7 in (4, 5)
        wish = day * DAY + 60 * (self.bedtime + 0.6 * weekend + self.rng.normal(0, 0.5))
        need = 60 * (self.sleep_hours + 0.5 * weekend + self.rng.normal(0, 0.5))
        first = max(0, int(wish) - 240)
        if self.asleep[span(day, 22, 31)].sum() > 300:
            return  # slept well enough on duty
        window = slice(first, first + 21 * 60)
        taken = self.busy[window] | self.asleep[window]
        options = []
        for a, b in zip(*runs(taken), strict=True):
            if b - a > 120 and not taken[a]:
                earliest, latest = first + a + 25, first + b - 25
                length = min(need, latest - earliest)
                start = min(max(wish, earliest), latest - length)
                options.append((length - 0.3 * abs(start - wish), int(start), int(start + length)))
        if options:
            _, start, end = max(options)
            self.asleep[start:end] = True

    def add_leisure(self) -> None:
        rng = self.rng
        for day in self.on():
            if self.chance(self.evenings):
                venue = self.haunt(self.bed[day * DAY + 1200])
                self.visit_if_free(venue, day, rng.uniform(18.5, 21), rng.uniform(1.5, 4))
        for day in range(self.days - 1):
            self.add_sleep(day)
        for day in set(range(self.days)) - self.sick:
            sightseeing = day in self.holiday
            if self.chance(0.8 if sightseeing else 0.25 * ((self.weekday + day) % 7 > 4)):
                outing = self.place(self.bed[day * DAY + 720], (2, 25))
                self.visit_if_free(outing, day, rng.uniform(10, 14), rng.uniform(2, 6))
            for start in rng.uniform(8.5, 19.5, rng.poisson(self.errands + sightseeing)):
                shop = self.haunt(self.bed[day * DAY + int(start * 60)])
                self.visit_if_free(shop, day, start, 0.2 + rng.gamma(1.5, 0.45))

    def trip_minutes(self, origin: int, goal: int) -> int:
        km = abs(self.points[origin] - self.points[goal]) / 1000
        return int((3 + self.pace * km**0.7) * self.rng.uniform(0.85, 1.25))  # long trips are faster

    def with_travel(self) -> np.ndarray:
        plan = np.where(self.out == NOWHERE, self.bed, self.out)
        for start, end in zip(*runs(plan), strict=True):
            if end - start < 60 and self.out[start] == NOWHERE and end < len(plan):
                plan[start:end] = plan[end]  # too little time to go home in between
        at = plan.copy()
        starts, ends = runs(plan)
        for before, switch, after in zip(starts, starts[1:], ends[1:], strict=False):
            trip = self.trip_minutes(plan[before], plan[switch])
            # People leave home early to be on time; other trips start when the last visit ends.
            early = 0
            if self.out[switch - 1] == NOWHERE and self.out[switch] != NOWHERE:
                early = min(trip, (switch - before) // 2)
            at[switch - early : min(switch - early + trip, after - 3)] = NOWHERE
        return at

    def finish(self) -> Track:
        at = self.out
        if not self.is_vehicle:
            self.add_nights_away()
            self.add_leisure()
            at = self.with_travel()
        return Track(np.array(self.points), at[DAY:-DAY], (self.asleep & (at != NOWHERE))[DAY:-DAY])
