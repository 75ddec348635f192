"""Calibrated fleets, plans for part of the day, and comparing those from their folders."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import siting
from siting.model.calibration import AreaGrid
from siting.response.hypercube import Hypercube
from tests.calibrated_town import Town, lonlat
from tests.fleet.builders import fleet_of, simulator_of

NIGHT, DAY = "20:00-08:00", "08:00-20:00"


def saved(town, folder, hours=(NIGHT, NIGHT), **options):
    return [
        siting.evaluate(town.accidents, town.stations[first:], hours=own, **options).save(
            folder / str(first)
        )
        for first, own in enumerate(hours)
    ]


def at_night(town):
    return town.accidents[~town.accidents.time.between("08", "20")]


def test_a_calibration_given_to_compare_has_the_speeds_of_the_saved_hours(tmp_path):
    town = Town()
    folders = saved(town, tmp_path, weight="hurt", speed="30km/h", radius="6min")
    for more in {}, {"accidents": town.accidents, "weight": "hurt"}:
        compared = siting.compare(folders, calibration=town.calibration, **more)
        metrics = compared.result.standings[0].planning.metrics
        town.check(metrics, lonlat(town.stations), at_night(town))
        assert f"only for the accidents of {NIGHT}" in compared.summary


def test_a_workload_is_for_its_own_hours(tmp_path):
    town, plain = Town(), {"speed": "30km/h", "radius": "6min"}
    fleet = {"job": "30min", "calls_per_day": 20}
    folders = saved(town, tmp_path / "fleets", **plain, **fleet)
    again = siting.compare(folders, accidents=town.accidents)
    assert f"same 20 calls a day in the hours {NIGHT}" in again.summary
    with pytest.raises(siting.InputError, match="is not for hours="):
        siting.compare(folders, accidents=town.accidents, hours=DAY)

    added = siting.compare(saved(town, tmp_path, **plain), **fleet)
    assert "every day of the week has as many calls" in added.summary


def test_day_and_night_are_compared_on_the_hours_that_are_given(tmp_path):
    town = Town()
    folders = saved(town, tmp_path, (DAY, NIGHT), radius="3km")
    for more in {}, {"accidents": town.accidents}:
        with pytest.raises(siting.InputError, match="differ in `hours`"):
            siting.compare(folders, **more)
    compared = siting.compare(folders, accidents=town.accidents, hours=NIGHT)
    assert len(compared.result.first.accidents) == len(at_night(town))


def test_a_target_that_only_a_quick_area_brings_in_reach_is_met():
    town = Town(stations=2)
    quick = AreaGrid((1.0, 1.0), np.array([10]), np.array([50]), np.array([0.7]))
    calibration = replace(town.calibration, nearest=replace(town.curve, areas=(quick,)))
    options = town.options(calibration=calibration, job="20min", calls_per_day=10)
    moved = pd.DataFrame(lonlat(town.stations) + 0.001, columns=["lon", "lat"])
    known, new = (
        siting.evaluate(town.accidents, sites, **options | {"job": None, "calls_per_day": None})
        for sites in (town.stations, moved)
    )
    target = (known.metrics.covered + new.metrics.covered) / 2
    assert known.metrics.covered > target + 0.05
    plan = siting.plan(town.accidents, candidates=town.stations, cover=f"{target:.0%}", **options)
    assert plan.met and plan.result.units > 0
    assert plan.result.optimality.bound is not None  # none is given for a target out of reach


def test_one_more_vehicle_at_an_idle_site_is_not_ranked_as_a_second_try():
    metres = np.column_stack([np.full(50, 2000.0), np.full(50, 500.0)])
    town = Town(effects=False)
    simulator = simulator_of(metres, 1, 0.01, radius=6, calibration=town.calibration)
    cube, sites = Hypercube(simulator, 50), fleet_of([1, 0])
    steps = cube.steps(sites)
    missed = cube.fleet(steps, [True, True], sites.fleet).missed
    same, nearer = (cube.gain(missed, own, True) for own in steps)
    far, near = town.curve.chance(np.array([2000.0, 500.0]), 6)
    assert same == pytest.approx(0, abs=1e-3)
    assert nearer == pytest.approx(near - far, abs=0.01)
