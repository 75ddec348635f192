import numpy as np
import pytest

from siting import InputError
from siting.model.scenario import Scenario
from siting.planning.methods import kmeans_could_answer, method_for


@pytest.mark.parametrize(
    ("options", "method", "target"),
    [
        ({}, "kmeans", None),
        ({"units": 10}, "kmeans", None),
        ({"radius": "8km"}, "cover", 1),
        ({"radius": "8km", "cover": "90%"}, "cover", 0.9),
        ({"units": 10, "radius": "5km"}, "cover", None),
        ({"method": "KMeans", "radius": "5km"}, "kmeans", 1),
        ({"candidates": "c.csv"}, "median", None),
        ({"roads": "r.osm", "units": 3}, "median", None),
        ({"sites": "s.csv", "radius": "5km"}, "given", None),
    ],
)
def test_the_question_follows_from_the_options(options, method, target):
    scenario = Scenario.of("a.csv", options)
    method_for(scenario)
    assert (scenario.chosen_method, scenario.target) == (method, target)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 8}, "--radius needs a number and its unit"),
        ({"radius": "-1km"}, "--radius needs a number and its unit"),
        ({"radius": "1,500m"}, "--radius needs a number and its unit"),
        ({"radius": "0km"}, "--radius must be above 0"),
        ({"radius": "8min"}, "--speed"),
        ({"radius": "8km", "delay": "90s"}, "--delay needs --radius in minutes"),
        ({"radius": "1min", "speed": "50km/h", "delay": "90s"}, "leaves no time"),
        ({"radius": "8km", "cover": "101%"}, "over 100%"),
        ({"cover": "90%"}, "--cover needs --radius"),
        ({"units": 2.5}, "--units needs a whole number"),
        ({"units": 0}, "--units 0 needs --existing"),
        ({"unit": 3}, "Did you mean 'units'"),
        ({"method": "medain"}, "Did you mean 'median'"),
        ({"method": "cover"}, "needs --radius"),
        ({"method": "kmeans", "candidates": "c.csv"}, "cannot honour --candidates"),
        ({"radius": "8km", "starts": 3}, "cannot honour --starts"),
        ({"time_limit": 5}, "cannot honour --time-limit"),
        ({"units": 3, "choose_k": "bic"}, "cannot go together"),
        ({"matrix": "m.csv"}, "--matrix needs --candidates"),
        ({"radius": "4m", "roads": "r.osm"}, "For minutes, write 4min"),
        ({"weight": np.ones(3)}, "--weight takes a column's name"),
        ({"direction": "to-site"}, "--direction needs --roads"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        method_for(Scenario.of("a.csv", options))


@pytest.mark.parametrize(
    ("typed", "value", "unit"),
    [("1.1 KM", 1100, "m"), ("5 miles", 8046.72, "m"), ("90s", 1.5, "min"), (".5h", 30, "min")],
)
def test_radius_spellings(typed, value, unit):
    radius = Scenario.of("a.csv", {"radius": typed}).radius
    assert (radius.value, radius.unit) == (value, unit)


@pytest.mark.parametrize(
    ("options", "plain"),
    [
        ({"units": 3, "candidates": "c.csv", "existing": "e.csv", "time_limit": 5}, True),
        ({"method": "median"}, False),
        ({"calibration": "fit"}, False),
        ({"future": True, "cover": "90%"}, False),
        ({"job": "45min"}, False),
        ({"backup": 2}, False),
    ],
)
def test_only_plain_cover_is_set_against_kmeans(options, plain):
    assert kmeans_could_answer(Scenario.of("a.csv", {"radius": "8min", **options})) == plain
