"""How far from perfect a plan can be, in a sentence. Bounds are rounded so that they still hold."""

import math

from siting.model.result import Optimality, Result
from siting.report.wording import counted, format_amount, format_share, travel_noun

AMONG = {"candidates": " from these candidates", "road sites": " from the road sites considered"}


def proof(result: Result) -> str:
    """Empty where nothing was chosen."""
    optimality, scenario = result.optimality, result.scenario
    if optimality is None:
        return ""
    if not (result.new_units or scenario.move or scenario.close or scenario.budget):
        needless = result.met and scenario.target is not None
        return "0 new units: the existing ones already meet the target." if needless else ""
    if optimality.bound is None:
        return "This is the best plan found, with no proof that a better one does not exist."
    if optimality.objective in ("units", "cost"):
        return _least_outlay(result, optimality, optimality.bound)
    return _best_service(result, optimality, optimality.bound)


def new_units(result: Result, count: int) -> str:
    return counted(count, "new unit" if len(result.study.existing) else "unit")


def _least_outlay(result: Result, optimality: Optimality, bound: float) -> str:
    among = AMONG.get(optimality.among, "")
    goal = "" if result.met else " for what can be reached"
    if optimality.objective == "cost":
        cost = f"A cost of {format_amount(optimality.value)}{goal}"
        if optimality.proven:
            return f"{cost}, and no plan{among} can do it for less."
        least = math.floor(bound) if bound >= 100 else math.floor(bound * 1e4) / 1e4
        return f"{cost}; no plan{among} can do it for under {format_amount(least)}."
    units, least = new_units(result, result.new_units) + goal, math.ceil(bound)
    if optimality.proven:
        return f"{units}, and no plan{among} can do it with fewer."
    return f"{units}; at least {least:,} {'is' if least == 1 else 'are'} needed{among}."


def _best_service(result: Result, optimality: Optimality, bound: float) -> str:
    scenario = result.scenario
    if scenario.budget:
        rivals = "within this budget"
    elif scenario.move or scenario.close:
        rivals = "within these limits"
    else:
        rivals = f"of {new_units(result, result.new_units)}"
    plan = f"plan {rivals}{AMONG.get(optimality.among, '')}"
    data = " of the planning accidents" if result.insights.holdout else ""
    if optimality.objective == "covered":
        reach = "expect to reach" if scenario.busy else "reach"
        if optimality.proven:
            return f"No {plan} can {reach} more{data}: this is proven."
        if bound > 0.999999:
            return f"Another {plan} might {reach} more{data}."
        ceiling = next(
            up for digits in (3, 6) if (up := math.ceil(bound * 10**digits) / 10**digits) < 1
        )
        shown = format_share(ceiling) if ceiling <= 0.999 else f"{ceiling:.4%}"
        return f"No {plan} can {reach} more than {shown}{data}."
    noun = travel_noun(result.metrics.unit)
    figures = {"total": f"mean {noun}", "max": f"worst {noun}", "wcss": "sum of squares"}
    figure = figures[optimality.objective] + data
    if optimality.proven:
        return f"No {plan} has a lower {figure}: this is proven."
    gap = math.ceil((1 - bound / optimality.value) * 1e4) / 1e4 if optimality.value else 0
    return f"No {plan} can lower the {figure} by more than {max(gap, 1e-4):.2%}."
