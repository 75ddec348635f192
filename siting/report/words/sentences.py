"""Every sentence that both the terminal and the page say. Plain text: callers escape it."""

import numpy as np

from siting.model.arrays import Ints
from siting.model.measures import Metrics
from siting.model.result import Result, Shortfall
from siting.model.scenario import Scenario
from siting.report.words.formats import (
    counted,
    format_amount,
    format_share,
    format_travel,
    listed,
    spaced,
    travel_noun,
)
from siting.report.words.naming import command as command
from siting.report.words.naming import plan_name as plan_name
from siting.report.words.proof import highest_cover
from siting.report.words.proof import proof as proof

MOST_NAMED = 8
RULES = {
    "elbow": "the elbow of the curve",
    "silhouette": "the best silhouette",
    "bic": "the best BIC",
    "dendrogram": "the widest gap in the dendrogram",
}


def headline(result: Result) -> str:
    """The answer. With a holdout, the figures are those of the accidents that it never saw."""
    scenario, holdout = result.scenario, result.insights.holdout
    units, single = units_phrase(result), len(result.sites) == 1
    metrics = holdout.metrics if holdout else result.metrics
    count = len(holdout.service.site) if holdout else len(result.accidents)
    accidents = counted(count, "held-out accident" if holdout else "accident")
    if metrics.covered is None or result.choice.rule in RULES:
        verb = "serves" if single else "serve"
        answer = f"{units} {verb} {accidents} {_travel_phrase(result, metrics)}."
    else:
        verb = "can expect to reach" if scenario.busy else "reaches" if single else "reach"
        reached = _share_phrase(result, metrics.covered, accidents)
        answer = f"{units} {verb} {reached} {within(scenario)}."
    if result.met:
        return answer[0].upper() + answer[1:]
    missed = f"The target of {_target(result)} is not met"
    if holdout:
        return f"{answer[0].upper()}{answer[1:]} {missed} on the {role(result)} accidents."
    return f"{missed}: {answer}"


def target_note(result: Result) -> str:
    """What was asked for, and so what `proof` is of, where the headline does not show it."""
    scenario, holdout = result.scenario, result.insights.holdout
    if not result.met or scenario.target is None or (scenario.target == 1 and not holdout):
        return ""
    data = f" on the {role(result)} accidents" if holdout else ""
    return f"The target of {_target(result)} is met{data}."


def within(scenario: Scenario) -> str:
    times = {1: "", 2: "twice over "}.get(scenario.backup, f"{scenario.backup} times over ")
    return f"{times}within {spaced(scenario.radius)}"


def units_phrase(result: Result) -> str:
    new, existing = result.new_units, len(result.sites) - result.new_units
    if len(result.closed):
        changes = {"closed": len(result.closed) - len(result.moves), "moved": len(result.moves)}
        done = [f"{count:,} {verb}" for verb, count in (changes | {"added": new}).items() if count]
        return f"with {listed(done)}, {counted(len(result.sites), 'unit')}"
    if not existing:
        return counted(new, "unit")
    if not new:
        return f"the {counted(existing, 'existing unit')}"
    return f"{counted(new, 'new unit')} and {existing:,} existing"


def choice_note(result: Result) -> str:
    """What settled the number of units, where the user did not."""
    rule = result.choice.rule
    if rule == "cut":
        return f"The number of units comes from cutting the tree at {spaced(result.scenario.cut)}."
    if rule == "radius" and result.met and result.scenario.chosen_method != "cover":
        fewer = "" if result.new_units < 2 else "; --method cover may need fewer"
        return f"This is the smallest number at which this method meets the target{fewer}."
    if rule not in RULES or len(result.sweep) == 1:
        return ""
    doubt = "" if result.choice.clear else ", which is not a clear one"
    return (
        f"The number of units is at {RULES[rule]}{doubt}. "
        "That describes the data and is no service standard."
    )


def kmeans_note(result: Result) -> str:
    if (need := result.kmeans_need) is None:
        return ""
    noun = "new unit" if result.sites.existing.any() else "unit"
    return f"k-means would need {'more than ' * need.more_than}{counted(need.units, noun)}."


def holdout_note(result: Result) -> str:
    """The planning figures, to set beside a headline that gives the held-out ones."""
    if result.insights.holdout is None:
        return ""
    accidents = counted(len(result.accidents), "accident")
    return f"On the {role(result)} data ({accidents}): {figures(result, result.metrics)}."


def figures(result: Result, metrics: Metrics) -> str:
    """Every figure on one line."""
    travel = {
        "mean": metrics.mean,
        "median": metrics.median,
        "90th percentile": metrics.p90,
        "worst": metrics.max,
    }
    parts = [f"{name} {format_travel(value, metrics.unit)}" for name, value in travel.items()]
    if metrics.unreachable:
        left = f"{format_share(metrics.unreachable)} {unserved(result.scenario)}"
        parts[0] = f"{left}; of the rest, {parts[0]}"
    if metrics.covered is not None:
        expected = "expected " if result.scenario.busy else ""
        parts.insert(0, f"{format_share(metrics.covered)} {expected}{within(result.scenario)}")
    return ", ".join(parts)


def shortfall_notes(result: Result) -> list[str]:
    """Why the target was missed, and which accidents are out of reach."""
    if result.met:
        return []
    shortfall = result.shortfall or Shortfall(impossible=False)
    verdict = "That target is impossible as asked." * shortfall.impossible
    if shortfall.out_of_reach is not None and len(shortfall.out_of_reach):
        reasons = [
            _left_out(result, shortfall.out_of_reach, "every allowed site"),
            shortfall.advice,
        ]
    else:
        reached = result.service.site >= 0 if result.covered is None else result.covered
        rows = np.flatnonzero(~reached & (result.accidents.weight > 0))
        reasons = [shortfall.advice, _left_out(result, rows, "this plan")]
    return [note for note in (verdict, highest_cover(result), *reasons) if note]


def _left_out(result: Result, rows: Ints, whose: str) -> str:
    if not len(rows):
        return ""
    ids = [str(result.accidents.ids[int(row)].as_py()) for row in rows[:MOST_NAMED]]
    state = "Out of reach of" if result.scenario.capacity is None else "Left out by"
    return (
        f"{state} {whose}: {counted(len(rows), accident_noun(result))} "
        f"({'id' if len(rows) == 1 else 'ids'} {listed(ids, len(rows))})."
    )


def accident_noun(result: Result) -> str:
    """For counts that leave out the held-out accidents."""
    return f"{role(result)} accident" if result.insights.holdout else "accident"


def changes_notes(result: Result) -> list[str]:
    """Which units close, and which move and where to."""
    closed, sites, moved = result.closed, result.sites, dict(result.moves)
    names = [name or id for name, id in zip(closed.names, closed.ids, strict=True)]
    closing = [name for row, name in enumerate(names) if row not in moved]
    notes = [f"To close: {listed(closing[:MOST_NAMED], len(closing))}."] if closing else []
    for origin, to in result.moves[:MOST_NAMED]:
        lon, lat = sites.lonlat[to]
        notes.append(f"To move: {names[origin]}, to latitude {lat:.5f}, longitude {lon:.5f}.")
    if len(moved) > MOST_NAMED:
        notes.append(f"plan.json lists {counted(len(moved) - MOST_NAMED, 'more move')}.")
    return notes


def cost_note(result: Result) -> str:
    sites, budget = result.sites, result.scenario.budget
    priced = result.optimality and result.optimality.objective == "cost"  # `proof` has the sum
    if sites.cost is None or not result.new_units or priced:
        return ""
    of = "" if budget is None else f", of a budget of {format_amount(budget)}"
    return f"The new sites cost {format_amount(sites.cost[~sites.existing].sum())}{of}."


def _target(result: Result) -> str:
    scenario = result.scenario
    if scenario.radius is None:
        return "serving every accident"
    groups = result.accidents.groups
    each = f" in every group by {groups.title}" if scenario.each and groups else ""
    return f"{scenario.cover or '100%'} {within(scenario)}{each}"


def role(result: Result) -> str:
    """What the accidents that are not held out are called."""
    return "other" if result.optimality is None else "planning"


def unserved(scenario: Scenario) -> str:
    """Under a capacity, an accident may have a way to a unit and still find no room."""
    return "unreachable" if scenario.capacity is None else "unserved"


def _share_phrase(result: Result, share: float, accidents: str) -> str:
    weighted = result.scenario.weight is not None
    if share == 1 and not weighted:
        return f"{'the' if accidents.startswith('1 ') else 'all'} {accidents}"
    return f"{format_share(share)} of {accidents}{', by weight,' if weighted else ''}"


def _travel_phrase(result: Result, metrics: Metrics) -> str:
    if metrics.mean is None:
        return "not at all: none can be reached"
    mean, worst = (format_travel(value, metrics.unit) for value in (metrics.mean, metrics.max))
    phrase = f"at a mean {travel_noun(metrics.unit)} of {mean} and a worst of {worst}"
    if metrics.unreachable:
        return f"{phrase}, leaving {format_share(metrics.unreachable)} {unserved(result.scenario)}"
    return phrase
