"""Each row's position or shape in degrees, or the reason that it has none."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from siting.inputs import cells, faults, names, shapes, systems
from siting.inputs.faults import faults_of, usable_sample, within
from siting.inputs.locating import locate
from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError


@dataclass(frozen=True, eq=False)
class Positions:
    lonlat: Floats
    fault: Ints  # into `faults.FAULTS`
    columns: tuple[str, ...]
    crs: str | None  # the projected system that they were in
    used_crs_option: bool
    notices: tuple[str, ...]


def read_positions(
    rows: Rows, crs: str | None, lon: str | None = None, lat: str | None = None
) -> Positions:
    located = locate(rows, lon, lat)
    xy, shape_count = shapes.as_points(located.geometry)
    fault = faults_of(xy)
    if located.unreadable is not None:
        fault[located.unreadable] = faults.UNREADABLE
    if rows.misshapen is not None:
        fault[rows.misshapen] = faults.MISSHAPEN
    named = " and ".join(map(repr, located.columns))
    what = f"the coordinates of {rows.name}" + f" ({named})" * bool(named)
    system = systems.system_of(usable_sample(xy, fault), located.crs, crs, what)
    if system.far_from_axes:
        fault[(fault == 0) & (xy == 0).any(axis=1)] = faults.PLACEHOLDER
    lonlat = system.to_degrees(xy)
    if not _in_range(lonlat).all():
        lonlat = _past_180(lonlat, usable_sample(lonlat, fault), what)
        fault[(fault == 0) & ~_in_range(lonlat)] = faults.OUT_OF_RANGE
    notices = list(system.notices(usable_sample(lonlat, fault), rows.name))
    pairs = [] if lon or not located.columns else names.coordinate_pairs(rows.columns)
    if len(pairs) > 1 and any(rank % 4 > 1 for rank, *pair in pairs if (*pair,) == located.columns):
        notices.append(f"Of several positions, siting took {what}. See --lon and --lat.")
    if shape_count:
        many = f"{shape_count:,} polygons, lines or multi-points; each counts once,"
        found = many if shape_count > 1 else "a polygon, line or multi-point, which counts"
        notices.append(f"{rows.name} has {found} at a point in its middle.")
    if (unreadable := fault == faults.UNREADABLE).any():
        row = int(unreadable.argmax())
        typed = [cells.text(rows.cells[name].slice(row, 1))[0].as_py() for name in located.columns]
        notices.append(
            f"Rows whose position is not a number: {unreadable.sum():,}, such as "
            f"{' and '.join(repr(cell[:40]) for cell in typed)} in {rows.where(row)}."
        )
    return Positions(lonlat, fault, located.columns, system.name, system.given, tuple(notices))


def read_shapes(rows: Rows, crs: str | None) -> tuple[Any, bool]:
    """Each row's whole shape or None, and whether `crs` was needed."""
    import shapely

    located = locate(rows)
    geometry = shapes.as_shapes(located.geometry)
    vertices = shapely.get_coordinates(geometry[:: 1 + len(geometry) // 2000])
    sample = vertices[np.isfinite(vertices).all(axis=1)]
    system = systems.system_of(sample, located.crs, crs, f"the coordinates of {rows.name}")
    if system.crs is not None:
        geometry = shapely.transform(geometry, system.to_degrees)
    return geometry, system.given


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
