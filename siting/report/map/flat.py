"""Flat views of the Earth to draw shapes in, and the way back to GeoJSON."""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.affinity import translate

from siting.model.arrays import Floats, Ints
from siting.model.quantities import EARTH_RADIUS_M
from siting.model.sphere import lonlat_of, unit_vectors
from siting.report.map.voronoi import previous

STEP_DEG = 0.25  # edges this short stray from the great circle by some metres at most
MOST_HALVINGS = 20
GRID_DEG = 1e-7
WORLD = shapely.box(-180, -90, 180, 90)
POLES = np.array([[0.0, 90.0], [0.0, -90.0]])


def axes_at(middle: Floats) -> Floats:
    """Three unit vectors at right angles, right-handed, the last of them along `middle`."""
    up = middle / np.linalg.norm(middle) if middle.any() else np.array([1.0, 0, 0])
    across = np.cross(np.eye(3)[np.abs(up).argmin()], up)
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(up, across), up])


class Stereographic:
    """Keeps shapes, and shows all the Earth but the point opposite `middle`. In metres there."""

    def __init__(self, middle: Floats) -> None:
        self._axes = axes_at(middle)

    def xy(self, lonlat: Floats) -> Floats:
        local = unit_vectors(lonlat) @ self._axes.T
        return 2 * EARTH_RADIUS_M * local[:, :2] / np.maximum(1 + local[:, 2:], 1e-9)

    def lonlat(self, xy: Floats) -> Floats:
        half = xy / (2 * EARTH_RADIUS_M)
        return lonlat_of(np.column_stack([2 * half, 1 - (half**2).sum(axis=1)]) @ self._axes)

    def enclosed(self, rings: Any) -> NDArray[np.object_]:
        """The ground inside each ring, in degrees."""
        corners, ring = shapely.get_coordinates(rings, return_index=True)
        shapes, flat = in_degrees(corners, ring, self.lonlat), shapely.polygons(rings)
        vast = shapely.area(flat) > EARTH_RADIUS_M**2  # in degrees, its outside can look inside
        for pole in POLES:
            holds = vast & shapely.contains_xy(flat, *self.xy(pole[None])[0])
            inside_out = holds & ~shapely.intersects_xy(shapes, *pole)
            shapes[inside_out] = shapely.difference(WORLD, shapes[inside_out])
        return shapes


def in_degrees(
    corners: Floats, ring: Ints, to_lonlat: Callable[[Floats], Floats]
) -> NDArray[np.object_]:
    """Rings with straight edges as shapes in degrees, cut at the 180th meridian.

    `ring` gives each corner's ring, in rising order.
    """
    for _ in range(MOST_HALVINGS):  # edges that pass near a pole need the most
        lonlat, last = to_lonlat(corners), previous(ring)
        steps = np.abs((lonlat - lonlat[last] + 180) % 360 - 180)
        if not len(long := np.flatnonzero(steps.max(axis=1) > STEP_DEG)):
            break
        corners = np.insert(corners, long, (corners[long] + corners[last[long]]) / 2, axis=0)
        ring = np.insert(ring, long, ring[long])
    lonlat, ring = to_lonlat(corners), np.unique(ring, return_inverse=True)[1]
    shapes = shapely.polygons(shapely.linearrings(lonlat, indices=ring))
    for row in np.unique(ring[np.abs(lonlat[:, 0] - lonlat[previous(ring), 0]) > 180]):
        shapes[row] = _cut_at_180(shapely.get_coordinates(shapes[row]))
    return _valid(shapes)


def _cut_at_180(closed_ring: Floats) -> shapely.Geometry:
    lon, lat = closed_ring.T
    lon = lon - 360 * np.append(0, np.rint(np.diff(lon) / 360).cumsum())
    if abs(lon[-1] - lon[0]) > 180:  # it goes round a pole
        pole = np.copysign(90, (lat[1:] * np.abs(np.diff(lon))).sum())
        lon, lat = np.append(lon, lon[[-1, 0]]), np.append(lat, [pole, pole])
    shape = _valid(shapely.polygons(np.column_stack([lon, lat])))
    turns = [translate(shape, turn) for turn in (-360, 0, 360)]
    return shapely.union_all(turns, grid_size=GRID_DEG) & WORLD


def _valid(shapes: Any) -> Any:
    return shapely.make_valid(shapes, method="structure", keep_collapsed=False)
