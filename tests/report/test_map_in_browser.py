"""The base map on real tiles, paper, images, names and coasts."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

from siting.model.places import Sites
from siting.model.result import SweepRow
from siting.report.map.dots import dots_of
from siting.report.map.frame import frame_data
from tests.report.browsing import (
    download,
    pixels,
    pixels_near,
    without_markers,
    written_on_the_map,
)
from tests.report.plans import measured, page_of, scatter

ANYONE = {"Access-Control-Allow-Origin": "*"}
INDEX = {"body": json.dumps({"tiles": ["https://tiles.test/{z}/{x}/{y}.pbf"]}), "headers": ANYONE}
SMALL = {"viewport": {"width": 600, "height": 500}}
LOADED = "Siting.view.base.shown && Siting.view.paper.base?.shown"
WATER, GROUND, SEA, INK = (213, 225, 234), (247, 246, 242), (221, 231, 238), (20, 32, 46)


def with_town(result, lonlat, name="Listed"):
    towns = replace(Sites.at([lonlat]), names=(name,))
    return replace(result, study=replace(result.study, towns=towns))


@pytest.fixture(scope="module")
def plan():
    result = measured(scatter(60), scatter(3, seed=1), radius="12km")
    sweep = tuple(SweepRow(Sites.at(scatter(n)), n, result.metrics) for n in (2, 3, 4))
    return with_town(replace(result, sweep=sweep), (-2.25, 53.55))


@pytest.fixture
def online(open_page, shared):
    def open_(result, tile="10_530_682.mvt", **reply):
        reply = reply or {"path": shared / "tiles" / tile}
        tiles = {"https://tiles.test/**": reply | {"headers": ANYONE}}
        mocks = {"https://tiles.openfreemap.org/planet": INDEX} | tiles
        return open_page(page_of(result), mocks, **SMALL)

    return open_


def tiles_drawn(page):
    page.wait_for_function(
        """() => { const pane = Siting.view.map.getPane("tilePane");
            const tiles = [...pane.querySelectorAll(".leaflet-tile")];
            return tiles.length && tiles.every((tile) => tile.matches(".leaflet-tile-loaded")) }"""
    )


def luminance(rgb):
    """As WCAG 2 defines it."""
    share = np.asarray(rgb) / 255
    linear = np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def test_streets_names_and_the_whole_plan_are_on_paper_and_in_the_image(online, plan):
    page = online(plan)
    page.wait_for_function(LOADED)
    tiles_drawn(page)
    page.get_by_label("Service areas").uncheck()
    water = pixels_near(without_markers(page), WATER, 2)
    assert water > 100
    links = page.locator(".leaflet-control-attribution a").evaluate_all(
        "(links) => Object.fromEntries(links.map((link) => [link.text, link.href]))"
    )
    assert links["OpenStreetMap"] == "https://www.openstreetmap.org/copyright"
    assert links["ODbL"] == "https://opendatacommons.org/licenses/odbl/"

    image = download(page, page.get_by_label("Download image: map")).path().read_bytes()
    assert pixels(image).shape[1] == 1920
    assert pixels_near(image, WATER, 2) > 4 * water
    assert pixels_near(image, INK, 2) > 3 * 1500  # the markers

    page.locator(".site").first.click()
    page.evaluate("Siting.view.map.panBy([250, 0], {animate: false}); 0")
    page.context.route("https://tiles.test/**", lambda route: None)  # printing waits for none
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".site:visible").count() == 3
    assert page.locator(".details").is_hidden()
    assert "Listed" in written_on_the_map(page)
    assert pixels_near(without_markers(page), WATER, 2) > water
    whole = page.evaluate(
        """() => { const { map, paper, dots } = Siting.view;
            return map.getBounds().equals(paper.map.getBounds(), 0.002) &&
                dots.lat.every((lat, dot) => map.getBounds().contains([lat, dots.lon[dot]])) }"""
    )
    assert whole
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.emulate_media(media="screen")
    assert page.locator(".details").is_visible()


def test_minor_streets_stand_out_at_zoom_15(online):
    page = online(measured([(2.29, 48.86)], [(2.29, 48.86)]), "14_8296_10749.mvt")
    tiles_drawn(page)
    assert page.evaluate("Siting.view.map.getZoom()") == 15
    page.get_by_label("Service areas").uncheck()
    streets = page.evaluate(
        """() => { let rules;
            Siting.view.map.eachLayer((layer) => (rules ??= layer.paintRules));
            const minor = (rule) => rule.filter(15, { props: { class: "minor" } });
            const rule = rules.find((rule) => rule.dataLayer === "transportation" && minor(rule));
            return Siting.paint.rgb(rule.symbolizer.color.get(15)) }"""
    )
    picture = without_markers(page)
    colours, counts = np.unique(
        pixels(picture)[::3, ::3].reshape(-1, 3), axis=0, return_counts=True
    )
    assert pixels_near(picture, streets, 2) > 3000
    for ground in colours[np.argsort(-counts)[:3]]:
        contrast = (luminance(ground) + 0.05) / (luminance(streets) + 0.05)
        assert contrast >= 3 or (ground == streets).all()


@pytest.mark.parametrize("tiles", [None, "https://tiles.test/{z}/{x}/{y}.png"])
def test_town_names_stay_when_tiles_fail(online, plan, tiles):
    page = online(replace(plan, scenario=replace(plan.scenario, tiles=tiles)), status=503, body="")
    page.wait_for_function(
        """() => { let done;
            Siting.view.map.eachLayer((layer) => (done ||= layer.isLoading?.() === false));
            return done }"""
    )
    assert "Listed" in written_on_the_map(page)
    assert not page.evaluate("Siting.view.base.shown")
    assert all("503" in fault for fault in page.faults)
    page.faults.clear()


def test_a_name_neither_hides_missed_accidents_nor_is_needlessly_put_on_them(open_page):
    around = scatter(3000, (-2.0, 53.5), 0.02)  # wherever its name could go
    east = np.column_stack([np.linspace(-2.395, -2.36, 30), np.full(30, 53.5)])
    result = measured(np.concatenate([around, east, [(-2.5, 53.5)]]), [(-2.2, 53.5)], radius="1km")
    towns = replace(Sites.at([(-2.0, 53.5), (-2.4, 53.5)]), names=("Amid them", "Beside them"))
    plain = pixels(without_markers(open_page(page_of(result))))
    page = open_page(page_of(replace(result, study=replace(result.study, towns=towns))))
    named, crosses = pixels(without_markers(page)), (np.abs(plain - INK).max(axis=2) < 20)
    assert set(written_on_the_map(page)) == set(towns.names)
    assert crosses.sum() > 200
    assert np.abs(named - plain)[crosses].max() < 25
    x, y = page.evaluate("Object.values(Siting.view.map.latLngToContainerPoint([53.5, -2.4]))")
    assert (named != plain)[y - 6 : y + 6, x - 70 : x - 8].any()
    assert (named == plain)[y - 6 : y + 6, x + 8 : x + 70].all()


def test_a_national_map_frames_the_mainland_with_its_coasts(open_page):
    madrid, lisbon, tenerife = (-3.7, 40.4), (-9.1, 38.7), (-16.5, 28.3)
    accidents = np.concatenate([scatter(300, madrid, 1), [lisbon], scatter(9, tenerife)])
    page = open_page(page_of(measured(accidents, [madrid, tenerife], tiles="none")))
    assert page.locator(".site").count() == 1
    assert "not fitted to them: 9 accidents and 1 site" in page.locator(".legend").inner_text()
    page.get_by_label("Show them").check()
    assert page.locator(".site").count() == 2
    for layer in "accidents", "areas":
        page.locator(f"[name={layer}]").uncheck()
    picture = pixels(without_markers(page))

    def at(lon, lat):
        x, y = page.evaluate(
            f"Object.values(Siting.view.map.latLngToContainerPoint([{lat}, {lon}]))"
        )
        return picture[y, x]

    assert (at(-12, 36) == SEA).all()
    assert (at(-5, 39) == GROUND).all() and (at(-6, 32) == GROUND).all()  # Spain, and Morocco
    (y, west), east = page.evaluate(
        """() => { const at = (lon) => Siting.view.map.latLngToContainerPoint([40.3, lon]);
            return [[at(-7.5).y, at(-7.5).x], at(-6.3).x] }"""
    )
    assert picture[y, west:east].min() < 215  # the border of Portugal
    assert "Natural Earth" in page.locator(".leaflet-control-attribution").inner_text()


def test_two_large_parts_are_framed_together():
    accidents = np.concatenate([scatter(80, (101.7, 3.1)), scatter(20, (116, 5.9))])
    result = measured(accidents, accidents[:1])
    assert "mainland" not in frame_data(dots_of(result.accidents), 105)


def test_each_chart_downloads_as_an_image(open_page, plan):
    page = open_page(page_of(plan))
    charts = page.locator("figure:has(svg.chart)")
    assert charts.count() == charts.get_by_text("Download image").count() > 0
    saved = download(page, charts.first.get_by_text("Download image"))
    image = saved.path().read_bytes()
    assert re.fullmatch(r"[a-z0-9-]+\.png", saved.suggested_filename)
    assert pixels(image).shape[1] == 1920
    assert pixels_near(image, (0, 114, 178), 2) > 5000  # its line
    assert pixels_near(image, (0, 0, 0), 2) == 0  # as shapes are without the page's styles


def test_a_page_has_the_notices_of_the_code_in_it(plan):
    html = page_of(plan)
    for name in "pbf", "@mapbox/vector-tile", "rbush", "fflate", "potpack", "color2k":
        assert re.search(rf"\n{name}\n\n.{{0,60}}Copyright", html, re.S)
    assert "Volodymyr Agafonkin" in page_of(measured([(1, 1)], [(1, 1)], tiles="none"))
