"""Geometry as readers hold it: coordinates while every row is a point, else shapely shapes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.model.arrays import Floats, end_to_end

MOST_COLLECTIONS = 1000
_WKB_POINT = np.dtype([("order", "u1"), ("kind", "<u4"), ("xy", "<f8", 2)])


def from_wkb(column: pa.ChunkedArray) -> Any:
    parts = [getattr(chunk, "storage", chunk) for chunk in column.chunks if len(chunk)]
    return join_geometry([_from_wkb(part) for part in parts]) if parts else np.empty((0, 2))


def _from_wkb(chunk: pa.Array) -> Any:
    filled = chunk.drop_null().cast(pa.large_binary())
    _, offsets, data = filled.buffers()
    starts = np.frombuffer(offsets, np.int64, len(filled) + 1, filled.offset * 8)
    if len(filled) and (np.diff(starts) == _WKB_POINT.itemsize).all():
        points = np.frombuffer(data, _WKB_POINT, len(filled), starts[0])
        if (points["order"] == 1).all() and (points["kind"] == 1).all():
            if not chunk.null_count:
                return points["xy"]
            xy = np.full((len(chunk), 2), np.nan)
            xy[chunk.is_valid().to_numpy(zero_copy_only=False)] = points["xy"]
            return xy
    import shapely

    chunk = shallow(chunk.cast(pa.large_binary()), b"\x07\0\0\0")
    with np.errstate(invalid="ignore"):  # shapes with NaN are counted where they are used
        return shapely.from_wkb(chunk.to_numpy(zero_copy_only=False), on_invalid="fix")


def shallow(column: Any, collection: str | bytes) -> Any:
    """Blank the shapes with so many collections that, nested, they would overflow GEOS's stack."""
    too_many = pc.greater(pc.count_substring(column, collection), MOST_COLLECTIONS)
    return pc.if_else(too_many, None, column)


def join_geometry(parts: list[Any]) -> Any:
    if all(part.ndim == 2 for part in parts):
        return end_to_end(parts)
    return np.concatenate([as_shapes(part) for part in parts])


def as_shapes(geometry: Any) -> Any:
    if geometry.ndim == 1:
        return geometry
    import shapely

    return np.where(np.isfinite(geometry).all(axis=1), shapely.points(geometry), np.array(None))


def as_points(geometry: Any) -> tuple[Floats, int]:
    """A point for each row, and how many rows were more than a point."""
    if geometry.ndim == 2:
        return geometry, 0
    import shapely

    vertices = shapely.get_num_coordinates(geometry)
    is_point = shapely.get_type_id(geometry) == shapely.GeometryType.POINT
    xy = np.full((len(geometry), 2), np.nan)
    xy[is_point & (vertices > 0)] = shapely.get_coordinates(geometry[is_point])
    if len(others := np.flatnonzero(~is_point & (vertices > 0))):
        corners, owner = shapely.get_coordinates(geometry[others], return_index=True)
        others = np.delete(others, owner[~np.isfinite(corners).all(axis=1)])
        xy[others] = _middles(geometry[others])
    return xy, int((vertices > 1).sum())


def eastward(shape: Any) -> Any:
    """The shape with longitudes from 0 to 360, which makes it whole across the 180th meridian."""
    import shapely

    return shapely.transform(shape, lambda xy: xy + (xy[:, :1] < 0) * [360, 0])


def _middles(shapes: Any) -> Floats:
    """Halfway along a line; a polygon's centroid if that is inside; else a point on the shape."""
    import shapely

    west, south, east, north = shapely.bounds(shapes).T
    across_180 = (west >= -180) & (west < -90) & (east > 90) & (east <= 180)
    across_180 &= np.maximum(-south, north) <= 90
    shapes[across_180] = eastward(shapes[across_180])
    kinds = shapely.GeometryType
    lines = kinds.LINESTRING, kinds.LINEARRING, kinds.MULTILINESTRING
    is_line = np.isin(shapely.get_type_id(shapes), lines)
    areas = shapely.make_valid(shapes[~is_line])
    centres = shapely.centroid(areas)
    outside = ~shapely.intersects(areas, centres)
    centres[outside] = shapely.point_on_surface(areas[outside])
    shapes[~is_line] = centres
    shapes[is_line] = shapely.line_interpolate_point(shapes[is_line], 0.5, normalized=True)
    x, y = shapely.get_x(shapes), shapely.get_y(shapes)
    return np.column_stack([x - 360 * (across_180 & (x > 180)), y])
