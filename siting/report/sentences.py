"""Every sentence that both the terminal and the page say. Plain text: callers escape it."""

import math

import numpy as np

from siting.model.measures import Metrics
from siting.model.result import Result
from siting.report.naming import command as command
from siting.report.naming import plan_name as plan_name
from siting.report.naming import typed_option
from siting.report.wording import (
    counted,
    format_share,
    format_travel,
    listed,
    spaced,
    travel_noun,
)

MOST_NAMED = 8
AMONG = {
    "anywhere": "",
    "candidates": " from these candidates",
    "road sites": " from the road sites considered",
}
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
    units, verb = units_phrase(result), "" if len(result.sites) != 1 else "es"
    radius, holdout = result.scenario.radius, result.insights.holdout
    metrics = holdout.metrics if holdout else result.metrics
    count = len(holdout.service.site) if holdout else len(result.accidents)
    accidents = counted(count, "held-out accident" if holdout else "accident")
    if radius is None or metrics.covered is None or result.choice.rule in RULES:
        serve = "serves" if verb else "serve"
        answer = f"{units} {serve} {accidents} {_travel_phrase(metrics)}."
    else:
        reached = _share_phrase(result, metrics.covered, accidents)
        answer = f"{units} reach{verb} {reached} within {spaced(radius)}."
    if result.met:
        return answer[0].upper() + answer[1:]
    if holdout:
        return f"{answer[0].upper()}{answer[1:]} The target is not met on the planning accidents."
    return f"The target of {_target(result)} is not met: {answer}"


def units_phrase(result: Result) -> str:
    new, existing = result.new_units, len(result.sites) - result.new_units
    if not existing:
        return counted(new, "unit")
    if not new:
        return f"the {counted(existing, 'existing unit')}"
    return f"{counted(new, 'new unit')} and {existing:,} existing"


def proof(result: Result) -> str:
    """How far from perfect the plan can be; empty for sites that were only measured."""
    optimality, unit = result.optimality, result.metrics.unit
    if optimality is None:
        return ""
    noun = "new unit" if result.sites.existing.any() else "unit"
    units, among = counted(result.new_units, noun), AMONG.get(optimality.among, "")
    if not result.new_units:
        needless = result.met and result.scenario.target is not None
        return "0 new units: the existing ones already meet the target." if needless else ""
    if (bound := optimality.bound) is None:
        return "This is the best plan found, with no proof that a better one does not exist."
    if optimality.objective == "units":
        goal = "" if result.met else " for the accidents that can be reached"
        if optimality.proven:
            return f"{units}{goal}, and no plan{among} can do it with fewer."
        least = math.ceil(bound)
        return f"{units}{goal}; at least {least:,} {'is' if least == 1 else 'are'} needed{among}."
    rival = f"No plan of {units}{among}"
    if optimality.objective == "covered":
        if optimality.proven:
            return f"{rival} can reach more: this is proven."
        if bound >= 1:
            return f"It is not proven that no plan of {units}{among} reaches more."
        # Bounds are rounded outwards, so that they hold as they are shown.
        ceiling = math.ceil(bound * 1e3) / 1e3
        return f"{rival} can reach more than {format_share(ceiling if ceiling < 1 else bound)}."
    figure = {"total": f"mean {travel_noun(unit)}", "max": f"worst {travel_noun(unit)}"}.get(
        optimality.objective, "sum of squares"
    )
    if optimality.proven:
        return f"{rival} has a lower {figure}: this is proven."
    gap = math.ceil((1 - bound / optimality.value) * 1e4) / 1e4 if optimality.value else 0
    return f"{rival} can lower the {figure} by more than {max(gap, 1e-4):.2%}."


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
        parts.insert(0, f"{format_share(metrics.covered)} within {spaced(result.scenario.radius)}")
    if metrics.unreachable:
        parts.append(f"{format_share(metrics.unreachable)} unreachable")
    return ", ".join(parts)


def shortfall_notes(result: Result) -> list[str]:
    """Why the target was missed, and which accidents are out of reach."""
    if result.met:
        return []
    shortfall, notes = result.shortfall, []
    if shortfall and shortfall.impossible:
        notes.append(f"The target of {_target(result)} is impossible.")
    if shortfall and shortfall.highest_cover is not None and shortfall.highest_cover < 1:
        notes.append(f"No plan can cover more than {format_share(shortfall.highest_cover)}.")
    if shortfall and shortfall.out_of_reach is not None and len(shortfall.out_of_reach):
        rows, whose = shortfall.out_of_reach, "every allowed site"
    else:
        assert result.covered is not None
        rows, whose = np.flatnonzero(~result.covered & (result.accidents.weight > 0)), "this plan"
    ids = [str(result.accidents.ids[int(row)].as_py()) for row in rows[:MOST_NAMED]]
    notes.append(
        f"Out of reach of {whose}: {counted(len(rows), 'accident')} "
        f"({'id' if len(rows) == 1 else 'ids'} {listed(ids, len(rows))})."
    )
    return notes + ([shortfall.advice] if shortfall and shortfall.advice else [])


def assumptions(result: Result) -> list[str]:
    """What the figures take for granted, a sentence each."""
    scenario, accidents = result.scenario, result.accidents
    method = scenario.chosen_method
    said = [
        result.travel,
        "Each accident is served by its nearest unit, which is taken to be free.",
        weighting(typed_option("weight", scenario.weight)),
        METHODS.get(method, f"Sites are the centres of clusters made by {method} linkage."),
    ]
    if result.new_units and result.optimality and result.optimality.among != "candidates":
        said.append("A new site is a place to search around, not an address.")
    if result.optimality and result.sites.existing.any():
        said.append("The existing units stay open where they are.")
    if accidents.period:
        said.append("The accidents date from {} to {}.".format(*accidents.period))
    if result.insights.holdout:
        said.append("The held-out accidents had no part in choosing the sites.")
    said.append("Future accidents are taken to happen where past ones did.")
    return said


def weighting(rule: str | None) -> str:
    if rule is None:
        return "Every accident counts the same."
    return f"Accidents are weighted by {rule}; shares, means and percentiles are of that weight."


def _target(result: Result) -> str:
    return f"{result.scenario.cover or '100%'} within {spaced(result.scenario.radius)}"


def _share_phrase(result: Result, share: float, accidents: str) -> str:
    weighted = result.scenario.weight is not None
    if share == 1 and not weighted:
        return f"{'the' if accidents.startswith('1 ') else 'all'} {accidents}"
    return f"{format_share(share)} of {accidents}{', by weight,' if weighted else ''}"


def _travel_phrase(metrics: Metrics) -> str:
    if metrics.mean is None:
        return "not at all: none can be reached"
    mean, worst = (format_travel(value, metrics.unit) for value in (metrics.mean, metrics.max))
    phrase = f"at a mean {travel_noun(metrics.unit)} of {mean} and a worst of {worst}"
    if metrics.unreachable:
        return f"{phrase}, but for {format_share(metrics.unreachable)} that cannot be reached"
    return phrase
