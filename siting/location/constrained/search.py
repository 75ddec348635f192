"""The incumbent and the bound, and the passes of local search that bring them together."""

import time
from dataclasses import replace
from functools import cached_property

import numpy as np

from siting.budget import Budget
from siting.location.constrained import reductions
from siting.location.constrained.bound import DualBound
from siting.location.constrained.cells import Cells
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.local_search import LocalSearch
from siting.location.constrained.model import COST, COVER, SHORTFALL, TRAVEL, Rank, Selection
from siting.location.constrained.shifting import can_shift
from siting.location.tuning import ConstrainedTuning
from siting.model.arrays import Floats, Ints
from siting.model.places import Sites

HURRIED_MEASURINGS = 10


class Search:
    """`model` is that of the latest pool. It takes `measuring_s` to measure a plan."""

    def __init__(
        self, instance: ModelInstance, start: Sites | None, measuring_s: float, budget: Budget,
        tuning: ConstrainedTuning,
    ) -> None:  # fmt: skip
        self.instance, self.budget, self.tuning = instance, budget, tuning
        self._hurried_s = HURRIED_MEASURINGS * measuring_s
        if instance.question.hints and start is None:
            self._start_from_hints(instance.question.hints)
        else:
            self.start_from(instance.plan_of(start or Sites.at()))
        self.bound = DualBound(instance, self.model)
        self.work = 0.0  # for all the passes

    @property
    def incumbent(self) -> Selection:
        return self.model.columns.plan(self.local.best.units)

    @property
    def rank(self) -> Rank:
        return self.local.best.rank

    @property
    def done(self) -> bool:
        impossible = self.model.objective is COVER and self.bound.value < 0
        return impossible or self.bound.proves(self.rank)

    @property
    def is_over(self) -> bool:
        """Done, or too late to make a pool and to search it for as long."""
        return self.done or self.budget.seconds_left <= 2 * self._pool_s or self.budget.left <= 0

    @cached_property
    def cells(self) -> Cells | None:
        """Under capacities, with weight to spare. Other duals rest on a few rows at the rims."""
        rows = self.instance.rows
        smooth = self.instance.wide and rows.load is not None and not rows.full.any()
        return Cells(self.instance) if smooth else None

    def default_work(self) -> float:
        """It grows with the rows, up to what the units to place and a complete pool can use."""
        instance, tuning, model = self.instance, self.tuning, self.model
        slowness = tuning.assigned_slowness if model.assigned else 1
        units, rows = self.local.best.units.sum() - model.columns.kept, len(model.rows.weight)
        work = min(tuning.work(rows), tuning.work_per_unit * slowness * (units + 2))
        if instance.complete:
            work = min(work, tuning.work_per_site * slowness * len(model.columns))
        elif model.objective is TRAVEL:
            work *= tuning.pooled_travel_share
        if model.objective is TRAVEL and model.rows.load is not None and instance.most_units:
            room = instance.every_column.capacity.max() * instance.most_units
            work *= tuning.hopeless_share if room < model.rows.load.sum() else 1
        return work

    def start_from(self, plan: Selection, closeness: float = 1) -> None:
        started = time.monotonic()
        self.model, units = self.instance.around(plan, closeness)
        self._pool_s = 0.0 if self.instance.complete else time.monotonic() - started
        self.local = self.local_search(units)

    def offer(self, plan: Selection, group_duals: Floats | None = None) -> None:
        """Go on from this plan unless it is worse. With duals, it first gets a brief search."""
        before = self.model, self.local
        self.start_from(plan)
        if group_duals is not None:
            self.local.weighting.follow(group_duals)
            self.briefly(self.tuning.first_search_share)
        if self.rank < before[1].best.rank:
            self.model, self.local = before

    def adopt(self, plan: Selection) -> None:
        """As the last incumbent, so with no pool."""
        self.model = self.instance.model(plan.places)
        self.local = self.local_search(np.ones(len(self.model.columns), np.int32))

    def want(self, share: Floats) -> None:
        self.instance.rows = replace(self.instance.rows, share=share)
        self.model = replace(self.model, rows=self.instance.rows)
        self.local = self.local_search(self.local.best.units)

    def local_search(self, units: Ints, room: float = 0) -> LocalSearch:
        """With `room` for so many of the largest loads to spare at each unit."""
        instance, model = self.instance, reductions.merged_rows(self.model)
        if model.objective is COST:
            model = reductions.without_dominated_rows(model)
            split = len(instance.load_sizes) > 1 and not model.rows.indivisible
            # There may be no time to measure a second plan, if this one proves too tight.
            if split and instance.whole_budget.seconds_left < self._hurried_s:
                room += self.tuning.spare_loads[-1]
        if room:
            capacity = model.columns.capacity
            spare = np.minimum(room * instance.load_sizes.max(), capacity / 2)
            model = replace(model, columns=replace(model.columns, capacity=capacity - spare))
        return LocalSearch(model, units, self.budget, self.tuning)

    def briefly(self, share: float) -> None:
        self.report()
        if not (self.cells or (self.instance.wide and can_shift(self.instance))):  # those do more
            temperatures, budget = self.tuning.passes[0][1], self.budget.part(share)
            self.local.run(share * self.work, temperatures, self.bound.enough, budget)

    def make_pass(self, done: int, group_duals: Floats) -> bool:
        """Cooler than the one before, and among closer sites. Returns whether it gained."""
        passes, before = self.tuning.passes, self.local
        self.report(f"; pass {done + 1} of at most {len(passes)}")
        (share, temperatures), later = passes[done], sum(left for left, _ in passes[done:])
        budget = self.budget.part(self.tuning.pass_time * share / later)
        if self.instance.complete:
            self.local = self.local_search(before.best.units)
            self.local.scores = before.scores
        else:
            self.start_from(self.incumbent, 2.0**done)
        self.local.weighting.follow(group_duals)
        self.local.run(share * self.work, temperatures, self.bound.enough, budget)
        return self.rank > before.best.rank

    def pass_in_cells(self, cells: Cells) -> None:
        """There a site reaches the cells of which it reaches most."""
        plan = self.incumbent
        for done, (share, temperatures) in enumerate(self.tuning.cell_passes):
            if self.is_over:
                return
            self.report(f"; rough pass {done + 1}")
            model, units = cells.around(plan, 2.0**done)
            model = replace(model, pairs=model.pairs > 0.5)
            local = LocalSearch(model, units, self.budget, cells.tuning)
            best = local.run(share * self.work, temperatures, np.inf, self.budget.part(0.3))
            plan = model.columns.plan(best.units)
        if not self.is_over:
            self.offer(plan)

    def report(self, step: str = "") -> None:
        instance, model = self.instance, self.model

        def said(score: float) -> str:
            share = abs(score) / instance.scored_weight
            if model.objective is TRAVEL:
                return f"mean {share / (model.rows.share[0] or 1):,.2f} {instance.travel.unit}"
            if model.objective is COVER:
                return f"{share:.2%} covered"
            if model.objective is SHORTFALL:
                return f"{share * instance.stages:.2%} short"
            return f"cost {-score:,g}" if instance.question.priced else f"{-score:,g} units"

        known = f", bound {said(self.bound.value)}" if np.isfinite(self.bound.value) else ""
        known *= model.objective is not COVER or self.bound.value >= 0
        self.budget.progress(f"Best {said(self.rank[1])}{known}{step}")

    def _start_from_hints(self, hints: tuple[Sites, ...]) -> None:
        """Each stage's own plan in turn, which earlier stages choose from and later ones add to.

        A start is over its budgets, and local search sheds the units that are missed least.
        """
        instance, last = self.instance, len(hints) - 1
        instance.hinted = instance.space.places(sum(hints, Sites.at()))
        for anchor in reversed(range(len(hints))):
            offered = [hints[max(stage, anchor)] for stage in range(len(hints))]
            stage = np.arange(len(hints)).repeat(list(map(len, offered)))
            places = np.concatenate(list(map(instance.space.places, offered)))
            plan = Selection(np.ones(len(instance.existing), bool), places, stage)
            (self.start_from if anchor == last else self.offer)(plan)
            if self.budget.expired:
                break
