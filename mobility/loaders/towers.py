"""Tower positions from a plain table or an OpenCelliD export, joined to a trace by id."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobility.errors import MobilityError
from mobility.geo import centres, distance_m
from mobility.loaders.columns import match_towers
from mobility.loaders.files import reading
from mobility.loaders.header import RADIOS
from mobility.loaders.locations import Locations, is_dotted, to_locations, to_positions
from mobility.loaders.table import SAMPLE_ROWS, Table, by_role
from mobility.loaders.values import blank, encode, flags

SAME_SITE_M = 3000  # how far the rows for one id may lie from their centre
_OPENCELLID = ["radio", "mcc", "net", "area", "cell", "unit", "lon", "lat"]


@dataclass
class Towers:
    name: str
    keys: pa.Table  # a column for each way in which the table can be joined, the most exact first
    lat: np.ndarray
    lon: np.ndarray
    remarks: list[str] = field(default_factory=list)

    def locate(self, locations: Locations) -> tuple[np.ndarray, np.ndarray]:
        """The position of each location; NaN if it is not listed, or is listed at sites far apart."""
        wanted = _keys(locations)
        shared = [kind for kind in self.keys.column_names if kind in wanted]
        # Ids without an area can only be compared with the other side's cells.
        kind = next((kind for kind in shared if kind != "cell"), None)
        if kind == "id" and ("cell" in wanted) != ("cell" in self.keys.column_names):
            by_id, by_cell = self._find(wanted["id"], "id"), self._find(*self._cells(wanted))
            return _first_known(by_id, by_cell)
        found = self._find(wanted[kind or "id"], kind or "id")
        if kind == "id" and np.isnan(found[0]).any():  # a spreadsheet may have dropped leading zeros
            return _first_known(found, self._find(wanted["bare"], "bare"))
        return found

    def _cells(self, wanted: dict[str, pa.Array]) -> tuple[pa.Array, str]:
        return (wanted["cell"], "bare") if "cell" in wanted else (wanted["bare"], "cell")

    def _find(self, wanted: pa.Array, kind: str) -> tuple[np.ndarray, np.ndarray]:
        codes, distinct = encode(wanted)
        hits = pc.index_in(self.keys[kind], distinct, skip_nulls=True).combine_chunks()
        listed, groups = flags(hits.is_valid()), hits.drop_null().to_numpy()
        lat, lon = self.lat[listed], self.lon[listed]
        centre_lat, centre_lon = centres(groups, lat, lon, np.ones(len(groups)), len(distinct))
        alone = np.bincount(groups, minlength=len(distinct))[groups] == 1
        centre_lat[groups[alone]], centre_lon[groups[alone]] = lat[alone], lon[alone]  # to the last digit
        scattered = groups[distance_m(lat, lon, centre_lat[groups], centre_lon[groups]) > SAME_SITE_M]
        centre_lat[scattered] = centre_lon[scattered] = np.nan
        return centre_lat[codes], centre_lon[codes]


def _first_known(*positions: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    lat, lon = np.where(np.isnan(positions[0][0]), positions[1], positions[0])
    return lat, lon


def _keys(locations: Locations) -> dict[str, pa.Array]:
    ids = blank(locations.ids, locations.mangled())
    keys = {} if locations.network is None else {"network": locations.qualified()}
    keys |= {"id": ids, "bare": pc.utf8_ltrim(pc.utf8_lower(ids), "0")}
    return keys if locations.cell is None else keys | {"cell": locations.cell.cast(pa.string())}


def load_towers(table: Table, *, id_name: str | None, dotted: bool) -> Towers:
    """`id_name` and `dotted` describe the trace's ids, which help to recognise the table's."""
    with reading(table.name):
        sample = table.head(SAMPLE_ROWS)
        roles = _headerless_opencellid(sample) or match_towers(table.name, sample, id_name)
        if "location_id" in roles and "cell" in roles and id_name is None:
            del roles["location_id"]
        if "location_id" in roles:
            dotted = dotted or is_dotted(sample[roles["location_id"]].combine_chunks())
        keys, positions, unusable = [], [], []
        for batch in table.batches(list(dict.fromkeys(roles.values()))):
            columns = by_role(batch.values, roles)
            locations, found = (
                to_locations(columns, dotted=dotted and "cell" not in roles),
                to_positions(columns),
            )
            assert locations and found
            usable = ~np.isnan(found[0]) & flags(locations.ids.is_valid())[locations.codes]
            keys.append(pa.table(_keys(locations)).take(locations.codes[usable]))
            positions.append(np.stack(found[:2])[:, usable])
            unusable += batch.broken + [batch.numbers[row] for row in np.flatnonzero(~usable).tolist()]
    if not sum(map(len, keys)):
        raise MobilityError(f"{table.name} gives no tower a valid latitude and longitude.")
    towers = Towers(table.name, pa.concat_tables(keys), *np.concatenate(positions, axis=1))
    if unusable:
        towers.remarks.append(
            f"{table.name}, {table.unit} {min(unusable)}: no id or position ({len(unusable):,} in all)."
        )
    return towers


def _headerless_opencellid(sample: pa.Table) -> dict[str, str] | None:
    if sample.num_columns != 14 or not RADIOS.issuperset(sample[0].to_pylist()):
        return None
    names = dict(zip(_OPENCELLID, sample.column_names, strict=False))
    return {"mnc": names["net"]} | {role: names[role] for role in ("mcc", "area", "cell", "lat", "lon")}
