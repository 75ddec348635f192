"""Each row's position or shape in degrees, or the reason that it has none."""

import shlex
from dataclasses import dataclass
from typing import Any

import numpy as np

from siting.inputs import cells, names
from siting.inputs.positions import earth, faults, shapes, systems
from siting.inputs.positions.faults import faults_of, usable_sample, within
from siting.inputs.positions.locating import Located, locate
from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError

DIVISORS = (10**4, 10**5, 10**6, 10**7, 3_600_000)  # the last for thousandths of a second
AGREEING_DEGREES = 0.02  # about 2 km, since a grid position may be rounded for privacy


@dataclass(frozen=True, eq=False)
class Positions:
    lonlat: Floats
    fault: Ints  # into `faults.FAULTS`
    columns: tuple[str, ...]
    crs: str | None  # the projected system that they were in
    used_crs_option: bool
    notices: tuple[str, ...]
    shapes: int  # rows that were more than a point


def read_positions(
    rows: Rows, crs: str | None, lon: str | None, lat: str | None, wgs84: bool
) -> Positions:
    """With `wgs84`, degrees take no datum from `crs`."""
    located = locate(rows, lon, lat)
    xy, shape_count = shapes.as_points(located.geometry)
    fault = faults_of(xy)
    if located.unreadable is not None:
        fault[located.unreadable] = faults.UNREADABLE
    if rows.misshapen is not None:
        fault[rows.misshapen] = faults.MISSHAPEN
    what = _what(rows, located)
    wgs84 |= any("wgs" in names.key(column) for column in located.columns)
    sample = usable_sample(xy, fault)
    system = systems.system_of(sample, located.crs, crs, what, wgs84, _unscaling(sample, located))
    if system.far_from_axes:
        fault[(fault == 0) & (xy == 0).any(axis=1)] = faults.PLACEHOLDER
    lonlat = system.to_degrees(xy)
    if not _in_range(lonlat).all():
        lonlat = _past_180(lonlat, usable_sample(lonlat, fault), what)
        fault[(fault == 0) & ~_in_range(lonlat)] = faults.OUT_OF_RANGE
    notices = list(system.notices(usable_sample(lonlat, fault), rows.name))
    if system.given and not system.projected:
        notices.append(f"The degrees of {rows.name} were turned from {system.crs.name} to WGS84.")
    used_crs = system.given
    if fault.any() and not lon and not system.projected:
        for grid in located.grids:
            filled = _fill_from_grid(lonlat, fault, rows, grid, located, crs)
            notices, used_crs = notices + filled, used_crs or bool(filled)
    pairs = [] if lon or not located.columns else names.coordinate_pairs(rows.columns)
    if len(pairs) > 1 and any(rank % 4 > 1 for rank, *pair in pairs if (*pair,) == located.columns):
        notices.append(f"Of several positions, siting took {what}. See --lon and --lat.")
    if (unreadable := fault == faults.UNREADABLE).any():
        row = int(unreadable.argmax())
        typed = [cells.text_at(rows.cells[name], row) for name in located.columns]
        notices.append(
            f"Rows whose position is not a number: {unreadable.sum():,}, such as "
            f"{' and '.join(repr(cell[:40]) for cell in typed)} in {rows.where(row)}."
        )
    return Positions(
        lonlat, fault, located.columns, system.name, used_crs, tuple(notices), shape_count
    )


def read_shapes(rows: Rows, crs: str | None) -> tuple[Any, bool]:
    """Each row's whole shape or None, and whether `crs` was needed."""
    import shapely

    located = locate(rows)
    geometry = shapes.as_shapes(located.geometry)
    vertices = shapely.get_coordinates(geometry[:: 1 + len(geometry) // 2000])
    sample = vertices[np.isfinite(vertices).all(axis=1)]
    system = systems.system_of(sample, located.crs, crs, _what(rows, located), not located.columns)
    if system.crs is not None:
        geometry = shapely.transform(geometry, system.to_degrees)
    return geometry, system.given


def _what(rows: Rows, located: Located) -> str:
    named = " and ".join(map(repr, located.columns))
    return f"the coordinates of {rows.name}" + f" ({named})" * bool(named)


def _unscaling(sample: Floats, located: Located) -> str:
    """How to read degrees that are stored as whole numbers. A grid's numbers may look the same."""
    if systems.look_like_degrees(sample):
        return ""
    if len(located.columns) == 2 and (sample == sample.round()).all():
        possible = [by for by in DIVISORS if _in_range(sample / by).all()]
        by = min(possible, key=lambda by: earth.typical_town_gap_m(sample / by), default=None)
        if by and earth.typical_town_gap_m(sample / by) < earth.AMONG_TOWNS_M:
            lon, lat = (shlex.quote(f"{column}/{by}") for column in located.columns)
            return (
                f" If they are degrees times {by:,}, they lie {earth.in_words(sample / by)}: for "
                f"accidents, add --lon {lon} --lat {lat}."
            )
    return " If they are degrees that lost their decimal point, export the file again."


def _fill_from_grid(
    lonlat: Floats, fault: Ints, rows: Rows, grid: Located, degrees: Located, crs: str | None
) -> list[str]:
    """Place the rows whose degrees are withheld but whose grid position is not."""
    grid_fault = faults_of(grid.geometry)
    grid_fault[(grid.geometry == 0).any(axis=1)] = faults.ZERO
    wanting = (fault > 0) & (fault != faults.MISSHAPEN) & (grid_fault == 0)
    if not wanting.any():
        return []
    both = (fault == 0) & (grid_fault == 0)
    xy, known = (earth.sample(of, 2000, where=both) for of in (grid.geometry, lonlat))
    if not _move_together(xy, known):
        return []  # the position of something else
    columns, (lon, lat) = " and ".join(map(repr, grid.columns)), degrees.columns
    found = (
        f"In {rows.name}, {wanting.sum():,} of {len(rows):,} rows have no degrees but a position "
        f"in {columns}"
    )
    advice = (
        "Name that grid's system with --crs, such as --crs EPSG:27700 for the British National "
        f"Grid. To skip such accidents instead, add --lon {names.as_typed(lon)} --lat "
        f"{names.as_typed(lat)}."
    )
    if crs is None or not (given := systems.parse_crs(crs)).is_projected:
        raise InputError(f"{found} (the first is {rows.where(wanting.argmax())}). {advice}")
    system = systems.System(given, True)
    off = np.linalg.norm(np.nan_to_num(system.to_degrees(xy), posinf=0) - known, axis=1)
    if len(off) and np.median(off) > AGREEING_DEGREES:
        raise InputError(f"{found}. Read as {crs}, those disagree with the degrees. {advice}")
    lonlat[wanting] = system.to_degrees(grid.geometry[wanting])
    fault[wanting] = np.where(_in_range(lonlat[wanting]), 0, faults.OUT_OF_RANGE)
    return [f"{found}, which was used."]


def _move_together(xy: Floats, lonlat: Floats) -> bool:
    """Whether the two could be one position, as far as these rows show."""
    if len(xy) < 10 or not np.ptp(lonlat, axis=0).all():
        return True
    if not np.ptp(xy, axis=0).all():
        return False
    ranks = np.column_stack([xy, lonlat]).argsort(axis=0).argsort(axis=0)
    correlation = np.atleast_2d(np.corrcoef(ranks.T))[:2, 2:]
    return abs(correlation).max(axis=0).min() > 0.7


def _in_range(lonlat: Floats) -> Bools:
    return within(lonlat[:, 0], 180) & within(lonlat[:, 1], 90)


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
