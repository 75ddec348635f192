"""The approximate hypercube: a fleet's share of calls in time, without simulating it.

docs/methods/simulation.md has the equations. Travel is held in whole steps, so that its time and
its chance of being in time are looked up, with or without a calibration.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from siting.geometry.hilbert import hilbert_order
from siting.model.arrays import Floats, Ints
from siting.model.places import Sites
from siting.model.sampling import systematic_sample
from siting.response import hypercube_kernels as kernels
from siting.response.hypercube_kernels import LISTED_SITES, NO_WAY
from siting.response.simulation.calls import Arrivals
from siting.response.simulation.simulator import Simulator

STEPS_IN_REACH = 128  # a step is that part of the travel that is just in time
FACTOR_STEP = 0.05  # a calibration's factors are rounded to this, in their logarithm
LOAD_POINTS = 2500  # loads need fewer points than cover does: they change slowly with position
# Two sites are also tied through their neighbours. Against simulations of eight fleets, that adds
# about 70% to the direct tie.
INDIRECT_TIES = 1.7
MOST_QUEUE_LOAD = 0.99  # so that a fleet which cannot keep up still has a figure to improve on
FIRST_ITERATIONS, LATER_ITERATIONS = 20, 3
CALL_ENTRIES = 30_000  # what the Python around an iteration costs


class Hypercube:
    """A sample of a simulator's accidents, and the two call rates that stand for its week."""

    def __init__(self, simulator: Simulator, most_points: int) -> None:
        accidents, radius, curve = simulator.accidents, simulator.radius, simulator.curve
        assert radius is not None
        self.simulator, self.radius = simulator, radius
        self.entries = 0  # that have been visited, as a measure of work
        order = hilbert_order(accidents.lonlat)
        weight = accidents.weight[order] / accidents.weight.sum()
        worth = weight + 1 / len(weight)  # an accident of no weight is still a call
        picked, stands_for = systematic_sample(worth, most_points)
        self.rows, stands_for = order[picked], stands_for / worth[picked]
        self.spots = simulator.spots[self.rows]
        self.weight = weight[picked] * stands_for / (weight[picked] @ stands_for)
        self.load_points, self.call_share = systematic_sample(
            stands_for / stands_for.sum(), LOAD_POINTS
        )
        self.job_min = np.full(len(self.load_points), simulator.jobs.mean_min)
        if (recorded := simulator.jobs.recorded_min) is not None:
            job_min = np.where(np.isnan(recorded), simulator.jobs.mean_min, recorded)[order]
            edges = picked[self.load_points[1:]]
            part = np.searchsorted(edges, np.arange(len(order)), "right")
            self.job_min = np.bincount(part, job_min) / np.bincount(part)
        self.rates, self.rate_shares, self.peak_min = _two_rates(simulator.arrivals)

        self.reach, self.level = radius, np.zeros((2, len(self.rows)), np.int64)
        steps = np.arange(NO_WAY + 1.0)[None]
        if curve is None:
            self.minutes = (steps - 0.5).clip(0) * radius / STEPS_IN_REACH
            self.chance = (steps <= STEPS_IN_REACH) * 1.0
            return
        grid = np.geomspace(curve.travel[-1] / 100, curve.travel[-1] * 100, 1000)
        self.reach = float(
            grid[np.argmax(curve.chance(grid, radius) <= curve.chance(0, radius) / 2)]
        )
        lonlat, hour = accidents.lonlat[self.rows], simulator.moments.hour[self.rows]
        factors = curve.factor(lonlat, hour, np.array([[False], [True]]))
        levels, level = np.unique(np.rint(np.log(factors) / FACTOR_STEP), return_inverse=True)
        travel = (steps - 0.5).clip(0) * self.reach / STEPS_IN_REACH
        factor, self.level = np.exp(levels * FACTOR_STEP)[:, None], level.reshape(2, -1)
        self.minutes, self.chance = curve.mean(travel, factor), curve.chance(travel, radius, factor)
        self.chance[:, NO_WAY] = 0

    def steps(self, sites: Sites) -> Ints:
        """The travel from each site to each point, as (sites, points)."""
        travel = self.simulator.travel
        table = travel.table(travel.locate_sites(sites), self.spots)
        self.entries += 4 * table.size + 30 * len(sites) * travel.junctions
        steps = np.ceil(table * (STEPS_IN_REACH / self.reach))
        steps = np.where(np.isfinite(table), np.minimum(steps, NO_WAY - 1), NO_WAY)
        return np.ascontiguousarray(steps.T, np.uint16)

    def gain(self, missed: Floats, steps: Ints, known: bool) -> float:
        """How much of the weight that is `missed` a site with these steps would reach in time.

        A slow journey gets no second try, so a site gains only where its own chance is better.
        """
        self.entries += len(steps) // 2
        level = self.level[int(known)]
        return kernels.weight_reached(missed, self.weight, steps, self.chance, level)

    def fleet(self, steps: Ints, known: Any, vehicles: Ints) -> Fleet:
        listed = np.where(vehicles[:, None] > 0, steps, NO_WAY).T
        site = np.argsort(listed, axis=1, kind="stable")[:, :LISTED_SITES]
        padding = (0, 0), (0, max(min(LISTED_SITES, vehicles.sum() + 1) - len(steps), 0))
        step = np.pad(np.take_along_axis(listed, site, 1), padding, constant_values=NO_WAY)
        self.entries += 3 * steps.size
        lists = np.pad(site, padding).astype(np.uint16), np.ascontiguousarray(step)
        offered = np.outer(np.ones(len(self.rates)), vehicles / 3)
        ties = np.zeros((len(self.rates), len(steps), len(steps)))
        farther = np.array([self._mean_minutes(own) for own in steps])
        known = np.array(known, np.int64)
        fleet = Fleet(self, vehicles, known, farther, *lists, offered, ties)
        return fleet.settled(FIRST_ITERATIONS)

    def _mean_minutes(self, steps: Ints) -> float:
        own = steps[self.load_points]
        return float(
            self.minutes[self.level[0, self.load_points], own] @ (self.call_share * (own < NO_WAY))
        )


@dataclass(frozen=True, eq=False)
class Fleet:
    """Vehicles at sites. A change is cheap, and leaves the loads as they were until `settled`."""

    cube: Hypercube
    vehicles: Ints
    known: Ints  # 1 for a station that a calibration was fitted on
    mean_min: Floats  # from each site to any call, as when it takes one from the queue
    site: Ints  # (points, ranks): the nearest sites with a vehicle
    step: Ints  # likewise; a list ends at NO_WAY
    offered: Floats  # (rates, sites): each site's load as an Erlang loss system
    ties: Floats  # (rates, sites, sites): the share by which one site's being full loads another

    def with_site(self, steps: Ints, known: bool) -> Fleet:
        """One more, as yet with no vehicle."""
        return replace(
            self,
            vehicles=np.append(self.vehicles, 0),
            known=np.append(self.known, known),
            mean_min=np.append(self.mean_min, self.cube._mean_minutes(steps)),
            offered=np.column_stack([self.offered, self.offered.mean(axis=1)]),
            ties=np.pad(self.ties, ((0, 0), (0, 1), (0, 1))),
        )

    def without_vehicle(self, site: int) -> Fleet:
        vehicles = self.vehicles.copy()
        vehicles[site] -= 1
        return replace(self, vehicles=vehicles)

    def with_vehicle(self, site: int, steps: Ints) -> Fleet:
        vehicles = self.vehicles.copy()
        vehicles[site] += 1
        if vehicles[site] > 1:
            return replace(self, vehicles=vehicles)
        spare = int(self.site.shape[1] < min(LISTED_SITES, np.count_nonzero(vehicles)))
        sites, step = (np.empty((len(steps), self.site.shape[1] + spare), np.uint16) for _ in "ab")
        kernels.relist(self.site, self.step, self.vehicles, site, steps, sites, step)
        self.cube.entries += sites.size // 2
        return replace(self, vehicles=vehicles, site=sites, step=step)

    def settled(self, iterations: int = LATER_ITERATIONS) -> Fleet:
        """Towards the loads at which each site carries just the calls that are sent to it."""
        cube, vehicles = self.cube, self.vehicles
        offered, ties, staffed = self.offered.copy(), self.ties.copy(), vehicles > 0
        for level, rate in enumerate(cube.rates):
            calls = cube.load_points, rate * cube.call_share, cube.job_min, cube.minutes
            for _ in range(iterations):
                carried, overflow = np.zeros(len(vehicles)), np.zeros(ties.shape[1:])
                fleet = self._arrays(offered[level], ties[level], self._none_free(offered[level]))
                cube.entries += kernels.carry(*calls, carried, overflow, *fleet)
                cube.entries += 4 * overflow.size + CALL_ENTRIES
                full = _full(vehicles, offered[level])
                load = np.minimum(carried / np.maximum(1 - full, 1e-9), 50 * vehicles)
                offered[level] = np.where(staffed, load + 1e-9, offered[level])
                ties[level] = _ties(vehicles, offered[level], overflow / (carried + 1e-12))
        return replace(self, offered=offered, ties=ties)

    @cached_property
    def chance(self) -> Floats:
        """Of each point's call being reached in time."""
        cube, total, chance = self.cube, self.vehicles.sum(), np.zeros(len(self.cube.weight))
        count = max(total, 1)
        job_min = cube.call_share @ cube.job_min + self.vehicles @ self.mean_min / count
        for level, (rate, share) in enumerate(zip(cube.rates, cube.rate_shares, strict=True)):
            # Erlang's loss system becomes his delay system by adding the states with a queue.
            load = _queue_ratio(rate * job_min / count, job_min / count / cube.peak_min)
            none_free = self._none_free(self.offered[level])
            queueing, drain = none_free * load / (1 - load), total / job_min * (1 - load)
            spare_min = (cube.radius - cube.minutes).clip(0)
            after_wait = (none_free + queueing) * cube.chance * -np.expm1(-drain * spare_min)
            own = np.zeros_like(chance)
            fleet = self._arrays(self.offered[level], self.ties[level], none_free)
            cube.entries += kernels.add_in_time(cube.chance, after_wait / count, own, *fleet)
            chance += own * (share / (1 + queueing))
        return chance

    @cached_property
    def covered(self) -> float:
        return float(self.cube.weight @ self.chance)

    @property
    def missed(self) -> Floats:
        return self.cube.weight * (1 - self.chance)

    @property
    def carried(self) -> Floats:
        """Each site's vehicles that are out, on average over the calls."""
        loads = [of * (1 - _full(self.vehicles, of)) for of in self.offered]
        return self.cube.rate_shares @ np.array(loads)

    def _arrays(self, offered: Floats, ties: Floats, none_free: float) -> Any:
        lists = self.site, self.step, self.cube.level
        return *lists, self.vehicles, self.known, offered, ties, none_free

    def _none_free(self, offered: Floats) -> float:
        """Erlang's loss for the whole fleet, at the load that its sites carry between them."""
        total, carried = int(self.vehicles.sum()), offered @ (1 - _full(self.vehicles, offered))
        return kernels.loss_when_carrying(total, min(float(carried), MOST_QUEUE_LOAD * total))


def _full(vehicles: Ints, offered: Floats) -> Floats:
    """The chance that each site has no vehicle free."""
    return kernels.each_full(vehicles, offered, np.empty(len(vehicles)))


def _queue_ratio(load: float, ending: float) -> float:
    """Of the chances of successive queue lengths: the load, unless the peak ends first.

    `ending` is the rate at which it does, over that at which vehicles come free.
    """
    middle = (1 + load + ending) / 2
    return min(middle - np.sqrt(max(middle**2 - load, 0)), MOST_QUEUE_LOAD)


def _two_rates(arrivals: Arrivals) -> tuple[Floats, Floats, float]:
    """Rates, and their shares of the calls, with the mean, spread and skew that calls meet.

    The load lags the calls by about a job, which evens out short peaks. Also gives how long a
    peak lasts.
    """
    slot_min, calls = np.diff(arrivals.week.edges_min), np.diff(arrivals.expected)
    fades, felt, load = np.exp(-slot_min / 2 / max(arrivals.jobs.mean_min, 1)), [], arrivals.per_min
    for rate, fade in zip(np.tile(calls / slot_min, 2), np.tile(fades, 2), strict=True):
        felt.append(rate + (load - rate) * fade)
        load = rate + (load - rate) * fade**2
    rates, share = np.array(felt[len(calls) :]), calls / calls.sum()
    mean = share @ rates
    spread = np.sqrt(share @ (rates - mean) ** 2)
    if spread < 0.03 * mean:
        return np.array([mean]), np.ones(1), np.inf
    half_skew = share @ ((rates - mean) / spread) ** 3 / 2
    low, high = half_skew + np.array([-1, 1]) * np.hypot(half_skew, 1)
    busier = rates > mean
    peak_min = slot_min[busier].sum() / np.count_nonzero(busier & ~np.roll(busier, 1))
    return mean + spread * np.array([low, high]), np.array([high, -low]) / (high - low), peak_min


def _ties(vehicles: Ints, offered: Floats, overflow: Floats) -> Floats:
    """`overflow[a, b]` is the share of b's load that came to it because a was full.

    Each pair's covariance is that of two sites alone, to first order in their overflow.
    """
    full = _full(vehicles, offered).clip(1e-9, 1 - 1e-9)
    count = np.maximum(vehicles, 1)
    elasticity, pace = np.maximum(count - offered * (1 - full), 1e-3), count / (1 - full)
    ties = overflow * np.outer((1 - full) / full, pace * elasticity) / np.add.outer(pace, pace)
    return (ties + ties.T) * (INDIRECT_TIES / elasticity)
