"""What every loader hands to the pipeline, whatever the file format."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd
import pyarrow as pa

ID = pa.dictionary(pa.int32(), pa.string())

# Only `user_id` and `time` are required, and never null. A loader leaves out what its input lacks.
# A row with no location and no `power` says "no signal".
ROW_SCHEMA = pa.schema(
    {
        "user_id": ID,
        "time": pa.timestamp("s"),  # local wall clock, unless `is_utc`; the start of a stop
        "utc_offset": pa.int32(),  # seconds east of UTC
        "is_utc": pa.bool_(),  # `time` and `end` are UTC, and still need a zone
        "end": pa.timestamp("s"),  # stops only
        "end_utc_offset": pa.int32(),
        "location_id": ID,
        "tower_index": pa.int32(),
        "area": pa.int32(),
        "cell": pa.int64(),
        "lat": pa.float64(),
        "lon": pa.float64(),
        "power": pa.bool_(),  # a line of the phone's on/off log, not an observation
    }
)


@dataclass
class Chunk:
    """Some rows of an input, in file order. One person's rows may be spread over many chunks."""

    rows: pa.Table
    rejected: Counter[str] = field(default_factory=Counter)  # input rows left out, by reason
    remarks: list[str] = field(default_factory=list)  # for the user, such as the first line rejected
    # Small tables that are stored with the result as they are, such as the subjects' attributes.
    side_tables: dict[str, pd.DataFrame] = field(default_factory=dict)


class Source(Protocol):
    """A share of the input that can be read on its own: it is pickled and sent to a worker."""

    def chunks(self) -> Iterator[Chunk]: ...


@dataclass
class Inputs:
    """The opened input: what to read, and what the manifest says about it."""

    sources: list[Source]
    files: list[dict[str, Any]]  # `name`, `format`, and `columns`, which maps each role to its column
    simulated: bool = False
