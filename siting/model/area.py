"""Which points lie in the study area."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from siting.model.arrays import Bools, Floats

if TYPE_CHECKING:
    import shapely


def inside(area: shapely.Geometry | None, lonlat: Floats) -> Bools:
    """Which points lie in the area or on its edge. With no area, all do."""
    if area is None:
        return np.ones(len(lonlat), bool)
    import shapely

    shapely.prepare(area)
    return shapely.intersects_xy(area, lonlat[:, 0], lonlat[:, 1])
