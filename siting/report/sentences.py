"""Every sentence that both the terminal and the page say. Plain text: callers escape it."""

import numpy as np

from siting.model.measures import Metrics
from siting.model.result import Result
from siting.model.scenario import Scenario
from siting.report.naming import command as command
from siting.report.naming import plan_name as plan_name
from siting.report.naming import typed_option
from siting.report.proof import proof as proof
from siting.report.wording import (
    counted,
    format_amount,
    format_share,
    format_travel,
    listed,
    spaced,
    travel_noun,
)

MOST_NAMED = 8
RULES = {
    "elbow": "the elbow of the curve",
    "silhouette": "the best silhouette",
    "bic": "the best BIC",
    "dendrogram": "the widest gap in the dendrogram",
}
METHODS = {
    "given": "The sites were given, and only measured.",
    "kmeans": "Sites are k-means centres, which make the sum of squared distances small.",
    "cover": "Sites are chosen for cover within the radius; ties go towards less mean travel.",
    "median": "Sites are chosen for the least mean travel.",
    "center": "Sites are chosen for the least worst travel.",
    "divisive": "Sites are the centres of clusters made by repeated splitting.",
    "em": "Sites are the means of a Gaussian mixture fitted by EM.",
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
    if holdout:
        return f"{answer[0].upper()}{answer[1:]} The target is not met on the planning accidents."
    return f"The target of {_target(result)} is not met: {answer}"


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
    if rule not in RULES:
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
    role = "other" if result.optimality is None else "planning"
    return f"On the {role} data ({accidents}): {figures(result, result.metrics)}."


def figures(result: Result, metrics: Metrics) -> str:
    """Every figure on one line."""
    travel = {
        "mean": metrics.mean,
        "median": metrics.median,
        "90th percentile": metrics.p90,
        "worst": metrics.max,
    }
    parts = [f"{name} {format_travel(value, metrics.unit)}" for name, value in travel.items()]
    if metrics.covered is not None:
        expected = "expected " if result.scenario.busy else ""
        parts.insert(0, f"{format_share(metrics.covered)} {expected}{within(result.scenario)}")
    if metrics.unreachable:
        parts.append(f"{format_share(metrics.unreachable)} {_unserved(result)}")
    return ", ".join(parts)


def shortfall_notes(result: Result) -> list[str]:
    """Why the target was missed, and which accidents are out of reach."""
    if result.met:
        return []
    shortfall, notes = result.shortfall, []
    if shortfall and shortfall.impossible:
        notes.append("That target is impossible.")
    if shortfall and shortfall.highest_cover is not None and shortfall.highest_cover < 1:
        notes.append(f"No plan can cover more than {format_share(shortfall.highest_cover)}.")
    if shortfall and shortfall.out_of_reach is not None and len(shortfall.out_of_reach):
        rows, whose = shortfall.out_of_reach, "any plan"
    else:
        reached = result.service.site >= 0 if result.covered is None else result.covered
        rows, whose = np.flatnonzero(~reached & (result.accidents.weight > 0)), "this plan"
    advice = [shortfall.advice] if shortfall and shortfall.advice else []
    if not len(rows):
        return notes + advice
    ids = [str(result.accidents.ids[int(row)].as_py()) for row in rows[:MOST_NAMED]]
    state = "Out of reach of" if result.scenario.capacity is None else "Left out by"
    notes.append(
        f"{state} {whose}: {counted(len(rows), 'accident')} "
        f"({'id' if len(rows) == 1 else 'ids'} {listed(ids, len(rows))})."
    )
    return notes + advice


def changes_notes(result: Result) -> list[str]:
    """Which units close, which move and how far, and what the new sites cost."""
    closed, sites, moved = result.closed, result.sites, dict(result.moves)
    names = [name or id for name, id in zip(closed.names, closed.ids, strict=True)]
    closing = [name for row, name in enumerate(names) if row not in moved]
    notes = [f"To close: {listed(closing[:MOST_NAMED], len(closing))}."] if closing else []
    for origin, to in result.moves[:MOST_NAMED]:
        lon, lat = sites.lonlat[to]
        notes.append(f"To move: {names[origin]}, to latitude {lat:.5f}, longitude {lon:.5f}.")
    if len(moved) > MOST_NAMED:
        notes.append(f"plan.json lists {counted(len(moved) - MOST_NAMED, 'more move')}.")
    priced = result.optimality and result.optimality.objective == "cost"  # `proof` has the sum
    if sites.cost is not None and result.new_units and not priced:
        budget = result.scenario.budget
        of = "" if budget is None else f", of a budget of {format_amount(budget)}"
        notes.append(f"The new sites cost {format_amount(sites.cost[~sites.existing].sum())}{of}.")
    return notes


def assumptions(result: Result) -> list[str]:
    """What the figures take for granted, a sentence each."""
    scenario, accidents = result.scenario, result.accidents
    method = scenario.chosen_method
    said = [
        result.travel,
        *serving(scenario),
        weighting(scenario),
        METHODS.get(method, f"Sites are the centres of clusters made by {method} linkage."),
    ]
    placed = result.optimality and not result.sites.existing.all()
    if placed and result.optimality and result.optimality.among != "candidates":
        said.append("A new site is a place to search around, not an address.")
    if result.optimality and result.sites.existing.any():
        said.append(f"The {'other ' * bool(len(result.closed))}existing units stay where they are.")
    if scenario.each and accidents.groups:
        said.append(f"The target must hold in every group by {accidents.groups.title}.")
    if accidents.period:
        said.append("The accidents date from {} to {}.".format(*accidents.period))
    if result.insights.holdout and result.optimality:
        said.append("The held-out accidents had no part in choosing the sites.")
    said.append("Future accidents are taken to happen where past ones did.")
    return said


def serving(scenario: Scenario) -> list[str]:
    """Which unit serves an accident, and when it counts as covered."""
    if (capacity := scenario.capacity) is not None:
        most = f"its {capacity}" if isinstance(capacity, str) else format_amount(capacity)
        load = f"in {scenario.load}" if scenario.load else "in accidents"
        said = [
            f"A unit takes at most {most}, counted {load}, over the whole period of the input.",
            "Each accident is served by one unit with room, which may not be its nearest.",
        ]
    else:
        free = "" if scenario.busy else ", which is taken to be free"
        said = [f"Each accident is served by its nearest unit{free}."]
    if scenario.backup > 1:
        said.append(f"An accident is covered only when {scenario.backup} units are near enough.")
    if scenario.busy:
        said.append(
            f"Each unit is out {scenario.busy} of the time, independently of the others, so cover "
            "is expected cover; travel is from the nearest unit, free or not."
        )
    return said


def weighting(scenario: Scenario) -> str:
    if scenario.weight is None:
        return "Every accident counts the same."
    rule, _, scale = typed_option("weight", scenario.weight).partition(":")
    if scale:
        rule += f" ({scale.replace('=', ' ').replace(',', ', ')})"
    return f"Accidents are weighted by {rule}; shares, means and percentiles are of that weight."


def _target(result: Result) -> str:
    scenario = result.scenario
    if scenario.radius is None:
        return "serving every accident"
    return f"{scenario.cover or '100%'} {within(scenario)}{' in every group' * scenario.each}"


def _unserved(result: Result) -> str:
    return (
        "unreachable"
        if result.scenario.capacity is None
        else "with no unit that has room and a way"
    )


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
        return f"{phrase}, leaving {format_share(metrics.unreachable)} {_unserved(result)}"
    return phrase
