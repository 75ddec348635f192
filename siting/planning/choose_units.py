"""Settle the number of units for any method that can plan a given number."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from siting.compiled import in_threads, thread_count
from siting.model.deferred import Later
from siting.model.errors import InputError
from siting.model.result import Choice, Shortfall, SweepRow
from siting.planning.elbow import find_elbow
from siting.planning.problem import MOST_UNITS_SCANNED, Problem, Proposal
from siting.response.metrics import meets, share_of

QUICK_SCAN_UNITS = 40
HOPELESS = 1.25  # times the radius: a plan that misses even this is far from the target
MOST_ROWS = 60

Fit = Callable[[int], Proposal]
Plans = Callable[[], Sequence[Proposal]]  # for consecutive numbers of units; made when asked for
Rule = Callable[[range, Plans], tuple[int, Choice]]  # the index of the number to take, and why


def choose_units(
    problem: Problem,
    fit: Fit,
    most: int,
    finish: Fit | None = None,
    rule: Rule | None = None,
    target: float | None = None,
) -> Proposal:
    """The plan for `--units`, the smallest that meets the target, or the one a rule picks.

    `fit(k)` plans k new units, for k up to `most`, and for k = 0 beside existing units. It is
    called from several threads. `finish`, if given, is a thorough `fit` for the chosen number.
    `target`, if given, takes the place of the scenario's.
    """
    scenario, existing = problem.scenario, len(problem.study.existing)
    if scenario.units is not None:
        if scenario.units > most:
            raise InputError(
                f"--units {scenario.units} is too many: the number of distinct places that could "
                f"use a new unit is {most:,}."
            )
        return (finish or fit)(scenario.units)
    least, target = 0 if existing else 1, scenario.target if target is None else target
    fit = cache(fit)
    if target is not None and scenario.choose_k is None:
        chosen, numbers = _for_target(problem, fit, least, min(most, MOST_UNITS_SCANNED), target)
    else:
        every = range(least, min(most, scenario.max_units) + 1)
        plans = partial(_sweep, problem, fit, every)
        index, choice = rule(every, plans) if rule else elbow_rule(plans(), existing)
        chosen, numbers = replace(fit(every[index]), choice=choice), list(every)
    if finish:
        finished = finish(len(chosen.sites))
        # A better objective can cover less, and the target comes first.
        if not target or _meets(problem, finished, target) or not _meets(problem, chosen, target):
            chosen = replace(finished, choice=chosen.choice, shortfall=chosen.shortfall)
        else:
            chosen = with_bound_of(finished, chosen, problem)

    def sweep() -> tuple[SweepRow, ...]:
        tried = in_threads(fit, numbers[:: len(numbers) // MOST_ROWS + 1])
        shown = {len(plan.sites): plan for plan in [*tried, chosen]}
        return tuple(in_threads(partial(_row, problem), map(shown.__getitem__, sorted(shown))))

    return replace(chosen, sweep=Later(sweep))


def with_bound_of(best: Proposal, plan: Proposal, problem: Problem) -> Proposal:
    """The best plan's bound holds for another of its size, unless that one reaches less."""
    if problem.measure(plan.sites).unreachable > problem.measure(best.sites).unreachable:
        return replace(plan, optimality=replace(plan.optimality, bound=None, proven=False))
    claim = replace(best.optimality, value=plan.optimality.value)
    return replace(plan, optimality=claim, notices=best.notices)


def elbow_rule(plans: Sequence[Proposal], existing: int = 0) -> tuple[int, Choice]:
    values = np.array([plan.optimality.value for plan in plans])
    index, clear = find_elbow(values, existing + len(plans[0].sites))
    return index, Choice("elbow", clear)


def smallest_meeting(
    problem: Problem, fit: Fit, numbers: range, share: float
) -> tuple[list[Proposal], bool]:
    """The plans tried, and whether the last covers `share`.

    Each number is tried in turn, since one more unit can cover less.
    """

    def attempt(units: int) -> tuple[Proposal, bool]:
        problem.budget.progress(f"Trying {units} units")
        plan = fit(units)
        return plan, _meets(problem, plan, share)

    tried: list[Proposal] = []
    batch = 2 * thread_count()
    for first in range(0, len(numbers), batch):
        for plan, met in in_threads(attempt, numbers[first : first + batch]):
            tried.append(plan)
            if met:
                return tried, True
        if problem.budget.expired:
            break
    return tried, False


def _for_target(
    problem: Problem, fit: Fit, least: int, most: int, share: float
) -> tuple[Proposal, list[int]]:
    """With the numbers of units that were tried."""
    quick = min(most, QUICK_SCAN_UNITS)
    tried, met = smallest_meeting(problem, fit, range(least, quick + 1), share)
    numbers = list(range(least, least + len(tried)))
    if not met and quick < most and not problem.budget.expired:
        if any(_meets(problem, fit(units), share, HOPELESS) for units in (quick, most)):
            tried, met = smallest_meeting(problem, fit, range(quick + 1, most + 1), share)
            numbers += range(quick + 1, quick + 1 + len(tried))
        else:
            tried, numbers = [fit(most)], [*numbers, most]
    advice = (
        f"This method misses the target with {len(tried[-1].sites)} new sites, the most that "
        "were tried. --method cover finds the fewest that meet it."
    )
    shortfall = None if met else Shortfall(impossible=False, advice=advice)
    return replace(tried[-1], choice=Choice("radius"), shortfall=shortfall), numbers


def _sweep(problem: Problem, fit: Fit, numbers: range) -> list[Proposal]:
    def fit_aloud(units: int) -> Proposal:
        problem.budget.progress(f"Trying {units} units")
        return fit(units)

    return in_threads(fit_aloud, numbers)


def _meets(problem: Problem, plan: Proposal, share: float, stretch: float = 1.0) -> bool:
    assert problem.radius is not None
    cover = problem.serve(plan.sites).cover(stretch * problem.radius)
    return meets(share_of(cover, problem.weight), share)


def _row(problem: Problem, plan: Proposal) -> SweepRow:
    return SweepRow(problem.settle(plan.sites), plan.optimality.value, problem.measure(plan.sites))
