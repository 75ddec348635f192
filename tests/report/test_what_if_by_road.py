"""Opening and closing sites from travel that the page carries."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest

import siting
from siting.model.excerpt import TravelExcerpt
from siting.report.map.dots import dots_of
from siting.report.page.whatif import what_if_data
from tests.builders import haversine_m
from tests.report.browsing import as_shown, evaluated, shown
from tests.report.plans import page_of, scatter

DATA = Path(__file__).parents[2] / "data"
ACCIDENTS, PLACES = scatter(500).round(6), scatter(60, seed=1).round(6)
WEIGHT = np.arange(500) % 4


def frame(lonlat, prefix, **columns):
    ids = [f"{prefix}{row}" for row in range(len(lonlat))]
    return pandas.DataFrame({"id": ids, "lon": lonlat[:, 0], "lat": lonlat[:, 1], **columns})


@pytest.fixture(scope="module")
def minutes():
    """Some accidents tie between sites, some pairs have no way, and some accidents none at all."""
    random = np.random.default_rng(0)
    table = haversine_m(PLACES, ACCIDENTS) / 1500 * random.uniform(1, 1.3, (500, 60))
    table[:80] = (table[:80] * 4).round() / 4
    table[random.random(table.shape) < 0.1] = table[-5:] = np.inf
    return table


@pytest.fixture(scope="module")
def by_table(minutes):
    accident, site = np.nonzero(np.isfinite(minutes))
    pairs = {"site": [f"S{n}" for n in site], "accident": [f"A{n}" for n in accident]}
    matrix = pandas.DataFrame(pairs | {"minutes": minutes[accident, site]})
    crashes, places = frame(ACCIDENTS, "A", hurt=WEIGHT), frame(PLACES, "S")
    options = {"weight": "hurt", "radius": "6min", "units": 4, "tiles": "none"}
    plan = siting.plan(
        crashes, matrix=matrix, existing=places[:3], candidates=places[3:], **options
    )
    return plan.result, crashes, matrix


def open_place(page, name):
    page.get_by_label("A place to open").select_option(name)
    page.get_by_role("button", name="Open", exact=True).click()


def served_by_each(page):
    return page.evaluate("Siting.view.scene.sites.map((site) => site.figures.accidents)")


def test_by_road_the_figures_are_those_of_evaluate(open_page, tmp_path):
    crashes, roads = DATA / "accidents.geojson", DATA / "roads.osm.pbf"
    options = {"existing": DATA / "stations.geojson", "radius": "8min", "delay": "1min"}
    features = json.loads(crashes.read_text())["features"][::140]
    candidates = frame(np.array([each["geometry"]["coordinates"] for each in features]), "C")
    plan = siting.plan(crashes, roads=roads, units=2, candidates=candidates, **options).result
    page = open_page(page_of(plan))
    assert not page.locator(".movable").count()
    page.get_by_title("Aldmoor Central").press("Delete")
    page.locator(".site").last.press("Delete")
    x, y = page.evaluate(
        """() => { const { view } = Siting, box = view.map.getContainer().getBoundingClientRect();
            const at = view.map.latLngToContainerPoint(view.latLng(view.scene.spare[0]));
            return [box.x + at.x, box.y + at.y] }"""
    )
    page.mouse.click(x, y)
    page.get_by_text("Open this site").click()
    page.locator("[data-part=radius]").fill("6.55")
    again = evaluated(page, tmp_path, crashes, roads=roads)
    assert as_shown(plan) != shown(page) == as_shown(again)
    assert served_by_each(page) == again.service.per_site(len(again.sites)).tolist()
    assert page.evaluate("Siting.whatIf.shown.metrics.covered") == again.metrics.covered
    assert again.closed.names == ("Aldmoor Central",)
    page.locator("[data-part=radius]").fill("6.555")
    assert "steps of 0.01 min" in page.get_by_role("alert").inner_text()


def test_from_a_table_every_candidate_can_open(open_page, by_table, tmp_path):
    plan, crashes, matrix = by_table
    page = open_page(page_of(plan))
    assert set(plan.excerpt.spare.ids) | set(plan.sites.ids) == {f"S{n}" for n in range(60)}
    for _ in range(5):
        page.locator(".site").nth(1).press("Delete")
    for id in plan.excerpt.spare.ids[:2]:
        open_place(page, f"Site {id}")
    command = "Siting.whatIf.data.command = 'siting evaluate FILE --weight hurt --matrix FILE'"
    page.evaluate(command)  # in place of the tables in memory
    again = evaluated(page, tmp_path, crashes, matrix=matrix)
    assert shown(page) == as_shown(again)
    assert "unreachable" in shown(page)
    assert served_by_each(page) == again.service.per_site(len(again.sites)).tolist()


def test_accidents_that_an_edit_cuts_off_are_shown(open_page):
    """Else the mean, which is of the rest, would seem to gain from closing a site."""
    matrix = pandas.DataFrame({"site": ["S0", "S1"], "accident": ["A0", "A1"], "minutes": [2, 8]})
    plan = siting.evaluate(frame(ACCIDENTS[:2], "A"), frame(PLACES[:2], "S"), matrix=matrix)
    page = open_page(page_of(plan.result))
    assert "unreachable" not in shown(page)
    page.locator(".site").last.press("Delete")
    assert (shown(page)["mean"], shown(page)["unreachable"]) == ("2.0 min", "50.0%")


@pytest.mark.parametrize("most_pairs", [100_000, 6_000])
def test_a_cut_down_excerpt_is_right_or_says_that_it_cannot_tell(
    open_page, by_table, minutes, most_pairs
):
    plan = by_table[0]
    excerpt = plan.excerpt.within(most_pairs, len(plan.sites))
    assert len(excerpt.cost) <= most_pairs
    page = open_page(page_of(replace(plan, excerpt=excerpt)))
    column = np.array([int(id[1:]) for id in (plan.sites + excerpt.spare).ids])
    random = np.random.default_rng(0)
    chosen = [
        [*random.permutation(7)[closed:], *(7 + random.permutation(len(excerpt.spare))[:opened])]
        for closed in range(7)
        for opened in (0, 1, 6)
    ]
    found = page.evaluate(
        """(chosen) => chosen.map((places) => {
            const served = Siting.whatIf.travel.serve(places.map((place) => ({ place })));
            return served && [[...served.site], [...served.travel]] })""",
        [list(map(int, places)) for places in chosen],
    )
    for places, served in zip(chosen, found, strict=True):
        table = minutes[:, column[places]]
        if served is None:
            assert 7 - sum(place < 7 for place in places) >= excerpt.depth
            continue
        least, travel = table.min(axis=1), np.array(served[1])
        assert travel == pytest.approx(least, abs=0.005)
        for radius in 2.25, 4.01, 6:
            assert ((travel <= radius) == (least <= radius)).all()
        site = np.where(np.isfinite(least), table.argmin(axis=1), -1)
        untied = (table == least[:, None]).sum(axis=1) == 1
        assert (site == served[0])[untied | (excerpt.depth > 7)].all()
    assert (None in found) == (most_pairs < 100_000)

    if None in found:
        for _ in range(6):
            page.locator(".site").first.press("Delete")
        assert shown(page)["mean"] == "?"
        assert page.locator("[data-part=unknown]").is_visible()


def test_travel_is_carried_only_as_far_as_there_is_room(by_table):
    plan = by_table[0]
    dots = dots_of(plan.accidents)
    cut = what_if_data(plan, dots, 45_000)
    assert 0 < len(str(cut["excerpt"])) <= 45_000
    assert f"room for {len(cut['excerpt']['spare']['ids'])} of the 53 other" in cut["notes"][1]
    assert "no room" in what_if_data(plan, dots, 1_000)["notes"][0]


def test_no_travel_is_carried_where_it_would_leak_or_mislead(by_table):
    plan, crashes, matrix = by_table
    assert isinstance(plan.excerpt, TravelExcerpt)
    for options in {"public": True}, {"backup": 2}:
        sites = frame(PLACES, "S")[:4]
        other = siting.evaluate(crashes, sites, matrix=matrix, radius="6min", **options).result
        assert other.excerpt is None
        assert '"excerpt":null' in page_of(replace(other, excerpt=plan.excerpt))
    calibrated = replace(plan, scenario=replace(plan.scenario, calibration="fit"))
    data = what_if_data(calibrated, dots_of(plan.accidents), 10**6)
    assert (data["excerpt"], data["geometry"]) == (None, None)
    assert "calibrated" in data["notes"][0]
