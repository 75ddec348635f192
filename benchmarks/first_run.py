"""Each question from an empty cache: `python -m benchmarks.first_run [--against DIR] [NAME ...]`.

DIR is another checkout with its own `.venv`. The compile time is the first run's less the second's,
by the clock.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, fastest, header, row

ROADS = f"--roads {ROOT / 'data' / 'roads.osm.pbf'}"
QUESTIONS = {
    "default": "",
    "full-cover": "--radius 8km",
    "partial-cover": "--radius 5km --units 5",
    "share": "--radius 5km --cover 90%",
    "center": "--method center --units 5",
    "median": "--method median --units 5",
    "capacity": "--radius 8km --capacity 400",
    "roads": f"{ROADS} --radius 8min",
    "em": "--method em --units 5",
    **{name: f"--method {name} --units 5" for name in ("ward", "single", "average", "divisive")},
}


def first_and_second(python, checkout, options):
    with tempfile.TemporaryDirectory() as folder:
        env = {"NUMBA_CACHE_DIR": folder, "SITING_CACHE": folder, "PYTHONPATH": str(checkout)}
        command = [python, "-P", "-m", "siting", "plan", ROOT / "data" / "accidents.geojson"]
        command += [*options.split(), "--out", Path(folder, "plan")]
        return fastest(command, 1, env=env), fastest(command, 1, env=env)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(QUESTIONS))
    parser.add_argument("--against", type=Path, metavar="DIR")
    asked = parser.parse_args()
    checkouts = {"this": (sys.executable, ROOT)}
    if asked.against:
        other = asked.against.resolve()
        checkouts = {other.name: (other / ".venv" / "bin" / "python", other)} | checkouts
    header("Question", "Checkout", "First run", "Second", "Compiling", "Ratio")
    for name in asked.names or QUESTIONS:
        compiling_s = []
        for title, (python, checkout) in checkouts.items():
            first, second = first_and_second(python, checkout, QUESTIONS[name])
            compiling_s.append(first.seconds - second.seconds)
            ratio = compiling_s[-1] / compiling_s[0]
            times = first.seconds, second.seconds, compiling_s[-1]
            row(name, title, *(f"{each:.1f} s" for each in times), f"{ratio:.2f}")


if __name__ == "__main__":
    main()
