"""Sites anywhere on the sphere or the plane. Centres are x, y, z; distances are chords."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from siting.budget import CALL_WORK, PAIR_WORK, POINT_WORK, SCAN_WORK, Budget
from siting.geometry.discs import Discs
from siting.geometry.enclosing import recentred
from siting.geometry.points import SLACK_M
from siting.location.candidates.continuous import ContinuousSpace
from siting.location.demand import Demand
from siting.location.set_system.disc_search import cover_with_discs
from siting.location.set_system.relaxation import COLUMN_TOLERANCE, ROW_TOLERANCE
from siting.location.set_system.system import Centres, nearest_work, worst_of_each
from siting.location.tuning import SetSystemTuning
from siting.model.arrays import Floats, Ints
from siting.model.places import Sites

BYTES_PER_ENTRY = 125  # of a full list of discs, in all its copies
PROBES = 200  # points from which the size of that list is estimated
DISCS_PER_NEIGHBOUR, SPARE_DISCS = 10, 1000  # room for the list, well above what it needs
MOST_COPIES = 8  # more discs of equal sum are a tie between different ones


class ContinuousSystem:
    """It knows nothing of the study area until it gives sites."""

    precision = 1e-3  # metres

    def __init__(
        self, demand: Demand, space: ContinuousSpace, tuning: SetSystemTuning, margin_m: float
    ) -> None:
        self.space, self.line, self.tuning, self.margin_m = space, space.travel, tuning, margin_m
        self.points, self.curvature = demand.points, space.curvature
        metres = (demand.existing_cost - self.line.delay_min) / self.line.per_m
        chord_m = space.surface.chord_m(metres)
        self.existing_distance = np.where(np.isfinite(metres), chord_m, np.inf)
        self.check_work = CALL_WORK + POINT_WORK * len(self.points)
        self._laid_out: tuple[float, Discs] | None = None  # the open points at the last radius

    def distance(self, cost: float) -> float:
        return self.line.chord_m(cost)

    def cost(self, distance: float) -> float:
        return float(self.line.cost(distance))

    def sites(self, plan: Centres) -> Sites:
        return self.space.sites(self.space.written(plan))

    def centres(self, sites: Sites) -> Centres:
        return self.line.locate_sites(sites)

    def nearest(self, plan: Centres, budget: Budget) -> tuple[Ints, Floats]:
        budget.spend(CALL_WORK + nearest_work(len(self.points), len(plan)))
        site = self.line.nearest(plan, self.points)[0][:, 0]
        if not len(plan):
            return site, np.full(len(site), np.inf)
        step = self.points - plan[site]
        return site, np.sqrt(np.einsum("ij,ij->i", step, step))

    def beside(self, points: Ints) -> Centres:
        return self.points[points]

    def first_cover(self, radius: float, constraint_weight: Floats, budget: Budget) -> Centres:
        points = np.flatnonzero(self.existing_distance > radius)
        return self.points[points[np.unique(self._open_discs(radius, budget).leaders())]]

    def search(
        self, plan: Centres, units: int, radius: float, constraint_weight: Floats, budget: Budget
    ) -> tuple[Centres, bool]:
        points = np.flatnonzero(self.existing_distance > radius)
        if not len(points):
            return plan[:units], True
        spare = self.points[budget.random.choice(points, max(units - len(plan), 0))]
        plan = np.concatenate([plan, spare])
        least = self.tuning.sampled_per_unit * units
        strides = [stride for stride in self.tuning.sample_strides if len(points) >= stride * least]
        for stride in (*strides, 1):
            if stride == 1:
                some, discs = points, self._open_discs(radius, budget)
            else:
                some = np.union1d(points[::stride], points[constraint_weight[points] > 0])
                discs = Discs(self.points[some], radius - self.margin_m, self.curvature)
                budget.spend(SCAN_WORK * len(points) + POINT_WORK * len(some))
            own = constraint_weight[some]
            plan, covered = cover_with_discs(discs, plan, units, own, budget)
            constraint_weight[some] = own
            if not covered:
                break
        return plan, covered

    def recentred(self, plan: Centres, radius: float, budget: Budget) -> Centres:
        site = np.where(self.existing_distance > radius, self.nearest(plan, budget)[0], -1)
        return recentred(plan, self.points, site, self.curvature)

    def matrix(self, radius: float, constraint_weight: Floats, budget: Budget) -> "DiscMatrix":
        points = np.flatnonzero(self.existing_distance > radius)
        binding, checked = points[constraint_weight[points] > 0], self.tuning.lp_checked_points
        return DiscMatrix(self.points, points, binding, radius, self.curvature, checked)

    def columns(
        self, points: Ints, radius: float, budget: Budget
    ) -> tuple[csr_array, Centres] | None:
        discs = Discs(self.points[points], radius, self.curvature)
        per_disc = discs.members(self.points[points[:: len(points) // PROBES + 1]]).sum(axis=1)
        budget.spend(CALL_WORK)
        if (per_disc**2).mean() * len(points) > budget.most_pairs(BYTES_PER_ENTRY):
            return None
        most = int(DISCS_PER_NEIGHBOUR * per_disc.mean() * len(points)) + SPARE_DISCS
        if (centres := discs.dominating_set(most)) is None:
            return None
        sets = discs.members(centres)
        budget.spend(2 * PAIR_WORK * sets.nnz)
        return sets, centres

    def snapshot(self) -> "ContinuousSystem":
        return self

    def _open_discs(self, radius: float, budget: Budget) -> Discs:
        if self._laid_out is None or self._laid_out[0] != radius:
            budget.spend(self.check_work)
            points = self.points.compress(self.existing_distance > radius, axis=0)
            self._laid_out = radius, Discs(points, radius - self.margin_m, self.curvature)
        return self._laid_out[1]


@dataclass(eq=False)
class DiscMatrix:
    """A column for every disc. Pricing is by the angular sweep."""

    points: Floats
    rows: Ints
    binding: Ints  # as the search has found; a sample of the rows would miss the few at the fringe
    radius: float
    curvature: float
    most_checked: int

    def first_rows(self) -> Ints:
        return self.rows[np.unique(self._discs(self.rows).leaders())]

    def entries(self, columns: Centres, rows: Ints) -> csr_array:
        return self._discs(rows).members(columns)

    def covering(self, rows: Ints) -> Centres:
        return self.points[rows[np.unique(self._discs(rows).leaders())]]

    def price(self, rows: Ints, duals: Floats, budget: Budget) -> tuple[float, Centres]:
        centres, dual_sum, feasible = self._discs(rows).price(duals, budget)
        entering = dual_sum > 1 + COLUMN_TOLERANCE
        # Discs of equal sum are nearly always one disc, found from each point on its rim.
        distinct = np.unique(dual_sum[entering].round(12), return_index=True)[1]
        if MOST_COPIES * len(distinct) < entering.sum():
            return float(feasible.sum()), centres[entering]
        return float(feasible.sum()), centres[entering][distinct]

    def violated(self, columns: Centres, primal: Floats, budget: Budget) -> tuple[Ints, float]:
        rows = self.rows
        if len(rows) > self.most_checked:
            rows = np.union1d(self.binding, budget.random.choice(rows, self.most_checked))
        sets = self._discs(rows).members(columns)
        budget.spend(CALL_WORK + POINT_WORK * len(rows) + PAIR_WORK * sets.nnz)
        cover = primal @ sets
        short = np.flatnonzero(cover < 1 - ROW_TOLERANCE)
        if len(short):
            spacing = max(self.radius / 2, SLACK_M)
            group = Discs(self.points[rows[short]], spacing, self.curvature).leaders()
            short = short[worst_of_each(group, -cover[short])]
        return rows[short], float(cover.min())

    def _discs(self, rows: Ints) -> Discs:
        return Discs(self.points[rows], self.radius, self.curvature)
