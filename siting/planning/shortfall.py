"""Why a target of cover is missed."""

import numpy as np

from siting.model.arrays import Ints
from siting.model.places import Sites
from siting.model.result import Shortfall
from siting.planning.problem import Problem
from siting.response.metrics import meets, share_of, share_within
from siting.travel.calibrated import CalibratedTravel

TIMES_VARY = (
    "Times vary from call to call, so some are late even from a site near by. "
    "Ask for a lower share (--cover), or a larger radius (--radius)."
)


def out_of_reach(problem: Problem) -> tuple[float, Ints]:
    """The cover with a unit at every allowed site, and the accidents that it leaves out."""
    if isinstance(problem.travel, CalibratedTravel):
        return _most_expected(problem, problem.travel), np.empty(0, np.intp)
    demand, row, radius = problem.demand.distinct, problem.demand.distinct_row, problem.radius
    assert radius is not None
    least = np.minimum(demand.existing_cost, problem.space.least_cost(demand))
    missed = np.flatnonzero((row >= 0) & (least[row] > radius))
    return share_within(least, demand.weight, radius), missed


def _most_expected(problem: Problem, travel: CalibratedTravel) -> float:
    assert problem.radius is not None
    late, candidates = travel.by_lateness(problem.radius), problem.candidates
    every = late.locate_sites(problem.study.existing + (candidates or Sites.at()))
    least = late.nearest(every, problem.spots)[1][:, 0]
    if candidates is None:
        least = np.minimum(least, late.least_cost(problem.spots))
    return share_of(1 - least.clip(max=1), problem.weight)


def beyond_any_plan(problem: Problem) -> Shortfall | None:
    """If the target is missed even so."""
    if problem.scenario.target is None:
        return None
    highest, missed = out_of_reach(problem)
    met = meets(highest, problem.scenario.target)
    calibrated = problem.scenario.calibrated
    return None if met else Shortfall(True, highest, missed, TIMES_VARY * calibrated, calibrated)


def left_uncovered(problem: Problem, sites: Sites) -> Shortfall | None:
    """For a plan with as many units as the target needs, or as can be of use."""
    assert problem.radius is not None
    travel = problem.serve(sites).travel
    if meets(share_within(travel, problem.weight, problem.radius), problem.scenario.target):
        return None
    missed = np.flatnonzero((travel > problem.radius) & (problem.weight > 0))
    advice = "Sites are written to about a centimetre, which this radius is too tight for."
    return beyond_any_plan(problem) or Shortfall(False, out_of_reach=missed, advice=advice)


def notices_if_fewer(sites: Sites, units: int) -> tuple[str, ...]:
    notice = f"Only {len(sites):,} of the {units:,} sites asked for have anywhere useful to stand."
    return (notice,) if len(sites) < units else ()
