"""What the page's what-if (static/whatif.js) needs, and when it may measure for itself."""

import re
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.polynomial import polynomial

from siting.geometry.surfaces import Plane
from siting.model.excerpt import TravelExcerpt
from siting.model.places import Sites
from siting.model.quantities import LENGTHS_M, TIMES_MIN
from siting.model.result import Result
from siting.model.scenario import COMMAND_OPTIONS, DEFAULTS, SITES, Scenario
from siting.model.travel import Geometry
from siting.report.map.dots import MOST_POSITIONS, Dots, middle_lon, unwrap
from siting.report.map.excerpt import fitted_excerpt
from siting.report.map.packing import pack
from siting.report.map.site_figures import on_map
from siting.report.words.formats import counted
from siting.report.words.naming import shell_command

PLANE_DEGREES = (4, 7, 10, 13)
PLANE_TOLERANCE_M = 0.001
# The steps of a radius that carried travel is exact for, by its unit.
RADIUS_STEPS = {"m": 10, "km": 0.01, "mi": 0.01, "s": 1, "min": 0.01, "h": 0.01}
ONLY_HERE = "Edits change only this panel and the map."


def what_if_data(result: Result, dots: Dots, room_bytes: int) -> dict[str, Any]:
    """Travel by road or from a table is carried as far as `room_bytes` allow."""
    radius, scenario = result.scenario.radius, result.scenario
    default = "km" if result.metrics.unit == "m" else "min"
    symbol = re.sub(r"[\d.]", "", radius.text) if radius else default
    scale = (LENGTHS_M | TIMES_MIN)[symbol]
    tried = [] if len(result.closed) else result.sweep  # a row does not say which units it closes
    steps = {
        row.units: _tried(row.sites.take(on_map(row.sites))) | {"metrics": asdict(row.metrics)}
        for row in tried
    }
    geometry = carried = None
    obstacle = _obstacle(result, dots)
    if not obstacle and result.geometry:
        geometry = _geometry(result, result.geometry)
        obstacle = "" if geometry else "it cannot reproduce this plan's projection to a millimetre"
    elif not obstacle:
        room_bytes -= len(str(steps))
        each_drawn, step = len(dots) == len(result.accidents), RADIUS_STEPS[symbol] * scale
        fitted = each_drawn and result.excerpt and fitted_excerpt(result, step, room_bytes)
        obstacle = "" if fitted else "it has no room for the travel from each site to each accident"
        if fitted:
            excerpt, carried = fitted
            known = len(result.sites) + len(excerpt.spare)
            for row, places in zip(tried, excerpt.tried, strict=True):
                steps[row.units]["places"] = [p if p < known else None for p in places.tolist()]
    steps[result.new_units] = {"metrics": asdict(result.metrics)}
    new_ids = result.sites.take(~result.sites.existing).ids
    for number, stage in enumerate(result.stages[:-1], 1):
        later = new_ids[stage.units :]
        steps[stage.units] = {"metrics": asdict(stage.metrics), "stage": number, "later": later}

    if obstacle:
        notes = [f"Sites cannot be changed on this page: {obstacle}."]
    elif geometry:
        notes = [f"Drag a site, or focus it and press the arrow keys. {ONLY_HERE}"]
    else:
        notes = _on_carried(result, excerpt)
    return {
        "steps": [{"units": units, **steps[units]} for units in sorted(steps)],
        "planStep": sorted(steps).index(result.new_units),
        "geometry": geometry,
        "excerpt": carried,
        "nearest": result.geometry is not None and scenario.capacity is None,
        "capacityColumn": isinstance(scenario.capacity, str) and scenario.capacity,
        "radius": radius and {"value": radius.value, "amount": float(radius.text[: -len(symbol)])},
        "radiusUnit": {
            "symbol": symbol,
            "scale": scale,
            "step": carried and RADIUS_STEPS[symbol],
            "delay": scenario.delay.value if scenario.delay else 0,
        },
        # A download has no vehicles, so no command on it would give a fleet's figures.
        "command": None if scenario.public or scenario.counts_vehicles else _evaluation(scenario),
        "notes": notes,
    }


def _on_carried(result: Result, excerpt: TravelExcerpt) -> list[str]:
    spare = ", or tick “Places that could open” and click a diamond to open it"
    how = "Click a site to remove it" + spare * bool(len(excerpt.spare))
    source = "by road" if result.scenario.matrix is None else "from your table"
    notes = [f"{how}. Travel is {source}, so sites cannot be dragged. {ONLY_HERE}"]
    if len(excerpt.spare) < excerpt.offered:
        fitting = f"{len(excerpt.spare):,} of the {counted(excerpt.offered, 'other place')}"
        notes.append(f"The page has room for {fitting} that could open.")
    elif len(excerpt.spare) and result.study.candidates is None:
        notes.append("The diamonds are only some of the places on the roads that could open.")
    return notes


def _tried(sites: Sites) -> dict[str, Any]:
    """Candidates keep their ids, by which a travel table knows them, and their capacities."""
    capacity = sites.capacity
    return {
        "lonlat": pack(sites.lonlat),
        "ids": sites.ids if any(sites.ids) else (),
        "names": sites.names if any(sites.names) else (),
        "capacities": () if capacity is None else [c if c < np.inf else None for c in capacity],
    }


def _obstacle(result: Result, dots: Dots) -> str:
    """Why the page must not measure for itself, if so."""
    if result.scenario.public:
        return "it is for the public, and holds no accident's position to measure from"
    if not result.scenario.nearest_serves:
        return "its figures depend on more than which site is nearest"
    if not result.remeasurable:
        return "its times are calibrated, and figures without the calibration would mislead"
    if dots.cell_m:
        return f"above {MOST_POSITIONS:,} positions it holds only cells of accidents"
    return ""


def _geometry(result: Result, geometry: Geometry) -> dict[str, Any] | None:
    plane = _fitted_plane(result, Plane(geometry.crs)) if geometry.crs else {}
    if plane is None:
        return None
    return {"perM": geometry.per_m, "delay": geometry.delay, "plane": plane or None}


def _fitted_plane(result: Result, projection: Plane) -> dict[str, Any] | None:
    """Polynomials in longitude and latitude that give x and y, in a box around the plan.

    They stand in for any projection, with no library for it in the page.
    """
    sites = [result.sites, *(row.sites for row in result.sweep)]
    lonlat = np.concatenate([result.accidents.lonlat, *(each.lonlat for each in sites)])
    lonlat[:, 0] = unwrap(lonlat[:, 0], middle_lon(result.accidents))
    low, high = lonlat.min(axis=0), lonlat.max(axis=0)
    centre, half = (low + high) / 2, 0.75 * (high - low) + 0.1

    def sample(side: int) -> tuple[Any, Any]:
        nodes = np.cos(np.linspace(0, np.pi, side))
        grid = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2)
        return grid.T, projection.embed(centre + half * grid)[:, :2]

    def powers(at: Any, degree: int) -> Any:
        return polynomial.polyvander2d(at[0], at[1], [degree, degree])

    (fit_at, fit_xy), (check_at, check_xy) = sample(24), sample(41)
    for degree in PLANE_DEGREES if np.isfinite(fit_xy).all() else ():
        terms = np.linalg.lstsq(powers(fit_at, degree), fit_xy)[0]
        error_m = np.abs(powers(check_at, degree) @ terms - check_xy)
        if error_m.max() < PLANE_TOLERANCE_M:
            x, y = terms.T.reshape(2, degree + 1, degree + 1).tolist()
            return {"centre": centre.tolist(), "half": half.tolist(), "x": x, "y": y}
    return None


def _evaluation(scenario: Scenario) -> str:
    """The command that measures a download, but for its file and radius, which the page adds."""
    kept = {name for name, option in COMMAND_OPTIONS["evaluate"].items() if option.group != SITES}
    kept -= {"radius", "cover", "each", "name"}
    defaults = {name: default for name, default in DEFAULTS.items() if name not in kept}
    return shell_command(replace(scenario, **defaults), "evaluate")
