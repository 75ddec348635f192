"""The report page: time to make, size, time until usable, and time to follow an edit.

python -m benchmarks.page [manchester] [great-britain] [great-britain-100] [3000-sites]
                          [ten-million] [manhattan-roads] [manchester-table]
"""

import statistics
import sys
import time
from dataclasses import replace

import geopandas
import numpy as np
import pandas
import pyarrow as pa
from scipy.spatial.distance import cdist

import siting
from benchmarks.browser import chromium, drag_ms, open_page, opening_ms
from benchmarks.harness import DATA, SCRATCH, header, row
from siting.geometry.surfaces import Sphere
from siting.model.places import Accidents
from siting.report.page.plan import plan_page
from siting.response.metrics import serve
from siting.travel.straight import StraightLine

BRITAIN = DATA / "crashes" / "great-britain.csv"


def ten_million():
    """Great Britain's sites, serving its crashes scattered into ten million."""
    result = siting.plan(BRITAIN, units=20, method="kmeans", radius="50km").result
    random, count = np.random.default_rng(0), 10_000_000
    lonlat = random.choice(result.accidents.lonlat, count) + random.normal(0, 0.01, (count, 2))
    accidents = Accidents(lonlat, np.ones(count), pa.array(np.arange(count)))
    travel = StraightLine(Sphere())
    service = serve(travel, result.sites, travel.locate_accidents(accidents))
    return replace(result, study=replace(result.study, accidents=accidents), service=service)


def many_sites():
    """Every 47th crash in Great Britain as a site, measured on all of them."""
    crashes = pandas.read_csv(BRITAIN)
    return siting.evaluate(crashes, crashes[::47], radius="5km").result


def by_road():
    """New York's crashes on Manhattan's streets, with 300 of them as candidates."""
    crashes, roads = DATA / "crashes" / "new-york.csv", DATA / "roads" / "manhattan.osm.zip"
    options = {"roads": roads, "only": "BOROUGH=MANHATTAN", "radius": "4min"}
    measured = siting.evaluate(crashes, DATA / "roads" / "manhattan-stations.csv", **options).result
    places = np.random.default_rng(0).choice(measured.accidents.lonlat, 300, replace=False)
    candidates = pandas.DataFrame(places, columns=["lon", "lat"])
    return siting.plan(crashes, candidates=candidates, units=12, **options).result


def from_a_table():
    """From 600 of Manchester's crashes to all of them, with detours that follow no pattern."""
    crashes = geopandas.read_file(DATA / "crashes" / "manchester" / "accidents.geojson")
    crashes = crashes.to_crs(27700)[["geometry"]].assign(id=range(len(crashes)))
    sites = crashes.sample(600, random_state=0).assign(id=range(600))
    metres = cdist(crashes.get_coordinates(), sites.get_coordinates())
    minutes = metres / 700 * np.random.default_rng(0).uniform(1, 1.2, metres.shape)
    accident, site = np.indices(metres.shape).reshape(2, -1)
    table = pandas.DataFrame({"accident": accident, "site": site, "minutes": minutes.ravel()})
    return siting.plan(crashes, candidates=sites, matrix=table, radius="12min", units=20).result


CASES = {
    "manchester": lambda: siting.plan(DATA / "crashes/manchester/accidents.geojson").result,
    "great-britain": lambda: siting.plan(BRITAIN).result,
    "great-britain-100": lambda: (
        siting.plan(BRITAIN, units=100, method="kmeans", radius="15km").result
    ),
    "3000-sites": many_sites,
    "ten-million": ten_million,
    "manhattan-roads": by_road,
    "manchester-table": from_a_table,
}


def main(names):
    SCRATCH.mkdir(exist_ok=True)
    header("Case", "Accidents", "Making it", "Size", "Usable after", "Edit: median", "Edit: worst")
    with chromium() as browser:
        for name in names:
            result, path = CASES[name](), SCRATCH / "report.html"
            _ = result.sweep, result.kmeans_need  # the plan's work, not the page's
            started = time.perf_counter()
            path.write_text(plan_page(result).html, encoding="utf-8")
            making = time.perf_counter() - started
            page, usable = open_page(browser, path)
            moves = drag_ms(page) or opening_ms(page)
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
