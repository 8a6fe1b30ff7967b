"""Time whole processes against their peers, and against ourselves on a tenth of the input.

    python benchmarks/speed.py [ROW...] [--repeats N] [--prepare]

Each command is run once to warm up, and its median time and memory over the repeats are reported. Inputs
other than the labelled stops are simulated, and kept in benchmarks/.work/inputs. Linux and macOS only.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median

from harness import (
    BENCHMARKS,
    LABELLED_STOPS,
    SHARED,
    WORK,
    Cost,
    Unavailable,
    need,
    peer,
    print_table,
    run,
    say,
)

MOBILITY = (sys.executable, "-m", "mobility")
INPUTS, RESULT = WORK / "inputs", WORK / "result"
SIMULATED = {
    "subjects.mat": "--people 95 --days 225",  # 106 subjects, 11 of them empty
    "towers.parquet": "--people 1000 --days 210 --coordinates",
    "towers-few-people.parquet": "--people 100 --days 210 --coordinates",
    "towers-few-days.parquet": "--people 1000 --days 21 --coordinates",
    "gps.parquet": "--kind gps --people 400 --days 60 --per-day 1440",
    "calls.parquet": "--kind calls --people 100000 --days 28",
    "calls-few-people.parquet": "--kind calls --people 10000 --days 28",
    "small.mat": "--people 24 --days 120",
}
BY_TIME = (
    "import sys, pyarrow.csv, pyarrow.parquet; "
    "pyarrow.csv.write_csv(pyarrow.parquet.read_table(sys.argv[1]).sort_by('time'), sys.argv[2])"
)

Line = tuple[str, str, str, str, str, str]  # work, ours, against, ratio, target, met


def prepared(name: str) -> Path:
    if name == "stops":
        return need(LABELLED_STOPS / "stops.parquet")
    path = INPUTS / name
    if not path.exists():
        say(f"Making {name}")
        if name == "padded.mat":
            draft = path.with_suffix(".draft")
            run([sys.executable, need(SHARED / "tools" / "pad_mat.py"), prepared("subjects.mat"), draft])
            draft.replace(path)
        elif name == "by-time.csv":
            run([sys.executable, "-c", BY_TIME, prepared("towers.parquet"), path])
        else:
            run([*MOBILITY, "simulate", "--out", path, *SIMULATED[name].split()])
    return path


def etl(name: str) -> tuple:
    return *MOBILITY, "etl", prepared(name), "--out", RESULT


@cache
def cost(command: tuple, repeats: int) -> Cost:
    say("Timing " + " ".join(Path(word).name for word in command[1:]))
    runs = []
    for _ in range(1 + repeats):
        shutil.rmtree(RESULT, ignore_errors=True)
        runs.append(run(command))
    return Cost(median(r.seconds for r in runs[1:]), median(r.megabytes for r in runs[1:]))


def faster(work: str, ours: Cost, theirs: Cost, name: str, target: float) -> Line:
    ratio = theirs.seconds / ours.seconds
    times = f"{ours.seconds:.1f} s", f"{name}: {theirs.seconds:.1f} s"
    return work, *times, f"{ratio:.1f}× as fast", f"{target}× or more", _verdict(ratio >= target)


def memory(ours: Cost, theirs: Cost, name: str, most: float) -> Line:
    ratio = ours.megabytes / theirs.megabytes
    sizes = f"{ours.megabytes:,.0f} MB", f"{name}: {theirs.megabytes:,.0f} MB"
    return "  peak memory", *sizes, f"{ratio:.2f}×", f"{most:.2f}× or less", _verdict(ratio <= most)


def _verdict(met: bool) -> str:
    return "yes" if met else "NO"


def mat(repeats: int) -> list[Line]:
    loadmat = (
        sys.executable,
        "-c",
        "import sys, scipy.io; scipy.io.loadmat(sys.argv[1])",
        prepared("padded.mat"),
    )
    ours, theirs = cost(etl("padded.mat"), repeats), cost(loadmat, repeats)
    work = "Full-size .mat: 106 subjects, 3 million rows"
    return [faster(work, ours, theirs, "loadmat", 4), memory(ours, theirs, "loadmat", 1 / 3)]


def against_fastmob(work: str, name: str, most_memory: float | None = None) -> Callable[[int], list[Line]]:
    def row(repeats: int) -> list[Line]:
        ours, lines = cost(etl(name), repeats), []
        for script, label in (("fastmob", "fastmob, Polars"), ("fastmob_pandas", "fastmob, pandas")):
            theirs = cost((*peer(script), prepared(name), WORK / "fastmob.parquet"), repeats)
            lines.append(faster(f"{work}, {_rows(name) / 1e6:.0f} million rows", ours, theirs, label, 2))
            if most_memory:
                lines.append(memory(ours, theirs, label, most_memory))
        return lines

    return row


def stops(repeats: int) -> list[Line]:
    theirs = cost((*peer("howde"), prepared("stops"), WORK / "howde.csv"), repeats)
    return [faster("Labelled stops", cost(etl("stops"), repeats), theirs, "HoWDe", 20)]


def scaling(repeats: int) -> list[Line]:
    lines = []
    for work, large, small in (
        ("Towers: 10× the people", "towers.parquet", "towers-few-people.parquet"),
        ("Towers: 10× the days", "towers.parquet", "towers-few-days.parquet"),
        ("Calls: 10× the people", "calls.parquet", "calls-few-people.parquet"),
    ):
        whole, tenth = cost(etl(large), repeats), cost(etl(small), repeats)
        time, rows = whole.seconds / tenth.seconds, _rows(large) / _rows(small)
        costs = [f"{c.seconds:.1f} s, {c.megabytes:,.0f} MB" for c in (whole, tenth)]
        shown = f"{time:.1f}× the time for {rows:.1f}× the rows"
        lines.append(
            (work, costs[0], f"a tenth: {costs[1]}", shown, "11× for 10×", _verdict(time <= 1.1 * rows))
        )
    return lines


def capped(repeats: int) -> list[Line]:
    """A CSV file in order of time, twice the size of a memory limit that the system enforces."""
    path = prepared("by-time.csv")
    limit = path.stat().st_size // 2
    ours = run(["bash", "-c", f'ulimit -d {limit // 1024} && exec "$@"', "-", *etl("by-time.csv")])
    figures = f"{ours.seconds:.1f} s, {ours.megabytes:,.0f} MB", f"cap: {limit / 2**20:,.0f} MB"
    return [
        (
            f"{2 * limit / 2**20:,.0f} MB of CSV, by time",
            *figures,
            "finished",
            "finishes",
            _verdict(ours.megabytes * 2**20 < limit),
        )
    ]


def start(repeats: int) -> list[Line]:
    warm, helping = cost(etl("small.mat"), repeats), cost((*MOBILITY, "--help"), repeats)
    with tempfile.TemporaryDirectory() as empty:
        first = run(etl("small.mat"), NUMBA_CACHE_DIR=empty)
    extra = first.seconds - warm.seconds
    times = f"{first.seconds:.1f} s", f"later runs: {warm.seconds:.1f} s", f"{extra:.1f} s more"
    return [
        ("First run, which compiles", *times, "20 s or less", _verdict(extra <= 20)),
        (
            "mobility --help",
            f"{helping.seconds:.2f} s",
            "",
            "",
            "0.5 s or less",
            _verdict(helping.seconds <= 0.5),
        ),
    ]


def _rows(name: str) -> int:
    # In another process, because PyArrow here would raise the floor of every later memory reading.
    count = "import sys, pyarrow.parquet as p; print(p.read_metadata(sys.argv[1]).num_rows)"
    return int(subprocess.check_output([sys.executable, "-c", count, prepared(name)]))


ROWS = {
    "mat": mat,
    "towers": against_fastmob("Towers: 1,000 people", "towers.parquet", 1 / 2),
    "gps": against_fastmob("GPS every minute: 400 people", "gps.parquet"),
    "calls": against_fastmob("Calls: 100,000 people", "calls.parquet"),
    "stops": stops,
    "scaling": scaling,
    "capped": capped,
    "start": start,
}


def main() -> None:
    names = [*ROWS, "dashboard"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--repeats", type=int, default=1, help="timed runs after the warm-up (default 1)")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    options = parser.parse_args()
    chosen = options.rows or names
    if set(chosen) - set(names) or options.repeats < 1:
        parser.error(f"choose rows from {', '.join(names)}, and at least one repeat")
    if options.prepare:
        for name in (*SIMULATED, "padded.mat", "by-time.csv"):
            prepared(name)
        return

    lines = []
    for name in (name for name in ROWS if name in chosen):
        try:
            lines += ROWS[name](options.repeats)
        except Unavailable as reason:
            say(f"Skipped {name}: {reason}")
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}\n")
    print_table(["Work", "Mobility", "Against", "Ratio", "Target", "Met"], lines)
    if "dashboard" in chosen:
        subprocess.run([sys.executable, BENCHMARKS / "dashboard.py"], check=True)


if __name__ == "__main__":
    main()
