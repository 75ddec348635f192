"""Gaussian mixtures of the accidents, and the plans at their centres."""

from dataclasses import replace

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.explanation import ELLIPSE_SHARE, Ellipse, Explanation
from siting.planning.clustering.base import Clustering
from siting.planning.problem import Problem, Solution
from siting.solvers.clustering.mixture import Mixture
from siting.solvers.clustering.mixture_search import MAX_ROUNDS, MixtureSearch

OUTLINE_POINTS = 48


class Mixtures(Clustering):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        scenario = problem.scenario
        # Beside another method, the search options are that method's.
        own = scenario.chosen_method == "em"
        self._starts = scenario.starts if own else None
        self._random = own and scenario.init_file is None and scenario.init == "random"
        rounds = (scenario.max_iter if own else None) or MAX_ROUNDS
        self.search = MixtureSearch(self.kmeans.model, scenario.seed, rounds)
        self._found: dict[int, Mixture] = {}

    def fit(self, units: int) -> Solution:
        return self.plan_at(self._mixture(units).gaussians.centres)

    def clusters(self, plan: Solution) -> Ints:
        return self.search.cloud.likeliest(self._mixture(len(plan.sites)).gaussians)

    def bic(self, units: int) -> float:
        return self._mixture(units).bic(len(self.kmeans.model.xyz))

    def finish(self, units: int) -> Solution:
        return self.explained(self._mixture(units))

    def explained(self, mixture: Mixture) -> Solution:
        """The plan with its clusters and ellipses, in the order of its sites."""
        everyone = self.search.cloud_of(self.problem.spots, np.ones(len(self.problem.spots)))
        gaussians = mixture.gaussians.take(self.order_of(mixture.gaussians.centres))
        explanation = Explanation(
            converged=mixture.converged,
            clusters=everyone.likeliest(gaussians),
            ellipses=tuple(map(self._ellipse, *gaussians)),
            log_likelihood=mixture.log_likelihood,
            bic=mixture.bic(len(self.kmeans.model.xyz)),
        )
        unfinished = "EM stopped at --max-iter while its fit was still improving."
        notices = () if mixture.converged else (unfinished,)
        return replace(self.plan_at(gaussians.centres), explanation=explanation, notices=notices)

    def _mixture(self, units: int) -> Mixture:
        if units not in self._found:
            mixture = self.search.fit(units, self._starts, self._random)
            gaussians = mixture.gaussians.take(self.order_of(mixture.gaussians.centres))
            self._found[units] = mixture._replace(gaussians=gaussians)
        return self._found[units]

    def _ellipse(self, share: float, centre: Floats, covariance: Floats) -> Ellipse:
        variances, axes = np.linalg.eigh(covariance)  # rising, so the vertical comes first
        semi_axes = np.sqrt(-2 * np.log(1 - ELLIPSE_SHARE) * variances[1:])
        turn = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
        outline = centre + (np.column_stack([np.cos(turn), np.sin(turn)]) * semi_axes) @ axes.T[1:]
        shorter, longer = semi_axes.tolist()
        return Ellipse(self.surface.lonlat(outline), (longer, shorter), float(share))
