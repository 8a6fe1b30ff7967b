"""A simulation's tables, and how they are saved."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from mobility.common.errors import MobilityError
from mobility.common.files import replacing
from mobility.common.table_files import check_output
from mobility.simulation.mat import write_mat

FORMATS = (".mat", ".csv", ".parquet")


@dataclass(frozen=True)
class Simulation:
    """Made-up records and what really happened. docs/simulation.md lists the columns."""

    records: pd.DataFrame
    truth: pd.DataFrame
    visits: pd.DataFrame
    people: pd.DataFrame
    power: pd.DataFrame

    def save(self, path: str | Path) -> Path:
        """Write the records as .mat, .csv or .parquet, and return the path of the truth beside them."""
        return save([self], path)


def join(slices: list[Simulation]) -> Simulation:
    tables = ([getattr(part, table.name) for part in slices] for table in fields(Simulation))
    return Simulation(*(pd.concat(parts, ignore_index=True) for parts in tables))


def save(slices: Iterable[Simulation], path: str | Path) -> Path:
    """`Simulation.save` for slices of people. A table is written one slice at a time."""
    path = Path(path)
    check_output(path, suffixes=FORMATS)
    truth_path = path.with_suffix(".truth.csv")
    if (path.exists() or truth_path.exists()) and not _is_simulated_truth(truth_path):
        taken = path if path.exists() else truth_path
        raise MobilityError(f"{taken} exists and is not from an earlier simulation. Choose another name.")
    with replacing(path) as draft, replacing(truth_path) as truth_draft:
        if draft.suffix == ".mat":
            whole = join(list(slices))
            write_mat(draft, **vars(whole))
            _write_tables([[whole.truth]], [truth_draft])
        else:
            _write_tables(([part.records, part.truth] for part in slices), [draft, truth_draft])
    return truth_path


def _is_simulated_truth(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline().endswith(b'"lat","lon","first_seen","last_seen"\n')


def _write_tables(slices: Iterable[list[pd.DataFrame]], paths: list[Path]) -> None:
    """Append each slice's frames to the files, the first to the first and so on."""
    with ExitStack() as stack:
        writers = {}
        for frames in slices:
            for path, frame in zip(paths, frames, strict=True):
                table = pa.table(frame).replace_schema_metadata({b"simulated": b"true"})
                if path not in writers:
                    is_csv = path.suffix == ".csv"
                    writer = pyarrow.csv.CSVWriter if is_csv else pyarrow.parquet.ParquetWriter
                    writers[path] = stack.enter_context(writer(path, table.schema))
                writers[path].write_table(table)
