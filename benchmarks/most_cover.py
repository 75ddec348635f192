"""Maximal and partial cover: `python -m benchmarks.most_cover [CASE ...]`.

Times are of the whole process, report included. Every value is scored again from the written sites.
"""

import sys

import numpy as np

from benchmarks import published
from benchmarks.harness import header, row, run
from benchmarks.published import instance, records, solve

SPOPT_RATIO = 10
PUBLISHED_GAP, PUBLISHED_SECONDS = 0.001, 30
NATIONAL_GAP, NATIONAL_SECONDS, NATIONAL_GB = 0.1, 60, 2
MILLION_GB = 4


def spopt_most_cover():
    import pulp
    from spopt.locate import MCLP

    case = published.manchester()
    model = MCLP.from_cost_matrix(case.table(), case.weight, 5000, p_facilities=10)
    print(model.solve(pulp.HiGHS(msg=False), results=False).problem.objective.value())


def most(case, units, radius):
    """A run whose stated share is what its written sites cover, and no more than its bound."""
    ours = solve(case, "maxcover", units, radius)
    stated, share = ours.optimality, ours.score / case.weight.sum()
    if not np.isclose(stated["value"], share, rtol=1e-9) or stated["bound"] < stated["value"]:
        raise RuntimeError(f"{case.name}: {stated} but the sites cover {share}")
    return ours


def fewest(case, percent, radius):
    """A run whose written sites meet the target, and are as many as it states."""
    ours = solve(case, "maxcover", None, radius, ["--cover", f"{percent}%"])
    stated, short = ours.optimality, 100 * ours.score < percent * case.weight.sum()
    if short or not stated["bound"] <= stated["value"] == len(ours.sites):
        raise RuntimeError(f"{case.name}: {stated} but {len(ours.sites)} sites cover {ours.score}")
    return ours


def gap(ours):
    return abs(ours.optimality["value"] / ours.optimality["bound"] - 1)


def proof(ours):
    return "proven" if ours.optimality["proven"] else f"{gap(ours):.2%}"


def verdict(*conditions):
    return "met" if all(conditions) else "MISSED"


def manchester():
    runs = [most(published.manchester(), 10, 5000) for _ in range(3)]
    ours = min(runs, key=lambda one: one.run.seconds)
    peer = run([sys.executable, "-m", "benchmarks.most_cover", "spopt"], limit_s=200)
    if peer.code:
        raise RuntimeError(f"spopt exited with {peer.code}:\n{peer.err}")
    ratio, covered = peer.seconds / ours.run.seconds, round(abs(float(peer.out)))
    met = verdict(ratio >= SPOPT_RATIO, covered == ours.score, ours.optimality["proven"])
    header("Manchester, 305 candidates, 10 units at 5 km", "Covered", "Seconds", "GB", "Target")
    row(
        "siting",
        f"{ours.score:,.0f}, {proof(ours)}",
        f"{ours.run.seconds:.1f}",
        f"{ours.run.peak_gb:.2f}",
        f"{SPOPT_RATIO}x, proven: {met}",
    )
    row(
        "spopt with HiGHS",
        f"{covered:,}",
        f"{peer.seconds:.1f}",
        f"{peer.peak_gb:.2f}",
        f"{ratio:.1f}x as long",
    )


def against_published(containing):
    header(
        "Instance", "Units", "Ours", "Published", "Short by", "Gap to bound", "Seconds", "Target"
    )
    for record in records("maxcover", containing):
        ours = most(instance(record.file), record.units, record.radius)
        short = 1 - ours.score / record.value
        if record.name == "san-francisco":
            target = f"equal, proven: {verdict(short == 0, ours.optimality['proven'])}"
        else:
            met = verdict(short <= PUBLISHED_GAP, ours.run.seconds <= PUBLISHED_SECONDS)
            target = f"{PUBLISHED_GAP:.1%} in {PUBLISHED_SECONDS} s: {met}"
        row(
            record.name,
            record.units,
            f"{ours.score:,.0f}",
            f"{record.value:,.0f} ({record.status})",
            f"{short:.3%}",
            proof(ours),
            f"{ours.run.seconds:.1f}",
            target,
        )


def at_scale(title, case, target, is_met):
    header(title, "Plan", "Bound", "Gap", "Seconds", "GB", target)
    for question, shape, ask in (
        ("90% within 15 km", "{:,.0f} units", lambda: fewest(case, 90, 15_000)),
        ("100 units at 15 km", "{:.2%}", lambda: most(case, 100, 15_000)),
    ):
        ours = ask()
        row(
            question,
            shape.format(ours.optimality["value"]),
            shape.format(ours.optimality["bound"]),
            proof(ours),
            f"{ours.run.seconds:.0f}",
            f"{ours.run.peak_gb:.2f}",
            verdict(*is_met(ours)),
        )


def great_britain():
    at_scale(
        "Great Britain, sites anywhere",
        published.great_britain(),
        f"{NATIONAL_GAP:.0%}, {NATIONAL_SECONDS} s, {NATIONAL_GB} GB",
        lambda ours: (
            gap(ours) <= NATIONAL_GAP,
            ours.run.seconds <= NATIONAL_SECONDS,
            ours.run.peak_gb <= NATIONAL_GB,
        ),
    )


def million():
    at_scale(
        "1,000,000 accidents, 10,000 candidates",
        published.million(),
        f"{MILLION_GB} GB",
        lambda ours: (ours.run.peak_gb <= MILLION_GB,),
    )


CASES = {
    "manchester": manchester,
    "table": lambda: against_published("san-francisco"),
    "new-york": lambda: against_published("NewYork"),
    "san-francisco": lambda: against_published("SanFrancisco"),
    "great-britain": great_britain,
    "million": million,
}

if __name__ == "__main__":
    if sys.argv[1:] == ["spopt"]:
        spopt_most_cover()
    else:
        most(published.manchester(candidates=False), 2, 5000)  # compile the kernels
        for name in sys.argv[1:] or CASES:
            CASES[name]()
