"""The page's controls, map, popups, figures and command agree, whatever a reader does."""

import numpy as np
import pandas
import pytest

import siting
from siting.report.page.comparison import comparison_page
from tests.builders import haversine_m
from tests.report.browsing import (
    as_shown,
    drag,
    evaluated,
    middle_of,
    pixels_near,
    shown,
    without_markers,
    written_on_the_map,
)
from tests.report.plans import measured, page_of, scatter

ACCIDENTS = scatter(400).round(6)
PHONE = {"viewport": {"width": 390, "height": 740}, "is_mobile": True, "has_touch": True}
FOCUS_BLUE = (10, 88, 202)


@pytest.fixture(scope="module")
def crashes(tmp_path_factory):
    path = tmp_path_factory.mktemp("what-if") / "crashes.csv"
    pandas.DataFrame(ACCIDENTS, columns=["lon", "lat"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def plan(crashes):
    """With a slider, missed accidents and a tree of clusters."""
    return siting.plan(crashes, method="ward", radius="12km", cover="90%", tiles="none").result


@pytest.fixture(scope="module")
def html(plan):
    return page_of(plan)


def popup(page):
    terms, values = (page.locator(f".details {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(terms, values, strict=True))


def positions(page):
    return np.array(page.evaluate("Siting.view.scene.sites.map((site) => [site.lon, site.lat])"))


def leave_and_come_back(page, tmp_path):
    (elsewhere := tmp_path / "elsewhere.html").write_text("<link rel=icon href=data:,>")
    page.evaluate("(url) => Siting.element('a', {href: url}).click()", elsewhere.as_uri())
    page.wait_for_url(elsewhere.as_uri())
    page.go_back()
    page.locator("body[data-ready]").wait_for()


def test_back_keeps_the_slider_the_radius_and_their_figures(open_page, html, plan, tmp_path):
    page = open_page(html)
    page.locator("[data-part=radius]").fill("7,5")
    page.locator("[data-part=step]").press("ArrowLeft")  # which the typed radius survives
    leave_and_come_back(page, tmp_path)
    sites = positions(page)
    share = (haversine_m(sites, ACCIDENTS).min(axis=1) <= 7500).mean()
    assert len(sites) == page.locator(".site").count() == plan.new_units - 1
    assert page.locator("[data-part=step]").get_attribute("aria-valuetext") == f"{len(sites)} new"
    assert page.locator("[data-part=radius]").input_value() == "7,5"
    assert float(shown(page)["covered"][:-1]) == pytest.approx(100 * share, abs=0.051)
    page.reload()  # the file may have been made again
    page.locator("body[data-ready]").wait_for()
    assert shown(page) == as_shown(plan)
    assert page.locator("[data-part=radius]").input_value() == "12"


def test_any_two_plans_are_compared_and_back_keeps_them(open_page, tmp_path):
    sites = {"One": scatter(1, seed=1), "Two": scatter(2, seed=2), "Three": scatter(3, seed=3)}
    plans = [siting.Plan(measured(ACCIDENTS, at, name=name)) for name, at in sites.items()]
    page = open_page(comparison_page(siting.compare(plans).result).html)
    page.locator("[data-side='1']").select_option("Two")
    page.locator("[data-side='0']").select_option("Three")
    leave_and_come_back(page, tmp_path)
    for base, other in ("Three", "Two"), ("Two", "Three"):
        chosen = [page.locator(f"[data-side='{side}']").input_value() for side in (0, 1)]
        assert chosen == page.locator(".pane figcaption").all_inner_texts() == [base, other]
        markers = [pane.locator(".site").count() for pane in page.locator(".pane").all()]
        assert markers == [len(sites[base]), len(sites[other])]
        before, after = (haversine_m(sites[name], ACCIDENTS).min(axis=1) for name in chosen)
        colours = "(({site, keys}) => [...site].map((k) => keys[k].label))(Siting.views[1].scene)"
        expected = np.where(after < before, "Nearer to a unit", "Farther from a unit")
        assert page.evaluate(colours) == expected.tolist()
        bases = page.locator("[data-base]:visible").evaluate_all(
            "(e) => e.map((b) => b.dataset.base)"
        )
        assert set(bases) == {str(list(sites).index(base))}
        page.get_by_text("Swap them").click()


def test_a_popup_follows_the_state_and_leaves_the_map_alone(open_page, html):
    page = open_page(html)
    marker = page.locator(".site").first
    marker.click()
    drag(page, marker, 50, 60)
    page.locator("[data-part=radius]").fill("4")
    metres = haversine_m(positions(page), ACCIDENTS)
    own = metres[metres.argmin(axis=1) == 0, 0]
    assert popup(page)["Accidents served"] == str(len(own))
    assert float(popup(page)["Within 4 km"][:-1]) == pytest.approx(
        100 * (own <= 4e3).mean(), abs=0.1
    )

    centre = "Siting.view.map.getCenter().lat"
    page.evaluate("Siting.view.map.panBy([0, 260], {animate: false}); 0")  # over the top edge
    panned = page.evaluate(centre)
    page.locator("[data-part=radius]").fill("5")
    page.wait_for_timeout(300)  # as long as a pan takes
    assert page.evaluate(centre) == panned


def test_edits_outlast_charts_and_pins_and_can_be_undone(open_page, html, plan):
    page = open_page(html)
    drag(page, page.locator(".site").nth(1), 40, 30)
    moved = shown(page)
    page.locator(".site").first.press("Delete")
    edited = shown(page)
    assert len({str(figures) for figures in (as_shown(plan), moved, edited)}) == 3

    page.locator("#sites .pin").first.click()
    assert shown(page) == edited
    assert "Not open" in page.locator(".details").inner_text()
    page.locator("#units [data-x='2']").first.click()
    assert page.locator(".site").count() == 2
    page.get_by_text("Show your edits").click()
    assert shown(page) == edited

    page.locator("#sites .pin").first.click()
    page.get_by_text("Open this site").click()
    assert shown(page) == moved
    page.get_by_text("Back to the plan").click()
    for figures in moved, edited:
        page.get_by_text("Undo", exact=True).click()
        assert shown(page) == figures
    for _ in range(4):  # back from the chart, the chart, the removal, and the whole drag
        page.keyboard.press("Control+z")
    assert shown(page) == as_shown(plan)
    assert page.get_by_text("Undo", exact=True).is_disabled()


def test_the_command_reproduces_the_page_with_before_and_after(open_page, crashes, tmp_path):
    today = pandas.DataFrame(scatter(3, seed=4), columns=["lon", "lat"])
    today["name"] = ["Mill", "Quay", "Hill"]
    plan = siting.plan(crashes, existing=today, units=2, method="kmeans", radius="9km").result
    page = open_page(page_of(plan))
    assert {"Mill", "Quay", "Hill"} <= set(written_on_the_map(page))
    again = evaluated(page, tmp_path, crashes)
    assert (again.metrics, again.insights.before) == (plan.metrics, plan.insights.before)
    assert again.sites.names == plan.sites.names

    page.get_by_title("Mill").press("Delete")
    assert page.locator("[data-part=command]").is_hidden()  # it would read the earlier file
    drag(page, page.get_by_title("Quay"), 70, -40)
    page.get_by_text("Add a site").click()
    again = evaluated(page, tmp_path, crashes)
    assert len(list(tmp_path.glob("edited-sites*"))) == 2
    assert shown(page) == as_shown(again)
    assert again.insights.before == plan.insights.before
    assert again.closed.names == ("Mill", "Quay")
    assert [(origin, again.sites.names[to]) for origin, to in again.moves] == [(1, "Quay (moved)")]

    siting.Plan(again).save(tmp_path / "again")
    stored = siting.evaluate(crashes, tmp_path / "again" / "sites.csv", radius="9km")
    assert stored.metrics == again.metrics


def test_colouring_by_cluster_shows_one_plan(open_page, html, plan):
    page = open_page(html)
    slider, tick = page.locator("[data-part=step]"), page.get_by_label("Colour by cluster")
    planned = slider.input_value()
    slider.press("ArrowLeft")
    tick.check()
    assert (shown(page), slider.input_value()) == (as_shown(plan), planned)
    assert page.locator(".site").count() == plan.new_units
    slider.press("ArrowLeft")
    assert not tick.is_checked()
    assert shown(page)["units"] == str(page.locator(".site").count()) == str(plan.new_units - 1)


def test_a_bad_radius_gets_a_message_and_changes_no_figure(open_page, html, plan):
    page = open_page(html)
    for typed in "-3", "0", "far", "", "1,000", "1e400":
        page.locator("[data-part=radius]").fill(typed)
        assert page.get_by_role("alert").inner_text().endswith("are still for 12 km.")
        assert shown(page) == as_shown(plan)
    page.locator("[data-part=radius]").fill("12 km")
    assert not page.locator("[data-part=fault]").inner_text()
    assert page.locator(".badge").inner_text() == "The plan"


def test_a_finger_on_a_site_scrolls_the_page_until_the_site_is_set_loose(open_page, html):
    page = open_page(html, **PHONE)
    touch, marker = page.context.new_cdp_session(page), page.locator(".site").first

    def swipe():
        marker.evaluate("(site) => site.scrollIntoView({block: 'center'})")
        page.screenshot()  # the browser obeys touch-action only once it has drawn the change
        (x, y), top = middle_of(marker), page.evaluate("scrollY")
        for step, kind in enumerate(["touchStart", *["touchMove"] * 4, "touchEnd"]):
            points = [{"x": x, "y": y - 15 * step}] * (kind != "touchEnd")
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))")
        return page.evaluate("scrollY") - top, page.locator(".badge").inner_text()

    marker.tap()
    page.get_by_text("Move this site", exact=True).tap()
    assert swipe() == (0, "Edited")
    page.get_by_text("Back to the plan").tap()
    scrolled, badge = swipe()
    assert (scrolled > 20, badge) == (True, "The plan")


def test_the_keyboard_has_a_ring_escape_and_a_steady_order(open_page, html, plan):
    page = open_page(html)
    page.evaluate(
        """() => { const { view } = Siting;
            view.map.setView(view.latLng(view.plan.sites.at(-1)), 14, {animate: false});
            view.fit() }"""
    )
    page.locator(".site").first.press("Shift+Tab")
    assert pixels_near(without_markers(page), FOCUS_BLUE, 5) > 5000
    focused = "document.activeElement.title"
    for name in plan.sites.names:
        page.keyboard.press("Tab")
        assert page.evaluate(focused) == name
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Remove this site"
    page.keyboard.press("Escape")
    assert not page.locator(".details").count()
    assert page.evaluate(focused) == plan.sites.names[-1]


def test_the_farthest_accident_leads_to_its_place_on_the_map(open_page, html, plan):
    page = open_page(html)
    page.evaluate("Siting.view.map.setView([50, 5], 12, {animate: false}); 0")
    page.locator("#missed summary").click()
    page.locator("#missed [data-at]").first.click()
    lon, lat = ACCIDENTS[haversine_m(plan.sites.lonlat, ACCIDENTS).min(axis=1).argmax()]
    assert page.evaluate("Object.values(Siting.view.popup.popup.getLatLng())") == [lat, lon]
    assert 0 < page.locator(".details").bounding_box()["y"] < 1000
    assert page.evaluate(f"Siting.view.map.getBounds().contains([{lat}, {lon}])")
