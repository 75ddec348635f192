"""What placing vehicles needs: the search, the simulation that judges it, and the way back."""

from collections import Counter
from dataclasses import replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from siting.location.fleet.layout import Layout, Post
from siting.location.fleet.search import FleetSearch
from siting.model.area import inside
from siting.model.arrays import Bools, Floats
from siting.model.fleet import Simulation
from siting.model.measures import Metrics
from siting.model.places import Sites
from siting.model.scenario import MOST_VEHICLES_PLACED
from siting.planning.fleet.measure import simulator_for
from siting.planning.fleet.stations import existing_row, gathered
from siting.planning.moves import matched_moves
from siting.planning.problem import Problem
from siting.response.hypercube import Hypercube
from siting.response.metrics import meets, share_of
from siting.response.simulation.calls import Run
from siting.response.simulation.dispatch import Routes
from siting.response.simulation.outcome import Outcome

Sizes = tuple[tuple[int, Metrics], ...]
CURVE_STEPS, STEPS_IN_FLEET = (-2, -1, 1, 2, 3), 20  # a step is at least one vehicle
SEARCH_TIME = 0.9  # of the time left
TRIAL_RUNS = 4


def sizes_at(problem: Problem, sites: Sites, simulation: Simulation) -> Sizes:
    """For given sites: with vehicles added to them and taken from them."""
    if problem.radius is None or sites.fleet.sum() > MOST_VEHICLES_PLACED:
        return ()
    study = replace(problem.study, existing=sites.by_unit())
    candidates = replace(sites, vehicles=None, added=None)
    own = replace(problem, study=study, candidates=candidates, among="candidates")
    placing = Placing(own, problem.tuning.fleet.curve_points)
    layout = placing.search.start(Sites.at())
    placing.judged[frozenset(layout.vehicles.items())] = simulation.overall.metrics
    return placing.sizes(layout, may_close=True)


class Placing:
    """The problem's existing units are a row for each vehicle."""

    def __init__(self, problem: Problem, most_points: int | None = None) -> None:
        study, self.tuning = problem.study, problem.tuning.fleet
        self.simulator = simulator = simulator_for(
            problem.scenario, problem.travel, study.accidents, problem.spots
        )
        candidates, joinable = problem.candidates, study.existing
        if problem.among != "candidates":
            joinable = joinable.take(inside(study.area, joinable.lonlat))
        if problem.among == "road sites":
            assert candidates is not None
            candidates = candidates + replace(joinable, existing=np.zeros(len(joinable), bool))
        elif candidates is not None:
            same = existing_row(candidates, study.existing, study.matrix is not None) >= 0
            joinable = candidates.take(same)
        self.problem = problem = replace(
            problem, travel=simulator.travel, spots=simulator.spots, candidates=candidates
        )
        cube = Hypercube(simulator, most_points or self.tuning.points)
        # The travel that is in time; with a calibration, half as often as no travel is.
        self.reach = cube.reach
        self.exact = simulator.curve is None  # so that what is out of reach is never in time
        moves, budget = problem.scenario.move or 0, problem.budget.part(SEARCH_TIME)
        self.search = FleetSearch(
            cube, problem.demand, problem.space, joinable, moves, budget, self.tuning
        )
        self._tried: dict[frozenset[tuple[Post, int]], float] = {}
        self.judged: dict[frozenset[tuple[Post, int]], Metrics | None] = {}

    @cached_property
    def least_travel(self) -> Floats:
        demand = self.problem.demand
        return np.minimum(self.problem.space.least_cost(demand), demand.existing_cost)

    @cached_property
    def most_covered(self) -> float:
        """With a vehicle always free at every site allowed."""
        simulator, problem = self.simulator, self.problem
        if (curve := simulator.curve) is None:
            return share_of(self.least_travel <= self.reach, problem.weight)

        def chance(travel: Floats, known: bool) -> Floats:
            factor = curve.factor(simulator.accidents.lonlat, simulator.moments.hour, known)
            return curve.chance(travel, simulator.radius, factor)

        best, listed = chance(self.least_travel, False), problem.candidates
        # Only the stations that were fitted get the credit for a quick area.
        assert simulator.calibration is not None
        sites = Sites.at(simulator.calibration.stations) if listed is None else listed
        sites = problem.study.existing + sites
        if len(fitted := sites.take(simulator.known(sites))):
            _, travel = problem.travel.nearest(problem.travel.locate_sites(fitted), problem.spots)
            best = np.maximum(best, chance(travel[:, 0], True))
        return share_of(best, problem.weight)

    @cached_property
    def load(self) -> float:
        """The vehicles that are out on average, at the least."""
        simulator, mean_min = self.simulator, self.simulator.jobs.mean_min
        recorded = simulator.jobs.recorded_min
        job_min = mean_min if recorded is None else np.nan_to_num(recorded, nan=mean_min)
        busy_min = job_min + (self.least_travel if self.exact else np.zeros_like(self.least_travel))
        reachable = np.isfinite(self.least_travel)
        return float(np.where(reachable, busy_min, 0).mean() * simulator.arrivals.per_min)

    @property
    def least_vehicles(self) -> int:
        """Fewer have more work than time, wherever they stand. A replay may well end in a queue."""
        return 0 if self.simulator.workload.replayed else int(self.load * (1 + 1e-9)) + 1

    def sized(self, new: Sites, size: int, stays: Bools | None = None) -> Layout:
        """Today's vehicles that stay, and one at each of these sites; then more, up to the size."""
        search, space = self.search, self.problem.space
        if not len(new) and not search.today:
            new = space.sites(space.beside(search.demand.take(np.arange(1)), space.places(new)))
        layout = search.start(new, stays)
        return search.grown(layout, size - layout.size)

    def changes(self, layout: Layout) -> tuple[Sites, tuple[int, ...], tuple[tuple[int, int], ...]]:
        """As in a `Proposal`: the vehicles that come, those that leave, and who goes where."""
        new, closed = self._come_and_go(layout.vehicles)
        return new, closed, matched_moves(self.problem.study.existing.take(list(closed)), new)

    def _come_and_go(self, vehicles: Counter[Post]) -> tuple[Sites, tuple[int, ...]]:
        left, closed = vehicles.copy(), []
        for row, post in enumerate(self.search.existing):
            closed += [row] * (left[post] < 1)
            left[post] -= 1
        new = reduce(add, (post.site for post in left.elements()), Sites.at())
        new = replace(new, existing=np.zeros(len(new), bool))
        return new.take(np.lexsort(new.lonlat.T * [[1], [-1]])), tuple(closed)

    def _sites(self, vehicles: Counter[Post]) -> Sites:
        """In the order that the plan will have, which settles ties."""
        new, closed = self._come_and_go(vehicles)
        study = self.problem.study
        return gathered(study.existing, new, closed, study.matrix is not None)[0]

    @cached_property
    def _trial_runs(self) -> list[Run]:
        return self.simulator.random_runs(self.tuning.trial_calls, runs=TRIAL_RUNS)

    def trial(self, vehicles: Counter[Post]) -> float:
        """The weight in time on the search's own random calls."""
        if (key := frozenset(vehicles.items())) not in self._tried:
            simulator, sites, runs = self.simulator, self._sites(vehicles), self._trial_runs
            sites, in_time = sites.take(sites.fleet > 0), 0.0
            answers = simulator.answers(runs, simulator.routes(sites), sites.fleet)
            for run, own in zip(runs, answers, strict=True):
                soon = own.wait_min + own.travel_min <= self.search.cube.radius
                in_time += float(self.problem.weight[run.calls.accident] @ soon)
            self._tried[key] = in_time
        return self._tried[key]

    def metrics(self, layout: Layout, routes: dict[bytes, Routes] | None = None) -> Metrics | None:
        """On the calls that the plan's figures come from. None if the fleet cannot keep up.

        Fleets at the same sites share the `routes` that are kept there.
        """
        key = frozenset(layout.vehicles.items())
        if key not in self.judged:
            sites, shared = self._sites(layout.vehicles), None
            if routes is not None:
                where = self.simulator.travel.locate_sites(sites).tobytes()
                shared = routes[where] = routes.get(where) or self.simulator.routes(sites)
            outcome = Outcome(self.simulator, sites, shared)
            self.judged[key] = outcome.overall.metrics if outcome.keeps_up else None
        return self.judged[key]

    def meets(self, layout: Layout) -> bool:
        metrics = self.metrics(layout)
        return metrics is not None and meets(metrics.covered, self.problem.scenario.target)

    def sizes(self, layout: Layout, may_close: bool = False) -> Sizes:
        """This fleet, and others with vehicles added or taken away."""
        search, step = self.search, max(round(layout.size / STEPS_IN_FLEET), 1)
        fewest = 1 if may_close else max(len(search.existing), 1)
        layouts = {layout.size: layout}
        for steps in sorted(CURVE_STEPS, key=abs):
            nearest = layouts.get(layout.size + (steps - np.sign(steps)) * step)
            if nearest and steps > 0 and self.problem.space.size:
                layouts[nearest.size + step] = search.grown(nearest, step)
            elif nearest and steps < 0 and nearest.size - step >= fewest:
                layouts[nearest.size - step] = search.shrunk(nearest, step, may_close)
        routes: dict[bytes, Routes] | None = {} if may_close else None
        judged = ((size, self.metrics(layouts[size], routes)) for size in sorted(layouts))
        return tuple((size, metrics) for size, metrics in judged if metrics)
