"""Refuse at once a target that provably takes more units than a plan may have."""

import numpy as np

from siting.model.arrays import Floats
from siting.model.errors import InputError
from siting.model.scenario import MOST_UNITS
from siting.planning.problem import Problem
from siting.response.service import loads

MOST_NEIGHBOURS = 200  # of a typical accident; counting more takes too long to be worth a try
ROUNDING = 1e-9


def refuse_too_many_units(problem: Problem) -> None:
    scenario, candidates = problem.scenario, problem.candidates
    asks_fewest = scenario.fixed_units is None and scenario.budget is None
    if scenario.chosen_method != "cover" or scenario.radius is None or not asks_fewest:
        return
    if candidates is not None and len(candidates) <= MOST_UNITS and not scenario.busy:
        return
    existing, target = len(problem.study.existing), scenario.target or 1.0
    for needed, limit, remedy in (
        (_by_capacity, f"--capacity {scenario.capacity or ''}".removesuffix(".0"), "capacity"),
        (_by_radius, f"--radius {scenario.radius}", "radius"),
    ):
        units = int(np.ceil(needed(problem, target) * (1 - ROUNDING))) - existing
        if units > MOST_UNITS:
            raise InputError(
                f"With {limit}, the target takes at least {units:,} new units, and the limit is "
                f"{MOST_UNITS:,}. Give a larger {remedy}, a lower --cover, or --units."
            )


def _by_capacity(problem: Problem, target: float) -> float:
    capacity = problem.scenario.capacity
    if not isinstance(capacity, float):
        return 0
    return _least_sum(loads(problem.study.accidents) / capacity, problem.weight, target)


def _by_radius(problem: Problem, target: float) -> float:
    """A solution of the set cover's dual: a point with n points within two radii counts 1/n.

    The points that one unit reaches are all within two radii of each other, so they count up to 1.
    """
    travel, scenario = problem.travel, problem.scenario
    if len(problem.spots) * scenario.backup <= MOST_UNITS:
        return 0
    assert problem.radius is not None
    if (disc := travel.disc(problem.radius)) is None or (radius_m := disc.chord_m) <= 0:
        return 0
    # A unit in each occupied cube reaches everything, so few cubes leave nothing to prove.
    cubes = np.floor(problem.spots * (np.sqrt(3) / radius_m)) @ np.sqrt([2, 3, 5])
    if len(np.unique(cubes)) * scenario.backup <= MOST_UNITS:
        return 0
    from scipy.spatial import KDTree

    spots, weight = problem.spots[problem.weight > 0], problem.weight[problem.weight > 0]
    tree, reach_m = KDTree(spots, balanced_tree=False), 2 * radius_m * (1 + ROUNDING)
    sample = spots[:: len(spots) // MOST_NEIGHBOURS + 1]
    if tree.query_ball_point(sample, reach_m, return_length=True).mean() > MOST_NEIGHBOURS:
        return 0
    neighbours = tree.query_ball_point(spots, reach_m, return_length=True)
    return scenario.backup * _least_sum(1 / neighbours, weight, target)


def _least_sum(units: Floats, weight: Floats, target: float) -> float:
    """The least sum of `units` over points that hold this share of the weight, parts allowed."""
    units, weight = units[weight > 0], weight[weight > 0]
    order = np.argsort(units / weight)
    held, taken = (np.append(0, of[order].cumsum()) for of in (weight, units))
    return float(np.interp(target * held[-1] * (1 - ROUNDING), held, taken))
