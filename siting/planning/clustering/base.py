"""What the rules for the number of units need of a clustering method."""

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.places import Sites
from siting.model.result import Optimality
from siting.planning.clustering.kmeans import Fitter, in_reading_order
from siting.planning.problem import Problem, Solution
from siting.travel.straight import StraightLine


class Clustering:
    """Plans for any number of units. This one is k-means; other methods override both steps."""

    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.travel, StraightLine)
        self.problem, self.surface = problem, problem.travel.surface
        self.kmeans = Fitter(problem)

    def fit(self, units: int) -> Solution:
        return self.kmeans.fit(units)

    def clusters(self, plan: Solution) -> Ints:
        """The cluster of each accident that weighs something, as a row of the plan's sites."""
        travel = self.problem.travel
        sites = travel.locate_sites(self.problem.study.existing + plan.sites)
        return travel.nearest(sites, self.kmeans.model.xyz)[0][:, 0]

    def order_of(self, centres: Floats) -> Ints:
        """The centres' rows in the order of the plan's sites."""
        return in_reading_order(self.surface.lonlat(centres))

    def plan_at(self, centres: Floats) -> Solution:
        """The WCSS is to the nearest site as written, as for any other method."""
        sites = Sites.at(self.surface.lonlat(centres[self.order_of(centres)]))
        wcss = self.kmeans.model.wcss(np.ascontiguousarray(self.surface.embed(sites.lonlat)))
        return Solution(sites, Optimality("wcss", wcss))
