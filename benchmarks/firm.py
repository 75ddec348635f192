"""Sites that hold: `python -m benchmarks.firm [PART ...]`.

The parts are `expected`, `future`, `defaults` and `stability`.
Runners-up and search areas are held to brute force in tests/analysis/test_elsewhere.py.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

import siting
from benchmarks.harness import DATA, ROOT, header, row, timed
from siting.model.sampling import NORMAL_95, effective_size

CRASHES = DATA / "crashes"
SERIOUS = CRASHES / "manchester" / "accidents.geojson"
EVERY = CRASHES / "manchester" / "all-crashes.csv"
LONDON = DATA / "responses" / "london" / "incidents.csv.bz2"
FARS = CRASHES / "us-fars-2014.csv.bz2"
US = {"holdout": CRASHES / "us-fars-2015.csv.bz2", "weight": "FATALS"}
POINTS_OFF, MOST_UNITS, LEAST_COVER, MORE_TIME, STABILITY_TIMES = 1.5, 262, 0.896, 0.25, 10


def years(first, last, later):
    return {"since": str(first), "until": str(later), "holdout": str(last + 1)}


CASES = {
    "US 2014 to 2015, 70 km, 90%": (FARS, US | {"radius": "70km", "cover": "90%"}),
    "US 2014 to 2015, 40 km, 100 units": (FARS, US | {"radius": "40km", "units": 100}),
    "Manchester serious 2019-22 to 2023, 5 km, 6 units": (
        SERIOUS,
        years(2019, 2022, 2023) | {"radius": "5km", "units": 6},
    ),
    "Manchester serious 2022 to 2023, 3 km, 85%": (
        SERIOUS,
        years(2022, 2022, 2023) | {"radius": "3km", "cover": "85%"},
    ),
    "Manchester all 2021 to 2022, 2 km, 90%": (
        EVERY,
        years(2021, 2021, 2022) | {"radius": "2km", "cover": "90%"},
    ),
    "Manchester all 2022 to 2023, 3 km, 100%": (EVERY, years(2022, 2022, 2023) | {"radius": "3km"}),
    "London 2010 to 2011, 2 km, 90%": (
        LONDON,
        years(2010, 2010, 2011) | {"radius": "2km", "cover": "90%"},
    ),
    "London 2011 to 2012, 1 km, 100 units": (
        LONDON,
        years(2011, 2011, 2012) | {"radius": "1km", "units": 100},
    ),
}


def verdict(met):
    return "met" if met else "MISSED"


def later(plan):
    """The later year's cover, and the 95% noise of its difference from an estimate."""
    result = plan.result
    covered = result.insights.holdout.metrics.covered
    sizes = (effective_size(of.weight) for of in (result.accidents, result.study.held_out))
    return covered, NORMAL_95 * np.sqrt(covered * (1 - covered) * sum(1 / size for size in sizes))


def read_defaults(plan):
    firmness = plan.result.firmness
    return firmness.alternatives, firmness.search_areas, firmness.future


def expected():
    header("Expected cover", "Units", "Fitted", "Expected", "Later", "Noise", "Target")
    for name, (file, options) in CASES.items():
        plan = siting.plan(file, **options)
        future, (covered, noise) = plan.future, later(plan)
        met = abs(future.covered - covered) <= max(POINTS_OFF / 100, noise)
        shares = (f"{share:.1%}" for share in (plan.metrics.covered, future.covered, covered))
        row(name, len(plan.sites), *shares, f"{100 * noise:.1f}", verdict(met))


def future():
    header("With --future", "Units", "Expected", "Later", "Seconds", "Target")
    for name, (file, options) in CASES.items():
        if "cover" in options and file != LONDON:
            plan, seconds = timed(siting.plan, file, future=True, **options)
            covered, units = later(plan)[0], len(plan.sites)
            met = verdict(units <= MOST_UNITS and covered >= LEAST_COVER) if file == FARS else ""
            row(name, units, f"{plan.future.covered:.1%}", f"{covered:.2%}", f"{seconds:.0f}", met)


def defaults():
    """Against the rest of a new process, which reads, plans and writes the folder."""
    example, britain = ROOT / "data", CRASHES / "great-britain.csv"
    roads = {"roads": example / "roads.osm.pbf"}
    jobs = {
        "Example, 8 km, 90%": (example / "accidents.geojson", {"radius": "8km", "cover": "90%"}),
        "Example by road, 10 min": (
            example / "accidents.geojson",
            roads | {"radius": "10min", "units": 5},
        ),
        "Manchester, median of 6": (SERIOUS, {"method": "median", "units": 6}),
        "Manchester, center of 6": (SERIOUS, {"method": "center", "units": 6}),
        "Manchester, 3 km, 90%": (SERIOUS, {"radius": "3km", "cover": "90%"}),
        "Great Britain, median of 30": (britain, {"method": "median", "units": 30}),
    }
    header("Both defaults", "The rest of the run", "The defaults", "More time", "Target")
    for name, (file, options) in jobs.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            added, seconds = timed(process.submit(whole_run, file, options).result)
        rest = seconds - added
        more = added / rest
        row(name, f"{rest:.2f}", f"{added:.2f}", f"{more:.0%}", verdict(more <= MORE_TIME))


def whole_run(file, options):
    plan = siting.plan(file, **options)
    _ = plan.result.sweep, plan.result.kmeans_need  # so that kernels they share count as the rest
    added = timed(read_defaults, plan)[1]
    with tempfile.TemporaryDirectory() as folder:
        plan.save(f"{folder}/plan")
    return added


def stability():
    random = np.random.default_rng(1)
    middles = random.uniform((10, 0), (10.5, 0.5), (6, 2))
    planted = middles[np.arange(1200) % 6] + random.normal(0, 0.012, (1200, 2))
    noise = random.uniform((10, 0), (10.5, 0.5), (1200, 2))
    inputs = {"Manchester": SERIOUS}
    for name, lonlat in {"Six planted clusters": planted, "Uniform noise": noise}.items():
        inputs[name] = pd.DataFrame(lonlat, columns=["lon", "lat"])
    header("--stability, 6 units", "One plan", "With 50 resamples", "Times", "Stability", "Firm")
    for question in ({"radius": "5km"}, {"method": "median"}):
        siting.plan(inputs["Uniform noise"][:50], units=2, stability=True, **question)
        for name, file in inputs.items():
            (_, one), (plan, many) = (
                timed(siting.plan, file, units=6, stability=asked, **question)
                for asked in (False, True)
            )
            shares = " ".join(f"{share:.2f}" for share in plan.sites.stability)
            times = f"{many / one:.1f}"
            if file is SERIOUS:
                times += f", {verdict(many <= STABILITY_TIMES * one)}"
            title = f"{name}, {next(iter(question.values()))}"
            row(title, f"{one:.1f}", f"{many:.1f}", times, shares, plan.sites.firm.sum())


PARTS = {"expected": expected, "future": future, "defaults": defaults, "stability": stability}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
