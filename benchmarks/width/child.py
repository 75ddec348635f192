"""One side of one job in a process of its own. It prints its findings as lines of JSON.

Through Python, a side first does the job on a few accidents, which loads its libraries.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from benchmarks.harness import timed

QUICK_S, QUICK_REPEATS = 0.3, 3


def say(**found):
    print(json.dumps(found), flush=True)


def siting_figures(task):
    import siting

    shutil.rmtree(os.environ["SITING_CACHE"], ignore_errors=True)  # peers keep no road network
    outcome = getattr(siting, task["command"])(task["input"], **task["options"])
    if task["command"] in ("compare", "calibrate"):
        return {}
    result = outcome.result
    metres = result.service.travel * (1000 if result.metrics.unit == "min" else 1)
    return {
        "units": result.units,
        "objective": result.optimality and result.optimality.value,
        "rms": (metres @ metres / len(metres)) ** 0.5,
        "mean": metres.mean(),
        "max": metres.max(),
        "covered": result.metrics.covered,
        "likelihood": getattr(result.explanation, "log_likelihood", None),
    }


def peer_answer(task):
    from benchmarks.width.peers.run import answer

    return answer(task["peer"], task["peer_sources"], task["peer_options"], task["units"])


def through_python(figures_of, warm_up, task):
    for each in warm_up, task:
        each["input"] = each["sources"] if len(each["sources"]) > 1 else each["sources"][0]
        if each["in_memory"]:
            import geopandas

            each["input"] = geopandas.read_parquet(each["input"])
            each["peer_sources"] = [each["input"]]
    figures_of(warm_up)
    times = []
    while not times or (len(times) < QUICK_REPEATS and min(times) < QUICK_S):
        figures, seconds = timed(figures_of, task)
        times.append(seconds)
    say(seconds=min(times), **figures)


if __name__ == "__main__":
    side, warm_up, task = sys.argv[1], *map(json.loads, sys.argv[2:])
    if side == "peer-script":
        _, write = peer_answer(task)
        say(answered=True)
        write(Path(task["out"]))
    elif side == "peer":
        through_python(lambda each: peer_answer(each)[0], warm_up, task)
    else:
        through_python(siting_figures, warm_up, task)
