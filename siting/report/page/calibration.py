"""A calibration's `report.html`, which answers: can I believe this model?"""

from typing import Any

import numpy as np

from siting.calibration.calibrate import Fitted
from siting.calibration.effects import CELL_CALLS, AreaEffect
from siting.report.map.changes import BETTER_TO_WORSE
from siting.report.map.data import surroundings
from siting.report.map.dots import Dots, dots_data, public_cells
from siting.report.map.site_figures import site_labels
from siting.report.page.answer import Tile
from siting.report.page.assets import render
from siting.report.page.panel import Page, Panel, tables_of
from siting.report.page.sections import calibration as sections
from siting.report.words import calibration as words
from siting.report.words.board import for_a_board
from siting.report.words.figures import TRAVEL_NAMES, figure
from siting.report.words.naming import plan_name
from siting.report.words.places import has_own_name

# Recorded over predicted median, up to each; in the order of `BETTER_TO_WORSE`.
ERRORS = {
    0.8: "Over 20% quicker than predicted",
    0.9: "10% to 20% quicker",
    1.1: "Within 10%",
    1.2: "10% to 20% slower",
    np.inf: "Over 20% slower than predicted",
}
MAP_SHARE = 0.8  # cells grow until this share of the test calls is in cells that are drawn
MAP_SIDES_M = tuple(500 * 2**doublings for doublings in range(10))


def _panels(fitted: Fitted) -> dict[str, Panel]:
    panels = {
        "distribution": sections.distribution(fitted),
        "positions": sections.positions(fitted),
        "hours": sections.by_hour(fitted),
        "stations": sections.by_station(fitted),
        "groups": sections.by_group(fitted),
        "service": sections.service(fitted),
        "basis": sections.basis(fitted),
    }
    return {id: panel for id, panel in panels.items() if panel}


def calibration_page(fitted: Fitted) -> Page:
    panels, data = _panels(fitted), _map_data(fitted)
    notices = [*filter(None, map(for_a_board, words.notices(fitted)))]
    html = render(
        "calibration.html",
        title=plan_name(fitted.scenario),
        place=fitted.study.intake.place,
        heading=fitted.scenario.title,
        headline=words.headline(fitted),
        standfirst=words.verdict(fitted),
        tiles=_tiles(fitted),
        callouts={"missed": words.warnings(fitted), "notices": notices},
        map_note=f"The median of the test calls in each cell that has {CELL_CALLS} or more. With "
        "so few, a cell is often off by chance: look for whole districts of one colour.",
        data=data,
        base_map=data["map"]["tiles"],
        panels=panels,
    )
    return Page(html, tables_of(panels))


def _tiles(fitted: Fitted) -> list[Tile]:
    check, titles = fitted.trial.check, words.figure_titles(fitted)
    return [
        (
            f"{titles[name]}, predicted",
            figure(check.predicted, name, "min"),
            f"recorded {figure(check.observed, name, 'min')}",
        )
        for name in ("covered", *TRAVEL_NAMES)
        if name in titles
    ]


def _map_data(fitted: Fitted) -> dict[str, Any]:
    trial = fitted.trial
    for side_m in MAP_SIDES_M:
        cells = AreaEffect.of(trial.calls.lonlat, side_m)
        if np.mean(np.bincount(cells.codes)[cells.codes] >= 2 * CELL_CALLS) >= MAP_SHARE:
            break
    drawn = []
    for code, pair in trial.by(np.where(cells.usable[cells.codes], cells.codes, -1)).items():
        recorded, predicted = pair.recorded.median, pair.predicted.median
        colour = BETTER_TO_WORSE[sum(recorded > most * predicted for most in ERRORS)]
        tip = f"{pair.calls:,} calls: recorded {recorded:.1f} min, predicted {predicted:.1f} min"
        drawn.append([*cells.cells[code].tolist(), colour, tip])
    likelier = {each.station: each.lonlat.tolist() for each in fitted.suspects}
    labels, named = site_labels(fitted.stations), has_own_name(fitted.stations, "station")
    stations = [
        {
            "id": row,
            "label": labels[row],
            "name": words.station_name(fitted, row),
            "named": named[row],
        }
        | {"lon": lon, "lat": lat, "existing": True, "colour": None, "likelier": likelier.get(row)}
        for row, (lon, lat) in enumerate(fitted.stations.lonlat.tolist())
    ]
    no_dots = dots_data(Dots(np.empty((0, 2)), np.empty(0, int)), np.empty(0))
    return {
        "map": surroundings(fitted.scenario, fitted.study, public_cells(fitted.study.accidents))
        | {"dots": no_dots, "plan": {"sites": stations, "words": {"existing": "Station"}}},
        "degrees": cells.cell_degrees,
        "cells": drawn,
        "keys": list(zip(ERRORS.values(), BETTER_TO_WORSE, strict=True)),
    }
