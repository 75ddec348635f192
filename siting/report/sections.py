"""The tables below the map. Each section is None when the plan has nothing to put in it."""

from typing import Any

import numpy as np
from markupsafe import Markup

from siting.model.insights import GroupFigures, UnitStep
from siting.model.measures import Metrics
from siting.model.result import Result
from siting.report import sentences
from siting.report.answer import figure, figure_titles, without_positions
from siting.report.dots import FEWEST_IN_PUBLIC, Dots
from siting.report.map_data import site_figures, site_labels
from siting.report.markup import joined, table, tag, with_bar, with_small
from siting.report.panel import Panel
from siting.report.wording import counted, format_share, format_travel, format_weight

MOST_GROUPS = 500
MOST_MISSED = 20


def before_and_after(result: Result) -> Panel | None:
    holdout, titles = result.insights.holdout, figure_titles(result)
    cases = [("Held-out accidents", holdout.before, holdout.metrics)] if holdout else []
    cases.append(("Planning accidents" if holdout else "", result.insights.before, result.metrics))
    rows: list[list[Any]] = []
    for case, before, after in cases:
        lead = f"{case}: " if case else ""
        if before and result.new_units:
            added = f"with {counted(result.new_units, 'new unit')}"
            for label, metrics in ("existing units alone", before), (added, after):
                rows.append([(lead + label).capitalize(), *(figure(metrics, n) for n in titles)])
            rows.append(["Change", *(tag("b", _change(before, after, name)) for name in titles)])
        elif holdout:
            rows.append([case, *(figure(after, name) for name in titles)])
    if not rows:
        return None
    title = "Before and after" if len(rows) > 2 else "On accidents that the plan never saw"
    lede = holdout and _lede(
        f"The {len(holdout.service.site):,} held-out accidents had no part in choosing the sites, "
        "so they are the fairer guide to how the plan will do."
    )
    return Panel(title, joined([lede, table(title, ["", *titles.values()], rows)]))


def groups(result: Result) -> Panel | None:
    holdout, grouping = result.insights.holdout, result.accidents.groups
    if grouping is None or not result.insights.groups:
        return None
    planning = _group_table(result, grouping.title, result.insights.groups)
    if holdout and holdout.groups:
        html = [
            _lede("On the held-out accidents, worst served first."),
            _group_table(result, grouping.title, holdout.groups),
            tag("details", tag("summary", "The same on the planning accidents"), planning),
        ]
    else:
        html = [_lede("Worst served first."), planning]
    return Panel(f"By {grouping.title}", joined(html))


def opening_order(result: Result) -> Panel | None:
    steps, name = result.insights.opening, _main_figure(result)
    if len(steps) < 2:
        return None
    before, unit, labels = result.insights.before, result.metrics.unit, site_labels(result.sites)
    nothing = Metrics(unit, None, None, None, None, 0.0, 1.0)
    earlier: list[Any] = [before or nothing, *steps]
    titles = {key: title for key, title in figure_titles(result).items() if hasattr(steps[0], key)}
    rows = [
        [_site(result, step.site, labels), order, _change(earlier[order - 1], step, name, unit)]
        + [_step_figure(step, key, unit) for key in titles]
        for order, step in enumerate(steps, 1)
    ]
    heads = ["Unit", "Order", "Gain" if name == "covered" else "Change in mean", *titles.values()]
    lede = _lede("Each row opens the unit that then helps most, and gives the figures so far.")
    return Panel("The order in which to open them", lede + table("Opening order", heads, rows))


def sites(result: Result) -> Panel:
    scenario, unit, name = result.scenario, result.metrics.unit, _main_figure(result)
    titles, labels, each = figure_titles(result), site_labels(result.sites), site_figures(result)
    closing = {step.site: step for step in result.insights.closing}
    busiest = max((figures.accidents for figures in each if figures), default=0) or 1
    heads = {
        "position": not scenario.public and "Latitude, longitude",
        "accidents": "Accidents served",
        "weight": scenario.weight is not None and "Weight",
        **{key: titles.get(key) for key in ("covered", "mean", "max")},
        "closing": len(closing) > 1 and f"If it closes: {'cover' if name == 'covered' else 'mean'}",
    }
    shown = [key for key, head in heads.items() if head]

    def cells(row: int) -> list[Any]:
        lon, lat = result.sites.lonlat[row]
        said = {"position": f"{lat:.5f}, {lon:.5f}", "accidents": f"under {FEWEST_IN_PUBLIC}"}
        if figures := each[row]:
            said |= {
                "accidents": with_bar(f"{figures.accidents:,}", figures.accidents / busiest),
                "weight": format_weight(figures.weight),
                "covered": format_share(figures.covered),
                "mean": format_travel(figures.mean, unit),
                "max": format_travel(figures.max, unit),
            }
        if figures and (step := closing.get(row)):
            said["closing"] = _change(result.metrics, step, name)
            if step.unreachable > result.metrics.unreachable:
                cut_off = f"{format_share(step.unreachable)} unreachable"
                said["closing"] = with_small(said["closing"], cut_off)
        return [_site(result, row, labels), *(said.get(key, "") for key in shown)]

    rows = map(cells, np.argsort(result.sites.existing, kind="stable").tolist())
    notes = []
    if result.new_units and result.optimality and result.optimality.among != "candidates":
        notes.append("Each new site is a place to search around, not an address.")
    if result.new_units and result.sites.existing.any():
        notes.append("New units come first; existing ones have square markers.")
    if heads["closing"]:
        notes.append("The last column is the change for the whole plan if that unit alone closes.")
    listing = table("Sites", ["Unit", *(str(heads[key]) for key in shown)], rows)
    return Panel("The sites", joined([_lede(" ".join(notes)) if notes else None, listing]))


def out_of_reach(result: Result) -> Panel | None:
    reached = result.service.site >= 0 if result.covered is None else result.covered
    missed = np.flatnonzero(~reached & (result.accidents.weight > 0))
    if not len(missed) or result.scenario.public:
        return None
    travel, accidents = result.service.travel, result.accidents
    farthest = missed[np.argpartition(-travel[missed], min(MOST_MISSED, len(missed) - 1))]
    rows = [
        [
            accidents.ids[row].as_py(),
            "{1:.5f}, {0:.5f}".format(*accidents.lonlat[row]),
            result.sites.names[site] if (site := result.service.site[row]) >= 0 else "none",
            format_travel(float(travel[row]), result.metrics.unit),
        ]
        for row in sorted(farthest[:MOST_MISSED].tolist(), key=lambda row: (-travel[row], row))
    ]
    listing = table(
        "Out of reach", ["Accident", "Latitude, longitude", "Nearest unit", "Travel"], rows
    )
    if result.met:
        listing = tag("details", tag("summary", f"The farthest {len(rows)}"), listing)
    lede = (
        f"The plan does not reach {counted(len(missed), 'accident')}, marked in black on the map."
    )
    return Panel("Out of reach", _lede(f"{lede} assignments.csv lists them all.") + listing)


def basis(result: Result, dots: Dots) -> Panel:
    intake = result.study.intake
    counts = {"Read": intake.rows, "Used": intake.used}
    counts |= {f"Skipped: {reason}": count for reason, count in intake.skipped_counts.items()}
    rows = [[without_positions(result, label), f"{count:,}"] for label, count in counts.items()]
    notes = (
        ["From " + ", ".join(f.name for f in result.study.files) + "."]
        if result.study.files
        else []
    )
    if weightless := int((result.accidents.weight == 0).sum()):
        notes.append(f"With weight 0, and so drawn but in no figure: {weightless:,}.")
    if dots.cell_m:
        notes.append("The map shows cells of accidents; the figures use their exact positions.")
    if result.scenario.public:
        notes.append(
            f"This page is for the public. Cells with under {FEWEST_IN_PUBLIC} accidents are not "
            f"drawn ({counted(int((dots.of_accident < 0).sum()), 'accident')} in all), and new "
            "sites are drawn up to 400 m from where they stand."
        )
    columns = [
        tag(
            "div",
            tag("h3", "Assumptions"),
            tag("ul", *(tag("li", s) for s in sentences.assumptions(result))),
        ),
        tag(
            "div",
            table("Rows used and skipped", ["Rows", "Count"], rows),
            tag("p", " ".join(notes), class_="note"),
        ),
    ]
    html = [
        tag("div", *columns, class_="columns"),
        tag("h3", "To make this report again"),
        tag("pre", sentences.command(result.scenario)),
    ]
    return Panel("What this rests on", joined(html))


def _group_table(result: Result, title: str, figures: tuple[GroupFigures, ...]) -> Markup:
    titles = {name: head for name, head in figure_titles(result).items() if name != "median"}
    fewest = FEWEST_IN_PUBLIC if result.scenario.public else 0
    shown = [group for group in figures if group.accidents >= fewest][:MOST_GROUPS]

    def cell(group: GroupFigures, name: str) -> Any:
        now = figure(group.metrics, name)
        now = with_bar(now, group.metrics.covered) if name == "covered" else now
        changed = group.before and figure(group.before, name) != figure(group.metrics, name)
        return (
            with_small(now, f"{figure(group.before, name)} before")
            if changed and group.before
            else now
        )

    rows = [[g.name, f"{g.accidents:,}", *(cell(g, name) for name in titles)] for g in shown]
    listing = table(
        f"By {title}", [title[:1].upper() + title[1:], "Accidents", *titles.values()], rows
    )
    if left_out := len(figures) - len(shown):
        why = f"with under {fewest} accidents or " * bool(fewest)
        note = f"Not listed: {counted(left_out, 'group')} {why}past the first {MOST_GROUPS}."
        return listing + tag("p", note, class_="note")
    return listing


def _site(result: Result, row: int, labels: list[str]) -> Markup:
    name, kind = result.sites.names[row], "pin existing" if result.sites.existing[row] else "pin"
    pin = tag(
        "button", labels[row], class_=kind, data_site=row, aria_label=f"Show {name} on the map"
    )
    return tag("span", pin, name, class_="named")


def _main_figure(result: Result) -> str:
    return "covered" if result.scenario.radius else "mean"


def _step_figure(step: UnitStep, name: str, unit: str) -> str:
    if name == "mean":
        return format_travel(step.mean, unit)
    share = getattr(step, name)
    return with_bar(format_share(share), share) if name == "covered" else format_share(share)


def _change(before: Any, after: Any, name: str, unit: str = "") -> str:
    """From one figure to another, signed; shares change by percentage points."""
    old, new = getattr(before, name), getattr(after, name)
    if old is None or new is None:
        return ""
    if (size := abs(new - old)) <= 1e-12 * max(old, 1):
        return "none"
    sign = "+" if new > old else "\N{MINUS SIGN}"
    if name in ("covered", "unreachable"):
        return f"{sign}{format_share(size).removesuffix('%')} points"
    return sign + format_travel(size, unit or before.unit)


def _lede(text: str) -> Markup:
    return tag("p", text, class_="lede")
