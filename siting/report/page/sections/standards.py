"""Each standard as met or missed, and each stage of a programme."""

from dataclasses import replace

from siting.model.comparison import Compared
from siting.model.insights import Judged
from siting.model.result import Result
from siting.report.page.markup import lede, table, tag
from siting.report.page.panel import Panel
from siting.report.page.sections.sites import pinner
from siting.report.page.table import Cell, barred_cell, change_cell, figure_cell, share_cell
from siting.report.words import standards as words
from siting.report.words.figures import figure_titles
from siting.report.words.formats import capitalised
from siting.report.words.terms import on_planning, on_which, unit_noun, unit_of, units_title

MOST_PINS = 12  # in a row of the stages


def standards(result: Result) -> Panel | None:
    if not result.standards:
        return None
    held_out = bool(result.insights.holdout)
    rows = [
        [
            words.named(each, result.scenario),
            share_cell(each.covered).with_bar(each.covered),
            capitalised(words.verdict(each)),
            *[share_cell(each.held_out)] * held_out,
        ]
        for each in result.standards
    ]
    heads = ["Standard", "Reached", "Met or missed", *["Reached, held out"] * held_out]
    worst = "The share in every group is the worst group's." * result.scenario.each
    judged = f"They are judged{on_planning(result)}." * held_out
    return Panel("The standards", lede(worst, judged), table("Standards", heads, rows))


def compared_standards(compared: Compared) -> Panel | None:
    if not compared.first.standards:
        return None

    def judged(each: Judged) -> Cell:
        said = capitalised(words.verdict(each))
        more = {"{}, met or missed": said}
        if each.held_out is None:
            return share_cell(each.covered).over(said, more)
        held = share_cell(each.held_out)
        small = f"{said}; {held.shown} held out"
        return share_cell(each.covered).over(small, more | {"{}, held out": held})

    heads = ["Plan", *(words.named(each, compared.basis) for each in compared.first.standards)]
    rows = [[of.entry.name, *map(judged, of.entry.standards)] for of in compared.standings]
    said = "Every plan is held to each standard, whether or not it was planned for it."
    return Panel("The standards", lede(said), table("Standards", heads, rows))


def stages(result: Result) -> Panel | None:
    if not result.stages:
        return None
    name, unit, sites = words.stage_figure(result), unit_of(result), result.sites
    pin, today, rows, opened = pinner(sites), int(sites.existing.sum()), [], 0
    for number, stage in enumerate(result.stages, 1):
        new, opened = range(today + opened, today + stage.units), stage.units
        pins = list(map(pin, new[:MOST_PINS]))
        more = f" and {len(new) - len(pins):,} more" * (len(new) > len(pins))
        shown = tag("span", *pins, more, class_="pins")
        lower, higher = (stage.metrics, stage.best_metrics)[:: 1 if name == "covered" else -1]
        row = [
            f"Stage {number}",
            Cell(", ".join(sites.ids[row] for row in new), shown),
            stage.units,
            barred_cell(stage.metrics, name, unit),
            figure_cell(stage.best_metrics, name, unit),
            replace(change_cell(lower, higher, name, unit), shown=words.given_up(result, stage)),
        ]
        rows.append(row + [stage.cost] * (stage.cost is not None))
    proven = all(stage.best_proven for stage in result.stages)
    heads = [
        "Stage",
        "Opens",
        f"{units_title(unit_noun(result))} by its end",
        figure_titles(result)[name],
        f"Best {'' if proven else 'found '}for this stage alone",
        "Gives up",
        *["Cost of this stage"] * (sites.cost is not None),
    ]
    said = (
        "Nothing opens only to close, and every stage counts equally. A stage that was planned "
        "alone could stand elsewhere, and the table shows what each gives up."
    )
    return Panel("The stages", lede(said, on_which(result)), table("Stages", heads, rows))
