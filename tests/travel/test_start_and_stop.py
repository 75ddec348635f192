"""The default road times: free flow, and the loss from starting and stopping."""

import json
from dataclasses import replace
from itertools import combinations
from math import sqrt

import numpy as np
import pandas as pd
import pytest

import siting
from siting.location.tuning import MedianTuning, Tuning
from siting.model.places import Sites
from siting.planning import least_travel
from tests.builders import problem_of, study_of
from tests.road_builders import accidents_at, degrees, osm_text, sites_at, travel_on, way

ROAD = way((0, 0), (9000, 0))  # a kilometre a minute
METRES = [0, 100, 400, 650, 2000, 6350]
MINUTES = [0, 2 * sqrt(0.1 * 0.65), 2 * sqrt(0.4 * 0.65), 1.3, 2.65, 7]


def frame(metres):
    return pd.DataFrame(degrees([(x, 0) for x in metres]), columns=["lon", "lat"])


@pytest.fixture
def road(tmp_path):
    (tmp_path / "road.osm").write_text(osm_text([ROAD]))
    return {"roads": tmp_path / "road.osm", "sites": frame([0])}


def test_times_follow_the_published_formula_and_none_gives_free_flow(road):
    def minutes(**options):
        return siting.evaluate(frame(METRES), **road, **options).result.service.travel

    assert minutes() == pytest.approx(MINUTES, abs=0.01)
    assert minutes(delay="90s") == pytest.approx(np.add(MINUTES, 1.5), abs=0.01)
    assert minutes(calibration="None") == pytest.approx(np.divide(METRES, 1000), abs=0.01)
    assert minutes(radius="5km") == pytest.approx(METRES, rel=0.005)


def test_an_accident_at_the_limit_is_within_it_in_every_query(tmp_path):
    travel = travel_on(tmp_path, ROAD, calibration=None, delay="1min")
    rng = np.random.default_rng(0)
    sites = sites_at(travel, [(x, 0) for x in (0, 300, 5000)])
    accidents = accidents_at(travel, [(x, 0) for x in rng.uniform(0, 1500, 30)])
    table = travel.table(sites, accidents)
    for cost in table.ravel()[::4]:
        for limit in cost, np.nextafter(cost, 0):
            pairs = travel.within(sites, accidents, limit)
            assert np.array_equal(pairs.toarray(), table * (table <= limit))
            assert (travel.count_within(sites, accidents, limit) == (table <= limit).sum(1)).all()
    anchor, gap = travel.gather(accidents[:3], accidents)
    assert (table[anchor] - table <= gap[:, None] + 1e-8).all()
    assert travel.road_map(sites, accidents).travel.min() > 1.3  # 50 m from a site, and the delay


@pytest.mark.parametrize("radius", [None, "5min"])
def test_the_headline_speaks_of_driving_until_there_is_a_delay(road, radius):
    def headline(**options):
        return siting.evaluate(frame(METRES), radius=radius, **options).summary.splitlines()[0]

    straight = {"sites": road["sites"], "speed": "40km/h"}
    for options in road, road | {"calibration": "none"}, straight:
        assert "driving" in headline(**options)
        assert headline(**options).endswith("Call handling, turnout and traffic come on top.")
        assert "driving" not in headline(**options, delay="1min")
    assert "driving" not in headline(sites=road["sites"], roads=road["roads"], delay="0s")


def test_a_folder_from_before_the_default_counts_as_free_flow(road, tmp_path):
    def saved(name, **options):
        return siting.evaluate(frame(METRES), **road, **options).save(tmp_path / name)

    earlier = saved("earlier", calibration="none")
    record = json.loads((earlier / "plan.json").read_text())
    del record["scenario"]["calibration"]
    (earlier / "plan.json").write_text(json.dumps(record))

    def means(*folders, **options):
        plans = siting.compare(folders, **options).record["plans"]
        return [plan["metrics"]["mean"] for plan in plans]

    free, today = saved("free", calibration="none"), saved("today")
    assert means(earlier, free) == pytest.approx([np.mean(METRES) / 1000] * 2, abs=0.01)
    with pytest.raises(siting.InputError, match="start and stop is left out for 'earlier'"):
        means(earlier, today)
    again = means(earlier, today, roads=road["roads"])
    assert again == pytest.approx([np.mean(MINUTES)] * 2, abs=0.01)


def test_san_franciscos_median_drive_is_within_a_tenth_of_the_recorded_one(shared):
    folder = shared / "responses" / "san-francisco"
    calls = pd.read_csv(folder / "calls.csv.bz2").dropna(subset="On Scene DtTm")
    calls = calls[(calls["Unit Type"] == "ENGINE") & (calls["Final Priority"] == 3)]
    left, came = (
        pd.to_datetime(calls[f"{step} DtTm"], format="%m/%d/%Y %I:%M:%S %p")
        for step in ("Response", "On Scene")
    )
    calls = calls.assign(came=came, drive_min=(came - left).dt.total_seconds() / 60)
    first = calls.sort_values("came").drop_duplicates("Call Number")
    places = first.Location.str.extract(r"\((?P<lat>.*), (?P<lon>.*)\)").astype(float)
    plan = siting.evaluate(places, sites=folder / "stations.csv", roads=folder / "streets.zip")
    assert first.drive_min.median() == pytest.approx(2.4, abs=0.02)
    assert plan.result.metrics.median == pytest.approx(2.4, rel=0.1)


@pytest.mark.parametrize("direction", ["to-accident", "to-site"])
@pytest.mark.parametrize("calibration", [None, "none"])
def test_stand_ins_never_travel_more_than_their_accidents(tmp_path, calibration, direction):
    lines = range(0, 1201, 400)
    rows = [way(*((x, y) for x in lines), oneway="yes" if y == 400 else None) for y in lines]
    columns = [way(*((x, y) for y in lines), maxspeed=str(30 + x // 40)) for x in lines]
    travel = travel_on(tmp_path, *rows, *columns, calibration=calibration, direction=direction)
    rng = np.random.default_rng(0)
    sites = sites_at(travel, [(0, 0), (400, 400), (130, 400), (800, 1010), (1250, 300)])
    accidents, weight = accidents_at(travel, rng.uniform(-50, 1250, (3000, 2))), rng.random(3000)
    found = travel.stand_ins(sites, accidents, weight)
    assert len(found.spots) < 600 and found.weight.sum() == pytest.approx(weight.sum())
    true, lower = travel.table(sites, accidents), travel.table(sites, found.spots) - found.slack
    for plan in (list(of) for size in (1, 2, 3) for of in combinations(range(5), size)):
        share = (found.weight @ lower[:, plan].min(1)) / (weight @ true[:, plan].min(1))
        assert 0.95 < share <= 1


def test_a_median_on_stand_ins_is_the_best_and_keeps_a_close_bound(tmp_path):
    lines, rng = range(0, 2001, 500), np.random.default_rng(1)
    streets = [[(x, y) for x in lines] for y in lines] + [[(x, y) for y in lines] for x in lines]
    travel = travel_on(tmp_path, *(way(*street) for street in streets), calibration=None)
    points, places = (degrees(rng.uniform(0, 2000, (count, 2))) for count in (4000, 9))
    existing = replace(Sites.at(places[:1]), existing=np.ones(1, bool))
    study = replace(study_of(points), existing=existing, candidates=Sites.at(places[1:]))
    problem = problem_of(study, travel, method="median", units=3)
    tuning = Tuning(median=MedianTuning(many_points=50, least_aggregation=2))
    found = least_travel.solve(replace(problem, tuning=tuning)).optimality
    table = travel.table(travel.locate_sites(Sites.at(places)), problem.spots)
    best = min(table[:, [0, *plan]].min(1).sum() for plan in combinations(range(1, 9), 3))
    assert found.value == pytest.approx(best)
    assert 0.98 * best < found.bound < best and not found.proven
