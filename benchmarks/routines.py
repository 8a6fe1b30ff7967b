"""Made-up routines with known roles, as the tables that the role model reads.

The simulator draws a few typical lives in detail, down to the towers. This draws many more habits
roughly: shifts of any hour and length, traces of a week or half a year, clockwork or erratic, watched
in several ways. Fitting on both keeps the model from learning one simulator's timetable.
"""

import numpy as np
import pandas as pd

from mobility.common.kinds import Kind

STEPS = 4  # per hour
UNSEEN, HOME, OTHER_HOME, JOB, OTHER_JOB, HOTEL, FRIEND, FIRST_HABIT = range(-1, 7)
FIRST_ERRAND, FIRST_SIGHT = 9, 30
ROLE_OF = {HOME: "home", OTHER_HOME: "home", JOB: "work", OTHER_JOB: "work"}
FIRST_MONDAY = 19_730  # days since 1970
TIMETABLES = {
    "day": 0.17,
    "laboratory": 0.1,
    "long": 0.06,
    "hybrid": 0.1,
    "part": 0.1,
    "student": 0.1,
    "any": 0.1,
    "night": 0.15,
    "rotating": 0.12,
}
WAYS = {
    "always": 0.24,
    "off at night": 0.11,
    "silent when still": 0.1,
    "patchy": 0.08,
    "hourly": 0.05,
    "daytime": 0.02,
    "calls": 0.4,
}
CALLS_BY_HOUR = np.interp(range(24), [0, 2, 5, 7, 10, 19, 22, 24], [2, 0.4, 0.4, 3, 8, 10, 5, 2])


class Routine:
    """Where one person is, and whether they are asleep, at each quarter of an hour."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.days = random.choice([5, 7, 7, 10, 14, 14, 21, 21, 28, 42, 56, 84, 84, 84, 120, 180, 300])
        self.jitter = random.choice([0, 0.15, 0.4, 0.8])
        self.first_day = FIRST_MONDAY + random.integers(7)
        self.weekday = (np.arange(self.days) + self.first_day - FIRST_MONDAY) % 7
        self.week = (np.arange(7) + random.choice([0, 6, random.integers(7)], p=[0.75, 0.17, 0.08])) % 7
        self.where = np.full(self.days * 24 * STEPS, HOME)
        self.asleep = (np.arange(len(self.where)) / STEPS - random.uniform(22, 25)) % 24 < 7.5
        self.add_other_home()
        self.lodging = self.where.copy()
        employed = random.random() < 0.78
        if random.random() < 0.88:
            self.add_leisure(employed)
        if employed:
            self.add_jobs()
        if self.days >= 21 and random.random() < 0.4:
            self.add_holiday()

    def span(self, day: int, hour: float, hours: float) -> slice:
        start = (day * 24 + hour) * STEPS
        return slice(max(round(start), 0), max(round(start + hours * STEPS), 0))

    def visit(self, place: int, day: int, hour: float, hours: float) -> None:
        hour += self.random.normal(0, self.jitter)
        hours *= np.exp(self.random.normal(0, self.jitter / 5))
        self.where[self.span(day, hour - 0.25, hours + 0.5)] = UNSEEN
        self.where[self.span(day, hour, hours)] = place

    def on(self, weekdays: np.ndarray, chance: float = 1) -> np.ndarray:
        return np.flatnonzero(np.isin(self.weekday, weekdays) & (self.random.random(self.days) < chance))

    def some(self, weekdays: np.ndarray, fewest: int, most: int) -> np.ndarray:
        return self.random.permutation(weekdays)[: self.random.integers(fewest, most + 1)]

    def turning_point(self) -> int:
        return int(self.random.uniform(0.25, 0.75) * (self.days - 8) + 4) * 24 * STEPS

    def add_other_home(self) -> None:
        random = self.random
        if self.days < 21 or random.random() < 0.72:
            return
        habit = random.choice(["move", "weekends", "nights", "weeks"], p=[0.4, 0.25, 0.27, 0.08])
        if habit == "move":
            self.where[self.turning_point() :] = OTHER_HOME
            return
        if habit == "weekends":
            days, hours = self.on(self.week[4], random.uniform(0.7, 1.2)), random.uniform(42, 62)
        elif habit == "weeks":
            days, hours = self.on(self.week[6])[::2], 7 * 24
        else:
            days = self.on(self.some(self.week, 2, 3)) if random.random() < 0.7 else self.on(self.week, 0.35)
            hours = random.choice([14, 16, 24])
        for day in days:
            self.where[self.span(day, 18 + random.normal(0, self.jitter), hours)] = OTHER_HOME

    def add_leisure(self, employed: bool) -> None:
        random = self.random
        liking = 1 / np.arange(1, random.integers(3, FIRST_SIGHT - FIRST_ERRAND)) ** random.uniform(0.3, 1.1)
        longest = random.uniform(1.5, 3.5)
        for day in random.integers(self.days, size=int(self.days * random.uniform(0.2, 1.5))):
            errand = FIRST_ERRAND + random.choice(len(liking), p=liking / liking.sum())
            self.visit(errand, day, random.uniform(9, 20), random.uniform(0.4, longest))
        for habit in range(FIRST_HABIT, FIRST_HABIT + random.integers(4)):
            hour = random.uniform(17.5, 20) if employed and random.random() < 0.7 else random.uniform(8, 19)
            hours, daily = random.uniform(0.75, 2.5), random.random() < (0.2 if employed else 0.5)
            for day in self.on(self.some(self.week, 1, 7 if daily else 3), random.uniform(0.6, 1.2)):
                self.visit(habit, day, hour, hours)
        if random.random() < 0.4:
            hour, hours = random.uniform(11, 19), random.uniform(2.5, 5)
            for day in self.on(random.choice(self.week[4:]), random.uniform(0.4, 1)):
                self.visit(FRIEND, day, hour, hours)
        if random.random() < 0.25:
            for day in self.on(self.week[4:6], 0.12):
                self.visit(FRIEND, day, 19, 15)

    def shifts(self) -> list[tuple[int, float, float]]:
        """The day, starting hour and length of each shift of the main job."""
        random, week = self.random, self.week
        full = self.on(week[: random.choice([4, 5, 5, 5, 5, 5, 5, 6, 7])])
        hour, hours = random.uniform(6.5, 10.5), random.uniform(7, 10.5)
        match random.choice(list(TIMETABLES), p=list(TIMETABLES.values())):
            case "long":
                hour, hours = random.uniform(7, 11), random.uniform(10.5, 14)
            case "laboratory":  # late, long, on most weekends too, and now and then all night
                hour, hours = random.uniform(8.5, 12), random.uniform(7, 15)
                days = np.union1d(self.on(week[:5], 0.95), self.on(week[5:], random.uniform(0.2, 1.1)))
                overnight = 10 * (random.random(self.days) < random.uniform(0, 0.12))
                lengths = random.normal(hours, 2.5, self.days).clip(2, 17) + overnight
                return [(day, random.normal(hour, 1.5), lengths[day]) for day in days]
            case "hybrid":
                full = self.on(self.some(week[:5], 2, 3)) if random.random() < 0.6 else self.on(week[:5], 0.5)
            case "part":
                full, hour, hours = (
                    self.on(self.some(week, 3, 5)),
                    random.uniform(7, 18),
                    random.uniform(4, 6),
                )
            case "student":
                days = self.on(week[:5], random.uniform(0.7, 1))
                return [(day, random.uniform(8, 14), random.uniform(2.5, hours - 1)) for day in days]
            case "any":
                hour = random.uniform(3, 19)
            case "night":
                hour = random.uniform(20.5, 24)
                if random.random() < 0.25:
                    full, hour, hours = self.on(week[: random.integers(3, 5)]), random.uniform(18, 20), 12
            case "rotating":
                hour = random.uniform(5.5, 8)
                if random.random() < 0.6:
                    weeks = random.integers(1, 3)
                    turn = (full + self.weekday[0] - week[0]) // (7 * weeks) + random.integers(3)
                    return [(day, hour + 8 * (t % 3), 8.25) for day, t in zip(full, turn, strict=True)]
                rota, hours = [("0011--", 12), ("001122----", 8), ("0000----1111----", 12)][
                    random.integers(3)
                ]
                turns = [(day, rota[day % len(rota)]) for day in range(self.days)]
                return [(day, hour + hours * int(turn), hours) for day, turn in turns if turn != "-"]
        return [(day, hour, hours) for day in full]

    def add_jobs(self) -> None:
        random = self.random
        shifts = self.shifts()
        other = (
            random.choice(["", "new", "split", "extra"], p=[0.7, 0.12, 0.09, 0.09]) if self.days > 20 else ""
        )
        split = self.some(self.week[:5], 2, 2) if other == "split" and len(shifts) > self.days * 0.6 else []
        lunches_out = random.choice([0, 0, 0.3, 0.9])
        for day, hour, hours in shifts:
            if random.random() < self.jitter / 8:
                continue
            self.visit(OTHER_JOB if self.weekday[day] in split else JOB, day, hour, hours)
            if 6 < hour < 11 and hours > 6 and random.random() < lunches_out:
                self.visit(FIRST_ERRAND + 2, day, 12.5, 0.75)
            if hour > 17.5 and hours > 6:
                self.asleep[self.span(day, hour, hours + 1)] = False
                sleep = self.span(day, hour + hours + 1, 7)
                self.asleep[sleep], self.where[sleep] = True, self.lodging[sleep]
        if other == "new":
            later = self.where[self.turning_point() :]
            later[later == JOB] = OTHER_JOB
        elif other == "extra" and all(hour + hours < 18.5 for _, hour, hours in shifts):
            if random.random() < 0.6:
                days, hour, hours = self.on(self.some(self.week, 2, 4)), 18.5, random.uniform(3.5, 5)
            else:
                days, hour, hours = self.on(self.week[5:]), random.uniform(8, 14), random.uniform(5, 8)
            for day in days:
                self.visit(OTHER_JOB, day, hour, hours)

    def add_holiday(self) -> None:
        random = self.random
        trips = random.integers(1, 2 + min(self.days // 55, 3))  # to the same place, as to one's parents
        for longest in [min(self.days // 4, 26), 6, 4, 4][:trips]:
            length = random.integers(2, longest + 1)
            first = random.integers(self.days - length + 1)
            self.where[self.span(first, 14, length * 24)] = HOTEL
            sights = random.choice([1, 3, 6])
            for day in range(first + 1, first + length):
                if random.random() < 0.9:
                    self.visit(FIRST_SIGHT + random.integers(sights), day, 11, random.uniform(2, 7))


def watch(routine: Routine, way: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place, start and end of each stay that one way of watching sees, in steps."""
    random, where = routine.random, routine.where.copy()
    hour = np.arange(len(where)) // STEPS % 24
    if way == "calls":
        by_day = (hour >= random.integers(6, 9)) & (hour < random.integers(23, 25))
        rates = np.where(routine.asleep, 0.03, 1), CALLS_BY_HOUR[hour], by_day
        rate = rates[random.choice(3, p=[0.45, 0.35, 0.2])]
        calls = random.choice([3, 5, 5, 5, 10]) * routine.days
        steps = np.flatnonzero((random.random(len(where)) < rate / rate.sum() * calls) & (where != UNSEEN))
        silence, lasts = 3 * STEPS, STEPS // 2
    else:
        if way == "off at night":
            where[routine.asleep] = UNSEEN
        elif way == "silent when still":  # as a log of tower changes is
            for day in np.flatnonzero(random.random(routine.days) < random.uniform(0.3, 0.9)):
                night = routine.span(day, random.uniform(20, 27), random.uniform(4, 12))
                where[night][where[night] == where[night][:1]] = UNSEEN
        elif way == "daytime":
            where[(hour < 8) | (hour >= 19)] = UNSEEN
        elif way == "patchy":
            spell = (random.random(len(where)) < 1 / (random.uniform(2, 8) * STEPS)).cumsum()
            where[(random.random(spell[-1] + 1) < random.uniform(0.3, 0.75))[spell]] = UNSEEN
        elif way == "hourly":
            where = where[STEPS - 1 :: STEPS].repeat(STEPS)
        for day in random.integers(routine.days, size=int(routine.days * random.choice([0, 0.1, 0.6]))):
            where[routine.span(day, random.uniform(0, 24), random.exponential(12))] = UNSEEN
        steps, silence, lasts = np.flatnonzero(where != UNSEEN), 1, 1
    first = (np.diff(steps, prepend=-99) > silence) | (np.diff(where[steps], prepend=UNSEEN) != 0)
    return where[steps[first]], steps[first], steps[np.roll(first, -1)] + lasts


def draw_routines(count: int, *, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """People, places (with their true `role`) and stays."""
    people, places, stays = [], [], []
    for person in range(count):
        routine = Routine(np.random.default_rng([seed, person]))
        way = routine.random.choice(list(WAYS), p=list(WAYS.values()))
        where, *steps = watch(routine, way)
        start, end = routine.first_day * 86400 + np.array(steps) * (3600 // STEPS)
        seen, place = np.unique(where, return_inverse=True)
        stays.append(np.c_[np.full(len(place), person), len(places) + place, start, end, end - start])
        places += [(person, ROLE_OF.get(place, "other"), np.nan, np.nan) for place in seen]
        kind = Kind.CALLS if way == "calls" else routine.random.choice([Kind.TOWER_LOG, Kind.GPS, Kind.STOPS])
        people.append((kind, len(start), start[0], end[-1], way, routine.days))
    return (
        pd.DataFrame(people, columns=["kind", "records", "first_seen", "last_seen", "way", "days"]),
        pd.DataFrame(places, columns=["person", "role", "lat", "lon"]).astype({"person": "int32"}),
        pd.DataFrame(np.concatenate(stays), columns=["person", "place", "start", "end", "seconds"]).astype(
            {"person": "int32", "place": "int32"}
        ),
    )
