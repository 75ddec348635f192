"""Run whole processes under time and memory caps, and print the results as Markdown."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
SCRATCH = Path(tempfile.gettempdir()) / "siting-benchmarks"
SITING = [sys.executable, "-m", "siting"]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_gb: float
    code: int  # 124 when the time ran out
    out: str
    err: str


def run(command, limit_s=300, memory_gb=12, env=None):
    """Run `command` under `timeout` and the limit that `ulimit -v` sets."""

    def set_limits():
        resource.setrlimit(resource.RLIMIT_AS, (int(memory_gb * 2**30),) * 2)

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(
            ["timeout", "-k", "5", str(limit_s), *map(str, command)],
            stdout=out,
            stderr=err,
            cwd=ROOT,
            env={**os.environ, **(env or {})},
            preexec_fn=set_limits,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        return Run(seconds, usage.ru_maxrss / 2**20, process.returncode, out.read(), err.read())


def fastest(command, repeats=3, **caps):
    """The best of a few runs, each of which must succeed."""
    runs = [run(command, **caps) for _ in range(repeats)]
    for attempt in runs:
        if attempt.code:
            raise RuntimeError(f"{command} exited with {attempt.code}:\n{attempt.err}")
    return min(runs, key=lambda attempt: attempt.seconds)


def timed(work, *arguments, **options):
    """What the call gives, and its seconds."""
    started = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - started


def header(*titles):
    print()
    row(*titles)
    print("|" + "---|" * len(titles))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
