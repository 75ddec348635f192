"""The sections on accidents. Each is None when the plan has nothing to put in it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from siting.model.arrays import Floats, Ints
from siting.model.insights import GroupFigures
from siting.model.places import Accidents
from siting.model.result import Measured, Result
from siting.report.page.markup import MOST_ROWS, folded, joined, lede, note, table, tag, titled
from siting.report.page.panel import Panel
from siting.report.page.table import (
    Cell,
    barred_cell,
    cell,
    change_cell,
    figure_cell,
    share_cell,
    travel_cell,
)
from siting.report.words.figures import figure, figure_titles
from siting.report.words.firm import group_range
from siting.report.words.formats import capitalised, counted, format_position
from siting.report.words.places import locator
from siting.report.words.shortfall import causes, missed_rows
from siting.report.words.terms import (
    FEWEST_IN_PUBLIC,
    accident_noun,
    changes_units,
    on_which,
    role,
    too_few,
    unit_of,
    units_title,
)

MOST_MISSED = 20


def main_figures(result: Result) -> Markup:
    titles, unit = figure_titles(result), unit_of(result)
    cases = {f"{accident_noun(result).capitalize()}s": (result.accidents, result.metrics)}
    if (held_out := result.study.held_out) and (holdout := result.insights.holdout):
        cases = {"Held-out accidents": (held_out, holdout.metrics)} | cases
    rows = [
        [case, len(accidents), result.units, *(figure_cell(of, name, unit) for name in titles)]
        for case, (accidents, of) in cases.items()
    ]
    heads = ["Measured on", "Accidents", units_title(result.scenario.unit_word), *titles.values()]
    return table("The plan", heads, rows)


def before_and_after(result: Result) -> Panel | None:
    holdout, titles, unit = result.insights.holdout, figure_titles(result), unit_of(result)
    compared = changes_units(result) and result.insights.before is not None
    if not (holdout or compared):
        return None
    cases = {"Held-out accidents": (holdout.before, holdout.metrics)} if holdout else {}
    rest = f"{role(result).capitalize()} accidents" if holdout else ""
    cases[rest] = (result.insights.before, result.metrics)

    def row(label: str, metrics: Any) -> list[Any]:
        return [label, *(figure_cell(metrics, name, unit) for name in titles)]

    def changed(case: str, before: Any, after: Any) -> Markup:
        changes = ["Change", *(change_cell(before, after, name, unit) for name in titles)]
        rows = [
            row(f"Existing {result.scenario.unit_word.plural} today", before),
            row("With this plan", after),
            changes,
        ]
        return table(case or "Before and after", [case, *titles.values()], rows, chosen=2)

    if compared:
        tables = [changed(case, *both) for case, both in cases.items()]
    else:
        rows = [row(case, after) for case, (_, after) in cases.items()]
        tables = [table("Held-out accidents", ["", *titles.values()], rows, chosen=0)]
    fairer = (
        "The held-out accidents had no part in choosing the sites, "
        "so they are the fairer guide to how the plan will do."
    )
    caution = "Travel is over the accidents reached, so reaching more of them can raise it."
    return Panel(
        "Before and after" if compared else "On the held-out accidents",
        lede(fairer * bool(holdout and result.optimality)),  # whoever gave sites may have seen them
        *tables,
        note(caution * ("unreachable" in titles)),
    )


def groups(result: Result) -> Panel | None:
    holdout, grouping = result.insights.holdout, result.accidents.groups
    if grouping is None or not result.insights.groups:
        return None
    planning = _group_table(result, grouping.title, result.insights.groups)
    title = f"By {grouping.title}"
    if not (holdout and holdout.groups):
        return Panel(title, lede("Worst served first.", on_which(result)), planning)
    return Panel(
        title,
        lede("On the held-out accidents, worst served first."),
        _group_table(result, grouping.title, holdout.groups),
        folded(f"The same on the {role(result)} accidents", planning),
    )


def missed_accidents(result: Result) -> Panel | None:
    missed, travel, accidents = missed_rows(result), result.service.travel, result.accidents
    drawn = result.service.random_calls  # no call is an accident
    if not len(missed) or result.scenario.public or (drawn and not result.metrics.unreachable):
        return None
    explained, unit = causes(result), unit_of(result)

    def cells(row: int) -> list[Any]:
        site = result.service.site[row]
        return [
            next((miss.cause.capitalize() for miss in result.misses if row in miss.rows), ""),
            result.sites.names[site] if site >= 0 else "none",
            travel_cell(float(travel[row]), unit) if site >= 0 else "",
            format_position(accidents.lonlat[row]),
        ]

    titles = ["Why", capitalised(result.scenario.site_word), "Travel", "Latitude, longitude"]
    which, rows = farthest(result, accidents, missed, travel, cells)
    listing = table("Accidents missed", ["Accident", "Where", *titles], rows)
    weighty = " with a weight above 0" * (not accidents.weight.all())
    misses = "is more often late than not for" if result.service.times else "misses"
    said = lede(
        f"The plan {misses} {counted(len(missed), accident_noun(result))}{weighty}, "
        "marked in black on the map and listed in assignments.csv.",
        *(f"{each.cause}: {len(each.rows):,}." for each in explained if len(explained) > 1),
    )
    return Panel("What the plan misses", said, (folded if result.met else titled)(which, listing))


def farthest(
    plan: Measured,
    accidents: Accidents,
    missed: Ints,
    travel: Floats,
    cells: Callable[[int], list[Any]],
) -> tuple[str, list[list[Any]]]:
    """A heading, and rows of an id that leads to the map, its whereabouts and its `cells`."""
    first = missed[np.argpartition(-travel[missed], min(MOST_MISSED, len(missed) - 1))]
    rows, whereabouts = [], locator(plan)
    for row in sorted(first[:MOST_MISSED].tolist(), key=lambda row: (-travel[row], row)):
        id, at = cell(str(accidents.ids[row].as_py())), accidents.lonlat[row]
        button = tag("button", id.shown, data_at=f"{at[0]:.6f},{at[1]:.6f}")
        rows.append([replace(id, shown=button), whereabouts(at), *cells(row)])
    ranked = np.isinf(travel[missed]).sum() < len(rows)  # those with no unit have no distance
    some = f"The farthest {len(rows)}" if ranked else f"{len(rows)} of them"
    return some if len(rows) < len(missed) else "Which they are", rows


def _group_table(result: Result, title: str, figures: tuple[GroupFigures, ...]) -> Markup:
    titles = {name: head for name, head in figure_titles(result).items() if name != "median"}
    large = [group for group in figures if not too_few(result.scenario, group.accidents)]
    unit = unit_of(result)

    def with_before(group: GroupFigures, name: str) -> Cell:
        shown = barred_cell(group.metrics, name, unit)
        if name == "covered" and group.covered_range:
            low, high = map(share_cell, group.covered_range)
            shown = shown.over(group_range(group), {"{}, low": low, "{}, high": high})
        if group.before is None:
            return shown
        before = figure_cell(group.before, name, unit)
        small = f"{before.shown} before" * (before.shown != figure(group.metrics, name, unit))
        return shown.over(small, {"{}, before": before})

    rows = [
        [group.name, group.accidents, *(with_before(group, name) for name in titles)]
        for group in large[:MOST_ROWS]
    ]
    left_out = {
        f"with under {FEWEST_IN_PUBLIC} accidents": len(figures) - len(large),
        "better served, which plan.json has": len(large) - len(rows),
    }
    notes = [
        note(f"Not listed: {counted(count, 'group')} {why}.")
        for why, count in left_out.items()
        if count
    ]
    chance = "A small group's share owes much to chance: its likely range is under it."
    notes.append(note(chance * any(map(group_range, large[:MOST_ROWS]))))
    heads = [capitalised(title), "Accidents", *titles.values()]
    return joined([table(f"By {title}", heads, rows), *notes])
