"""From exact counts by pair of zones to the tables that may be published."""

import numpy as np
import pandas as pd

from mobility.aggregates.disclosure import choose_hidden

PAIR = ["home_zone", "work_zone"]
MOST_HIDDEN_PAIRS = 250_000  # more empty rows than this are left out


def publish(pairs: pd.DataFrame, listed: list[str], min_count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`zones` and `commuting`. In `pairs`, a null zone is no home, or no work.

    Which rows there are follows from the counts that are shown, so a row's presence gives nothing away.
    """
    found = pd.Index(pd.concat([pairs[end] for end in PAIR]).dropna().unique(), dtype="str")
    names = pd.Index(listed, dtype="str").append(found.sort_values()).unique()
    home, work = (names.get_indexer(pairs[end]) % (len(names) + 1) for end in PAIR)
    people = pairs["people"].to_numpy()
    hidden = choose_hidden(home, work, people, len(names), min_count)

    zones = pd.DataFrame({"zone": names})
    for column, end in (("residents", home), ("workers", work)):
        total = np.bincount(end, people, len(names) + 1)[:-1].astype(np.int64)
        zones[column] = pd.arrays.IntegerArray(total, getattr(hidden, column) & (min_count > 1))
    shown = pairs[~hidden.pairs].astype({"people": "Int64"})
    zones = zones[zones["zone"].isin(listed) | ~hidden.residents | ~hidden.workers].reset_index(drop=True)

    def with_room(column: str, end: str) -> pd.Series:
        """The zones whose shown pairs may not be all."""
        rest = zones[column] - shown.groupby(end)["people"].sum().reindex(zones["zone"], fill_value=0).array
        return zones["zone"][(rest > 0).fillna(True)]

    homes, works = with_room("residents", "home_zone"), with_room("workers", "work_zone")
    if min_count > 1 and len(homes) * len(works) <= MOST_HIDDEN_PAIRS:
        every_pair = pd.MultiIndex.from_product([homes, works], names=PAIR).to_frame(index=False)
        shown = shown.merge(every_pair, how="outer")
    in_order = shown.sort_values(PAIR, key=lambda end: pd.Series(names.get_indexer(end)), ignore_index=True)
    return zones, in_order


def publish_months(counts: pd.DataFrame, zones: pd.DataFrame, min_count: int) -> pd.DataFrame:
    """`counts` by month and zone, rounded to multiples of `min_count`: exact ones would show single people as
    the difference between two months. What is hidden in `zones` is hidden in every month."""
    table = ((counts + min_count // 2) // min_count * min_count).astype("Int64")
    if min_count > 1:
        table = table.mask(counts < min_count)
        for column in ("residents", "workers"):
            hidden = zones["zone"][zones[column].isna()]
            table[column] = table[column].mask(table.index.isin(hidden, level="zone"))
    return table.reset_index()
