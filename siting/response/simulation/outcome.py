"""All that is reported of one fleet's simulation."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.fleet import Day, Responses, Simulation
from siting.model.measures import Service, SimulatedRuns
from siting.model.places import Sites
from siting.model.sampling import systematic_sample
from siting.response.simulation.calls import Run
from siting.response.simulation.dispatch import Answers, Routes
from siting.response.simulation.figures import RUNS, Log, half_width, ratio, responses
from siting.response.simulation.simulator import Simulator, keeps_up
from siting.response.simulation.week import DAY_MIN

QUANTILES, MOST_RANKED = 201, 100_000  # for drawing the distribution, and the calls they are of


def simulate(simulator: Simulator, sites: Sites) -> Simulation:
    """Some site has a vehicle."""
    return Outcome(simulator, sites).simulation()


class Outcome:
    """Only the figures that are asked for are worked out."""

    def __init__(self, simulator: Simulator, sites: Sites, routes: Routes | None = None) -> None:
        """`routes` from all the sites save finding them, but an empty site then counts as near."""
        self.simulator, self.fleet, self.runs = simulator, sites.fleet, simulator.runs
        self.replayed, self.weight = simulator.workload.replayed, simulator.accidents.weight
        staffed = np.arange(len(sites)) if routes else np.flatnonzero(self.fleet)
        self.routes = routes or simulator.routes(sites.take(staffed))
        self.vehicles = self.fleet[staffed]
        answers = simulator.answers(self.runs, self.routes, self.vehicles)
        self.keeps_up = keeps_up(self.runs, answers, self.vehicles)
        self.row_of = np.append(staffed, -1).astype(np.int32)
        self.answers = [each._replace(site=self.row_of[each.site]) for each in answers]
        count = len(self.weight)
        numbers: Any = [np.arange(count) * RUNS // count] if self.replayed else range(RUNS)
        logs = zip(numbers, self.runs, self.answers, strict=True)
        self.log = Log.joined([Log.of(number, run, own, self.weight) for number, run, own in logs])
        self.open_min = np.sum([run.open_min for run in self.runs], axis=0) / RUNS  # by hour
        self.days = RUNS * self.open_min.sum() / simulator.day_min

    @cached_property
    def out_min(self) -> Floats:
        """The time that vehicles are out, by site, hour of the day and run."""
        runs = zip(self.runs, self.answers, strict=True)
        out_min = np.stack([_out_minutes(run, own, len(self.fleet)) for run, own in runs], axis=-1)
        return np.repeat(out_min / RUNS, RUNS, axis=-1) if self.replayed else out_min

    @cached_property
    def overall(self) -> Responses:
        busy = self.out_min.sum(axis=(0, 1)) / (self.fleet.sum() * self.open_min.sum())
        return self._responses(0 * self.log.run, busy[None], np.zeros(len(self.weight), int))[0]

    def simulation(self) -> Simulation:
        log, fleet, simulator = self.log, self.fleet, self.simulator
        with np.errstate(invalid="ignore", divide="ignore"):
            by_site = self.out_min.sum(axis=1) / (fleet[:, None] * self.open_min.sum())
            by_hour = self.out_min.sum(axis=0) / (fleet.sum() * self.open_min[:, None])
            by_both = self.out_min.mean(axis=-1) / np.outer(fleet, self.open_min)
        busy, width = by_site.mean(axis=1), half_width(by_site)
        service, wait_min, least_min = self._per_accident()
        groups = self._groups()
        least = None if self.keeps_up else simulator.least_to_keep_up(self.routes, self.vehicles)
        return Simulation(
            workload=simulator.workload,
            calls=len(log.run),
            overall=self.overall,
            hours=self._responses(log.hour, by_hour),
            groups=groups,
            busy=busy.clip(max=1),
            busy_intervals=None if self.replayed else np.c_[busy - width, busy + width].clip(0, 1),
            busy_by_hour=by_both.clip(max=1),
            service=replace(service, runs=self._runs(service, groups)),
            wait_min=wait_min,
            least_min=least_min,
            day=self._usual_day(),
            least_vehicles=least,
        )

    def _responses(
        self, part: Ints, busy: Floats, of_accident: Ints | None = None
    ) -> dict[int, Responses]:
        radius, in_reach = self.simulator.radius, None
        # It takes no random calls to tell which accidents their nearest site reaches in time.
        if radius and of_accident is not None and not (self.replayed or self.simulator.curve):
            near = self.weight * (self.routes.travel[:, 0] <= radius)
            totals = (np.bincount(of_accident, of, len(busy)) for of in (near, self.weight))
            in_reach = ratio(*(total[:, None] for total in totals))[0]
        found = responses(self.log, part, busy, self.days, radius, in_reach, not self.replayed)
        return {at: figures for at, figures in enumerate(found) if figures}

    def _groups(self) -> dict[str, Responses]:
        if (groups := self.simulator.accidents.groups) is None:
            return {}
        log, title = self.log, groups.title.casefold()
        part, of_accident = groups.codes[log.accident].astype(np.intp), groups.codes
        by_clock = not self.replayed and title in ("hour", "weekday")
        if by_clock:  # a random call belongs to the time when it comes, and not to its accident's
            code = np.full(25, -1)
            code[getattr(self.simulator.moments, title)] = groups.codes
            drawn = log.hour
            if title == "weekday":
                week = self.runs[0].week
                at_min = np.concatenate([run.calls.at_min[run.warm_up :] for run in self.runs])
                drawn = week.week_minute[week.minute_at(at_min)] // DAY_MIN
            part = np.where(code[drawn] < 0, part, code[drawn])
        spent = np.bincount(part * RUNS + log.run, log.busy_min, len(groups.names) * RUNS)
        busy = spent.reshape(-1, RUNS) * (RUNS * self.overall.busy / (spent.sum() or 1))
        found = self._responses(part, busy, None if by_clock else of_accident)
        return {groups.names[at]: figures for at, figures in found.items()}

    def _per_accident(self) -> tuple[Service, Floats, Floats]:
        log, count, simulator = self.log, len(self.weight), self.simulator
        calls = np.bincount(log.accident, minlength=count)

        def mean(values: Any, if_never_drawn: Any) -> Floats:
            total = np.bincount(log.accident, values, count)
            return np.where(calls > 0, total / calls.clip(1), if_never_drawn)

        site, least, chance = self.row_of[self.routes.site[:, 0]], self.routes.travel[:, 0], None
        if curve := simulator.curve:
            least = curve.mean(least, simulator.timing.area_factors)
        if self.replayed:
            site[log.accident] = log.site
        elif radius := simulator.radius:
            chance = mean(log.response_min <= radius, least <= radius)
        service = Service(site, mean(log.response_min, least), chance)
        return service, mean(log.wait_min, 0.0), mean(log.least_min, least)

    def _runs(self, service: Service, groups: dict[str, Responses]) -> SimulatedRuns:
        log, simulator, calls = self.log, self.simulator, self.runs[0].calls
        weight, reached = log.weight * (log.site >= 0), (service.site >= 0) & (self.weight > 0)
        response_min = np.where(log.site >= 0, log.response_min, 0)

        def by_run(values: Any, among: Floats) -> tuple[float, ...]:
            totals = (np.bincount(log.run, of, RUNS) for of in (values * weight, among))
            return tuple(np.nan_to_num(np.add(*ratio(*totals))).tolist())

        digest = hashlib.sha256(repr((len(log.run), simulator.radius)).encode())
        for column in (
            calls.at_min,
            calls.job_min,
            calls.luck,
            simulator.accidents.lonlat[calls.accident],
        ):
            digest.update(column.tobytes())
        quantiles, accident_mean = np.empty(0), None
        if weight.any():
            rows, stands_for = systematic_sample(weight, MOST_RANKED)
            shares = np.linspace(0, 1, QUANTILES)
            quantiles = np.quantile(
                response_min[rows], shares, weights=stands_for, method="inverted_cdf"
            )
            accident_mean = float(np.average(service.travel[reached], weights=self.weight[reached]))
        return SimulatedRuns(
            digest.hexdigest()[:16],
            simulator.workload.calls_per_day,
            self.replayed,
            self.overall.metrics,
            by.title if (by := simulator.accidents.groups) else None,
            {name: figures.metrics for name, figures in groups.items()},
            by_run(log.response_min <= (simulator.radius or np.inf), log.weight),
            by_run(response_min, weight),
            tuple(quantiles.round(3).tolist()),
            accident_mean,
        )

    def _usual_day(self) -> Day:
        """The one with the median number of calls, of those that have any."""
        run, answers, moments = self.runs[0], self.answers[0], self.simulator.moments
        day = run.calls.at_min // (DAY_MIN if self.replayed else self.simulator.day_min)
        days, counts = np.unique(day[run.warm_up :], return_counts=True)
        chosen = days[np.argsort(counts, kind="stable")[len(days) // 2]]
        rows = np.flatnonzero(day == chosen)
        week_min, when = run.calls.at_min[rows], None
        if self.replayed:
            first = int(moments.day[moments.dated].min())
            when = date.fromordinal(first - (first - 1) % 7 + int(chosen))
        else:
            week_min = run.week.week_minute[run.week.minute_at(week_min)] + week_min % 1
        times = answers.wait_min[rows], answers.travel_min[rows], run.calls.job_min[rows]
        weekday, accident = int(week_min[0] // DAY_MIN % 7), run.calls.accident[rows]
        return Day(when, weekday, week_min % DAY_MIN, accident, answers.site[rows], *times)


def _out_minutes(run: Run, answers: Answers, sites: int) -> Floats:
    leaves = run.calls.at_min + answers.wait_min
    back = np.where(answers.site < 0, leaves, leaves + answers.travel_min + run.calls.job_min)
    first, last = run.spans_min[0, 0], run.spans_min[-1, 1]
    spans = leaves.clip(first, last), back.clip(first, last)
    return run.week.minutes_by_hour(*spans, answers.site.clip(0), sites)
