"""The short account of a plan that the terminal shows."""

import math

import numpy as np

from siting.model.result import Result
from siting.model.scenario import Scenario
from siting.model.text import printable
from siting.report.words import assumed, sentences
from siting.report.words.formats import counted, format_share, format_travel, listed
from siting.report.words.naming import command

MOST_EXISTING_LISTED = 50
PUBLIC_NOTE = "Only report.html is made for the public; keep the files beside it private."


def summary(result: Result) -> str:
    """Plain text, safe to print: the answer, its figures, the input, and what to try next."""
    answer = [
        sentences.headline(result),
        sentences.target_note(result),
        assumed.limit_note(result.scenario, result.accidents.period),
        sentences.proof(result),
        sentences.choice_note(result),
        _verdicts(result),
        *sentences.changes_notes(result),
        sentences.cost_note(result),
        sentences.kmeans_note(result),
        *sentences.shortfall_notes(result),
    ]
    notices = [*result.notices, *([PUBLIC_NOTE] if result.scenario.public else [])]
    notes = [f"Note: {notice}" for notice in notices]
    return paragraphs(answer, _figures(result), _input(result), notes, _next_step(result))


def paragraphs(*blocks: list[str]) -> str:
    joined = ("\n".join(printable(line) for line in block if line) for block in blocks)
    return "\n\n".join(filter(None, joined))


def _verdicts(result: Result) -> str:
    said = [
        f"{each.rule.replace('bic', 'BIC')} {each.units}{'' if each.clear else ' (not clear)'}"
        for each in result.explanation.verdicts
    ]
    return f"Units by each rule: {', '.join(said)}." if said else ""


def _figures(result: Result) -> list[str]:
    insights, holdout = result.insights, result.insights.holdout
    changed = result.new_units or len(result.closed)
    rest = f"{sentences.role(result).capitalize()} data"
    rows = {
        "Held out": holdout and holdout.metrics,
        "Held out, before": holdout and changed and holdout.before,
        rest if holdout else "Service": result.metrics,
        f"{rest}, before" if holdout else "Before": changed and insights.before,
    }
    lines = [f"{title}: {sentences.figures(result, row)}." for title, row in rows.items() if row]
    groups = holdout.groups if holdout and holdout.groups else insights.groups
    if groups and result.accidents.groups:
        name, metrics = groups[0].name, groups[0].metrics
        covered = "" if metrics.covered is None else f"{format_share(metrics.covered)} covered, "
        mean = format_travel(metrics.mean, metrics.unit)
        by = f"{counted(len(groups), 'group')} by {result.accidents.groups.title}"
        held = ", held out" if groups is not insights.groups else ""
        lines.append(f"Worst served of {by}{held}: {name} ({covered}mean {mean}).")
    if len(existing := np.flatnonzero(result.sites.existing)):
        names = [result.sites.names[row] for row in existing[:MOST_EXISTING_LISTED]]
        lines.append(f"Existing units: {listed(names, len(existing))}.")
    return lines


def _input(result: Result) -> list[str]:
    intake = result.study.intake
    lines = [f"Used {intake.used:,} of {counted(intake.rows, 'row')}. Where: {intake.place}."]
    if skipped := intake.skipped_counts:
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in skipped.items())
        lines.append(f"Skipped: {reasons}. See skipped.csv.")
    if weightless := int((result.accidents.weight == 0).sum()):
        lines.append(f"With weight 0, and so in no figure: {counted(weightless, 'accident')}.")
    limits = [] if result.scenario.nearest_serves else assumed.serving(result.scenario)
    return [*lines, result.travel, *limits]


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
        f"For the fewest units that reach every accident within {radius}:",
        f"  {command(question, whole_paths=True)}",
    ]
