from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def correct(
    result: Annotated[Path, Argument(metavar="DIR", help="A result folder, as written by etl.")],
    known: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="A table with user_id; role, name or both; and location_id, lat and lon, or place_id.",
        ),
    ],
    within_m: Annotated[
        float | None,
        Option(
            metavar="METRES",
            help="How far a position may lie from its place. By default 250, and 2000 for towers.",
        ),
    ] = None,
) -> None:
    """Set roles and names from a table of places that you know."""
    from mobility.corrections.known_places import correct_from

    done = correct_from(result, known, within_m=within_m)
    for note in done.notes:
        print(f"Note: {note}")
    print(f"Applied {done.applied:,} of {done.rows:,} rows. The dashboard, reports and tables now show them.")
