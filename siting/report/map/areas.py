"""The ground that each site serves.

In straight lines it is all that lies nearer to the site than to any other. By road or table,
or under a capacity, only the accidents have a site, so each takes the ground nearest to it along.
Both end a little beyond the outermost accidents.
"""

from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from numpy.typing import NDArray

from siting.geometry.surfaces import Plane
from siting.model.arrays import Floats, Ints
from siting.model.deferred import with_one_blas_thread
from siting.model.quantities import EARTH_RADIUS_M
from siting.model.result import Measured
from siting.model.sphere import lonlat_of, unit_vectors
from siting.report.map.dots import Dots, dots_of
from siting.report.map.flat import GRID_DEG, Stereographic, axes_at, in_degrees
from siting.report.map.voronoi import parts_on_plane, parts_on_sphere

Areas = NDArray[np.object_]  # a shape in degrees for each site, or None where it serves no ground
Pieces = tuple[Any, Ints]  # shapes in degrees, and the site of each

MOST_SEEDS = 20_000
NUDGE_M = 0.01
LEAST_MARGIN_M = 250.0

_drawn: WeakKeyDictionary[Measured, Areas] = WeakKeyDictionary()  # for the page and the file


def service_areas(result: Measured, dots: Dots | None = None) -> Areas:
    if result not in _drawn:
        dots = dots_of(result.accidents) if dots is None else dots
        _drawn[result] = areas_from(
            result, result.sites.lonlat, dots, dots.pick(result.service.site)
        )
    return _drawn[result]


@with_one_blas_thread  # on a busy machine, threads spend ten times the work on waiting
def areas_from(result: Measured, sites: Floats, dots: Dots, served_by: Ints) -> Areas:
    """As `service_areas`, knowing no positions but those of `sites` and `dots`."""
    if not (len(sites) and len(dots)):
        return np.full(len(sites), None)
    margin_m = max(LEAST_MARGIN_M, dots.cell_m)
    if result.geometry is None or result.scenario.capacity is not None:
        pieces = _around_served(dots.lonlat, served_by, margin_m)
    elif result.geometry.crs:
        pieces = _nearest_on_plane(Plane(result.geometry.crs), sites, dots.lonlat, margin_m)
    else:
        pieces = _nearest_on_sphere(sites, dots.lonlat, margin_m)
    return _by_site(*pieces, len(sites))


def _nearest_on_sphere(sites: Floats, lonlat: Floats, margin_m: float) -> Pieces:
    points = unit_vectors(lonlat)
    axes = axes_at(points.mean(axis=0))
    local = points @ axes.T
    if local[:, 2].min() > 0.2:  # seen from the Earth's centre, great circles are straight
        margin = margin_m / EARTH_RADIUS_M / local[:, 2].min() ** 2
        outline = _outline(local[:, :2] / local[:, 2:], margin)
        grounds = [np.insert(shapely.get_coordinates(outline)[1:], 2, 1, axis=1) @ axes]
    else:  # no hemisphere holds them: share out the whole Earth, an eighth at a time
        grounds = [np.diag(signs) @ axes_at(np.ones(3)) for signs in product((1, -1), repeat=3)]
    parts = [parts_on_sphere(ground, unit_vectors(sites)) for ground in grounds]
    shapes = [in_degrees(corners, site, lonlat_of) for corners, site in parts]
    return np.concatenate(shapes), np.concatenate([np.unique(site) for _, site in parts])


def _nearest_on_plane(plane: Plane, sites: Floats, lonlat: Floats, margin_m: float) -> Pieces:
    ground = shapely.get_coordinates(_outline(plane.embed(lonlat)[:, :2], margin_m))[1:]
    corners, site = parts_on_plane(ground, plane.embed(sites)[:, :2])
    return in_degrees(corners, site, plane.lonlat), np.unique(site)


def _around_served(lonlat: Floats, served_by: Ints, margin_m: float) -> Pieces:
    view = Stereographic(unit_vectors(lonlat).mean(axis=0))
    xy = view.xy(lonlat)
    outline, seeds = _outline(xy, margin_m), _thinned(xy)
    # Positions are often snapped to a grid, and GEOS makes broken cells of four on one circle.
    nudged = xy[seeds] + np.random.default_rng(0).uniform(-NUDGE_M, NUDGE_M, (len(seeds), 2))
    cells = shapely.get_parts(
        shapely.voronoi_polygons(shapely.linestrings(nudged), extend_to=outline, ordered=True)
        if len(seeds) > 1
        else outline
    )
    sites, groups = _grouped(cells, served_by[seeds])
    grounds = np.array([shapely.coverage_union_all(group) for group in groups], object)
    parts, ground = _polygons(shapely.intersection(grounds, outline))
    rings, part = shapely.get_rings(parts, return_index=True)
    shapes = view.enclosed(rings)
    is_shell = np.diff(part, prepend=-1) > 0
    shells = shapes[is_shell]
    for row, holes in zip(*_grouped(shapes[~is_shell], part[~is_shell]), strict=True):
        shells[row] -= shapely.union_all(holes)
    return shells, sites[ground]


def _thinned(xy: Floats) -> Ints:
    """The rows of one point for each square of the finest grid that leaves few enough."""
    grain_m = 0.1
    while True:
        rows = np.unique(np.rint(xy / grain_m) @ [1, 1j], return_index=True)[1]
        if len(rows) <= MOST_SEEDS:
            return rows
        grain_m = max(1.5 * grain_m, float(np.ptp(xy)) / 2000)


def _outline(xy: Floats, least_margin: float) -> shapely.Polygon:
    """The convex hull, with a margin."""
    hull = shapely.convex_hull(shapely.linestrings(np.concatenate([xy, xy[:1]])))
    return hull.buffer(max(1.1 * least_margin, hull.length / 200), quad_segs=3)


def _grouped(shapes: Any, owner: Ints) -> tuple[Ints, list[Any]]:
    """The owners that have shapes, and those of each. Shapes of owner -1 are left out."""
    order = np.argsort(owner, kind="stable")[np.count_nonzero(owner < 0) :]
    owners, starts = np.unique(owner[order], return_index=True)
    return owners, np.split(shapes[order], starts)[1:]


def _polygons(shapes: Any) -> tuple[Any, Ints]:
    """Their parts that have an area, and the shape of each."""
    parts, row = shapely.get_parts(shapes, return_index=True)
    return parts[shapely.area(parts) > 0], row[shapely.area(parts) > 0]


def _by_site(pieces: Any, site: Ints, site_count: int) -> Areas:
    parts, piece = _polygons(pieces)
    shapes = np.full(site_count, None)
    for row, own in zip(*_grouped(parts, site[piece]), strict=True):
        shapes[row] = own[0] if len(own) == 1 else shapely.union_all(own, grid_size=GRID_DEG)
    shapes = shapely.orient_polygons(shapely.set_precision(shapes, GRID_DEG))
    shapes[~(shapely.area(shapes) > 0)] = None
    return shapes
