"""Weighted k-means on the plane or the sphere.

The search runs on a few thousand cells that stand for the points: several starts, then
breathing (Fritzke 2020), which adds a few centres and takes the least useful away again. The
winner then runs on finer cells, and last on the points until nothing changes.
"""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from siting.model.arrays import Floats
from siting.solvers.kmeans_seeds import add_centres, draw_centres, drop_centres
from siting.solvers.kmeans_tree import SCATTER, WEIGHT, Tree, run_rounds

STARTS = 3
MAX_ROUNDS = 1000
_ROUNDS_PER_CALL = 32
_ROUGH, _FINE = 1e-4, 1e-6  # a trial stops once a round gains less than this share of the WCSS


@dataclass(frozen=True, eq=False)
class Run:
    """Where a run ended, and the centres of every round on the way."""

    centres: Floats
    wcss: float
    weight: Floats  # of each cluster
    converged: bool
    trail: tuple[Floats, ...]  # stretches of (rounds, centres, 3)
    swaps: tuple[int, ...] = ()  # the rounds that follow a swap, from 0

    @property
    def rounds(self) -> int:
        return sum(map(len, self.trail))

    def then(self, later: "Run", swapped: bool = False) -> "Run":
        swaps = (*self.swaps, self.rounds) if swapped else self.swaps
        return replace(later, trail=self.trail + later.trail, swaps=swaps)


@dataclass(eq=False)
class KMeans:
    """Clusterings of one set of points, which share their trees. Safe to use from threads."""

    xyz: Floats
    weight: Floats  # above 0
    sphere_m: float = np.inf  # centres stay this far from the origin
    fixed: Floats = field(default_factory=lambda: np.empty((0, 3)))  # first centres; never move
    max_rounds: int = MAX_ROUNDS

    def __post_init__(self) -> None:
        self.tree = Tree.of(self.xyz, self.weight)
        self._cells = cache(self.tree.coarsened)

    def fit(self, count: int, seed: int = 0, starts: int = STARTS, random: bool = False) -> Run:
        """The best run found for `count` free centres. It depends on no other count."""
        rng = np.random.default_rng([seed, count])
        if count == 0:
            return self.from_centres(self.fixed[:0])
        cell_count = max(1024, 1 << (32 * (count + len(self.fixed))).bit_length())
        cells = self._cells(cell_count)
        seeding = draw_centres if random else add_centres
        runs = (
            self._lloyd(cells, seeding(cells.points, self.fixed, count, rng), _ROUGH, rng)
            for _ in range(starts)
        )
        best = self._breathe(cells, min(runs, key=lambda run: run.wcss), rng)
        if (finer := self._cells(16 * cell_count)) is not self.tree:
            best = best.then(self._lloyd(finer, best.centres, _FINE, rng))
        return best.then(self._lloyd(self.tree, best.centres, 0.0, rng))

    def from_centres(self, centres: Floats) -> Run:
        """Plain Lloyd, once."""
        start = np.concatenate([self.fixed, centres])
        return self._lloyd(self.tree, start, 0.0, np.random.default_rng(0))

    def wcss(self, centres: Floats) -> float:
        """Of all the points, with these centres (the fixed ones among them)."""
        return float(self._totals(self.tree, centres)[:, SCATTER].sum())

    def _breathe(self, cells: Tree, best: Run, rng: np.random.Generator) -> Run:
        free = len(best.centres) - len(self.fixed)
        if len(best.centres) == 1:
            return best
        depths = np.geomspace(max(min(free, 4), free / 8), 1, BREATHS if free <= 32 else 6)
        for depth in depths.round().astype(int).tolist():
            while best.wcss > 0:
                crowd = add_centres(cells.points, best.centres, depth, rng)
                crowded = self._lloyd(cells, crowd, 10 * _ROUGH, rng)
                thinned = drop_centres(crowded.centres, crowded.weight, len(self.fixed), depth)
                trial = self._lloyd(cells, thinned, _ROUGH, rng)
                gain = 1 - trial.wcss / best.wcss
                if gain > _ROUGH:
                    best = best.then(trial, swapped=True)
                if gain < 10 * _ROUGH:
                    break
        return best

    def _lloyd(self, tree: Tree, centres: Floats, settled: float, rng: np.random.Generator) -> Run:
        fixed, totals = len(self.fixed), np.empty((len(centres), 5))
        stretches, left, at_rest = [], self.max_rounds, False
        while left and not at_rest:
            trail = np.empty((min(left, _ROUNDS_PER_CALL) + 1, *centres.shape))
            trail[0] = centres
            made, at_rest = run_rounds(*tree, fixed, self.sphere_m, settled, trail, totals)
            stretches.append(trail[:made])
            centres, left = trail[made], left - made
            if not totals[fixed:, WEIGHT].all():
                at_rest = totals[:, SCATTER].sum() == 0  # no point is left to give it
                centres = self._mended(tree, centres, totals[:, WEIGHT], rng)
        if not at_rest:
            totals = self._totals(tree, centres)
        wcss = float(totals[:, SCATTER].sum())
        return Run(centres, wcss, totals[:, WEIGHT], at_rest, tuple(stretches))

    def _mended(
        self, tree: Tree, centres: Floats, weight: Floats, rng: np.random.Generator
    ) -> Floats:
        """Start each empty centre afresh at a badly served point."""
        empty = (weight == 0) & (np.arange(len(centres)) >= len(self.fixed))
        count = int(empty.sum())
        centres[empty] = add_centres(tree.points, centres[~empty], count, rng)[-count:]
        return centres

    def _totals(self, tree: Tree, centres: Floats) -> Floats:
        totals = np.empty((len(centres), 5))
        run_rounds(*tree, len(centres), self.sphere_m, 0.0, np.stack([centres, centres]), totals)
        return totals


BREATHS = 12
