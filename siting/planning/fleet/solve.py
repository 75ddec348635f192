"""`plan --job`: the most calls in time for some vehicles, or the fewest vehicles for a target."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from siting.budget import Budget
from siting.location.fleet.layout import Layout
from siting.location.question import (
    PROOF_TOLERANCE,
    Constrained,
    ConstrainedSolution,
    CoverageConstraint,
    MaxCover,
    MinUnits,
    Objective,
    Solution,
)
from siting.location.solve import solve as optimise
from siting.model.deferred import Later
from siting.model.errors import InputError
from siting.model.nouns import counted
from siting.model.places import Sites
from siting.model.result import Choice, Optimality, Shortfall
from siting.model.scenario import MOST_VEHICLES_PLACED
from siting.planning.fleet.measure import cannot_keep_up
from siting.planning.fleet.placing import Placing
from siting.planning.problem import Problem, Proposal
from siting.response.metrics import meets

NEARLY = 0.98  # of what can be reached at all: the aim when the target cannot be met
START_TIME = 0.1  # of the time left
CLOSE_ENOUGH = 0.01  # the hypercube's error: layouts this near its best go on to be simulated
# Shares of the work for the fewest vehicles: to improve a likely fleet, then one that meets the
# target in simulation, and then each smaller one.
LIKELY_WORK, MEETING_WORK, SMALLER_WORK = 0.5, 0.3, 0.1
MOST_MEAN_BUSY = 0.9  # for a start
LEAST_GAIN = 1e-5  # more vehicles that add less of the weight will never meet a target


def solve(problem: Problem) -> Proposal:
    scenario = problem.scenario
    if scenario.fixed_units == 0 and not scenario.move:
        return Proposal(Sites.at(), Optimality("covered" if scenario.radius else "units", 0))
    placing = Placing(problem)
    if scenario.fixed_units is None:
        layout, optimality, shortfall = _fewest(placing)
    else:
        layout, optimality, shortfall = _most(placing, scenario.fixed_units)
    new, closed, moves = placing.changes(layout)
    few = layout.size <= placing.tuning.few_vehicles  # else the plan's own sites serve, sooner
    return Proposal(
        new,
        replace(optimality, among=problem.among),
        Choice("given" if scenario.fixed_units is not None else "radius"),
        shortfall=shortfall,
        fleet_sizes=Later(partial(placing.sizes, layout)) if few else (),
        closed=closed,
        moves=moves,
    )


def _most(placing: Placing, units: int) -> tuple[Layout, Optimality, Shortfall]:
    problem, today = placing.problem, len(placing.problem.study.existing)
    _check_size(size := today + units)
    if size < (least := placing.least_vehicles):
        raise cannot_keep_up(placing.simulator.workload, size, least, "Wherever they stand")
    layout, bound = _best(placing, _start(placing, size), placing.tuning.work), None
    if placing.exact:
        # No fleet beats one that is never busy, and in which those that move also stay.
        sites = min(units + min(problem.scenario.move or 0, today), problem.space.size)
        bound = _never_busy(placing, MaxCover(placing.reach, int(sites))).bound
    impossible = bound is not None and not meets(bound + PROOF_TOLERANCE, problem.scenario.target)
    advice = "It takes more vehicles (leave out --units to find how many)."
    return layout, Optimality("covered", 0, bound), Shortfall(impossible, bound, advice=advice)


def _fewest(placing: Placing) -> tuple[Layout, Optimality, Shortfall]:
    problem, search, work = placing.problem, placing.search, placing.tuning.work
    today, target = len(problem.study.existing), problem.scenario.target or 1.0
    if today and placing.meets(as_today := search.start(Sites.at())):
        return as_today, Optimality("units", 0, 0), Shortfall(False)
    if not (possible := meets(placing.most_covered, target)):
        target = NEARLY * placing.most_covered
    ideal = _never_busy(placing, MinUnits(placing.reach, target))
    needed = int(ideal.bound or 0) - (problem.scenario.move or 0) if placing.exact else 0
    _check_size(least := max(today + max(needed, 0), placing.least_vehicles, 1))

    def enough(layout: Layout, holds: Callable[[Layout], bool]) -> Layout:
        """The fewest that hold, by adding vehicles or taking them away. Adding may stop helping."""
        while layout.size > least and holds(layout) and holds(fewer := search.shrunk(layout, 1)):
            layout = fewer
        while layout.size < MOST_VEHICLES_PLACED and not holds(layout):
            larger = search.grown(layout, 1 + layout.size // 100)
            if layout.covered + LEAST_GAIN > larger.covered > placing.most_covered / 2:
                break
            layout = larger
        return layout

    def likely(layout: Layout) -> bool:
        return layout.covered >= target

    sites = ideal.sites.take(slice(max(MOST_VEHICLES_PLACED - today, 0)))
    layout = enough(placing.sized(sites, max(today + len(sites), least)), likely)
    layout = enough(_start(placing, layout.size, layout), likely)
    layout = enough(search.improved(layout, LIKELY_WORK * work), likely)
    if not possible:
        highest = placing.most_covered if placing.exact else None
        beyond = np.flatnonzero(placing.least_travel > placing.reach) if placing.exact else None
        advice = (
            "Even with a vehicle always free at every allowed site, too many calls are late: "
            f"about {1 - placing.most_covered:.1%}."
        )
        return layout, Optimality("units", 0), Shortfall(placing.exact, highest, beyond, advice)
    layout = _best(placing, enough(layout, placing.meets), MEETING_WORK * work)
    while layout.size > least and placing.meets(layout):
        if not placing.meets(
            fewer := _best(placing, search.shrunk(layout, 1), SMALLER_WORK * work)
        ):
            break
        layout = fewer
    layout = enough(layout, placing.meets)
    bound = least - today if placing.meets(layout) else None
    advice = f"The search stopped at {counted(layout.size, 'vehicle')}, when more hardly helped."
    return layout, Optimality("units", 0, bound), Shortfall(False, advice=advice)


def _for_a_start(problem: Problem) -> Budget:
    """Its own reports would be of a cover that no fleet has."""
    return problem.budget.part(START_TIME).saying("Finding a start")


def _never_busy(placing: Placing, question: MaxCover | MinUnits) -> Solution:
    problem = placing.problem
    budget = _for_a_start(problem).step(placing.tuning.bound_work)
    return optimise(question, problem.demand, problem.space, budget, None, problem.tuning)


def _start(placing: Placing, size: int, *others: Layout) -> Layout:
    """The best in simulation of the plans that MEXCLP (Daskin 1983) gives at several busy shares.

    Calls come when and where vehicles are busiest, so the share that suits is above the mean.
    """
    problem, search, tuning = placing.problem, placing.search, placing.tuning
    demand, today = search.demand.reweighted(search.cube.weight), len(search.existing)
    question = Constrained(
        Objective.COVER,
        (CoverageConstraint(placing.reach),),
        (size - today,),
        move=search.most_moved,
    )

    def mexclp(busy: float, work: float) -> Layout:
        brief = replace(problem.tuning, constrained=problem.tuning.constrained.brief(work))
        asked = replace(question, busy=busy), demand, problem.space
        found = optimise(*asked, _for_a_start(problem), None, brief)
        assert isinstance(found, ConstrainedSolution)
        return placing.sized(found.sites, size, found.stays)

    def trial(layout: Layout) -> float:
        return placing.trial(layout.vehicles)

    mean_busy = min(placing.load / size, MOST_MEAN_BUSY)
    shares = (mean_busy + busier * (1 - mean_busy) for busier in tuning.busier_starts)
    rough = {busy: mexclp(busy, tuning.rough_work) for busy in shares}
    suited = max(rough, key=lambda busy: trial(rough[busy]))
    small = size <= tuning.few_vehicles and problem.space.size <= tuning.few_places
    longer = [] if small else [mexclp(suited, tuning.start_work)]  # a rough one is then as good
    return max([*longer, rough[suited], *others], key=trial)


def _best(placing: Placing, start: Layout, work: float) -> Layout:
    """Improved on the hypercube; then simulation picks among those that it finds about as good."""
    search = placing.search
    best = search.improved(start, work)
    close = [
        Counter(dict(vehicles))
        for vehicles, covered in sorted(search.seen.items(), key=lambda seen: -seen[1])
        if sum(count for _, count in vehicles) == best.size
        and covered > best.covered - CLOSE_ENOUGH
    ][: placing.tuning.finalists * (not placing.problem.budget.expired)]
    return search.layout(max([best.vehicles, *close, start.vehicles], key=placing.trial))


def _check_size(vehicles: int) -> None:
    if vehicles > MOST_VEHICLES_PLACED:
        raise InputError(
            f"This takes a fleet of {vehicles:,} or more, and --job places at most "
            f"{MOST_VEHICLES_PLACED:,}. Plan a part of the area with --within, or use --busy."
        )
