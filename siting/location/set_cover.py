"""The location set covering problem (LSCP; Toregas, Swain, ReVelle and Bergman 1971).

The fewest new units that cover all the demand that any allowed site can.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from siting.budget import Budget
from siting.location.candidates.continuous import ContinuousSpace
from siting.location.candidates.space import CandidateSpace
from siting.location.demand import Demand
from siting.location.question import Solution
from siting.location.set_system.branch_and_cut import decide_on_all_points, decide_on_core
from siting.location.set_system.system import (
    Centres,
    SetSystem,
    brief_work,
    first_turn_work,
    is_small,
    search_budget,
    set_system,
    side_by_side,
    time_before_repair,
    turns,
)
from siting.location.set_system.units_bound import UnitsBound
from siting.location.tuning import SetSystemTuning
from siting.model.arrays import Ints
from siting.model.places import ROUNDING_M, Sites


def solve_set_cover(
    radius: float,
    demand: Demand,
    space: CandidateSpace,
    budget: Budget,
    start: Sites | None,
    tuning: SetSystemTuning,
) -> Solution:
    demand, work = demand.distinct, tuning.work(len(demand.distinct))

    def coverable(demand: Demand, space: CandidateSpace) -> Demand:
        return demand.take((demand.existing_cost > radius) & (space.least_cost(demand) <= radius))

    def search(
        demand: Demand, space: CandidateSpace, budget: Budget, start: Sites | None, bound: int = 0
    ) -> tuple[SetCoverSearch, Sites, int]:
        """A `bound` that is given stands in for the search's own, which is for too few sites."""

        def report(units: int, needed: int) -> None:
            budget.progress(f"{units:,} units reach everything; the bound is {bound or needed:,}")

        system = set_system(demand, space, tuning, ROUNDING_M)
        cover = SetCoverSearch(system, system.distance(radius), budget, report)
        if start:
            cover.start_from(system.centres(start))
        cover.solve(bound or 1)
        return cover, system.sites(cover.incumbent), bound or cover.dual_bound

    if not len(demand := coverable(demand, space)):
        return Solution(Sites.at(), 0, 0, True)
    first = search_budget(budget.part(time_before_repair(space)), work)
    cover, sites, bound = search(demand, space, first, start)
    if isinstance(space, ContinuousSpace):
        cost = demand.cost_from(space.points(space.places(sites)))
        if np.max(cost) > radius:  # the area or the rounding has moved a site
            binding = demand.points[cover.constraint_weight > 0]
            inside = space.discretised(sites, demand, binding, cover.radius - ROUNDING_M)
            if not len(left := coverable(demand, inside)):
                return Solution(Sites.at(), 0, 0, True)
            repair = search_budget(budget, tuning.turn_share * work)
            sites = search(left, inside, repair, None, bound)[1]
            if len(left) < len(demand):  # the bound is for covering more than can be written
                bound = min(bound, len(sites))
    return Solution(sites, len(sites), bound, len(sites) == bound)


class SetCoverSearch:
    """Local search beside the relaxation, and then branch and cut, in turns until they meet."""

    def __init__(
        self, system: SetSystem, radius: float, budget: Budget, report: Callable[[int, int], None]
    ) -> None:
        self.system, self.radius, self.budget, self.report = system, radius, budget, report
        self.tuning = system.tuning
        self.constraint_weight = np.zeros(len(system.existing_distance))
        self.incumbent = self._trial = system.first_cover(radius, self.constraint_weight, budget)
        self.dual_bound = 1
        self._step_size = self._longest_step  # units to drop

    @property
    def gap(self) -> int:
        return len(self.incumbent) - self.dual_bound

    def start_from(self, plan: Centres) -> None:
        """Search on from these sites, whether or not they cover every point."""
        budget = self.budget.step(self.budget.share(self.tuning.turn_share))
        if len(plan) < len(self.incumbent) and self._search(plan, len(plan), budget):
            self._step_size = 1

    def solve(self, dual_bound: int = 1) -> None:
        self.dual_bound, system, budget = dual_bound, self.system, self.budget.step(np.inf)
        tuning = self.tuning
        work, most = first_turn_work(system), budget.share(tuning.turn_share)
        opening = min(sum(tuning.turn_parts) * work, most)
        # Where most units cover one point, the reductions leave little to decide.
        sparse = len(system.existing_distance) < 2 * len(self.incumbent)
        if self.gap and (is_small(system) or sparse):
            brief = budget.step(opening if is_small(system) else most)
            self._take(*decide_on_all_points(system, len(self.incumbent) - 1, self.radius, brief))
        self._descend(budget.step(opening), work / 2)
        relaxed, (search, branch) = UnitsBound(self.radius, self.dual_bound), tuning.turn_parts
        self._restart(relaxed, budget)
        for turn in turns(system, len(self.incumbent), lambda: self.gap, budget):
            known = system.snapshot(), self.constraint_weight.copy(), len(self.incumbent)
            steps = partial(self._descend, step_work=turn), partial(relaxed.improve, *known)
            side_by_side(steps, search * turn, budget)
            self._take(relaxed.units, None)
            self._branch(relaxed.binding, budget.step(branch * turn))
            self._restart(relaxed, budget)
        self.incumbent = system.recentred(self.incumbent, self.radius, budget)

    @property
    def _longest_step(self) -> int:
        return int(self.tuning.longest_step * len(self.incumbent)) + 1

    def _take(self, dual_bound: int, plan: Centres | None) -> None:
        self.dual_bound = max(self.dual_bound, dual_bound)
        if plan is not None:
            self.incumbent = self._trial = plan

    def _search(self, start: Centres, units: int, budget: Budget) -> bool:
        system, radius = self.system, self.radius
        self._trial, covered = system.search(start, units, radius, self.constraint_weight, budget)
        if covered:
            self.incumbent = self._trial
        return covered

    def _descend(self, budget: Budget, step_work: float) -> None:
        """Drop sites, many at a time while that is easy."""
        while self.gap and budget.running:
            self.report(len(self.incumbent), self.dual_bound)
            units = len(self.incumbent) - min(self._step_size, self.gap)
            step = budget.step(step_work if self._step_size > 1 else budget.left)
            start = self._trial if len(self._trial) >= units else self.incumbent
            if covered := self._search(start, units, step):
                self._take(0, self.system.recentred(self._trial, self.radius, budget))
            if not covered:
                self._step_size = max(self._step_size // 2, 1)
            elif step.spent < brief_work(self.system):
                self._step_size = min(2 * self._step_size, self._longest_step)

    def _restart(self, relaxed: UnitsBound, budget: Budget) -> None:
        if self.gap:
            relaxed.units = self.dual_bound
            relaxed.restart(self.system, self.constraint_weight, budget)
            self._take(relaxed.units, None)

    def _branch(self, binding: Ints | None, budget: Budget) -> None:
        """Bisect the gap."""
        while self.gap and budget.running and binding is not None:
            self.report(len(self.incumbent), self.dual_bound)
            units = self.dual_bound + (self.gap - 1) // 2
            needed, plan = decide_on_core(
                self.system, self.incumbent, units, self.radius, binding, budget
            )
            self._take(needed, plan)
            if plan is None and needed <= units:
                break
