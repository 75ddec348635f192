import re

import numpy as np
import pytest

from siting.model.scenario import Scenario
from siting.planning.planner import make_plan
from siting.report.page.sections import explain
from siting.report.page.sections.dendrogram import dendrogram_chart
from tests.builders import haversine_m, study_of
from tests.report.plans import page_of, scatter

ACCIDENTS = scatter(600)


def plan(lonlat=ACCIDENTS, existing=(), **options):
    scenario = Scenario.of(["accidents.csv"], {"tiles": "none", **options})
    return make_plan(scenario, study_of(lonlat, existing=existing))


def text_of(result):
    return " ".join(re.sub("<[^>]*>", " ", p.html) for p in explain.panels(result))


def on_the_map(page):
    scene = "Siting.view.scene"
    sites = page.evaluate(f"{scene}.sites.map((site) => [site.lon, site.lat])")
    return np.array(sites), page.evaluate(f"[...{scene}.site]")


@pytest.fixture(scope="module")
def run():
    return plan(units=9)


def test_the_slider_shows_each_real_round(run, open_page):
    page, rounds = open_page(page_of(run)), run.explanation.rounds
    sides = [haversine_m(each.lonlat, ACCIDENTS).argmin(axis=1) for each in rounds]
    swap = next(at for at, each in enumerate(rounds) if each.swapped)
    for at in 1, 0, swap, len(rounds) - 1:
        page.get_by_label("Round", exact=True).fill(str(at))
        sites, colours = on_the_map(page)
        story = page.locator("[data-part=story]").inner_text()
        assert sites == pytest.approx(rounds[at].lonlat, abs=1e-7)
        assert colours == sides[at].tolist()
        assert f"Round {at + 1} of {len(rounds)}" in story
        assert ("swap" in story) == (at == swap)
        shown = float(re.search(r": ([\d.]+)%", story)[1])
        assert shown == pytest.approx(100 * rounds[at].wcss_m2 / rounds[0].wcss_m2, abs=0.06)
        if at in (1, swap):
            assert f" {(sides[at] != sides[at - 1]).sum()} accidents" in story
    assert "No accident changes sides" in story
    assert (sides[-1] == sides[-2]).all()
    assert sites == pytest.approx(run.sites.lonlat, abs=2e-7)


def test_play_runs_pauses_ends_and_gives_the_plan_back(run, open_page):
    page, last = open_page(page_of(run)), len(run.explanation.rounds) - 1
    slider = page.get_by_label("Round", exact=True)
    page.clock.install(time=0)
    page.clock.pause_at(1)
    page.get_by_role("button", name="Watch it on the map").click()
    page.clock.run_for(1500)
    page.get_by_role("button", name="Pause").click()
    page.clock.run_for(5000)
    assert slider.input_value() == "1"
    assert page.locator("#what-if").is_hidden()

    slider.fill(str(last - 2))
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(5000)
    assert slider.input_value() == str(last)
    page.get_by_role("button", name="Play").click()
    assert slider.input_value() == "0"

    page.get_by_role("button", name="Show the plan").click()
    page.clock.run_for(5000)
    assert page.locator("#what-if").is_visible()
    assert on_the_map(page)[0] == pytest.approx(run.sites.lonlat)


def test_a_long_run_plays_fewer_rounds_but_keeps_its_ends_and_swaps(run, monkeypatch):
    monkeypatch.setattr(explain, "MOST_CENTRES", 45)
    rounds, (panel,) = run.explanation.rounds, explain.panels(run)
    numbers = {each["number"] for each in panel.data["rounds"]}
    assert {1, len(rounds), *(at + 1 for at, r in enumerate(rounds) if r.swapped)} <= numbers
    assert f"plays {len(numbers)} of the rounds" in panel.html


def test_the_dendrogram_is_cut_into_the_plans_clusters(open_page):
    result = plan(method="complete", cut="30km")
    page = open_page(page_of(result))
    crossing = """(paths) => {
        const cut = document.querySelector(".dendrogram .guide").getPointAtLength(0).y;
        const legs = paths.flatMap((path) => {
            const [, one, top, , other] = path.getAttribute("d").match(/[\\d.]+/g).map(Number);
            return [one, other].filter((foot) => top < cut && cut < foot);
        });
        return legs.length;
    }"""
    paths = page.locator(".dendrogram :is(.cut-off, .branch:not(.unit))")
    assert paths.count() == 23
    assert paths.evaluate_all(crossing) == result.new_units > 2
    page.get_by_role("button", name="Colour the map by cluster").click()
    assert on_the_map(page)[1] == result.explanation.clusters.tolist()
    page.get_by_label("Colour by cluster").uncheck()
    assert on_the_map(page)[1] == result.service.site.tolist()


def test_the_dendrogram_is_in_miles_if_the_radius_is():
    def labels(radius):
        result = plan(method="complete", units=3, radius=radius)
        chart = dendrogram_chart(result, result.explanation.dendrogram)
        return re.findall(r'y="([\d.]+)"[^>]*>(?:Cut at )?([\d.]+)\s(km|mi)\b', chart)

    (*in_km, (_, cut_km, _)), (*in_miles, (_, cut_miles, _)) = labels("8km"), labels("5mi")
    assert {unit for *_, unit in in_miles} == {"mi"}
    assert float(cut_miles) == pytest.approx(float(cut_km) / 1.609344, rel=0.01)
    y, km = np.array([label[:2] for label in in_km], float).T
    log_km = np.polynomial.Polynomial.fit(y, np.log(km), 1)
    for y, miles, _ in in_miles:
        assert np.exp(log_km(float(y))) == pytest.approx(float(miles) * 1.609344, rel=0.01)


def test_ellipses_are_drawn_in_place_even_across_the_date_line(open_page):
    result = plan(scatter(300, middle=(180, -17)), method="em", units=2)
    page = open_page(page_of(result))
    page.evaluate("Siting.view.map.zoomOut(1, {animate: false})")
    opacity = """([lon, lat]) => {
        const { view } = Siting;
        const { x, y } = view.map.latLngToContainerPoint(view.latLng({ lon, lat }));
        const context = new OffscreenCanvas(1, 1).getContext("2d");
        context.drawImage(view.sheets[1].canvas, -x, -y);
        return context.getImageData(0, 0, 1, 1).data[3];
    }"""
    page.locator("[name=accidents]").uncheck()
    rim = [point for each in result.explanation.ellipses for point in each.lonlat[::12].tolist()]
    assert all(page.evaluate(opacity, point) for point in rim)
    page.get_by_label("Ellipses", exact=True).uncheck()
    assert not any(page.evaluate(opacity, point) for point in rim)


def test_the_rules_say_whether_they_agree():
    towns = np.vstack([scatter(40, (lon, 50), 0.01, seed=lon) for lon in range(3)])
    assert "The rules agree on 3 units." in text_of(plan(towns, explain=True, max_units=8))
    result = plan(explain=True, max_units=8)
    bic = result.explanation.verdicts[2].units
    assert bic == 1  # the accidents are one Gaussian
    assert "The rules disagree: 1 by BIC;" in text_of(result)


@pytest.mark.parametrize("method", ["kmeans", "em", "single"])
def test_a_public_page_keeps_its_explanation_and_holds_no_position(method, open_page):
    lonlat = np.vstack([ACCIDENTS, [(-1.234567, 54.345678)]])
    result = plan(lonlat, method=method, units=6, public=True)
    (panel,) = explain.panels(result)
    assert panel.data is None
    assert not re.search(r"\d\.\d{4}", re.sub(r"[\d.]+%", "", panel.html + panel.script))
    assert ">1</text>" not in panel.html.split(">Site</text>")[0].partition(">Accidents<")[2]
    assert open_page(page_of(result)).get_by_role("heading", name=panel.title).is_visible()


@pytest.mark.parametrize("method", ["kmeans", "em", "centroid", "divisive"])
@pytest.mark.parametrize(("count", "units"), [(1, 1), (2, 1), (2, 2), (66, 64)])
def test_the_smallest_and_the_most_crowded_plans_have_panels(method, count, units):
    text = text_of(plan(ACCIDENTS[:count], method=method, units=units, explain=True))
    assert f"This plan has {units} unit" in text
    assert not re.search(r"\b(nan|inf|None)\b", text)
