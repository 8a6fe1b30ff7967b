"""Time `measure` and `aggregate` against `etl` on the same simulated input, and against their peers.

    python benchmarks/tables_speed.py [INPUT...] [--repeats N]

Each is a whole process, run once to warm up. Processor time is given too, as it suffers less from other work.
"""

import argparse
import shutil
import sys
from statistics import median

from harness import WORK, Command, Cost, peer, print_table, run, say

MOBILITY = (sys.executable, "-m", "mobility")
INPUTS = {
    "calls-100": "--kind calls --people 100 --days 28",
    "calls-10000": "--kind calls --people 10000 --days 28",
    "calls-100000": "--kind calls --people 100000 --days 28",
    "towers-100": "--people 100 --days 210 --coordinates",
    "gps-100": "--kind gps --people 100 --days 60 --per-day 1440",
}
SLOW_PEER_ON = ("calls-100",)  # scikit-mobility's Lempel-Ziv entropy takes cubic time
FOLDER = WORK / "tables"
RESULT, OUT, HOURLY = FOLDER / "result", FOLDER / "out", FOLDER / "hourly"
RESOLUTION = 7


def cost(command: Command, repeats: int) -> Cost:
    runs = []
    for _ in range(1 + repeats):
        shutil.rmtree(OUT, ignore_errors=True)
        runs.append(run(command))
    return Cost(*(median(getattr(each, name) for each in runs[1:]) for name in vars(runs[0])))


def compare(name: str, repeats: int) -> list[list[str]]:
    records = WORK / "inputs" / f"{name}.parquet"
    if not records.exists():
        run([*MOBILITY, "simulate", "--out", records, *INPUTS[name].split()])
    shutil.rmtree(FOLDER, ignore_errors=True)
    run([*MOBILITY, "etl", records, "--out", RESULT])
    run([*MOBILITY, "measure", RESULT, "--out", HOURLY, "--table", "hourly", "--format", "parquet"])
    for_peers = RESULT, HOURLY / "hourly.parquet", FOLDER / "peer.parquet"
    commands = {
        "etl": [*MOBILITY, "etl", records, "--out", OUT],
        "measure": [*MOBILITY, "measure", RESULT, "--out", OUT],
        "measure, as Parquet": [*MOBILITY, "measure", RESULT, "--out", OUT, "--format", "parquet"],
        "measure --table people": [*MOBILITY, "measure", RESULT, "--out", OUT, "--table", "people"],
        "  fastmob": [*peer("fastmob", "fastmob_measures"), *for_peers],
        **({"  scikit-mobility": [*peer("skmob"), *for_peers]} if name in SLOW_PEER_ON else {}),
        "aggregate": [*MOBILITY, "aggregate", RESULT, "--out", OUT, "--zones", f"h3:{RESOLUTION}"],
        "  fastmob's matrix": [*peer("fastmob", "fastmob_zones"), RESULT, RESOLUTION, FOLDER / "peer.csv"],
    }
    lines, ours = [], {}
    for work, command in commands.items():
        say(f"Timing {work.strip()} on {name}")
        spent = cost(command, repeats)
        if work.startswith(" "):  # a peer, for the line above
            ratio = f"we are {spent.seconds / [*ours.values()][-1].seconds:.1f}× as fast"
        else:
            ours[work] = spent
            ratio = f"{spent.seconds / ours['etl'].seconds:.2f} of etl"
        figures = f"{spent.seconds:.1f} s", f"{spent.processor_seconds:.1f} s", f"{spent.megabytes:,.0f} MB"
        lines.append([name, work, *figures, ratio])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help=f"any of {', '.join(INPUTS)}; all by default"
    )
    parser.add_argument("--repeats", type=int, default=1, help="timed runs after the warm-up (default 1)")
    options = parser.parse_args()
    if set(options.inputs) - set(INPUTS) or options.repeats < 1:
        parser.error(f"choose inputs from {', '.join(INPUTS)}, and at least one repeat")
    lines = [line for name in options.inputs or INPUTS for line in compare(name, options.repeats)]
    print_table(["Input", "Work", "Time", "Processor", "Memory", "Ratio"], lines)


if __name__ == "__main__":
    main()
