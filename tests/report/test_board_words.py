"""A page and a summary say what is so, in words that a board can read."""

import re
from dataclasses import replace
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

import siting
from siting.model.result import KMeansNeed, Optimality, SweepRow
from siting.report.words.board import for_a_board
from siting.report.words.figures import MINUS, change, figure
from siting.report.words.summary import summary
from tests.measured import measured
from tests.report.plans import page_of

KM = 1 / 111.19508  # degrees along the equator
ROW = [(10 + km * KM, 0) for km in (0, 1, 2, 9)]
DATA = Path(__file__).parents[2] / "data"


def shown_text(html):
    """All but the folded part that is for whoever runs siting."""
    folded = "<summary>(To make this|What was asked|Each plan.{1,5}s own).*?</details>"
    hidden = rf"<(script|style).*?</\1>|{folded}"
    return unescape(re.sub(r"<[^>]*>", " ", re.sub(hidden, " ", html, flags=re.DOTALL)))


def unfit_words(html):
    """Flags, jargon, and "unit" on a page that was given another noun."""
    text = shown_text(html)
    found = re.findall(r".{0,40}(?:(?<!\w)--[a-z]|WCSS|(?<![-/])\b[Uu]nits?\b).{0,30}", text)
    if first := re.search(r"(?i).{0,40}held.out.{0,30}", text):
        found += [first[0]] * ("called held-out" not in first[0])
    return found


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("Left out: 2 (a.csv, line 3). See --keep-outliers.", "Left out: 2 (a.csv, line 3)."),
        ("Each counts once; to count all, add --id none. Fine.", "Each counts once. Fine."),
        ("They need more room (--capacity), or wards.", "They need more room, or wards."),
        ("outside --within", "outside the study area"),
        ("before --since 2020", "before 2020"),
        ("Leave out --units to find how many it needs.", ""),
        ("a--units and --odd are a user's", "a--units and --odd are a user's"),
    ],
)
def test_a_page_keeps_the_finding_and_drops_what_to_type(message, said):
    assert for_a_board(message) == said


def test_units_that_already_meet_the_target_are_the_headline():
    asked = {"radius": "3km", "cover": "70%", "noun": "wards"}
    today = measured(ROW, [], existing=ROW[:1], **asked)
    today = replace(
        today, optimality=Optimality("units", 0, 0, True), kmeans_need=KMeansNeed(1, False)
    )
    assert summary(today).startswith(
        "The 1 existing ward already meets the target of 70%: "
        "it reaches 75.0% of 4 accidents within 3 km.\n\n"
    )
    assert "k-means" not in summary(today) + shown_text(page_of(today))
    more = measured(ROW, ROW[3:], existing=ROW[:1], units=1, **asked)
    assert "of 70%. With 1 more, they reach all 4 accidents" in summary(more)
    assert "already" not in summary(
        measured(ROW, ROW[3:], ROW[:1], units=1, radius="3km", cover="80%")
    )


def test_full_units_are_not_out_of_reach():
    result = measured(ROW, ROW[:1], radius="3km", cover="100%", capacity=2)
    assert "reach it are full: 1 accident (id 3). It needs more room (--c" in summary(result)
    assert "Out of reach of this plan's units: 1 accident (id 4)." in summary(result)
    assert "larger radius" not in summary(result)
    assert "are full: 1 accident. It needs more room, or" in shown_text(page_of(result))


def test_no_radius_is_offered_for_an_accident_off_the_roads():
    road = geopandas.GeoDataFrame(geometry=[shapely.LineString([(10, 0), (10.1, 0)])], crs=4326)
    road = road.assign(name="Mill Lane", highway="primary")
    places = [(10 + 0.005 * step, 0) for step in range(20)] + [(10.05, 0.02)]
    accidents = pd.DataFrame(places, columns=["lon", "lat"])
    options = {"radius": "30min", "cover": "100%", "roads": road}
    plan = siting.plan(accidents, candidates=accidents[:1], **options)
    assert "Too far from any road: 1 accident (id 21). No radius helps." in plan.summary
    assert "larger radius" not in plan.summary + plan.record["shortfall"]["advice"]
    assert plan.record["missed"] == {"off the roads": 1}

    (where,) = plan.sites["where"]
    assert where.startswith("Mill Lane, ") and where in plan.summary
    assert plan.tables["Sites"]["Where"].tolist() == [where]
    assert where in siting.compare([plan, plan]).summary


@pytest.mark.parametrize(
    ("name", "unit", "most"), [("covered", "m", 1), ("mean", "min", 20), ("mean", "m", 9000)]
)
def test_a_shown_change_is_the_difference_of_the_shown_figures(name, unit, most):
    def number(text):
        digits, symbol = text.replace(MINUS, "-").replace("%", " %").split()
        return float(digits) * (1000 if symbol == "km" else 1)

    for values in np.random.default_rng(0).uniform(most / 9, most, (200, 2)):
        old, new = (SimpleNamespace(**{name: value}) for value in values)
        was, now = (number(figure(each, name, unit)) for each in (old, new))
        said = change(old, new, name, unit)
        if was != now:
            assert number(said) == pytest.approx(now - was)
        elif unit == "min" and abs(seconds := 60 * (values[1] - values[0])) >= 1:
            assert said.endswith(" s") and number(said) == pytest.approx(seconds, abs=0.05)
        else:
            assert said.startswith("under")


def test_each_figure_of_a_plan_with_a_holdout_says_which_accidents_it_is_of():
    result = measured(ROW, ROW[:1], held_out=ROW[2:], units=1, radius="3km", title="Our <plan>")
    html = page_of(replace(result, optimality=Optimality("covered", 0.75)))
    assert "<h1>Our &lt;plan&gt;</h1>" in html
    assert "reaches 50.0% of 2 accidents kept back as a test" in html
    assert "On the other 4, the planning accidents, the plan reaches 75.0% within 3\xa0km." in html
    assert "<caption>On the 4 planning accidents" in html


def test_the_default_run_says_what_it_is_and_which_rule_chose_the_number():
    plan = siting.plan(DATA / "accidents.geojson", noun="ambulance", max_units=8)
    html = page_of(plan.result)
    assert "a first look, by k-means: each ambulance stands" in plan.summary
    assert "a first look, by k-means" in html.partition("</header>")[0]
    assert f">Elbow rule: {len(plan.sites)}</text>" in html
    assert unfit_words(html) == []


def test_travel_under_a_capacity_is_not_called_that_to_the_nearest_unit():
    result = measured(ROW, ROW[:2], capacity=2, units=2)
    tried = [SweepRow(result.sites.take(slice(count)), 1, result.metrics) for count in (1, 2)]
    html = page_of(replace(result, sweep=tuple(tried)))
    assert "Distance to the serving unit" in html and "to the nearest unit" not in html
