import json
import re
from dataclasses import replace

import numpy as np

import siting
from siting.model.result import Optimality
from siting.report.page.comparison import comparison_page
from tests.measured import measured

WEST, EAST = (-2.1234567, 53.4012345), (-1.9876543, 53.4567891)
POINTS = np.array([WEST] * 30 + [EAST] * 70)
AWKWARD = "</script><img src=x onerror=alert(1)> {{7*7}} {% `\\"


def page_of(made_public=(False, False, False), **options):
    site_sets = {"Today": [WEST], AWKWARD: [EAST], "Both": [WEST, EAST]}
    groups = ["West"] * 30 + ["East"] * 70
    plans = [
        siting.Plan(
            measured(POINTS, sites, groups=groups, name=name, units=1, radius="2km", public=p)
        )
        for (name, sites), p in zip(site_sets.items(), made_public, strict=True)
    ]
    return comparison_page(siting.compare(plans, **options).result).html


def test_the_page_shows_each_plan_and_switches_between_them(open_page):
    page = open_page(page_of())
    assert page.inner_text("h1") == (
        "The 3 plans reach between 30.0% (Today, 1 unit) and 100% (Both, 2 units) of 100 accidents "
        "within 2\N{NO-BREAK SPACE}km."
    )
    rows = page.locator("#figures tbody tr")
    assert rows.locator("th").all_inner_texts() == ["Today", AWKWARD, "Both"]
    assert rows.nth(1).locator("td").nth(1).inner_text().split() == ["70.0%", "+40.0", "points"]
    assert page.locator("#groups tbody th").first.inner_text() == "East"

    left, right = page.locator(".pane").all()
    assert (left.locator(".site").count(), right.locator(".site").count()) == (1, 2)
    page.locator("select[data-side='1']").focus()
    page.keyboard.press("ArrowUp")
    assert right.locator(".site").count() == 1
    assert "No longer covered" in right.locator(".legend").inner_text()
    page.get_by_label("Colour by change").uncheck()
    assert "Beyond 2 km" in right.locator(".legend").inner_text()

    page.evaluate("Siting.views[0].map.setView([53.5, -2], 9, {animate: false}); 0")
    assert page.evaluate("Siting.views[1].map.getZoom()") == 9
    page.get_by_label("Side by side").uncheck()
    assert not left.is_visible()


def test_the_comparison_says_which_units_open_and_which_are_given_up():
    today = measured(POINTS, [], existing=[WEST], names=["Old mill"], name="Today", units=0)
    afresh = measured(POINTS, [(WEST[0], WEST[1] + 0.09)], name="Afresh", units=1)
    afresh = replace(afresh, optimality=Optimality("total", 1))
    said = siting.compare([siting.Plan(today), siting.Plan(afresh)]).summary
    assert "Against Afresh, Today has as many units." in said
    assert "Afresh: Opens Unit 1 (53.49123, -2.12346). Does without Old mill." in said


def test_a_phone_gets_one_map_and_no_sideways_scrolling(open_page):
    page = open_page(page_of(), viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator(".pane:visible").count() == 1


def test_a_public_page_holds_cells_and_no_position(open_page):
    assert "53.4012345" in page_of()
    for html in page_of(made_public=(False, True, False)), page_of(public=True):
        data = re.search(r'id="comparison-data">(.*?)</script>', html)[1]
        assert json.loads(data)["map"]["dots"]["cellM"] >= 500
        assert not re.search(r"53\.40123|53\.45678|2\.12345|1\.98765", html)
    drawn = open_page(html).evaluate("[...Siting.views[0].dots.lat]")
    assert np.abs(np.subtract.outer(drawn, POINTS[:, 1])).min() > 1e-5


def test_a_notebook_shows_the_summary_and_the_whole_page(open_page):
    plans = {AWKWARD: [EAST], "West": [WEST]}
    plans = {name: siting.Plan(measured(POINTS, at, units=1)) for name, at in plans.items()}
    comparison = siting.compare(plans)
    page = open_page(f"{comparison._repr_html_()}<body data-ready>")
    assert page.inner_text("pre") == comparison.summary and "\xa0" not in comparison.summary
    report = page.frame_locator("iframe")
    report.locator("body[data-ready]").wait_for()
    assert report.locator("#figures tbody th").all_inner_texts() == [AWKWARD, "West"]
    assert report.locator(".site").count() == 2
