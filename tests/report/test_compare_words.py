"""What a comparison says is true in the cases that could make it false."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import siting
from siting.model.measures import Service
from siting.model.result import Optimality
from siting.report.page.comparison import comparison_page
from tests.measured import measured

DEGREE_M = 111_195.08
SOUTH, MIDDLE, NORTH = (0, 10), (0, 10.1), (0, 10.2)
POINTS = [SOUTH] * 34 + [MIDDLE] * 38 + [NORTH] * 28


def plan(new, existing=(), cost=None, **options):
    result = measured(POINTS, new, existing, units=len(new), **options)
    sites = replace(result.sites, cost=cost and np.array(cost, float))
    return replace(result, sites=sites, optimality=Optimality("total", 1))


def compared(**plans):
    return siting.compare({name: siting.Plan(result) for name, result in plans.items()})


def test_equal_cover_does_not_hide_that_some_are_farther():
    said = compared(A=plan([SOUTH], radius="50km"), B=plan([MIDDLE], radius="50km")).summary
    assert said.startswith("Both plans reach 100% of 100 accidents within 50 km.")
    assert "nearer to 66 of the accidents and farther from 34" in said
    assert "no accident differs" not in said.lower()


def test_a_plan_is_not_worse_in_the_mean_for_serving_those_that_another_leaves_out():
    whole = plan([SOUTH])
    out = np.arange(100) >= 72
    service = Service(np.where(out, -1, 0), np.where(out, np.inf, whole.service.travel))
    comparison = compared(Part=replace(whole, service=service), Whole=whole)
    change = comparison.record["plans"][1]["change"]
    assert (change["mean"]["verdict"], change["nearer"]["accidents"]) == ("same", 28)
    assert "Whole does best: it serves 100% of 100 accidents, against 72.0%" in comparison.summary
    assert (
        comparison.tables["On 100 accidents"]
        .filter(like="Mean distance, change")
        .isna()
        .all(axis=None)
    )


def test_any_plan_says_what_it_closes_and_where_its_units_move(tmp_path):
    today = plan([], [SOUTH, MIDDLE, NORTH], names=["Mill", "Dock", "Farm"])
    cut = plan([(0, 10.3)], [MIDDLE], names=["Dock", "Farm (moved to Barn)"])
    cut = replace(cut, closed=today.sites.take([0, 2]), moves=((1, 1),), study=today.study)
    cut = replace(cut, study=replace(cut.study, existing=today.sites))
    folders = {"Cut": siting.Plan(cut).save(tmp_path), "Today": siting.Plan(today)}
    for comparison in compared(Cut=cut, Today=today), siting.compare(folders):
        assert re.search(r"Cut: Moves Farm to Barn \(\d+ km .+\). Closes Mill.", comparison.summary)
        assert "Today: Keeps the existing units as they are." in comparison.summary
        assert comparison.tables["Site changes"]["Change"].tolist() == ["Moves", "Closes"]
        assert comparison.record["plans"][0]["moves"][0]["to"] == [0, 10.3]


@pytest.mark.parametrize(
    ("second", "headline"),
    [
        (([MIDDLE], [5]), "Of 2 plans with 1 unit each, A does best: it reaches 38.0%"),
        (([SOUTH, NORTH], [3, 4]), "Of 2 plans that cost 7 each, B does best: it reaches 62.0%"),
        (([SOUTH, NORTH], [3, 5]), "The 2 plans reach between 38.0% (A, 1 unit) and 62.0% (B, 2"),
    ],
)
def test_a_best_plan_is_named_only_among_equals(second, headline):
    sites, cost = second
    sites = [SOUTH] if len(sites) == 1 else sites
    plans = {"A": plan([MIDDLE], cost=[7], radius="1km"), "B": plan(sites, cost=cost, radius="1km")}
    comparison = compared(**plans)
    assert comparison.summary.startswith(headline)
    assert comparison.tables["On 100 accidents"]["Cost"].tolist() == [7, sum(cost)]


def test_every_plan_is_set_against_every_other():
    sites = {"S": [SOUTH], "M": [MIDDLE], "N": [(0, 10.19)]}
    comparison = compared(**{name: plan(at, radius="1km") for name, at in sites.items()})
    south, middle, north = comparison.record["plans"]
    assert [each["uncovered"] for each in (south, middle, north)] == [66, 62, 100]
    for one, other in (south, middle), (middle, south), (north, middle):
        swapped = compared(
            **{p["name"]: plan(sites[p["name"]], radius="1km") for p in (other, one)}
        )
        direct = swapped.record["plans"][1]["change"]
        for figure, values in one["against"][other["name"]].items():
            assert values == pytest.approx(direct[figure])
    lost = north["against"]["M"]["no_longer_covered"]
    assert (lost["accidents"], lost["mean_change"]) == (38, pytest.approx(0.09 * DEGREE_M))
    assert len(comparison.tables["Who gains and who loses"]) == 6
    assert "every plan misses 28." in comparison_page(comparison.result).html


def test_given_sites_are_not_said_to_be_chosen_for_the_accidents():
    given = {
        name: measured(POINTS, [at], held_out=POINTS[:9], units=1)
        for name, at in (("S", SOUTH), ("N", NORTH))
    }
    html = comparison_page(compared(**given).result).html
    assert "On 100 planning accidents" in html and "were chosen" not in html


def test_a_backup_unit_covers_accidents_that_are_no_nearer():
    def evaluated(*sites):
        accidents, sites = (pd.DataFrame(at, columns=["lon", "lat"]) for at in (POINTS, sites))
        return siting.evaluate(accidents, sites, radius="1km", backup=2)

    plans = {"one": evaluated(SOUTH, NORTH), "two": evaluated(SOUTH, NORTH, (0, 9.995))}
    comparison = siting.compare(plans)
    gained = comparison.record["plans"][1]["change"]["newly_covered"]
    assert (gained["accidents"], gained["mean_change"]) == (34, 0)
    assert "farther on average" not in comparison_page(comparison.result).html
