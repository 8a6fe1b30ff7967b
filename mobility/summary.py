"""The counts in the manifest. Every input row is either kept or dropped for a stated reason."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mobility.analysis import Analysis
from mobility.partition import Loaded

BatchCounts = dict[str, Counter[str]]


def count_batch(analysis: Analysis, dropped: Counter[str]) -> BatchCounts:
    answers = analysis.roles.people
    people = {
        "total": len(answers),
        "with_records": np.count_nonzero(analysis.people["records"]),
        "with_home": np.count_nonzero(answers["home"] >= 0),
        "with_work": np.count_nonzero(answers["work"] >= 0),
    }
    rows = {"kept": len(analysis.records.time)}
    return {
        "people": Counter(people),
        "rows": Counter(rows),
        "dropped": dropped,
        "changes": analysis.observed.changes,
    }


def total_counts(loaded: Loaded, batches: Sequence[BatchCounts], renumbered: pd.DataFrame) -> dict[str, Any]:
    totals: BatchCounts = {"dropped": Counter(loaded.rejected), "changes": Counter()}
    for batch in batches:
        for group, counts in batch.items():
            totals.setdefault(group, Counter()).update(counts)
    totals["changes"]["renumbered tower ids joined"] = len(renumbered)
    return {
        "people": dict(totals["people"]),
        "cleaning": {
            "rows_read": loaded.observations + loaded.rejected.total(),
            "rows_kept": totals["rows"]["kept"],
            "dropped": dict(sorted((+totals["dropped"]).items())),
            "changes": dict(sorted((+totals["changes"]).items())),
            "remarks": loaded.remarks,
        },
    }
