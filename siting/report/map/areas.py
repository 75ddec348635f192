"""The ground that each site serves.

In straight lines it is all that lies nearer to the site than to any other. By road or table,
or under a capacity, only the accidents have a site, so each takes the ground nearest to it along.
Both end a little beyond the outermost accidents.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from math import dist, hypot
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import shapely

from siting.model.arrays import Floats, Ints
from siting.model.quantities import EARTH_RADIUS_M
from siting.model.result import Result
from siting.report.map.dots import Dots, dots_of
from siting.report.map.flat import (
    Projection,
    Stereographic,
    axes_at,
    in_degrees,
    lonlat_of,
    unit_vectors,
)

Area = dict[str, Any] | None  # a GeoJSON geometry
Corners = list[list[float]]

MOST_SEEDS = 20_000
LEAST_MARGIN_M = 250.0

_drawn: WeakKeyDictionary[Result, list[Area]] = WeakKeyDictionary()  # for the page and the file


def service_areas(result: Result, dots: Dots | None = None) -> list[Area]:
    """A GeoJSON geometry for each site, or None where it serves no ground."""
    if result not in _drawn:
        dots = dots_of(result, public=False) if dots is None else dots
        _drawn[result] = areas_from(
            result, result.sites.lonlat, dots, dots.pick(result.service.site)
        )
    return _drawn[result]


def areas_from(result: Result, sites: Floats, dots: Dots, served_by: Ints) -> list[Area]:
    """The same, knowing no positions but those of `sites` and `dots`."""
    if not (len(sites) and len(dots)):
        return [None] * len(sites)
    margin_m = max(LEAST_MARGIN_M, dots.cell_m)
    if result.geometry is None or result.scenario.capacity is not None:
        shapes = _around_served(dots.lonlat, served_by, len(sites), margin_m)
    elif result.geometry.crs:
        shapes = _nearest_on_plane(Projection(result.geometry.crs), sites, dots.lonlat, margin_m)
    else:
        shapes = _nearest_on_sphere(sites, dots.lonlat, margin_m)
    return [_geojson(pieces) for pieces in shapes]


def _nearest_on_sphere(sites: Floats, lonlat: Floats, margin_m: float) -> Iterator[list[Any]]:
    points = unit_vectors(lonlat)
    axes = axes_at(points.mean(axis=0))
    local = points @ axes.T
    if local[:, 2].min() > 0.2:  # seen from the Earth's centre, great circles are straight
        margin = margin_m / EARTH_RADIUS_M / local[:, 2].min() ** 2
        outline = _outline(local[:, :2] / local[:, 2:], margin)
        grounds = [np.insert(shapely.get_coordinates(outline)[1:], 2, 1, axis=1) @ axes]
    else:  # no hemisphere holds them: share out the whole Earth, an eighth at a time
        grounds = [np.diag(signs) @ axes_at(np.ones(3)) for signs in product((1, -1), repeat=3)]
    centres = unit_vectors(sites)
    for site in range(len(sites)):
        rings = [_nearest_part(ground.tolist(), centres, site) for ground in grounds]
        yield [in_degrees(np.array(ring + ring[:1]), lonlat_of) for ring in rings if ring]


def _nearest_on_plane(
    plane: Projection, sites: Floats, lonlat: Floats, margin_m: float
) -> Iterator[list[Any]]:
    ground = shapely.get_coordinates(_outline(plane.xy(lonlat), margin_m))[1:].tolist()
    centres = plane.xy(sites)
    for site in range(len(sites)):
        ring = _nearest_part(ground, centres, site)
        yield [in_degrees(np.array(ring + ring[:1]), plane.lonlat)] if ring else []


def _nearest_part(corners: Corners, sites: Floats, site: int) -> Corners:
    """The part of a convex polygon that is nearest to `site`: on a plane, or on the unit sphere."""
    own = sites[site].tolist()
    gaps = np.linalg.norm(sites - own, axis=1)
    if (gaps[:site] == 0).any():  # ties go to the lower-numbered site
        return []
    for other in gaps.argsort()[np.count_nonzero(gaps == 0) :]:
        if len(own) == 3:
            corners = [[x / hypot(*corner) for x in corner] for corner in corners]
        ours = [dist(corner, own) for corner in corners]
        # No farther site can take any of it.
        if gaps[other] > 2 * max(ours):
            break
        rival = sites[other].tolist()
        leads = [
            dist(corner, rival) ** 2 - gap**2 for corner, gap in zip(corners, ours, strict=True)
        ]
        corners = _clip(corners, leads)
        if len(corners) < 3:
            return []
    return corners


def _clip(corners: Corners, heights: list[float]) -> Corners:
    """What is left where a height, which varies linearly along each edge, is not negative."""
    kept = []
    for at, (corner, height) in enumerate(zip(corners, heights, strict=True)):
        last, last_height = corners[at - 1], heights[at - 1]
        if height * last_height < 0:
            along = last_height / (last_height - height)
            kept.append([a + along * (b - a) for a, b in zip(last, corner, strict=True)])
        if height >= 0:
            kept.append(corner)
    return kept


def _around_served(
    lonlat: Floats, served_by: Ints, site_count: int, margin_m: float
) -> Iterator[list[Any]]:
    view = Stereographic(unit_vectors(lonlat).mean(axis=0))
    xy = view.xy(lonlat)
    outline, seeds = _outline(xy, margin_m), _thinned(xy)
    cells = shapely.get_parts(
        shapely.voronoi_polygons(shapely.multipoints(xy[seeds]), extend_to=outline, ordered=True)
        if len(seeds) > 1
        else outline
    )
    to_degrees = partial(_polygon_in_degrees, view=view)
    for site in range(site_count):
        ground = shapely.union_all(shapely.make_valid(cells[served_by[seeds] == site])) & outline
        yield [to_degrees(part) for part in shapely.get_parts(ground) if part.area]


def _thinned(xy: Floats) -> Ints:
    """The rows of one point for each square of the finest grid that leaves few enough."""
    grain_m = 0.1
    while True:
        rows = np.unique(np.rint(xy / grain_m) @ [1, 1j], return_index=True)[1]
        if len(rows) <= MOST_SEEDS:
            return rows
        grain_m = max(1.5 * grain_m, float(np.ptp(xy)) / 2000)


def _polygon_in_degrees(polygon: shapely.Polygon, view: Stereographic) -> shapely.Geometry:
    rings = map(shapely.get_coordinates, shapely.get_rings(polygon))
    shell, *holes = (in_degrees(ring, view.lonlat) for ring in rings)
    return shell - shapely.union_all(holes) if holes else shell


def _outline(xy: Floats, least_margin: float) -> shapely.Polygon:
    """The convex hull, with a margin."""
    hull = shapely.convex_hull(shapely.linestrings(np.concatenate([xy, xy[:1]])))
    return hull.buffer(max(1.1 * least_margin, hull.length / 200), quad_segs=3)


def _geojson(pieces: list[shapely.Geometry]) -> Area:
    parts = shapely.get_parts(shapely.get_parts(pieces or [None]))
    shape = shapely.union_all(parts[shapely.area(parts) > 0], grid_size=1e-7)
    if not shape.area:
        return None
    polygons = [
        [shapely.get_coordinates(ring).round(7).tolist() for ring in shapely.get_rings(part)]
        for part in shapely.get_parts(shapely.orient_polygons(shape))
        if part.area
    ]
    if len(polygons) == 1:
        return {"type": "Polygon", "coordinates": polygons[0]}
    return {"type": "MultiPolygon", "coordinates": polygons}
