"""The `median` and `center` methods: the least total travel, and the least worst travel."""

from dataclasses import replace

import numpy as np

from siting.location.polish.rounds import polish
from siting.location.question import MinMax, MinTotal, MinUnits, Solution
from siting.location.solve import solve as optimise
from siting.location.solve import sweep
from siting.model.result import Choice, Optimality
from siting.planning.choose_units import Plans, choose_units, elbow_rule, with_bound_of
from siting.planning.problem import Problem, Proposal
from siting.planning.proof import REACH_IN_DOUBT
from siting.planning.shortfall import beyond_any_plan, left_uncovered, notices_if_fewer
from siting.response.metrics import SHARE_TOLERANCE

COVER_TIME = 0.5  # of a time limit, for finding how many units `center` needs


def solve(problem: Problem) -> Proposal:
    scenario, shortfall = problem.scenario, beyond_any_plan(problem)
    center = scenario.chosen_method == "center"
    settled = scenario.units is not None or scenario.choose_k is not None
    if center and not settled and not scenario.calibrated and (scenario.target == 1 or shortfall):
        return _center_within_radius(problem)
    question = MinMax if center else MinTotal
    plans = sweep(question, problem.demand, problem.space, problem.budget, problem.tuning)
    unreached: dict[int, float] = {}

    def fit(units: int) -> Proposal:
        found = plans.quick(units)
        unreached[len(found.sites)] = found.unreached
        return _proposal(problem, found, units)

    def finish(units: int) -> Proposal:
        return _proposal(problem, plans.thorough(units), units)

    def elbow(_: range, made: Plans) -> tuple[int, Choice]:
        """Travel compares only between plans that reach the same weight, so start where they do."""
        tried = made()
        missed = np.array([unreached[len(plan.sites)] for plan in tried])
        first = int(np.argmax(missed <= missed.min() * (1 + SHARE_TOLERANCE)))
        index, choice = elbow_rule(tried[first:], len(problem.study.existing))
        return first + index, choice

    most = problem.most_clusters if problem.candidates is None else len(problem.candidates)
    # Where no plan meets the target, take the smallest that covers all that can be covered.
    target = shortfall.highest_cover if shortfall else None
    chosen = choose_units(problem, fit, most, finish, elbow, target)
    return replace(chosen, shortfall=shortfall or chosen.shortfall)


def _center_within_radius(problem: Problem) -> Proposal:
    """The fewest units that cover all they can, and then the best sites for so many."""
    demand, space, budget, radius = problem.demand, problem.space, problem.budget, problem.radius
    assert radius is not None
    tuning = problem.tuning
    cover = optimise(MinUnits(radius), demand, space, budget.part(COVER_TIME), None, tuning).sites
    found = optimise(MinMax(len(cover)), demand, space, budget, cover, tuning)
    best = _proposal(problem, found, len(cover))
    covered = [problem.measure(sites).covered or 0 for sites in (cover, best.sites)]
    if covered[1] < covered[0]:  # a lower worst travel can leave more accidents beyond the radius
        sites = polish(cover, radius, demand, space, budget)
        claim = replace(best.optimality, value=problem.measure(sites).max or 0)
        best = with_bound_of(best, Proposal(sites, claim), problem)
    return replace(best, choice=Choice("radius"), shortfall=left_uncovered(problem, cover))


def _proposal(problem: Problem, found: Solution, units: int) -> Proposal:
    objective = "max" if problem.scenario.chosen_method == "center" else "total"
    optimality = Optimality(objective, found.value, found.bound, found.proven, problem.among)
    notices = (REACH_IN_DOUBT,) * found.reach_in_doubt + notices_if_fewer(found.sites, units)
    return Proposal(found.sites, optimality, notices=notices)
