"""Polygons: the `--within` area, and the districts of `--by`."""

from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from siting.inputs import cells, names
from siting.inputs.digests import digest_of
from siting.inputs.positions import shapes
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows
from siting.inputs.sources import names_a_file
from siting.inputs.wanted import Wanted
from siting.model.arrays import Floats, Ints
from siting.model.errors import InputError
from siting.model.places import Groups
from siting.model.study import InputFile

OUTSIDE = "(outside every area)"


def read_area(given: Any, reader: Reader) -> shapely.Geometry:
    """A polygon file, a table of polygons, a shape, or west, south, east, north."""
    if isinstance(given, list | tuple | np.ndarray):
        area = _box(",".join(map(str, given)))
    elif isinstance(given, str) and not names_a_file(given):
        area = _box(given)
    elif isinstance(given, shapely.Geometry):
        if not (abs(np.array(given.bounds)) <= (360, 90, 360, 90)).all():
            raise InputError("--within needs a shape in degrees, or a GeoDataFrame with a CRS.")
        area = shapely.union_all(_polygons(np.array([given]), "--within"))
        reader.files.append(InputFile("within", f"{given.geom_type} 'within'", digest_of(given)))
    else:
        rows = reader.rows(given, Wanted(lambda columns: ()), "within")
        area = shapely.union_all(_polygons(reader.shapes(rows), f"--within: {rows.name}"))
    shapely.prepare(area)
    return area


def _box(text: str) -> shapely.Geometry:
    try:
        west, south, east, north = map(float, text.replace("\u2212", "-").strip("[]() ").split(","))
    except ValueError:
        raise InputError(
            "--within needs a polygon file, or west,south,east,north in degrees such as "
            f"-2.4,53.4,-2.1,53.6; got {text!r}."
        ) from None
    if not (-90 <= south < north <= 90 and abs(west) <= 180 and -180 <= east <= 360):
        raise InputError(
            f"--within {text} is not west,south,east,north in degrees, with south below north."
        )
    if west > east and (west - east < 90):
        raise InputError(f"--within {text} has west and east swapped; give the western edge first.")
    if west == east:
        raise InputError(f"--within {text} has no width.")
    return _cut_at_180(shapely.box(west, south, east + 360 * (west > east), north))


def _polygons(geometry: Any, what: str) -> Any:
    """Each row's polygons, mended and within 180° of longitude; empty where it has none."""
    found = np.array([_polygon(shape) for shape in geometry])
    if shapely.is_empty(found).all():
        raise InputError(f"{what} holds no polygons. Give areas, not points or lines.")
    return found


def _polygon(shape: Any) -> shapely.Geometry:
    if shape is None or not np.isfinite(shapely.get_coordinates(shape)).all():
        return shapely.Polygon()
    parts = shapely.get_parts(shapely.get_parts(shape))
    mended = []
    for part in parts[shapely.get_dimensions(parts) == 2]:
        lon = shapely.get_coordinates(part.exterior)[:, 0]
        jumps = (abs(np.diff(lon)) > 180) & (abs(lon[1:]) < 180) & (abs(lon[:-1]) < 180)
        whole = shapes.eastward(part) if jumps.any() else part
        mended.append(
            _cut_at_180(shapely.make_valid(whole, method="structure", keep_collapsed=False))
        )
    return shapely.union_all(mended) if mended else shapely.Polygon()


def _cut_at_180(shape: shapely.Geometry) -> shapely.Geometry:
    if not shape.bounds[2] > 180:
        return shape
    beyond = shapely.transform(shape & shapely.box(180, -90, 540, 90), lambda xy: xy - [360, 0])
    return (shape & shapely.box(-180, -90, 180, 90)) | beyond


def groups_by_area(source: Any, reader: Reader, lonlat: Floats) -> Groups:
    """An accident belongs to the first polygon that holds it."""
    rows = reader.rows(source, Wanted(), "by")
    polygons = _polygons(reader.shapes(rows), f"--by: {rows.name}")
    title, labels = _area_names(rows)
    area = _first_holding(polygons, lonlat)
    group_names, codes = cells.distinct(pa.chunked_array([[*labels, OUTSIDE]]))
    return Groups(title, tuple(group_names.to_pylist()), codes[area])


def _first_holding(polygons: Any, lonlat: Floats) -> Ints:
    by_lon = np.argsort(lonlat[:, 0])
    lon, lat = lonlat[by_lon].T.copy()
    area = np.full(len(lonlat), len(polygons))
    for at in reversed(np.flatnonzero(~shapely.is_empty(polygons))):
        west, south, east, north = polygons[at].bounds
        start, stop = np.searchsorted(lon, west), np.searchsorted(lon, east, "right")
        near = start + np.flatnonzero((lat[start:stop] >= south) & (lat[start:stop] <= north))
        shapely.prepare(polygons[at])
        area[by_lon[near[shapely.intersects_xy(polygons[at], lon[near], lat[near])]]] = at
    return area


def _area_names(rows: Rows) -> tuple[str, list[str]]:
    """A column called name; else the column of words that best tells the areas apart."""
    texts = {column: cells.text(rows.cells[column]).to_pylist() for column in rows.columns}

    def merit(column: str) -> tuple[int, bool, int]:
        words = {text for text in texts[column] if len(text) < 100 and any(map(str.isalpha, text))}
        called_name = names.key(column).endswith(("name", "nm")) or "name" in names.words(column)
        return len(words), called_name, sum(not any(map(str.isdigit, text)) for text in words)

    column = names.first_of(names.SITE_NAME, rows.columns) or max(texts, key=merit, default=None)
    if column is None or not merit(column)[0]:
        column = names.find("id", rows.columns)
    labels = texts[column] if column else [""] * len(rows)
    title = "area" if not column or names.key(column) in ("id", *names.SITE_NAME) else column
    return title, [label or f"Area {number}" for number, label in enumerate(labels, 1)]
