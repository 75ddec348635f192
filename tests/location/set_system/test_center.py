from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import shapely

from siting.location.tuning import SetSystemTuning, Tuning
from siting.planning import cover, least_travel
from tests.builders import haversine_m, problem_of, study_of
from tests.location.set_system.cover_cases import KINDS, Case, either_way
from tests.location.set_system.naive import fewest_columns


def figures(case, travel):
    """What `center` makes least, in order: the weight unreached, then the worst travel."""
    reached = np.isfinite(travel)
    return case.weight[case.weight > 0][~reached].sum(), travel[reached].max(initial=0)


def best_figures(case, units):
    if case.places is not None:
        plans = combinations(range(len(case.places)), units)
        return min(figures(case, case.served(case.places.take(list(plan)))) for plan in plans)
    radii = np.unique(np.append(case.options, case.standing))
    low, high = 0, len(radii) - 1
    while low < high:
        radius = radii[middle := (low + high) // 2] + 1e-7
        enough = fewest_columns(case.options[case.standing > radius] <= radius) <= units
        low, high = (low, middle) if enough else (middle + 1, high)
    return 0, radii[low]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", KINDS)
@either_way
def test_agrees_with_brute_force(kind, seed, tuning):
    case, units = Case(kind, seed), 1 + seed // 2
    unreached, best = best_figures(case, units)
    rounding = {"anywhere": 0.02, "minutes": 0.02 / 500}.get(kind, 1e-6)

    plan = least_travel.solve(case.problem(tuning, method="center", units=units))

    stated = plan.optimality
    assert len(plan.sites) == units
    assert figures(case, case.served(plan.sites)) == (unreached, pytest.approx(stated.value))
    assert stated.bound - 1e-6 <= best <= stated.value + 1e-6
    assert stated.proven and stated.value - stated.bound <= rounding


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_a_radius_alone_gives_the_fewest_units_that_reach_all_they_can(kind, seed):
    case = Case(kind, seed)
    covers, served = case.options <= case.radius, case.standing <= case.radius
    reachable = covers.any(axis=1) | served

    plan = least_travel.solve(case.problem(method="center", radius=f"{case.radius}{case.unit}"))

    assert len(plan.sites) == fewest_columns(covers[reachable & ~served])
    assert ((case.served(plan.sites) <= case.radius) == reachable).all()
    assert (plan.shortfall is None) == reachable.all()
    assert plan.optimality.objective == "max" and plan.choice.rule == "radius"


def towns():
    corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    return np.repeat(corners, 10, axis=0) + np.random.default_rng(0).random((40, 2)) * 0.02


def test_the_elbow_finds_four_towns():
    plan = least_travel.solve(problem_of(study_of(towns()), method="center", max_units=8))
    assert len(plan.sites) == 4 and plan.optimality.proven
    assert [row.units for row in plan.sweep] == list(range(1, 9))


def test_a_partial_target_takes_the_fewest_units_at_which_center_meets_it():
    plan = least_travel.solve(
        problem_of(study_of(towns()), method="center", radius="5km", cover="90%")
    )
    assert len(plan.sites) == 4 and plan.shortfall is None


def test_spare_units_are_still_opened_at_distinct_candidates():
    candidates = [(0, 0.01), (0.5, 0.5), (0.6, 0.6), (0.7, 0.7)]
    study = study_of([(0, 0), (0, 0.02)], candidates=candidates)
    plan = least_travel.solve(problem_of(study, method="center", units=3))
    assert len(np.unique(plan.sites.lonlat, axis=0)) == 3 and plan.optimality.proven


def test_sites_stay_out_of_a_bay_and_the_bound_is_for_anywhere():
    shore = shapely.box(0, 0, 0.1, 0.1) - shapely.box(0.02, 0.02, 0.08, 0.2)
    ends = np.array([(0.01, 0.09), (0.09, 0.09)])
    plan = least_travel.solve(problem_of(study_of(ends, area=shore), method="center", units=1))
    assert shapely.intersects_xy(shore, *plan.sites.lonlat.T).all()
    assert plan.optimality.value == pytest.approx(haversine_m([(0.02, 0.09)], ends).max(), abs=1)
    assert plan.optimality.bound == pytest.approx(haversine_m(ends, ends).max() / 2, abs=0.02)
    assert not plan.optimality.proven


@pytest.mark.parametrize("seed", range(3))
def test_a_search_with_little_work_still_has_a_close_bound(seed):
    """Six towns far apart, each a ring of 2 km about its middle, so 2 km is the optimum."""
    random = np.random.default_rng(seed)
    turn = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    ring = np.degrees(2000 / 6_371_008.8) * np.column_stack([np.cos(turn), np.sin(turn)])
    inner = random.uniform(0, 1, (60, 1)) * ring
    towns = np.concatenate([np.vstack([ring, inner]) + np.array([at / 5, 0]) for at in range(6)])
    tuning = Tuning(set_system=SetSystemTuning(most_work=1e8, lp_patience=1))
    problem = replace(problem_of(study_of(towns), method="center", units=6), tuning=tuning)
    stated = least_travel.solve(problem).optimality
    assert 1900 < stated.bound <= 2000.01 and stated.value >= 1999.99


@pytest.mark.parametrize("listed", [False, True], ids=["anywhere", "candidates"])
@pytest.mark.parametrize(
    ("solve", "options"),
    [(cover.solve, {"radius": "2km"}), (least_travel.solve, {"method": "center", "units": 30})],
    ids=["cover", "center"],
)
def test_searching_beside_the_bound_does_not_depend_on_the_threads(
    solve, options, listed, monkeypatch
):
    lonlat = np.random.default_rng(0).random((1500, 2)) * 0.2
    study = study_of(lonlat, candidates=lonlat[::2] if listed else None)
    tuning, plans = Tuning(set_system=SetSystemTuning(most_work=2e8)), []
    for threads in "12":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        plans.append(solve(replace(problem_of(study, **options), tuning=tuning)))
    assert not plans[0].optimality.proven  # so every turn was taken
    assert plans[0].optimality == plans[1].optimality
    assert (plans[0].sites.lonlat == plans[1].sites.lonlat).all()
