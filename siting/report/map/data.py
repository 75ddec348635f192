"""What `Siting.MapView` (static/map.js) draws."""

from dataclasses import fields
from typing import Any

import numpy as np

from siting.model.arrays import Bools, Ints
from siting.model.places import Sites
from siting.model.result import Measured
from siting.model.scenario import Scenario
from siting.model.study import Study
from siting.report.map import credits
from siting.report.map.areas import areas_from, service_areas
from siting.report.map.dots import Dots, dots_data, middle_lon
from siting.report.map.frame import frame_data, land_data
from siting.report.map.packing import pack
from siting.report.map.roads import roads_data
from siting.report.map.shapes import pack_shapes
from siting.report.map.site_figures import SiteFigures, on_map, shown_site_figures, site_labels
from siting.report.words.assumed import NO_ADDRESS
from siting.report.words.figures import covered_title, served_title
from siting.report.words.formats import capitalised, counted, listed, spaced
from siting.report.words.places import has_own_name, locator
from siting.report.words.terms import FEWEST_IN_PUBLIC, by_medians, placed_freely, unit_of, unserved

MISSED, UNREACHABLE = 1, 2
MOST_TOWNS = 1000
MOST_DESCRIBED = 500  # sites whose popups say where they are, as in the table


def map_data(result: Measured, dots: Dots) -> dict[str, Any]:
    credit = result.road_map.credit if result.road_map else ""
    return surroundings(result.scenario, result.study, dots, credit) | {
        "dots": dots_data(dots, result.accidents.weight),
        "plan": plan_data(result, dots),
    }


def surroundings(scenario: Scenario, study: Study, dots: Dots, credit: str = "") -> dict[str, Any]:
    """The first view of these dots, and what to find one's way by."""
    middle, towns = middle_lon(study.accidents), _towns(study.towns)
    frame = frame_data(dots, middle)
    land = land_data(frame["box"]) if frame else None
    credited = [credits.credit_for(credit), towns and credits.TOWNS, land and credits.LAND]
    return {
        "middle": middle,
        "frame": frame,
        "land": land,
        "towns": towns,
        "tiles": credits.tiles_data(scenario.tiles),
        "credits": list(filter(None, credited)),
    }


def plan_data(result: Measured, dots: Dots) -> dict[str, Any]:
    """One plan over `dots`. Plans of the same accidents can share them: see `MapView.sceneOf`."""
    scenario, geometry = result.scenario, result.geometry
    radius, rows = scenario.radius, np.flatnonzero(on_map(result.sites))
    state = np.zeros(len(dots))
    if (covered := result.covered) is not None:
        state[dots.total(~covered) > 0] = MISSED
    state[dots.total(result.service.site < 0) > 0] = UNREACHABLE
    marker = np.full(len(result.sites) + 1, -1)
    marker[rows] = range(len(rows))
    served_by = marker[dots.pick(result.service.site)]
    roads = None if scenario.public else result.road_map
    if scenario.public:
        areas = areas_from(result, result.sites.lonlat[rows], dots, served_by)
    else:
        areas = service_areas(result, dots)
    moved_to, departures = dict(result.moves), _departures_on_map(result)
    return {
        "sites": _sites(result, rows),
        "figures": _figures(result, rows),
        "closed": [
            unit | {"to": int(marker[moved_to.get(row, -1)])}
            for row, unit in enumerate(_closed(result))
            if departures[row]
        ],
        "site": pack(served_by),
        "state": pack(state),
        "areas": pack_shapes(areas, middle_lon(result.accidents)),
        "roads": roads and roads_data(result, roads),
        "ringM": radius and geometry and (radius.value - geometry.delay) / geometry.per_m,
        "unit": unit_of(result),
        "weighted": scenario.weight is not None,
        "words": {
            "site": f"New {scenario.site_word}" if result.optimality else "Site",
            "noun": scenario.site_word,
            "unit": capitalised(scenario.site_word),
            "existing": f"Existing {scenario.site_word}",
            "radius": radius and spaced(radius),
            "note": _note_on_new(result),
            "covered": covered_title(scenario),
            "served": served_title(result),
            "worst": not result.service.random_calls and "Worst" + " median" * by_medians(scenario),
            "missed": radius and _missed_title(result),
            "unreachable": unserved(scenario).capitalize(),
            "withheld": _withheld(result, dots) if scenario.public else "",
        },
    }


def _closed(result: Measured) -> list[dict[str, Any]]:
    """All that the what-if needs to open one again."""
    units, named = result.closed, has_own_name(result.closed, result.scenario.site_word)
    capacities = np.full(len(units), np.inf) if units.capacity is None else units.capacity
    return [
        {"id": id, "label": id[:4], "name": name, "named": own, "existing": True}
        | {"lon": lon, "lat": lat, "figures": {"capacity": capacity} if capacity < np.inf else {}}
        for id, name, own, (lon, lat), capacity in zip(
            units.ids, units.names, named, units.lonlat.tolist(), capacities.tolist(), strict=True
        )
    ]


def _departures_on_map(result: Measured) -> Bools:
    """A move to a site that is not drawn would look like a closure."""
    drawn, arrivals = on_map(result.closed), on_map(result.sites)
    for origin, to in result.moves:
        drawn[origin] &= arrivals[to]
    return drawn


def _withheld(result: Measured, dots: Dots) -> str:
    """Why a public map does not show everything, for its key."""
    left_out = {
        "site": np.count_nonzero(~on_map(result.sites)),
        "former site": np.count_nonzero(~_departures_on_map(result)),
        "accident": np.count_nonzero(dots.of_accident < 0),
    }
    counts = [counted(int(count), noun) for noun, count in left_out.items() if count]
    said = [
        f"So that no single accident can be found, sites and cells with under {FEWEST_IN_PUBLIC} "
        "accidents are not drawn, and sites are drawn up to 400 m from where they stand."
    ]
    if not result.accidents.weight.all():
        said.append("For a site, only accidents of weight above 0 count.")
    if counts:
        said.append(f"The plan's map leaves out {listed(counts)}; its figures do not.")
    return " ".join(said)


def _sites(result: Measured, rows: Ints) -> list[dict[str, Any]]:
    """What is false or does not apply is left out, as there can be thousands."""
    sites, moved = result.sites, {row for _, row in result.moves}
    named, whereabouts = has_own_name(sites, result.scenario.site_word), locator(result)
    labels = site_labels(sites)
    lonlat, counted_here = sites.lonlat.tolist(), result.scenario.counts_vehicles

    def record(row: int) -> dict[str, Any]:
        flags = {
            "existing": bool(sites.existing[row]),
            "named": named[row] and (row not in moved or counted_here),
        }
        return {
            "id": sites.ids[row],
            "label": labels[row],
            "name": sites.names[row],
            **({"where": whereabouts(sites.lonlat[row])} if len(rows) <= MOST_DESCRIBED else {}),
            "lon": lonlat[row][0],
            "lat": lonlat[row][1],
        } | {name: True for name, flag in flags.items() if flag}

    return list(map(record, rows.tolist()))


def _figures(result: Measured, rows: Ints) -> dict[str, Any]:
    """Each figure that some site has, for every site; NaN where it has not."""
    each = shown_site_figures(result)
    columns = {
        field.name: np.array([getattr(each[row], field.name, None) for row in rows], float)
        for field in fields(SiteFigures)
    }
    return {name: pack(values) for name, values in columns.items() if not np.isnan(values).all()}


def _towns(towns: Sites) -> list[dict[str, Any]]:
    largest = zip(towns.names[:MOST_TOWNS], towns.lonlat.tolist(), strict=False)
    return [{"name": name, "lon": lon, "lat": lat} for name, (lon, lat) in largest]


def _note_on_new(result: Measured) -> str:
    if result.optimality is None:
        return "Given site"
    return capitalised(NO_ADDRESS) if placed_freely(result) else "At a candidate site"


def _missed_title(result: Measured) -> str:
    radius, backup = spaced(result.scenario.radius), result.scenario.backup
    if result.scenario.job and not result.service.random_calls:
        return f"Not reached within {radius}"
    if result.scenario.calibrated or result.service.random_calls:
        return f"Usually beyond {radius}"
    units = counted(backup, result.scenario.site_word)
    return f"Beyond {radius}" if backup == 1 else f"Under {units} within {radius}"
