"""The `em` method: a unit at the centre of each Gaussian of a mixture."""

from siting.planning.choose_units import choose_units
from siting.planning.clustering.k_rules import rule_for
from siting.planning.clustering.mixture_fits import Mixtures
from siting.planning.problem import Problem, Solution


def solve(problem: Problem) -> Solution:
    mixtures = Mixtures(problem)
    if (init := problem.study.init) is not None:
        return mixtures.explained(mixtures.search.from_centres(problem.travel.locate_sites(init)))
    rule = rule_for(problem, mixtures)
    return choose_units(problem, mixtures.fit, problem.most_clusters, mixtures.finish, rule)
