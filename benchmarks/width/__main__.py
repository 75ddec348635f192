"""Time every way through siting beside a peer, on inputs of five shapes and three sizes."""

import argparse
import shlex

from benchmarks.browser import chromium, drag_ms, open_page
from benchmarks.harness import SITING, header, row, run
from benchmarks.width.jobs import GROUPS, JOBS
from benchmarks.width.shapes import SHAPES
from benchmarks.width.timing import Side, Trial

SIZES = 100, 10_000, 1_000_000
OUTGROWN_S = 3
FIGURES = {
    "units": "{:.0f} units",
    "covered": "{:.2%}",
    "objective": "{:.2%} over the stages",
    "likelihood": "log-likelihood {:.3f}",
    **{name: name + " {:,.0f} m" for name in ("rms", "mean", "max")},
}


def asked():
    parser = argparse.ArgumentParser("python -m benchmarks.width", description=__doc__)
    names = ", ".join([*GROUPS, "start-up", *JOBS, *SHAPES])
    parser.add_argument("only", nargs="*", help=f"numbers of accidents, or some of: {names}")
    parser.add_argument("--every-shape", action="store_true", help="else the shapes take turns")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--python-only", action="store_true")
    parser.add_argument("--commands", action="store_true", help="print them instead")
    options = parser.parse_args()
    known = {*GROUPS, "start-up", *JOBS, *SHAPES}
    if unknown := [word for word in options.only if word not in known and not word.isdecimal()]:
        parser.error(f"unknown: {', '.join(unknown)}")
    return options


def cases(jobs, options):
    sizes = [int(word) for word in options.only if word.isdecimal()] or SIZES
    shapes = list(SHAPES) if options.every_shape else [s for s in SHAPES if s in options.only]
    for name in jobs:
        for count in sizes:
            turn = list(JOBS).index(name) + len(str(count))
            for shape in shapes or [list(SHAPES)[turn % len(SHAPES)]]:
                yield name, shape, count


def start_up():
    header("Start-up", "Seconds: best of 5", "Worst")
    for words, code in ("--help", 0), ("plan --help", 0), ("plan crashes.csv --radios 8km", 2):
        runs = [run([*SITING, *words.split()]) for _ in range(5)]
        assert {done.code for done in runs} == {code}
        row(f"`siting {words}`", *(f"{of(r.seconds for r in runs):.2f}" for of in (min, max)))


def side_by_side(ours_s, peer_s, peer_failure):
    """Three cells: our seconds, the peer's, and the ratio, which is bold where we are slower."""
    ours, peer = (each and f"{each:.3g}" for each in (ours_s, peer_s))
    if not (ours and peer):
        return (ours, peer_failure, "") if ours else ("", "", "")
    ratio = peer_s / ours_s
    return ours, peer, f"{ratio:.1f}x" if ratio >= 1 else f"**{ratio:.2f}x**"


def time_job(trial, options, outgrown):
    """`outgrown` collects the jobs whose peer is not worth trying on a larger input."""
    ours = trial.siting(not options.python_only)
    if ours.failure:
        return [ours.failure]
    skip = options.no_peers or (trial.count > SIZES[1] and trial.name in outgrown)
    peer = Side(failure="not run") if skip else trial.peer(ours)
    if trial.count == SIZES[1] and (not peer.python_s or peer.python_s > OUTGROWN_S):
        outgrown.add(trial.name)
    sides, figure = [side for side in (ours, peer) if side.python_s], trial.job.figure
    return [
        *side_by_side(ours.process_s, peer.process_s, peer.failure),
        *side_by_side(ours.python_s, peer.python_s, peer.failure),
        " / ".join(f"{side.peak_gb:.1f}" for side in sides),
        " / ".join(FIGURES[figure].format(side.figures[figure]) for side in sides if figure),
    ]


def time_page(report):
    with chromium() as browser:
        page, usable_ms = open_page(browser, report)
        moves = drag_ms(page)
    drag = f"{max(moves):.0f}" if moves else "not offered"
    return f"{report.stat().st_size / 1e6:.2f}", f"{usable_ms / 1e3:.2f}", drag


def main():
    options, pages, outgrown = asked(), [], set()
    named = {*options.only} & {*GROUPS, *JOBS, "start-up"} or {*GROUPS, "start-up"}
    if "start-up" in named:
        start_up()
    for group, all_jobs in GROUPS.items():
        jobs = [name for name in all_jobs if named & {name, group}]
        if jobs and not options.commands:
            times = "Command, s", "Peer", "Ratio", "Python, s", "Peer", "Ratio"
            header(group.title(), "Accidents", "Shape", *times, "GB", "siting / peer")
        for name, shape, count in cases(jobs, options):
            with Trial(name, shape, count) as trial:
                if options.commands:
                    print(shlex.join(map(str, trial.command_line())))
                    continue
                row(name, f"{count:,}", shape, *time_job(trial, options, outgrown))
                if trial.job.page and trial.report.exists():
                    pages.append((name, f"{count:,}", shape, *time_page(trial.report)))
    if pages:
        header("Page", "Accidents", "Shape", "MB", "Usable after, s", "Slowest drag step, ms")
        for cells in pages:
            row(*cells)


if __name__ == "__main__":
    main()
