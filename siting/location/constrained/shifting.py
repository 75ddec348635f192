"""Simulated annealing over shifts of one unit, where rows only count the units that reach them.

A shift to a neighbouring place changes few rows, which the two places' runs give directly. So this
makes hundreds of moves for each of `LocalSearch`'s, in a pool that need not fit in memory as pairs.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from siting.budget import CALL_WORK, KERNEL_WORK, SCAN_WORK, SECOND, Budget
from siting.compiled import kernel
from siting.geometry.surfaces import Sphere
from siting.location.candidates.space import Places
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.lagrangian import TINY
from siting.location.constrained.model import COST, COVER, SLACK, Rank, Selection
from siting.location.coverage.runs import Runs
from siting.location.max_cover.annealing import LEAST_OF_MEAN, LESSER_QUANTILE
from siting.model.arrays import Floats, Ints
from siting.response.ejection import draw

NEIGHBOURS, HOPPING = 12, 0.4  # of a place; the chance of going on to a neighbour's neighbour
JUMPING = 0.05  # the chance that one of the least missed units goes to one of the best free places
JUMPERS, TARGETS_PER_UNIT = 0.3, 5  # those, as a share of the units; these
TEMPERATURES = 64  # the fewest steps of a cooling schedule
SHIFT_WORK, EDGE_WORK, ROW_WORK, POOL_WORK = 120, 6, 2, 400  # the last for an edge, to find it


def can_shift(instance: ModelInstance) -> bool:
    """For sites anywhere. A complete pool has the integer program, and full groups need weights."""
    question, rows = instance.question, instance.rows
    counted = instance.objective in (COST, COVER) and rows.load is None and not rows.full.any()
    simple = len(instance.layers) == 1 and not (question.move or question.close)
    stronger = len(rows.share) > 1 or instance.wide  # or else `LocalSearch` covers a little more
    return counted and simple and stronger and not (instance.finite or instance.complete)


class _Pool(NamedTuple):
    places: Places
    reach: Runs  # of rows
    neighbours: Ints
    tree: KDTree


class Shifting:
    """For the least cost, `plan` must meet the constraints. A unit goes each time they are met."""

    def __init__(
        self, instance: ModelInstance, plan: Selection, group_duals: Floats, enough: float
    ) -> None:
        self.instance, self.rows, self.tuning = instance, instance.rows, instance.tuning
        self.fewest, self.enough = instance.objective is COST, enough
        (self.radius,) = instance.radii
        self.today = instance.by_existing[self.radius].among(instance.row_points[0]).depth()
        # A group's cover is worth its rate times its weight, and `above` beyond its share.
        least = self.tuning.least_rate * np.average(group_duals, weights=self.rows.group_weight)
        self.rate = group_duals + (least + TINY if self.fewest else 1)
        self.weights = np.ones(len(group_duals))
        self.above = (
            self.rate / self.tuning.shortfall_weight if self.fewest else 1.0 * self.rows.scored
        )
        self.best, self.best_rank = plan, (-np.inf, -np.inf)
        self.whole = self._pool(np.concatenate([instance.core, instance.favoured]))
        self._note(plan.places, self._reaching(self._reach(plan.places)))

    def run(self, work: float, budget: Budget) -> Selection:
        """Coolings, each in the whole pool and then among ever closer places."""
        tuning, places = self.tuning, self.best.places
        coolings = max(round(work / (tuning.cooling_work_per_unit * (len(places) + 2))), 1)
        for left in range(coolings, 0, -1):
            places = self._passes(places, work / coolings, budget.part(1 / left))
        return self.best

    def _open(self, budget: Budget) -> bool:
        return budget.running and self.best_rank < (0, self.enough)

    def _passes(self, places: Places, work: float, budget: Budget) -> Places:
        passes = self.tuning.shift_passes
        for done, (share, closeness, temperatures) in enumerate(passes):
            timed = budget.part(share / sum(of for of, *_ in passes[done:]))
            timed.renew(share * work)
            if not (len(places) and self._open(timed)):
                continue
            if closeness:
                near = self.instance.nearby(places, closeness, self.tuning.shifted_places)
                pool, units = self._pool(np.concatenate([places, near])), np.arange(len(places))
                timed.spend(POOL_WORK * len(pool.reach.edges))
            else:
                pool, units = self.whole, self.whole.tree.query(Sphere().embed(places))[1]
            places = pool.places[self._cooled(pool, units, temperatures, timed)]
        return places

    def _reach(self, places: Places) -> Runs:
        instance = self.instance
        coverage = instance.space.coverage(places, instance.points, self.radius)
        return coverage.among(instance.row_points[0])

    def _pool(self, places: Places) -> _Pool:
        tree = KDTree(Sphere().embed(places))
        neighbours = tree.query(tree.data, range(2, NEIGHBOURS + 2))[1] % len(places)
        return _Pool(places, self._reach(places), neighbours, tree)

    def _reaching(self, reach: Runs) -> Ints:
        return (self.today + reach.depth()).astype(np.int32)

    def _step(self, reaching: Ints) -> Floats:
        """What the last of so many units adds to a row's cover."""
        coverage = self.rows.coverage
        return np.diff(coverage, prepend=0, append=coverage[-1]).take(reaching, mode="clip")

    def _note(self, places: Places, reaching: Ints) -> Floats:
        """Keep the plan if it is the best. Returns each group's covered weight."""
        covered = self.rows.by_group(self.rows.coverage.take(reaching, mode="clip"))
        score = -len(places) if self.fewest else covered @ self.rows.scored
        rank: Rank = -float(self.rows.shortfalls(covered).sum()), float(score)
        if rank > self.best_rank:
            self.best = Selection(self.best.stays, places, np.zeros(len(places), int))
            self.best_rank = rank
        return covered

    def _cooled(
        self, pool: _Pool, units: Ints, temperatures: tuple[float, float], budget: Budget
    ) -> Ints:
        rows, tuning, reach, (hot, cold) = self.rows, self.tuning, pool.reach, temperatures
        work, seconds, progress = max(budget.left, 1), budget.seconds_left, 0.0
        reaching, worth = self._reaching(reach.take(units)), rows.weight * self.rate[rows.group]
        most = len(self.instance.existing) + len(units)
        coverage = rows.coverage.take(np.arange(most + 2), mode="clip")
        while len(units):
            covered = self._note(pool.places[units], reaching)
            short, own = rows.shortfalls(covered) > 0, worth * self._step(reaching)
            self.weights *= np.where(short, *tuning.shift_weight_changes)
            # Were all the weights to rise, that would only cool the search.
            least = max(self.weights.min(), 1) if self.fewest else 1
            self.weights = (self.weights / least).clip(1, tuning.weight_range[1])
            below, weights = self.rate * self.weights, self.weights[rows.group]
            plan = reach.take(units)
            losses, order = plan.sums(own), np.argsort(plan.sums(own * weights), kind="stable")
            if self.fewest and len(units) >= len(self.best.places):
                units = np.delete(units, order[0])
                reaching = self._reaching(reach.take(units))
                continue
            if progress >= 1 or budget.expired:
                break
            jumpers = targets = order[:0]
            if pool is self.whole:
                urgent = worth * (1 + short[rows.group] * weights)
                gains = reach.sums(urgent * self._step(reaching + 1))
                least = np.sort(gains)[-TARGETS_PER_UNIT * len(units) :][0]
                targets = np.flatnonzero(gains >= least)
                jumpers = order[: int(JUMPERS * len(units)) + 1]
            lesser = max(np.quantile(losses, LESSER_QUANTILE), LEAST_OF_MEAN * losses.mean())
            step = int(min(min(work, seconds * SECOND) / TEMPERATURES, KERNEL_WORK)) + 1
            unused = _shift(
                reach.starts, reach.edges, pool.neighbours, units, jumpers, targets, reaching,
                coverage, rows.weight, rows.group, rows.wanted * (1 - SLACK / 2) - covered,
                0 * covered, below, self.above, rows.lightest, self.fewest,
                lesser * hot * (cold / hot) ** progress, step,
                np.array([budget.kernel_seed()], np.uint64),
            )  # fmt: skip
            budget.spend(step - unused + CALL_WORK + 4 * SCAN_WORK * len(worth))
            left = budget.seconds_left / seconds if budget.deadline else budget.left / work
            progress = 1 - left
        return units


@kernel
def _shift(
    starts: Ints, edges: Ints, neighbours: Ints, units: Ints, jumpers: Ints, targets: Ints,
    reaching: Ints, coverage: Floats, weight: Floats, group: Ints, lacking: Floats, added: Floats,
    below: Floats, above: Floats, grain: float, until_met: bool, temperature: float, work: int,
    seed: Ints,
) -> int:  # fmt: skip
    """A group's cover is worth `below` while some is `lacking`. Returns the work left.

    However little is lacking, it takes a row to make it up, so a `grain` of weight is added.
    """
    while work > 0:
        unit = int(draw(seed) * len(units))
        new = neighbours[units[unit], int(draw(seed) * NEIGHBOURS)]
        while draw(seed) < HOPPING:
            new = neighbours[new, int(draw(seed) * NEIGHBOURS)]
        if len(jumpers) and draw(seed) < JUMPING:
            unit = jumpers[int(draw(seed) * len(jumpers))]
            new = targets[int(draw(seed) * len(targets))]
        old = units[unit]
        work -= SHIFT_WORK + len(added)
        for moving in range(2):  # a look, and then the deed
            leaves, takes, step, since = starts[old], starts[new], 0, 0
            leaves_end, takes_end = starts[old + 1], starts[new + 1]
            work -= EDGE_WORK * (leaves_end - leaves + takes_end - takes)
            while leaves < leaves_end or takes < takes_end:
                if takes == takes_end or (leaves < leaves_end and edges[leaves] < edges[takes]):
                    edge, turn, leaves = edges[leaves], 2 * (leaves & 1) - 1, leaves + 1
                else:
                    edge, turn, takes = edges[takes], 1 - 2 * (takes & 1), takes + 1
                if step:
                    work -= ROW_WORK * (edge - since)
                    for row in range(np.uint32(since), np.uint32(edge)):
                        if moving:
                            reaching[row] += step
                        else:
                            now = reaching[row]
                            rise = coverage[np.uint32(now + step)] - coverage[np.uint32(now)]
                            added[np.uint32(group[row])] += weight[row] * rise
                step, since = step + turn, edge
            gain, met = 0.0, until_met
            for at in range(len(added)):
                was, now_lacking = lacking[at], lacking[at] - added[at]
                made_up = (was > 0) * (was + grain) - (now_lacking > 0) * (now_lacking + grain)
                gain += above[at] * added[at] + (below[at] - above[at]) * made_up
                met &= now_lacking <= 0
                if moving:
                    lacking[at] = now_lacking
            if moving:
                units[unit] = new
                if met:
                    return work
            elif gain < temperature * np.log(1 - draw(seed)):
                break
        for at in range(len(added)):
            added[at] = 0
    return work
