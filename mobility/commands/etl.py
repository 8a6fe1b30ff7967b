from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mobility.clustering.names import ETL_METHODS
from mobility.commands.console import progress_bar, shell_word, writing
from mobility.errors import MobilityError
from mobility.settings import SPACES

if TYPE_CHECKING:
    from mobility.store import Result

MOST_FILES_LISTED = 3
INPUT, METHOD, SCALE = "Input", "Method", "Scale"


def etl(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Files or folders of traces.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The result folder: new, empty, or an earlier result.")
    ],
    tz: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="Time zone, such as Europe/Paris.", rich_help_panel=INPUT),
    ] = None,
    towers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of tower positions.", rich_help_panel=INPUT)
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="Which column is which, such as user_id=imsi. Repeatable.",
            rich_help_panel=INPUT,
        ),
    ] = None,
    top_n: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Locations to cluster per person. By default, enough to cover nearly all of their time.",
            rich_help_panel=METHOD,
        ),
    ] = None,
    k: Annotated[
        int | None,
        typer.Option(
            "--k",
            metavar="N",
            help="Clusters per person. By default, chosen for each.",
            rich_help_panel=METHOD,
        ),
    ] = None,
    space: Annotated[
        str, typer.Option(metavar="NAME", help=f"Feature space: {', '.join(SPACES)}.", rich_help_panel=METHOD)
    ] = "auto",
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME", help=f"Clustering method: {', '.join(ETL_METHODS)}.", rich_help_panel=METHOD
        ),
    ] = "kmeans",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.", rich_help_panel=SCALE)
    ] = None,
    batch_rows: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Rows per batch. Fewer need less memory.", rich_help_panel=SCALE
        ),
    ] = None,
) -> None:
    """Read traces, find each person's places, home and work, and write a result folder."""
    columns = dict(map(_role_and_name, column or []))
    with writing(out), progress_bar() as progress:
        from mobility import pipeline

        result = pipeline.etl(
            inputs,
            out,
            tz=tz,
            towers=towers,
            columns=columns,
            top_n=top_n,
            k=k,
            space=space,
            method=method,
            scheduler=scheduler,
            batch_rows=batch_rows,
            progress=progress,
        )
    print_summary(result)
    print(f"\nNext: mobility dashboard {shell_word(out)}")


def print_summary(result: "Result") -> None:
    manifest = result.manifest
    files, cleaning, people = manifest["inputs"], manifest["cleaning"], manifest["people"]
    for file in files[:MOST_FILES_LISTED]:
        matched = ", ".join(f"{role}={name}" for role, name in file.get("columns", {}).items())
        _line("Read", f"{file['name']} ({file['format']})" + (f": {matched}" if matched else ""))
    if len(files) > MOST_FILES_LISTED:
        _line("", f"and {len(files) - MOST_FILES_LISTED:,} more files")
    if manifest["simulated"]:
        _line("", "These people are simulated.")
    _line("Rows", f"{cleaning['rows_kept']:,} kept of {cleaning['rows_read']:,}")
    if cleaning["dropped"]:
        _line("Dropped", ", ".join(f"{reason}: {count:,}" for reason, count in cleaning["dropped"].items()))
    if cleaning["changes"]:
        _line("Cleaned", ", ".join(f"{count:,} {change}" for change, count in cleaning["changes"].items()))
    for remark in cleaning["remarks"]:
        _line("Note", remark)
    found = "{total:,} in all, {with_home:,} with a home, {with_work:,} with a work place".format(**people)
    without = people["total"] - people["with_records"]
    _line("People", found + (f", {without:,} without records" if without else ""))
    if people["with_home"] < people["total"]:
        users = result.table("users", columns=["home_place", "note"])
        for reason, count in users["note"][users["home_place"].isna()].value_counts().head(1).items():
            _line("No home", f"{count:,} of {people['total'] - people['with_home']:,}: {reason}")
    if result.corrections_file.exists():
        from mobility.corrections import correction_notes

        for note in correction_notes(result):
            _line("Note", note)
    _line("Result", str(result.folder))


def _line(label: str, text: str) -> None:
    print(f"{label:9}{''.join(each if each.isprintable() else ' ' for each in text)}")


def _role_and_name(option: str) -> tuple[str, str]:
    role, equals, name = option.partition("=")
    if not equals:
        raise MobilityError(f"--column takes ROLE=NAME, such as user_id=imsi, not {option!r}.")
    return role.strip(), name
