"""The page of a simulated fleet."""

import pandas as pd

import siting
from siting.report.page.comparison import comparison_page
from tests.report.plans import page_of


def fleet(vehicles, radius="5min"):
    """With one vehicle, the second call waits for it from 08:10 until about 08:31."""
    times = ["2024-03-05 08:00", "2024-03-05 08:10", "2024-03-05 15:00"]
    calls = pd.DataFrame({"lon": [1.004, 1.005, 1.006], "lat": 50.0, "date": times, "job": 30})
    site = pd.DataFrame({"lon": [1.0], "lat": 50.0})
    options = {"job": "job:min", "speed": "30km/h", "radius": radius, "vehicles": vehicles}
    return siting.evaluate(calls, site, **options)


def test_fleets_at_one_site_differ_in_time_and_not_in_nearness(open_page):
    comparison = siting.compare({"One": fleet(1, "25min"), "Two": fleet(2, "25min")})
    page = open_page(comparison_page(comparison.result).html)
    key = page.locator(".legend").last.inner_text()
    assert "Reached sooner" in key and "Nearer" not in key
    same = siting.compare({"Two": fleet(2), "Three": fleet(3)})
    assert "just as quick for every accident" in same.summary


def test_a_day_plays_on_the_map(open_page):
    page = open_page(page_of(fleet(1).result))
    assert page.locator(".tiles dt").first.inner_text() == "Within 5 min"
    assert "0% are due to distance" in page.locator("#responses").inner_text()
    page.locator('[data-part="minute"]').fill("495")
    story = page.locator('[data-part="story"]').inner_text()
    assert "08:15" in story and "1 of 1" in story and "Waiting for one: 1" in story
    assert not page.locator("#what-if").is_visible()  # its figures are not the day's
    page.locator('[data-part="close"]').click()
    assert page.locator(".map-status").inner_text() == ""
