"""How far from perfect a plan can be, in a sentence. Bounds are rounded so that they still hold."""

import math

from siting.model.result import Optimality, Result
from siting.report.words.formats import (
    capitalised,
    counted,
    format_amount,
    format_share,
    travel_noun,
)
from siting.report.words.terms import accident_noun, expects, unit_noun

NEARLY_ALL = 0.999999
AMONG = {"candidates": " from these candidates", "road sites": " from the road sites considered"}


def proof(result: Result) -> str:
    """Empty where nothing was chosen, and for clusters, which aim at no figure of service."""
    optimality, scenario = result.optimality, result.scenario
    if optimality is None:
        return ""
    if not (result.new_units or scenario.move or scenario.close or scenario.budget):
        return ""
    if optimality.bound is None:
        searched = scenario.chosen_method in ("cover", "median", "center")
        return "This is the best plan found; a better one may exist." if searched else ""
    if optimality.objective in ("units", "cost"):
        return _least_outlay(result, optimality, optimality.bound)
    if optimality.objective == "shortfall":
        return _least_shortfall(result, optimality, optimality.bound)
    if result.stages:
        return _best_programme(result, optimality, optimality.bound)
    return _best_service(result, optimality, optimality.bound)


def highest_cover(result: Result) -> str:
    """The most that could be covered when the target is missed, unless `proof` says it."""
    highest = result.shortfall.highest_cover if result.shortfall else None
    optimality = result.optimality
    if highest is None or highest > NEARLY_ALL:
        return ""
    bound = optimality.bound if optimality and optimality.objective == "covered" else None
    if bound is not None and math.isclose(bound, highest):
        return ""
    own = math.isclose(highest, result.metrics.covered or 0)
    most = f"this one's {format_share(highest)}" if own else _rounded_up(highest)
    data = _of_planning(result)
    if result.shortfall and result.shortfall.any_size:
        return f"No plan of any size{among(result)} can expect to reach more than {most}{data}."
    return f"No {_rival(result)} can {_reach(result)} more than {most}{data}."


def among(result: Result) -> str:
    """The sites that a bound speaks of, unless they may be anywhere."""
    return AMONG.get(result.optimality.among, "") if result.optimality else ""


def _of_planning(result: Result) -> str:
    return f" of the {accident_noun(result)}s" * bool(result.insights.holdout)


def _reach(result: Result) -> str:
    return "expect to reach" if expects(result.scenario) else "reach"


def _least_outlay(result: Result, optimality: Optimality, bound: float) -> str:
    sites = among(result)
    outlay = "{}" if result.met else "This plan reaches what can be reached with {}"
    if optimality.objective == "cost":
        cost = capitalised(outlay.format(f"a cost of {format_amount(optimality.value)}"))
        if optimality.proven:
            return f"{cost}, and no plan{sites} can do it for less."
        least = math.floor(bound) if bound >= 100 else math.floor(bound * 1e4) / 1e4
        return f"{cost}; no plan{sites} can do it for under {format_amount(least)}."
    units, least = outlay.format(counted(result.new_units, unit_noun(result))), math.ceil(bound)
    if optimality.proven:
        return f"{units}, and no plan{sites} can do it with fewer."
    if least < 1:
        return f"{units}; fewer might do."
    if result.scenario.job:  # a bound that ignores most of the queueing, and is often far below
        return f"{units}: the fewest found. No plan{sites} can do it with under {least:,}."
    return f"{units}; at least {least:,} {'is' if least == 1 else 'are'} needed{sites}."


def _least_shortfall(result: Result, optimality: Optimality, bound: float) -> str:
    who = "Together the groups lack" if result.scenario.each else "The plan lacks"
    who = "Together the standards lack" if len(result.standards) > 1 else who
    lacking = f"{who} cover for {format_share(optimality.value)} of all"
    lacking += " the accidents" if result.scenario.weight is None else " the weight"
    if optimality.proven:
        return f"{lacking}. No {_rival(result)} comes closer: this is proven."
    if (least := math.floor(bound * 1e3) / 1e3) > 0:
        return f"{lacking}. No {_rival(result)} can bring that below {format_share(least)}."
    return f"{lacking}. Another {_rival(result)} might come closer."


def _rival(result: Result) -> str:
    """The plans that a bound speaks of."""
    scenario, optimality = result.scenario, result.optimality
    if scenario.budget:
        means = " within this budget"
    elif scenario.move or scenario.close:
        means = " within these limits"
    elif optimality and optimality.objective not in ("units", "cost"):
        means = f" of {counted(result.new_units, unit_noun(result))}"
    else:
        means = ""
    return f"plan{means}{among(result)}"


def _rounded_up(share: float) -> str:
    ceiling = next(
        up for digits in (3, 6) if (up := math.ceil(share * 10**digits) / 10**digits) < 1
    )
    return format_share(ceiling) if ceiling <= 0.999 else f"{ceiling:.4%}"


def _meeting(result: Result) -> str:
    """What the plans that a bound of cover speaks of must do."""
    if result.standards:
        return " that meets every standard"
    if result.scenario.chosen_method != "cover" or not result.met:
        return ""
    if result.scenario.each:
        return " that meets the target in every group"
    return " that meets the target" * bool(result.stages and result.scenario.cover)


def _best_programme(result: Result, optimality: Optimality, bound: float) -> str:
    rival = f"programme of these stages{among(result)}{_meeting(result)}"
    if optimality.objective == "staged total":
        figure = f"mean {travel_noun(result.metrics.unit)} over the stages"
        if result.scenario.matrix is not None or result.scenario.roads is not None:
            rival += " that serves as many"
        return _lowest(rival, figure, optimality, bound)
    cover = f"the cover{_of_planning(result)} is {format_share(optimality.value)}"
    own = f"On average over the stages, {cover}."
    if optimality.proven:
        return f"{own} No {rival} has more: this is proven."
    if round(bound, 3) == 1:
        return f"{own} Another {rival} might have more."
    return f"{own} No {rival} has more than {_rounded_up(bound)}."


def _lowest(rival: str, figure: str, optimality: Optimality, bound: float) -> str:
    if optimality.proven:
        return f"No {rival} has a lower {figure}: this is proven."
    gap = math.ceil((1 - bound / optimality.value) * 1e4) / 1e4 if optimality.value else 0
    return f"No {rival} can lower the {figure} by more than {max(gap, 1e-4):.2%}."


def _best_service(result: Result, optimality: Optimality, bound: float) -> str:
    scenario, plan, data = result.scenario, _rival(result), _of_planning(result)
    if optimality.objective == "covered":
        plan += _meeting(result)
        reach = _reach(result)
        if optimality.proven:
            return f"No {plan} can {reach} more{data}: this is proven."
        if bound > NEARLY_ALL:
            return f"Another {plan} might {reach} more{data}."
        own = f", against this one's {format_share(result.metrics.covered)}" * bool(data)
        return f"No {plan} can {reach} more than {_rounded_up(bound)}{data}{own}."
    noun = travel_noun(result.metrics.unit)
    figures = {
        "total": f"mean {noun}",
        "max": f"worst {'median ' * scenario.calibrated}{noun}",
        "wcss": "sum of squared distances",
    }
    figure = figures[optimality.objective] + data
    # A plan that leaves the far accidents unserved could have a lower figure for the rest.
    if any(given is not None for given in (scenario.matrix, scenario.capacity, scenario.roads)):
        plan += " that serves as many"
    return _lowest(plan, figure, optimality, bound)
