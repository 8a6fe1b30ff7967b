"""What a notebook shows for a result."""

from collections.abc import Iterable
from html import escape

import pandas as pd

PEOPLE_SHOWN = 10
COLUMNS = ["user_id", "kind", "records", "home_confidence", "work_confidence", "note"]


def summary_html(title: str, users: pd.DataFrame, tables: Iterable[str]) -> str:
    counts = [f"{len(users):,} {'person' if len(users) == 1 else 'people'}"]
    for column, role in (("home_place", "a home"), ("work_place", "a work place")):
        if column in users:
            counts.append(f"{users[column].count():,} with {role}")
    first = users.filter(COLUMNS).head(PEOPLE_SHOWN)
    return (
        f"<p><b>{escape(title)}</b>: {', '.join(counts)}.</p>"
        f"{first.to_html(index=False, na_rep='', float_format='{:.2f}'.format, border=0)}"
        f"<p>Tables: {escape(', '.join(tables))}.</p>"
    )
