"""What `Siting.MapView` (static/map.js) draws."""

from typing import Any
from urllib.parse import urlsplit

import numpy as np
from markupsafe import escape

from siting.model.result import Result
from siting.report.map.areas import areas_from, service_areas
from siting.report.map.dots import Dots, dots_data, middle_lon
from siting.report.map.packing import pack
from siting.report.map.public import shown_lonlat, shown_rows
from siting.report.map.roads import roads_data
from siting.report.map.site_figures import site_figures, site_labels
from siting.report.words.figures import covered_title, unreachable_title
from siting.report.words.formats import spaced

MISSED, UNREACHABLE = 1, 2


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
    scenario, geometry = result.scenario, result.geometry
    radius, rows = scenario.radius, shown_rows(result)
    state = np.zeros(len(dots))
    if (covered := result.covered) is not None:
        state[dots.total(~covered) > 0] = MISSED
    state[dots.total(result.service.site < 0) > 0] = UNREACHABLE
    on_map = np.full(len(result.sites) + 1, -1)
    on_map[rows] = range(len(rows))
    served_by = on_map[dots.pick(result.service.site)]
    if scenario.public:
        areas = areas_from(result, shown_lonlat(result, result.sites)[rows], dots, served_by)
    else:
        areas = service_areas(result, dots)
    records, moved_to = _sites(result), dict(result.moves)
    return {
        "sites": [records[row] for row in rows],
        "closed": [
            {"lon": lon, "lat": lat, "to": int(on_map[moved_to.get(row, -1)])}
            for row, (lon, lat) in enumerate(result.closed.lonlat.tolist())
        ],
        "site": pack(served_by),
        "state": pack(state),
        "areas": areas,
        "roads": result.road_map and roads_data(result, result.road_map, dots),
        "ringM": radius and geometry and (radius.value - geometry.delay) / geometry.per_m,
        "unit": result.metrics.unit,
        "weighted": scenario.weight is not None,
        "words": {
            "site": "New unit" if result.optimality else "Site",
            "radius": radius and spaced(radius),
            "covered": covered_title(scenario),
            "missed": radius and _missed_title(result),
            "unreachable": unreachable_title(scenario),
        },
    }


def _sites(result: Result) -> list[dict[str, Any]]:
    sites, moved = result.sites, {row for _, row in result.moves}
    labels, figures = site_labels(sites), site_figures(result)
    if result.optimality is None:
        new_note = "Given site"
    elif result.optimality.among == "candidates":
        new_note = "At a candidate site"
    else:
        new_note = "A place to search around, not an address"
    return [
        {
            "id": sites.ids[row],
            "label": labels[row],
            "name": sites.names[row],
            "lon": lon,
            "lat": lat,
            "existing": bool(sites.existing[row]),
            "moved": row in moved,
            "note": "Existing unit"
            if sites.existing[row]
            else "Moved. " * (row in moved) + new_note,
            "capacity": figures[row] and vars(figures[row])["capacity"],
            "figures": figures[row] and vars(figures[row]),
        }
        for row, (lon, lat) in enumerate(shown_lonlat(result, sites).tolist())
    ]


def _missed_title(result: Result) -> str:
    radius, backup = spaced(result.scenario.radius), result.scenario.backup
    return f"Beyond {radius}" if backup == 1 else f"Under {backup} units within {radius}"


def _tiles(url: str | None) -> dict[str, str] | None:
    """None for no base map; empty for the default one."""
    if url is None:
        return {}
    if url.lower() == "none":
        return None
    host = (urlsplit(url).hostname or "").removeprefix("{s}.")
    return {"url": url, "credit": escape(f"Base map: {host}") if host else ""}
