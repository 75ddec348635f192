"""The short account of a plan that the terminal shows."""

import math
from collections.abc import Sequence

from siting.model.insights import GroupFigures
from siting.model.places import Sites
from siting.model.result import Result
from siting.model.scenario import Scenario
from siting.model.study import Intake
from siting.model.text import printable
from siting.report.words import assumed, firm, fleet, sentences
from siting.report.words.figures import figure, in_one_line
from siting.report.words.formats import (
    MOST_CHANGES,
    MOST_NAMED,
    counted,
    format_share,
    format_travel,
    listed,
)
from siting.report.words.naming import command
from siting.report.words.places import closing, described, has_own_name, moves_described, opening
from siting.report.words.proof import proof
from siting.report.words.shortfall import shortfall_notes, target_note
from siting.report.words.standards import stages_summary, standards_summary
from siting.report.words.terms import changes_units, role, unit_noun, unit_of, units_title

MOST_EXISTING_LISTED = 50
PUBLIC_NOTE = "Only report.html and tables.xlsx are made for the public; keep the rest private."


def summary(result: Result) -> str:
    """Plain text, safe to print: the answer, its figures, the input, and what to try next."""
    answer = [
        sentences.headline(result),
        firm.handful_note(result),
        fleet.overload_note(result),
        *fleet.basis_notes(result),
        assumed.holdout_note(result),
        target_note(result),
        sentences.first_look_note(result),
        assumed.limit_note(result.scenario, result.accidents),
        proof(result),
        firm.future_note(result),
        sentences.choice_note(result),
        _verdicts(result),
        sentences.cost_note(result),
        *shortfall_notes(result),
    ]
    return paragraphs(
        answer,
        [*_figures(result), *fleet.summary_lines(result), sentences.kmeans_note(result)],
        standards_summary(result),
        stages_summary(result),
        _sites(result),
        _input(result),
        noted(result.notices, result.scenario),
        _next_step(result),
    )


def noted(notices: tuple[str, ...], scenario: Scenario) -> list[str]:
    return [f"Note: {notice}" for notice in (*notices, *[PUBLIC_NOTE] * scenario.public)]


def paragraphs(*blocks: list[str]) -> str:
    joined = ("\n".join(printable(line) for line in block if line) for block in blocks)
    return "\n\n".join(filter(None, joined))


def rows_used(used: int, rows: int, intake: Intake) -> str:
    return f"Used {used:,} of {counted(rows, 'row')}. Where: {intake.place}."


def rows_skipped(intake: Intake) -> str:
    reasons = [f"{reason} ({count:,})" for reason, count in intake.skipped_counts.items() if count]
    return f"Skipped: {'; '.join(reasons)}. See skipped.csv." * bool(reasons)


def _verdicts(result: Result) -> str:
    said = [
        f"{sentences.rule_name(each.rule)} {each.units}{'' if each.clear else ' (not clear)'}"
        for each in result.explanation.verdicts
    ]
    return f"{units_title(unit_noun(result))} by each rule: {', '.join(said)}." if said else ""


def _figures(result: Result) -> list[str]:
    insights, holdout = result.insights, result.insights.holdout
    changed = changes_units(result)
    rest = f"{role(result).capitalize()} accidents"
    rows = {
        "Held-out accidents": holdout and holdout.metrics,
        "Held-out accidents, before": holdout and changed and holdout.before,
        rest if holdout else "Service": result.metrics,
        f"{rest}, before" if holdout else "Before": changed and insights.before,
    }
    lines = [f"{name}: {in_one_line(result.scenario, row)}." for name, row in rows.items() if row]
    groups = holdout.groups if holdout and holdout.groups else insights.groups
    if groups and result.accidents.groups:
        name, metrics = groups[0].name, groups[0].metrics
        covered = "" if metrics.covered is None else f"{format_share(metrics.covered)} covered, "
        if doubt := firm.group_range(groups[0]):
            covered = f"{covered[:-2]}, or {doubt} allowing for chance; "
        mean = format_travel(metrics.mean, unit_of(result))
        title = result.accidents.groups.title
        held = ", held out" if groups is not insights.groups else ""
        worst = f"{title} {name} ({covered}mean {mean})"
        lines.append(f"Worst served of {counted(len(groups), 'group')}{held}: {worst}.")
        if loss := _greatest_loss(result, groups):
            lines.append(f"Loses most{held}: {title} {loss}.")
    return lines


def _greatest_loss(result: Result, groups: Sequence[GroupFigures]) -> str:
    name, sign = ("covered", 1) if result.scenario.radius else ("mean", -1)

    def loss(group: GroupFigures) -> float:
        old, new = (getattr(metrics, name, None) for metrics in (group.before, group.metrics))
        return 0 if old is None or new is None else sign * (old - new)

    if not result.closed or loss(group := max(groups, key=loss)) <= 0:
        return ""
    old, new = (figure(metrics, name, unit_of(result)) for metrics in (group.before, group.metrics))
    return f"{group.name} ({name} {new}, from {old})" * (old != new)


def _sites(result: Result) -> list[str]:
    """Which units are new, close, move and stay."""
    sites, new, word = result.sites, opening(result), result.scenario.unit_word
    by_site = result.scenario.counts_vehicles
    lines = fleet.stationed(result) if by_site else []
    if len(new) and result.optimality and not by_site:
        lines += ["To open:", *(f"  {line}" for line in _to_open(result, new))]
        lines += [
            firm.stability_note(result),
            firm.rivals_note(result),
            firm.elsewhere_note(result),
        ]
    if gone := closing(result):
        names = described(result, gone.take(slice(MOST_CHANGES)))
        lines.append(f"To close: {listed(names, len(gone))}.")
    lines += [f"To move: {move}." for move in moves_described(result, MOST_CHANGES)]
    if len(result.moves) > MOST_CHANGES:
        lines.append(f"plan.json lists {counted(len(result.moves) - MOST_CHANGES, 'more move')}.")
    if by_site:
        return lines
    if new and not result.optimality and any(has_own_name(new, word)):
        lines.append(f"Sites measured: {_named(new)}.")
    if existing := sites.take(sites.existing):
        title = "Staying open" if len(result.closed) else f"Existing {word.plural}"
        if any(has_own_name(existing, word)):
            staying = _named(existing)
        else:
            title, staying = f"{title}, by id", listed(existing.ids[:MOST_NAMED], len(existing))
        lines.append(f"{title}: {staying}.")
    return lines


def _to_open(result: Result, new: Sites) -> list[str]:
    lines, stability = [], result.firmness.stability
    for row, site in enumerate(described(result, new.take(slice(MOST_CHANGES)))):
        if result.stages:
            site = f"Stage {result.stage_of(row)}: {site}"
        if stability:
            site += f": {firm.verdict(stability.share[row])}, {stability.share[row]:.0%}"
        lines.append(site)
    return lines + [f"and {len(new) - len(lines):,} more in sites.csv"] * (len(new) > len(lines))


def _named(sites: Sites) -> str:
    """All of them, or else only a few."""
    most = MOST_EXISTING_LISTED if len(sites) <= MOST_EXISTING_LISTED else MOST_NAMED
    return listed(sites.names[:most], len(sites))


def _input(result: Result) -> list[str]:
    intake = result.study.intake
    lines = [rows_used(intake.used, intake.rows, intake), _period(result), rows_skipped(intake)]
    if weightless := int((result.accidents.weight == 0).sum()):
        lines.append(f"With weight 0, and so in no figure: {counted(weightless, 'accident')}.")
    limits = [] if result.scenario.nearest_serves else assumed.serving(result.scenario)
    return [*lines, result.travel, *limits]


def _period(result: Result) -> str:
    intake, moments = result.study.intake, result.accidents.moments
    if moments is None or not (period := moments.period):
        return f"When: not known. {intake.no_dates}" if intake.no_dates else ""
    columns = ", ".join(map(repr, intake.dated_by))
    undated = int((~moments.dated).sum())
    rest = f"; no date for {counted(undated, 'accident')}" * bool(undated)
    return f"When: {period[0]} to {period[1]}, by {columns}{rest}. {intake.no_dates}".strip()


def _next_step(result: Result) -> list[str]:
    """A rule for the number of units is no service standard, so offer one that fits the data."""
    p90 = result.metrics.p90
    if result.choice.rule not in sentences.RULES or result.scenario.radius or not p90:
        return []
    rounded = float(f"{p90:.1g}")
    if result.metrics.unit == "min":
        radius = f"{math.ceil(p90)}min"
    else:
        radius = f"{rounded / 1000:.0f}km" if rounded >= 1000 else f"{max(rounded, 10):.0f}m"
    dropped = ("method", "choose_k", "max_units", "explain", "starts", "max_iter", "init", "name")
    kept = {name: value for name, value in result.scenario.given().items() if name not in dropped}
    question = Scenario.of(result.scenario.accidents, kept | {"radius": radius})
    return [
        f"For the fewest {unit_noun(result).plural} that reach every accident within {radius}:",
        f"  {command(question, whole_paths=True)}",
    ]
