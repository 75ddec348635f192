"""What `Siting.MapView` (static/map.js) draws."""

from typing import Any
from urllib.parse import urlsplit

import numpy as np
from markupsafe import escape

from siting.model.arrays import Ints
from siting.model.result import Result
from siting.report.map.areas import areas_from, service_areas
from siting.report.map.dots import Dots, dots_data, middle_lon, unwrap
from siting.report.map.packing import pack
from siting.report.map.public import shown_lonlat, shown_rows
from siting.report.map.roads import roads_data
from siting.report.map.site_figures import site_figures, site_labels
from siting.report.words.assumed import NO_ADDRESS
from siting.report.words.figures import covered_title
from siting.report.words.formats import capitalised, spaced
from siting.report.words.terms import placed_freely, unit_of, unserved

MISSED, UNREACHABLE = 1, 2
MOST_TOWNS = 1000


def map_data(result: Result, dots: Dots) -> dict[str, Any]:
    return {
        "middle": middle_lon(result),
        "dots": dots_data(dots, result.accidents.weight),
        "plan": plan_data(result, dots),
        "towns": _towns(result, dots),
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
    moved_to = dict(result.moves)
    return {
        "sites": _sites(result, rows),
        "closed": [
            {"lon": lon, "lat": lat, "to": int(on_map[moved_to.get(row, -1)])}
            for row, (lon, lat) in enumerate(result.closed.lonlat.tolist())
        ],
        "site": pack(served_by),
        "state": pack(state),
        "areas": areas,
        "roads": result.road_map and roads_data(result, result.road_map, dots),
        "ringM": radius and geometry and (radius.value - geometry.delay) / geometry.per_m,
        "unit": unit_of(result),
        "weighted": scenario.weight is not None,
        "words": {
            "site": "New unit" if result.optimality else "Site",
            "radius": radius and spaced(radius),
            "note": _note_on_new(result),
            "covered": covered_title(scenario),
            "missed": radius and _missed_title(result),
            "unreachable": unserved(scenario).capitalize(),
        },
    }


def _sites(result: Result, rows: Ints) -> list[dict[str, Any]]:
    """What is false or does not apply is left out, as there can be thousands."""
    sites, moved = result.sites, {row for _, row in result.moves}
    labels, figures = site_labels(sites), site_figures(result)
    lonlat = shown_lonlat(result, sites).tolist()

    def record(row: int) -> dict[str, Any]:
        own = vars(figures[row]) if figures[row] else {}
        flags = {"existing": bool(sites.existing[row]), "moved": row in moved}
        return {
            "id": sites.ids[row],
            "label": labels[row],
            "name": sites.names[row],
            "lon": lonlat[row][0],
            "lat": lonlat[row][1],
            "figures": {name: value for name, value in own.items() if value is not None},
        } | {name: True for name, flag in flags.items() if flag}

    return list(map(record, rows.tolist()))


def _towns(result: Result, dots: Dots) -> list[dict[str, Any]]:
    towns = result.study.towns
    if result.scenario.public:  # the list ends a fixed way beyond the outermost accidents
        lon, lat = towns.lonlat.T
        towns = towns.take(dots.surround(np.column_stack([unwrap(lon, middle_lon(result)), lat])))
    listed = zip(towns.names[:MOST_TOWNS], towns.lonlat.tolist(), strict=False)
    return [{"name": name, "lon": lon, "lat": lat} for name, (lon, lat) in listed]


def _note_on_new(result: Result) -> str:
    if result.optimality is None:
        return "Given site"
    return capitalised(NO_ADDRESS) if placed_freely(result) else "At a candidate site"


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
