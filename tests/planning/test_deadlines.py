"""Questions under limits when time is short or units are many. No test here is timed."""

import time

import numpy as np
import pandas as pd
import pytest

import siting
from siting.budget import Budget
from siting.location.constrained import finish, local_search
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.state import Assigned
from siting.location.tuning import ConstrainedTuning, Tuning
from siting.model.places import Sites
from siting.model.scenario import Scenario
from siting.planning import too_many
from siting.planning.planner import make_plan
from siting.response import capacitated
from tests.builders import haversine_m, study_of

NO_TIME = {"time_limit": 0.01}
POOL_PAIRS = 20_000


def points(count, seed=0):
    rng = np.random.default_rng(seed)
    lon, lat = rng.random((2, count)).round(6) / 2
    return pd.DataFrame({"lon": 30 + lon, "lat": 10 + lat, "load": rng.integers(1, 4, count)})


def travel_m(plan, accidents):
    return haversine_m(plan.result.sites.lonlat, accidents[["lon", "lat"]].to_numpy())


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: (calls.append(1), real(*given))[1])
    return calls


@pytest.fixture
def racing_clock(monkeypatch):
    """Each look at the clock finds a minute gone."""
    ticks = iter(range(10**6, 10**12, 60))
    monkeypatch.setattr(time, "monotonic", lambda: float(next(ticks)))


@pytest.mark.parametrize(
    "options",
    [
        {"radius": "4km", "capacity": 10},
        {"radius": "4km", "capacity": 20, "load": "load"},
        {"radius": "4km", "capacity": 10, "units": 600},
        {"capacity": 10, "units": 210},
    ],
)
def test_out_of_time_a_capacity_plan_takes_few_steps(monkeypatch, racing_clock, options):
    accidents = points(2000)
    reassigned = calls_of(monkeypatch, Assigned, "_reassign")
    measured = calls_of(monkeypatch, capacitated, "assign_whole")
    plan = siting.plan(accidents, **options, **NO_TIME)
    assert len(reassigned) <= 12 and len(measured) <= 2

    site = plan.result.service.site
    assert plan.met and len(plan.result.sites) == options.get("units", len(plan.result.sites))
    load = accidents["load"] if "load" in options else None
    assert np.bincount(site, load).max() <= options["capacity"]
    if "radius" in options:
        assert travel_m(plan, accidents)[range(2000), site].max() <= 4000


@pytest.mark.parametrize("cover", [0.8, 1])
def test_out_of_time_backup_still_meets_its_target(monkeypatch, racing_clock, cover):
    accidents, rounds = points(2000), calls_of(monkeypatch, local_search, "greedy_units")
    plan = siting.plan(accidents, radius="2km", backup=2, cover=f"{cover:.0%}", **NO_TIME)
    twice = (travel_m(plan, accidents) <= 2000).sum(axis=1) >= 2
    assert cover <= twice.mean() <= cover + 0.02 and 0 < len(rounds) < 30


def test_out_of_time_many_units_close_in_few_steps(monkeypatch, racing_clock):
    reassigned = calls_of(monkeypatch, Assigned, "_reassign")
    plan = siting.plan(points(1000), existing=points(300, 1), close=250, method="median", **NO_TIME)
    assert len(plan.result.sites) == 50 and len(reassigned) < 25


@pytest.fixture
def crowded(monkeypatch):
    """A question as its solver holds it, and a plan of 120 units that each reach many accidents."""
    instances, around, lonlat = [], ModelInstance.around, points(700)[["lon", "lat"]].to_numpy()
    monkeypatch.setattr(
        ModelInstance, "around", lambda *given: (instances.append(given[0]), around(*given))[1]
    )
    tuning = Tuning(constrained=ConstrainedTuning(pool_pairs=POOL_PAIRS, most_work=3e7))
    scenario = Scenario.of([], {"radius": "20km", "capacity": 5, "units": 120})
    make_plan(scenario, study_of(lonlat), tuning=tuning)
    return instances[0], instances[0].plan_of(Sites.at(lonlat[:120]))


def test_places_near_crowded_units_do_not_swell_the_pool(crowded):
    instance, plan = crowded
    without = instance.model(np.concatenate([instance.places, instance.favoured, plan.places]))
    added = instance.around(plan)[0].pairs.nnz - without.pairs.nnz
    assert 0.8 * POOL_PAIRS <= added <= 1.2 * POOL_PAIRS


@pytest.mark.parametrize("seconds, steps", [(0, 0), (600, 1)])
def test_crowded_units_are_tidied_only_with_time_for_it(monkeypatch, crowded, seconds, steps):
    instance, plan = crowded
    instance.whole_budget = Budget(deadline=time.monotonic() + seconds)
    polished = calls_of(monkeypatch, finish, "polish")
    outcome = finish.finished(instance, plan, Budget())
    measured_again = calls_of(monkeypatch, finish, "measured")
    finish.with_margins(instance, outcome)
    assert len(polished) == len(measured_again) == steps


def test_a_tiny_radius_still_gives_every_accident_its_units(racing_clock):
    accidents = points(500)
    plan = siting.plan(accidents, radius="5m", backup=2, **NO_TIME)
    assert ((travel_m(plan, accidents) <= 5).sum(axis=1) == 2).all()


@pytest.mark.parametrize(
    "options, needed",
    [
        ({"radius": "1m"}, 100),
        ({"radius": "1m", "cover": "75%"}, 75),
        ({"radius": "1m", "backup": 2}, 200),
        ({"radius": "1m", "existing": points(10, 1)}, 90),
        ({"radius": "90km", "capacity": 1}, 100),
        ({"radius": "90km", "capacity": 3, "load": "load"}, -(-points(100)["load"].sum() // 3)),
    ],
)
def test_a_target_beyond_the_most_units_is_refused(monkeypatch, options, needed):
    monkeypatch.setattr(too_many, "MOST_UNITS", 50)
    with pytest.raises(siting.InputError, match=f"at least {needed} new units"):
        siting.plan(points(100), **options)


@pytest.mark.parametrize("options", [{"radius": "3km"}, {"radius": "1km", "cover": "80%"}])
def test_no_target_that_a_plan_meets_is_refused(monkeypatch, options):
    units = len(siting.plan(points(150), **options).result.sites)
    monkeypatch.setattr(too_many, "MOST_UNITS", units)
    assert siting.plan(points(150), **options).met


def test_evaluate_agrees_with_a_hurried_plan(racing_clock):
    accidents, limits = points(1500), {"radius": "4km", "capacity": 25, "load": "load"}
    plan = siting.plan(accidents, **limits, units=100, **NO_TIME)
    again = siting.evaluate(accidents, plan.sites[["geometry"]], **limits)
    assert np.array_equal(again.result.service.site, plan.result.service.site)
