"""Least mean travel, at candidates or anywhere."""

from siting.planning.median import anywhere, listed
from siting.planning.problem import Problem, Solution


def solve(problem: Problem) -> Solution:
    return (anywhere if problem.candidates is None else listed).solve(problem)
