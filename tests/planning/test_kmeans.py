import numpy as np
import pytest

from siting import InputError
from siting.model.places import Sites
from siting.model.scenario import Scenario
from siting.planning.planner import make_plan
from tests.builders import haversine_m, study_of

SPREAD = np.random.default_rng(0).normal((-2.2, 53.5), 0.1, (600, 2))


def planned(study, **options):
    return make_plan(Scenario.of([], options), study)


@pytest.mark.parametrize("distance", ["haversine", "projected"])
def test_one_unit_between_accidents_either_side_of_the_180th_meridian(distance):
    result = planned(study_of([(179.9, 0), (-179.9, 0)]), units=1, distance=distance)
    assert np.abs(result.sites.lonlat[0]) == pytest.approx([180, 0], abs=1e-6)
    assert result.metrics.max == pytest.approx(11_120, rel=2e-3)


def test_accidents_round_the_pole_get_a_unit_on_it():
    result = planned(study_of([(0, 89), (120, 89), (-120, 89)]), units=1)
    assert result.sites.lonlat[0, 1] == 90


@pytest.mark.parametrize("copies", [1, 50])
def test_one_position(copies):
    result = planned(study_of([(10, 50)] * copies))
    assert result.sites.lonlat.tolist() == [[10, 50]]
    assert result.metrics.max == 0
    assert not result.choice.clear


def test_more_units_than_distinct_points_are_refused():
    study = study_of([(10, 50), (10, 50), (11, 50), (12, 50)], weight=[1, 1, 1, 0])
    with pytest.raises(InputError, match=r"--units 3 is too many.* is 2"):
        planned(study, units=3)


def test_units_gives_that_row_of_the_sweep():
    sweep = planned(study_of(SPREAD), max_units=8).sweep
    assert [row.units for row in sweep] == list(range(1, 9))
    for row in sweep[2::2]:
        alone = planned(study_of(SPREAD), units=row.units)
        assert np.array_equal(alone.sites.lonlat, row.sites.lonlat)


def test_radius_takes_the_smallest_number_that_meets_it():
    result = planned(study_of(SPREAD), method="kmeans", radius="12km", cover="99%")
    covers = [
        (haversine_m(row.sites.lonlat, SPREAD).min(axis=1) <= 12_000).mean()
        for row in planned(study_of(SPREAD), max_units=25).sweep
    ]
    assert result.met
    assert result.new_units == np.argmax(np.array(covers) >= 0.99) + 1


def test_a_radius_that_needs_too_many_units_points_to_cover():
    lonlat = np.random.default_rng(1).random((700, 2))
    result = planned(study_of(lonlat), method="kmeans", radius="10m")
    assert not result.met
    assert not result.shortfall.impossible
    assert "--method cover" in result.shortfall.advice


@pytest.mark.parametrize("top", [10, 20, 40])
def test_separate_towns_give_a_clear_elbow(top):
    towns = np.array([(0, 0), (1, 0), (0, 1), (1, 1), (2, 0.5)])
    lonlat = towns.repeat(60, axis=0) + np.random.default_rng(2).normal(0, 0.04, (300, 2))
    result = planned(study_of(lonlat), max_units=top)
    assert (result.new_units, result.choice.clear) == (5, True)


def test_existing_units_stay_and_the_new_one_goes_where_they_are_not():
    study = study_of([(0, 1), (0, 1.02), (3, 1), (3, 1.02)], existing=[(0.1, 1)])
    result = planned(study, units=1)
    assert result.sites.lonlat == pytest.approx(np.array([(0.1, 1), (3, 1.01)]))
    assert result.sites.existing.tolist() == [True, False]
    assert planned(study, method="kmeans", radius="400km").new_units == 0


def test_rounds_run_from_the_start_to_the_plan():
    start = Sites.at(SPREAD[:4])
    result = planned(study_of(SPREAD, init=start), init="start.csv")
    rounds = result.explanation.rounds
    assert rounds[0].lonlat == pytest.approx(start.lonlat)
    assert rounds[-1].lonlat == pytest.approx(result.sites.lonlat, abs=1e-7)
    assert (np.diff([step.wcss_m2 for step in rounds]) < 0).all()


def test_the_thread_count_changes_nothing(monkeypatch):
    study = study_of(np.random.default_rng(3).random((70_000, 2)))
    results = []
    for threads in "1", "5":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        results.append(planned(study, max_units=6))
    one, five = ([(row.value, row.sites.lonlat.tolist()) for row in r.sweep] for r in results)
    assert one == five
