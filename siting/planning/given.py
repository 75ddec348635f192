"""The "method" that takes someone else's sites as they are."""

from siting.model.result import Optimality
from siting.planning.problem import Problem, Solution


def solve(problem: Problem) -> Solution:
    assert problem.study.sites is not None
    return Solution(problem.study.sites, Optimality("none", 0))
