"""Where in a file's rows the positions are: its geometry, two columns, or one."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, names, numbers
from siting.inputs.positions import earth, shapes, systems
from siting.inputs.positions.faults import faults_of, usable_sample
from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Floats
from siting.model.errors import InputError, listed

_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_WKT_POINT = rf"(?i)^POINT ?\( ?(?P<x>{_NUMBER}) +(?P<y>{_NUMBER}) ?\)$"
# Two values apart by a semicolon; by a comma and a space; by one comma; by a space.
_PAIRS = (
    r"(?P<a>[^;]+?) *; *(?P<b>[^;]+?)",
    r"(?P<a>[^;]+?) *, +(?P<b>[^;]+?)",
    r"(?P<a>[^, ]+),(?P<b>[^, ]+)",
    r"(?P<a>.+[NS]),? *(?P<b>.+[EW])",
    r"(?P<a>\S+) +(?P<b>\S+)",
)


@dataclass(frozen=True, eq=False)
class Located:
    """A file's geometry, in its own coordinates."""

    geometry: Any  # as `Rows.geometry`
    crs: Any = None
    columns: tuple[str, ...] = ()  # that it was read from
    unreadable: Bools | None = None
    grids: tuple["Located", ...] = ()  # other pairs of columns, which do not hold degrees


class _Merit(IntEnum):
    """What most rows hold, under one reading."""

    NO_NUMBERS, FEW_NUMBERS, OTHER_NUMBERS, DEGREES = range(4)


def locate(rows: Rows, lon: str | None = None, lat: str | None = None) -> Located:
    if lon or lat:
        if not (lon and lat):
            raise InputError("--lon and --lat go together; name both columns.")
        (lon, lon_divisor), (lat, lat_divisor) = divided(lon), divided(lat)
        x = rows.require(lon, "--lon")
        y = rows.require(lat, "--lat")
        if x == y:
            return _from_one_column(rows, x)
        located = _from_pair(rows, x, y)
        if (lon_divisor, lat_divisor) != (1, 1):
            located.geometry[:] /= lon_divisor, lat_divisor
        return located
    if rows.geometry is not None:
        return Located(rows.geometry, rows.crs)
    readings = sorted(_readings(rows), key=lambda reading: (-reading[0], reading[1]))
    if not readings or (readings[0][0] == _Merit.NO_NUMBERS and len(readings[0][2].columns) == 1):
        columns = listed(rows.columns) or "none"
        raise InputError(
            f"{rows.name} has no geometry and no coordinate columns that siting knows; its columns "
            f"are {columns}. Call them lon and lat in a header "
            "row or, for accidents, name them with --lon and --lat."
            + " If letters come out wrong, see --encoding."
            * (not columns.isascii())
        )
    (_, rank, best), *others = readings
    for rival in (other[2] for other in others if other[:2] == (_Merit.DEGREES, rank)):
        if not np.allclose(best.geometry, rival.geometry, 0, 1e-3, equal_nan=True):
            raise InputError(
                f"{rows.name} has two positions: {' and '.join(best.columns)}, or "
                f"{' and '.join(rival.columns)}. Choose with --lon and --lat, or call them lon "
                "and lat."
            )
    if len(best.columns) == 1:
        return best
    pairs = (other for *_, other in others if len(other.columns) == 2)
    return replace(best, grids=tuple(filter(_is_grid, pairs)))


def divided(typed: str) -> tuple[str, int]:
    """`long/100000` is the column `long`, divided by that number."""
    found = re.fullmatch(r"(.+?) */ *(10{2,12}|360{2,5})", typed.strip())
    return (found[1], int(found[2])) if found else (typed, 1)


def _is_grid(located: Located) -> bool:
    xy = located.geometry
    return not systems.look_like_degrees(usable_sample(xy, faults_of(xy)))


def _readings(rows: Rows) -> list[tuple[_Merit, int, Located]]:
    """Each way to read a position, with its merit and the rank of its names."""
    pairs = [(rank, _from_pair(rows, x, y)) for rank, x, y in names.coordinate_pairs(rows.columns)]
    found = [(_merit(located), rank, located) for rank, located in pairs]
    if not any(merit == _Merit.DEGREES for merit, *_ in found):
        singles = [name for name in names.position_columns(rows.columns) if name in rows.cells]
        for rank, name in enumerate(singles, names.PAIR_RANKS):
            located = _from_one_column(rows, name)
            found.append((_merit(located), rank, located))
    return found


def _merit(located: Located) -> _Merit:
    xy, _ = shapes.as_points(located.geometry[:: 1 + len(located.geometry) // 2000])
    real = xy[faults_of(xy) == 0]
    if 2 * len(real) < len(xy):
        return _Merit.FEW_NUMBERS if np.isfinite(xy).any() else _Merit.NO_NUMBERS
    return _Merit.DEGREES if systems.look_like_degrees(real) else _Merit.OTHER_NUMBERS


def _from_pair(rows: Rows, x: str, y: str) -> Located:
    xy, unreadable = numbers.coordinates(rows.cells[x], rows.cells[y])
    return Located(xy, None, (x, y), unreadable)


def _from_one_column(rows: Rows, name: str) -> Located:
    column = rows.cells[name]
    kind = getattr(column.type, "storage_type", column.type)
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return Located(shapes.from_wkb(column), None, (name,))
    text = cells.text(column)
    filled = pc.not_equal(text, "")
    sample = text.filter(filled).slice(0, 200).to_pylist()
    wkt = r"(?i)(SRID=\d+;)?(MULTI|GEOMETRY)?(POINT|LINESTRING|POLYGON|COLLECTION)[ ZM]*\("
    crs = None
    if any(re.match(wkt, cell) for cell in sample):
        code = re.match(r"SRID=([1-9]\d*);", sample[0])
        crs = code and f"EPSG:{code[1]}"
        geometry = _from_wkt(pc.replace_substring_regex(text, r"^SRID=\d+;", "") if code else text)
    elif any(re.fullmatch("0[01][0-9A-Fa-f]{40,}", cell) for cell in sample):
        import shapely

        geometry = shapely.from_wkb(
            shapes.shallow(text, "07000000").to_numpy(), on_invalid="ignore"
        )
        code = shapely.get_srid(geometry).max()
        crs = f"EPSG:{code}" if code > 0 else None
    else:
        geometry = _from_lat_lon(text, sample, names.longitude_first(name))
    missing = np.isnan(geometry).any(axis=1) if geometry.ndim == 2 else ~geometry.astype(bool)
    return Located(geometry, crs, (name,), missing & cells.mask(filled))


def _from_wkt(text: pa.ChunkedArray) -> Any:
    parts = pc.extract_regex(text, _WKT_POINT)
    if parts.null_count == cells.mask(pc.equal(text, "")).sum():
        return numbers.coordinates(*parts.flatten())[0]
    import shapely

    return shapely.from_wkt(
        shapes.shallow(pc.ascii_upper(text), "COLLECTION").to_numpy(), on_invalid="fix"
    )


def _from_lat_lon(text: pa.ChunkedArray, sample: list[str], lon_first: bool) -> Floats:
    # Open-data portals put an address on the lines above "(lat, lon)".
    patterns = [rf"(?:^[(\[]?|\n\() *{pair} *[)\]]?$" for pair in _PAIRS]
    patterns = [pattern.replace("[^;]", r"[^;\n()]") for pattern in patterns]

    def parsed(cells: pa.ChunkedArray, pattern: str) -> Floats:
        parts = pc.extract_regex(pc.utf8_rtrim(cells, ")]"), pattern).flatten()
        return numbers.coordinates(*parts)[0]

    head = pa.chunked_array([sample], pa.string())
    best = max(patterns, key=lambda pattern: np.isfinite(parsed(head, pattern)).all(axis=1).sum())
    pair = parsed(text, best)
    real = usable_sample(pair, faults_of(pair))
    # Latitude comes first unless the name or the numbers say otherwise.
    if lon_first or not len(real) or np.median(abs(real[:, 0])) > 90:
        return pair
    return pair if earth.looks_swapped(real[:, ::-1]) else pair[:, ::-1]
