"""Among plans that cover the same accidents, move towards the least mean travel."""

import numpy as np

from siting.model.area import inside
from siting.model.arrays import Bools, Floats, Ints
from siting.model.places import ROUNDING_M, SITE_DECIMALS, Sites
from siting.model.travel import Spots
from siting.planning.problem import Problem
from siting.solvers.tether import draw_in
from siting.travel.straight import StraightLine

MOST_ROUNDS = 40
ACCIDENT_VISITS = 6_000_000  # large inputs get fewer rounds
VISITS_PER_SITE, VISITS_PER_JUNCTION = 100, 30
SETTLED = 1e-5  # a round that saves less than this share of the travel is the last
TABLE_CELLS = 15_000_000  # costs looked up in one round over candidates
FEW_OPTIONS, ROAD_OPTIONS = 8, 24  # for one move; by road, each costs a search
LOOK_OUT = 1.5  # times the longest travel now; farther counts as unreachable
SMALL_TABLE = 100_000  # below this, a move is judged on every accident
UNREACHABLE = 1e12  # stands in for infinite travel, so that sums can be compared


def tidy(problem: Problem, new_sites: Sites, radius: float) -> Sites:
    """As many sites, with no more total travel, and every accident within `radius` still so.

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
    """Every site moves at once, tethered to the covered accidents that it is nearest to."""

    nearest_count = 1

    def __init__(self, problem: Problem, radius: float) -> None:
        assert isinstance(problem.travel, StraightLine)
        self.problem, self.travel = problem, problem.travel
        self.radius, self.chord_m = radius, problem.travel.chord_m(radius)

    def move(self, sites: Sites, site: Ints, cost: Floats) -> Sites:
        surface, demand = self.travel.surface, self.problem.demand
        here, site_of = surface.embed(sites.lonlat), site[:, 0]
        there = draw_in(
            here, demand.spots, demand.weight, site_of, cost[:, 0] <= self.radius,
            self.chord_m - ROUNDING_M, 1 / surface.radius_m,
        )  # fmt: skip
        lonlat = sites.lonlat.copy()
        served = np.flatnonzero(site_of >= 0)
        site_of, was, points = site_of[served], cost[served, 0], demand.spots[served]
        waiting = np.ones(len(sites), bool)
        for share in (1, 1 / 2, 1 / 8):  # the whole step may leave the study area
            trial = surface.lonlat(here + share * (there - here)).round(SITE_DECIMALS)
            gap = surface.embed(trial)[site_of] - points
            now = self.travel.cost(np.sqrt(np.einsum("ij,ij->i", gap, gap)))
            lost = np.bincount(site_of, (was <= self.radius) & (now > self.radius), len(sites))
            saved = np.bincount(site_of, demand.weight[served] * (was - now), len(sites))
            allowed = inside(self.problem.study.area, trial)
            better = waiting & allowed & (lost == 0) & (saved > 0)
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

    def move(self, sites: Sites, site: Ints, cost: Floats) -> Sites:
        """`site` and `cost` stay true as sites move, though they may no longer be the nearest."""
        cost, spots = np.minimum(cost, UNREACHABLE), self.travel.locate_sites(sites)
        budget = TABLE_CELLS // len(sites)
        picks = np.arange(len(sites))  # into the sites, followed by the candidates
        for unit in range(len(sites)):
            if self.effort.expired:
                break
            rows = np.flatnonzero((site[:, 0] == unit) | (site[:, 1] == unit))
            if len(site) * len(self.spots) <= min(budget, SMALL_TABLE):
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
        points, weight = self.demand.spots[rows], self.demand.weight[rows]
        held = (own <= self.radius) & (other > self.radius)
        most = min(max(budget // len(rows), FEW_OPTIONS), self.most_options)
        options, was = self._shortlist(points, own, held, most), np.minimum(own, other)
        limit = LOOK_OUT * max(was[was < UNREACHABLE].max(initial=0), self.radius)
        pairs = self.travel.within(self.spots[options], points, limit)
        table = np.full(pairs.shape, UNREACHABLE)
        table[np.repeat(np.arange(len(rows)), np.diff(pairs.indptr)), pairs.indices] = pairs.data
        saved = weight @ (was[:, None] - np.minimum(table, other[:, None]))
        saved[(table[held] > self.radius).any(axis=0)] = 0
        saved[(table[(was < UNREACHABLE) & (other == UNREACHABLE)] == UNREACHABLE).any(axis=0)] = 0
        for best in np.argsort(-saved, kind="stable"):
            if saved[best] <= 1e-9 * (weight @ np.where(was < UNREACHABLE, was, 0)):
                break
            if not (taken == self.spots[options[best]]).all(axis=1).any():
                return int(options[best]), table[:, best]
        return None

    def _shortlist(self, points: Spots, own: Floats, held: Bools, most: int) -> Ints:
        """At most `most` candidates, spread over those that reach the hardest held accidents."""
        options = np.arange(len(self.spots))
        if len(options) <= (FEW_OPTIONS if held.any() else most):
            return options
        far_first = np.argsort(-own, kind="stable")
        if held.any():
            witnesses, limit = far_first[held[far_first]], self.radius
        else:  # nothing ties the site down, so look around its nearest accident
            witnesses, limit = far_first[-1:], min(float(own.max()), self.radius)
        for batch in (witnesses[:4], witnesses[4:20]):
            if len(batch) and len(options) > FEW_OPTIONS:
                reach = self.travel.within(self.spots[options], points[batch], limit)
                options = options[np.bincount(reach.indices, minlength=len(options)) == len(batch)]
        return options[:: len(options) // (most + 1) + 1]
