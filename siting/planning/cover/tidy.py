"""Among plans that cover the same accidents, move towards the least mean travel."""

import numpy as np

from siting.model.area import inside
from siting.model.arrays import Floats, Ints
from siting.model.places import ROUNDING_M, SITE_DECIMALS, Sites
from siting.model.travel import Spots
from siting.planning.problem import Problem
from siting.solvers.groups import grouped
from siting.solvers.setcover.enclosing import recentred
from siting.solvers.tether import draw_in
from siting.travel.straight import StraightLine

# Free sites keep this far inside the radius where they can. The cover then also holds on the
# ellipsoid, on a national grid, and from coordinates that are cut to five decimals.
MARGIN_SHARE, MARGIN_M = 0.006, 1.0
MOST_ROUNDS = 40
ACCIDENT_VISITS = 3_500_000  # large inputs get fewer rounds
VISITS_PER_SITE, VISITS_PER_JUNCTION = 100, 30
SETTLED = 1e-5  # a round that saves less than this share of the travel is the last
TABLE_CELLS = 15_000_000  # costs looked up in one round over candidates
FEW_OPTIONS, ROAD_OPTIONS = 8, 24  # for one move; by road, each costs a search
LOOK_OUT = 1.5  # times the longest travel now; farther counts as unreachable
SMALL_TABLE = 100_000  # below this, a move is judged on every accident and candidate
SAMPLE, FINALISTS = 1000, 3  # a busy site's options are first judged on so many accidents
UNREACHABLE = 1e12  # stands in for infinite travel, so that sums can be compared


def tidy(problem: Problem, new_sites: Sites, radius: float) -> Sites:
    """As many sites, nearer to their accidents, and every accident within `radius` still so.

    At least one round is made, whatever the time limit. Free sites stay in the study area.
    """
    if not len(new_sites) or not len(problem.demand.weight):
        return new_sites
    mover = _Free(problem, radius) if problem.candidates is None else _Placed(problem, radius)
    demand, total = problem.demand, np.inf
    visits = len(demand.weight) + VISITS_PER_SITE * len(new_sites)
    if problem.study.roads is not None:
        visits += VISITS_PER_JUNCTION * problem.study.roads.junctions
    for done in range(min(MOST_ROUNDS, max(ACCIDENT_VISITS // visits, 2))):
        if done and problem.effort.expired:
            break
        spots = np.concatenate([problem.existing_spots, problem.travel.locate_sites(new_sites)])
        site, cost = problem.travel.nearest(spots, demand.spots, mover.nearest_count)
        before, total = total, float(demand.weight @ np.nan_to_num(cost[:, 0], posinf=0))
        if abs(before - total) <= SETTLED * total:
            break
        problem.effort.progress("Moving the units nearer to their accidents")
        new_sites = mover.move(new_sites, site - len(problem.existing_spots), cost)
    return new_sites


class _Free:
    """Every site moves at once, tethered to the covered accidents that it is nearest to.

    One that has some in the margin first goes to where the farthest is nearest.
    """

    nearest_count = 1

    def __init__(self, problem: Problem, radius: float) -> None:
        assert isinstance(problem.travel, StraightLine)
        self.problem, self.travel = problem, problem.travel
        self.radius, self.curvature = radius, 1 / problem.travel.surface.radius_m
        self.tether_m = max((1 - MARGIN_SHARE) * problem.travel.chord_m(radius) - MARGIN_M, 0)

    def move(self, sites: Sites, site: Ints, cost: Floats) -> Sites:
        surface, demand = self.travel.surface, self.problem.demand
        served = np.flatnonzero(site[:, 0] >= 0)
        site_of, was = site[served, 0], cost[served, 0]
        points, weight = demand.spots.take(served, 0), demand.weight[served]
        here, covered = surface.embed(sites.lonlat), was <= self.radius
        in_margin = covered & (was > self.travel.cost(self.tether_m + ROUNDING_M))
        strained = np.bincount(site_of, in_margin, len(sites)) > 0
        group = np.where(covered & strained[site_of], site_of, -1)
        there = recentred(here, points, group, self.curvature) if strained.any() else here
        there = draw_in(there, points, weight, site_of, covered, self.tether_m, self.curvature)
        lonlat = sites.lonlat.copy()
        waiting = np.ones(len(sites), bool)
        for share in (1, 1 / 2, 1 / 8):  # the whole step may leave the study area
            trial = surface.lonlat(here + share * (there - here)).round(SITE_DECIMALS)
            gap = surface.embed(trial).take(site_of, 0) - points
            now = self.travel.cost(np.sqrt(np.einsum("ij,ij->i", gap, gap)))
            lost = np.bincount(site_of, covered & (now > self.radius), len(sites))
            saved = np.bincount(site_of, weight * (was - now), len(sites))
            allowed = inside(self.problem.study.area, trial)
            better = waiting & allowed & (lost == 0) & (strained | (saved > 0))
            lonlat[better] = trial[better]
            waiting &= ~allowed
            if not waiting.any():
                break
        return Sites.at(lonlat)


class _Placed:
    """Each site in turn goes to the best candidate that reaches all that only it covers."""

    nearest_count = 2

    def __init__(self, problem: Problem, radius: float) -> None:
        assert problem.candidates is not None
        self.travel, self.demand, self.radius = problem.travel, problem.demand, radius
        self.candidates, self.effort = problem.candidates, problem.effort
        self.spots = problem.travel.locate_sites(problem.candidates)
        self.most_options = len(self.spots) if problem.study.roads is None else ROAD_OPTIONS
        self.table = None
        if problem.study.roads is None and len(self.demand.spots) * len(self.spots) <= SMALL_TABLE:
            self.table = self._costs(self.demand.spots, self.spots, UNREACHABLE)

    def move(self, sites: Sites, site: Ints, cost: Floats) -> Sites:
        """`site` and `cost` stay true as sites move, though they may no longer be the nearest."""
        cost, spots = np.minimum(cost, UNREACHABLE), self.travel.locate_sites(sites)
        budget = TABLE_CELLS // len(sites)
        picks = np.arange(len(sites))  # into the sites, followed by the candidates
        order, starts = grouped(site.ravel(), len(sites))
        for unit in range(len(sites)):
            if self.effort.expired:
                break
            rows = order[starts[unit] : starts[unit + 1]] // 2
            if self.table is not None:
                rows = np.arange(len(site))
            is_first, is_second = site[rows, 0] == unit, site[rows, 1] == unit
            own = np.where(is_first, cost[rows, 0], np.where(is_second, cost[rows, 1], UNREACHABLE))
            other_site = np.where(is_first, site[rows, 1], site[rows, 0])
            other = np.where(is_first, cost[rows, 1], cost[rows, 0])
            if found := self._best(rows, own, other, spots, budget):
                best, now = found
                picks[unit], spots[unit] = len(sites) + best, self.spots[best]
                noted = is_first | is_second | (now < cost[rows, 1])
                site[rows[noted]] = np.column_stack([other_site, np.full(len(rows), unit)])[noted]
                cost[rows[noted]] = np.column_stack([other, now])[noted]
                swapped = rows[cost[rows, 1] < cost[rows, 0]]
                site[swapped], cost[swapped] = site[swapped, ::-1], cost[swapped, ::-1]
        return (sites + self.candidates).take(picks)

    def _best(
        self, rows: Ints, own: Floats, other: Floats, taken: Spots, budget: int
    ) -> tuple[int, Floats] | None:
        """A better candidate for a site with these costs, and its own costs."""
        if not len(rows):
            return None
        weight, was = self.demand.weight[rows], np.minimum(own, other)
        held, reached = (own <= self.radius) & (other > self.radius), was < UNREACHABLE
        limit = LOOK_OUT * max(was[reached].max(initial=0), self.radius)

        def savings(table: Floats, some: Ints | slice, weight: Floats) -> Floats:
            saved = weight @ (was[some, None] - np.minimum(table, other[some, None]))
            saved[(table[held[some]] > self.radius).any(axis=0)] = 0
            relied_on = reached[some] & (other[some] == UNREACHABLE)
            saved[(table[relied_on] == UNREACHABLE).any(axis=0)] = 0
            return saved

        options, table = np.arange(len(self.spots)), self.table
        if table is None:
            points, hardest = self.demand.spots.take(rows, 0), np.flatnonzero(held)
            hardest = hardest[np.argsort(-own[hardest], kind="stable")[:SAMPLE]]
            most = max(budget // min(len(rows), 2 * SAMPLE), FEW_OPTIONS)
            options = self._shortlist(points, own, hardest, min(most, self.most_options))
            if len(rows) > 2 * SAMPLE and len(options) > FINALISTS:
                some = np.append(np.arange(0, len(rows), len(rows) // SAMPLE), hardest)
                counted = weight[some] * (np.arange(len(some)) < len(some) - len(hardest))
                saved = savings(
                    self._costs(points[some], self.spots[options], limit), some, counted
                )
                options = options[
                    np.argsort(-saved, kind="stable")[: min(FINALISTS, (saved > 0).sum())]
                ]
            if not len(options):
                return None
            table = self._costs(points, self.spots[options], limit)
        saved = savings(table, slice(None), weight)
        for best in np.argsort(-saved, kind="stable"):
            if saved[best] <= 1e-9 * (weight[reached] @ was[reached]):
                break
            if not (taken == self.spots[options[best]]).all(axis=1).any():
                return int(options[best]), table[:, best]
        return None

    def _costs(self, points: Spots, options: Spots, limit: float) -> Floats:
        pairs = self.travel.within(options, points, limit)
        table = np.full(pairs.shape, UNREACHABLE)
        table[np.repeat(np.arange(len(points)), np.diff(pairs.indptr)), pairs.indices] = pairs.data
        return table

    def _shortlist(self, points: Spots, own: Floats, hardest: Ints, most: int) -> Ints:
        """At most `most` candidates, spread over those that reach the hardest held accidents."""
        options, witnesses, limit = np.arange(len(self.spots)), hardest, self.radius
        if not len(hardest):  # nothing ties the site down, so look around its nearest accident
            if len(options) <= most:
                return options
            witnesses, limit = own.argmin(keepdims=True), min(float(own.max()), self.radius)
        for batch in (witnesses[:4], witnesses[4:20]):
            if len(batch) and len(options) > FEW_OPTIONS:
                reach = self.travel.within(self.spots[options], points[batch], limit)
                options = options[np.bincount(reach.indices, minlength=len(options)) == len(batch)]
        return options[:: len(options) // (most + 1) + 1]
