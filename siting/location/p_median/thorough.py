"""The full search for one number of units, on as much of the cost matrix as memory holds.

Rows are truncated, and lengthened when a plan profits from that. If they are still too many, the
demand is aggregated and the error is taken off the bound. Both only ever lower a bound.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from siting.budget import SECOND, Budget
from siting.location.aggregation import Aggregation
from siting.location.coverage.cost_columns import columns_of, cost_columns, sites_per_point
from siting.location.demand import Demand
from siting.location.p_median.branch_and_bound import MedianPlan, Watch
from siting.location.p_median.lagrangian import multipliers_of_all
from siting.location.p_median.reach import TOLERANCE, PenaltyBound, least_total, objective
from siting.location.tuning import MedianTuning
from siting.model.arrays import Floats, Ints
from siting.model.travel import Spots

BYTES_PER_PAIR, BYTES_PER_AGGREGATED_PAIR = 25, 38  # the latter beside the whole demand
# To list a pair and get a first bound; to search it well; to finish a point.
BOUNDED_PAIR_WORK, SEARCHED_PAIR_WORK, FINISHED_POINT_WORK = 220, 660, 3300
JUNCTIONS_PER_PAIR = 10  # a search by road settles this many in the time that a pair takes


class ThoroughMedian:
    """Holds the incumbent and the bounds found, whenever the budget ends."""

    def __init__(
        self, aggregation: Aggregation, sites: Spots, start: Ints,
        budget: Budget, tuning: MedianTuning, report: Callable[[float, float], None],
    ) -> None:  # fmt: skip
        self.aggregation, self.demand, self.sites = aggregation, aggregation.demand, sites
        self.budget, self.tuning, self.report = budget, tuning, report
        self.incumbent, self.objective = start, objective(self.demand, sites[start])
        self.bounds: list[PenaltyBound] = []
        routing = self.demand.travel.junctions / JUNCTIONS_PER_PAIR
        slow = len(sites) * routing > budget.most_pairs(BYTES_PER_PAIR)
        self.pair_cost = max(routing / len(sites), 1) if slow else 1  # in ordinary pairs

    def run(self) -> None:
        demand, budget, tuning, units = self.demand, self.budget, self.tuning, len(self.incumbent)
        self.report(self.objective[1], 0)
        if not budget.running:
            return
        per_point = len(self.sites) * min(tuning.least_rank / units, 1)
        if not self._is_small(demand):
            per_point = sites_per_point(demand, self.sites, self.incumbent, tuning.least_rank)

        def points_that_fit(bytes_per_pair: float, work_per_pair: float) -> int:
            """Under a limit, a finished search of fewer pairs beats an unfinished one."""
            in_time = max(self._work_left, tuning.few_pairs * SEARCHED_PAIR_WORK) / work_per_pair
            return int(min(budget.most_pairs(bytes_per_pair), in_time) / per_point / self.pair_cost)

        with suppress(Budget.Expired):
            fits = len(demand) <= points_that_fit(BYTES_PER_PAIR, BOUNDED_PAIR_WORK)
            metric = demand.travel.obeys_triangle_inequality
            size = max(tuning.many_points, tuning.sampled_per_unit * units)
            many = metric and len(demand) > tuning.least_aggregation * size
            most = points_that_fit(BYTES_PER_AGGREGATED_PAIR, BOUNDED_PAIR_WORK)
            if many and not self.objective[0] and (stand_ins := self._stand_ins(most)):
                self._search(*stand_ins, per_point, budget, tuning.work / 4)
            elif many and fits:
                self._coarse_to_fine(size, per_point)
            elif fits or not metric:
                self._search(demand, 0.0, per_point, budget, tuning.work)
            else:
                size = points_that_fit(BYTES_PER_AGGREGATED_PAIR, SEARCHED_PAIR_WORK)
                fewer, _, error = self.aggregation.aggregated(max(size, 2 * units), budget)
                part = budget.part(1 - tuning.aside_share)
                self._finish(self._search(fewer, error, per_point, part, tuning.work / 2).ranking)

    def _stand_ins(self, most: int) -> tuple[Demand, float] | None:
        """Points that give a close bound by themselves, and their error, if they are far fewer."""
        demand, travel = self.demand, self.demand.travel
        sites = np.vstack([self.sites, travel.locate_sites(demand.existing)])
        found = travel.stand_ins(sites, demand.points, demand.weight)
        if not found or len(found.spots) > min(most, len(demand) / self.tuning.least_aggregation):
            return None
        fewer = replace(demand.take(np.zeros(len(found.spots), int)), points=found.spots)
        return fewer.reweighted(found.weight).measured_by(travel), found.slack * found.weight.sum()

    def _coarse_to_fine(self, size: int, per_point: float) -> None:
        """Steps on all the demand are dear, so an aggregate finds the plan and the multipliers."""
        demand, budget, tuning, multipliers = self.demand, self.budget, self.tuning, None
        fewer, row, error = self.aggregation.aggregated(size, budget)
        found = self._search(fewer, error, per_point, budget.part(1 / 2), work := tuning.work / 4)
        if not self.objective[0]:  # a cost is infinite where there is no way
            plan = self.sites[self.incumbent]
            multipliers = multipliers_of_all(demand, fewer, row, found.multipliers, plan)
        self._search(demand, 0.0, per_point, budget, work, multipliers)

    @property
    def _work_left(self) -> float:
        return min(self.budget.left, self.budget.seconds_left * SECOND)

    def _is_small(self, demand: Demand) -> bool:
        return len(demand) * len(self.sites) * self.pair_cost <= self.tuning.few_pairs

    def _search(
        self, demand: Demand, error: float, per_point: float, budget: Budget, work: float,
        multipliers: Floats | None = None,
    ) -> MedianPlan:  # fmt: skip
        """`error` is the aggregation's."""
        tuning, per_rank = self.tuning, per_point / self.tuning.least_rank
        affordable = int(tuning.few_pairs / (len(demand) * per_rank * self.pair_cost))
        rank = min(max(affordable, tuning.least_rank), tuning.most_rank)
        limits = demand.cost_from(self.sites[self.incumbent], rank)
        harmless = tuning.hidden_share * max(tuning.close_gap, error / (self.objective[1] or 1))
        work = work if budget.deadline is None else np.inf

        def hidden(plan: Ints) -> float:
            """The share of the plan's total that truncation hides."""
            travel = demand.cost_from(self.sites[plan])
            beyond = travel > limits
            total = (demand.weight * travel)[np.isfinite(travel)].sum()
            return float(demand.weight[beyond] @ (travel[beyond] - limits[beyond]) / (total or 1))

        def report(value: float, bound: float) -> None:
            self.report(self.objective[1] if error else value, bound - error)

        watch = Watch(report, lambda plan: hidden(plan) > harmless)
        for _ in range(tuning.most_listings):
            found, bound = least_total(
                cost_columns(demand, self.sites, limits, rank * per_rank, budget),
                demand.weight, self.incumbent, work, budget, tuning, watch, multipliers,
            )  # fmt: skip
            self._offer(found.plan)
            self.bounds.append(PenaltyBound(bound.bound - error, bound.penalty) if error else bound)
            solved = found.bound == found.value and not error
            if not budget.running or hidden(found.plan) <= (TOLERANCE if solved else harmless):
                break
            longer = np.maximum(limits, demand.cost_from(self.sites[found.plan], rank))
            limits, work = demand.existing_cost if self._is_small(demand) else longer, work / 2
        return found

    def _finish(self, ranking: Ints) -> None:
        """An interchange on all the demand, among the most promising sites."""
        demand, tuning, units = self.demand, self.tuning, len(self.incumbent)
        if self._work_left < FINISHED_POINT_WORK * len(demand):
            return
        others = np.setdiff1d(ranking[: tuning.promising_sites(units)], self.incumbent)
        pool = np.append(self.incumbent, others)
        rank = tuning.least_rank * tuning.promising_per_unit
        site, cost = demand.travel.nearest(self.sites[pool], demand.points, rank)
        limits = np.minimum(cost[:, -1], demand.existing_cost)
        row = (kept := cost < limits[:, None]).nonzero()[0]
        pairs = row, site[kept], cost[kept] * demand.weight[row]
        columns = columns_of([pairs], len(pool), limits * demand.weight)
        found, _ = least_total(columns, demand.weight, np.arange(units), 0, self.budget, tuning)
        self._offer(pool[found.plan])

    def _offer(self, plan: Ints) -> None:
        if (found := objective(self.demand, self.sites[plan])) < self.objective:
            self.incumbent, self.objective = plan, found
