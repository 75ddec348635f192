"""Polygons as short text for a page. `Siting.unpackShapes` in static/core.js reads them."""

from typing import Any

import numpy as np
import shapely

from siting.report.map.dots import unwrap
from siting.report.map.packing import pack


def pack_shapes(shapes: Any, middle: float | None = None, decimals: int = 6) -> dict[str, Any]:
    """The rings of polygons in degrees. A shape may be None.

    Each part goes on the turn of the Earth around the longitude `middle`, if there is one.
    """
    parts, shape = shapely.get_parts(np.asarray(shapes, object), return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    if middle is not None:
        lon = shapely.bounds(parts)[:, ::2].mean(axis=1)
        corners[:, 0] += (unwrap(lon, middle) - lon)[part][ring]
    lon, lat = corners.round(decimals).T
    sizes = shapely.get_num_coordinates(rings)
    return {"lon": pack(lon), "lat": pack(lat), "sizes": pack(sizes), "shapes": pack(shape[part])}
