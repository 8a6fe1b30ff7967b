"""Regroup input of any size and order into batches of whole people: an external sort by person.

Each chunk is sorted by person and spilled to disk. A batch is a range of user ids, cut from every spill.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd

from mobility.common.errors import MobilityError
from mobility.common.rows import Chunk, Rows, Source
from mobility.execution.spills import Spill, grouped_by_person, read_people, write_spill

# A batch is a share of the input, so that every core has work, within bounds that suit speed and memory.
BATCH_SHARE, FEWEST_BATCH_ROWS, MOST_BATCH_ROWS = 6, 200_000, 500_000
SPILLS_PER_GROUP = 8
MOST_REMARKS = 20


@dataclass(frozen=True)
class Loaded:
    """Some or all of the input: its rows are on disk, and only summaries are here."""

    spills: list[Spill]
    observations: int
    rows_per_day: Counter[int]
    rejected: Counter[str]
    remarks: list[str]
    side_tables: dict[str, pd.DataFrame]

    @staticmethod
    def join(parts: Sequence["Loaded"]) -> "Loaded":
        rows_per_day: Counter[int] = Counter()
        rejected: Counter[str] = Counter()
        side_tables = defaultdict(list)
        for part in parts:
            rows_per_day.update(part.rows_per_day)
            rejected.update(part.rejected)
            for name, table in part.side_tables.items():
                side_tables[name].append(table)
        return Loaded(
            spills=[spill for part in parts for spill in part.spills],
            observations=sum(part.observations for part in parts),
            rows_per_day=rows_per_day,
            rejected=rejected,
            remarks=list(dict.fromkeys(remark for part in parts for remark in part.remarks))[:MOST_REMARKS],
            side_tables={name: pd.concat(tables, ignore_index=True) for name, tables in side_tables.items()},
        )

    @property
    def columns(self) -> set[str]:
        return {name for spill in self.spills for name in spill.columns}

    def paths_with(self, column: str) -> list[list[Path]]:
        """In groups, so that what comes back from surveying them is small."""
        paths = [spill.path for spill in self.spills if column in spill.columns]
        return [paths[first : first + SPILLS_PER_GROUP] for first in range(0, len(paths), SPILLS_PER_GROUP)]

    def check_not_empty(self) -> None:
        if not self.observations:
            raise MobilityError(" ".join(["The input has no usable rows.", *self.remarks]))


@dataclass(frozen=True)
class Batch:
    """The people from `first_user` up to, but not including, `next_user`."""

    number: int
    first_user: str
    next_user: str | None
    spills: list[Path]
    listed_users: list[str]  # people whom the input names, with or without rows


def scatter(source: Source, folder: Path) -> Loaded:
    """Spill a source's rows into the folder."""
    return Loaded.join([_load(chunk, folder / f"{uuid4().hex}.arrow") for chunk in source.chunks()])


def _load(chunk: Chunk, path: Path) -> Loaded:
    rows = chunk.rows.table
    return Loaded(
        spills=[write_spill(chunk.rows, path)] if len(rows) else [],
        observations=rows["power"].null_count if "power" in rows.column_names else len(rows),
        rows_per_day=chunk.rows.per_day(),
        rejected=chunk.rejected,
        remarks=chunk.remarks,
        side_tables=chunk.side_tables,
    )


def plan_batches(loaded: Loaded, batch_rows: int | None) -> list[Batch]:
    """Cut the sorted user ids into ranges of about equal numbers of rows."""
    spills = loaded.spills
    listed_users = (
        loaded.side_tables["attributes"]["user_id"].tolist() if "attributes" in loaded.side_tables else []
    )
    markers = sorted(marker for spill in spills for marker in spill.markers)
    total = sum(rows for _, rows in markers)
    batch_rows = batch_rows or int(np.clip(total / BATCH_SHARE, FEWEST_BATCH_ROWS, MOST_BATCH_ROWS))
    starts, rows_so_far, previous = [""], 0, ""
    for user, rows in markers:
        if rows_so_far >= batch_rows and user != previous:
            starts.append(user)
            rows_so_far = 0
        rows_so_far += rows
        previous = user

    def reaches(lowest: str, highest: str, first: str, after: str | None) -> bool:
        return highest >= first and (after is None or lowest < after)

    return [
        Batch(
            number=number,
            first_user=first,
            next_user=after,
            spills=[
                spill.path for spill in spills if reaches(spill.markers[0][0], spill.last_user, first, after)
            ],
            listed_users=[user for user in listed_users if reaches(user, user, first, after)],
        )
        for number, (first, after) in enumerate(zip(starts, [*starts[1:], None], strict=True))
    ]


def gather(batch: Batch) -> Rows:
    """A batch's rows, grouped by person and otherwise in file order."""
    return grouped_by_person(
        Rows.concat([read_people(path, batch.first_user, batch.next_user) for path in batch.spills])
    )
