"""Where a report comes from: the input, the settings and the cleaning, in words."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from mobility.results.result import Result

MOST_FILES_NAMED = 5
THRESHOLDS = {
    "stop_radius_m": ("Stop radius", " m"),
    "min_stay_minutes": ("Shortest stay", " min"),
    "max_gap_hours": ("Longest gap", " h"),
    "max_accuracy_m": ("Coarsest fix used", " m"),
    "same_place_affinity": ("Same-place affinity", ""),
}
PSEUDONYMISED = (
    "People and locations have pseudonyms. Names, attributes, coordinates, file names and groups of fewer "
    "than five people are left out. Dates and times are real."
)


def about(result: Result) -> dict[str, str]:
    manifest = result.manifest
    settings, cleaning = manifest["settings"], manifest["cleaning"]
    top_n, k = settings["top_n"], settings["k"]
    items = {
        "Simulated": manifest["simulated"] and "These people are made up.",
        "Pseudonymised": "pseudonyms" in manifest and PSEUDONYMISED,
        "Input": _inputs(manifest["inputs"]),
        "Tower positions": settings.get("towers"),
        "Columns chosen": ", ".join(
            f"{meaning}={name}" for meaning, name in settings.get("columns", {}).items()
        ),
        "Time zone": settings.get("tz"),
        "Times without a zone": settings.get("utc") and "UTC",
        "Locations sampled": f"top {top_n}" if top_n else "enough to cover nearly all of a person's time",
        "Feature space": settings["space"],
        "Clustering": settings["method"] + (f", K = {k}" if k else ", K chosen for each person"),
        **{
            label: settings[name] is not None and f"{settings[name]:g}{unit}"
            for name, (label, unit) in THRESHOLDS.items()
        },
        "Input rows": cleaning and f"{cleaning['rows_kept']:,} kept of {cleaning['rows_read']:,}",
        "Dropped": _counts(cleaning.get("dropped", {})),
        "Cleaned": _counts(cleaning.get("changes", {})),
        "Corrections that match no place": "; ".join(manifest["unmatched_corrections"]),
        "Analysed by": f"Mobility {manifest['mobility_version']}",
    }
    return {label: text for label, text in items.items() if text}


def _inputs(files: list[dict[str, Any]]) -> str:
    if len(files) <= MOST_FILES_NAMED and all("name" in file for file in files):
        return ", ".join(file["name"] for file in files)
    formats = Counter(file["format"] for file in files)
    return ", ".join(f"{count:,} {name} file{'s' * (count > 1)}" for name, count in formats.items())


def _counts(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{what}: {count:,}" for what, count in counts.items())
