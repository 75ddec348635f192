"""From a scenario and its files to a measured plan."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import threadpool_limits

from siting.model.errors import InputError
from siting.model.places import Sites
from siting.model.result import Geometry, KMeansNeed, Result, Shortfall
from siting.model.scenario import Scenario
from siting.model.study import Study
from siting.model.travel import Travel
from siting.planning.insights import gather_insights
from siting.planning.measure import summarise
from siting.planning.methods import method_for
from siting.planning.problem import Problem, Solution
from siting.planning.service import capacities, meets_limits, serve_within_limits
from siting.solvers.effort import Effort
from siting.travel.straight import StraightLine
from siting.travel.surfaces import Plane, Sphere

if TYPE_CHECKING:
    from siting.travel.roads.travel import RoadTravel


# Threaded BLAS adds in an order that depends on the thread count, and a last bit can change a plan.
@threadpool_limits.wrap(limits=1, user_api="blas")
def make_plan(
    scenario: Scenario,
    study: Study,
    progress: Callable[[str], None] = lambda status: None,
    travel: Travel | None = None,
) -> Result:
    """`travel`, if given, is what `travel_for` made for the same accidents and travel options."""
    method = method_for(scenario)
    if study.init is not None and scenario.units not in (None, len(study.init)):
        raise InputError(f"--init holds {len(study.init)} centres, so leave --units out.")
    travel = travel or travel_for(scenario, study)
    spots = travel.locate_accidents(study.accidents)
    problem = Problem(scenario, study, travel, spots, Effort(scenario.seed, None, progress))
    roads = _roads(problem)
    notices = study.notices + (roads.check_on_network(spots) if roads else ())

    progress("Planning")
    if method.clusters:
        problem = _straightened(problem)
    else:
        problem, about_sites = _with_candidates(problem)
        notices += about_sites
    solution = method.solve(_timed(problem, scenario.time_limit))

    progress("Measuring")
    if problem.real:
        problem, solution = problem.real, _settled(problem, solution)
    sites, closed, moves = _lined_up(problem, solution)
    service = serve_within_limits(scenario, travel, sites, study.accidents, spots)
    metrics = summarise(service.travel, problem.weight, travel.unit, problem.radius, service.credit)
    met = meets_limits(scenario, study.accidents, service)
    straight = isinstance(travel, StraightLine) and travel
    return Result(
        scenario=scenario,
        study=study,
        sites=sites,
        service=service,
        metrics=metrics,
        met=met,
        travel=travel.description,
        geometry=Geometry(straight.surface.crs, straight.per_m, straight.delay_min)
        if straight
        else None,
        choice=solution.choice,
        optimality=solution.optimality if study.sites is None else None,
        sweep=solution.sweep,
        shortfall=None if met else solution.shortfall or Shortfall(impossible=False),
        kmeans_need=_kmeans_need(problem, solution, metrics.covered) if met else None,
        road_map=roads.road_map(travel.locate_sites(sites), spots) if roads else None,
        closed=closed,
        moves=moves,
        insights=gather_insights(problem, sites, service),
        explanation=solution.explanation,
        notices=notices + solution.notices,
    )


def travel_for(scenario: Scenario, study: Study) -> Travel:
    delay_min = scenario.delay.value if scenario.delay else 0.0
    if study.roads is not None:
        from siting.travel.roads.travel import RoadTravel

        return RoadTravel(study.roads, scenario)
    if study.matrix is not None:
        from siting.travel.table import TableTravel

        for name, quantity in ("radius", scenario.radius), ("delay", scenario.delay):
            if quantity and quantity.unit != study.matrix.unit:
                kind = "distances" if study.matrix.unit == "m" else "times"
                raise InputError(f"--matrix holds {kind}, so --{name} {quantity} cannot apply.")
        return TableTravel(study.matrix, delay_min)
    if scenario.distance == "projected":
        plane = Plane.fitting(study.accidents.lonlat, study.crs)
        return StraightLine(plane, scenario.speed, delay_min)
    return StraightLine(Sphere(), scenario.speed, delay_min)


def _roads(problem: Problem) -> "RoadTravel | None":
    return None if problem.study.roads is None else problem.travel  # type: ignore[return-value]


def _with_candidates(problem: Problem) -> tuple[Problem, tuple[str, ...]]:
    study = problem.study
    notices: tuple[str, ...] = ()
    if study.candidates is not None:
        candidates, among = study.candidates, "candidates"
    elif (roads := _roads(problem)) and study.sites is None:
        (candidates, notices), among = roads.road_sites(problem.spots, study.area), "road sites"
    else:
        return problem, notices
    if (problem.scenario.units or 0) > len(candidates) and not problem.scenario.busy:
        raise InputError(
            f"--units {problem.scenario.units} is more than the {len(candidates):,} {among}."
        )
    return replace(problem, candidates=candidates, among=among), notices


def _straightened(problem: Problem) -> Problem:
    """The problem as a clustering method sees it, with the way back to real sites."""
    roads, area = _roads(problem), problem.study.area

    def settle(sites: Sites) -> Sites:
        if area is not None:
            from siting.planning.area import pull_inside

            sites = replace(sites, lonlat=pull_inside(area, sites.lonlat))
        return roads.move_to_road(sites, area) if roads else sites

    if roads:
        travel = StraightLine(Sphere())
        spots = travel.locate_accidents(problem.study.accidents)
        return replace(problem, travel=travel, spots=spots, real=problem, settle=settle)
    return replace(problem, real=problem, settle=settle)


def _settled(straight: Problem, solution: Solution) -> Solution:
    """The plan with its centres moved to where sites may stand, and its WCSS from there."""
    sites = straight.settle(solution.sites)
    if np.array_equal(sites.lonlat, solution.sites.lonlat):
        return solution
    spots = straight.travel.locate_sites(straight.study.existing + sites)
    offsets = straight.spots - spots[straight.travel.nearest(spots, straight.spots)[0][:, 0]]
    wcss = float(((offsets**2).sum(axis=1) * straight.weight).sum())
    return replace(solution, sites=sites, optimality=replace(solution.optimality, value=wcss))


def _timed(problem: Problem, seconds: float | None) -> Problem:
    if seconds is None:
        return problem
    return replace(problem, effort=replace(problem.effort, deadline=time.monotonic() + seconds))


def _kmeans_need(problem: Problem, solution: Solution, covered: float | None) -> KMeansNeed | None:
    scenario = problem.scenario
    if (
        scenario.chosen_method != "cover"
        or scenario.matrix is not None
        or scenario.limited
        or not covered
    ):
        return None
    from siting.planning.clustering.kmeans_need import kmeans_need

    share = scenario.target if scenario.units is None and scenario.target else covered
    seconds = scenario.time_limit and max(0.5, 0.03 * scenario.time_limit)
    return kmeans_need(_timed(_straightened(problem), seconds), solution, share)


def _lined_up(
    problem: Problem, solution: Solution
) -> tuple[Sites, Sites, tuple[tuple[int, int], ...]]:
    """The plan's sites, the units that close or leave, and the moves between them."""
    existing = problem.study.existing
    every = _numbered(existing + solution.sites)
    if problem.scenario.capacity is not None:
        every = replace(every, capacity=capacities(problem.scenario, every))
    closed = every.take(list(solution.closed))
    sites = every.take(np.setdiff1d(np.arange(len(every)), solution.closed).astype(int))
    first_new = len(existing) - len(closed)
    moves = tuple((source, first_new + row) for source, row in solution.moves)
    names = list(sites.names)
    for source, row in moves:
        own = solution.sites.names[row - first_new]
        names[row] = f"{closed.names[source]} (moved{f' to {own}' if own else ''})"
    return replace(sites, names=tuple(names)), closed, moves


def _numbered(sites: Sites) -> Sites:
    """Give each site an id of its own and a name. Those that came with the site are kept."""
    ids, taken, seen = [], set(sites.ids), set()
    for number, own in enumerate(sites.ids, 1):
        label = own or str(number)
        while label in seen or (label != own and label in taken):
            label += "+"
        seen.add(label)
        ids.append(label)
    kinds = np.where(sites.existing, "Existing unit", "Unit")
    names = (name or f"{kind} {id}" for name, kind, id in zip(sites.names, kinds, ids, strict=True))
    return replace(sites, ids=tuple(ids), names=tuple(names))
