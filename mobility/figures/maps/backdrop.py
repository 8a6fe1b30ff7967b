"""The user's zones behind a geographic map. Positions are kilometres east + i × north of an origin."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mobility.common.geometry import project, unproject
from mobility.figures.theme import COLOURS

if TYPE_CHECKING:
    from geopandas import GeoSeries

MOST_ZONES, MOST_NAMES = 300, 20
STEPS_ACROSS = 1000  # outlines are simplified to this many steps across the first view
LINE = {"color": COLOURS["other"], "width": 0.8}
FONT = {"color": COLOURS["muted"], "size": 11, "style": "italic"}


class Backdrop(NamedTuple):
    outlines: np.ndarray  # with NaN after each ring
    names: list[tuple[str, complex]]  # of the zones in the first view, each with a spot in it

    @classmethod
    def of(
        cls, zones: "GeoSeries | None", origin: tuple[float, float], middle: complex, half: complex
    ) -> "Backdrop":
        """`zones` are in degrees, by name. Those nearest to the view from `middle` ± `half` are taken."""
        if zones is None or zones.empty:
            return cls(np.empty(0, complex), [])
        import shapely

        (south, north), (west, east) = unproject(origin, 1000 * (middle + np.array([-half, half])))
        view, shapes = shapely.box(west, south, east, north), zones.to_numpy()
        nearest = np.argsort(shapely.distance(shapely.envelope(shapes), view.centroid))[:MOST_ZONES]
        shapes = shapely.simplify(shapes[nearest], (north - south) / STEPS_ACROSS)
        corners, ring = shapely.get_coordinates(
            shapely.get_rings(shapely.get_parts(shapes)), return_index=True
        )
        ends = np.flatnonzero(np.diff(ring, append=-1)) + 1
        outlines = np.insert(project(origin, *corners.T[::-1]) / 1000, ends, complex(np.nan, np.nan))

        visible = shapely.intersection(shapely.make_valid(shapes), view)
        seen = np.flatnonzero(shapely.area(visible) > view.area / (4 * MOST_NAMES))[:MOST_NAMES]
        spots = project(origin, *shapely.get_coordinates(shapely.point_on_surface(visible[seen])).T[::-1])
        names = zip(zones.index[nearest[seen]], (spots / 1000).tolist(), strict=True)
        return cls(outlines, [(name, spot) for name, spot in names if name])

    def traces(self, **coordinates: list[float]) -> list[dict[str, Any]]:
        """In kilometres, unless other `coordinates` are given for the outlines."""
        km = {"x": self.outlines.real.round(4).tolist(), "y": self.outlines.imag.round(4).tolist()}
        style = {"mode": "lines", "name": "Zones", "line": LINE, "hoverinfo": "skip"}
        return [(coordinates or km) | style] * bool(len(self.outlines))
