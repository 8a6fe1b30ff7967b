"""The folder of `mobility aggregate`. Everything in it may be published."""

import json
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from uuid import uuid4

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from mobility.aggregates import Counts
from mobility.common.ledger import NAMED
from mobility.common.table_files import write_table
from mobility.figures import zones as figures
from mobility.figures.svg import to_svg
from mobility.figures.theme import Figure
from mobility.reports.folder import write_files
from mobility.reports.methods import counts_methods, roughly
from mobility.reports.pages import _templates

MOST_ZONES_LISTED = 200


def write_counts(counts: Counts, out: str | PathLike[str]) -> list[Path]:
    """Write what `aggregate` gave into the folder `out`: a page, tables, figures and the methods."""
    drawn = {
        "residents": figures.choropleth.as_dict(counts, "residents"),
        "workers": figures.choropleth.as_dict(counts, "workers"),
        **({} if counts.outlines is None else {"flows": figures.flows.as_dict(counts)}),
        "matrix": figures.matrix.as_dict(counts),
    }
    methods = counts_methods(counts)
    texts = {"index.html": _page(counts, drawn, methods)}
    if counts.outlines is not None:
        texts["zones.geojson"] = _geojson(counts)
    texts |= {f"{name}.svg": to_svg(figure) for name, figure in drawn.items()} | {"methods.txt": methods}

    files: dict[str, Callable[[Path], object]] = {
        name: partial(Path.write_text, data=text + "\n", encoding="utf-8") for name, text in texts.items()
    }
    for name in ("zones", "commuting", "monthly", "moves"):
        if (table := getattr(counts, name)) is not None:
            files[f"{name}.csv"] = partial(write_table, table)
    # Nothing of ours may stay beside these files: not tables of people, nor earlier counts to subtract.
    return write_files(
        Path(out), files, pseudonyms=NAMED, progress=lambda *_: None, people="counts", run=uuid4().hex
    )


def _geojson(counts: Counts) -> str:
    from shapely import normalize, reverse, to_geojson

    assert counts.outlines is not None
    rows = counts.zones.set_index("zone", drop=False).loc[counts.outlines.index]
    properties = json.loads(rows.assign(name=rows["zone"]).to_json(orient="records"))
    shapes = to_geojson(reverse(normalize(counts.outlines.to_numpy())))  # anticlockwise, as GeoJSON asks
    features = [
        {"type": "Feature", "properties": each, "geometry": json.loads(shape)}
        for each, shape in zip(properties, shapes, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)


def _page(counts: Counts, drawn: dict[str, Figure], methods: str) -> str:
    shown = counts.zones.dropna(subset=["residents", "workers"], how="all")
    shown = shown.sort_values(["residents", "workers"], ascending=False, kind="stable")
    manifest = counts.batches.manifest
    return (
        _templates()
        .get_template("counts.html")
        .render(
            counts=counts,
            figures=drawn,
            roughly=partial(roughly, step=counts.min_count),
            zones=shown[:MOST_ZONES_LISTED].astype(object).where(shown.notna(), None).to_dict("records"),
            more_zones=len(counts.zones) - len(shown[:MOST_ZONES_LISTED]),
            manifest={"simulated": bool(manifest and manifest["simulated"])},
            about={"Methods": methods},
            plotly=Markup(get_plotlyjs()),
        )
    )
