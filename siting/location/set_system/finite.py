"""Sites at listed candidates, under any travel. Centres are candidates' numbers.

Only the points that bind are ever paired with candidates, so memory does not grow with the rest.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from siting.budget import CALL_WORK, FETCH_WORK, PAIR_WORK, POINT_WORK, SCAN_WORK, Budget
from siting.location.candidates.finite import FiniteSpace
from siting.location.coverage.dominance import undominated_sets
from siting.location.coverage.sparse_rows import up_to
from siting.location.demand import Demand
from siting.location.set_system.relaxation import ROW_TOLERANCE, best_in_row, entering_columns
from siting.location.set_system.set_search import cover_with_sets
from siting.location.set_system.system import Centres, is_small, nearest_work, worst_of_each
from siting.location.tuning import SetSystemTuning
from siting.model.arrays import Bools, Floats, Ints
from siting.model.places import Sites

BYTES_PER_PAIR = 60  # with its working copies
EXPECTED_BINDING = 50_000  # points at most; candidates are thinned until their pairs fit
PROBES = 64  # points from which the pairs of all are estimated
# Stored pairs serve radii down to a share of their limit, and new ones allow for a little more.
LEAST_OF_LIMIT, LIMIT_HEADROOM = 0.7, 1.05


class FiniteSystem:
    precision = 0.0

    def __init__(self, demand: Demand, space: FiniteSpace, tuning: SetSystemTuning) -> None:
        self.space, self.travel, self.tuning = space, space.travel, tuning
        self.candidates, self.points = space.all_points, demand.points
        self.existing_distance, self.closest = demand.existing_cost, space.nearest(demand)[0]
        self._query_work = CALL_WORK + POINT_WORK * self.travel.junctions
        self.check_work = self._query_work + POINT_WORK * len(demand)
        # A site that served each point when it was last checked, and at what cost.
        self._server, self._cost = np.full(len(demand), -1), np.full(len(demand), np.inf)
        self._limit, self._per_point = -1.0, 1.0
        self._pool = np.arange(len(self.candidates))  # those that plans are sought among
        self._stored_row = np.full(len(demand), -1)  # of each point in `_costs`
        self._costs = csr_array((0, len(self.candidates)))

    def distance(self, cost: float) -> float:
        return cost

    def cost(self, distance: float) -> float:
        return distance

    def sites(self, plan: Centres) -> Sites:
        return self.space.sites(plan)

    def centres(self, sites: Sites) -> Centres:
        return self.space.places(sites)

    def nearest(self, plan: Centres, budget: Budget) -> tuple[Ints, Floats]:
        budget.spend(self._query_work + nearest_work(len(self.points), len(plan)))
        site, cost = self.travel.nearest(self.candidates[plan], self.points)
        return site[:, 0], cost[:, 0]

    def beside(self, points: Ints) -> Centres:
        return self.closest[points]

    def first_cover(self, radius: float, constraint_weight: Floats, budget: Budget) -> Centres:
        unhurried = budget.unlimited()
        units = min(len(self.candidates), len(self.points))
        plan = self.search(np.zeros(0, int), units, radius, constraint_weight, unhurried)[0]
        budget.spend(unhurried.spent)
        return plan

    def search(
        self, plan: Centres, units: int, radius: float, constraint_weight: Floats, budget: Budget
    ) -> tuple[Centres, bool]:
        is_open, plan = self.existing_distance > radius, np.unique(plan)
        self._prepare(radius, plan, budget)
        tuning, weight = self.tuning, constraint_weight
        pairs = self._per_point * len(self.points)
        if is_small(self) or POINT_WORK * self.travel.junctions > PAIR_WORK * pairs:
            weight[weight == 0] = 1  # holding every point costs less than looking for the violated
        while True:
            points = np.flatnonzero(is_open & (weight > 0))
            sets, own = self._pairs(points, radius, budget).T.tocsr(), weight[points]
            useful = np.diff(sets.indptr) > 0
            if sets.nnz < tuning.most_dominance_pairs:
                useful = undominated_sets(sets, budget)
            useful[plan] = True
            numbers = np.flatnonzero(useful)
            start = np.searchsorted(numbers, plan)
            chosen, covered = cover_with_sets(sets[numbers], start, units, own, budget)
            plan, weight[points] = numbers[chosen], own
            if not covered or not len(violated := self._violated(plan, is_open, radius, budget)):
                return plan, covered
            weight[violated[worst_of_each(self._server[violated], self._cost[violated])]] += 1
            extra = tuning.row_growth * len(points) + self.check_work / CALL_WORK
            scattered = violated[worst_of_each(self.closest[violated], self._cost[violated])]
            weight[budget.random.permutation(scattered)[: int(extra) + 1]] += 1
            if not budget.running:
                return plan, False

    def _violated(self, plan: Centres, is_open: Bools, radius: float, budget: Budget) -> Ints:
        """Only points whose last server has gone, or is too far, are looked at again."""
        chosen = np.zeros(len(self.candidates) + 1, bool)
        chosen[plan] = True
        points = np.flatnonzero(is_open & ~(chosen[self._server] & (self._cost <= radius)))
        looking = self._query_work + nearest_work(len(points), len(plan))
        budget.spend(SCAN_WORK * len(self.points) + looking)
        site, cost = self.travel.nearest(self.candidates[plan], self.points[points])
        self._server[points], self._cost[points] = np.append(plan, -1)[site[:, 0]], cost[:, 0]
        return points[cost[:, 0] > radius]

    def recentred(self, plan: Centres, radius: float, budget: Budget) -> Centres:
        return plan

    def matrix(self, radius: float, constraint_weight: Floats, budget: Budget) -> "SparseMatrix":
        points = budget.random.permutation(np.flatnonzero(self.existing_distance > radius))
        scattered = np.zeros(len(points))  # the first point of each candidate's own area
        scattered[np.unique(self.closest[points], return_index=True)[1]] = 0.5
        points = points[np.argsort(-constraint_weight[points] - scattered, kind="stable")]
        binding = np.count_nonzero(constraint_weight[points])
        wanted_pairs = binding * self._per_point + self.tuning.lp_extra_pairs
        pairs = min(wanted_pairs, budget.most_pairs(BYTES_PER_PAIR))
        points = np.sort(points[: int(pairs / self._per_point) + 1])
        if self._is_complete(radius):
            return SparseMatrix(self._pairs(points, radius, budget), points)
        costs = self._fetch(np.arange(len(self.candidates)), points, radius, budget)
        return SparseMatrix(up_to(costs, radius), points)

    def columns(
        self, points: Ints, radius: float, budget: Budget
    ) -> tuple[csr_array, Centres] | None:
        if not self._is_complete(radius):
            return None
        return self._pairs(points, radius, budget).T.tocsr(), np.arange(len(self.candidates))

    def snapshot(self) -> "FiniteSystem":
        twin = copy(self)
        twin._stored_row = self._stored_row.copy()
        return twin

    def _is_complete(self, radius: float) -> bool:
        return radius <= self._limit and len(self._pool) == len(self.candidates)

    def _prepare(self, radius: float, plan: Centres, budget: Budget) -> None:
        """Start afresh if the stored pairs do not suit, with fewer candidates if they crowd."""
        most_pairs = budget.most_pairs(BYTES_PER_PAIR)
        suits = LEAST_OF_LIMIT * self._limit <= radius <= self._limit
        if suits and self._costs.nnz < 2 * most_pairs and np.isin(plan, self._pool).all():
            return
        self._limit = radius if self._limit < 0 else LIMIT_HEADROOM * radius
        self._stored_row[:], self._costs = -1, csr_array((0, len(self.candidates)))
        sample = self.points[:: len(self.points) // PROBES + 1]
        self._per_point = 1 + self.travel.count_within(self.candidates, sample, self._limit).mean()
        share = most_pairs / (self._per_point * min(len(self.points), EXPECTED_BINDING))
        self._pool = np.arange(len(self.candidates))
        if share < 1:
            drawn = np.flatnonzero(budget.random.random(len(self.candidates)) < share)
            remote = self.nearest(drawn, budget)[1] > LEAST_OF_LIMIT * radius
            self._pool = np.unique(np.concatenate([drawn, plan, self.closest[remote]]))

    def _pairs(self, points: Ints, radius: float, budget: Budget) -> csr_array:
        if len(new := points[self._stored_row[points] < 0]):
            self._stored_row[new] = self._costs.shape[0] + np.arange(len(new))
            fetched = self._fetch(self._pool, new, self._limit, budget)
            self._costs = vstack([self._costs, fetched], format="csr")
        costs = self._costs[self._stored_row[points]]
        budget.spend(CALL_WORK + PAIR_WORK * (costs.nnz + len(self.candidates)))
        return up_to(costs, radius)

    def _fetch(self, pool: Ints, points: Ints, limit: float, budget: Budget) -> csr_array:
        costs = self.travel.within(self.candidates[pool], self.points[points], limit)
        budget.spend(self._query_work + FETCH_WORK * self._per_point * len(points))
        parts = costs.data, pool.astype(np.int32)[costs.indices], costs.indptr
        return csr_array(parts, shape=(len(points), len(self.candidates)))


@dataclass(eq=False)
class SparseMatrix:
    pairs: csr_array  # a row per known point, a column per candidate
    rows: Ints  # the known points, in order

    def __post_init__(self) -> None:
        self.sets = self.pairs.T.tocsr()

    def first_rows(self) -> Ints:
        sizes = np.diff(self.pairs.indptr)
        return self.rows[worst_of_each(best_in_row(self.pairs, np.diff(self.sets.indptr)), -sizes)]

    def entries(self, columns: Centres, rows: Ints) -> csr_array:
        return self.sets[columns][:, np.searchsorted(self.rows, rows)]

    def covering(self, rows: Ints) -> Centres:
        return np.unique(best_in_row(self._of(rows), np.diff(self.sets.indptr)))

    def price(self, rows: Ints, duals: Floats, budget: Budget) -> tuple[float, Centres]:
        pairs = self._of(rows)
        budget.spend(CALL_WORK + PAIR_WORK * pairs.nnz + SCAN_WORK * pairs.shape[1])
        dual_sum = duals @ pairs
        best = best_in_row(pairs, dual_sum)
        bound = float((duals / np.maximum(dual_sum[best], 1)).sum())
        return bound, entering_columns(dual_sum, best)

    def violated(self, columns: Centres, primal: Floats, budget: Budget) -> tuple[Ints, float]:
        sets = self.sets[columns]
        budget.spend(CALL_WORK + PAIR_WORK * (sets.nnz + sets.shape[1]))
        cover = primal @ sets
        short = np.flatnonzero(cover < 1 - ROW_TOLERANCE)
        group = self.pairs.indices[self.pairs.indptr[short]]
        worst = short[worst_of_each(group, -cover[short])[: len(columns) + 1]]
        return self.rows[worst], float(cover.min())

    def _of(self, rows: Ints) -> csr_array:
        return self.pairs[np.searchsorted(self.rows, rows)]
