"""The sections on accidents. Each is None when the plan has nothing to put in it."""

from typing import Any

import numpy as np
from markupsafe import Markup

from siting.model.insights import GroupFigures
from siting.model.result import Result
from siting.report.map.dots import FEWEST_IN_PUBLIC, Dots
from siting.report.map.public import shown_rows, without_positions
from siting.report.page.markup import folded, joined, lede, table, tag, with_bar, with_small
from siting.report.page.panel import Panel
from siting.report.page.sections.sites import position
from siting.report.words import assumed, sentences
from siting.report.words.figures import change, changes_units, figure, figure_titles
from siting.report.words.formats import counted, format_travel, listed

MOST_GROUPS = 500
MOST_MISSED = 20


def before_and_after(result: Result) -> Panel | None:
    holdout, titles, unit = result.insights.holdout, figure_titles(result), result.metrics.unit
    compared = changes_units(result) and result.insights.before is not None
    if not (holdout or compared):
        return None
    cases = {"Held-out accidents": (holdout.before, holdout.metrics)} if holdout else {}
    rest = f"{sentences.role(result).capitalize()} accidents" if holdout else ""
    cases[rest] = (result.insights.before, result.metrics)

    def row(label: str, metrics: Any) -> list[str]:
        return [label, *(figure(metrics, name, unit) for name in titles)]

    def changed(case: str, before: Any, after: Any) -> Markup:
        changes = ["Change", *(change(before, after, name, unit) for name in titles)]
        rows = [row("Existing units today", before), row("With this plan", after), changes]
        return table(case or "Before and after", [case, *titles.values()], rows, chosen=2)

    if compared:
        tables = [changed(case, *both) for case, both in cases.items()]
    else:
        rows = [row(case, after) for case, (_, after) in cases.items()]
        tables = [table("Held-out accidents", ["", *titles.values()], rows, chosen=0)]
    said = None
    if holdout and result.optimality:  # whoever chose given sites may have seen them
        said = lede(
            "The held-out accidents had no part in choosing the sites, "
            "so they are the fairer guide to how the plan will do."
        )
    if "unreachable" in titles:
        caution = "Travel is over the accidents reached, so reaching more of them can raise it."
        tables.append(tag("p", caution, class_="note"))
    title = "Before and after" if compared else "On the held-out accidents"
    return Panel(title, joined([said, *tables]))


def groups(result: Result) -> Panel | None:
    holdout, grouping = result.insights.holdout, result.accidents.groups
    if grouping is None or not result.insights.groups:
        return None
    planning = _group_table(result, grouping.title, result.insights.groups)
    if holdout and holdout.groups:
        html = [
            lede("On the held-out accidents, worst served first."),
            _group_table(result, grouping.title, holdout.groups),
            folded(f"The same on the {sentences.role(result)} accidents", planning),
        ]
    else:
        html = [lede("Worst served first."), planning]
    return Panel(f"By {grouping.title}", joined(html))


def out_of_reach(result: Result) -> Panel | None:
    covered, travel, accidents = result.covered, result.service.travel, result.accidents
    reached = result.service.site >= 0 if covered is None else covered
    missed = np.flatnonzero(~reached & (accidents.weight > 0))
    if not len(missed) or result.scenario.public:
        return None
    farthest = missed[np.argpartition(-travel[missed], min(MOST_MISSED, len(missed) - 1))]
    rows = [
        [
            accidents.ids[row].as_py(),
            position(accidents.lonlat[row]),
            result.sites.names[site] if (site := result.service.site[row]) >= 0 else "none",
            format_travel(float(travel[row]), result.metrics.unit) if site >= 0 else "",
        ]
        for row in sorted(farthest[:MOST_MISSED].tolist(), key=lambda row: (-travel[row], row))
    ]
    listing = table("Out of reach", ["Accident", "Latitude, longitude", "Unit", "Travel"], rows)
    noun = sentences.accident_noun(result)
    weighty = " with a weight above 0" * bool((accidents.weight[~reached] == 0).any())
    said = lede(
        f"The plan misses {counted(len(missed), noun)}{weighty}, marked in black on the map and "
        "listed in assignments.csv."
    )
    ranked = np.isinf(travel[missed]).sum() < len(rows)  # those with no unit have no distance
    some = f"The farthest {len(rows)}" if ranked else f"{len(rows)} of them"
    title = some if len(rows) < len(missed) else "Which they are"
    return Panel("Out of reach", said + (folded if result.met else _titled)(title, listing))


def basis(result: Result, dots: Dots) -> Panel:
    intake = result.study.intake
    counts = {"Read": intake.rows, "Used": intake.used}
    counts |= {f"Skipped: {reason}": count for reason, count in intake.skipped_counts.items()}
    rows = [[without_positions(result, label), f"{count:,}"] for label, count in counts.items()]
    accounts = [
        table("Rows used and skipped", ["Rows", "Count"], rows),
        *(tag("p", note, class_="note") for note in _data_notes(result, dots)),
    ]
    listing = tag("ul", *(tag("li", said) for said in assumed.assumptions(result)))
    columns = [_titled("Assumptions", listing), _titled("The data", joined(accounts))]
    again = _titled("To make this report again", tag("pre", sentences.command(result.scenario)))
    return Panel("What this rests on", tag("div", *columns, class_="columns") + again)


def _data_notes(result: Result, dots: Dots) -> list[str]:
    notes = []
    if names := dict.fromkeys(file.name for file in result.study.files):
        notes.append(f"From {listed(['a Python table' if n == 'table' else n for n in names])}.")
    if weightless := int((result.accidents.weight == 0).sum()):
        notes.append(f"With weight 0, and so drawn but in no figure: {weightless:,}.")
    if dots.cell_m:
        notes.append("The map shows cells of accidents; the figures use their exact positions.")
    if result.scenario.public:
        accidents = counted(int((dots.of_accident < 0).sum()), "accident")
        sites = counted(len(result.sites) - len(shown_rows(result)), "site")
        notes.append(
            f"This page is for the public. Its map leaves out cells and new sites that have under "
            f"{FEWEST_IN_PUBLIC} accidents (here {accidents} and {sites}), and draws other new "
            "sites up to 400 m from where they stand."
        )
    return notes


def _group_table(result: Result, title: str, figures: tuple[GroupFigures, ...]) -> Markup:
    titles = {name: head for name, head in figure_titles(result).items() if name != "median"}
    fewest, unit = FEWEST_IN_PUBLIC if result.scenario.public else 0, result.metrics.unit
    large = [group for group in figures if group.accidents >= fewest]

    def cell(group: GroupFigures, name: str) -> str:
        now = figure(group.metrics, name, unit)
        before = figure(group.before or group.metrics, name, unit)
        shown = with_bar(now, group.metrics.covered) if name == "covered" else now
        return shown if before == now else with_small(shown, f"{before} before")

    rows = [
        [group.name, f"{group.accidents:,}", *(cell(group, name) for name in titles)]
        for group in large[:MOST_GROUPS]
    ]
    left_out = {
        f"with under {fewest} accidents": len(figures) - len(large),
        "better served, which plan.json has": len(large) - len(rows),
    }
    notes = [
        tag("p", f"Not listed: {counted(count, 'group')} {why}.", class_="note")
        for why, count in left_out.items()
        if count
    ]
    heads = [title[:1].upper() + title[1:], "Accidents", *titles.values()]
    return joined([table(f"By {title}", heads, rows), *notes])


def _titled(title: str, content: Markup) -> Markup:
    return tag("div", tag("h3", title), content)
