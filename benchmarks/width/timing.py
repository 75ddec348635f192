"""Time one job on one input: siting and its peer, each as a whole process and through Python."""

import json
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.harness import SCRATCH, SITING, run
from benchmarks.width.files import file_of
from benchmarks.width.jobs import COMPARED_UNITS, COMPARED_VEHICLES, JOBS
from benchmarks.width.shapes import SHAPES

PEER_PATIENCE, PEER_LEAST_S, PEER_GB = 2.2, 8, 12
FILE_OPTIONS = "candidates", "existing", "sites", "roads", "matrix", "calibration"


@dataclass
class Side:
    """Seconds are None where there was no answer, and `failure` then says why."""

    process_s: float | None = None
    python_s: float | None = None
    peak_gb: float | None = None
    figures: dict = field(default_factory=dict)
    failure: str = ""


class Trial:
    """Use in a `with`, which removes the results afterwards."""

    def __init__(self, name, shape, count):
        self.name, self.job, self.shape, self.count = name, JOBS[name], shape, count
        SCRATCH.mkdir(exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.env = {"SITING_CACHE": str(self.folder / "cache")}
        self.warm_up, self.task = self._task(self.job.warm_up_accidents), self._task(count)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.folder)

    def _task(self, count):
        km = SHAPES[self.shape].radius_km
        values = {"km": km, "twice": 2 * km, "eighth": count // 8}
        options = {
            key: value.format(**values) if isinstance(value, str) else value
            for key, value in self.job.options.items()
        }
        for key in options.keys() & FILE_OPTIONS:
            if options[key] != "none":
                options[key] = str(file_of(options[key], self.shape, count))
        sources = peer_sources = [str(file_of(self.job.accidents, self.shape, count))]
        if self.name == "compare-scenarios":
            sources = [self._scenario_file(sources[0], count, "units", COMPARED_UNITS, {})]
        if self.name == "compare-folders":
            sources = peer_sources = [self._saved(sources[0], count, n) for n in COMPARED_UNITS]
        peer_options = options
        if not options.keys() & {"sites", "close"}:  # integer programs need candidates
            peer_options = options | {"candidates": str(file_of("candidates.csv", self.shape, 0))}
        if self.name == "job-compare":
            file = self._scenario_file(sources[0], count, "vehicles", COMPARED_VEHICLES, options)
            sources, options = [file], {}
        return {
            **{"command": self.job.command, "sources": sources, "options": options},
            **{"peer": self.job.peer, "peer_sources": peer_sources, "peer_options": peer_options},
            **{"in_memory": self.name == "geodataframe", "out": str(self.folder)},
        }

    def _scenario_file(self, accidents, count, option, values, shared):
        path = self.folder / f"{count}.toml"
        top = "".join(
            f"{key} = '{text}'\n" for key, text in ({"accidents": accidents} | shared).items()
        )
        path.write_text(
            top + "".join(f"[scenarios.{each}]\n{option} = {each}\n" for each in values)
        )
        return str(path)

    def _saved(self, accidents, count, units):
        folder = self.folder / f"{count}-{units}"
        run([*SITING, "plan", accidents, "--units", units, "--out", folder])
        return str(folder)

    @property
    def report(self):
        return self.folder / "result" / "report.html"

    def command_line(self):
        words = [*SITING, self.task["command"], *self.task["sources"], "--out", self.report.parent]
        for key, value in self.task["options"].items():
            words += ["--" + key.replace("_", "-"), *([] if value is True else [value])]
        return words

    def siting(self, whole_process=True):
        side = Side()
        if whole_process and not self.task["in_memory"]:
            done = run(self.command_line(), env=self.env)
            if "Compiling" in done.err:
                shutil.rmtree(self.env["SITING_CACHE"], ignore_errors=True)
                done = run(self.command_line(), env=self.env)
            if done.code not in (0, 3):
                return Side(failure=f"exit {done.code}: {done.err.strip().splitlines()[-1]}")
            side.process_s, side.peak_gb = done.seconds, done.peak_gb
        return self._through_python("siting", side)

    def peer(self, ours):
        limit_s = round(max(PEER_LEAST_S, PEER_PATIENCE * (ours.process_s or ours.python_s)))
        self.task["units"] = ours.figures.get("units")
        self.warm_up["units"] = 2
        side = Side()
        if ours.process_s:
            done = self._child("peer-script", limit_s)
            if done.code:
                side.failure = _failure(done, limit_s)
                if "answered" not in done.out:
                    return side
            else:
                side.process_s, side.peak_gb = done.seconds, done.peak_gb
        return self._through_python("peer", side, 2 * limit_s)

    def _through_python(self, who, side, limit_s=300):
        done = self._child(who, limit_s)
        if done.code:
            side.failure = _failure(done, limit_s)
        else:
            side.figures = json.loads(done.out.splitlines()[-1])
            side.python_s = side.figures["seconds"]
            side.peak_gb = side.peak_gb or done.peak_gb
        return side

    def _child(self, who, limit_s):
        tasks = (json.dumps({"units": None} | task) for task in (self.warm_up, self.task))
        command = [sys.executable, "-m", "benchmarks.width.child", who, *tasks]
        return run(command, limit_s, PEER_GB, self.env)


def _failure(done, limit_s):
    if done.code in (124, 137, -9):
        return f"over {limit_s}"
    if any(sign in done.err for sign in ("MemoryError", "bad_alloc")):
        return f"over {PEER_GB} GB"
    return f"failed: {done.err.strip().splitlines()[-1:]}"
