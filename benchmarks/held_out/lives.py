"""Ways of living. Each books one person's duties in a diary. A place of study counts as a work place."""

from collections.abc import Callable

from .diary import DAY, EVERY_DAY, WEEKDAYS, Diary, span

HOME = 0
LIVES: dict[str, Callable[[Diary], None]] = {}
# These need a long trace and at most a short holiday, so that both chapters are plain to see.
CHANGING = ("moves_home", "changes_job")


def life(book: Callable[[Diary], None]) -> Callable[[Diary], None]:
    LIVES[book.__name__] = book
    return book


def work(d: Diary, job: int, days: list[int], start: float, hours: float, slack: float = 0.1) -> None:
    """Shifts with the odd day off, late start and overtime, and for some a lunch out."""
    canteen, eats_out = d.place(job, (0.15, 0.6)), d.rng.choice([0, 0.15, 0.5])
    for day in days:
        if d.chance(0.03):
            continue
        late, overtime = (d.rng.uniform(0.3, min(2.5, hours / 4)) * d.chance(p) for p in (0.05, 0.1))
        d.visit(job, day, start + late, start + hours + overtime, slack)
        if start + late < 11 and start + hours > 15 and d.chance(eats_out):
            lunch = d.rng.uniform(12, 13.2)
            d.visit(canteen, day, lunch, lunch + 0.8)


def desk_job(d: Diary, days: list[int], name: str = "office") -> None:
    work(d, d.anchor("work", name), days, d.rng.uniform(7.5, 9.7), d.rng.uniform(7.8, 9.5), slack=0.3)


def habit(d: Diary, days: list[int], start: float, hours: float, keen: float = 0.85) -> None:
    """A regular visit that is no job."""
    place = d.place(HOME, (0.3, 3))
    for day in days:
        if d.chance(keen):
            d.visit_if_free(place, day, start + d.rng.normal(0, 0.2), hours * d.rng.uniform(0.7, 1.3))


def turning_day(d: Diary) -> int:
    share = d.rng.uniform(0.33, 0.43)
    return int(d.days * (share if d.chance(0.5) else 1 - share))


@life
def office(d: Diary) -> None:
    desk_job(d, d.on(WEEKDAYS))
    habit(d, d.on(d.some(EVERY_DAY, 0, 3)), d.rng.uniform(19, 20.5), 1.2)


@life
def hybrid(d: Diary) -> None:
    usual = d.on(d.some(WEEKDAYS, 2, 3))
    desk_job(d, [day for day in d.on(WEEKDAYS) if d.chance(0.95 if day in usual else 0.08)])


@life
def part_time(d: Diary) -> None:
    start = d.rng.choice([8, 9, 13, 14])
    work(d, d.anchor("work", "job"), d.on(d.some(range(6), 3, 5)), start, d.rng.uniform(4, 5.5))


@life
def retired(d: Diary) -> None:
    d.bedtime, d.errands, d.evenings = d.rng.uniform(21.3, 23), d.rng.uniform(0.6, 2), 0.06
    habit(d, d.on(d.some(EVERY_DAY, 1, 2)), d.rng.uniform(10, 15), 2)


@life
def homemaker(d: Diary) -> None:
    d.errands = d.rng.uniform(1.8, 3.2)
    habit(d, d.on(d.some(WEEKDAYS, 1, 2)), d.rng.uniform(9.5, 16), 1.5)


@life
def works_from_home(d: Diary) -> None:
    for day in d.on(WEEKDAYS):
        d.busy[span(day, 9, 12)] = d.busy[span(day, 14, 17)] = True
    habit(d, d.on(d.some(EVERY_DAY, 1, 4)), d.rng.uniform(17.8, 19), 1.2)


@life
def student(d: Diary) -> None:
    d.bedtime, d.evenings = d.rng.uniform(23.5, 25.5), d.rng.uniform(0.3, 0.5)
    campus = d.anchor("work", "campus", HOME, (1.6, 6))
    for weekday in d.some(WEEKDAYS, 4, 5):
        work(d, campus, d.on([weekday]), d.rng.integers(8, 13), d.rng.uniform(4, 8), slack=0.25)


@life
def shopkeeper(d: Diary) -> None:
    shop = d.anchor("work", "shop", HOME, (1.6, 6))
    for day in d.on():
        d.visit(shop, day, 7.85, 22.15)


@life
def home_only_to_sleep(d: Diary) -> None:
    d.bedtime, d.sleep_hours = 24.5, d.rng.uniform(6, 7.5)
    campus, start = d.anchor("work", "campus", HOME, (1.6, 5)), d.rng.uniform(8.3, 9.8)
    work(d, campus, d.on(WEEKDAYS), start, d.rng.uniform(13.3, 14.7), slack=0.5)
    work(d, campus, d.on(d.some([5, 6], 1, 2)), start + 1.5, d.rng.uniform(10, 13), slack=0.8)


@life
def late_lab(d: Diary) -> None:
    d.bedtime = d.rng.uniform(25.5, 26.5)
    lab, start, all_night = d.anchor("work", "lab"), d.rng.uniform(11.5, 14), d.rng.uniform(0.07, 0.18)
    for day in d.on([*WEEKDAYS, *d.some([5, 6], 0, 1)]):
        slept_in = 3.5 * (d.out[day * DAY + 300] == lab)
        d.visit(lab, day, start + slept_in, 31.5 if d.chance(all_night) else 26, slack=0.6)


@life
def firefighter(d: Diary) -> None:
    station, start = d.anchor("work", "station"), d.rng.uniform(7, 8.5)
    rota = d.rng.choice(["x..", "x...", "x.x.x....", "x.x....."])
    offset = d.rng.integers(len(rota))
    for day in d.on():
        if rota[(day + offset) % len(rota)] == "x":
            d.visit(station, day, start - 0.2, start + 24.2)
            d.asleep[span(day, d.rng.uniform(22.5, 24), 30)] = True
            for slot in d.some(range(1, 22, 3), 0, 4):
                alarm = start + slot + d.rng.random()
                end = alarm + d.rng.uniform(0.5, 1.5)
                d.visit(d.place(station, (0.5, 5)), day, alarm, end, slack=0)
                d.asleep[span(day, alarm - 0.1, end + 0.6)] = False


@life
def permanent_nights(d: Diary) -> None:
    d.bedtime = d.rng.uniform(23.5, 27)  # on nights off
    start, hours, nights = [(22, 8, 5), (23, 8, 5), (21, 10, 4), (19, 12, 3)][d.rng.integers(4)]
    first = d.rng.integers(7)
    work(d, d.anchor("work", "job"), d.on([(first + i) % 7 for i in range(nights)]), start, hours)


@life
def rotating_shifts(d: Diary) -> None:
    plant = d.anchor("work", "plant", km=(2, 10))
    rota = d.rng.choice(["eellnn....", "eeeee..lllll..nnnnn..", "DDNN...."])
    offset = d.weekday + 7 * d.rng.integers(10)
    shifts = {"e": (6, 8), "l": (14, 8), "n": (22, 8), "D": (7, 12), "N": (19, 12)}
    for letter, (start, hours) in shifts.items():
        work(d, plant, [day for day in d.on() if rota[(day + offset) % len(rota)] == letter], start, hours)


@life
def baker(d: Diary) -> None:
    d.bedtime, d.sleep_hours, d.evenings = d.rng.uniform(20, 21.5), d.rng.uniform(6, 7.3), 0.04
    bakery = d.anchor("work", "bakery", HOME, (1.6, 7))
    work(d, bakery, d.on(range(d.rng.integers(2), 6)), 3, d.rng.uniform(7.5, 9.5))


@life
def bar_staff(d: Diary) -> None:
    d.bedtime = d.rng.uniform(25, 26.5)
    bar, start = d.anchor("work", "bar", km=(0, 3)), d.rng.uniform(17, 19)
    work(d, bar, d.on(d.some([1, 2, 3, 6], 2, 3)), start, d.rng.uniform(24, 25.5) - start, slack=0.25)
    work(d, bar, d.on([4, 5]), start + 1, d.rng.uniform(26, 28) - start - 1, slack=0.25)


@life
def split_shifts(d: Diary) -> None:
    job, days = d.anchor("work", "job", HOME, (1.6, 7)), d.on(d.some(EVERY_DAY, 5, 6))
    for start in (6, 15) if d.chance(0.4) else (10.3, 18):
        work(d, job, days, start, d.rng.uniform(3.3, 4.5))


@life
def school_run_parent(d: Diary) -> None:
    d.evenings = 0.06
    school, bell = d.place(HOME, (0.4, 4)), d.rng.uniform(14.5, 15.7)
    for day in d.on(WEEKDAYS):
        d.visit(school, day, 8.2, 8.2 + d.rng.uniform(0.1, 0.35), slack=0.04)
        d.visit(school, day, bell - d.rng.uniform(0.1, 0.3), bell + d.rng.uniform(0.1, 0.4), slack=0.04)
    habit(d, d.on(d.some(range(6), 1, 2)), 17.3, 1)


@life
def cafe_retiree(d: Diary) -> None:
    habit(d, d.on(range(d.rng.integers(6, 8))), d.rng.uniform(8.5, 10.5), d.rng.uniform(1, 2.3), keen=0.93)
    retired(d)


@life
def taxi(d: Diary) -> None:
    d.is_vehicle = True
    d.labels.clear()
    rank, queues = d.place(km=(0, 4)), d.rng.uniform(0.35, 0.65)
    addresses = [d.place(km=(0.3, 11)) for _ in range(300)]
    here, minute = rank, 0
    while minute < len(d.out):
        stops = [(addresses[i], d.rng.integers(1, 7)) for i in d.rng.integers(len(addresses), size=2)]
        if d.chance(queues):
            quiet = 60 < minute % DAY < 330
            stops[0] = (rank, int(d.rng.uniform(8, 70 if quiet else 40)))
        for place, wait in stops:
            minute += d.trip_minutes(here, place)
            d.out[minute : minute + wait] = place
            here, minute = place, minute + wait


@life
def weekly_commuter(d: Diary) -> None:
    family = d.anchor("home", "family home", km=(60, 160))
    last = d.rng.integers(3, 5)
    desk_job(d, d.on(range(last + 1)))
    for day in range(-7, d.days):
        if (d.weekday + day) % 7 == last and not d.chance(0.06):
            d.lodge(family, day, 17, 24 * (6 - last) + d.rng.uniform(16, 19.5), journey=2.5)


@life
def weekend_home(d: Diary) -> None:
    cottage = d.anchor("home", "cottage", km=(35, 110))
    desk_job(d, d.on(WEEKDAYS))
    # Too many missed weekends would make it a holiday spot rather than a home.
    went = d.days > 42
    if d.days <= 42:
        d.holiday = range(0)
    for day in range(-7, d.days):
        if (d.weekday + day) % 7 == 4 and (went := not (went and d.days > 42 and d.chance(0.15))):
            d.lodge(cottage, day, d.rng.uniform(17.5, 19.5), 48 + d.rng.uniform(16, 20), journey=2)


@life
def nights_at_partner(d: Diary) -> None:
    partner = d.anchor("home", "partner", km=(0.5, 9))
    desk_job(d, d.on(WEEKDAYS))
    usual = d.some(EVERY_DAY, 3, 3)
    for day in d.on(usual):
        if d.chance(0.85):
            # On a weekday the stay runs into office hours, so the next stop is work.
            d.bed[span(day, d.rng.uniform(17.5, 21), d.rng.uniform(34.5, 37))] = partner


@life
def two_jobs(d: Diary) -> None:
    work(d, d.anchor("work", "first job"), d.on(range(d.rng.integers(4, 6))), 8.3, d.rng.uniform(6, 8))
    second = d.anchor("work", "second job")
    if d.chance(0.5):
        work(d, second, d.on(d.some(range(6), 3, 3)), 18.3, d.rng.uniform(4, 5))
    else:
        work(d, second, d.on([5, 6]), d.rng.uniform(9, 13), d.rng.uniform(6, 8))


@life
def moves_home(d: Diary) -> None:
    d.lodge(d.anchor("home", "new home", km=(0.5, 10)), turning_day(d), 14, 24 * d.days)
    desk_job(d, d.on(WEEKDAYS))


@life
def changes_job(d: Diary) -> None:
    last, pause = turning_day(d), d.rng.integers(4)
    desk_job(d, [day for day in d.on(WEEKDAYS) if day <= last], "old job")
    desk_job(d, [day for day in d.on(WEEKDAYS) if day > last + pause], "new job")


@life
def tradesperson(d: Diary) -> None:
    merchant, start, days_left = d.place(HOME, (1, 7)), d.rng.uniform(7.7, 8.5), 0
    for day in d.on(WEEKDAYS):
        if days_left == 0:
            site, days_left = d.place(km=(1, 14)), d.rng.integers(1, 4)
        days_left -= 1
        if d.chance(0.3):
            d.visit(merchant, day, start - 0.7, start - 0.35, slack=0.04)
        d.visit(site, day, start, start + d.rng.uniform(7, 9), slack=0.15)
        if d.chance(0.25):
            d.visit(d.place(km=(1, 14)), day, start + 5, start + 9.2, slack=0.3)
