"""Each row's position in degrees, or the reason that it has none."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, earth, names, numbers, shapes, systems
from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError

FAULTS = (
    "",
    "no position",
    "position is not a number",
    "more fields than the header",
    "position is 0,0",
    "placeholder position",
    "position out of range",
)
_BLANK, _UNREADABLE, _MISSHAPEN, _ZERO, _PLACEHOLDER, _OUT_OF_RANGE = range(1, 7)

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


@dataclass(frozen=True, eq=False)
class Positions:
    lonlat: Floats
    fault: Ints  # into FAULTS
    columns: tuple[str, ...]
    crs: str | None  # the projected system that they were in
    used_crs_option: bool
    notices: tuple[str, ...]


def read_positions(
    rows: Rows, crs: str | None, lon: str | None = None, lat: str | None = None
) -> Positions:
    located = locate(rows, lon, lat)
    xy, shape_count = shapes.as_points(located.geometry)
    fault = _faults(xy)
    if located.unreadable is not None:
        fault[located.unreadable] = _UNREADABLE
    if rows.misshapen is not None:
        fault[rows.misshapen] = _MISSHAPEN
    what = _described(rows, located)
    system = systems.system_of(_sample(xy, fault), located.crs, crs, what)
    if system.projected:
        fault[(fault == 0) & ((xy[:, 0] == 0) != (xy[:, 1] == 0)) & system.far_from_axes] = (
            _PLACEHOLDER
        )
    lonlat = system.to_degrees(xy)
    in_range = _within(lonlat[:, 0], 180) & _within(lonlat[:, 1], 90)
    if not in_range.all():
        lonlat = _past_180(lonlat, _sample(lonlat, fault), what)
        in_range = _within(lonlat[:, 0], 180) & _within(lonlat[:, 1], 90)
        fault[(fault == 0) & ~in_range] = _OUT_OF_RANGE
    notices = list(system.notices(_sample(lonlat, fault), rows.name))
    pairs = [] if lon or not located.columns else names.coordinate_pairs(rows.columns)
    if len(pairs) > 1 and any(rank % 4 > 1 for rank, *pair in pairs if (*pair,) == located.columns):
        notices.append(f"Of several positions, siting took {what}. See --lon and --lat.")
    if shape_count:
        notices.append(
            f"{rows.name} has {shape_count:,} polygons, lines or multi-points; each counts once, "
            "at a point in its middle."
        )
    if (fault == _UNREADABLE).any():
        row = int((fault == _UNREADABLE).argmax())
        typed = [cells.text(rows.cells[name].slice(row, 1))[0].as_py() for name in located.columns]
        notices.append(
            f"Rows whose position is not a number: {(fault == _UNREADABLE).sum():,}, such as "
            f"{' and '.join(repr(cell[:40]) for cell in typed)} in {rows.where(row)}."
        )
    return Positions(lonlat, fault, located.columns, system.name, system.given, tuple(notices))


def locate(rows: Rows, lon: str | None = None, lat: str | None = None) -> Located:
    if lon or lat:
        if not (lon and lat):
            raise InputError("--lon and --lat go together; name both columns.")
        x = names.require(lon, rows.columns, rows.name, "--lon")
        y = names.require(lat, rows.columns, rows.name, "--lat")
        return _from_one_column(rows, x) if x == y else _from_pair(rows, x, y)
    if rows.geometry is not None:
        return Located(rows.geometry, rows.crs)
    best, best_merit, tied = None, (-1, 0), None
    for rank, located in _readings(rows):
        merit = _merit(located), -rank
        if merit > best_merit:
            best, best_merit, tied = located, merit, None
        elif merit == best_merit and merit[0] == 3 and rank < 8:
            tied = located
    if best is None or (best_merit[0] == 0 and len(best.columns) == 1):
        listed = ", ".join(repr(name[:40]) for name in rows.columns[:20]) or "none"
        raise InputError(
            f"{rows.name} has no geometry and no coordinate columns that siting knows; its columns "
            f"are {listed}{', ...' * (len(rows.columns) > 20)}. Call them lon and lat in a header "
            "row or, for accidents, name them with --lon and --lat."
        )
    if tied and not np.allclose(best.geometry, tied.geometry, 0, 1e-3, equal_nan=True):
        raise InputError(
            f"{rows.name} has two positions: {' and '.join(best.columns)}, or "
            f"{' and '.join(tied.columns)}. Choose with --lon and --lat, or call them lon and lat."
        )
    return best


def _readings(rows: Rows) -> list[tuple[int, Located]]:
    pairs = names.coordinate_pairs(rows.columns)
    found = [(rank, _from_pair(rows, x, y)) for rank, x, y in pairs]
    if not any(_merit(located) == 3 for _, located in found):
        singles = [name for name in names.position_columns(rows.columns) if name in rows.cells]
        found += [(8 + at, _from_one_column(rows, name)) for at, name in enumerate(singles)]
    return found


def _merit(located: Located) -> int:
    """3 for mostly degrees, 2 for mostly other numbers, 1 for a few numbers, 0 for none."""
    xy, _ = shapes.as_points(located.geometry[:: 1 + len(located.geometry) // 2000])
    real = xy[_faults(xy) == 0]
    if 2 * len(real) < len(xy):
        return int(np.isfinite(xy).any())
    return 3 if systems.look_like_degrees(real) else 2


def _described(rows: Rows, located: Located) -> str:
    named = " and ".join(map(repr, located.columns))
    return f"the coordinates of {rows.name}" + f" ({named})" * bool(named)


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
    real = _sample(pair, _faults(pair))
    # Latitude comes first unless the name or the numbers say otherwise.
    if lon_first or not len(real) or np.median(abs(real[:, 0])) > 90:
        return pair
    return pair if earth.looks_swapped(real[:, ::-1]) else pair[:, ::-1]


def _faults(xy: Floats) -> Ints:
    x, y = xy.T
    fault = np.zeros(len(xy), np.int8)
    # One repeated digit stands for unknown. As a longitude, 77.7777 is a real place in India.
    for values, marks in ((y, (77.7777, 88.8888, 99.9999)), (x, (777.7777, 888.8888, 999.9999))):
        odd = np.flatnonzero(~_within(values, marks[0] - 1e-5))
        for mark in marks:
            fault[odd[abs(abs(values[odd]) - mark - 5e-5) < 6e-5]] = _PLACEHOLDER
    same = np.flatnonzero(x == y)
    nines = [sign * (10**digits - 1) for digits in range(2, 9) for sign in (1, -1)]
    fault[same[np.isin(x[same], (-1, -9, *nines))]] = _PLACEHOLDER
    fault[same[x[same] == 0]] = _ZERO
    if not np.isfinite(xy).all():
        fault[np.isinf(x) | np.isinf(y)] = _OUT_OF_RANGE
        fault[np.isnan(x) | np.isnan(y)] = _BLANK
    return fault


def _within(values: Floats, limit: float) -> Bools:
    return (values >= -limit) & (values <= limit)


def _sample(xy: Floats, fault: Ints) -> Floats:
    return earth.sample(xy, 2000, where=fault == 0)


def _past_180(lonlat: Floats, sample: Floats, what: str) -> Floats:
    """Accept longitudes that run on eastward past 180; refuse latitudes that are longitudes."""
    if not len(sample):
        return lonlat
    x, y = abs(sample).T
    if ((y > 90) & (y <= 180) & (x <= 90)).mean() > 0.2:
        raise InputError(
            f"Latitude and longitude look swapped in {what}: many latitudes are beyond 90°. "
            "Exchange them or, for accidents, name the right columns with --lon and --lat."
        )
    if np.median(sample[:, 0]) > 150 and sample[:, 0].min() >= 0:
        return lonlat - ((lonlat[:, :1] > 180) & (lonlat[:, :1] <= 360)) * [360, 0]
    return lonlat
