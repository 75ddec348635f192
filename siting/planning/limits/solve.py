"""The `cover` and `median` methods under real-life limits."""

from dataclasses import replace
from typing import Any

import numpy as np

from siting.model.arrays import Bools, Ints
from siting.model.places import Sites
from siting.planning.limits.anywhere import Anywhere
from siting.planning.limits.finish import finish
from siting.planning.limits.listed import Listed
from siting.planning.limits.outcome import Outcome, as_solution, measured
from siting.planning.limits.terms import Terms
from siting.planning.problem import Problem, Solution
from siting.solvers.limits.exact import solve_exactly
from siting.solvers.limits.model import Model
from siting.solvers.limits.prices import Prices, first_prices, judge
from siting.solvers.limits.search import Search

# Each pass of the search: its share of the work, and its heat at the start and at the end.
PASSES = (
    (0.3, (0.03, 0.002)),
    (0.25, (0.03, 0.002)),
    (0.15, (0.004, 5e-4)),
    (0.1, (1e-3, 1e-4)),
    (0.1, (3e-4, 1e-5)),
)
MOST_EXACT_PAIRS = {False: 600_000, True: 25_000}  # by whether rows are assigned
EXACT_WORK = {False: 30_000_000, True: 200_000}  # pairs times the checks that HiGHS makes
TINY_PAIRS = 300  # the integer program alone settles these at once


def solve(problem: Problem) -> Solution:
    return _Job(problem).run()


class _Job:
    def __init__(self, problem: Problem) -> None:
        self.terms, self.effort = Terms(problem), problem.effort
        self.rng = np.random.default_rng(problem.effort.seed)
        candidates = problem.candidates if self.terms.opens else Sites.at()
        self.ground: Any = (
            Anywhere(self.terms, self.rng)
            if candidates is None
            else Listed(self.terms, candidates, self.rng)
        )
        self.places: np.ndarray  # rows of the candidates, or positions
        self.model: Model
        self.places, self.model = self.ground.pool(None, 1.0)
        self.bound, self.ceiling = np.inf, np.inf
        rows = len(self.terms.spots)
        self.work = 1e9 * (min(0.03 + rows**2 / 2500, 12) + min(rows / 2500, 45))
        if self.terms.tolled and not self.ground.complete:
            self.work *= 0.6  # each pass also pairs every accident with a new pool

    def run(self) -> Solution:
        terms, start = self.terms, np.arange(len(self.model.cost)) < self.model.means.existing
        self.search = Search(self.model, start.astype(np.int32), self.rng, self.effort.part(0.05))
        if terms.means.budget is None and self.search.best.shortfall:
            self._settle_for_less()
        prices = self._first_bounds()
        tiny = self.ground.complete and self.model.pairs.nnz <= TINY_PAIRS
        for done, (share, heat) in enumerate(() if tiny else PASSES):
            if self._proven(self.search.best.rank) or self.effort.expired:
                break
            self._report()
            shares_left = sum(left for left, _ in PASSES[done:])
            self._restart(self.search.best.units, 2.0**done, 0.8 * share / shares_left)
            self.search.weigh_groups(prices.group)
            self.search.run(share * self.work, heat, self._enough())
        best = self._whole(measured(terms, self._finished(self.search.best.units)))
        if self.ground.complete and not self._proven(best.rank) and not self.effort.expired:
            best = self._exactly(best, prices)
        if best.shortfall and len(terms.needs.wanted) > 1 and terms.means.budget is not None:
            # That bound is for plans that give each group its share, and this one does not.
            self.ceiling, self.bound = self.bound, self._bound_without_groups()
        return as_solution(terms, best, self._rounded(self.bound), self.ceiling)

    def _first_bounds(self) -> Prices:
        """Tighten the bound, with a short search between rounds in case that settles it."""
        model, search = self.model, self.search
        if model.needs.tolled:
            search.run(0.05 * self.work, PASSES[0][1], np.inf)
        prices = first_prices(model, search.ledger.offers if model.needs.tolled else None)
        if model.means.budget is None and not model.means.moving and search.best.score < 0:
            self.bound = -self.terms.cheapest  # today's units fall short
        if model.needs.load is not None and not model.needs.tolled:
            self.bound = min(self.bound, self.terms.bound_by_room(prices))
            search.run(0.05 * self.work, PASSES[0][1], self._enough())
        rounds = self.ground.bounds(model, prices, self.effort.part(0.35))
        while not self._proven(search.best.rank) and (found := next(rounds, None)):
            self.bound, prices = min(self.bound, found[0]), found[1]
            self._report()
            search.weigh_groups(prices.group)
            search.run(0.02 * self.work, PASSES[0][1], self._enough())
        return prices

    def _settle_for_less(self) -> None:
        """Even every useful site misses the target, so ask for what they reach."""
        terms, ledger = self.terms, self.search.ledger
        if self.ground.complete:
            every = self.model.with_budget(float((self.model.cost * self.model.copies).sum()))
            offers = np.minimum(ledger.offers, terms.needs.worth)
            self.ceiling = judge(every, Prices(offers, 0 * terms.needs.wanted))[0].bound
        credit, needs = ledger.credit, terms.needs
        if needs.load is None:  # half of the backup that is needed is none
            credit = credit * (credit >= needs.credit[needs.backup])
        reached = needs.by_group(credit)
        terms.needs = replace(terms.needs, wanted=np.minimum(terms.needs.wanted, reached))
        self.model = replace(self.model, needs=terms.needs)
        self.search = Search(self.model, ledger.units, self.rng, self.search.effort)

    def _restart(self, units: Ints, closeness: float, share_of_time: float) -> None:
        existing, scores = self.model.means.existing, self.search.scores
        if not self.ground.complete:
            opened = np.flatnonzero(units[existing:])
            self.places, self.model = self.ground.pool(self.places[opened], closeness)
            kept, scores = np.append(units[:existing], units[existing + opened]), {}
            units = np.pad(kept, (0, len(self.model.cost) - len(kept)))
        self.search = Search(self.model, units, self.rng, self.effort.part(share_of_time))
        self.search.scores = scores

    def _finished(self, units: Ints) -> tuple[Bools, Sites]:
        units = finish(self.terms, self.model, self.ground.sites(self.places), units, self.effort)
        return self._chosen(units)

    def _chosen(self, units: Ints) -> tuple[Bools, Sites]:
        existing = self.model.means.existing
        return units[:existing] > 0, self.ground.sites(self.places.repeat(units[existing:], axis=0))

    def _whole(self, best: Outcome) -> Outcome:
        """The search splits loads. Find the plan that does best when they must go whole."""
        terms = self.terms
        if not terms.packs:
            return best
        for sites in self.search.runners_up()[: max(20_000 // len(terms.spots), 2)]:
            if (0, self.search.scores[tuple(sites.tolist())]) <= best.rank or self.effort.expired:
                break
            other = measured(
                terms, self._chosen(np.bincount(sites, minlength=len(self.model.cost)))
            )
            best = max(best, other, key=lambda outcome: outcome.rank)
        assert terms.needs.load is not None
        for share in 0.1, 0.3, 1.0, 2.0:  # leave room to spare, and buy more units
            if not best.shortfall or terms.means.budget is not None:
                break
            spare = np.minimum(share * terms.needs.load.max(), self.model.capacity / 2)
            tight = replace(self.model, capacity=self.model.capacity - spare)
            search = Search(tight, self.search.best.units, self.rng, self.effort.part(0.3))
            units = search.run(0.05 * self.work, PASSES[0][1], self._enough()).units
            best = max(best, measured(terms, self._chosen(units)), key=lambda outcome: outcome.rank)
        return best

    def _exactly(self, best: Outcome, prices: Prices) -> Outcome:
        """An integer program on the sites that could still be part of a better plan."""
        model, existing = self.model, self.model.means.existing
        found = judge(model, prices)[0]
        hopeful = best.shortfall > 0 or found.regret <= found.bound - best.score + 1e-6
        sites = np.flatnonzero(
            hopeful | (np.arange(len(model.cost)) < existing) | (self.search.best.units > 0)
        )
        core = model.at(sites)
        if model.needs.tolled:  # a way that costs this much over its price is in no better plan
            dearest = prices.row + found.bound - best.score + 1e-6
            core = replace(core.affordable(dearest), needs=model.needs)
        pairs = core.pairs.nnz + 1
        if pairs > MOST_EXACT_PAIRS[model.needs.assigned]:
            return best
        self._report()
        checks = (
            np.inf if self.effort.deadline else max(EXACT_WORK[model.needs.assigned] // pairs, 20)
        )
        beaten = -np.inf if best.shortfall else best.score
        units, bound = solve_exactly(core, beaten, self.effort.part(0.9), checks)
        self.bound = min(self.bound, max(bound, beaten))
        if units is None:
            return best
        units = np.bincount(sites, units, len(model.cost)).astype(np.int32)
        chosen = self._chosen(units) if self.terms.packs else self._finished(units)
        return max(best, measured(self.terms, chosen), key=lambda outcome: outcome.rank)

    def _bound_without_groups(self) -> float:
        needs = replace(self.model.needs, wanted=0 * self.model.needs.wanted)
        model = replace(self.model, needs=needs)
        return min(
            bound for bound, _ in self.ground.bounds(model, first_prices(model, None), self.effort)
        )

    def _rounded(self, bound: float) -> float:
        """Scores that can only be whole numbers allow a whole bound."""
        model, terms = self.model, self.terms
        if terms.means.budget is None:
            whole = model.whole_costs and (self.ground.complete or not terms.scenario.site_cost)
        else:
            values = model.pairs.data if terms.tolled else terms.needs.credit
            whole = all((of == of.round()).all() for of in (terms.needs.worth, values * 1.0))
            whole &= self.ground.complete or not terms.tolled
            bound = min(bound, np.inf if terms.tolled else terms.needs.worth.sum())
        return float(np.floor(bound + 1e-5)) if whole else bound

    def _enough(self) -> float:
        bound = self._rounded(self.bound)
        scale = self.terms.needs.worth.sum() - bound if self.terms.tolled else bound
        return bound - 1e-9 * abs(scale) if np.isfinite(bound) else np.inf

    def _proven(self, rank: tuple[float, float]) -> bool:
        return rank >= (0, self._enough())

    def _report(self) -> None:
        value, bound = (
            self.terms.in_users_terms(score)
            for score in (self.search.best.score, self._rounded(self.bound))
        )
        self.effort.progress(
            f"Best {value}" + (f", bound {bound}" if np.isfinite(self.bound) else "")
        )
