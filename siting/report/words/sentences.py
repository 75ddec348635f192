"""A plan's answer and the remarks on it, as both the terminal and the page say them."""

import numpy as np

from siting.model.arrays import Floats
from siting.model.result import Result
from siting.report.words import fleet
from siting.report.words.formats import (
    capitalised,
    counted,
    format_amount,
    format_share,
    format_travel,
    listed,
    spaced,
)
from siting.report.words.shortfall import met_already, target_phrase
from siting.report.words.standards import not_met
from siting.report.words.terms import (
    KEPT_BACK,
    headline_mean,
    on_planning,
    reaching,
    these_accidents,
    unit_noun,
    unit_of,
    unserved,
    with_caveat,
)

RULES = {
    "elbow": "the elbow rule (stop where one more no longer helps much)",
    "silhouette": "the silhouette rule (the groups of accidents that stand apart most clearly)",
    "bic": "the BIC rule (the best fit to the accidents, with a price on each group)",
    "dendrogram": "the dendrogram rule (the widest gap in a tree of groups of accidents)",
}


def headline(result: Result) -> str:
    """The answer. With a holdout, the figures are those of the accidents that it never saw."""
    overloaded = " The fleet cannot keep up." * bool(fleet.overload_note(result))
    return with_caveat(result.scenario, _answer(result) + overloaded)


def _answer(result: Result) -> str:
    if met_already(result):
        return _met_already(result)
    by_travel = result.metrics.covered is None or result.choice.rule in RULES
    answer = f"{_units(result)} {_serve(result) if by_travel else _reach(result)}."
    if result.stages:
        answer = f"after {len(result.stages)} stages, {answer}"
    if result.met:
        return capitalised(answer)
    missed = f"{target_phrase(result)} is not met"
    if result.standards:
        missed = not_met(result.standards, result.scenario)
    if result.insights.holdout:
        return f"{capitalised(answer)} {missed}{on_planning(result)}."
    return f"{missed}: {answer}"


def _met_already(result: Result) -> str:
    word, today = result.scenario.unit_word, int(result.study.existing.fleet.sum())
    existing, one = f"The {counted(today, word.after('existing'))}", today == 1
    target = target_phrase(result, with_radius=False).replace("The", "the", 1)
    said = f"{existing} already {'meets' if one else 'meet'} {target}{on_planning(result)}"
    if result.new_units:
        return f"{said}. With {result.new_units:,} more, they {_reach(result)}."
    return f"{said}: {'it' if one else 'they'} {_reach(result)}."


def first_look_note(result: Result) -> str:
    """For the default method, which aims at no standard of service."""
    if result.scenario.chosen_method != "kmeans" or not result.new_units or result.scenario.radius:
        return ""
    return (
        f"This is a first look, by k-means: each {unit_noun(result)} stands in the middle of a "
        "group of accidents, with no limit on how far away one may be."
    )


def choice_note(result: Result) -> str:
    """What settled the number of units, where the user did not."""
    rule, number = result.choice.rule, f"The number of {unit_noun(result).plural}"
    if rule == "cut":
        return f"{number} comes from cutting the tree at {spaced(result.scenario.cut)}."
    if rule == "radius" and result.met and result.scenario.chosen_method != "cover":
        fewer = "" if result.new_units < 2 else "; --method cover may need fewer"
        return f"This is the smallest number at which this method meets the target{fewer}."
    if rule not in RULES or len(result.sweep) == 1:
        return ""
    doubt = "" if result.choice.clear else ", whose choice is not a clear one here"
    caution = "That describes the data and is no service standard."
    return f"{number} comes from {RULES[rule]}{doubt}. {caution}"


def kmeans_note(result: Result) -> str:
    if (need := result.kmeans_need) is None or not result.new_units:
        return ""
    also = "also " * (need.units == result.new_units and not need.more_than)
    units = f"{'more than ' * need.more_than}{counted(need.units, unit_noun(result))}"
    tried = ", the most tried" * need.more_than
    return f"For this plan's cover, simple clustering (k-means) would {also}need {units}{tried}."


def cost_note(result: Result) -> str:
    sites, budget = result.sites, result.scenario.budget
    priced = result.optimality and result.optimality.objective == "cost"  # `proof` has the sum
    if sites.cost is None or not result.new_units or priced:
        return ""
    of = "" if budget is None else f", of a budget of {format_amount(budget)}"
    return f"The new sites cost {format_amount(sites.cost.sum())}{of}."


def rule_name(rule: str) -> str:
    return "BIC" if rule == "bic" else rule


def _units(result: Result) -> str:
    new, existing = result.new_units, result.units - result.new_units
    word = result.scenario.unit_word
    if len(result.closed):
        changes = {"closed": len(result.closed) - len(result.moves), "moved": len(result.moves)}
        done = [f"{count:,} {verb}" for verb, count in (changes | {"added": new}).items() if count]
        return f"with {listed(done)}, {counted(result.units, word)}"
    if not existing:
        return counted(new, word)
    if not new:
        return f"the {counted(existing, word.after('existing'))}"
    return f"{counted(new, word.after('new'))} and {existing:,} existing"


def _reach(result: Result) -> str:
    if result.simulation:
        return fleet.reach(result, result.simulation)
    scenario, weight = result.scenario, _leading(result)
    covered = (result.insights.holdout or result).metrics.covered
    held_out = bool(result.study.held_out)
    share = f"{format_share(covered)} of"
    if covered == 1 and scenario.weight is None:
        share = "the" if len(weight) == 1 else "all"
    accidents = f"{share} {these_accidents(len(weight), held_out)}"
    return reaching(scenario, result.units == 1, accidents, held_out)


def _serve(result: Result) -> str:
    if result.simulation:
        return fleet.reach(result, result.simulation)
    scenario, weight, unit = result.scenario, _leading(result), unit_of(result)
    metrics = (result.insights.holdout or result).metrics
    verb = "serve" + "s" * (result.units == 1)
    accidents = counted(int(np.count_nonzero(weight)), "accident")
    accidents += " of weight above 0" * (not weight.all()) + KEPT_BACK * bool(result.study.held_out)
    if metrics.mean is None:
        return f"{verb} none of {accidents}"
    travel = (
        f"at a {headline_mean(scenario, unit)} of {format_travel(metrics.mean, unit)} "
        f"and a worst {'median ' * scenario.calibrated}of {format_travel(metrics.max, unit)}"
    )
    comma = "," * bool(result.study.held_out)
    if not metrics.unreachable:
        return f"{verb} {accidents}{comma} {travel}"
    served = f"{format_share(1 - metrics.unreachable)} of {accidents}"
    by = comma if scenario.weight is None else ", by weight,"
    return f"{verb} {served}{by} {travel}; the rest are {unserved(scenario)}"


def _leading(result: Result) -> Floats:
    """The weights of the accidents that the headline is of."""
    return (result.study.held_out or result.accidents).weight
