"""`--also` and `--stages`: `python -m benchmarks.standards [manchester] [britain]`.

On Manchester, both sides start from the same tables in memory.
"""

import sys

import geopandas
import numpy as np

import siting
from benchmarks import published
from benchmarks.harness import header, row, timed
from benchmarks.limits import each_option
from tests.textbook.standards import in_stages, with_standards

PEER_SECONDS = 60


def until_stopped(program, *arguments):
    try:
        return program(*arguments, seconds=PEER_SECONDS)
    except TimeoutError as stopped:
        return f"stopped: {stopped}"


def manchester():
    case = published.manchester()
    travel, sites = case.table(), case.candidates[["lon", "lat"]]
    accidents, weight = geopandas.read_file(case.arguments[0])[["geometry"]], np.ones(len(travel))
    all_in_8 = {"also": "100% within 8km"}
    cases = [
        ({"radius": "5km", "stages": "2,4,6"}, in_stages, [2, 4, 6], 5000),
        ({"radius": "3km", "stages": "5,10,15"}, in_stages, [5, 10, 15], 3000),
        (
            {"radius": "5km", "cover": "90%"} | all_in_8,
            with_standards,
            [(5000, 0.9, 1), (8000, 1, 1)],
        ),
        (
            {"radius": "4km", "units": 12} | all_in_8,
            with_standards,
            [(4000, 0, 1), (8000, 1, 1)],
            12,
        ),
    ]
    for options, *_ in cases[::2]:  # loads the kernels
        siting.plan(accidents[:200], candidates=sites[:20], **options)
    header("Manchester, 305 candidates", "siting", "Seconds", "Plain HiGHS", "Seconds", "Ratio")
    for options, program, *arguments in cases:
        plan, ours = timed(siting.plan, accidents, candidates=sites, **options)
        best, theirs = timed(until_stopped, program, travel, weight, *arguments)
        claim = plan.optimality
        found = f"{claim.value:.6g}, {'proven' if claim.proven else f'bound {claim.bound:.6g}'}"
        typed = " ".join(f"--{name} {value}" for name, value in options.items())
        stopped = isinstance(best, str)
        best, ratio = best if stopped else f"{best:.6g}", f"{'over ' * stopped}{theirs / ours:.1f}x"
        row(f"`{typed}`", found, f"{ours:.1f}", best, f"{theirs:.1f}", ratio)


def britain():
    each_option(
        "Great Britain",
        published.great_britain().arguments[0],
        [
            ["--radius", "15km", "--stages", "50,100,150"],
            ["--radius", "15km", "--cover", "90%", "--also", "100% within 40km"],
        ],
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("manchester", "britain"):
        {"manchester": manchester, "britain": britain}[name]()
