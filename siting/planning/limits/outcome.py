"""A plan under limits as it is really measured, and what can be said of it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from siting.model.arrays import Bools
from siting.model.measures import Service
from siting.model.places import Sites
from siting.model.result import Choice, Optimality
from siting.planning.clustering.base import in_reading_order
from siting.planning.limits.binding import explain_shortfall
from siting.planning.limits.terms import Terms
from siting.planning.measure import share_within
from siting.planning.problem import Solution
from siting.planning.service import serve_within_limits
from siting.travel.surfaces import Sphere

PROOF = 1e-7  # the relative gap that the solvers' arithmetic can leave


@dataclass(frozen=True, eq=False)
class Outcome:
    stays: Bools  # of the existing units
    new: Sites
    service: Service
    shortfall: float
    score: float

    @property
    def rank(self) -> tuple[float, float]:
        return -self.shortfall, self.score


def measured(terms: Terms, chosen: tuple[Bools, Sites]) -> Outcome:
    problem, needs, (stays, new) = terms.problem, terms.needs, chosen
    new = new.take(in_reading_order(new.lonlat))
    sites = terms.existing.take(stays) + new
    service = serve_within_limits(
        terms.scenario, terms.travel, sites, problem.study.accidents, problem.spots
    )
    rows = service.take(terms.accident_of_row)
    if terms.tolled or problem.radius is None:
        score = (needs.worth - terms.weight * rows.travel)[rows.site >= 0].sum()
        return Outcome(stays, new, service, 0.0, float(score))
    credit = rows.cover(problem.radius)
    if terms.means.budget is not None:
        score = (needs.worth * credit).sum()
    else:
        score = (~stays).sum() - len(new) if new.cost is None else -new.cost.sum()
    return Outcome(
        stays, new, service, float(needs.shortfalls(needs.by_group(credit)).sum()), float(score)
    )


def as_solution(terms: Terms, best: Outcome, bound: float, ceiling: float) -> Solution:
    """`bound` is a score that no plan beats; `ceiling` is for `explain_shortfall`."""
    closed = np.flatnonzero(~best.stays)
    moves: tuple[tuple[int, int], ...] = ()
    if terms.means.moving and len(closed):
        ends = (Sphere().embed(sites.lonlat) for sites in (terms.existing.take(closed), best.new))
        moves = tuple(
            zip(*(of.tolist() for of in linear_sum_assignment(cdist(*ends))), strict=True)
        )
    optimality = _optimality(terms, best, bound)
    sites = terms.existing.take(best.stays) + best.new
    return Solution(
        best.new,
        optimality,
        Choice("radius" if terms.means.budget is None else "given"),
        shortfall=explain_shortfall(terms, sites, best.service, optimality, ceiling),
        closed=tuple(closed.tolist()),
        moves=moves,
    )


def _optimality(terms: Terms, best: Outcome, bound: float) -> Optimality:
    problem, service = terms.problem, best.service
    gap = max(bound - best.score, 0.0)
    if terms.tolled:
        served = service.site >= 0
        objective, value = "total", float((problem.weight[served] * service.travel[served]).sum())
        gap = -min(gap, value)
    elif terms.means.budget is None:
        objective, value = "cost" if terms.scenario.site_cost else "units", abs(best.score)
        gap = -min(gap, value)
    else:
        assert problem.radius is not None
        objective = "covered"
        value = share_within(service.travel, problem.weight, problem.radius, service.credit)
        gap = min(gap / problem.weight.sum(), 1 - value)
    proven = bool(abs(gap) <= PROOF * value) and not (best.shortfall and terms.means.budget is None)
    among = problem.among if terms.opens else "existing units"
    if terms.tolled and np.isinf(bound):
        return Optimality(objective, value, None, False, among)
    number = round if objective == "units" else float
    return Optimality(objective, number(value), number(value + gap * (not proven)), proven, among)
