"""Rounds of ever longer annealing, pricing and branching, until a plan meets its bound.

Both questions come down to one: can so many units cover so much? The fewest units for a target
are found by asking it of one unit fewer than the best plan has.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from siting.compiled import in_threads
from siting.solvers.effort import Effort
from siting.solvers.maxcover.branching import branch
from siting.solvers.maxcover.ledger import Ledger
from siting.solvers.maxcover.moves import Mover
from siting.solvers.maxcover.prices import Ceiling, Relaxation, restart_work
from siting.solvers.maxcover.terrain import Pool, Terrain

DEFAULT_WORK = 2.4e10  # array entries touched
FIRST_WORK, LONGEST_WORK = 1.5e8, 2.4e9  # of one walk
FIRST_SWEEPS = 150
LINES = 2  # of search, side by side; not the thread count, which must change no result
PATIENCE = 3  # rounds without progress
FEWEST_NODES = 20  # branching that could not get this far is not begun
PRICINGS = 2  # in each round, when the pool lacks some sites


class Outcome(NamedTuple):
    plan: Pool
    covered: float
    bound: float  # on the weight covered, or on the units if there is a need to meet
    proven: bool


def most_covered(
    terrain: Terrain, units: int, effort: Effort, report: Callable[[Outcome], None]
) -> Outcome:
    """Up to `units` sites: fewer only if more would add nothing."""
    return _Search(terrain, units, np.inf, effort, report).run()


def fewest_units(
    terrain: Terrain, need: float, effort: Effort, report: Callable[[Outcome], None]
) -> Outcome:
    """The plan falls short of `need` only if all the sites of the pool together do."""
    return _Search(terrain, len(terrain.weight), need, effort, report).run()


class _Search:
    def __init__(
        self, terrain: Terrain, units: int, need: float, effort: Effort,
        report: Callable[[Outcome], None],
    ) -> None:  # fmt: skip
        self.terrain, self.need, self.effort, self.report = terrain, need, effort, report
        self.ledger, self.pool = Ledger(terrain.weight), terrain.pool
        self.movers = [
            Mover(terrain, one) for one in np.random.default_rng(effort.seed).spawn(LINES)
        ]
        self.mover = self.movers[0]
        self.core = self.pool  # the sites that prices have not ruled out of a better trial
        self.relaxation: Relaxation | None = None
        self.proof: tuple[np.ndarray, Ceiling] | None = (
            None  # the best prices for the open question
        )
        self.units = units  # of the trial
        self.plan = self.trial = self.mover.grown(self.pool.take(np.arange(0)), units, need)
        self._offer(self.plan)

    def run(self) -> Outcome:
        level, idle, branching = 0, 0, True
        while not self._outcome().proven and self._allowed(idle):
            work = min(FIRST_WORK * 2**level, LONGEST_WORK)
            before = self.units, self.mover.covered(self.trial)
            self._improve(FIRST_SWEEPS * 2.0**level, work)
            if not self._outcome().proven:
                self._price(work)
            gap = self._gap()
            if not self._outcome().proven and branching:
                self._branch(2 * work)
                branching = level < 2 or self._gap() < 0.6 * gap or self.effort.deadline is not None
            moved = before != (self.units, self.mover.covered(self.trial))
            idle = 0 if moved or (branching and level >= 2) else idle + 1
            level = min(level + 1, 20)
        return self._outcome()

    def _allowed(self, idle: int) -> bool:
        if self.mover.covered(self.plan) < self.need < np.inf or not self.units:
            return False
        work = sum(mover.work for mover in self.movers)
        return self.effort.allows(np.inf if idle >= PATIENCE else work, DEFAULT_WORK)

    def _outcome(self) -> Outcome:
        covered = self.mover.covered(self.plan)
        if self.need < np.inf:
            fewest = self.ledger.fewest(self.need, len(self.plan))
            return Outcome(self.plan, covered, fewest, fewest == len(self.plan))
        most = self.ledger.most(self.units)
        proven = most < covered + self.ledger.step
        return Outcome(self.plan, covered, covered if proven else most, proven)

    def _question(self) -> tuple[int, float]:
        """The units and weight that the bound must rule out next."""
        if self.need == np.inf:
            return self.units, self.mover.covered(self.plan) + self.ledger.step
        units = self._outcome().bound if self.ledger.ceilings else self.units
        return int(units), self.ledger.least(self.need)

    def _gap(self) -> float:
        units, enough = self._question()
        return self.ledger.most(self.units if self.need < np.inf else units) - enough

    def _offer(self, plan: Pool) -> None:
        covered = self.mover.covered(plan)
        if covered >= self.need:
            self.plan = self.mover.shrunk(plan, need=self.need)
            self.units = len(self.plan) - 1
            self.trial = self.mover.shrunk(self.plan, self.units)
            self.core = self.pool
        elif covered > self.mover.covered(self.trial):
            self.trial = plan
            if self.need == np.inf:
                self.plan = plan
        self.report(self._outcome())

    def _improve(self, sweeps: float, work: float) -> None:
        """Anneal, and go on with fewer units for as long as that meets the need."""
        units = -1
        while units != self.units and not self._outcome().proven and self.units:
            units, effort = self.units, self.effort.part(0.4)
            plans = in_threads(
                lambda mover: mover.remelt(self.trial, self.core, units, sweeps, work, effort),  # noqa: B023
                self.movers,
            )
            best = self.trial
            for plan in plans:
                best = self.mover.cross(best, plan, units, work / 8, self.effort)
            self._offer(best)
            if effort.expired:
                break

    def _price(self, work: float) -> None:
        terrain, weight = self.terrain, self.terrain.weight
        if self.relaxation is None:
            lesser = self.mover.shrunk(self.plan, len(self.plan) - 1)
            marginal = self.mover.covered(self.plan) - self.mover.covered(lesser)
            marginal = max(marginal, weight.sum() / max(self.units, 1) / 100)
            self.relaxation = Relaxation.start(self.pool.reach, weight, marginal)
        relaxation = self.relaxation
        for _ in range(1 if terrain.complete else PRICINGS):
            (units, enough), reach = self._question(), self.pool.reach
            allowed = min(max(work / 2, 3 * restart_work(reach)), 40 * restart_work(reach))
            relaxation.work, effort = 0, self.effort.part(0.4)
            aim = enough if terrain.complete else enough - 0.05 * (self.ledger.most(units) - enough)
            price = relaxation.improve(reach, units, aim, 0.02, allowed, effort)
            self.mover.work += relaxation.work
            ceiling = pooled = relaxation.ceiling(reach, price)
            wanted = min(self.need, self.mover.covered(self.trial))
            core = np.flatnonzero(pooled.worth >= pooled.least_worth(self.units, wanted))
            self.core = self.pool.take(core)
            if not terrain.complete:
                floor = max(pooled.worth.max(), (enough - pooled.unpriced) / units * (1 - 1e-9))
                worth, found = terrain.appraise(price, floor, self.effort)
                ceiling = Ceiling(pooled.unpriced, np.array([worth]), repeats=True)
                self.pool, self.core = self.pool + found, self.core + found
            self.ledger.ceilings.append(ceiling)
            if self.proof is None or ceiling.at(units) < self.proof[1].at(units):
                self.proof = price, ceiling
            self.report(self._outcome())
            if self._outcome().proven or self.effort.expired:
                break

    def _branch(self, work: float) -> None:
        assert self.proof is not None
        price, ceiling = self.proof
        while work > 0 and not self._outcome().proven and not self.effort.expired:
            units, enough = self._question()
            pool = self.terrain.contenders(price, ceiling.least_worth(units, enough))
            if pool is None or FEWEST_NODES * restart_work(pool.reach) > work:
                return
            step = self.ledger.step if self.need == np.inf else np.inf
            effort = self.effort.part(0.5)
            verdict = branch(pool.reach, self.terrain.weight, units, enough, step, work, effort)
            self.mover.work += verdict.work
            work -= verdict.work
            self.ledger.rule_out(units, verdict.enough, verdict.open_bound)
            if verdict.plan is not None:
                self._offer(self.terrain.realise(pool.take(verdict.plan)))
            if self._question() == (units, enough) or self.need == np.inf:
                return
