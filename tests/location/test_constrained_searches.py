"""The constrained model's searches and bounds for large inputs, against integer programs."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import eye_array, hstack, kron

from siting.location.constrained import pricing, swapping
from siting.location.tuning import ConstrainedTuning, MaxCoverTuning, Tuning
from siting.model.places import Groups
from siting.model.scenario import Scenario
from siting.planning.planner import make_plan
from tests.builders import haversine_m, study_of

# Small inputs then take the road of large ones, and no integer program mends a search.
AS_IF_LARGE = ConstrainedTuning(
    few_rows=0, pool_pairs=3000, most_work=2e8, cell_side=0.4, square_pairs=200_000,
    pricing_rounds=4, pdhg_rounds=4, chain_work_per_row=4e6, assigned_program_pairs=(0, 0),
)  # fmt: skip
TUNING = Tuning(constrained=AS_IF_LARGE, max_cover=MaxCoverTuning(work=5e7))
GRID = np.stack(np.meshgrid(*[np.linspace(-0.1, 0.1, 9)] * 2), axis=-1).reshape(-1, 2)


def planned(study, step, tuning=TUNING, **options):
    """Its value and bound. `step` must have been reported, so the search under test has run."""
    steps = []
    result = make_plan(Scenario.of([], options), study, progress=steps.append, tuning=tuning)
    assert any(step in said for said in steps)
    return result.optimality.value, result.optimality.bound


def assignment_program(cost, load, capacity, units, least_served, most_units, whole):
    """Variables are the units at each site, and then each accident's share for each site."""
    count, sites = cost.shape
    by_site = kron(np.ones((count, 1)), eye_array(sites))
    served = hstack([np.zeros((count, sites)), kron(eye_array(count), np.ones((1, sites)))])
    rules = [
        LinearConstraint(served, least_served, 1),
        LinearConstraint(hstack([-by_site, eye_array(cost.size)]), ub=0),
        LinearConstraint(
            hstack([-capacity * eye_array(sites), kron([load], eye_array(sites))]), ub=0
        ),
        LinearConstraint(np.arange(sites + cost.size) < sites, ub=units),
    ]
    upper = np.append(np.full(sites, most_units), (cost != 0) | bool(least_served))
    aim = np.append(np.zeros(sites), cost)
    options = {"mip_rel_gap": 0}
    return milp(
        aim, constraints=rules, bounds=Bounds(0, upper), integrality=whole, options=options
    ).fun


@pytest.mark.parametrize("seed", range(3))
def test_ejection_chains_reach_the_least_travel_with_whole_loads(seed):
    rng = np.random.default_rng(seed)
    lonlat, load = rng.normal(0, 0.05, (18, 2)).round(6), rng.integers(1, 30, 18) * 1.0
    weight, capacity = rng.integers(1, 4, 18) * 1.0, int(load.sum() / 4 / 0.88)
    study = study_of(lonlat, weight, candidates=lonlat)
    study = replace(study, accidents=replace(study.accidents, load=load))
    value, bound = planned(
        study, "whole loads", units=4, capacity=capacity, load="load", candidates="c.csv"
    )
    best = assignment_program(
        haversine_m(lonlat, lonlat) * weight[:, None], load, capacity, 4, 1, 1, 1
    )
    assert value == pytest.approx(best, rel=1e-6) and bound <= best * (1 + 1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_the_bound_from_cells_holds_for_parts_of_units_on_a_grid(seed):
    rng = np.random.default_rng(seed)
    lonlat, weight = (
        rng.normal(0, 0.05, (150, 2)).round(6),
        rng.integers(1, 2 + 3 * seed, 150) * 1.0,
    )
    study = study_of(lonlat, weight)
    value, bound = planned(study, "rough pass", radius="4km", capacity=25, units=5)
    cost = -weight[:, None] * (haversine_m(GRID, lonlat) <= 4000) / weight.sum()
    relaxed = -assignment_program(cost, np.ones(150), 25, 5, 0, 5, 0)
    assert relaxed <= bound + 1e-9 and bound < value + 0.1


@pytest.mark.parametrize(
    ("backup", "groups", "existing", "per_group"),
    [(2, 1, 0, 1), (1, 3, 0, 1), (1, 3, 2, 1), (1, 3, 2, 99)],
)
def test_shifts_swaps_and_plain_duals_bracket_the_fewest_units(backup, groups, existing, per_group):
    lonlat = np.random.default_rng(groups).normal(0, 0.05, (150, 2)).round(6)
    group = np.digitize(lonlat[:, 0], [-0.03, 0.05]) % groups
    study = grouped(study_of(lonlat, existing=lonlat[:existing]), group)
    limit = {"backup": 2} if groups == 1 else {"by": "district", "each": True}
    with (
        patch.object(pricing, "_as_plain_cover", wraps=pricing._as_plain_cover) as by_pdhg,
        patch.object(swapping, "Annealer", wraps=swapping.Annealer) as swaps,
    ):
        tuning = replace(TUNING, constrained=replace(AS_IF_LARGE, units_per_group=per_group))
        value, bound = planned(study, "Best", tuning, radius="3km", cover="80%", **limit)
    assert by_pdhg.called and swaps.called == (groups > 1 and per_group == 1)
    near, today = (haversine_m(sites, lonlat) <= 3000 for sites in (GRID, lonlat[:existing]))
    assert value - 2 <= bound <= value <= round(fewest(near, today, group, 0.8, backup, 1, 0.15))


@pytest.mark.parametrize("seed", range(3))
def test_the_bound_knows_that_small_groups_miss_whole_accidents(seed):
    """70% of six accidents is five of them, and not 4.2."""
    lonlat = np.random.default_rng(seed).normal(0, 0.05, (120, 2)).round(6)
    study = grouped(study_of(lonlat, candidates=lonlat), group := np.arange(120) // 6)
    near = haversine_m(lonlat, lonlat) <= 2000
    unprovable = ConstrainedTuning(counted_program_work=0, most_work=1e7)
    options = {"radius": "2km", "cover": "70%", "by": "district", "each": True}
    _, bound = planned(study, "Best", Tuning(constrained=unprovable), **options, candidates="c.csv")
    relaxed, best = (fewest(near, near[:, :0], group, 0.7, 1, whole) for whole in (0, 1))
    assert np.ceil(relaxed) < bound <= round(best)


def grouped(study, group):
    named = Groups("district", tuple(map(str, np.unique(group))), group)
    return replace(study, accidents=replace(study.accidents, groups=named))


def fewest(near, today, group, share, backup, whole, gap=0):
    """Variables are the units at each site, and then each accident's cover."""
    (count, sites), member = near.shape, group == np.unique(group)[:, None]
    wanted = share * member.sum(axis=1) - 1e-9
    rules = [
        LinearConstraint(np.hstack([near, -backup * np.eye(count)]), -today.sum(axis=1)),
        LinearConstraint(np.pad(1.0 * member, [(0, 0), (sites, 0)]), wanted),
    ]
    is_site = np.arange(sites + count) < sites
    limits, options = Bounds(0, np.where(is_site, backup, 1)), {"mip_rel_gap": gap}
    return milp(
        1.0 * is_site, constraints=rules, bounds=limits, integrality=whole, options=options
    ).fun
