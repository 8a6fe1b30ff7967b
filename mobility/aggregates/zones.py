"""Zones, and which one each place lies in: from polygons, from H3 cells, or from a table of locations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from mobility.common.errors import MobilityError
from mobility.loaders.columns.matching import same_name
from mobility.loaders.files import reading

if TYPE_CHECKING:
    from geopandas import GeoSeries

OUTSIDE, NO_POSITION = "(outside)", "(no position)"
DEGREES = "EPSG:4326"
POLYGON_FILES = (".geojson", ".json", ".gpkg", ".shp", ".zip")
FINEST_H3 = 15


class Zones(Protocol):
    """As text, they describe themselves for a methods paragraph."""

    @property
    def names(self) -> list[str]:
        """Those that the user listed, which a table can name without showing that anyone is there."""

    @property
    def notes(self) -> list[str]: ...

    def of(self, places: pd.DataFrame, members: pd.DataFrame | None) -> np.ndarray:
        """The name of each place's zone."""

    def outlines(self, names: Sequence[str]) -> "GeoSeries | None":
        """In degrees, by name."""


def open_zones(zones: Any, *, name: str | None, layer: str | None, crs: str | None) -> Zones:
    if isinstance(zones, str) and zones.lower().startswith("h3:"):
        return Hexagons.named(zones)
    if hasattr(zones, "geometry") and hasattr(zones, "crs"):
        return Polygons.from_frame(zones, "The table of zones", name, crs)
    if not isinstance(zones, pd.DataFrame):
        zones = Path(zones)
        if not zones.is_file():
            raise MobilityError(
                f"There is no file {zones}. Zones are a polygon file, a table of locations, or h3:N."
            )
        if zones.suffix.lower() in POLYGON_FILES:
            return Polygons.from_frame(_read_layer(zones, layer), zones.name, name, crs)
        if zones.suffix.lower() == ".parquet" and b"geo" in _parquet_metadata(zones):
            from geopandas import read_parquet

            return Polygons.from_frame(read_parquet(zones), zones.name, name, crs)
    from mobility.aggregates.location_zones import LocationZones

    return LocationZones.read(zones, name)


@dataclass(frozen=True)
class Hexagons:
    resolution: int
    names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def named(cls, text: str) -> "Hexagons":
        if not re.fullmatch(r"[0-9]{1,2}", text[3:]) or int(text[3:]) > FINEST_H3:
            raise MobilityError(
                f"H3 cells go from h3:0 to h3:{FINEST_H3}, not {text!r}. Those of h3:7 are 2.5 km wide."
            )
        return cls(int(text[3:]))

    def __str__(self) -> str:
        return f"H3 cells of resolution {self.resolution}"

    def of(self, places: pd.DataFrame, members: pd.DataFrame | None) -> np.ndarray:
        from h3 import latlng_to_cell

        codes, spots = pd.factorize(places["lat"].to_numpy() + 1j * places["lon"].to_numpy())
        cells = [latlng_to_cell(spot.real, spot.imag, self.resolution) for spot in spots.tolist()]
        return np.array([*cells, NO_POSITION], object)[codes]

    def outlines(self, names: Sequence[str]) -> "GeoSeries":
        from geopandas import GeoSeries
        from h3 import cell_to_boundary
        from shapely import Polygon

        def hexagon(cell: str) -> Polygon:
            lat, lon = np.array(cell_to_boundary(cell)).T
            return Polygon(np.column_stack([np.unwrap(lon, period=360), lat]))

        cells = [name for name in names if name != NO_POSITION]
        return GeoSeries([hexagon(cell) for cell in cells], pd.Index(cells, dtype="str"), DEGREES)


@dataclass(frozen=True)
class Polygons:
    shapes: "GeoSeries"  # by name, in the file's own coordinates
    notes: list[str]

    @classmethod
    def from_frame(cls, frame: Any, file: str, name: str | None, crs: str | None) -> "Polygons":
        from mobility.loaders.projected import check_crs

        is_polygon = frame.geom_type.isin(["Polygon", "MultiPolygon"]) & ~frame.is_empty
        if not is_polygon.any():
            held = ", ".join(frame.geom_type.dropna().unique()) or "no shapes"
            raise MobilityError(f"{file} has no polygons: it holds {held}. Zones must be areas.")
        left_out = (~is_polygon).sum()
        notes = [f"{file}: {left_out:,} features are not polygons, and are left out."] * bool(left_out)
        frame = frame[is_polygon]
        shapes = frame.geometry.set_axis(_names(frame.drop(columns=frame.geometry.name), file, name))
        shapes = shapes.set_crs(check_crs(crs) if crs else shapes.crs or DEGREES, allow_override=True)
        if shapes.crs.is_geographic and (abs(shapes.total_bounds) > [360, 90, 360, 90]).any():
            raise MobilityError(
                f"The coordinates in {file} are not degrees, and it does not say what they are. "
                "Give its system with --crs, as in --crs EPSG:27700."
            )
        shapes = shapes.force_2d()
        if (crossed := ~shapes.is_valid).any():
            shapes[crossed] = (
                shapes[crossed].make_valid().buffer(0)
            )  # which drops the lines that are left over
        return cls(shapes, notes)

    def __str__(self) -> str:
        return f"{len(self.shapes):,} zones given as polygons"

    @property
    def names(self) -> list[str]:
        return [*self.shapes.index, OUTSIDE]

    def of(self, places: pd.DataFrame, members: pd.DataFrame | None) -> np.ndarray:
        """Where zones overlap or touch, the smallest has the place."""
        import shapely
        from pyproj import Transformer

        to_zones = Transformer.from_crs(DEGREES, self.shapes.crs, always_xy=True)
        points = shapely.points(*to_zones.transform(places["lon"].to_numpy(), places["lat"].to_numpy()))
        # Searching the points prepares each polygon once. They are copied, since threads cannot share that.
        shapes = shapely.from_wkb(shapely.to_wkb(self.shapes.to_numpy()))
        located = places["lat"].notna().to_numpy()
        zone, place = shapely.STRtree(np.where(located, points, None)).query(shapes, "intersects")
        order = np.lexsort((zone, shapely.area(shapes)[zone]))[::-1]
        names = np.where(located, OUTSIDE, NO_POSITION).astype(object)
        names[place[order]] = self.shapes.index.to_numpy()[zone[order]]
        return names

    def outlines(self, names: Sequence[str]) -> "GeoSeries":
        return self.shapes.to_crs(DEGREES)


def _parquet_metadata(path: Path) -> dict[bytes, bytes]:
    from pyarrow import parquet

    with reading(path.name):
        return parquet.read_schema(path).metadata or {}


def _read_layer(path: Path, layer: str | None) -> Any:
    import pyogrio
    from geopandas import GeoDataFrame
    from pyogrio.errors import DataLayerError, DataSourceError
    from shapely.errors import ShapelyError

    try:
        layers = dict(pyogrio.list_layers(path.resolve()).tolist())
        areas = [name for name, kind in layers.items() if kind and not re.search("Point|Line", kind)]
        if (layer is None and len(areas) > 1) or (layer is not None and layer not in layers):
            raise MobilityError(f"Choose a layer of {path.name} with --layer: {', '.join(layers)}.")
        frame = pyogrio.read_dataframe(path.resolve(), layer=layer or (areas or [0])[0])
    except UnicodeDecodeError:
        raise MobilityError(f"The names in {path.name} are not in UTF-8. Save it in that encoding.") from None
    except (DataSourceError, DataLayerError, ShapelyError) as error:
        cause = str(error).partition(";")[0]  # the rest is advice for programmers
        cause = "Keep its .shx and .dbf files beside it" if path.suffix.lower() == ".shp" else cause
        raise MobilityError(
            f"{path.name} cannot be read as GeoJSON, a GeoPackage or a shapefile. {cause.rstrip('.')}."
        ) from None
    return frame if isinstance(frame, GeoDataFrame) else GeoDataFrame(geometry=[])


def name_column(columns: Sequence[str], file: str, chosen: str | None, usual: Sequence[str]) -> str:
    for wanted in [chosen] if chosen else usual:
        if column := same_name(wanted, list(columns)):
            return column
    raise MobilityError(
        f"{file} has no column {chosen or usual[0]!r} to name the zones by. "
        f"Choose one with --zone-name: {', '.join(columns) or 'it has none'}."
    )


def as_names(values: pd.Series) -> pd.Series:
    text = values.convert_dtypes().astype("str").str.strip()
    return text.where(text != "")


def _names(properties: pd.DataFrame, file: str, chosen: str | None) -> pd.Index:
    column = name_column(list(properties), file, chosen, ("name", "zone"))
    names = as_names(properties[column])
    if names.isna().any():
        raise MobilityError(f"In {file}, {names.isna().sum():,} of {len(names):,} zones have no {column!r}.")
    if names.duplicated().any():
        unique = [str(each) for each in properties if properties[each].astype("str").is_unique]
        raise MobilityError(
            f"{file} has duplicate zone names, such as {names[names.duplicated()].iloc[0]!r}. "
            + (
                f"Name them by another column with --zone-name: {', '.join(unique)}."
                if unique
                else "Rename them."
            )
        )
    return pd.Index(names, name="zone")
