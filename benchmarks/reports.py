"""How long `mobility report` takes, as a whole process.

    python benchmarks/reports.py [--people 100000]

All data is simulated. The target is 100 pages in about 10 s.
"""

import argparse
import shutil
import sys
from pathlib import Path

from harness import WORK, print_table, run, say

MOBILITY = [sys.executable, "-m", "mobility"]
FOLDER = WORK / "reports"
PAGES = ["html", "html --pseudonymise"]
TABLES = ["csv", "csv --pseudonymise", "json", "geojson", "mat"]


def measure(kind: str, people: int, days: int, formats: list[str]) -> list[list[str]]:
    name = f"{people:,} people, {days} days of {kind}"
    trace, result, out = FOLDER / f"{kind}-{people}-{days}.parquet", FOLDER / "result", FOLDER / "out"
    if not trace.exists():
        say(f"Simulating {name}")
        run([*MOBILITY, "simulate", "--out", trace, "--kind", kind, "--people", people, "--days", days])
    run([*MOBILITY, "etl", trace, "--out", result])
    rows = []
    for options in formats:
        shutil.rmtree(out, ignore_errors=True)
        cost = run([*MOBILITY, "report", result, "--out", out, "--format", *options.split()])
        rows.append(
            [name, options, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", f"{megabytes_in(out):,.0f}"]
        )
    shutil.rmtree(out)
    return rows


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=100_000, help="in the large export; 0 leaves it out")
    people = parser.parse_args().people
    FOLDER.mkdir(parents=True, exist_ok=True)
    rows = measure("towers", 100, 120, [*PAGES, "csv", "xlsx", "mat"]) + measure("gps", 100, 60, PAGES)
    if people:
        rows += measure("calls", people, 28, TABLES)
    print_table(["Result", "--format", "Seconds", "Memory, MB", "Written, MB"], rows)


if __name__ == "__main__":
    main()
