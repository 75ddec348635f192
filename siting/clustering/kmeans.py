"""Weighted k-means on the plane or the sphere.

The search runs on cells that stand for the points. It makes several starts, then tries swaps on
the best run: some centres go elsewhere, at random (Fränti's random swap) or by adding a few and
taking the least useful away (Fritzke's breathing). The survivors go on with finer cells, and the
winner with the points themselves until nothing changes.
"""

import math
from bisect import insort
from dataclasses import dataclass, field, replace
from functools import cache
from operator import attrgetter

import numpy as np

from siting.clustering.lloyd import SCATTER, STILL_M, WEIGHT, Tree
from siting.clustering.methods import Clustering, Clusters, Points, SearchOptions
from siting.clustering.seeding import add_centres, draw_centres, drop_centres
from siting.clustering.tuning import DEFAULT_TUNING, ClusteringTuning
from siting.model.arrays import Floats, Ints
from siting.model.deferred import Later
from siting.model.explanation import Explanation, Round

_ROUNDS_PER_CALL = 32
_by_wcss = attrgetter("wcss")


@dataclass(frozen=True, eq=False)
class LloydRun:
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

    def then(self, later: "LloydRun", swapped: bool = False) -> "LloydRun":
        swaps = (*self.swaps, self.rounds) if swapped else self.swaps
        trail = self.trail + later.trail
        return LloydRun(later.centres, later.wcss, later.weight, later.converged, trail, swaps)


@dataclass(eq=False)
class KMeans:
    """Clusterings of one set of points, which share their trees. Safe to use from threads."""

    xyz: Floats
    weight: Floats  # above 0
    sphere_m: float = np.inf  # centres stay this far from the origin
    fixed: Floats = field(default_factory=lambda: np.empty((0, 3)))  # first centres; never move
    tuning: ClusteringTuning = DEFAULT_TUNING

    def __post_init__(self) -> None:
        self.tree = Tree.of(self.xyz, self.weight)
        self._cells = cache(self.tree.coarsened)

    def fit(
        self, count: int, seed: int = 0, starts: int | None = None, random: bool = False
    ) -> LloydRun:
        """The best run found for `count` free centres. It depends on no other count."""
        if count == 0:
            return self.from_centres(self.fixed[:0])
        rng, tuning = np.random.default_rng([seed, count]), self.tuning
        total, (few, many) = count + len(self.fixed), tuning.full_effort
        effort = min(1.0, count / few, max(many / total, tuning.least_effort)) * (total > 1)
        starts = starts or max(round(tuning.starts * min(1.0, many / total)), 1)
        seeding = draw_centres if random else add_centres
        doublings = (total // 32).bit_length()

        def after_swaps(cells: Tree, runs: list[LloydRun], swaps: int) -> list[LloydRun]:
            runs.sort(key=_by_wcss)
            for swap in range(round(swaps * effort)):
                self._try_swap(cells, runs, swap % 3 == 0 or total > many, rng)
            return runs[: math.ceil(tuning.survivors * effort) or 1]

        cells = self._cells(tuning.coarse_cells << max(doublings, total > tuning.coarse_centres))
        seeds = (seeding(cells.points, self.fixed, count, rng) for _ in range(starts))
        runs = [self._lloyd(cells, centres, tuning.rough_tolerance, rng) for centres in seeds]
        runs = after_swaps(cells, runs, tuning.coarse_swaps)
        cells = self._cells(tuning.fine_cells << doublings)
        runs = [self._go_on(cells, run, tuning.tolerance, rng) for run in runs]
        return self._go_on(self.tree, after_swaps(cells, runs, tuning.fine_swaps)[0], 0.0, rng)

    def from_centres(self, centres: Floats) -> LloydRun:
        """Plain Lloyd, once."""
        start = np.concatenate([self.fixed, centres])
        return self._lloyd(self.tree, start, 0.0, np.random.default_rng(0))

    def wcss(self, centres: Floats) -> float:
        """Of all the points, with these centres (the fixed ones among them)."""
        return float(self._totals(self.tree, centres)[:, SCATTER].sum())

    def _try_swap(
        self, cells: Tree, pool: list[LloydRun], breathe: bool, rng: np.random.Generator
    ) -> None:
        """Move a few centres of the best run elsewhere; the outcome joins the sorted `pool`."""
        tuning, parent = self.tuning, pool[0]
        fixed, total = len(self.fixed), len(parent.centres)
        most = max(tuning.swapped_centres, total // 8)
        moved = int(rng.integers(min(most, total - fixed))) + 1
        crowd = add_centres(cells.points, parent.centres, moved, rng)
        if breathe:
            crowded = self._lloyd(cells, crowd, tuning.rough_tolerance, rng)
            start = drop_centres(crowded.centres, crowded.weight, fixed, moved)
        else:
            start = crowd[:total]
            start[fixed + rng.permutation(total - fixed)[:moved]] = crowd[total:]
        run = self._lloyd(cells, start, tuning.rough_tolerance, rng)
        if run.wcss < tuning.promising * pool[0].wcss:
            run = self._go_on(cells, run, tuning.tolerance, rng)
            if all(abs(run.wcss - known.wcss) > tuning.tolerance * run.wcss for known in pool):
                insort(pool, parent.then(run, swapped=True), key=_by_wcss)

    def _go_on(
        self, tree: Tree, run: LloydRun, tolerance: float, rng: np.random.Generator
    ) -> LloydRun:
        return run.then(self._lloyd(tree, run.centres, tolerance, rng))

    def _lloyd(
        self, tree: Tree, centres: Floats, tolerance: float, rng: np.random.Generator
    ) -> LloydRun:
        fixed = len(self.fixed)
        stretches, left, at_rest = [], self.tuning.max_rounds, False
        while left and not at_rest:
            rounds = min(left, _ROUNDS_PER_CALL)
            trail, totals, at_rest = tree.run_rounds(
                centres, rounds, fixed, self.sphere_m, tolerance
            )
            stretches.append(trail[:-1])
            centres, left = trail[-1], left - len(trail) + 1
            if not at_rest and not totals[fixed:, WEIGHT].all():
                # With a centre on every point already, none is left to give the empty one.
                at_rest = totals[:, SCATTER].sum() <= STILL_M**2 * totals[:, WEIGHT].sum()
                centres = self._mended(tree, centres, totals[:, WEIGHT], rng)
        if not at_rest:
            totals = self._totals(tree, centres)
        wcss = float(totals[:, SCATTER].sum())
        return LloydRun(centres, wcss, totals[:, WEIGHT], at_rest, tuple(stretches))

    def _mended(
        self, tree: Tree, centres: Floats, weight: Floats, rng: np.random.Generator
    ) -> Floats:
        """Start each empty centre afresh at a badly served point."""
        empty = (weight == 0) & (np.arange(len(centres)) >= len(self.fixed))
        count = int(empty.sum())
        centres[empty] = add_centres(tree.points, centres[~empty], count, rng)[-count:]
        return centres

    def _totals(self, tree: Tree, centres: Floats) -> Floats:
        return tree.run_rounds(centres, 1, len(centres), self.sphere_m, 0.0)[1]


class KMeansClustering(Clustering):
    def __init__(self, points: Points, options: SearchOptions, most_kept: int = 0) -> None:
        """Runs of up to `most_kept` centres are kept. A long scan's would fill the memory."""
        self.points, self._options, self._most_kept = points, options, most_kept
        xyz, weight = points.xyz[points.counted], points.weight[points.counted]
        self._kmeans = KMeans(xyz, weight, points.surface.radius_m, points.fixed, options.tuned)
        self._fixed = len(points.fixed)
        self._runs: dict[int, LloydRun] = {}

    def centres(self, count: int) -> Floats:
        return self._run(count).centres[self._fixed :]

    def labels(self, count: int) -> Ints:
        return self.points.nearest(self.points.centres_with(self.fit(count).sites))

    def explained(self, count: int) -> Clusters:
        run = self._run(count)
        return self._with_rounds(run, self._order(run.centres[self._fixed :]))

    def from_centres(self, centres: Floats) -> Clusters:
        """One plain run. The sites keep the centres' order."""
        return self._with_rounds(self._kmeans.from_centres(centres), np.arange(len(centres)))

    def _wcss(self, centres: Floats) -> float:
        return self._kmeans.wcss(centres)

    def _run(self, count: int) -> LloydRun:
        seed, starts, random = self._options.seed, self._options.starts, self._options.random
        run = self._runs.get(count) or self._kmeans.fit(count, seed, starts, random)
        if count <= self._most_kept:
            self._runs[count] = run
        return run

    def _with_rounds(self, run: LloydRun, order: Ints) -> Clusters:
        rows = np.concatenate([np.arange(self._fixed), self._fixed + order])
        surface = self.points.surface

        def rounds() -> tuple[Round, ...]:
            return tuple(
                Round(surface.lonlat(centres[rows]), self._wcss(centres), at in run.swaps)
                for at, centres in enumerate(np.concatenate(run.trail))
            )

        unfinished = "k-means stopped at --max-iter while its centres were still moving."
        return replace(
            self._at(run.centres[self._fixed + order]),
            explanation=Explanation(Later(rounds), run.converged),
            notices=() if run.converged else (unfinished,),
        )
