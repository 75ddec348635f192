"""The sections of a comparison's page that show every plan. Each is None when it has nothing."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from markupsafe import Markup

from siting.model.comparison import Compared, Standing
from siting.report.map.dots import Dots
from siting.report.page.markup import (
    MOST_ROWS,
    bullets,
    folded,
    joined,
    lede,
    note,
    table,
    tag,
    typed,
)
from siting.report.page.panel import Panel
from siting.report.page.sections.accidents import farthest
from siting.report.page.sections.basis import PUBLIC_NOTE, again, resting_on
from siting.report.page.table import Cell, barred_cell, change_cell, travel_cell
from siting.report.words import comparison as words
from siting.report.words.formats import capitalised, counted, in_a_row, travel_noun
from siting.report.words.places import closing, destination, locator, opening, reinforced
from siting.report.words.terms import too_few

OTHERS_PER_TABLE = 3  # beside the first plan; more would not fit a sheet of paper


def still_uncovered(compared: Compared) -> Panel | None:
    """The accidents that every plan misses, the farthest from any plan's unit first."""
    first, radius = compared.first, compared.basis.service_rules.radius
    services = [standing.entry.leading.service for standing in compared.standings]
    accidents, nearest = first.leading.accidents, np.min([s.travel for s in services], axis=0)
    by_any = np.any([service.reached(radius) for service in services], axis=0)
    missed = np.flatnonzero(~by_any & (accidents.weight > 0))
    if not len(missed) or compared.basis.public:
        return None
    unit = words.unit_of(compared)

    def least(row: int) -> list[Cell]:
        return [travel_cell(float(nearest[row]) if nearest[row] < np.inf else None, unit)]

    which, rows = farthest(first, accidents, missed, nearest, least)
    titles = ["Accident", "Where", f"Least {travel_noun(unit)} in any plan"]
    misses = "is more often late than not for" if words.by_chance(compared) else "misses"
    said = f"Of {words.accidents_phrase(compared)}, every plan {misses} {len(missed):,}."
    listing = folded(which, table("Missed by every plan", titles, rows))
    return Panel("What no plan reaches", lede(said), listing)


def groups(compared: Compared) -> Panel | None:
    first, grouping = compared.standings[0], compared.first.leading.accidents.groups
    large = [
        group for group in first.leading.groups if not too_few(compared.basis, group.accidents)
    ]
    if grouping is None or not large:
        return None
    by_name = [{g.name: g.metrics for g in s.leading.groups} for s in compared.standings]
    titles, unit = words.figure_titles(compared), words.unit_of(compared)

    def part(name: str, plans: list[int]) -> Markup:
        rows = [
            [g.name, g.accidents, *_cells([by_name[p][g.name] for p in plans], name, unit)]
            for g in large[:MOST_ROWS]
        ]
        names = (compared.standings[plan].entry.name for plan in plans)
        heads = [capitalised(grouping.title), "Accidents", *names]
        return table(f"{titles[name]} by {grouping.title}", heads, rows)

    def of_figure(name: str) -> Markup:
        others = range(1, len(by_name))
        starts = range(0, len(others), OTHERS_PER_TABLE)
        return joined(part(name, [0, *others[at : at + OTHERS_PER_TABLE]]) for at in starts)

    leading, *rest = (name for name in titles if name in ("covered", "mean", "max"))
    said = f"{titles[leading]}, on {words.accidents_phrase(compared)}."
    said += f" Those that {first.entry.name} serves worst come first."
    said += " Changes are from that plan."
    if left_out := len(first.leading.groups) - len(large[:MOST_ROWS]):
        said += f" comparison.json has {counted(left_out, 'more group')}."
    more = [folded(titles[name], of_figure(name)) for name in rest]
    return Panel(f"By {grouping.title}", lede(said), of_figure(leading), *more)


def sites(compared: Compared, reports: dict[str, str]) -> Panel:
    """`reports` are the addresses of plans' own pages, by name."""

    def item(standing: Standing) -> Markup:
        entry = standing.entry
        said = words.site_changes(compared, standing)
        link = reports.get(entry.name)
        name = tag("a", entry.name, href=link) if link else entry.name
        return joined([tag("b", name, ":"), " ", said])

    changes = [row for standing in compared.standings for row in _site_rows(compared, standing)]
    listing = table("Site changes", ["Plan", "Site", "Change", "Where", "Moves to"], changes)
    return Panel(
        f"Where the {compared.basis.unit_word.plural} go",
        bullets(map(item, compared.standings)),
        folded("As a table", listing) if changes else None,
    )


def _site_rows(compared: Compared, standing: Standing) -> list[list[str]]:
    entry, whereabouts = standing.entry, locator(standing.entry)
    changes = [
        (opening(entry, standing.keeps), "Opens" if entry.optimality else "Given", ""),
        (reinforced(entry), "Gains vehicles", ""),
        *(
            (
                entry.closed.take([origin]),
                "Moves",
                destination(entry, to, whereabouts(entry.sites.lonlat[to])),
            )
            for origin, to in entry.moves
        ),
        (closing(entry), "Closes", ""),
        *((unit, "Not in this plan", "") for _, unit in words.lacking(compared, standing)),
    ]
    rows = (
        [entry.name, name, change, whereabouts(lonlat), to]
        for sites, change, to in changes
        for name, lonlat in zip(sites.names, sites.lonlat, strict=True)
    )
    return list(islice(rows, MOST_ROWS))


def basis(compared: Compared) -> Panel:
    assumed = words.assumptions(compared)
    if compared.basis.public:
        return resting_on(assumed, note(PUBLIC_NOTE))
    commands = (typed(standing.entry.command) for standing in compared.standings)
    return resting_on(
        assumed,
        again(compared.command, compared.notices),
        folded("Each plan's own command", *commands),
    )


def map_note(compared: Compared, dots: Dots) -> str:
    which = "The maps show the planning accidents: those that were not kept back."
    cells = "A cell has the change that most of its accidents see."
    return in_a_row(which * bool(compared.first.held_out), cells * bool(dots.cell_m))


def _cells(metrics: Sequence[Any], name: str, unit: str) -> list[Any]:
    """One figure for each plan, with its change from the first beneath."""
    cells: list[Any] = []
    for own in metrics:
        shown = barred_cell(own, name, unit)
        moved = change_cell(metrics[0], own, name, unit)
        cells.append(shown.over(moved.shown, {"{}, change": moved}) if cells else shown)
    return cells
