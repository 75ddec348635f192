"""Whether the target was met, and if not, why."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from siting.model.arrays import Ints
from siting.model.result import Cause, Result, Shortfall
from siting.report.words.figures import change
from siting.report.words.formats import MOST_NAMED, a, counted, in_a_row, listed
from siting.report.words.proof import highest_cover
from siting.report.words.standards import named
from siting.report.words.terms import accident_noun, by_medians, on_planning, within
from siting.response.metrics import SHARE_TOLERANCE, meets


def target_phrase(result: Result, with_radius: bool = True) -> str:
    scenario, groups = result.scenario, result.accidents.groups
    if scenario.radius is None:
        return "The target of serving every accident"
    each = f" in every group by {groups.title}" if scenario.each and groups else ""
    each += " on new accidents" * scenario.future
    return f"The target of {scenario.cover or '100%'}{f' {within(scenario)}' * with_radius}{each}"


def met_already(result: Result) -> bool:
    """Whether today's units meet the target with no change."""
    target, insights = result.scenario.target, result.insights
    if result.standards:  # the target alone would not say why units are added
        return False
    if target is None or not (result.met and insights.before) or len(result.closed):
        return False
    judged = [insights.before, *(group.before for group in insights.groups if result.scenario.each)]
    if not result.new_units:
        return True
    # Their figures are of the file's accidents, which a target for new ones is not.
    return not result.scenario.future and all(meets(of.covered, target) for of in judged if of)


def target_note(result: Result) -> str:
    """What was asked for, and so what `proof` is of, where the headline does not show it."""
    target, holdout = result.scenario.target, result.insights.holdout
    if result.standards and result.met:
        said = listed([named(each, result.scenario) for each in result.standards])
        if len(result.standards) == 1:
            return f"The standard of {said} is met{on_planning(result)}."
        return f"Every standard is met{on_planning(result)}: {said}."
    if not result.met or target is None or ((target == 1 or met_already(result)) and not holdout):
        return ""
    if result.scenario.future:
        return f"{target_phrase(result)} can be expected to hold."
    met = f"{target_phrase(result)} is met{on_planning(result)}"
    if not holdout:
        return f"{met}."
    judged = [group.metrics for group in holdout.groups if result.scenario.each]
    shares = [each.covered for each in (holdout.metrics, *judged) if each.covered is not None]
    short = target - min(shares, default=target)
    if short <= SHARE_TOLERANCE:
        return f"{met} and on the held-out ones."
    aim, least = (replace(result.metrics, covered=share) for share in (target, target - short))
    by = f"{'up to ' if judged else ''}{change(least, aim, 'covered', '').lstrip('+')}"
    return f"{met}, but missed on the held-out ones by {by}."


def missed_rows(result: Result) -> Ints:
    """The accidents that count and are not covered, or with no radius, not served."""
    reached = result.service.reached(result.scenario.service_rules.radius)
    return np.flatnonzero(~reached & (result.accidents.weight > 0))


def shortfall_notes(result: Result, with_ids: bool = True) -> list[str]:
    """Why the target was missed: each cause, its accidents, and what would mend it."""
    if result.met:
        return []
    shortfall = result.shortfall or Shortfall(impossible=False)
    asked = "Meeting every standard" if result.standards else target_phrase(result)
    notes = [f"{asked} is impossible as asked." * shortfall.impossible]
    notes += [highest_cover(result), _solvers_advice(result)]
    # A simulation's own figures say why calls are late.
    only_late = result.simulation and not (shortfall.impossible or result.metrics.unreachable)
    for rows, cause, remedy in [] if only_late else _causes_of_missing(result):
        ids = [str(result.accidents.ids[int(row)].as_py()) for row in rows[: MOST_NAMED * with_ids]]
        which = f" ({'id' if len(rows) == 1 else 'ids'} {listed(ids, len(rows))})" * with_ids
        notes.append(f"{cause}: {counted(len(rows), accident_noun(result))}{which}. {remedy}")
    return [note for note in notes if note]


def advice(result: Result) -> str:
    return in_a_row(_solvers_advice(result), *(of.remedy for of in _causes_of_missing(result)))


class Explained(NamedTuple):
    rows: Ints
    cause: str
    remedy: str  # with each flag in brackets, which a page leaves out


def causes(result: Result) -> list[Explained]:
    scenario, found = result.scenario, []
    word, backup = scenario.site_word, scenario.backup
    beyond = (
        result.shortfall.out_of_reach if result.shortfall and result.shortfall.impossible else None
    )
    more, wider = f"more {word.plural}", "a larger radius (--radius)"
    out = "Usually out" if by_medians(scenario) else "Out"
    no_radius = "No radius helps. " * bool(scenario.radius)
    said = {
        Cause.OFF_ROAD: (
            "Too far from any road",
            f"{no_radius}They need their roads added (--roads), or a longer way off the road "
            "allowed (--max-off-road).",
        ),
        Cause.NO_ROUTE: (
            f"With no route from any {word}",
            f"{no_radius}They need {a(word)} on their own roads, or roads that join them to the "
            "rest (--roads).",
        )
        if scenario.matrix is None
        else (
            f"With no travel from any {word} in the table",
            f"{no_radius}They need a site for which the table (--matrix) lists them.",
        ),
        Cause.TOO_FAR: (
            f"{out} of reach of this plan's {word.plural}",
            f"They need {more}{f', or {wider}' * (scenario.capacity is None)}.",
        ),
        Cause.FULL: (
            f"Left out because the {word.plural} that can reach them are full",
            f"They need more room (--capacity), or {more} near them.",
        ),
        Cause.NO_BACKUP: (
            f"Near to fewer than {counted(backup, word)}",
            f"They need {more} near them.",
        ),
        Cause.BUSY: ("Near enough, but with no vehicle there in time", "They need more vehicles."),
    }
    for miss in result.misses:
        rows = miss.rows
        if miss.cause == Cause.TOO_FAR and beyond is not None:
            never = np.isin(rows, beyond)
            nearer = ", or candidates nearer to them (--candidates)"
            remedy = f"They need {wider}{nearer * (scenario.candidates is not None)}."
            found.append(Explained(rows[never], "Out of reach of every allowed site", remedy))
            rows = rows[~never]
        found.append(Explained(rows, *said[miss.cause]))
    return [_of_one(each) if len(each.rows) == 1 else each for each in found if len(each.rows)]


def _of_one(said: Explained) -> Explained:
    singular = {"They need": "It needs", "them": "it", "their": "its"}
    pronouns = re.compile(rf"\b({'|'.join(singular)})\b")
    return Explained(said.rows, *(pronouns.sub(lambda at: singular[at[0]], of) for of in said[1:]))


def _causes_of_missing(result: Result) -> list[Explained]:
    """They are of the radius, and so say nothing of a further standard."""
    standards = result.standards
    return causes(result) if not standards or (standards[0].is_target > standards[0].met) else []


def _solvers_advice(result: Result) -> str:
    """No more units, time or other method can make up for accidents that are off the roads."""
    weight, target = result.accidents.weight, result.scenario.target or 1
    lost = sum(weight[miss.rows].sum() for miss in result.misses if miss.cause == Cause.OFF_ROAD)
    hopeless = not result.standards and lost > (1 - target + SHARE_TOLERANCE) * weight.sum()
    return result.shortfall.advice if result.shortfall and not hopeless else ""
