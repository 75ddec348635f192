"""The report page: time to make, size, time until usable, and time to follow a drag.

python -m benchmarks.page [manchester] [great-britain] [great-britain-100] [ten-million]
"""

import shutil
import statistics
import sys
import time
from dataclasses import replace

import numpy as np
import pyarrow as pa
from playwright.sync_api import sync_playwright

import siting
from benchmarks.harness import DATA, SCRATCH, header, row
from siting.model.places import Accidents
from siting.planning.measure import serve
from siting.report.page.plan import render_page
from siting.travel.straight import StraightLine
from siting.travel.surfaces import Sphere

BRITAIN = DATA / "crashes" / "great-britain.csv"

# Both wait for the frame after the work, so painting is counted too.
AFTER_PAINT = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
USABLE_MS = f"async () => {{ await {AFTER_PAINT}; return performance.now(); }}"
TIME_MOVES = f"""() => {{
    window.moves = [];
    const time = (start) => {AFTER_PAINT}.then(() => performance.now() - start);
    addEventListener("mousemove", () => moves.push(time(performance.now())), true);
}}"""


def ten_million():
    """Great Britain's sites, serving its crashes scattered into ten million."""
    result = siting.plan(BRITAIN, units=20, method="kmeans", radius="50km").result
    random, count = np.random.default_rng(0), 10_000_000
    lonlat = random.choice(result.accidents.lonlat, count) + random.normal(0, 0.01, (count, 2))
    accidents = Accidents(lonlat, np.ones(count), pa.array(np.arange(count)))
    travel = StraightLine(Sphere())
    service = serve(travel, result.sites, travel.locate_accidents(accidents))
    return replace(result, study=replace(result.study, accidents=accidents), service=service)


CASES = {
    "manchester": lambda: siting.plan(DATA / "crashes/manchester/accidents.geojson").result,
    "great-britain": lambda: siting.plan(BRITAIN).result,
    "great-britain-100": lambda: (
        siting.plan(BRITAIN, units=100, method="kmeans", radius="15km").result
    ),
    "ten-million": ten_million,
}


def drag_ms(page):
    """The time from each move of a held site to its painted figures."""
    sites = page.locator(".leaflet-marker-draggable")
    if not sites.count():
        return []
    box = sites.last.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.wait_for_timeout(500)  # as long as a reader needs to reach a site
    page.mouse.down()
    page.evaluate(TIME_MOVES)
    for step in range(1, 21):
        page.mouse.move(x + 5 * step, y - 8 * step)
        moves = page.evaluate("Promise.all(moves)")
    assert page.locator(".badge").inner_text() == "Edited"
    return moves


def main(names):
    SCRATCH.mkdir(exist_ok=True)
    header("Case", "Accidents", "Making it", "Size", "Usable after", "Drag: median", "Drag: worst")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser.new_page().close()  # the browser's own start is not the page's
        for name in names:
            result, path = CASES[name](), SCRATCH / "report.html"
            started = time.perf_counter()
            path.write_text(render_page(result), encoding="utf-8")
            making = time.perf_counter() - started
            page = browser.new_page(offline=True, viewport={"width": 1440, "height": 1100})
            page.goto(path.as_uri())
            usable, moves = page.evaluate(USABLE_MS), drag_ms(page)
            drag = [
                f"{of(moves):.0f} ms" if moves else "not offered" for of in (statistics.median, max)
            ]
            size = f"{path.stat().st_size / 1e6:.2f} MB"
            row(
                name,
                f"{len(result.accidents):,}",
                f"{making:.2f} s",
                size,
                f"{usable / 1e3:.2f} s",
                *drag,
            )
            page.close()
    row("Target", "140,029", "", "3 MB", "2 s", "100 ms", "100 ms")


if __name__ == "__main__":
    main(sys.argv[1:] or CASES)
