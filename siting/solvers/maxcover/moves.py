"""Ways to a better plan."""

from dataclasses import dataclass

import numpy as np

from siting.solvers.effort import Effort
from siting.solvers.maxcover.anneal import Annealer, Walk, sampled
from siting.solvers.maxcover.branching import branch
from siting.solvers.maxcover.terrain import Pool, Terrain

ROWS_PER_UNIT, LEAST_ROWS = 250, 4000  # accidents that a walk over the whole pool looks at
MELT = (0.12, 0.012)
SETTLE = (0.02, 0.002)  # at the first zoom; each further one halves it
SETTLE_SWEEPS = 40
SETUP_WORK = 60  # for each edge and accident, in making a pool ready for a walk


@dataclass(eq=False)
class Mover:
    """One line of search, with random numbers and a count of work of its own."""

    terrain: Terrain
    random: np.random.Generator
    work: float = 0.0

    def covered(self, plan: Pool) -> float:
        return plan.reach.covered(self.terrain.weight)

    def walk(self, plan: Pool, others: Pool, units: int | None = None) -> tuple[Walk, Pool]:
        """A walk from the plan: on a sample fit for `units`, or else on every accident."""
        pool, weight = others + plan, self.terrain.weight
        rows = len(weight) if units is None else max(ROWS_PER_UNIT * units, LEAST_ROWS)
        self.work += SETUP_WORK * (len(pool.reach.edges) + len(weight))
        annealer = Annealer(*sampled(pool.reach, weight, rows))
        return Walk(annealer, np.arange(len(others), len(pool))), pool

    def remelt(
        self, plan: Pool, others: Pool, units: int, sweeps: float, work: float, effort: Effort
    ) -> Pool:
        """Another plan of `units`, cooled from a heat at which little of this one is left."""
        walk, pool = self.walk(plan, others, units)
        walk.grow(units)
        self.work += walk.anneal(MELT, sweeps, work, self.random, effort.part(0.6))
        return self.settle(pool.take(walk.plan), work / 2, effort)

    def settle(self, plan: Pool, work: float, effort: Effort, zooms: int = 99) -> Pool:
        """No worse a plan, found by ever shorter moves judged on every accident."""
        for zoom in range(min(zooms, self.terrain.zooms)):
            if effort.expired or not len(plan):
                break
            walk, pool = self.walk(plan, self.terrain.around(plan, zoom, self.random))
            heat = SETTLE[0] / 2**zoom, SETTLE[1] / 2**zoom
            sweeps = SETTLE_SWEEPS * (3 if zoom < 2 else 1)
            self.work += walk.anneal(heat, sweeps, work / self.terrain.zooms, self.random, effort)
            plan = pool.take(walk.plan)
        return plan

    def cross(self, plan: Pool, other: Pool, units: int, work: float, effort: Effort) -> Pool:
        """The best that can be picked from the sites of two plans."""
        best, both, weight = max(plan, other, key=self.covered), plan + other, self.terrain.weight
        step = 1e-6 * weight.sum()
        verdict = branch(both.reach, weight, units, self.covered(best) + step, step, work, effort)
        self.work += verdict.work
        return best if verdict.plan is None else both.take(verdict.plan)

    def grown(self, plan: Pool, units: int, need: float = np.inf) -> Pool:
        """The plan with the best sites added, up to `units` or until it covers `need`."""
        missed = np.flatnonzero(plan.reach.depth() == 0)
        pool, weight = self.terrain.pool, self.terrain.weight[missed]
        walk = Walk(Annealer(*pool.reach.among(missed).merged(weight)), np.empty(0, int))
        walk.grow(units - len(plan), need - self.covered(plan))
        return plan + pool.take(walk.plan)

    def shrunk(self, plan: Pool, units: int = 0, need: float = -np.inf) -> Pool:
        """The plan less its least useful sites, down to `units` while it covers `need`."""
        walk = Walk(Annealer(*plan.reach.merged(self.terrain.weight)), np.arange(len(plan)))
        walk.shrink(units, need)
        return plan.take(walk.plan)
