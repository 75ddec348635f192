import shlex
from dataclasses import replace
from io import BytesIO

import folium
import numpy as np
import pytest
import shapely
from PIL import Image

import siting
from siting.model.insights import GroupFigures, Insights
from siting.model.places import Groups, Sites
from siting.model.result import SweepRow
from siting.model.travel import RoadMap
from siting.report.map.packing import pack
from siting.report.map.shapes import pack_shapes
from siting.report.page.markup import tag
from siting.report.page.panel import Panel
from siting.report.page.plan import build_map
from siting.report.page.sections import explain
from siting.report.words.formats import format_share, format_travel
from tests import measured as with_insights
from tests.report.browsing import drag, pixels_near, shown, without_markers
from tests.report.plans import measured, page_of, scatter

HOSTILE = [
    "<script>alert(1)</script>",
    "</script><img src=x onerror=alert(1)><!--",
    "{{7*7}} {% `${1}` \\ [bold] =1+1",
    "\"'&amp; Ünï 院",
]
BLUE = (0, 114, 178)


@pytest.mark.parametrize(
    ("middle", "options"),
    [
        ((-2.2, 53.5), {"radius": "8km", "weight": "hurt"}),
        ((180, -17), {"radius": "5mi"}),
        ((24.9, 60.2), {"radius": "8km", "distance": "projected"}),
        ((-74, 40.7), {"radius": "9min", "speed": "50km/h", "delay": "90s"}),
    ],
    ids=["weighted", "date line", "projected", "minutes"],
)
def test_edited_figures_equal_evaluate_on_the_download(open_page, tmp_path, middle, options):
    path = tmp_path / "crashes.csv"
    rows = np.column_stack([scatter(2000, middle), np.arange(2000) % 4 * 0.7])
    np.savetxt(path, rows, "%.12f", ",", header="lon,lat,hurt", comments="")
    page = open_page(page_of(siting.plan(path, units=5, method="kmeans", **options).result))
    planned = shown(page)

    drag(page, page.locator(".site").first, 60, -45)
    page.locator(".site").nth(2).click()
    page.get_by_text("Remove this site").click()
    page.get_by_text("Add a site").click()
    page.keyboard.press("Shift+ArrowLeft")
    page.locator("[data-part=radius]").fill("7.5")
    with page.expect_download() as download:
        page.get_by_text("Download these sites").click()
    download.value.save_as(sites := tmp_path / download.value.suggested_filename)

    words = shlex.split(page.locator("[data-part=command]").inner_text())
    typed = {flag[2:]: value for flag, value in zip(words[3::2], words[4::2], strict=True)}
    assert words[:2] == ["siting", "evaluate"]
    assert typed.keys() == {"sites", *options}
    metrics = siting.evaluate(path, **typed | {"sites": sites}).metrics
    unit = "mi" if options["radius"].endswith("mi") else metrics.unit
    travel = {name: getattr(metrics, name) for name in ("mean", "median", "p90", "max")}
    assert (
        planned
        != shown(page)
        == {
            "units": "5",
            "covered": format_share(metrics.covered),
            **{name: format_travel(value, unit) for name, value in travel.items()},
        }
    )
    live = page.evaluate("Siting.whatIf.shown.metrics")
    assert {name: live[name] for name in travel} == pytest.approx(travel, rel=1e-6)
    assert live["covered"] == pytest.approx(metrics.covered, abs=1e-12)
    assert page.locator(".badge").inner_text() == "Edited"

    page.get_by_text("Back to the plan").click()
    assert shown(page) == planned
    assert page.locator(".map-status").is_hidden()


def test_the_keyboard_alone_steps_moves_and_removes(open_page):
    result = measured(scatter(300), scatter(2, seed=1), radius="9km")
    other = measured(scatter(300), scatter(3, seed=2), radius="9km")
    page = open_page(page_of(replace(result, sweep=(SweepRow(other.sites, 0, other.metrics),))))
    page.locator("[data-part=step]").press("ArrowRight")
    assert shown(page)["mean"] == format_travel(other.metrics.mean, "m")
    assert page.locator(".site").count() == 3

    page.locator(".folium-map").press("Tab")
    page.keyboard.press("ArrowUp")
    lon, lat = page.evaluate("[Siting.view.scene.sites[0].lon, Siting.view.scene.sites[0].lat]")
    assert lon == pytest.approx(other.sites.lonlat[0, 0], abs=1e-6)
    assert lat > other.sites.lonlat[0, 1]
    page.keyboard.press("Delete")
    assert shown(page)["units"] == "2"


def test_by_road_nothing_is_measured_in_straight_lines(open_page):
    result = measured(scatter(90), scatter(2), served_by=np.arange(90) % 3 - 1, radius="2km")
    roads = RoadMap(scatter(40), np.array([0, 20, 40]), np.array([10, 9000]), "© <Road> makers")
    sweep = (SweepRow(Sites.at(scatter(3)), 0, replace(result.metrics, mean=777)),)
    page = open_page(page_of(replace(result, road_map=roads, sweep=sweep)))
    legend = page.locator(".legend").inner_text()
    assert "Unreachable" in legend
    assert "Roads to 1 km" in legend
    assert "radius" not in legend
    assert pixels_near(without_markers(page), (236, 213, 181), 12) > 500  # the far road's colour
    assert "© <Road> makers" in page.locator(".leaflet-control-attribution").inner_text()
    assert "Sites cannot be changed" in page.locator("aside").inner_text()
    assert not page.locator(".movable, [data-part=radius], [data-part=add]").all()
    page.locator("[data-part=step]").press("ArrowRight")
    assert shown(page)["mean"] == "777 m"
    assert "Roads" not in page.locator(".legend").inner_text()


def test_users_text_stays_text(open_page):
    result = measured(scatter(40), scatter(4, seed=1), name=HOSTILE[1], radius="2km")
    groups = Groups(HOSTILE[0], tuple(HOSTILE), np.arange(40) % 4)
    result = replace(
        result,
        study=replace(result.study, accidents=replace(result.accidents, groups=groups)),
        sites=replace(result.sites, ids=("<b>", "{{", "`", "\\"), names=tuple(HOSTILE)),
        insights=Insights(groups=tuple(GroupFigures(n, 10, 10, result.metrics) for n in HOSTILE)),
        notices=tuple(HOSTILE),
    )
    page = open_page(page_of(result))
    assert page.title() == HOSTILE[1]
    assert page.locator(".callout p").all_inner_texts() == HOSTILE
    assert page.locator("#groups tbody th").all_inner_texts() == HOSTILE
    for row, name in enumerate(HOSTILE):
        page.locator("#sites .pin").nth(row).click()
        assert page.locator(".details strong").inner_text() == name
    assert not page.locator("img").all()

    alone = open_page(build_map(result).get_root().render())
    assert [site.get_attribute("title") for site in alone.locator(".site").all()] == HOSTILE
    assert alone.locator(".site").all_inner_texts() == ["<b>", "{{", "`", "\\"]


def test_numbers_and_arrays_are_the_same_in_the_page_as_in_python(open_page):
    page = open_page(page_of(measured([(1, 1)], [(1, 1)])))
    random = np.random.default_rng(0)
    shares = [
        0,
        1,
        1e-9,
        1 - 1e-9,
        0.9996,
        0.89999,
        0.9897,
        0.8199,
        0.0625,
        0.1875,
        *random.random(300) ** 3,
    ]
    values = [0.25, 0.5, 2.5, 999.5, 1125, 9995, 10250, 1234567, *10 ** random.uniform(-1, 7, 300)]
    written = page.evaluate(
        """([shares, values]) => [shares.map(Siting.format.share),
            ...["m", "min", "mi"].map((u) => values.map((v) => Siting.format.travel(v, u)))]""",
        [shares, values],
    )
    assert written[0] == [format_share(share) for share in shares]
    assert written[1:] == [[format_travel(v, unit) for v in values] for unit in ("m", "min", "mi")]
    arrays = [
        [],
        [7, 7],
        [-179.99999999, 180],
        [1 / 3, 1e-300, 1e300],
        list(range(-1, 70_000, 999)),
    ]
    read = "(packed) => packed.map((each) => [...Siting.unpack(each)])"
    assert page.evaluate(read, [pack(array) for array in arrays]) == arrays


def test_packed_shapes_keep_their_rows_holes_and_side_of_the_date_line(open_page):
    west, east = shapely.box(-180, 0, -179, 1), shapely.box(177, 0, 180, 3)
    holed = east - shapely.box(178, 1, 179, 2)
    packed = pack_shapes([holed, None, shapely.MultiPolygon([east, west])], middle=179)
    page = open_page(page_of(measured(scatter(3), scatter(1))))
    first, none, last = page.evaluate("(packed) => [...Siting.unpackShapes(packed)]", packed)
    assert shapely.Polygon(first[0], first[1:]).equals(holed) and none is None
    assert [shapely.Polygon(ring).bounds for ring in last] == [(177, 0, 180, 3), (180, 0, 181, 1)]


def test_a_calibrated_site_s_popup_says_that_its_worst_is_a_median(open_page):
    result = measured(scatter(30), scatter(1))
    page = open_page(page_of(replace(result, scenario=replace(result.scenario, calibration="fit"))))
    page.locator(".site").click()
    assert page.locator(".details dt").last.inner_text() == "Worst median"


def test_a_ring_is_true_to_scale_far_from_the_equator(open_page):
    result = measured([(2, 69), (2, 71)], [(2, 70)], radius="100km", tiles="none")
    page = open_page(page_of(result))
    for layer in "accidents", "areas":
        page.locator(f"[name={layer}]").uncheck()
    dark = np.asarray(Image.open(BytesIO(without_markers(page))).convert("L"))[9:-9, 9:-9] < 200
    degrees = np.degrees(100_000 / 6_371_008.8)
    north, south = page.evaluate(
        "(lats) => lats.map((lat) => Siting.view.map.latLngToContainerPoint([lat, 2]).y)",
        [70 + degrees, 70 - degrees],
    )
    assert np.flatnonzero(dark.any(axis=1))[[0, -1]] + 9 == pytest.approx([north, south], abs=2)


def test_a_phone_needs_no_sideways_scrolling_and_paper_is_a4(open_page):
    html = page_of(measured(scatter(500), scatter(6, seed=1), radius="9km", name="long" * 30))
    phone = open_page(html, viewport={"width": 360, "height": 740}, is_mobile=True)
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    assert phone.locator(".site").count() == 6
    phone.locator("#sites .scroll.more").evaluate("(frame) => frame.scrollBy(999, 0)")
    phone.locator("#sites .scroll.more").wait_for(state="detached")  # the fade that says so

    page = open_page(html)
    view = "[Siting.view.map.getZoom(), Siting.view.map.getSize().x]"
    on_screen = page.evaluate(view)
    paper = page.pdf(prefer_css_page_size=True)
    assert b"/MediaBox [0 0 594.9" in paper or b"/MediaBox [0 0 595" in paper
    assert b"/Width 1356" in paper  # the map, drawn again to the paper's width
    assert page.evaluate(view) == on_screen


def test_the_180th_meridian_is_not_drawn_as_a_border(open_page):
    page = open_page(page_of(measured(scatter(40, (180, -17)), [(179.9, -17)])))
    page.get_by_label("Accidents, by unit").uncheck()
    x, y = page.evaluate("Object.values(Siting.view.map.latLngToContainerPoint([-17, 180]))")
    pixels = np.asarray(Image.open(BytesIO(without_markers(page))).convert("L"), int)
    assert np.ptp(pixels[y, x - 5 : x + 5]) < 8


def test_a_long_name_leaves_its_figures_in_view_on_a_phone(open_page):
    result = with_insights.measured(scatter(2), scatter(1), groups=["a" * 90, "b"], by="district")
    page = open_page(page_of(result), viewport={"width": 360, "height": 740})
    assert page.locator("#groups tbody th").first.bounding_box()["width"] < 180


def test_a_panel_can_take_over_the_map_but_not_on_a_public_page(open_page, monkeypatch):
    script = """view.addOverlay("own", () => data);
        const show = () => view.store.set({overlay: {name: "own"}});
        section.querySelector("button").onclick = show;
        view.addLayer({name: "more", keys: () => [["dot", "More"]], paint() {}});"""
    scene = {"sites": [{"lon": -2.2, "lat": 53.5}], "site": [0] * 900, "status": "Round 1"}
    panel = Panel("Rounds", tag("button", "Play"), script=script, data=scene)
    monkeypatch.setattr(explain, "panels", lambda result: [panel])
    page = open_page(page_of(measured(scatter(900), scatter(3, seed=1))))
    blue = pixels_near(without_markers(page), BLUE, 55)
    assert page.get_by_label("More").is_checked()
    page.get_by_text("Play", exact=True).click()
    assert not page.get_by_label("More").count()  # it holds for the plan alone
    assert page.locator(".site").count() == 1
    assert page.locator(".map-status").inner_text() == "Round 1"
    assert pixels_near(without_markers(page), BLUE, 55) > 1.2 * blue > 0
    assert "Rounds" not in page_of(measured(scatter(900), scatter(3), public=True))


def test_closed_moved_and_stacked_units_can_be_told_apart(open_page):
    result = measured(scatter(50), [(-2.2, 53.5)] * 2, radius="9km", busy="30%")
    closed = replace(Sites.at([(-2.3, 53.5), (-2.1, 53.4)]), names=("Old", "Unit 2"))
    page = open_page(page_of(replace(result, closed=closed, moves=((1, 1),))))
    first, second = (site.bounding_box()["x"] for site in page.locator(".site").all())
    assert second - first > 20
    assert {"Closes", "Moves"} <= set(page.locator(".legend span").all_inner_texts())
    assert "a new site (53.50000, -2.20000)" in page.locator("#closures").inner_text()
    assert "Expected within 9 km" in page.locator(".tiles").inner_text()
    assert not page.locator(".movable").all()


@pytest.mark.parametrize(
    ("accidents", "public"),
    [([(1, 1)], True), (scatter(99, (0, 90), 2), False), (scatter(99, (0, 0), 300), True)],
    ids=["nothing to draw", "north pole", "whole Earth"],
)
def test_odd_places_open_without_error(open_page, accidents, public):
    page = open_page(page_of(measured(accidents, accidents[:1], radius="1km", public=public)))
    for tick in page.locator("[name=density]").all():
        tick.check()
    assert page.locator(".tiles .value").first.inner_text() == "1"


def test_the_map_alone_brings_foliums_libraries_only_for_what_users_add():
    drawn = build_map(measured(scatter(9), scatter(1)))
    assert isinstance(drawn, folium.Map)
    assert "<script src" not in drawn.get_root().render()
    folium.Marker((53.5, -2.2), popup="Mine").add_to(drawn)
    assert "jquery" in drawn.get_root().render()
