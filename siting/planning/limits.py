"""The `cover` and `median` methods under real-life limits."""

from dataclasses import replace

import numpy as np

from siting.location.question import Constrained, ConstrainedSolution, CoverageConstraint, Objective
from siting.location.solve import solve as optimise
from siting.model.errors import InputError
from siting.model.places import Sites
from siting.model.result import Choice, Optimality
from siting.planning.binding import explain_shortfall
from siting.planning.moves import matched_moves
from siting.planning.problem import Problem, Proposal
from siting.planning.proof import REACH_IN_DOUBT


def solve(problem: Problem, hints: tuple[Sites, ...] = ()) -> Proposal:
    question, existing = replace(question_of(problem), hints=hints), problem.study.existing
    found = optimise(question, problem.demand, problem.space, problem.budget, None, problem.tuning)
    assert isinstance(found, ConstrainedSolution)
    closed = np.flatnonzero(~found.stays)
    return Proposal(
        found.sites,
        _optimality(problem, question, found),
        Choice("radius" if question.objective is Objective.COST else "given"),
        shortfall=explain_shortfall(problem, question, found),
        notices=(REACH_IN_DOUBT,) * found.reach_in_doubt,
        closed=tuple(closed.tolist()),
        moves=matched_moves(existing.take(closed), found.sites) if question.move else (),
        served=(
            problem.travel.locate_sites(existing.take(found.stays) + found.sites),
            found.service,
        ),
    )


def question_of(problem: Problem) -> Constrained:
    check_means(problem)
    scenario, rules = problem.scenario, problem.scenario.service_rules
    budget = scenario.fixed_units if scenario.budget is None else scenario.budget
    if scenario.chosen_method == "median":
        objective, standard = Objective.TRAVEL, CoverageConstraint()
    else:
        assert rules.radius is not None
        objective, groups = (
            Objective.COST if budget is None else Objective.COVER,
            problem.demand.group,
        )
        each = scenario.each and groups is not None and bool(np.ptp(groups[problem.weight > 0]))
        # With fixed means one target changes nothing: the most cover meets it if anything does.
        aimed = budget is None or each or scenario.also or scenario.stages
        share = (scenario.target or 0.0) if aimed else 0.0
        standard = CoverageConstraint(rules.radius, share, each=each)
    subsets = problem.study.accidents.subsets
    further = (
        CoverageConstraint(also.radius.value, also.share.value, subsets.get(also.only))
        for also in scenario.further_standards
    )
    by_stage = np.diff([0, *scenario.stage_units]).tolist()
    return Constrained(
        objective,
        (standard, *further),
        tuple(by_stage or [np.inf if budget is None else budget]),
        priced=scenario.site_cost is not None and not by_stage,
        capacity=rules.capacity,
        backup=rules.backup,
        busy=rules.busy,
        move=scenario.move or 0,
        close=scenario.close or 0,
    )


def check_means(problem: Problem) -> None:
    scenario, existing, close = (
        problem.scenario,
        len(problem.study.existing),
        problem.scenario.close,
    )
    if close and close >= existing + (scenario.units or 0):
        raise InputError(f"--close {close} would leave none of the {existing} units.")
    if close and close > existing:
        raise InputError(f"--close {close} is more than the {existing} existing units.")
    prices = None if problem.candidates is None else problem.candidates.cost
    if scenario.budget and prices is not None and prices.min() > scenario.budget:
        raise InputError(
            f"--budget {scenario.budget:g} buys no site: the cheapest costs {prices.min():g}."
        )


def _optimality(problem: Problem, question: Constrained, found: ConstrainedSolution) -> Optimality:
    name = {
        Objective.COVER: "covered",
        Objective.COST: "cost" if question.priced else "units",
        Objective.TRAVEL: "total",
        Objective.SHORTFALL: "shortfall",
    }[found.objective]
    value, bound = found.value, found.bound
    if name == "covered" and bound is not None:
        bound = min(bound, 1.0)
    if name == "units" and bound is not None and np.isfinite(bound):
        value, bound = round(value), round(bound)
    among = problem.among if question.opens else "existing units"
    return Optimality(name, value, bound, found.proven, among)
