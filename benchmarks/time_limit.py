"""How far each kind of question overruns: `python -m benchmarks.time_limit [WORD ...]`.

With words, only the questions whose name holds one. The time runs from the end of reading to the
measured plan, once the kernels are compiled. A limit holds if the overrun is at most 10% of
it or two seconds.
"""

import json
import sys
import time

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, header, row, run
from benchmarks.limits import priced, saved
from benchmarks.published import PUBLISHED

LIMIT_S, GIVE_UP_S, MEMORY_GB = 5, 120, 8


def questions():
    """By name: the accidents, and the keywords of `siting.plan`."""
    lonlat = pd.read_csv(DATA / "crashes" / "great-britain.csv").dropna().to_numpy()
    load = np.random.default_rng(0).integers(1, 5, len(lonlat))
    lon, lat = lonlat.T
    britain = saved("britain-loads", lon=lon, lat=lat, band=lat // 1.5, load=load)
    sites, today = priced("2001-candidates", lonlat[::70]), priced("101-units", lonlat[::1400])
    listed, near = {"candidates": sites}, {"radius": "15km"}
    asked = {
        "plain full cover": near,
        "plain full cover, candidates": {"radius": "60km", **listed},
        "plain 90% cover": {**near, "cover": "90%"},
        "plain most cover": {**near, "units": 100},
        "plain most cover, candidates": {**near, "units": 100, **listed},
        "plain median": {"method": "median", "units": 100},
        "plain median, candidates": {"method": "median", "units": 100, **listed},
        "plain center": {"method": "center", "units": 100},
        "plain center, candidates": {"method": "center", "units": 100, **listed},
        "plain thousands, 2km": {"radius": "2km"},
        "plain thousands, 1m": {"radius": "1m"},
        "plain thousands, 1m for 90%": {"radius": "1m", "cover": "90%"},
        "capacity, fewest": {**near, "capacity": 500},
        "capacity, loads": {**near, "capacity": 1250, "load": "load"},
        "capacity, most cover": {"radius": "25km", "capacity": 1500, "units": 100},
        "capacity, median": {"capacity": 1500, "units": 100},
        "capacity, median, candidates": {"capacity": 1500, "units": 100, **listed},
        "capacity, thousands": {**near, "capacity": 20},
        "capacity, 1": {**near, "capacity": 1},
        "backup": {"radius": "25km", "backup": 2, "cover": "90%"},
        "backup, thousands": {"radius": "4km", "backup": 2},
        "backup, 1m": {"radius": "1m", "backup": 2},
        "busy": {**near, "busy": "30%", "units": 100},
        "busy, thousands": {"radius": "2km", "busy": "30%", "units": 5000},
        "move": {**near, "existing": today, "move": 10},
        "move, median": {"method": "median", "existing": today, "move": 10},
        "close": {**near, "existing": today, "close": 10},
        "budget": {**near, **listed, "site_cost": "price", "budget": 7000},
        "each": {**near, "cover": "90%", "by": "band", "each": True},
    }
    x, y, capacity, demand = np.loadtxt(PUBLISHED / "cpmp" / "p3038_600.dat", skiprows=1).T
    board = saved("p3038", lon=32 + x / 2e4, lat=y / 2e4, demand=demand)
    packed = {"candidates": board, "units": 600, "capacity": capacity[0], "load": "demand"}
    return {name: (britain, options) for name, options in asked.items()} | {
        "capacity, p3038_600": (board, packed)
    }


def timed(accidents, options):
    """In a process of its own: print the times, the answer and whether it compiled."""
    import siting
    from siting.compiled import on_first_compile

    marks, compiled = [], []

    def progress(status):
        if status == "Planning":
            marks.append(time.perf_counter())

    try:
        with on_first_compile(lambda: compiled.append(True)):
            plan = siting.plan(accidents, **options, progress=progress)
        best = plan.optimality
        answer = f"{len(plan.result.sites):,} units; {best.objective} {best.value:,.6g}"
        answer += "" if best.bound is None else f", bound {best.bound:,.6g}"
    except siting.InputError as refusal:
        answer = str(refusal)
    print(json.dumps([time.perf_counter() - marks[-1], answer, compiled]))


def main(words):
    header(f"`--time-limit {LIMIT_S}`", "Seconds", "Overrun", "Holds", "GB", "Answer")
    for name, (accidents, options) in questions().items():
        if words and not any(word in name for word in words):
            continue
        job = json.dumps([accidents, {**options, "time_limit": LIMIT_S}], default=str)
        command = [sys.executable, "-m", "benchmarks.time_limit", "--child", job]
        ran = run(command, GIVE_UP_S, MEMORY_GB)
        if not ran.code and json.loads(ran.out)[2]:  # it compiled, which the limit does not cover
            ran = run(command, GIVE_UP_S, MEMORY_GB)
        if ran.code:
            cause = "stopped" if ran.code == 124 else ran.err.strip().rpartition("\n")[2]
            row(name, f"{ran.seconds:.0f}", "", "no", f"{ran.peak_gb:.1f}", cause)
            continue
        seconds, answer, _ = json.loads(ran.out)
        over = max(seconds - LIMIT_S, 0)
        holds = "yes" if over <= max(2, LIMIT_S / 10) else "no"
        figures = (f"{figure:.1f}" for figure in (seconds, over))
        row(name, *figures, holds, f"{ran.peak_gb:.1f}", answer)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        timed(*json.loads(sys.argv[2]))
    else:
        main(sys.argv[1:])
