"""Settle the number of units for any method that can plan a given number."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from siting.compiled import in_threads, thread_count
from siting.model.result import Choice, Shortfall, SweepRow
from siting.planning.measure import meets, share_within
from siting.planning.problem import Problem, Solution
from siting.solvers.elbow import find_elbow

MOST_UNITS_SCANNED = 500

Fit = Callable[[int], Solution]
# Given the plans for consecutive numbers of units: which of them to take, and why.
Rule = Callable[[Sequence[Solution]], tuple[int, Choice]]


def choose_units(
    problem: Problem, fit: Fit, most: int, finish: Fit | None = None, rule: Rule | None = None
) -> Solution:
    """The plan for `--units`, the smallest that meets the target, or the one a rule picks.

    `fit(k)` plans k new units, for k up to `most`, and for k = 0 beside existing units. It is
    called from several threads. `finish`, if given, is a thorough `fit` for the chosen number.
    """
    scenario = problem.scenario
    if scenario.units is not None:
        return (finish or fit)(scenario.units)
    least = 0 if len(problem.study.existing) else 1
    if scenario.target is not None and scenario.choose_k is None:
        chosen, tried = smallest_meeting(problem, fit, least, min(most, MOST_UNITS_SCANNED))
    else:
        tried = _sweep(problem, fit, range(least, min(most, scenario.max_units) + 1))
        index, choice = (rule or elbow_rule)(tried)
        chosen = replace(tried[index], choice=choice)
    if finish:
        finished = finish(len(chosen.sites))
        # A better objective can cover less, and the target comes first.
        if scenario.target is None or not _meets(problem, chosen) or _meets(problem, finished):
            chosen = replace(finished, choice=chosen.choice, shortfall=chosen.shortfall)
    shown = {len(plan.sites): plan for plan in [*tried[:: len(tried) // 60 + 1], chosen]}
    rows = in_threads(lambda units: _row(problem, shown[units]), sorted(shown))
    return replace(chosen, sweep=tuple(rows))


def elbow_rule(plans: Sequence[Solution]) -> tuple[int, Choice]:
    index, clear = find_elbow(np.array([plan.optimality.value for plan in plans]))
    return index, Choice("elbow", clear)


def smallest_meeting(
    problem: Problem, fit: Fit, least: int, most: int
) -> tuple[Solution, list[Solution]]:
    """Try each number in turn, since one more unit can cover less."""
    tried: list[Solution] = []
    for first in range(least, most + 1, thread_count()):
        for plan in _sweep(problem, fit, range(first, min(first + thread_count(), most + 1))):
            tried.append(plan)
            if _meets(problem, plan):
                return replace(plan, choice=Choice("radius")), tried
        if problem.effort.expired:
            break
    advice = (
        f"This method does not meet the target with up to {len(tried[-1].sites)} new units. "
        "--method cover finds the fewest that do."
    )
    missed = Shortfall(impossible=False, advice=advice)
    return replace(tried[-1], choice=Choice("radius"), shortfall=missed), tried


def _sweep(problem: Problem, fit: Fit, numbers: range) -> list[Solution]:
    def fit_aloud(units: int) -> Solution:
        problem.effort.progress(f"Trying {units} units")
        return fit(units)

    return in_threads(fit_aloud, numbers)


def _meets(problem: Problem, plan: Solution) -> bool:
    assert problem.radius is not None
    covered = share_within(problem.serve(plan.sites).travel, problem.weight, problem.radius)
    return meets(covered, problem.scenario.target)


def _row(problem: Problem, plan: Solution) -> SweepRow:
    return SweepRow(plan.sites, plan.optimality.value, problem.measure(plan.sites))
