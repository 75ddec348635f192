"""The tables of sites. Each section is None when the plan has nothing to put in it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from markupsafe import Markup

from siting.model.arrays import Floats
from siting.model.insights import GroupFigures
from siting.model.places import Sites
from siting.model.result import Result
from siting.report.map.site_figures import SiteFigures, busy_shares, shown_site_figures, site_labels
from siting.report.page.markup import MOST_ROWS, lede, table, tag
from siting.report.page.panel import Panel
from siting.report.page.table import Cell, barred_cell, cell, change_cell, figure_cell, share_cell
from siting.report.words.assumed import NO_ADDRESS
from siting.report.words.figures import figure_titles, served_title
from siting.report.words.formats import capitalised, format_position, format_share, format_weight
from siting.report.words.places import destination, has_own_name, locator
from siting.report.words.terms import (
    FEWEST_IN_PUBLIC,
    main_figure,
    on_which,
    placed_freely,
    unit_of,
    units_title,
    unserved,
)

MOST_STEPS_ON_PAPER = 25  # as in page.css
STREET_MAP = "https://www.openstreetmap.org/?mlat={1:.5f}&mlon={0:.5f}#map=14/{1:.5f}/{0:.5f}"


def each_site(result: Result) -> Panel:
    scenario, unit, main = result.scenario, unit_of(result), main_figure(result.scenario)
    titles, named, each = figure_titles(result), namer(result), shown_site_figures(result)
    closing = {step.site: step for step in result.insights.closing}
    busiest = max((figures.accidents for figures in each if figures), default=0) or 1
    wanted = {
        "vehicles": scenario.counts_vehicles and units_title(scenario.unit_word),
        "busy": scenario.counts_vehicles and "Busy",
        "accidents": served_title(result),
        "weight": scenario.weight is not None and "Weight",
        "load": scenario.capacity is not None and "Load against capacity",
        "cost": result.sites.cost is not None and "Cost",
        **{name: titles.get(name) for name in ("covered", "mean")},
        "max": not result.service.random_calls and titles["max"],
        "closing": len(closing) > 1
        and f"Change in {'cover' if scenario.radius else 'mean'} if it closes",
        "position": not scenario.public and "Latitude, longitude",
    }
    heads = {name: head for name, head in wanted.items() if head}

    def cells(row: int) -> list[Any]:
        said: dict[str, Any] = {"position": _linked(result.sites.lonlat[row])}
        if (figures := each[row]) is None:
            said["accidents"] = f"under {FEWEST_IN_PUBLIC}"
        else:
            said |= _cells(figures, busiest, unit)
        if scenario.counts_vehicles:
            said |= _vehicle_cells(result, row)
        if figures and (step := closing.get(row)):
            said["closing"] = change_cell(result.metrics, step, main, unit)
            if step.unreachable > result.metrics.unreachable:
                left = f"{unserved(scenario).capitalize()} if it closes"
                cut_off = f"{format_share(step.unreachable)} {unserved(scenario)}"
                said["closing"] = said["closing"].over(
                    cut_off, {left: share_cell(step.unreachable)}
                )
        return [named(row), *(said.get(name, "") for name in heads)]

    mixed = 0 < result.sites.existing.sum() < len(each)
    notes = {
        f"These are the first {MOST_ROWS}; sites.csv has them all.": len(each) > MOST_ROWS,
        f"Each new site is {NO_ADDRESS}.": placed_freely(result),
        f"Existing {scenario.site_word.plural} come last, with square markers.": mixed,
        "“If it closes” gives the change for the whole plan.": "closing" in heads,
    }
    rows = map(cells, np.argsort(result.sites.existing, kind="stable")[:MOST_ROWS].tolist())
    said = [note for note, applies in notes.items() if applies]
    label = capitalised("site" if scenario.counts_vehicles else scenario.unit_word)
    listing = table("Sites", [label, *heads.values()], rows)
    return Panel("The sites", lede(*said, on_which(result)), listing)


def opening_order(result: Result) -> Panel | None:
    steps, main, unit = result.insights.opening, main_figure(result.scenario), unit_of(result)
    if len(steps) < 2:
        return None
    titles = {name: head for name, head in figure_titles(result).items() if hasattr(steps[0], name)}
    # With units closed, what the first one adds to is not among the figures.
    nothing = SimpleNamespace(covered=None if len(result.closed) else 0.0, mean=None)
    start = nothing if len(result.closed) else result.insights.before or nothing
    named, rows = namer(result), []
    for order, (earlier, step) in enumerate(
        zip([start, *steps], steps[:MOST_ROWS], strict=False), 1
    ):
        so_far = [barred_cell(step, name, unit) for name in titles]
        gain = change_cell(earlier, step, main, unit)
        rows.append([named(step.site), order, gain, *so_far])
    gains = "Gain" if main == "covered" else "Change in mean"
    heads = [capitalised(result.scenario.unit_word), "Order", gains, *titles.values()]
    cut = f"These are the first {len(rows)}." * (len(rows) < result.new_units)
    on_paper = tag("p", f"On paper, the first {MOST_STEPS_ON_PAPER}.", class_="note on-paper")
    return Panel(
        "The order in which to open them",
        lede(result.insights.opening_rule, cut, on_which(result)),
        on_paper if len(rows) > MOST_STEPS_ON_PAPER else None,
        table("Opening order", heads, rows),
    )


def closures(result: Result) -> Panel | None:
    if not (closed := result.closed):
        return None
    moved_to, whereabouts, word = dict(result.moves), locator(result), result.scenario.unit_word

    def place(words: str, lonlat: Floats) -> Cell:
        return cell(words if result.scenario.public else _linked(lonlat, words))

    displaced, unit, titles = result.insights.displaced, unit_of(result), figure_titles(result)
    figures = [name for name in ("covered", "mean") if name in titles and displaced]

    def felt(group: GroupFigures) -> Iterator[Cell]:
        yield cell(group.accidents)
        for name in figures:
            now, old = (figure_cell(of, name, unit) for of in (group.metrics, group.before))
            yield now.over(f"{old.shown} before", {"{}, before": old})

    rows = []
    for row, (name, at) in enumerate(zip(closed.names, closed.lonlat, strict=True)):
        fate = cell("closes")
        if (to := moved_to.get(row)) is not None:
            there = result.sites.lonlat[to]
            fate = place(f"moves to {destination(result, to, whereabouts(there))}", there)
        rows.append(
            [name, place(whereabouts(at), at), fate, *(felt(displaced[row]) if displaced else ())]
        )
    verb = "move" if len(moved_to) == len(closed) else "close or move" if moved_to else "close"
    heads, said = [capitalised(word), "Now at", "In the plan"], None
    if displaced:
        heads += ["Accidents served today", *(titles[name] for name in figures)]
        said = lede("How the accidents that each serves today would fare.", on_which(result))
    listing = table("Closures and moves", heads, rows)
    return Panel(f"{units_title(word)} that {verb}", said, listing)


def _linked(lonlat: Floats, words: str = "") -> Markup:
    return tag(
        "a", words or format_position(lonlat), href=STREET_MAP.format(*lonlat), target="_blank"
    )


def _cells(figures: SiteFigures, busiest: int, unit: str) -> dict[str, Cell]:
    said = {name: figure_cell(figures, name, unit) for name in ("covered", "mean", "max")}
    said["weight"] = Cell(figures.weight, format_weight(figures.weight))
    said |= {"accidents": cell(figures.accidents), "cost": cell(figures.cost)}
    if figures.load is None:
        said["accidents"] = said["accidents"].with_bar(figures.accidents / busiest)
    elif figures.capacity:
        used = f"{format_weight(figures.load)} of {format_weight(figures.capacity)}"
        load = Cell(figures.load, used, more={"Capacity": cell(figures.capacity)})
        said["load"] = load.with_bar(figures.load / figures.capacity)
    else:
        said["load"] = Cell(figures.load, format_weight(figures.load))
    return said


def _vehicle_cells(result: Result, row: int) -> dict[str, Cell]:
    sites, busy = result.sites, float(busy_shares(result)[row])
    added = int(sites.added[row]) if sites.added is not None and sites.existing[row] else 0
    said = {"vehicles": cell(sites.fleet[row]).over(f"{added:,} added" * bool(added))}
    if not np.isnan(busy):
        said["busy"] = share_cell(busy).with_bar(busy) if result.simulation else share_cell(busy)
    return said


def namer(result: Result) -> Callable[[int], Cell]:
    """From a site's row to its marker, which leads to it on the map, its name and whereabouts."""
    sites, pin = result.sites, pinner(result.sites)
    whereabouts, own_name = locator(result), has_own_name(sites, result.scenario.site_word)

    def named(row: int) -> Cell:
        said = cell(sites.names[row]).over("", {"Id": sites.ids[row]})
        if not (sites.existing[row] and own_name[row]):
            where = whereabouts(sites.lonlat[row])
            said = said.over(where, {"Where": where})
        return replace(said, shown=tag("span", pin(row), tag("span", said.shown), class_="named"))

    return named


def pinner(sites: Sites) -> Callable[[int], Markup]:
    """From a site's row to its marker alone."""
    labels = site_labels(sites)

    def pin(row: int) -> Markup:
        kind, hint = (
            "pin" + " existing" * int(sites.existing[row]),
            f"Show {sites.names[row]} on the map",
        )
        return tag("button", labels[row], class_=kind, data_site=sites.ids[row], aria_label=hint)

    return pin
