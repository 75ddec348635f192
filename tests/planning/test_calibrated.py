"""Plans and figures under a fitted calibration."""

import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import siting
from siting.budget import Budget
from siting.inputs.study import read_study
from siting.location.question import MinTotal
from siting.location.solve import solve
from siting.location.tuning import CalibratedTuning, MedianTuning, Tuning
from siting.model.calibration import Calibration
from siting.model.scenario import Scenario
from siting.planning.problem import Problem
from siting.planning.travel_models import travel_for
from tests.builders import haversine_m, lognormal_curve
from tests.calibrated_town import RADIUS_MIN, Town, frame, least_total, lonlat
from tests.road_builders import degrees, osm_text, way


def best(town, cost, candidates, new, existing=4):
    """The least weighted mean of `cost` with the first stations and so many new units."""
    sites = np.concatenate([lonlat(town.stations)[:existing], candidates])
    weight = town.accidents[["hurt"]].to_numpy() / town.accidents.hurt.sum()
    is_new = np.arange(len(sites)) >= existing
    return least_total(cost(town.quantiles(sites, town.accidents)) * weight, (is_new, 0, new))


def most_cover(town, *question):
    return 1 - best(town, lambda quantiles: 1 - town.chance(quantiles), *question)


def late_problem(town, options):
    study = read_study(scenario := Scenario.of(town.accidents, options))
    travel = travel_for(scenario, study)
    spots, late = travel.locate_accidents(study.accidents), travel.by_lateness(RADIUS_MIN)
    return Problem(scenario, study, travel, spots, Budget(), study.candidates, costs=late)


def test_every_figure_is_that_of_the_mixture():
    town = Town(accidents=5000)  # enough for like accidents to be mixed as one
    options = town.options(existing=town.stations, units=2, by="ward", holdout="2024")
    plan = siting.plan(town.accidents, candidates=town.candidates, **options)
    result, insights, sites = plan.result, plan.result.insights, plan.result.sites.lonlat
    past, later = (part for _, part in town.accidents.groupby("date"))
    for figures, metrics, accidents in (
        (insights, result.metrics, past),
        (insights.holdout, insights.holdout.metrics, later),
    ):
        town.check(metrics, sites, accidents)
        town.check(figures.before, sites[:4], accidents)
        for group in figures.groups:
            town.check(group.metrics, sites, accidents[accidents.ward == group.name])
    assert len(result.sweep) > 3
    for row in result.sweep:
        town.check(row.metrics, np.concatenate([sites[:4], row.sites.lonlat]), past)
    first, second = insights.opening
    town.check(first, sites[[0, 1, 2, 3, first.site]], past)
    town.check(second, sites, past)
    assert first.covered >= insights.closing[first.site].covered
    for step in insights.closing:
        town.check(step, np.delete(sites, step.site, axis=0), past)
    own = town.served(sites, past)
    assert plan.assignments.minutes.to_numpy() == pytest.approx(town.median(own))
    assert plan.assignments.chance.to_numpy() == pytest.approx(town.chance(own), abs=1e-7)
    assert "can expect to reach" in plan.summary and "driving" not in plan.summary


def test_the_plan_on_generated_calls_equals_brute_force_on_the_true_model():
    town, rng = Town(1, accidents=6000, candidates=10, effects=False), np.random.default_rng(1)
    calls, stations = town.accidents, lonlat(town.stations)

    def median_min(sites):
        return 2 + 0.06 * np.sqrt(haversine_m(sites, lonlat(calls)).min(axis=1))

    calls["took"] = median_min(stations) * rng.lognormal(0, 0.3, len(calls))
    fit = siting.calibrate(calls, sites=town.stations, response="took:min")
    options = {"existing": town.stations, "candidates": town.candidates, "radius": "5min"}
    plan = siting.plan(calls, calibration=fit, units=2, **options).result

    def true_cover(new):
        return norm.cdf(np.log(5 / median_min(np.concatenate([stations, new]))) / 0.3).mean()

    most = max(true_cover(np.array(pair)) for pair in combinations(lonlat(town.candidates), 2))
    assert true_cover(plan.sites.lonlat[4:]) == pytest.approx(most, abs=1e-12)
    assert plan.metrics.covered == pytest.approx(most, abs=0.02)
    assert plan.optimality.proven


@pytest.mark.parametrize(
    ("seed", "existing", "effects"), [(0, 0, True), (1, 4, False), (2, 4, True)]
)
def test_plans_among_candidates_equal_an_integer_program(seed, existing, effects):
    town = Town(seed, effects=effects)
    places = lonlat(town.candidates)
    options = town.options(candidates=town.candidates, existing=town.stations if existing else None)

    def claim(**question):
        return siting.plan(town.accidents, **options, **question).result.optimality

    two, three = (most_cover(town, places, units, existing) for units in (2, 3))
    cover = claim(units=3)
    assert cover.bound == pytest.approx(three, abs=1e-6)
    assert cover.value == pytest.approx(three, abs=2e-4 if existing and effects else 1e-6)
    fewest = claim(cover=f"{50 * (two + three):.3f}%")
    assert (fewest.value, fewest.bound, fewest.proven) == (3, 3, True)
    total = best(town, town.mean, places, 3, existing) * town.accidents.hurt.sum()
    assert claim(units=3, method="median").bound == pytest.approx(total)
    medians = town.median(town.quantiles(places, town.accidents))
    if existing:
        today = town.median(town.served(lonlat(town.stations), town.accidents))
        medians = np.minimum(medians, today[:, None])
    worst = min(medians[:, pair].min(axis=1).max() for pair in combinations(range(20), 2))
    center = claim(units=2, method="center")
    assert (center.value, center.proven) == (pytest.approx(worst), True)


@pytest.mark.parametrize("aggregated", [False, True])
def test_the_bound_holds_when_rows_are_truncated_or_aggregated_as_on_large_inputs(aggregated):
    town = Town(5)
    problem = late_problem(town, town.options(candidates=town.candidates))
    tuning = Tuning(median=MedianTuning(few_pairs=200, few_points=40))
    budget = Budget(memory_bytes=20_000 if aggregated else 1e9)
    found = solve(MinTotal(6), problem.demand, problem.space, budget, None, tuning)
    least = (1 - most_cover(town, lonlat(town.candidates), 6, 0)) * town.accidents.hurt.sum()
    assert 0.5 * least < found.bound <= least + 1e-6 <= found.value + 2e-6 < 1.03 * least
    assert found.proven != aggregated


@pytest.mark.parametrize(
    ("limit", "stay", "in_all"),
    [
        ({"close": 3}, (5, 5), 5),
        ({"close": 2, "units": 1}, (6, 6), 7),
        ({"close": 8, "units": 2}, (0, 0), 2),
        ({"move": 2}, (6, 8), 8),
        ({"site_cost": "price", "budget": 7}, (8, 8), 20),
    ],
)
def test_closing_moving_and_budgets_equal_an_integer_program(limit, stay, in_all):
    town = Town(4, accidents=120, candidates=12, stations=8, effects=False)
    options = town.options(existing=town.stations, candidates=town.candidates, **limit)
    sites = np.concatenate([lonlat(town.stations), lonlat(town.candidates)])
    late = (1 - town.chance(town.quantiles(sites, town.accidents))) * town.accidents[
        ["hurt"]
    ].values
    price = np.append(np.zeros(8), town.candidates.price)
    rows = (price == 0, *stay), (np.ones(20), 0, in_all), (price, 0, limit.get("budget", np.inf))
    most = 1 - least_total(late, *rows) / town.accidents.hurt.sum()
    result = siting.plan(town.accidents, **options).result
    town.check(result.metrics, result.sites.lonlat, town.accidents)
    claim = result.optimality
    assert (claim.value, claim.bound, claim.proven) == (*[pytest.approx(most)] * 2, True)
    if "move" in limit:
        free = siting.plan(town.accidents, **options | {"candidates": None}).result
        assert most < free.optimality.value < free.optimality.bound and len(free.moves) == 2


def test_by_road_a_bound_allows_for_giving_up_an_island(tmp_path):
    roads = tmp_path / "roads.osm"
    roads.write_text(osm_text([way((0, y), (9000, y)) for y in (0, 3000)]))
    fit = Calibration("roads", lognormal_curve([0, 10], [1, 11], 0.1))
    town = [(0, 0)] * 3 + [(9000, 0)] * 3 + [(0, 3000)]
    options = {"roads": roads, "calibration": fit, "radius": "3min", "move": 1}
    options["existing"], options["candidates"] = (
        frame(degrees(places)) for places in ([(0, 0), (0, 3000)], [(9000, 0)])
    )
    assert siting.plan(frame(degrees(town)), **options).result.metrics.covered == pytest.approx(
        6 / 7
    )
    priced = frame(degrees([(0, 0), (9000, 0), (0, 3000)]), price=1)
    options |= {"existing": None, "move": None, "candidates": priced, "site_cost": "price"}
    assert siting.plan(frame(degrees(town)), budget=2, **options).result.optimality.bound >= 6 / 7


@pytest.mark.parametrize(
    ("existing", "most_points", "distance"), [(4, 1000, "haversine"), (0, 100, "projected")]
)
def test_no_two_places_on_a_fine_grid_beat_the_bound_for_sites_anywhere(
    existing, most_points, distance
):
    town = Town(3, accidents=200)
    grid = np.stack(np.meshgrid(np.linspace(10, 10.2, 30), np.linspace(50, 50.1, 24)), -1)
    places = np.concatenate([grid.reshape(-1, 2), lonlat(town.stations), lonlat(town.accidents)])
    chance = town.chance(town.quantiles(places, town.accidents))
    if existing:
        today = town.chance(town.quantiles(lonlat(town.stations), town.accidents))
        chance = np.maximum(chance, today.max(axis=1, keepdims=True))
    weight = town.accidents.hurt.to_numpy()
    least_late = min((weight @ (1 - np.maximum(chance, one[:, None]))).min() for one in chance.T)

    options = town.options(existing=town.stations if existing else None, distance=distance)
    problem = late_problem(town, options)
    tuning = Tuning(calibrated=CalibratedTuning(most_points, bound_pricing_pairs=1e6))
    found = solve(MinTotal(2), problem.demand, problem.space, Budget(), None, tuning)
    assert least_late - 0.03 * weight.sum() < found.bound <= min(least_late, found.value)
    alone = weight @ (1 - chance)
    assert found.marginal > 0 and found.bound + found.marginal <= alone.min()
    assert found.value <= least_late + (0 if existing else 0.005) * weight.sum()


@pytest.mark.parametrize("method", ["kmeans", "ward", "em", "median", "center", "cover"])
def test_every_method_meets_a_target_of_expected_cover_with_sites_anywhere(method):
    town = Town(accidents=40)
    result = siting.plan(town.accidents, **town.options(method=method, cover="35%")).result
    town.check(result.metrics, result.sites.lonlat, town.accidents)
    assert result.met and 0.35 <= result.metrics.covered < 0.55


def test_a_target_that_the_spread_rules_out_is_impossible_with_the_most_that_is_not():
    town = Town(accidents=30, effects=False)
    for places, options in (
        (town.accidents, {"method": "kmeans"}),
        (town.accidents, {}),
        (town.candidates, {"candidates": town.candidates, "cover": "99%"}),
    ):
        plan = siting.plan(town.accidents, **town.options(**options))
        chance = town.chance(town.served(lonlat(places), town.accidents))
        most = np.average(chance, weights=town.accidents.hurt)
        assert plan.result.shortfall.impossible and not plan.met
        assert plan.result.shortfall.highest_cover == pytest.approx(most)
        assert "impossible" in plan.summary and "Times vary" in plan.summary
    assert plan.result.metrics.covered == pytest.approx(most)


def test_the_hours_that_are_kept_have_their_own_speeds():
    town = Town()
    options = town.options(sites=town.stations, hours="22:00-06:00")
    night = town.accidents[~town.accidents.time.between("06", "22")]
    metrics = siting.evaluate(town.accidents, **options).result.metrics
    town.check(metrics, lonlat(town.stations), night)
    untimed = siting.evaluate(town.accidents.drop(columns="time"), **options | {"hours": None})
    assert "usual hour" in untimed.summary


def test_trips_longer_than_those_fitted_are_called_a_guess():
    town = Town(effects=False)
    metres = haversine_m(lonlat(town.stations), lonlat(town.accidents)).min(axis=1)
    for share, said in (0.8, True), (0.99, False):
        fit = replace(town.calibration, farthest=np.quantile(metres, share).item())
        plan = siting.evaluate(town.accidents, sites=town.stations, calibration=fit)
        assert ("For 20% of the accidents the trip is longer" in plan.summary) == said
        assert ("a guess" in plan.summary) == said


def test_by_road_the_fitted_speeds_and_road_options_apply(tmp_path):
    roads = tmp_path / "roads.osm"
    ways = way((0, 0), (2000, 0), highway="primary"), way((2000, 0), (4000, 0), maxspeed=None)
    roads.write_text(osm_text(ways))
    fit = Calibration(
        "roads",
        lognormal_curve([0, 10], [1, 11], 0.2),  # a minute on top of the drive
        road_speed_factors={"primary": 0.5},
        road_options={"road_speeds": "residential=120km/h"},
    )
    accidents = frame(degrees([(1000, 0), (4000, 0), (4000, 0)]))
    options = {"roads": roads, "calibration": fit, "radius": "3min"}
    given = siting.evaluate(accidents, sites=frame(degrees([(0, 0)])), **options)
    assert given.assignments.minutes.tolist() == pytest.approx([3, 6, 6], abs=0.02)
    plan = siting.plan(accidents, units=1, **options).result
    assert plan.optimality.proven and plan.optimality.among == "road sites"
    chances = norm.cdf(np.log(3 / np.array([3, 2, 2])) / 0.2)
    assert plan.metrics.covered >= chances.mean() - 0.01  # of a site where the two roads meet
    with pytest.raises(siting.InputError, match="fitted with"):
        siting.plan(accidents, units=1, road_speeds="residential=20km/h", **options)
    with pytest.raises(siting.InputError, match="fitted by road"):
        siting.plan(accidents, units=1, calibration=fit)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"speed": "40km/h"}, "`speed`"),
        ({"delay": "1min"}, "`delay`"),
        ({"radius": "3km"}, "in minutes"),
        ({"roads": "roads.osm"}, "fitted in straight lines"),
        ({"busy": "30%"}, "`busy`"),
        ({"backup": 2}, "`backup`"),
        ({"capacity": 20}, "`capacity`"),
        ({"each": True, "by": "ward", "cover": "50%"}, "each=True"),
        ({"move": 1, "existing": "stations.csv", "cover": "50%", "units": None}, "`move`"),
        ({"calibration": "nowhere"}, "cannot be read"),
        ({"calibration": 3}, "got int"),
    ],
)
def test_what_cannot_go_with_a_calibration_is_refused_by_name(options, named):
    town = Town()
    with pytest.raises(siting.InputError, match=named):
        siting.plan(town.accidents, **town.options(units=2) | options)


def test_folders_compare_after_their_calibration_is_gone(tmp_path):
    town, fit = Town(), tmp_path / "fit"
    fit.mkdir()
    (fit / "calibration.json").write_text(town.calibration.to_json())
    town.accidents.to_csv(tmp_path / "calls.csv", index=False)
    town.stations.to_csv(tmp_path / "stations.csv", index=False)
    (tmp_path / "both.toml").write_text(
        'accidents = "calls.csv"\nexisting = "stations.csv"\ncalibration = "fit"\nweight = "hurt"\n'
        'radius = "4min"\n[scenarios.today]\nunits = 0\n[scenarios.more]\nunits = 1\n'
    )
    made = siting.compare(tmp_path / "both.toml")
    folders = sorted((made.save(tmp_path / "out") / "plans").iterdir(), reverse=True)
    shutil.rmtree(fit)
    for options in {}, {"distance": "haversine"}, {"accidents": town.accidents, "weight": "hurt"}:
        compared = siting.compare(folders, radius=f"{RADIUS_MIN}min", **options)
        assert "can expect to reach" in compared.summary
        for standing in compared.result.standings:
            town.check(standing.planning.metrics, standing.entry.sites.lonlat, town.accidents)
            at_radius = standing.curve[compared.result.curve_travel == RADIUS_MIN]
            assert at_radius == pytest.approx(standing.planning.metrics.covered, abs=1e-5)

    options = town.options(sites=town.stations, radius="4min")
    other = replace(town.calibration, calls=9)
    same, refitted = (
        siting.evaluate(town.accidents, **options | {"calibration": fit})
        for fit in (town.calibration, other)
    )
    assert siting.compare([folders[0], same]).record["plans"][1]["change"]["covered"]["value"] == 0
    with pytest.raises(siting.InputError, match="measure travel differently"):
        siting.compare([folders[0], refitted])
    assert "of driving" in siting.compare([folders[0], refitted], speed="40km/h").summary
    assert pd.read_csv(folders[0] / "assignments.csv").chance.between(0, 1).all()


@pytest.mark.parametrize("existing", [False, True])
def test_center_anywhere_says_that_it_went_by_distance_and_its_bound_holds(existing):
    town = Town(3, accidents=60)
    grid = np.stack(np.meshgrid(np.linspace(10, 10.2, 24), np.linspace(50, 50.1, 18)), -1)
    places = np.concatenate([grid.reshape(-1, 2), lonlat(town.stations)])
    medians = town.median(town.quantiles(places, town.accidents))
    if existing:
        medians = np.minimum(medians, medians[:, -4:].min(axis=1, keepdims=True))
    least = min(np.minimum(medians, one[:, None]).max(axis=0).min() for one in medians.T)
    options = town.options(existing=town.stations if existing else None)
    plan = siting.plan(town.accidents, units=2, method="center", **options)
    assert plan.optimality.bound <= least and not plan.optimality.proven
    assert "chosen for the least worst distance" in plan.summary
