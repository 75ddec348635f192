"""p-center (Hakimi 1964) as a search over radii, each a set cover problem (Minieka 1970)."""

from collections.abc import Callable
from copy import copy
from functools import partial

import numpy as np

from siting.budget import Budget
from siting.location.p_center.radius_bound import RadiusBound, just_better
from siting.location.set_system.branch_and_cut import decide_on_all_points, decide_on_core
from siting.location.set_system.system import (
    Centres,
    SetSystem,
    brief_work,
    is_small,
    side_by_side,
    turns,
    worst_of_each,
)

ANY_FINITE = 1e300  # a radius within which all is covered that has a way at all


def farthest_first(system: SetSystem, plan: Centres, units: int, budget: Budget) -> Centres:
    """Add sites beside the worst-served points (Gonzalez 1985), half as many again at a time."""
    while len(plan) < units:
        site, distance = system.nearest(plan, budget)
        worst = worst_of_each(site, np.minimum(distance, system.existing_distance))
        worst = worst[: min(units - len(plan), len(plan) // 2 + 1)]
        grown = np.unique(np.concatenate([plan, system.beside(worst)]), axis=0)
        if len(grown) <= len(plan):
            break
        plan = grown
    return plan


class PCenterSearch:
    """Local search beside the relaxation, and then branch and cut, in turns until they meet."""

    def __init__(
        self, system: SetSystem, start: Centres, units: int, dual_bound: float, budget: Budget,
        report: Callable[[float, float], None],
    ) -> None:  # fmt: skip
        """Every point can be covered within `dual_bound`, by enough units."""
        self.system, self.units, self.budget, self.report = system, units, budget, report
        self.tuning = system.tuning
        self.constraint_weight = np.zeros(len(system.existing_distance))
        self.value, self.bound = np.inf, RadiusBound(units, dual_bound, self.tuning)
        self.incumbent = self._trial = farthest_first(system, start, units, budget)
        self._offer(self._trial)
        self._step_size = self.tuning.longest_step  # a share of the radius

    @property
    def proven(self) -> bool:
        return self.bound.proves(self.value, self.system)

    def reaches_all(self) -> bool:
        """Whether there is a way to every point, after a short search for one if need be."""
        if self.value == np.inf:
            budget = self.budget.step(self.budget.share(self.tuning.turn_share))
            self._search(ANY_FINITE, budget)
            self._offer(self._trial)
        return self.value < np.inf

    def quick(self) -> Centres:
        """A plan, with no work spent on its bound."""
        self._solve_if_small()
        self._descend(self.budget, self.budget.share(self.tuning.turn_share))
        return self.incumbent

    def thorough(self) -> Centres:
        self._solve_if_small()
        budget = self.budget.step(np.inf)
        search, branch = self.tuning.turn_parts

        def open_value() -> float:
            return 0 if self.proven else self.value

        for turn in turns(self.system, self.units, open_value, budget):
            known = self.system.snapshot(), self.constraint_weight.copy(), self.value
            raised = copy(self.bound)  # the local search reads the bound as it was
            steps = partial(self._descend, step_work=turn), partial(raised.improve, *known)
            side_by_side(steps, search * turn, budget)
            self.bound = raised
            self._branch(budget.step(branch * turn))
        return self.incumbent

    @property
    def _just_better(self) -> float:
        return just_better(self.value, self.system)

    def _solve_if_small(self) -> None:
        """The briefest local search and branch and cut take turns, until that fails."""
        system, fine = self.system, self.tuning.fine_step
        budget = self.budget.step(self.tuning.stall_work * is_small(system))
        while not self.proven and budget.running:
            self._step_size = max(self._step_size, fine)
            self._descend(budget, brief_work(system), fine)
            radius = self._just_better
            if self.proven or not self._take(
                radius, *decide_on_all_points(system, self.units, radius, budget)
            ):
                return

    def _take(self, radius: float, needed: int, plan: Centres | None) -> bool:
        """Whether an answer about this radius was of use."""
        if plan is not None:
            self._offer(self.system.recentred(plan, radius, self.budget))
        elif needed > self.units:
            self.bound.rule_out(radius)
        return plan is not None or needed > self.units

    def _offer(self, plan: Centres) -> None:
        distance = self.system.nearest(plan, self.budget)[1]
        self._trial, value = plan, float(np.minimum(distance, self.system.existing_distance).max())
        if value < self.value or self.value == np.inf:
            self.incumbent, self.value = plan, value

    def _search(self, radius: float, budget: Budget) -> bool:
        self._trial, covered = self.system.search(
            self._trial, self.units, radius, self.constraint_weight, budget
        )
        return covered

    def _descend(self, budget: Budget, step_work: float, least_step: float = 0.0) -> None:
        """Shrink the radius, in long steps while that is easy."""
        tuning = self.tuning
        while not self.proven and budget.running and self._step_size >= least_step:
            self.report(self.value, self.bound.radius)
            finest = self._step_size < tuning.finest_step
            radius = np.inf if finest else self.value * (1 - self._step_size)
            radius = max(min(radius, self._just_better), self.bound.radius)
            step = budget.step(budget.left if finest else step_work)
            if self._search(radius, step):
                self._offer(self.system.recentred(self._trial, radius, budget))
                if step.spent < tuning.step_decay * step_work:
                    self._step_size = min(tuning.step_growth * self._step_size, tuning.longest_step)
            elif not finest:
                self._step_size *= tuning.step_decay

    def _branch(self, budget: Budget) -> None:
        """Try to prove the incumbent, once local search can hardly improve it."""
        while not self.proven and budget.running and self._step_size < self.tuning.fine_step:
            self.report(self.value, self.bound.radius)
            radius = self._just_better
            answer = decide_on_core(
                self.system, self.incumbent, self.units, radius, self.bound.binding, budget
            )
            if not self._take(radius, *answer):
                return
