"""The k-means method."""

from dataclasses import replace

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.explanation import Explanation, Round
from siting.model.places import Sites
from siting.model.result import Optimality
from siting.planning.choose_units import choose_units
from siting.planning.problem import Problem, Solution
from siting.solvers.clustering.kmeans import MAX_ROUNDS, KMeans, Run
from siting.travel.straight import StraightLine


def solve(problem: Problem) -> Solution:
    fitter = Fitter(problem)
    if (init := problem.study.init) is not None:
        run = fitter.model.from_centres(problem.travel.locate_sites(init))
        return fitter.explained(run, np.arange(len(init)))
    rule = None
    if problem.scenario.choose_k not in (None, "elbow"):
        from siting.planning.clustering.k_rules import rule_for

        rule = rule_for(problem)
    return choose_units(problem, fitter.fit, problem.most_clusters, fitter.finish, rule)


def in_reading_order(lonlat: Floats) -> Ints:
    """The order in which sites are numbered: north to south, then west to east."""
    return np.lexsort([lonlat[:, 0], -lonlat[:, 1].round(7)])


class Fitter:
    """k-means plans for one problem, whose travel is in straight lines."""

    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.travel, StraightLine)
        self.scenario, self.surface = problem.scenario, problem.travel.surface
        counted = slice(None) if problem.weight.all() else problem.weight > 0
        self.model = KMeans(
            problem.spots[counted],
            problem.weight[counted],
            self.surface.radius_m,
            problem.existing_spots,
            self.scenario.max_iter or MAX_ROUNDS,
        )
        self.fixed = len(problem.existing_spots)
        self._runs: dict[int, Run] = {}

    def fit(self, units: int) -> Solution:
        run = self._run(units)
        if units <= self.scenario.max_units:  # a long scan's rounds would fill the memory
            self._runs[units] = run
        return self._solution(run, self._order(run))

    def finish(self, units: int) -> Solution:
        run = self._runs.get(units) or self._run(units)
        return self.explained(run, self._order(run))

    def explained(self, run: Run, order: Ints) -> Solution:
        """The plan with the rounds that led to it."""
        rows = np.concatenate([np.arange(self.fixed), self.fixed + order])
        rounds = tuple(
            Round(self.surface.lonlat(centres[rows]), self.model.wcss(centres), at in run.swaps)
            for at, centres in enumerate(np.concatenate(run.trail))
        )
        unfinished = "k-means stopped at --max-iter while its centres were still moving."
        return replace(
            self._solution(run, order),
            explanation=Explanation(rounds, run.converged),
            notices=() if run.converged else (unfinished,),
        )

    def _run(self, units: int) -> Run:
        scenario = self.scenario
        random = scenario.init_file is None and scenario.init == "random"
        return self.model.fit(units, scenario.seed, scenario.starts, random)

    def _order(self, run: Run) -> Ints:
        return in_reading_order(self.surface.lonlat(run.centres[self.fixed :]))

    def _solution(self, run: Run, order: Ints) -> Solution:
        sites = Sites.at(self.surface.lonlat(run.centres[self.fixed :][order]))
        written = np.concatenate([self.model.fixed, self.surface.embed(sites.lonlat)])
        return Solution(sites, Optimality("wcss", self.model.wcss(written)))
