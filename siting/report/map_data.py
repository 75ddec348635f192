"""What `Siting.MapView` (static/map.js) draws."""

from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from markupsafe import escape

from siting.model.arrays import Floats
from siting.model.places import Sites
from siting.model.result import Result
from siting.report.areas import areas_from, service_areas
from siting.report.dots import FEWEST_IN_PUBLIC, Dots, dots_data, middle_lon
from siting.report.map_roads import roads_data
from siting.report.packing import pack
from siting.report.wording import spaced

PUBLIC_GRID_DEG = 0.005
BEYOND, UNREACHABLE = 1, 2


@dataclass(frozen=True)
class SiteFigures:
    accidents: int
    weight: float
    covered: float | None
    mean: float | None
    max: float | None


def map_data(result: Result, dots: Dots) -> dict[str, Any]:
    return {
        "middle": middle_lon(result),
        "dots": dots_data(dots, result.accidents.weight),
        "plan": plan_data(result, dots),
        "tiles": _tiles(result.scenario.tiles),
        "credit": escape(result.road_map.credit) if result.road_map else "",
    }


def plan_data(result: Result, dots: Dots) -> dict[str, Any]:
    """One plan over `dots`. Plans of the same accidents can share them: see `MapView.sceneOf`."""
    sites, radius, geometry = result.sites, result.scenario.radius, result.geometry
    lonlat = shown_lonlat(result, sites)
    state = np.zeros(len(dots))
    if result.covered is not None:
        state[dots.total(~result.covered) > 0] = BEYOND
    state[dots.total(result.service.site < 0) > 0] = UNREACHABLE
    public = result.scenario.public
    return {
        "sites": [
            {
                "id": sites.ids[row],
                "label": label,
                "name": sites.names[row],
                "lon": float(lonlat[row, 0]),
                "lat": float(lonlat[row, 1]),
                "existing": bool(sites.existing[row]),
                "note": "Existing unit" if sites.existing[row] else _new_site_note(result),
                "figures": figures and asdict(figures),
            }
            for row, (label, figures) in enumerate(
                zip(site_labels(sites), site_figures(result), strict=True)
            )
        ],
        "site": pack(dots.pick(result.service.site)),
        "state": pack(state),
        "areas": areas_from(result, lonlat, dots) if public else service_areas(result, dots),
        "roads": result.road_map and roads_data(result, result.road_map),
        "ringM": radius and geometry and (radius.value - geometry.delay) / geometry.per_m,
        "radiusText": radius and spaced(radius),
        "unit": result.metrics.unit,
        "weighted": result.scenario.weight is not None,
        "siteNoun": "New unit" if result.optimality else "Site",
    }


def shown_lonlat(result: Result, sites: Sites) -> Floats:
    """In public, new sites go to the middle of a coarse grid: one may stand on an accident."""
    if not result.scenario.public:
        return sites.lonlat
    blurred = ((np.floor(sites.lonlat / PUBLIC_GRID_DEG) + 0.5) * PUBLIC_GRID_DEG).round(4)
    return np.where(sites.existing[:, None], sites.lonlat, blurred)


def site_labels(sites: Sites) -> list[str]:
    """What the markers say: the ids if they all fit, else the sites' numbers."""
    if all(len(id) <= 4 for id in sites.ids):
        return list(sites.ids)
    return [str(row + 1) for row in range(len(sites))]


def site_figures(result: Result) -> list[SiteFigures | None]:
    """How each site serves its accidents; in public, None where they are only a few."""
    service, weight, count = result.service, result.accidents.weight, len(result.sites)
    travel = np.where((weight > 0) & (service.site >= 0), service.travel, 0)
    served, carried, summed = (service.per_site(count, w) for w in (None, weight, weight * travel))
    worst = np.zeros(count + 1)
    np.maximum.at(worst, service.site, travel)
    covered = result.covered
    within = None if covered is None else service.per_site(count, weight * covered)

    def figures(row: int) -> SiteFigures | None:
        total = float(carried[row])
        if result.scenario.public and 0 < served[row] < FEWEST_IN_PUBLIC:
            return None
        if not total:
            return SiteFigures(int(served[row]), 0, None, None, None)
        share = None if within is None else float(within[row] / total)
        return SiteFigures(
            int(served[row]), total, share, float(summed[row] / total), float(worst[row])
        )

    return [figures(row) for row in range(count)]


def _new_site_note(result: Result) -> str:
    if result.optimality is None:
        return "Given site"
    if result.optimality.among == "candidates":
        return "New unit, at a candidate site"
    return "A place to search around, not an address"


def _tiles(url: str | None) -> dict[str, str] | None:
    """None for no base map; empty for the default one."""
    if url is None:
        return {}
    if url.lower() == "none":
        return None
    host = (urlsplit(url).hostname or "").removeprefix("{s}.")
    return {"url": url, "credit": escape(f"Base map: {host}") if host else ""}
