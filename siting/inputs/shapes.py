"""Geometry as readers hold it: coordinates while every row is a point, else shapely shapes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.model.arrays import Floats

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
    return shapely.from_wkb(chunk.to_numpy(zero_copy_only=False), on_invalid="fix")


def shallow(column: Any, collection: str | bytes) -> Any:
    """Blank the shapes with so many collections that, nested, they would overflow GEOS's stack."""
    too_many = pc.greater(pc.count_substring(column, collection), MOST_COLLECTIONS)
    return pc.if_else(too_many, None, column)


def join_geometry(parts: list[Any]) -> Any:
    if all(part.ndim == 2 for part in parts):
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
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
    points = np.where(vertices > 0, geometry, np.array(None))
    others = np.flatnonzero((shapely.get_type_id(geometry) > 0) & (vertices > 0))
    points[others] = [_inner_point(shape) for shape in geometry[others]]
    xy = np.column_stack([shapely.get_x(points), shapely.get_y(points)])
    for row in others:
        if xy[row, 0] > 180 and crosses_180(geometry[row]):
            xy[row, 0] -= 360
    return xy, int((vertices > 1).sum())


def crosses_180(shape: Any) -> bool:
    west, south, east, north = shape.bounds
    return -180 <= west < -90 and 90 < east <= 180 and max(-south, north) <= 90


def eastward(shape: Any) -> Any:
    """The shape with longitudes from 0 to 360, which makes it whole across the 180th meridian."""
    import shapely

    return shapely.transform(shape, lambda xy: xy + (xy[:, :1] < 0) * [360, 0])


def _inner_point(shape: Any) -> Any:
    """Halfway along a line; a polygon's centroid if that is inside; else a point on the shape."""
    import shapely

    if not np.isfinite(shapely.get_coordinates(shape)).all():
        return None
    if crosses_180(shape):
        shape = eastward(shape)
    if shape.geom_type.endswith(("LineString", "LinearRing")):
        return shape.interpolate(0.5, normalized=True)
    shape = shapely.make_valid(shape)
    return shape.centroid if shape.intersects(shape.centroid) else shape.point_on_surface()
