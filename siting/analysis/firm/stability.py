"""`--stability`: plan again on resampled accidents, and see which sites come back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from scipy.sparse import csr_array, vstack

from siting.analysis.firm.replanning import replanner, work_for
from siting.analysis.firm.swaps import Swaps
from siting.budget import Budget
from siting.compiled import in_threads
from siting.location.polish.rounds import polish
from siting.location.polish.spare_units import with_spare_units
from siting.location.replan import CoverReplanner, Replanner
from siting.model.arrays import Bools, Floats, Ints
from siting.model.firmness import TRAVEL_CHANGE, Stability
from siting.model.places import Sites, in_reading_order
from siting.model.result import SweepRow
from siting.model.sampling import weighted_sample
from siting.planning.problem import Problem, Proposal
from siting.response.metrics import SHARE_TOLERANCE, meets

RESAMPLES = 50
# Two sites match if the accidents of both are this share of those of either (Jaccard).
# Hennig (2007) calls such a cluster recovered. Discs on even ground may be 0.22 radii apart.
LEAST_OVERLAP = 0.75
COMPARED, COMPARED_PER_UNIT = 10_000, 100  # accidents on which catchments are compared, at most
RIVAL = 0.4  # of the plans: a catchment that so many have, and this plan has not, is named
MOST_RIVALS = 5
FIRMER = 0.1  # the least gain in a site's share, for it to move; less is noise
MOST_MOVES, MOST_TRIED = 20, 300  # towards firmer places, and the places tried for each


def with_stability(
    problem: Problem, proposal: Proposal, copies: int = 1, resamples: int = RESAMPLES
) -> Proposal:
    """`copies` is how many rows in a row stand for each accident."""
    if not (units := len(proposal.sites)):
        return proposal
    planner = replanner(problem, units, proposal.sites)
    weight, seed = problem.weight, problem.scenario.seed
    counted = np.flatnonzero(weight[::copies] > 0)

    def resampled(number: int) -> Sites:
        problem.budget.progress(f"Planning again: {number + 1} of {resamples}")
        budget = Budget(seed + number)
        drawn = np.bincount(
            budget.random.choice(counted, len(counted)), None, len(weight) // copies
        )
        return _planned(
            planner, problem.reweighted(weight * np.repeat(drawn, copies)), units, budget
        )

    catchments = Catchments(problem, in_threads(resampled, range(resamples)))
    if (sites := firmest(problem, proposal.sites, catchments)) is not proposal.sites:
        proposal = _with_sites(
            problem, proposal, sites := sites.take(in_reading_order(sites.lonlat))
        )
    slower, faster = (
        _kept_at(problem, sites, catchments, 1 + sign * TRAVEL_CHANGE) for sign in (-1, 1)
    )
    rivals = catchments.rivals(sites)
    stability = Stability(
        resamples,
        catchments.share(sites),
        slower,
        faster,
        catchments.landings.lonlat,
        catchments.landings.take(rivals),
        tuple(catchments.landing_share[rivals].tolist()),
    )
    return replace(proposal, stability=stability)


def _planned(planner: Replanner, problem: Problem, units: int, budget: Budget) -> Sites:
    """Where cover leaves units to spare, they go where the method itself puts them."""
    sites = planner.plan(problem.weight, units, work_for(units), budget)
    if len(sites) == units or not isinstance(planner, CoverReplanner):
        return sites
    sites = with_spare_units(sites, units, problem.demand, problem.space, budget)
    return polish(sites, planner.radius, problem.demand, problem.space, budget)


class Catchments:
    """A site's catchment is the accidents that it is nearest to and, for `cover`, reaches."""

    def __init__(self, problem: Problem, plans: Sequence[Sites]) -> None:
        self.problem, self.plans, self.landings = problem, plans, reduce(add, plans)
        most = max(COMPARED, COMPARED_PER_UNIT * len(plans[0]))
        rows, self.weight = weighted_sample(problem.weight, most, problem.scenario.seed)
        self.spots = problem.spots[rows]
        self.landed = csr_array(vstack([self.of(plan) for plan in plans]))
        self.alike = self.same(self.landed, self.landed)
        self.landing_share = np.diff(self.alike.indptr) / len(plans)

    def of(self, sites: Sites) -> csr_array:
        """A row for each of these new sites, and a column for each accident."""
        problem, existing = self.problem, self.problem.study.existing
        service = problem.travel.serve(problem.travel.locate_sites(existing + sites), self.spots)[0]
        own = service.site >= len(existing)
        if problem.scenario.chosen_method == "cover" and not problem.scenario.calibrated:
            own &= service.reached(problem.radius or 0)
        at = service.site[own] - len(existing), np.flatnonzero(own)
        return csr_array((np.sqrt(self.weight[own]), at), (len(sites), len(self.spots)))

    @staticmethod
    def same(catchments: csr_array, others: csr_array) -> csr_array:
        """Which pairs match. A plan's catchments share no accident, so at most one does."""
        both = (catchments @ others.T).tocoo()
        either = catchments.power(2).sum(axis=1)[both.row] + others.power(2).sum(axis=1)[both.col]
        same = both.data >= LEAST_OVERLAP * (either - both.data) * (1 - 1e-9)
        return csr_array((same[same], (both.row[same], both.col[same])), both.shape)

    def share(self, sites: Sites) -> Floats:
        return np.diff(self.same(self.of(sites), self.landed).indptr) / len(self.plans)

    def rivals(self, sites: Sites) -> Ints:
        """Landings that stand for the commonest catchments that none of these sites has."""
        share, found = self.landing_share.copy(), list[int]()
        rows = self.same(self.of(sites), self.landed).indices
        while True:
            share[self.alike[rows].indices] = 0
            if share.max(initial=0) < RIVAL or len(found) == MOST_RIVALS:
                return np.array(found, np.intp)
            found.append(int(share.argmax()))
            rows = self.alike[found[-1:]].indices


def _kept_at(problem: Problem, sites: Sites, catchments: Catchments, speed: float) -> Bools | None:
    """Only cover depends on it: scaling all travel changes no plan of least travel."""
    if problem.scenario.chosen_method != "cover" or problem.radius is None:
        return None
    delay, units = problem.scenario.delay.value if problem.scenario.delay else 0, len(sites)
    radius, budget = delay + (problem.radius - delay) * speed, Budget(problem.scenario.seed)
    other = _planned(replanner(problem, units, sites, radius), problem, units, budget)
    other = max(sites, other, key=lambda plan: problem.weight @ problem.serve(plan).cover(radius))
    return np.diff(catchments.same(catchments.of(sites), catchments.of(other)).indptr) > 0


def firmest(problem: Problem, sites: Sites, catchments: Catchments) -> Sites:
    """Of the plans that tie with this one: a resampled plan, and then single swaps."""
    existing, first = problem.study.existing, problem.measure(sites)
    given = Swaps.of(problem, existing + sites)
    sign = -1 if given.objective == "covered" else 1
    slack = SHARE_TOLERANCE * given.value

    def better(other: Sites) -> bool:
        if len(other) != len(sites):
            return False
        if sign * (Swaps.of(problem, existing + other).value - given.value) > slack:
            return False
        metrics, target = problem.measure(other), problem.scenario.target
        sound = metrics.unreachable <= first.unreachable and (
            meets(metrics.covered, target) or not meets(first.covered, target)
        )
        return sound and catchments.share(other).sum() >= catchments.share(sites).sum() + FIRMER

    for plan in catchments.plans:
        sites = plan if better(plan) else sites
    commonest = np.argsort(-catchments.landing_share, kind="stable")
    tried = commonest[:: len(commonest) // MOST_TRIED + 1]
    places = catchments.landings.take(tried)
    for _ in range(min(len(sites), MOST_MOVES)):
        ties = Swaps.of(problem, existing + sites).losses(places)[len(existing) :] <= slack
        gain = ties * (catchments.landing_share[tried] - catchments.share(sites)[:, None])
        others = (
            sites.take(np.arange(len(sites)) != site) + places.take([gain[site].argmax()])
            for site in np.argsort(-gain.max(axis=1), kind="stable")
            if gain[site].max() >= FIRMER
        )
        if (other := next(filter(better, others), None)) is None:
            break
        sites = other
    return sites


def _with_sites(problem: Problem, proposal: Proposal, sites: Sites) -> Proposal:
    """The claim stands, since the new sites are no worse. It is measured again later."""
    metrics, cover = problem.measure(sites), problem.scenario.chosen_method == "cover"
    sweep = tuple(
        SweepRow(sites, (cover and metrics.covered) or row.value, metrics)
        if row.units == len(sites)
        else row
        for row in proposal.sweep
    )
    return replace(proposal, sites=sites, sweep=sweep)
