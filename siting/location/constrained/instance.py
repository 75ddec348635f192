"""A question's demand as the model's rows, and a pool of its places as the model's columns."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from siting.budget import Budget
from siting.geometry.hilbert import hilbert_order
from siting.location.candidates.continuous import ContinuousSpace
from siting.location.candidates.finite import FiniteSpace
from siting.location.candidates.space import CandidateSpace, Places, Pool
from siting.location.constrained.model import (
    COST,
    TRAVEL,
    Columns,
    DemandRows,
    Model,
    Selection,
    alike,
)
from siting.location.coverage.runs import Runs
from siting.location.demand import Demand
from siting.location.question import PROOF_GAP, Constrained, CoverageConstraint
from siting.location.tuning import ConstrainedTuning
from siting.model.arrays import Floats, Ints
from siting.model.places import Sites
from siting.model.sampling import weighted_draw
from siting.model.scenario import MOST_UNITS
from siting.response.capacitated import usable_capacity
from siting.response.service import loads
from siting.travel.straight import StraightLine

Coverage = dict[float, Runs]  # of the distinct demand points by some places, at each radius
ANY_NUMBER = 10**6  # of units, at a column that stands for every place


class Layer(NamedTuple):
    """One standard at one stage."""

    radius: float  # infinite for travel
    stage: int
    accidents: Ints  # of the demand, that it holds for
    group: Ints  # of each of those


class ModelInstance:
    """`complete` says that the pool holds every place that matters, with all its pairs."""

    def __init__(
        self, question: Constrained, demand: Demand, space: CandidateSpace, budget: Budget,
        tuning: ConstrainedTuning,
    ) -> None:  # fmt: skip
        self.question, self.demand, self.tuning = question, demand, tuning
        self.travel = space.travel
        self.space = space if question.opens else FiniteSpace(space.travel, Sites.at())
        self.random, self.existing = budget.random, demand.existing
        self.whole_budget = budget.parent or budget  # with the time that is kept for measuring
        self.finite, self.stages = bool(np.isfinite(self.space.size)), len(question.budgets)
        self.stacking = question.busy > 0 or not self.finite
        self.most_units = question.most_units(len(self.existing))
        self.no_places = self.space.places(Sites.at())
        self.favoured = self.hinted = self.no_places  # by the pricing problem; by the question
        order = hilbert_order(demand.distinct.lonlat)
        self.points = demand.distinct.take(order)
        self.point_of = np.argsort(order)[demand.distinct_row]  # for accidents that weigh anything
        counted = np.flatnonzero(demand.weight > 0)
        self.counted = counted[np.argsort(self.point_of[counted], kind="stable")]
        self.load_sizes = np.unique(loads(demand)[counted] if question.capacity is not None else [])
        self.objective, self._penalty = question.objective, 0.0
        self._whole: Model | None = None  # of a complete pool

        self.places, self.complete, self._coverage = self._first_pool(budget)
        self.layers, self.rows, self.row_points = self._rows()
        self.scatter = Pool(self.no_places, Runs.of(csr_array((0, 1))))  # before it is thinned
        self.core = self.places  # the most promising of that, once a bound has ranked it
        if question.objective is TRAVEL:
            self.complete = self.space.size + len(self.existing) <= self._listed
            self.places = self._drawn()
        elif self.space.size:
            self._thin_pool()

    @property
    def radii(self) -> list[float]:
        """The longest first."""
        radii = {standard.radius for standard in self.question.standards}
        return sorted(radii - {np.inf}, reverse=True)

    @property
    def scored_weight(self) -> float:
        return float(self.demand.weight.sum()) * self.stages

    @property
    def wide(self) -> bool:
        """Whether one layer's rows are so many that a pool of pairs has too few free places."""
        thinned = not self.finite and len(self.places) < len(self.scatter)
        return thinned and len(self.layers) == 1 and len(self.rows.weight) > self.tuning.few_rows

    def plan_of(self, sites: Sites) -> Selection:
        """They open in their order, beside all the existing units."""
        ends = np.cumsum(self.question.budgets)[:-1]
        stage = np.searchsorted(ends, np.arange(len(sites)), "right")
        return Selection(np.ones(len(self.existing), bool), self.space.places(sites), stage)

    def around(self, plan: Selection, closeness: float = 1) -> tuple[Model, Ints]:
        """The model of the pool, the plan's places and others near them; and the plan's units."""
        more = [plan.places, self.favoured, self.hinted]
        if not self.complete and len(plan.places):
            near = self.nearby(plan.places, closeness)
            if self.question.objective is TRAVEL:
                self.places = self._drawn()
            else:  # many units in one town each reach all of it, and so do the places near them
                pairs_each = self.pairs_of(plan.places) / len(plan.places)
                if pairs_each * len(near) > self.tuning.pool_pairs:
                    near = self.random.permutation(near)[: int(self.tuning.pool_pairs / pairs_each)]
            more.append(near)
        pooled, places = len(self.places), np.concatenate([self.places, *more])
        first, column = alike(*np.atleast_2d(places.T))
        old, new = first[first < pooled], places[first[first >= pooled]]
        if self._whole and not len(new):
            model = replace(self._whole, objective=self.objective, rows=self.rows)
        else:
            added = self._covering(new)
            both = {at: Runs.stack([self._coverage[at].take(old), added[at]]) for at in added}
            model = self.model(places[first], both)
            self._whole = model if self.complete and not len(new) else self._whole
        opened = column[pooled:][: len(plan.places)] + plan.stage * len(first)
        units = np.append(plan.stays, np.bincount(opened, minlength=len(first) * self.stages))
        return model, np.minimum(units, model.columns.copies).astype(np.int32)

    def model(
        self, places: Places, coverage: Coverage | None = None, limit: float | None = None
    ) -> Model:
        """Of the existing sites, then these places at each stage.

        For travel, a `limit` asks for all the pairs within it, in place of each row's nearest.
        """
        if self.question.objective is TRAVEL:
            blocks = [self._assignment_costs(places, limit)] * self.stages
        else:
            coverage = coverage or self._covering(places)
            blocks = [
                self.matrix(Runs.stack([self.by_existing[of.radius], coverage[of.radius]]), at)
                for at, of in enumerate(self.layers)
            ]
        lines = [blocks[0] if len(blocks) == 1 else hstack(blocks, "csr")]
        for stage in range(1, self.stages):  # a unit serves the rows of its stage and later ones
            later = [
                block if layer.stage >= stage else csr_array(block.shape, dtype=block.dtype)
                for layer, block in zip(self.layers, blocks, strict=True)
            ]
            lines.append(hstack(later, "csr")[len(self.existing) :])
        pairs = lines[0] if len(lines) == 1 else vstack(lines, "csr")
        columns = self.columns(places)
        return Model(self.objective, self.rows, columns, pairs, self._penalty or 1.0)

    def matrix(self, coverage: Runs, layer: int) -> csr_array:
        """A line for each set, and a column for each row of the layer."""
        return coverage.among(self.row_points[layer]).matrix()

    def of_squares(self, coverage: Runs) -> Model:
        """For the gains of free sites with this coverage, in a model of one layer."""
        columns = self.every_column
        columns = replace(columns, capacity=np.full(len(coverage), columns.capacity[-1]))
        pairs = self.matrix(coverage, 0)
        return Model(self.objective, self.rows, columns, pairs)

    def columns(self, places: Places) -> Columns:
        question, existing, new = self.question, len(self.existing), self.space.sites(places)
        site = np.append(np.arange(existing), existing + np.tile(np.arange(len(new)), self.stages))
        price = new.cost if question.priced and new.cost is not None else np.ones(len(new))
        capacity = question.rules().capacities(self.existing + new)
        useful = len(self.counted) if len(self.load_sizes) else len(self.rows.coverage) - 1
        return Columns(
            places=places[site[existing:] - existing],
            cost=np.append(np.full(existing, float(question.move > 0)), price)[site],
            capacity=usable_capacity(capacity, self.load_sizes)[site],
            copies=np.where(site >= existing, useful if self.stacking else 1, 1),
            stage=np.append(np.zeros(existing, int), np.arange(self.stages).repeat(len(new))),
            budgets=np.array(question.budgets, float),
            existing=existing,
            leaving=question.close or min(question.move, existing),
            moving=question.move > 0,
            stacking=self.stacking,
        )

    @cached_property
    def every_column(self) -> Columns:
        """For bounds: of all the candidates, or of one place that stands for any."""
        if self.finite:
            return self.columns(np.arange(int(self.space.size)))
        one = self.columns(self.places[:1])
        return replace(one, copies=np.where(one.is_existing, 1, ANY_NUMBER))

    @cached_property
    def least_travel(self) -> Floats:
        """Each distinct point's travel from the nearest of the existing units and the places."""
        least = self.space.least_cost(self.points) if self.space.size else np.inf
        return np.minimum(least, self.points.existing_cost)

    def _first_pool(self, budget: Budget) -> tuple[Places, bool, Coverage]:
        if not self.radii or not self.space.size:
            return self.no_places, True, self._covering(self.no_places)
        budget.progress("Finding what each site reaches")
        most_pairs = self.tuning.merged_pairs
        pools = [
            self.space.pool(self.points, radius, budget.part(0.5), most_pairs)
            for radius in self.radii[: 1 if self.finite else None]
        ]
        (pool, complete), places = pools[0], np.concatenate([pool.places for pool, _ in pools])
        if len(self.radii) == 1:
            return places, complete, {self.radii[0]: pool.coverage}
        # Where circles of two radii cross, neither's dominating set has a place.
        return places, complete and self.finite, self._covering(places)

    def _rows(self) -> tuple[list[Layer], DemandRows, list[Ints]]:
        """The layers, their rows end to end, and each layer's distinct point for each row."""
        question, demand, last = self.question, self.demand, self.stages - 1
        layers, marks, shares, scored = [], [], [], []  # type: ignore[var-annotated]
        for number, standard in enumerate(question.standards):
            accidents, mark = self._held_to(standard)
            group = np.zeros(len(accidents), np.intp)
            if standard.each and demand.group is not None:
                group = np.unique(demand.group[accidents], return_inverse=True)[1]
            if not number and last:  # before the last stage, cover counts and none is required
                layers += [Layer(standard.radius, at, accidents, 0 * group) for at in range(last)]
                shares, scored = [0.0] * bool(standard.share), [True] * bool(standard.share)
            layers.append(Layer(standard.radius, last, accidents, group + len(shares)))
            marks += [mark] * (len(layers) - len(marks))
            groups = group.max(initial=-1) + 1
            shares, scored = shares + [standard.share] * groups, scored + [not number] * groups
        accident = np.concatenate([layer.accidents for layer in layers])
        layer_of = np.arange(len(layers)).repeat([len(layer.accidents) for layer in layers])
        rows, first = DemandRows(
            demand.weight[accident],
            np.concatenate([layer.group for layer in layers]),
            np.array(shares),
            np.array(scored),
            self._coverage_function(),
            None if question.capacity is None else loads(demand)[accident],
            len(self.load_sizes) > 1 and len(accident) <= self.tuning.indivisible_rows,
        ).merged(np.concatenate(marks), layer_of)
        points = self.point_of[accident[first]]
        return layers, rows, [points[layer_of[first] == at] for at in range(len(layers))]

    def _held_to(self, standard: CoverageConstraint) -> tuple[Ints, np.ndarray]:
        """Its accidents, and marks that they share only if no plan can tell them apart."""
        accidents = self.counted
        if standard.among is not None:
            accidents = accidents[standard.among[accidents]]
        if not (self.finite and self.complete and standard.radius in self._coverage):
            return accidents, self.point_of[accidents].astype(np.uint64)
        every = Runs.stack([self.by_existing[standard.radius], self._coverage[standard.radius]])
        if standard.share == 1 and self.question.objective is COST:
            # The plan and its bound are then for all the accidents that can be covered.
            possible = every.depth()[self.point_of[accidents]] >= self.question.backup
            accidents = accidents[possible] if possible.any() else accidents
        return accidents, every.marks()[self.point_of[accidents]]

    def _coverage_function(self) -> Floats:
        """It ends where no plan has more units, or they add under a hundredth of `PROOF_GAP`."""
        rules, most, enough = self.question.rules(), self.most_units or MOST_UNITS, PROOF_GAP / 100
        cover = rules.coverage_function(rules.backup)
        while cover[-1] <= 1 - enough and len(cover) <= most:
            cover = rules.coverage_function(min(4 * len(cover), most))
        return cover[: np.append(cover > 1 - enough, True).argmax() + 1]

    def _covering(self, places: Places) -> Coverage:
        if not len(places):
            return dict.fromkeys(self.radii, Runs.of(csr_array((0, len(self.points)))))
        return {at: self.space.coverage(places, self.points, at) for at in self.radii}

    @cached_property
    def by_existing(self) -> Coverage:
        if not (count := len(self.existing)):
            return self._covering(self.no_places)
        today = FiniteSpace(self.travel, self.existing)
        return {at: today.coverage(np.arange(count), self.points, at) for at in self.radii}

    def pairs_of(self, places: Places, coverage: Coverage | None = None) -> float:
        """How many pairs of a column and a row these places bring to a model of cover."""
        coverage = coverage or self._covering(places)
        return sum(
            (layer.stage + 1) * coverage[layer.radius].depth()[points].sum()
            for layer, points in zip(self.layers, self.row_points, strict=True)
        )

    def _thin_pool(self) -> None:
        """To an even part that fits in memory, with enough places left for every point."""
        pairs, count = self.pairs_of(self.places, self._coverage), len(self.points)
        most = self.tuning.pool_pairs
        if not (self.finite or self.complete):
            most = min(most, self.tuning.places_per_row * len(self.rows.weight) * self.stages)
        self.scatter = Pool(self.places, self._coverage[self.radii[0]])
        stride, needed = int(pairs // most) + 1, 1 if self.stacking else self.question.backup
        kept = np.arange(len(self.places)) % stride == 0
        self.complete &= stride == 1
        for coverage in self._coverage.values():
            for offset in range(1, stride):
                useful = coverage.sums(1.0 * (coverage.spread(1.0 * kept) < needed)) > 0
                kept[offset::stride] |= useful[offset::stride]
        self.places, first = self.places[kept], np.flatnonzero(kept)
        self._coverage = {at: runs.take(first) for at, runs in self._coverage.items()}
        if isinstance(self.space, FiniteSpace) and not self.complete:
            lonely = np.zeros(count, bool)
            for coverage in self._coverage.values():
                lonely |= coverage.depth() < needed
            near = self.travel.nearest(self.space.all_points, self.points.points[lonely], needed)[0]
            self.favoured = np.unique(near[near >= 0])

    def nearby(self, places: Places, closeness: float, each: int = 0) -> Places:
        space, tuning = self.space, self.tuning
        in_all = max(len(self.places) // 4, tuning.nearby_places)
        each = each or int(np.clip(in_all // len(places), *tuning.nearby_places_each))
        if not isinstance(space, ContinuousSpace):
            return space.around(places, each, 0, self.random)
        if self.radii:
            scale_m = space.scale_m(self.points, self.radii[-1]) / 8
        else:  # the pool's spacing
            pool = space.points(self.places)
            apart_m = StraightLine(space.surface).nearest(pool, pool, 2)[1][:, 1]
            scale_m = min(float(np.median(apart_m)), 1e5)
        widths_m = scale_m / closeness * np.array(tuning.spreads)
        count = each // len(widths_m)
        return np.concatenate([space.around(places, count, at, self.random) for at in widths_m])

    @property
    def _listed(self) -> int:
        """For travel, the nearest sites that a row pairs with."""
        listed = self.tuning.pool_pairs // len(self.rows.weight) // (self.stages + 1)
        return max(listed, self.tuning.least_listed)

    def _drawn(self) -> Places:
        """For travel: so few places that a row's list of the nearest holds several open ones."""
        listed, units, space = self._listed, self.most_units or 10, self.space
        size = max(listed * units // 8, listed - len(self.existing))
        size = max(min(size, self.tuning.travel_pool), 4 * units)
        if space.size <= size or self.complete:
            return np.arange(int(space.size))
        beside = self.points.take(
            weighted_draw(self.points.weight, size // 2 + 4 * units, self.random)
        )
        places = space.beside(beside, self.no_places)
        if isinstance(space, FiniteSpace):
            unreached = self.points.take(np.isinf(self.points.cost_from(space.points(places))))
            places = np.union1d(places, (near := space.nearest(unreached)[0])[near >= 0])
        return places

    def _assignment_costs(self, places: Places, limit: float | None) -> csr_array:
        sites = self.travel.locate_sites(self.existing + self.space.sites(places))
        points = self.points.points[self.row_points[0]]
        if limit is not None:
            near = self.travel.within(sites, points, limit)
        else:
            if len(sites) <= 2 * self._listed:  # ranking them would cost more than it saves
                cost = self.travel.table(sites, points)
                site: Ints = np.broadcast_to(np.arange(len(sites), dtype=np.int32), cost.shape)
            else:
                site, cost = self.travel.nearest(sites, points, self._listed)
            found = np.isfinite(cost)
            starts = np.append(0, found.sum(axis=1).cumsum()).astype(np.int32)
            near = csr_array((cost[found], site[found], starts), (len(points), len(sites)))
        pairs, weight = near.T.tocsr(), self.rows.weight
        if not self._penalty:  # enough for the lightest row to outweigh the others' detours
            self._penalty = (min(weight.sum() / weight.min(), 1000) + 1) * pairs.data.max(initial=1)
        pairs.data = pairs.data * weight[pairs.indices]
        return pairs
