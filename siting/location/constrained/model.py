"""The model of which every constraint is a term; docs/methods/constrained.md has its formulation.

A row is demand under one coverage standard at one stage. A column is a site that opens at one
stage. Every objective is a score to maximise: the weight covered, or minus the cost, the travel or
the shortfall.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from siting.location.candidates.space import Places
from siting.location.constrained.gains import site_gains
from siting.location.question import Objective
from siting.model.arrays import Bools, Floats, Ints

COVER, COST, TRAVEL, SHORTFALL = Objective
SLACK = 1e-12  # share by which a sum may miss its limit through rounding alone
Rank = tuple[float, float]  # minus the weight that the groups lack, then the score; more is better


def is_whole(values: Floats) -> bool:
    return bool((values == values.round()).all())


def alike(*keys: np.ndarray) -> tuple[Ints, Ints]:
    """The first of each set of items that agree in every key, in order, and each item's set."""
    order = np.lexsort(keys)
    heads = np.ones(len(order), bool)
    heads[1:] = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
    first, kind = np.sort(order[heads]), np.empty(len(order), np.intp)
    kind[order] = np.searchsorted(first, order[heads])[heads.cumsum() - 1]
    return first, kind


@dataclass(frozen=True, eq=False)
class DemandRows:
    """The demand. Each group of rows has a coverage constraint."""

    weight: Floats
    group: Ints
    share: Floats  # of its weight, that each group must have covered
    scored: Bools  # the groups whose cover is the objective, if cover is
    coverage: Floats  # the coverage function, by the units that reach a row; the last holds on
    load: Floats | None = None  # given when sites have capacities
    indivisible: bool = False  # a row goes whole to one site, though the search splits it
    # Under capacities, the accidents of a merged row may go to different sites. This is the share
    # of each row's weight that its lightest accident has.
    least_part: Floats | float = 1.0

    @cached_property
    def group_weight(self) -> Floats:
        return self.by_group(np.ones(len(self.weight)))

    @cached_property
    def wanted(self) -> Floats:
        return self.share * self.group_weight

    @cached_property
    def full(self) -> Bools:
        """The groups that want every row covered."""
        return self.share >= 1

    @cached_property
    def dispensable(self) -> Floats:
        """The weight that each group may go without, and what rounding could add to that."""
        return np.where(self.full, 0, 1 - self.share + SLACK) * self.group_weight

    @cached_property
    def sparable(self) -> Ints:
        """With one group: the rows that may go short, since their lightest accident may."""
        return np.flatnonzero(self.weight * self.least_part <= self.dispensable.sum())

    @cached_property
    def backup(self) -> int:
        """The fewest units that cover anything."""
        return max(int(np.argmax(self.coverage > 0)), 1)

    @cached_property
    def envelope(self) -> tuple[Ints, Floats]:
        """The units and cover at the corners of the coverage function's concave envelope."""
        units = np.arange(len(self.coverage))
        first = 1 + int(np.argmax(self.coverage[1:] / units[1:]))
        corners = np.append(0, units[first:])
        return corners, self.coverage[corners]

    @cached_property
    def lightest(self) -> float:
        """The least weight that a plan can win or lose."""
        return float((self.weight * self.least_part).min())

    def by_group(self, cover: Floats) -> Floats:
        if len(self.share) == 1:
            return (self.weight * cover).sum(keepdims=True)
        return np.bincount(self.group, self.weight * cover, len(self.share)).astype(float)

    def shortfalls(self, covered: Floats) -> Floats:
        return np.maximum(self.wanted * (1 - SLACK) - covered, 0)

    def merged(self, *marks: np.ndarray) -> tuple[DemandRows, Ints]:
        """One row for all with the same marks, group and load per weight, and an old row for each.

        Rows with the same marks must have the same sites and, if travel is the objective, the same
        travel. Without capacities they are then served alike. With capacities a merged row is split
        at will, which is exact for equal loads, since capacities are multiples of the load, and
        otherwise a relaxation.
        """
        if self.indivisible:
            return self, np.arange(len(self.weight))
        ratio = [] if self.load is None else [self.load / self.weight]
        first, row = alike(*marks, self.group, *ratio)
        weight = np.bincount(row, self.weight).astype(float)
        rows = replace(self, weight=weight, group=self.group[first])
        if self.load is not None:
            lightest, load = weight.copy(), np.bincount(row, self.load).astype(float)
            np.minimum.at(lightest, row, self.weight * self.least_part)
            rows = replace(rows, load=load, least_part=lightest / weight)
        return rows, first


@dataclass(frozen=True, eq=False)
class Selection:
    stays: Bools  # of the existing units
    places: Places  # of each new unit
    stage: Ints  # at which each new unit opens


@dataclass(frozen=True, eq=False)
class Columns:
    """The sites, existing ones first. Each stage has a budget constraint over its columns."""

    places: Places  # of the new ones
    cost: Floats
    capacity: Floats  # of one unit
    copies: Ints  # the most units at each
    stage: Ints
    budgets: Floats  # for what opens at each stage; infinite if the cost is the objective
    existing: int = 0
    leaving: int = 0  # existing units that must close or, if `moving`, may move
    moving: bool = False
    stacking: bool = False  # a new site takes as many units as are of use

    def __len__(self) -> int:
        return len(self.cost)

    @cached_property
    def is_existing(self) -> Bools:
        return np.arange(len(self)) < self.existing

    @property
    def kept(self) -> int:
        return self.existing - self.leaving

    @property
    def most_existing(self) -> int:
        return self.existing if self.moving else self.kept

    @property
    def refund(self) -> int:
        """With moves there is one stage, every unit costs 1, and the existing ones are paid for."""
        return self.existing * self.moving

    def spent(self, units: Ints) -> Floats:
        """At each stage."""
        opened = np.flatnonzero(units > 0)
        amounts = self.cost[opened] * units[opened]
        return np.bincount(self.stage[opened], amounts, len(self.budgets)) - float(self.refund)

    def by_column(self, by_stage: Floats) -> Floats:
        """For arithmetic with a value for each column."""
        return by_stage if len(by_stage) == 1 else by_stage[self.stage]

    def take(self, sites: Ints) -> Columns:
        """They must start with all the existing ones."""
        return replace(
            self, places=self.places[sites[self.existing :] - self.existing], cost=self.cost[sites],
            capacity=self.capacity[sites], copies=self.copies[sites], stage=self.stage[sites],
        )  # fmt: skip

    def plan(self, units: Ints) -> Selection:
        new = np.arange(len(self.places)).repeat(units[self.existing :])
        return Selection(
            units[: self.existing] > 0, self.places[new], self.stage[self.existing + new]
        )


@dataclass(frozen=True, eq=False)
class Model:
    objective: Objective
    rows: DemandRows
    columns: Columns
    pairs: csr_array  # the coverage matrix, a line per column; for travel, the assignment costs
    # What the search takes a unit of weight to be worth. For travel it is the penalty for going
    # unserved, on which no bound rests.
    worth: float = 1.0

    @property
    def assigned(self) -> bool:
        """Whether it matters which site serves a row, and not only how many reach it."""
        return self.objective is TRAVEL or self.rows.load is not None

    @cached_property
    def reward(self) -> Floats:
        """What a unit of each group's cover adds to the score, or to the reach."""
        return self.rows.scored * float(self.objective in (COVER, TRAVEL))

    @cached_property
    def dispensable(self) -> Floats:
        """As the rows', but whole where each row is won or lost whole and no group may be short."""
        rows = self.rows
        whole = is_whole(rows.weight) and is_whole(rows.coverage) and not self.assigned
        return np.floor(rows.dispensable) if whole and self.objective is COST else rows.dispensable

    @cached_property
    def required(self) -> Bools:
        """The rows that are plain set cover constraints: enough units must reach each."""
        hard = self.rows.full & (self.reward == 0) & (self.objective is not SHORTFALL)
        return hard[self.rows.group] & (not self.assigned)

    @cached_property
    def by_row(self) -> csr_array:
        return self.pairs.T.tocsr()

    def rows_at(self, site: int) -> Ints:
        return self.pairs.indices[self.pairs.indptr[site] : self.pairs.indptr[site + 1]]

    def sites_at(self, row: int) -> Ints:
        return self.by_row.indices[self.by_row.indptr[row] : self.by_row.indptr[row + 1]]

    def pair_count(self, sites: Ints) -> int:
        return int((self.pairs.indptr[sites + 1] - self.pairs.indptr[sites]).sum())

    def gains(self, duals: Floats, sites: Ints | None = None) -> Floats:
        """The most of the duals that one unit at each site takes, less its assignment costs."""
        sites = np.arange(self.pairs.shape[0]) if sites is None else sites
        return self._gains(duals, sites, np.empty(0), np.empty(0))

    def supply(self, duals: Floats, sites: Ints, units: Floats) -> Floats:
        """How often each row is served when these units take the gains just worked out."""
        supply = np.zeros(len(duals))
        self._gains(duals, sites, units, supply)
        return supply

    def take(self, sites: Ints) -> Model:
        return replace(self, columns=self.columns.take(sites), pairs=self.pairs[sites])

    def below(self, most: Floats) -> Model:
        """With only the pairs whose assignment cost is below their row's `most`."""
        pairs = self.pairs
        kept = np.flatnonzero(pairs.data < most[pairs.indices])
        near = pairs.data[kept], pairs.indices[kept], np.searchsorted(kept, pairs.indptr)
        return replace(self, pairs=csr_array(near, pairs.shape))

    @cached_property
    def lists(self) -> tuple[Ints, Ints]:
        """The pairs' starts and rows, as the kernels take them."""
        rows = self.pairs.indices.astype(np.int32, copy=False).view(np.uint32)
        return self.pairs.indptr.astype(np.int64), rows

    @property
    def assignment_cost(self) -> Floats | None:
        return self.pairs.data if self.objective is TRAVEL else None

    @cached_property
    def scratch(self) -> Floats:
        return np.empty((2, 0 if self.rows.load is None else len(self.rows.load)))

    @cached_property
    def _filled(self) -> Floats:
        return np.empty((self.pairs.shape[0], 2))

    def _gains(self, duals: Floats, sites: Ints, units: Floats, supply: Floats) -> Floats:
        gains = np.empty(len(sites))
        parts = None if self.objective is TRAVEL or self.pairs.dtype == bool else self.pairs.data
        site_gains(
            *self.lists, self.assignment_cost, parts, self.rows.load, self.columns.capacity,
            self.scratch, duals, sites.astype(np.int64, copy=False), units, gains, supply,
            self._filled,
        )  # fmt: skip
        return gains
