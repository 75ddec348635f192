"""Ten scenarios in one file against ten separate runs: python -m benchmarks.scenarios [CASE...]"""

import json
import sys

from benchmarks.harness import DATA, SCRATCH, SITING, fastest, header, row

MANCHESTER = DATA / "crashes" / "manchester"

# For each case: the accidents, the shared options, and the numbers of new units.
CASES = {
    "manchester": (
        MANCHESTER / "all-crashes.csv",
        {
            "existing": MANCHESTER / "fire-stations.geojson",
            "weight": "severity:Fatal=10,Serious=5,Slight=1",
            "by": "district",
            "holdout": "2023",
            "radius": "3km",
        },
        range(10),
    ),
    "great-britain": (DATA / "crashes" / "great-britain.csv", {}, range(5, 55, 5)),
}


def measure(case):
    accidents, shared, numbers = CASES[case]
    folder = SCRATCH / "scenarios" / case
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"{key} = '{value}'" for key, value in {"accidents": accidents, **shared}.items()]
    lines += [f"[scenarios.{units}]\nunits = {units}" for units in numbers]
    (folder / "ten.toml").write_text("\n".join(lines), "utf-8")

    def plan(units):
        options = [f"--{key}={value}" for key, value in (shared | {"units": units}).items()]
        out = folder / f"alone-{units}"
        return fastest([*SITING, "plan", accidents, *options, "--json", "--out", out], repeats=1)

    plan(numbers[1])  # warms the cache
    alone = [plan(units) for units in numbers]
    command = [*SITING, "compare", folder / "ten.toml", "--json", "--out", folder / "together"]
    together = fastest(command, repeats=1)
    figures = [json.loads(run.out)["metrics"] for run in alone]
    same = figures == [plan["metrics"] for plan in json.loads(together.out)["plans"]]
    apart = sum(run.seconds for run in alone)
    times = (f"{seconds:.1f} s" for seconds in (together.seconds, apart))
    row(case, *times, f"{together.seconds / apart:.2f}", "at most 0.5", "yes" if same else "NO")


if __name__ == "__main__":
    header("Case", "One file", "Ten runs", "Ratio", "Target", "Same figures")
    for name in sys.argv[1:] or CASES:
        measure(name)
