"""A greedy plan, then bounds, local search and an integer program, until one proves a plan."""

from dataclasses import replace

import numpy as np

from siting.budget import Budget
from siting.location.candidates.space import CandidateSpace
from siting.location.constrained.bound import DualBound, simple_bound, without_constraints
from siting.location.constrained.finish import (
    MeasuredPlan,
    better,
    finished,
    measured,
    with_margins,
)
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.lagrangian import Duals, first_duals, relaxed
from siting.location.constrained.model import COST, COVER, SHORTFALL, TRAVEL, Rank
from siting.location.constrained.pricing import bounds, is_plain_when_relaxed
from siting.location.constrained.prover import Prover
from siting.location.constrained.search import Search
from siting.location.constrained.shifting import Shifting, can_shift
from siting.location.constrained.state import state_of
from siting.location.constrained.swapping import Swapping, can_swap
from siting.location.constrained.whole_loads import has_few_for_each_unit, with_whole_loads
from siting.location.demand import Demand
from siting.location.question import Constrained, ConstrainedSolution, CoverageConstraint
from siting.location.tuning import Tuning
from siting.model.places import Sites
from siting.response.capacitated import USUAL_SECONDS_PER_ACCIDENT

ANY_TRAVEL = 1e30  # a radius that holds every route
UNNOTICED_S = 0.5  # past the deadline


def solve_constrained(
    question: Constrained, demand: Demand, space: CandidateSpace, budget: Budget,
    start: Sites | None, tuning: Tuning,
) -> ConstrainedSolution:  # fmt: skip
    own = budget.start().step(budget.left)
    solver = _Solver(question, demand, space, own, start, tuning)
    best = solver.run()
    budget.spend(own.spent)
    return solver.solution(best)


class _Solver:
    def __init__(
        self, question: Constrained, demand: Demand, space: CandidateSpace, budget: Budget,
        start: Sites | None, tuning: Tuning,
    ) -> None:  # fmt: skip
        self.question, self.all_tuning, self.tuning = question, tuning, tuning.constrained
        self.whole_budget, slow = budget, question.capacity is not None
        self.measuring_s = slow * USUAL_SECONDS_PER_ACCIDENT * len(demand)
        # The search leaves time to measure its plan, and then that plan with margins.
        reserved = 2 * self.measuring_s / max(budget.seconds_left, 1e-9)
        self.budget = budget.part(max(1 - reserved, self.tuning.least_search_time))
        self.instance = instance = ModelInstance(question, demand, space, self.budget, self.tuning)
        self.chained = has_few_for_each_unit(instance) and not question.priced
        if self.chained:  # the first plan hardly matters, and each step of it would be slow
            self.tuning = replace(self.tuning, one_by_one_units=self.tuning.chained_one_by_one)
        self.search = search = Search(instance, start, self.measuring_s, self.budget, self.tuning)
        self.prover = Prover(search, instance.rows.indivisible)  # that is worth one go, at the end
        self.most_covered = np.inf  # no plan that meets the constraints covers, or serves, more
        self.reach_bound: DualBound | None = None  # for travel, if the first plan missed weight
        self.first = self._reach_first() if question.objective is TRAVEL else None
        if question.objective is COST and search.rank[0]:
            self._settle_for_less()
        search.work = search.default_work()

    def run(self) -> MeasuredPlan:
        instance, search = self.instance, self.search
        search.bound.tighten(simple_bound(instance, search.model))
        duals = self._searched()
        best = finished(instance, search.incumbent, self.budget)
        improvable = len(best.plan.places) and not search.bound.proves(best.rank)
        if self.chained and improvable and not self.budget.expired:
            plan = with_whole_loads(instance, best, self.budget.part(self.tuning.pass_time))
            best = better(best, measured(instance, plan))
        elif len(instance.load_sizes) > 1:
            best = self._with_whole_loads(best)
        best = better(best, self.first or best)
        hopeless = self.chained and len(instance.counted) > self.tuning.chained_program_rows
        if self.budget.deadline or not hopeless:
            best = self._after_program(best, duals, best.rank)
        if best.short and self.question.objective is COVER:
            return self._least_shortfall(best)
        return self._with_margins(best)

    def solution(self, best: MeasuredPlan) -> ConstrainedSolution:
        """A plan that is short is judged by what it lacks, or not at all."""
        instance, objective, score = self.instance, self.question.objective, best.rank[1]
        weight, scale, dual_bound = instance.scored_weight, -1.0, self.search.bound
        if objective is COVER and best.short:
            objective, score, scale = SHORTFALL, best.rank[0], -instance.stages / weight
        elif objective is COVER:
            scale = 1 / weight
        bound: float | None = max(0.0, float(dual_bound.value * scale))
        if (best.short and objective is not SHORTFALL) or dual_bound.value == np.inf:
            bound = None if best.short or objective is TRAVEL else 0.0
        in_doubt = bool(self.reach_bound and not self.reach_bound.is_met_by(best.reach * weight))
        return ConstrainedSolution(
            sites=instance.space.sites(best.plan.places),
            value=abs(score * scale),
            bound=bound,
            proven=bound is not None and not in_doubt and dual_bound.is_met_by(score),
            reach_in_doubt=in_doubt and bound is not None,
            objective=objective,
            stays=best.plan.stays,
            stage=best.plan.stage,
            service=best.service,
            most_covered=min(self.most_covered / weight, 1.0),
        )

    @property
    def _can_measure(self) -> bool:
        return self.measuring_s <= self.whole_budget.seconds_left + UNNOTICED_S

    def _reach_first(self) -> MeasuredPlan:
        """A plan that serves the most weight. All later ones must serve as much.

        That is maximal cover under the same constraints, with a radius that holds every route.
        Free sites reach everything, so where they stand decides nothing.
        """
        instance, search = self.instance, self.search
        first = greedy = finished(instance, search.incumbent, self.budget, tidy=False)
        if instance.finite and first.reach < 1:
            reachable = np.isfinite(instance.least_travel)
            self.most_covered = instance.points.weight[reachable].sum() * instance.stages
            missed = instance.point_of[instance.counted[first.service.site[instance.counted] < 0]]
            if reachable[missed].any() or instance.stages > 1:
                wide = replace(
                    self.question, objective=COVER, standards=(CoverageConstraint(ANY_TRAVEL),)
                )
                where = instance.demand, instance.space
                widest = _Solver(wide, *where, self.budget.part(0.4), None, self.all_tuning)
                first = better(first, measured(instance, widest.run().plan))
                self.reach_bound, self.most_covered = widest.search.bound, widest.search.bound.value
        search.want(np.array([first.reach]))
        if first is not greedy:
            search.start_from(first.plan)
        return first

    def _settle_for_less(self) -> None:
        """Even every useful site misses a target, so ask for what they cover."""
        model = self.search.model
        rows, columns = model.rows, model.columns
        state = state_of(model, self.search.local.best.units, self.budget, self.tuning)
        if self.instance.complete:
            everything = replace(columns, budgets=np.array([columns.cost @ columns.copies]))
            every = replace(model, objective=COVER, columns=everything)
            row = np.minimum(state.marginal(), rows.weight) * rows.scored[rows.group]
            self.most_covered = relaxed(every, Duals(row, 0 * rows.share), every.gains(row)).bound
        cover = state.cover
        if rows.load is None:  # half of the backup that is needed is none
            cover = cover * (cover >= rows.coverage[rows.backup])
        self.search.want(np.minimum(rows.share, rows.by_group(cover) / rows.group_weight))

    def _searched(self) -> Duals | None:
        """The duals, unless the plan was proven without any."""
        model = self.search.model
        if not model.assigned:
            self.prover.try_early(None, self.tuning.few_pairs * (4 if model.required.all() else 1))
        if self.search.done:
            return None
        self._passes(duals := self._first_bounds())
        return duals

    def _first_bounds(self) -> Duals:
        """Tighten the bound, with a short search between rounds in case that settles it."""
        instance, search, tuning = self.instance, self.search, self.tuning
        model, several = search.model, len(instance.rows.share) > 1
        if model.assigned:
            search.briefly(tuning.first_search_share)
        travelled = search.local.state.marginal() if model.objective is TRAVEL else None
        duals = first_duals(model, travelled)
        budget, rounds = self.budget.part(tuning.bound_time), 0
        found = bounds(instance, search.cells, model, duals, len(search.incumbent.places), budget)
        if not several:
            self._start_without_constraints(duals)
        while not (search.done or self.whole_budget.expired) and (latest := next(found, None)):
            (bound, duals), rounds = latest, rounds + 1
            search.bound.tighten(bound)
            search.local.weighting.follow(duals.group)
            search.briefly(tuning.brief_search_share)
            self.prover.try_early(duals, tuning.few_pairs)
            if rounds > 1:
                self.prover.try_to_settle(duals)
        if several and not is_plain_when_relaxed(instance, model):  # it needs the groups' duals
            self._start_without_constraints(duals)
        return duals

    def _start_without_constraints(self, duals: Duals) -> None:
        instance, search, model = self.instance, self.search, self.search.model
        # On a complete pool the search here does as well, unless many rows must be assigned.
        slow = model.assigned and model.pairs.nnz > self.tuning.few_pairs
        if search.is_over or (instance.complete and not slow):
            return
        hurried = instance.wide and self.budget.deadline
        if model.rows.load is not None and (search.cells or hurried):
            opened = np.flatnonzero(search.local.best.units)
            full = np.isclose(model.gains(model.rows.load, opened), model.columns.capacity[opened])
            if 2 * full.sum() > len(opened):  # plain cover's plan would be a poor one
                return
        budget = self.budget.part(0.4)
        if found := without_constraints(instance, duals.group, budget, self.all_tuning):
            sites, bound = found
            search.bound.tighten(bound)
            each = np.arange(len(sites)).repeat(self.question.backup)
            search.offer(instance.plan_of(sites.take(each)), duals.group)

    def _passes(self, duals: Duals) -> None:
        """Ever cooler, among ever closer sites, for as long as that gains anything."""
        instance, search, tuning = self.instance, self.search, self.tuning
        model, plan = search.model, search.incumbent
        if search.is_over or (self.chained and not model.columns.leaving):
            return
        short = model.objective is COST and search.rank[0]
        if can_shift(instance) and len(plan.places) and not short:
            search.report("; shifting units")
            method = Swapping if can_swap(instance, plan) else Shifting
            moves = method(instance, plan, duals.group, search.bound.enough)
            budget = self.budget.part(tuning.pass_time)
            search.adopt(moves.run(tuning.shifting_share * search.work, budget))
            return
        if search.cells:
            search.pass_in_cells(search.cells)
        # With indivisible loads the runners-up are wanted too.
        patient, idle = self.budget.deadline or instance.rows.indivisible, 0
        for done in range(len(tuning.passes))[-1 if search.cells else 0 :]:
            if search.is_over or (idle == tuning.patience and not patient):
                return
            idle = 0 if search.make_pass(done, duals.group) else idle + 1
            self.prover.try_to_settle(duals)

    def _after_program(self, best: MeasuredPlan, duals: Duals | None, rank: Rank) -> MeasuredPlan:
        if not (plan := self.prover.better_than(rank, duals)):
            return best
        tidy = not self.instance.rows.indivisible  # tidying splits loads
        return better(best, finished(self.instance, plan, self.budget, tidy))

    def _with_margins(self, best: MeasuredPlan) -> MeasuredPlan:
        free = not self.instance.finite and self.question.objective is not TRAVEL
        return with_margins(self.instance, best) if free and self._can_measure else best

    def _with_whole_loads(self, best: MeasuredPlan) -> MeasuredPlan:
        """The search splits loads. Try its runners-up, then plans that leave room to spare."""
        instance, search, tuning = self.instance, self.search, self.tuning
        scores, columns = search.local.scores, search.model.columns
        tries = np.clip(tuning.remeasured_accidents // len(instance.counted), *tuning.runners_up)
        for sites in sorted(scores, key=scores.__getitem__)[::-1][:tries]:
            if (0, scores[sites]) <= best.rank or self.budget.expired:
                break
            plan = columns.plan(np.bincount(np.array(sites, int), minlength=len(columns)))
            best = better(best, finished(instance, plan, self.budget, tidy=False))
        for loads in tuning.spare_loads:
            if not best.short or self.question.objective is COVER or not self._can_measure:
                break
            work, temperatures = tuning.first_search_share * search.work, tuning.passes[0][1]
            roomy = search.local_search(search.local.best.units, loads)
            units = roomy.run(work, temperatures, search.bound.enough, self.budget.part(0.3)).units
            best = better(best, finished(instance, columns.plan(units), self.budget, tidy=False))
        return best

    def _least_shortfall(self, best: MeasuredPlan) -> MeasuredPlan:
        """No plan found meets every coverage constraint, so the aim is the least that they lack."""
        instance, search, on_cover = self.instance, self.search, self.search.bound
        instance.objective, self.prover = SHORTFALL, Prover(search, False)
        search.start_from(best.plan)
        search.bound, self.most_covered = DualBound(instance, search.model), on_cover.value
        search.work *= 1 if on_cover.value < 0 else self.tuning.shortfall_share
        duals = self._searched()
        best = better(best, finished(instance, search.incumbent, self.budget))
        best = self._with_margins(self._after_program(best, duals, (0, best.rank[0])))
        if not best.short:
            search.bound = on_cover
        return best
