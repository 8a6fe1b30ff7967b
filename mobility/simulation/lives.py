"""How each life fills the days: where people are, when they sleep, and when their phones are silent."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mobility.simulation.diary import Diary
from mobility.simulation.people import RARE_PLACES, People, Place


class Phone(IntEnum):
    ON = 0
    NO_SIGNAL = 1
    OFF = 2  # in the on/off log
    DEAD = 3  # a flat battery or a crashed logger, which leaves no note


@dataclass(frozen=True)
class Plan:
    """A row per person and a column per quarter hour."""

    places: np.ndarray
    asleep: np.ndarray
    phone: np.ndarray


@dataclass(frozen=True)
class Shifts:
    when: np.ndarray
    start: np.ndarray
    hours: np.ndarray


def plan_days(rng: np.random.Generator, people: People, days: int) -> Plan:
    diary = Diary(rng, len(people), days)
    changed = diary.day >= diary.habit(0.3, 0.7) * days  # the move, or the new job
    shifts = _shifts(diary, people)
    _sleep_somewhere(diary, people, changed)
    _go_out(diary, people, shifts)
    _go_to_work(diary, people, shifts, changed)
    _go_on_holiday(diary, people)
    asleep = _sleep(diary, shifts)
    return Plan(diary.slots, asleep, _phone(rng, people, days, asleep))


def _shifts(diary: Diary, people: People) -> Shifts:
    """The main job. Each life departs from an office week in its days, its start or its length."""
    habit, living, weekday = diary.habit, people.living, diary.weekday
    week = (diary.day + 7 * habit(0, 6).astype(int)) // 7
    crew_day = diary.day + habit(0, 32).astype(int)
    long_shifts = living("night_shift", "rotating_shifts") & (habit(0, 1) < 0.3)
    timetable = diary.rng.random((2, diary.people, 7))[:, :, weekday]

    when = _by_case(
        (weekday < 5) | ((weekday == 5) & diary.chance(habit(-0.5, 0.4))),
        (living("no_job"), False),
        (long_shifts, crew_day % 8 < 4),  # four days on, four off
        (living("night_shift", "rotating_shifts") & (habit(0, 1) < 0.5), diary.weekly(habit(4, 6))),
        (living("friday_weekend"), (weekday < 4) | (weekday == 6)),
        (living("hybrid"), diary.weekly(habit(2, 4), among=5) ^ ((weekday < 5) & diary.chance(0.06))),
        (living("student"), diary.weekly(habit(4, 6), among=5) | diary.chance(0.1)),
        (living("part_time"), diary.weekly(habit(3, 6), among=6)),
    )
    start = _by_case(
        (habit(6, 10) + habit(7, 11)) / 2,
        (living("night_shift") & long_shifts, habit(18, 20)),
        (living("night_shift"), habit(20.5, 24)),
        (long_shifts, habit(6, 8) + 12 * (crew_day // 16 % 2)),
        (living("rotating_shifts"), habit(5, 7.5) + 8 * (week // habit(1, 2.5).astype(int) % 3)),
        (living("student"), habit(8, 10.5) + 4 * timetable[0]),
        (living("part_time"), habit(7, 17)),
    )
    hours = _by_case(
        habit(7, 10),
        (long_shifts, 12),
        (living("night_shift", "rotating_shifts"), habit(7.5, 9)),
        (living("student"), habit(3, 5) + 4 * timetable[1]),
        (living("part_time"), habit(4, 6)),
    )
    slack = np.where(living("night_shift", "rotating_shifts", "part_time"), 0.25, habit(0.2, 1.5))
    return Shifts(
        when=when & ~diary.chance(habit(0.01, 0.1)),
        start=start + slack * diary.daily(-1, 1),
        hours=hours + slack * diary.daily(-1, 1),
    )


def _by_case(usual: np.ndarray, *cases: tuple[np.ndarray, np.ndarray | float]) -> np.ndarray:
    """The value of the first case that applies."""
    conditions, values = zip(*cases, strict=True)
    return np.select(conditions, values, usual)


def _sleep_somewhere(diary: Diary, people: People, moved: np.ndarray) -> None:
    habit = diary.habit
    elsewhere = _by_case(
        diary.weekly(habit(2, 4)),
        (habit(0, 1) < 0.4, diary.weekday >= 4),
        (habit(0, 1) < 0.3, diary.day // 7 % 2 == 1),
    )
    second_home = (people.living("two_homes") & elsewhere) | (people.living("move") & moved)
    diary.enter(Place.SECOND_HOME, when=second_home, start=habit(13, 18), hours=24)
    sleepover = diary.chance(habit(-0.03, 0.04))
    diary.enter(Place.FRIEND, when=sleepover, start=diary.daily(19, 22), hours=diary.daily(11, 15))


def _go_out(diary: Diary, people: People, shifts: Shifts) -> None:
    """Errands and pastimes. People without a job keep theirs to regular office hours, but briefly."""
    habit, daily = diary.habit, diary.daily
    jobless = people.living("no_job")
    outgoing = habit(0.3, 1.5)

    def free_hour(usual: np.ndarray) -> np.ndarray:
        """On a working day, after a day shift or before a late one."""
        after = shifts.start + shifts.hours + daily(0, 2)
        return np.where(shifts.when, np.where(after < 21, after, shifts.start - daily(2.5, 4.5)), usual)

    rare = Place.RARE + (daily(0, 1) ** 2 * RARE_PLACES).astype(int)
    outing = diary.chance(outgoing * np.where(shifts.when, 0.15, 0.45))
    diary.enter(rare, when=outing, start=free_hour(daily(10, 20)), hours=daily(0.5, 3.5))
    shopping = diary.chance(np.where(jobless, habit(0.3, 0.8), habit(0.1, 0.4)))
    diary.enter(Place.SHOP, when=shopping, start=free_hour(habit(9, 16) + daily(0, 2)), hours=daily(0.3, 1.2))
    for place, days_a_week, hours in (
        (Place.FRIEND, habit(0, 2) + jobless * habit(0, 1), habit(1.5, 3)),
        (Place.CLUB, habit(0, 1.6) + jobless * habit(0, 1.4), habit(1, 2.5)),
        (Place.GYM, habit(-1, 4) + jobless * habit(1, 2), habit(0.75, 1.75)),
    ):
        usual = np.where(jobless, habit(8.5, 16), habit(10, 20)) + daily(-0.7, 0.7)
        when = diary.weekly(days_a_week) & diary.chance(0.8)
        diary.enter(place, when=when, start=free_hour(usual), hours=hours * daily(0.75, 1.25))


def _go_to_work(diary: Diary, people: People, shifts: Shifts, new_job: np.ndarray) -> None:
    habit, daily = diary.habit, diary.daily
    works_evenings = people.living("two_jobs") & (habit(0, 1) < 0.5)
    split_week = people.living("two_jobs") & ~works_evenings & diary.weekly(2, among=5)
    at_second = split_week | (people.living("new_job") & new_job)
    place = np.where(at_second, Place.SECOND_WORK, Place.WORK)
    diary.enter(place, when=shifts.when, start=shifts.start, hours=shifts.hours)

    eats_out = shifts.when & ~at_second & (shifts.start < 11) & (shifts.hours > 6)
    eats_out &= diary.chance(habit(-0.4, 0.6))
    diary.enter(Place.LUNCH, when=eats_out, start=shifts.start + shifts.hours / 2 - 0.5, hours=daily(0.5, 1))

    extra_shift = works_evenings & (diary.weekly(2, among=5) | (diary.weekday == 5)) & diary.chance(0.93)
    start = np.where(shifts.when, shifts.start + shifts.hours + 0.5, habit(9, 17))
    diary.enter(Place.SECOND_WORK, when=extra_shift, start=start, hours=habit(4, 5) + 2 * ~shifts.when)


def _go_on_holiday(diary: Diary, people: People) -> None:
    """Up to 18 days for the holiday life, a short trip for some others, and at most a sixth of the time."""
    habit = diary.habit
    length = (
        np.where(people.living("holiday"), habit(7, 19), habit(-8, 6)).clip(0, diary.days / 6).astype(int)
    )
    day = diary.day - (habit(0.05, 0.8) * diary.days).astype(int)
    diary.enter(Place.HOTEL, when=(day == 0) & (length > 1), start=6, hours=24 * length + habit(12, 16))
    on_the_beach = (day > 0) & (day < length) & diary.chance(0.75)
    diary.enter(Place.BEACH, when=on_the_beach, start=diary.daily(9, 13), hours=diary.daily(2, 7))


def _sleep(diary: Diary, shifts: Shifts) -> np.ndarray:
    sleep = Diary(diary.rng, diary.people, diary.days)
    sleep.enter(True, when=sleep.day == 0, start=0, hours=7)
    bedtime = sleep.habit(22, 25) + sleep.daily(-0.7, 0.7)
    start = np.where(shifts.when, np.maximum(bedtime, shifts.start + shifts.hours + 1), bedtime)
    sleep.enter(True, when=True, start=start, hours=sleep.habit(6.5, 8.5) + sleep.daily(-0.7, 0.7))
    beds = np.isin(diary.slots, [Place.HOME, Place.SECOND_HOME, Place.FRIEND, Place.HOTEL], kind="table")
    return beds & sleep.slots.view(bool)


def _phone(rng: np.random.Generator, people: People, days: int, asleep: np.ndarray) -> np.ndarray:
    phone = Diary(rng, len(people), days)
    for state, most_a_day, longest_hours in (
        (Phone.NO_SIGNAL, 1.0, 1.5),
        (Phone.NO_SIGNAL, 0.2, 6),
        (Phone.OFF, 0.15, 12),
        (Phone.DEAD, 0.03, 96),
    ):
        when = phone.chance(phone.habit(0, most_a_day))
        hours = 0.25 + longest_hours * phone.daily(0, 1) ** 2
        phone.enter(state, when=when, start=phone.daily(0, 24), hours=hours)
    phone.slots[asleep & people.living("phone_off")] = Phone.OFF
    return phone.slots
