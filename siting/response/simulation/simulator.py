"""One set of calls, against which any fleet can be tried."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from siting.compiled import in_threads
from siting.model.arrays import Bools, Ints, totals_by
from siting.model.bisection import first_that
from siting.model.calibration import Calibration, ResponseCurve
from siting.model.fleet import Workload
from siting.model.moments import Moments
from siting.model.places import Accidents, Sites
from siting.model.travel import Spots, Travel
from siting.response.simulation.calls import Arrivals, Jobs, Run, recorded_weekdays, replay
from siting.response.simulation.dispatch import Answers, Routes, Timing, dispatch
from siting.response.simulation.figures import RUNS

# Random calls in all: for shares good to about 0.2 points, and several calls at each accident.
FEWEST_CALLS, CALLS_PER_ACCIDENT, MOST_CALLS = 400_000, 8, 2_000_000
# A fleet cannot keep up when its work is this share of its time: over all runs, or in any one.
FULL, FULL_IN_ONE_RUN = 0.995, 1.05
FIGURES, SEARCH = 0, 1  # streams of random numbers: a plan is never judged by those that chose it


@dataclass(frozen=True, eq=False)
class Simulator:
    """The calls depend on the seed and not on the fleet, so all fleets meet the same ones."""

    accidents: Accidents
    travel: Travel  # in minutes; with a calibration, the travel that its curves take
    spots: Spots
    jobs: Jobs
    kept: Bools  # the minutes of the week that are simulated
    radius: float | None = None
    calls_per_day: float | None = None  # if not those of the accidents
    calibration: Calibration | None = None
    seed: int = 0
    calls: int = FEWEST_CALLS

    @cached_property
    def moments(self) -> Moments:
        return self.accidents.moments or Moments.unknown(len(self.accidents))

    @cached_property
    def workload(self) -> Workload:
        moments, days, recorded = self.moments, None, None
        if moments.dated.any():
            days = max(int(recorded_weekdays(moments) @ self.kept.any(axis=1)), 1)
            recorded = len(moments) / days
        by_hour, by_day = moments.timed.any(), (moments.days == 1).any()
        pattern = ("week" if by_day else "hours") if by_hour else "weekdays" if by_day else ""
        exact = moments.timed & (moments.days == 1)
        replayed = self.calls_per_day is None and bool(exact.mean() > 0.5)
        assumed = self.calls_per_day or recorded or 0.0
        return Workload(assumed, recorded, days, self.jobs.mean_min, replayed, pattern)

    @property
    def day_min(self) -> int:
        """How much of a day is simulated."""
        return int(self.kept.sum(axis=1).max())

    @cached_property
    def arrivals(self) -> Arrivals:
        return Arrivals.like(self.moments, self.jobs, self.workload.calls_per_day, self.kept)

    @property
    def curve(self) -> ResponseCurve | None:
        """One from the nearest station would count again the calls that it was too busy for."""
        return (fit.responder or fit.nearest) if (fit := self.calibration) else None

    @cached_property
    def timing(self) -> Timing:
        return Timing.of(self.curve, self.accidents.lonlat) if self.curve else Timing()

    def known(self, sites: Sites) -> Bools:
        calibration = self.calibration
        return calibration.knows(sites.lonlat) if calibration else np.ones(len(sites), bool)

    def routes(self, sites: Sites) -> Routes:
        located = self.travel.locate_sites(sites)
        return Routes.of(self.travel, located, self.spots, self.known(sites))

    def random_runs(self, calls: int, stream: int = SEARCH, runs: int = RUNS) -> list[Run]:
        arrivals, streams = self.arrivals, np.random.default_rng([self.seed, stream]).spawn(runs)
        return in_threads(lambda random: arrivals.draw(calls // runs, random), streams)

    @cached_property
    def runs(self) -> list[Run]:
        """Those that every figure comes from."""
        if self.workload.replayed:
            random = np.random.default_rng([self.seed, FIGURES])
            return [replay(self.moments, self.jobs, self.kept, random)]
        wanted = min(CALLS_PER_ACCIDENT * len(self.accidents), MOST_CALLS)
        return self.random_runs(max(wanted, self.calls), FIGURES)

    def answers(self, runs: Sequence[Run], routes: Routes, vehicles: Ints) -> list[Answers]:
        timing = self.timing
        return in_threads(lambda run: dispatch(run.calls, routes, vehicles, timing), runs)

    def least_to_keep_up(self, routes: Routes, vehicles: Ints) -> int:
        """The fewest that keep up, when more are added to the sites with the most calls each."""
        runs = self.runs[:: 1 if self.workload.replayed else 2]
        calls = totals_by(routes.site[:, 0], len(vehicles))

        def enough(more: int) -> bool:
            larger = vehicles.copy()
            for _ in range(more):
                larger[np.argmax(calls / larger)] += 1
            return keeps_up(runs, self.answers(runs, routes, larger), larger)

        return int(vehicles.sum()) + first_that(enough, range(1, sys.maxsize))


def keeps_up(runs: Sequence[Run], answers: Sequence[Answers], vehicles: Ints) -> bool:
    """Whether the work, with the longer journeys that busy vehicles cause, fits into their time."""
    if not any(each.wait_min.any() for each in answers):
        return True
    work = np.empty((len(runs), len(vehicles)))
    for at, (run, each) in enumerate(zip(runs, answers, strict=True)):
        site = each.site[run.warm_up :]
        busy_min = (each.travel_min + run.calls.job_min)[run.warm_up :]
        work[at] = totals_by(site, len(vehicles), busy_min) / run.open_min.sum()
    share, cut_off = work.sum(axis=1) / vehicles.sum(), (work.mean(axis=0) / vehicles.clip(1)).max()
    return bool(share.mean() < FULL and max(share.max(), cut_off) < FULL_IN_ONE_RUN)
