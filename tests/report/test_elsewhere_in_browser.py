"""Runners-up, search areas and resampled plans on the page."""

import geopandas
import numpy as np
import pytest

import siting
from tests.calibrated_town import frame
from tests.report.browsing import as_shown, shown
from tests.report.plans import page_of

CRASHES = geopandas.read_file("data/accidents.geojson")[::20]


@pytest.mark.parametrize("travel", [{}, {"roads": "data/roads.osm.pbf"}])
def test_choosing_a_runner_up_shows_the_plan_with_it(open_page, travel):
    options = travel | {"radius": "8km", "tiles": "none"}
    plan = siting.plan(CRASHES, units=2, stability=not travel, time_limit=0.2, **options)
    page, best = open_page(page_of(plan.result)), plan.alternatives.iloc[0]
    if not travel:
        assert {"Search areas", "Sites of resampled plans"} <= {
            line.strip() for line in page.inner_text(".legend").splitlines()
        }
        zoom = page.evaluate("Siting.view.map.getZoom()")
        page.click("#elsewhere [data-area]")
        page.wait_for_function(f"Siting.view.map.getZoom() > {zoom}")
    page.click("#elsewhere [data-place]")
    swapped = frame(np.vstack([plan.result.sites.lonlat[1:], [best.lon, best.lat]]))
    expected = as_shown(siting.evaluate(CRASHES, swapped, **options).result)
    assert shown(page)["covered"] == expected["covered"]
    assert page.evaluate("Siting.view.scene.sites.at(-1).lon") == best.lon


def test_the_map_steps_through_the_stages(open_page):
    options = {"radius": "8km", "tiles": "none"}
    plan = siting.plan(CRASHES, stages=[1, 3], time_limit=0.2, **options)
    page = open_page(page_of(plan.result))
    page.fill('[data-part="step"]', "0")
    first = siting.evaluate(CRASHES, frame(plan.result.sites.lonlat[:1]), **options)
    assert shown(page)["covered"] == as_shown(first.result)["covered"]
    assert page.locator(".site").count() == 1
    assert page.inner_text(".map-status") == "After stage 1"
