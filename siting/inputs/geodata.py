"""Any file of shapes, whole and in WGS84."""

from typing import Any

import numpy as np
import shapely

from siting.inputs import shapes
from siting.inputs.formats import read_rows
from siting.inputs.positions import locate
from siting.inputs.rows import Rows, Wanted
from siting.inputs.systems import system_of


def read_geodata(source: Any, crs: str | None = None) -> Any:
    """A file, `FILE#LAYER` or table as a GeoDataFrame with every column, indexed from 0."""
    import geopandas

    rows = read_rows(source, Wanted(), "given")
    geometry, _ = shapes_in_degrees(rows, crs)
    columns = {name: column.to_pandas() for name, column in rows.cells.items()}
    columns.pop("geometry", None)
    return geopandas.GeoDataFrame(columns, geometry=geometry, crs=4326)


def shapes_in_degrees(rows: Rows, crs: str | None) -> tuple[Any, bool]:
    """Each row's shape or None, and whether `crs` was needed."""
    located = locate(rows)
    geometry = shapes.as_shapes(located.geometry)
    vertices = shapely.get_coordinates(geometry[:: 1 + len(geometry) // 2000])
    sample = vertices[np.isfinite(vertices).all(axis=1)]
    system = system_of(sample, located.crs, crs, f"the coordinates of {rows.name}")
    return shapely.transform(geometry, system.to_degrees), system.given
