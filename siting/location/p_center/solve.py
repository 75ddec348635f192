"""The sites that make the worst travel least, for one number of units or a sweep of them."""

import numpy as np

from siting.budget import Budget
from siting.compiled import thread_count
from siting.location.candidates.continuous import ContinuousSpace
from siting.location.candidates.finite import FiniteSpace
from siting.location.candidates.space import CandidateSpace
from siting.location.demand import Demand
from siting.location.p_center.reach import reach_most
from siting.location.p_center.search import PCenterSearch
from siting.location.polish.rounds import polish
from siting.location.polish.spare_units import with_spare_units
from siting.location.question import SWEEP_TIME, Solution
from siting.location.set_system.system import (
    SetSystem,
    search_budget,
    set_system,
    time_before_repair,
)
from siting.location.tuning import SetSystemTuning
from siting.model.places import Sites

QUICK_PLANS = 16  # each leaves time for about so many more


class PCenter:
    def __init__(
        self, demand: Demand, space: CandidateSpace, budget: Budget, tuning: SetSystemTuning
    ) -> None:
        self.whole, self.space, self.budget, self.tuning = demand, space, budget, tuning
        least = np.minimum(demand.distinct.existing_cost, space.least_cost(demand.distinct))
        self.demand, self.least = (
            demand.distinct.take(np.isfinite(least)),
            least[np.isfinite(least)],
        )
        self.work = min(tuning.work(len(least)), budget.left)
        self.sweeping = budget.part(SWEEP_TIME)
        self.tried: dict[int, Sites] = {}

    def quick(self, units: int) -> Solution:
        start, budget = Sites.at(), self.sweeping
        if budget.expired:  # no time to search, so add to a smaller plan
            smaller = [sites for number, sites in list(self.tried.items()) if number < units]
            start = max(smaller, key=len, default=start)
        budget = budget.part(min(thread_count() / QUICK_PLANS, SWEEP_TIME)).start()
        solution = self._plan(
            units, start, budget.step(self.tuning.quick_share * self.work), thorough=False
        )
        self.tried[units] = solution.sites
        return solution

    def thorough(self, units: int, start: Sites | None = None) -> Solution:
        start = self.tried.get(units, Sites.at()) if start is None else start.take(slice(units))
        budget = search_budget(self.budget.part(time_before_repair(self.space)), self.work)
        found = self._plan(units, start, budget, thorough=True)
        sites = polish(found.sites, found.value, self.whole, self.space, self.budget)
        return self._solution(sites, found.bound, found.reach_in_doubt)

    def _plan(self, units: int, start: Sites, budget: Budget, thorough: bool) -> Solution:
        space, sites, in_doubt = self.space, Sites.at(), False
        if not units or not len(self.demand):
            sites = with_spare_units(sites, units, self.whole, space, self.budget)
            return self._solution(sites, self._solution(sites).value)
        bound = float(self.least.max())
        system, search = self._search(space, units, start, bound, budget, aloud=thorough)
        if search.reaches_all():
            sites = system.sites(search.thorough() if thorough else search.quick())
            if search.bound.radius > 0:
                bound = max(system.cost(search.bound.radius), bound)
            if isinstance(space, ContinuousSpace) and thorough:
                sites = min((sites, start), key=lambda plan: self._solution(plan).rank)
                if self._solution(sites).value > system.cost(search.value) + space.precision:
                    sites = self._repaired(space, sites, search, bound)
        else:
            assert isinstance(space, FiniteSpace)  # straight lines reach everywhere
            start = system.sites(search.incumbent)
            sites, bound, in_doubt = reach_most(
                units, self.demand, space, budget, start, self.tuning
            )
        sites = with_spare_units(sites, units, self.whole, space, self.budget)
        return self._solution(sites, bound, in_doubt)

    def _repaired(
        self, space: ContinuousSpace, sites: Sites, free: PCenterSearch, bound: float
    ) -> Sites:
        """The study area has moved some of the sites, so search again inside it."""
        binding, demand = self.demand.points[free.constraint_weight > 0], self.demand
        inside = space.discretised(sites, demand, binding, free.value)
        bound = max(bound, float(np.minimum(demand.existing_cost, inside.least_cost(demand)).max()))
        budget = search_budget(self.budget, self.tuning.turn_share * self.work)
        system, search = self._search(inside, free.units, sites, bound, budget, aloud=False)
        return system.sites(search.quick())

    def _search(
        self, space: CandidateSpace, units: int, start: Sites, bound: float, budget: Budget,
        aloud: bool,
    ) -> tuple[SetSystem, PCenterSearch]:  # fmt: skip
        system, unit = set_system(self.demand, space, self.tuning), space.travel.unit

        def report(*distances: float) -> None:
            if aloud:
                digits = 0 if unit == "m" else 2
                worst, least = (f"{system.cost(of):,.{digits}f} {unit}" for of in distances)
                budget.progress(f"Worst travel {worst}; no plan can beat {least}")

        plan = system.centres(start)
        return system, PCenterSearch(
            system, plan, units, max(system.distance(bound), 0), budget, report
        )

    def _solution(
        self, sites: Sites, bound: float | None = None, in_doubt: bool = False
    ) -> Solution:
        cost = self.demand.cost_from(self.space.travel.locate_sites(sites))
        reached = np.isfinite(cost)
        value, unreached = float(cost[reached].max(initial=0)), self.demand.weight[~reached].sum()
        proven = bound is not None and not in_doubt and value - bound <= self.space.precision
        return Solution(sites, value, bound, proven, float(unreached), in_doubt)
