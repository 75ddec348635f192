import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import siting
from siting.analysis import scenarios as compare_scenarios
from siting.geometry.surfaces import Sphere
from siting.model.places import Sites
from siting.model.quantities import Quantity
from siting.travel.straight import StraightLine
from tests.builders import haversine_m
from tests.measured import measured

DATA = Path(__file__).parents[2] / "data"
RANDOM = np.random.default_rng(3)
POINTS, WEIGHTS = RANDOM.normal([-2, 53], 0.04, (200, 2)), RANDOM.integers(1, 9, 200)
ONE, TWO = np.array([[-2.0, 53.0]]), np.array([[-2.0, 52.97], [-2.0, 53.03]])
AT_60 = {"speed": "60km/h", "travel": StraightLine(Sphere(), Quantity(1000, "m/min", "60km/h"))}


def plan(sites, points=POINTS, weights=WEIGHTS, **options):
    return siting.Plan(measured(points, sites, weights=weights, units=len(sites), **options))


def share(sites, radius_m, points=POINTS, weights=WEIGHTS, units=1):
    reached = (haversine_m(sites, points) <= radius_m).sum(axis=1) >= units
    return pytest.approx(np.average(reached, weights=weights))


def covers(comparison):
    return [each["metrics"]["covered"] for each in comparison.record["plans"]]


def test_a_moved_unit_is_not_a_new_one_and_the_page_leads_with_its_limit_and_estimates(tmp_path):
    today = plan(TWO, radius="3min", capacity=150, **AT_60)
    gone = replace(Sites.at(ONE), ids=("9",), names=("Old",))
    moved = siting.Plan(replace(today.result, closed=gone, moves=((0, 1),)))
    comparison = siting.compare([today, moved])
    assert [comparison.record["plans"][1][f"{kind}_units"] for kind in ("new", "moved")] == [1, 1]
    page = (comparison.save(tmp_path / "both") / "report.html").read_text(encoding="utf-8")
    assert "1 moved + 1 new" in page
    top = page.partition("</header>")[0]
    assert "at most 150 accidents" in top
    assert "straight-line estimates" in top


def test_folders_compare_as_the_plans_do_without_their_inputs(tmp_path):
    options = {
        "radius": "3km",
        "groups": POINTS[:, 0].round(1).astype(str),
        "held_out": POINTS[:50],
    }
    plans = [plan(ONE, name="one", **options), plan(TWO, name="two", **options)]
    comparison = siting.compare([each.save(tmp_path / str(n)) for n, each in enumerate(plans)])
    assert comparison.record["plans"] == siting.compare(plans).record["plans"]
    assert covers(comparison) == [share(ONE, 3000), share(TWO, 3000)]
    two = comparison.record["plans"][1]
    assert two["holdout"]["metrics"]["covered"] == share(TWO, 3000, POINTS[:50], None)
    assert (two["name"], two["new_units"], two["existing_units"]) == ("two", 2, 0)
    assert "of 50 accidents kept back as a test" in comparison.summary.splitlines()[0]
    saved = comparison.save(tmp_path / "both")
    assert json.loads((saved / "comparison.json").read_text()) == comparison.record
    assert str(tmp_path) not in (saved / "report.html").read_text("utf-8")
    with pytest.raises(siting.InputError, match="holds a plan"):
        comparison.save(tmp_path / "0")


def test_plans_take_their_folders_names_and_never_share_one(tmp_path):
    folders = [plan(ONE).save(tmp_path / name) for name in ("today", "a/new", "b/new")]
    names = [each["name"] for each in siting.compare(folders).record["plans"]]
    assert names == ["today", "new (2)", "new (3)"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"radius": "5km"}, "differ in radius: 3km for 'a', 5km for 'b'"),
        ({"points": POINTS[1:], "weights": WEIGHTS[1:]}, "different accidents: 200 and 199"),
        ({"points": POINTS + 1e-4}, "different accidents: as many"),
        ({"weights": None}, "weight the accidents differently"),
        ({"held_out": POINTS[:5]}, "'b' holds accidents out and 'a' does not"),
        ({"radius": "3min", **AT_60}, "travel differently: the unit is metres for 'a'"),
        ({"backup": 2}, "differ in `backup`: none for 'a', 2 for 'b'"),
    ],
)
def test_an_unfair_comparison_is_refused_by_what_differs(other, message):
    plans = [plan(ONE, name="a", radius="3km"), plan(TWO, name="b", **{"radius": "3km"} | other)]
    with pytest.raises(siting.InputError, match=message):
        siting.compare(plans)


def test_the_same_accidents_in_another_order_are_paired():
    plans = [plan(TWO, radius="3km"), plan(TWO, POINTS[::-1], WEIGHTS[::-1], radius="3000m")]
    assert siting.compare(plans).record["plans"][1]["change"]["mean"]["verdict"] == "same"


@pytest.mark.parametrize(
    ("second", "basis", "radius_m", "units"),
    [
        ({"radius": "5km"}, {"radius": "2km"}, 2000, 1),
        ({}, {}, 3000, 1),
        ({"radius": "3min", **AT_60}, {"radius": "2km", "distance": "haversine"}, 2000, 1),
        ({"radius": "3km"}, {"radius": "5min", "speed": "30km/h", "delay": "1min"}, 2000, 1),
        ({"radius": "3km", "backup": 2}, {"radius": "5km", "backup": 2}, 5000, 2),
        ({"radius": "3km", "backup": 2}, {"backup": 1}, 3000, 1),
    ],
)
def test_plans_are_measured_again_on_a_common_basis(second, basis, radius_m, units):
    comparison = siting.compare([plan(ONE, radius="3km"), plan(TWO, **second)], **basis)
    assert covers(comparison) == [share(sites, radius_m, units=units) for sites in (ONE, TWO)]
    assert "Note: " in comparison.summary


def test_a_new_radius_recounts_backup():
    plans = [plan(sites, radius="3km", backup=2) for sites in (ONE, TWO)]
    assert covers(siting.compare(plans, radius="6km")) == [0, share(TWO, 6000, units=2)]


def test_plans_of_different_accidents_are_measured_on_a_given_file(tmp_path):
    np.savetxt(
        tmp_path / "c.csv", np.c_[POINTS, WEIGHTS], "%.12f", ",", header="lon,lat,w", comments=""
    )
    plans = [plan(ONE, POINTS[:9], None), plan(TWO)]
    comparison = siting.compare(plans, accidents=tmp_path / "c.csv", weight="w", radius="3km")
    assert covers(comparison) == [share(ONE, 3000), share(TWO, 3000)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": "8min"}, "measured in distance"),
        ({"units": 3}, "no option 'units'"),
        ({"weight": "w"}, "`weight` needs `accidents`"),
        ({"direction": "to-site"}, "`direction` needs `roads`"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, message):
    with pytest.raises(siting.InputError, match=message):
        siting.compare([plan(ONE), plan(TWO)], **options)


@pytest.fixture
def scenarios(tmp_path):
    """Compare the scenarios in this text, over the example accidents."""
    for name in "accidents.geojson", "stations.geojson":
        shutil.copy(DATA / name, tmp_path)

    def compare(text, **options):
        (tmp_path / "s.toml").write_text('accidents = "accidents.geojson"\n' + text)
        return siting.compare(tmp_path / "s.toml", **options)

    return compare


def example(column=None):
    features = json.loads((DATA / "accidents.geojson").read_text())["features"]
    return np.array(
        [f["properties"][column] if column else f["geometry"]["coordinates"] for f in features]
    )


def test_the_example_file_is_measured_on_its_held_out_year(tmp_path, monkeypatch):
    made, travel_for = [], compare_scenarios.travel_for
    monkeypatch.setattr(
        compare_scenarios, "travel_for", lambda *of: made.append(1) or travel_for(*of)
    )
    comparison = siting.compare(DATA / "scenarios.toml")
    later = example("date") >= "2024"
    weights = np.array([{"Fatal": 10, "Serious": 5, "Slight": 1}[s] for s in example("severity")])
    for record, each in zip(comparison.record["plans"], comparison.plans, strict=True):
        expected = share(each.result.sites.lonlat, 6000, example()[later], weights[later])
        assert record["holdout"]["metrics"]["covered"] == expected
    assert [each["new_units"] for each in comparison.record["plans"]] == [0, 2, 4]
    assert len(made) == 1 and comparison.met

    plans = comparison.save(tmp_path / "c") / "plans"
    folders = [plans / name for name in ("Today", "Plus 2", "Plus 4")]
    assert siting.compare(folders).record["plans"] == comparison.record["plans"]


def test_a_scenario_with_settings_of_its_own_is_measured_on_the_shared_ones(scenarios):
    comparison = scenarios(
        'radius = "5km"\nmethod = "kmeans"\nweight = "casualties"\n'
        '[scenarios.today]\nsites = "stations.geojson"\n'
        '[scenarios.serious]\nunits = 3\nonly = "severity=Serious"\nweight = false\nradius = "9km"'
    )
    sites = [each.result.sites.lonlat for each in comparison.plans]
    assert covers(comparison) == [share(s, 5000, example(), example("casualties")) for s in sites]
    assert (
        "'serious' was planned with other settings, and is measured here like the rest. "
        "They are --only, --radius, --weight." in comparison.summary
    )


def test_scenarios_by_road_are_the_plans_that_separate_runs_make(scenarios):
    roads = DATA / "roads.osm.pbf"
    comparison = scenarios(
        f"roads = '{roads}'\nradius = '4min'\nunits = 1\nonly = 'severity=Fatal'\n"
        "[scenarios.near]\n[scenarios.far]\nradius = '15min'"
    )
    options = {"roads": roads, "units": 1, "only": "severity=Fatal", "radius": "15min"}
    alone = siting.plan(DATA / "accidents.geojson", **options)
    assert comparison.plans[1].record["sites"] == alone.record["sites"]
    assert comparison.plans[1].optimality == alone.optimality
    assert covers(comparison)[1] == pytest.approx((alone.assignments["minutes"] <= 4).mean())


def test_a_missed_target_is_passed_on(scenarios):
    text = (
        'radius = "1km"\nmethod = "kmeans"\nunits = 1\n[scenarios.a]\n[scenarios.b]\ncover = "99%"'
    )
    comparison = scenarios(text)
    assert not comparison.met
    assert "b does not meet its own target" in comparison.summary


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[scenarios.a]\nradius = "5km"\n[scenarios.b]\nradius = "8km"', "differ in radius"),
        ("[scenarios.a]\nholdout = 2024\n[scenarios.b]", "differ in holdout"),
        ("holdout = 2023\n[scenarios.a]\nholdout = 2024\n[scenarios.b]", "a holdout of its own"),
        (
            'existing = "stations.geojson"\n[scenarios.a]\n[scenarios.b]\nmethod = "ward"',
            "Scenario 'b': .*cannot honour `existing`.*existing = false",
        ),
    ],
)
def test_a_file_that_cannot_be_compared_is_refused_before_planning(
    scenarios, monkeypatch, text, message
):
    monkeypatch.delattr(compare_scenarios, "make_plan")
    with pytest.raises(siting.InputError, match=message):
        scenarios(text)


def test_plans_are_named_by_a_dict_and_found_by_their_pages(tmp_path):
    pages = {"A": plan(ONE).save(tmp_path / "a") / "report.html", "B": plan(TWO)}
    assert [each["name"] for each in siting.compare(pages).record["plans"]] == ["A", "B"]
    with pytest.raises(siting.InputError, match="plans or folders"):
        siting.compare([plan(ONE), 2])


def test_dropping_a_shared_setting_drops_those_that_need_it(tmp_path):
    (file := tmp_path / "s.toml").write_text(
        f"accidents = '{DATA / 'accidents.geojson'}'\nexisting = '{DATA / 'stations.geojson'}'\n"
        "existing_only = 'name=Dunholt'\nunits = 2\n"
        "[scenarios.More]\n[scenarios.Afresh]\nexisting = false\n"
    )
    assert siting.compare(file).record["plans"][1]["existing_units"] == 0


@pytest.fixture
def with_matrix(tmp_path):
    (tmp_path / "a.csv").write_text("id,lon,lat,kind\nx,-2,53,a\ny,-2.01,53,b\n")
    (tmp_path / "c.csv").write_text("id,lon,lat\nfar,-2,53.1\nnear,-2,53.01\n")
    (tmp_path / "m.csv").write_text("site,accident,minutes\nfar,x,9\nfar,y,9\nnear,x,1\nnear,y,3\n")
    top = 'accidents = "a.csv"\ncandidates = "c.csv"\nmatrix = "m.csv"\nunits = 1\n'

    def compared(text):
        (tmp_path / "s.toml").write_text(top + text)
        return siting.compare(tmp_path / "s.toml").record["plans"]

    return compared


def test_each_scenario_has_the_rows_of_the_matrix_for_its_own_sites(with_matrix):
    plans = with_matrix('[scenarios.Far]\ncandidates_only = "id=far"\n[scenarios.Any]')
    assert [each["metrics"]["mean"] for each in plans] == [9, 2]


def test_a_site_that_the_shared_matrix_leaves_out_is_not_taken_to_reach_nothing(with_matrix):
    own = '[scenarios.Any]\ncandidates_only = false\nonly = "kind=a"'
    with pytest.raises(siting.InputError, match=r"leave out sites of 'Any' \('near'\)"):
        with_matrix(f'candidates_only = "id=far"\n[scenarios.Far]\n{own}')
