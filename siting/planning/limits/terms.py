"""A problem's accidents, units and limits as terms of the solvers' model."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from siting.model.arrays import Floats
from siting.model.errors import InputError
from siting.model.places import Sites
from siting.planning.problem import Problem
from siting.planning.service import capacities, credit_table, loads
from siting.solvers.assignment import usable_capacity
from siting.solvers.limits.model import Means, Model, Needs
from siting.solvers.limits.prices import Prices, verdict

MOST_PAIRS = 12_000_000  # of sites and rows, in one model
MOST_UNITS_REACHING = 400


class Terms:
    def __init__(self, problem: Problem) -> None:
        scenario, accidents = problem.scenario, problem.study.accidents
        self.problem, self.scenario, self.travel = problem, scenario, problem.travel
        self.existing, self.tolled = problem.study.existing, scenario.chosen_method == "median"
        leaving = scenario.close or min(scenario.move or 0, len(self.existing))
        if leaving >= len(self.existing) + (scenario.units or 0) and scenario.close:
            raise InputError(
                f"--close {leaving} would leave none of the {len(self.existing)} units."
            )
        if leaving > len(self.existing):
            raise InputError(
                f"--close {leaving} is more than the {len(self.existing)} existing units."
            )
        prices = None if problem.candidates is None else problem.candidates.cost
        self.cheapest = 1.0 if prices is None else float(prices.min())
        if scenario.budget and self.cheapest > scenario.budget:
            raise InputError(
                f"--budget {scenario.budget:g} buys no site: the cheapest costs {self.cheapest:g}."
            )
        budget = scenario.fixed_units if scenario.budget is None else scenario.budget
        self.means = Means(budget, len(self.existing), leaving, bool(scenario.move))

        counted = np.flatnonzero(accidents.weight > 0)
        group = accidents.groups.codes if scenario.each and accidents.groups else 0 * problem.weight
        self.group_codes, group = np.unique(group[counted].astype(int), return_inverse=True)
        if scenario.capacity is None:  # accidents that are alike can be one row
            kinds = problem.demand.of_accident[counted] * len(self.group_codes) + group
            _, first, row = np.unique(kinds, return_index=True, return_inverse=True)
            self.weight: Floats = np.bincount(row, accidents.weight[counted]).astype(float)
            load = None
            counted, group = counted[first], group[first]
        else:
            self.weight, load = accidents.weight[counted], loads(accidents)[counted]
        self.accident_of_row = counted
        self.spots, self.lonlat = problem.spots[counted], accidents.lonlat[counted]

        credit = credit_table(scenario, MOST_UNITS_REACHING)
        certain = int(np.append(credit > 1 - 1e-9, True).argmax())
        enough = min(certain, self.most_units or certain)
        whole = np.bincount(group, self.weight) if group.any() else self.weight.sum(keepdims=True)
        wanted = whole * (0 if self.tolled else scenario.target or 0)
        credit = credit[: max(enough, scenario.backup) + 1]
        self.needs = Needs(self.weight, credit, group, wanted, load, self.tolled)

    @property
    def opens(self) -> bool:
        """Whether any new site can be used."""
        return self.means.budget != 0 or self.means.moving

    @property
    def most_units(self) -> int | None:
        """Existing and new, when the question settles that."""
        units = self.scenario.fixed_units
        return None if units is None else units + self.means.most_existing

    @property
    def listed_per_row(self) -> int:
        """With tolls, the nearest sites that a row pairs with."""
        return max(MOST_PAIRS // 2 // len(self.spots), 8)

    @property
    def median_pool_size(self) -> int:
        """So few sites that a row's list of the nearest still holds several open ones."""
        listed, units = self.listed_per_row, self.most_units or 10
        return max(min(max(listed * units // 8, listed - len(self.existing)), 800), 4 * units)

    @property
    def packs(self) -> bool:
        """Whether loads differ, so that a plan for split loads may not take them whole."""
        return self.needs.load is not None and bool(np.ptp(self.needs.load))

    def bound_by_room(self, prices: Prices) -> float:
        """The bound that capacities give alone, as if every site reached every accident."""
        assert self.needs.load is not None
        candidates = self.problem.candidates
        cost, capacity, copies = self.columns(
            Sites.at([(0, 0)]) if candidates is None else candidates
        )
        rate = (self.needs.worth / np.maximum(self.needs.load, 1e-300)).min()
        by_load = Prices(
            rate * self.needs.load, np.full_like(prices.group, self.means.budget is None)
        )
        return verdict(self.needs, self.means, by_load, rate * capacity, cost, copies).bound

    def in_users_terms(self, score: float) -> str:
        if self.tolled:
            mean = (self.needs.worth.sum() - score) / self.weight.sum()
            return f"mean {mean:,.2f} {self.travel.unit}"
        if self.means.budget is not None:
            return f"{score / self.weight.sum():.2%} covered"
        return f"cost {-score:,g}" if self.scenario.site_cost else f"{-score:,g} units"

    def model(self, new: Sites) -> Model:
        """Over the existing sites and these."""
        spots = self.travel.locate_sites(self.existing + new)
        if not self.tolled:
            assert self.problem.radius is not None
            return self.paired(new, self.travel.within(spots, self.spots, self.problem.radius))
        site, cost = self.travel.nearest(spots, self.spots, min(self.listed_per_row, len(spots)))
        found = site >= 0
        starts = np.append(0, found.sum(axis=1).cumsum()).astype(np.int32)
        near = csr_array((cost[found], site[found], starts), (len(site), len(spots)))
        if self.needs.worth is self.weight:  # going unserved must cost more than any detour
            detours = min(self.weight.sum() / self.weight.min(), 1000) + 1
            self.needs = replace(self.needs, worth=self.weight * detours * near.data.max(initial=1))
        return self.paired(new, near)

    def paired(self, new: Sites, near: csr_array) -> Model:
        """`near` holds the travel, a row per row and a column per existing and new site."""
        pairs = near.T.tocsr()
        pairs.data = (
            pairs.data * self.weight[pairs.indices] if self.tolled else np.ones(pairs.nnz, bool)
        )
        return Model(self.needs, self.means, pairs, *self.columns(new))

    def columns(self, new: Sites) -> tuple[Floats, Floats, np.ndarray]:
        """The cost, capacity and most units of the existing sites and these."""
        needs, existing = self.needs, len(self.existing)
        price = np.ones(len(new)) if new.cost is None else new.cost
        cost = np.append(np.full(existing, float(self.means.moving)), price)
        capacity = capacities(self.scenario, self.existing + new)
        copies = 1
        if needs.load is not None:
            capacity = usable_capacity(capacity, needs.load)
        if self.scenario.busy or self.problem.candidates is None:
            copies = len(needs.credit) - 1 if needs.load is None else len(needs.load)
        return cost, capacity, np.repeat([1, copies], [existing, len(new)])
