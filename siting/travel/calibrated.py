"""Travel as a calibration sees it: each trip's time is a distribution, and its cost one figure."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from siting.model.arrays import Bools, Floats, Ints
from siting.model.calibration import SAME_STATION_M, Calibration, ResponseCurve
from siting.model.measures import Service
from siting.model.places import Accidents, Sites
from siting.model.response_times import ResponseTimes
from siting.model.travel import RoadMap, Spots, Travel

if TYPE_CHECKING:
    import shapely
    from scipy.sparse import csr_array

Figure = Callable[[Floats, Floats], Floats]  # of modelled travel and factor; falls with neither

# Where `reach` tabulates the cost: factors 1% apart, and travel in the curve's last knot, 2% apart.
FACTOR_STEP = 0.01
TRAVEL_GRID = np.concatenate([[0], np.geomspace(1e-4, 1e4, 1023), [np.inf]])
REACH_SPREAD = 1.25  # accidents whose reaches are within this factor share a query
PAIRS_PER_COUNT = 4_000_000
STATION_M = 1.05 * SAME_STATION_M  # with room for a projection's error of scale


@dataclass(frozen=True, eq=False)
class CalibratedTravel(Travel):
    """Its costs are median minutes, unless it has another `figure`.

    A site's spot is the modelled one, then 1 if it is a station that was fitted and otherwise 0.
    An accident's is the modelled one, then its factors from a new site and from such a station.
    """

    modelled: Travel  # what the curves take: metres in a straight line, or free-flow minutes
    calibration: Calibration
    figure: Figure | None = None
    ceiling: float = np.inf  # the cost of an accident that no unit reaches

    @property
    def curve(self) -> ResponseCurve:
        return self.calibration.nearest

    def by_mean(self) -> CalibratedTravel:
        return replace(self, figure=self.curve.mean)

    def by_lateness(self, radius: float) -> CalibratedTravel:
        """The cost is the chance of not arriving within the radius."""
        return replace(self, figure=partial(lateness, self.curve, radius), ceiling=1.0)

    def by_objective(self, objective: str | None, radius: float | None) -> CalibratedTravel:
        """With the cost whose sum, or for any other objective whose largest, is to be least."""
        if objective == "covered":
            return self.by_lateness(radius or 0)
        return self.by_mean() if objective == "total" else self

    def cost(self, travel: Floats, factor: Floats) -> Floats:
        return (self.figure or self.curve.median)(travel, factor)

    @property
    def unit(self) -> str:
        return "min"

    @property
    def description(self) -> str:
        way = "straight lines" if self.calibration.travel == "straight" else "routes by road"
        calls = f"{count:,} " if (count := self.calibration.calls) else ""
        return f"Times are predicted from {way}, by a model fitted to {calls}recorded calls."

    @property
    def junctions(self) -> int:
        return self.modelled.junctions

    def locate_sites(self, sites: Sites) -> Spots:
        known = np.zeros(len(sites), bool)
        if self.curve.areas:  # nothing else tells the two kinds apart
            known = self.calibration.knows(sites.lonlat)
        return np.column_stack([self.modelled.locate_sites(sites), known])

    def locate_accidents(self, accidents: Accidents) -> Spots:
        hour = None if accidents.moments is None else accidents.moments.hour
        factors = self.curve.factor(accidents.lonlat, hour, np.array([[False], [True]]))
        return np.column_stack([self.modelled.locate_accidents(accidents), *factors])

    def serve(self, sites: Spots, accidents: Spots, count: int = 1) -> list[Service]:
        ranks = zip(*(of.T for of in self._trips(sites, accidents, count)), strict=True)
        return [
            Service(site, cost, times=ResponseTimes(self.curve, travel, factor))
            for site, cost, travel, factor in ranks
        ]

    def nearest(self, sites: Spots, accidents: Spots, count: int = 1) -> tuple[Ints, Floats]:
        return self._trips(sites, accidents, count)[:2]

    def count_within(self, sites: Spots, accidents: Spots, limit: float) -> Ints:
        blocks = np.array_split(accidents, len(accidents) * len(sites) // PAIRS_PER_COUNT + 1)
        return np.concatenate([np.diff(self.within(sites, part, limit).indptr) for part in blocks])

    def within(self, sites: Spots, accidents: Spots, limit: float) -> csr_array:
        from scipy.sparse import csr_array

        limits = np.full(len(accidents), np.nextafter(limit, np.inf))
        row, site, cost = self.below(sites, accidents, limits)
        return csr_array((cost, (row, site)), shape=(len(accidents), len(sites)))

    def below(self, sites: Spots, accidents: Spots, limits: Floats) -> tuple[Ints, Ints, Floats]:
        known = sites[:, -1].astype(np.intp)
        reach = self.reach(accidents[:, -2 + known.max(initial=0)], limits)
        found: list[tuple[Ints, Ints, Floats]] = [
            (np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
        ]
        for rows in _with_like_reach(reach):
            these, far = accidents.take(rows, axis=0), reach[rows]
            pairs = self.modelled.within(sites[:, :-1], these[:, :-2], far.max())
            row = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(pairs.indptr))
            site = pairs.indices
            factor = these[:, -2:][row, known[site]] if known.any() else these[:, -2][row]
            cost = self.cost(pairs.data, factor)
            kept = np.flatnonzero(cost < limits[rows][row])
            found.append((rows[row[kept]], site[kept], cost[kept]))
        row, site, cost = map(np.concatenate, zip(*found, strict=True))
        return row, site, cost

    def reach(self, factor: Floats, limits: Floats) -> Floats:
        """A modelled travel from which on the cost is at the limit or over; 0 if it always is."""
        level = np.floor(np.log(factor) / FACTOR_STEP - 1e-9).astype(np.intp)
        lowest, grid = level.min(initial=0), TRAVEL_GRID * self.curve.travel[-1]
        tables = [self._costs_at(each) for each in range(lowest, level.max(initial=0) + 1)]
        costs, first = np.concatenate(tables), (level - lowest) * len(grid)
        below = np.zeros(len(limits), np.intp)  # how many of the grid cost less, by bisection
        for step in 1 << np.arange((len(grid) - 1).bit_length() - 1)[::-1]:
            below += step * (costs[first + below + (step - 1)] < limits)
        return grid[below + (costs[first + below] < limits)]

    def least_cost(self, accidents: Spots) -> Floats:
        """What no site beats: a new one on the spot, or one that passes for a fitted station."""
        travel: Floats = np.zeros(len(accidents))
        on_the_spot = self.cost(travel, accidents[:, -2])
        if not self.curve.areas:
            return on_the_spot
        if self.modelled.unit == "m":
            travel = np.maximum(self._from_stations(accidents[:, :-2]) - STATION_M, 0)
        return np.minimum(on_the_spot, self.cost(travel, accidents[:, -1]))

    def near_stations(self, points: Floats, metres: float) -> Bools:
        """In straight lines: whether a site so near each point may pass for a fitted station."""
        return (self._from_stations(points) <= metres + STATION_M) & bool(self.curve.areas)

    def _from_stations(self, points: Floats) -> Floats:
        stations = self.modelled.locate_sites(Sites.at(self.calibration.stations))
        return self.modelled.nearest(stations, np.ascontiguousarray(points))[1][:, 0]

    def table(self, sites: Spots, accidents: Spots) -> Floats:
        travel = self.modelled.table(sites[:, :-1], accidents[:, :-2])
        return self.cost(travel, accidents[:, -2:][:, sites[:, -1].astype(np.intp)])

    @property
    def obeys_triangle_inequality(self) -> bool:
        return self.modelled.obeys_triangle_inequality

    @property
    def gaps_bound_costs(self) -> bool:
        return False

    def gather(self, anchors: Spots, accidents: Spots) -> tuple[Ints, Floats]:
        return self.modelled.gather(anchors[:, :-2], accidents[:, :-2])

    def road_edges(self, spots: Spots) -> Ints | None:
        return self.modelled.road_edges(spots)

    def check_on_network(self, accidents: Spots) -> tuple[str, ...]:
        return self.modelled.check_on_network(accidents[:, :-2])

    def road_sites(
        self,
        accidents: Spots,
        area: shapely.Geometry | None = None,
        radius: float | None = None,
        only_covers: bool = False,
    ) -> tuple[Sites, tuple[str, ...]] | None:
        """Even a site whose median is beyond the radius is sometimes in time."""
        return self.modelled.road_sites(accidents[:, :-2], area)

    def move_to_road(self, sites: Sites, area: shapely.Geometry | None = None) -> Sites:
        return self.modelled.move_to_road(sites, area)

    def road_map(self, sites: Spots, accidents: Spots) -> RoadMap | None:
        """Medians, at the mean factor of these accidents."""
        drawn = self.modelled.road_map(sites[:, :-1], accidents[:, :-2])
        return drawn and replace(drawn, travel=self.cost(drawn.travel, accidents[:, -1].mean()))

    def _trips(
        self, sites: Spots, accidents: Spots, count: int
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """Site, cost, modelled travel and factor. Among sites of one kind, nearer is better."""
        places, kinds = np.ascontiguousarray(accidents[:, :-2]), []
        for known in np.unique(sites[:, -1]).astype(int) if len(sites) else [0]:
            rows = np.flatnonzero(sites[:, -1] == known)
            site, travel = self.modelled.nearest(sites[rows, :-1], places, count)
            factor = accidents[:, [known - 2] * count]
            site = np.append(rows, -1).astype(np.int32)[site]
            kinds.append((site, self.cost(travel, factor), travel, factor))
        if len(kinds) == 1:
            return kinds[0]
        site, cost, travel, factor = both = [np.hstack(of) for of in zip(*kinds, strict=True)]
        best = np.lexsort((site, travel, cost))[:, :count]
        site, cost, travel, factor = (np.take_along_axis(of, best, axis=1) for of in both)
        return site, cost, travel, factor

    def _costs_at(self, level: int) -> Floats:
        if level not in self._tabulated:
            travel = TRAVEL_GRID * self.curve.travel[-1]
            costs = self.cost(travel, np.full(len(travel), np.exp(level * FACTOR_STEP)))
            self._tabulated[level] = np.minimum.accumulate(costs[::-1])[::-1]
        return self._tabulated[level]

    @cached_property
    def _tabulated(self) -> dict[int, Floats]:
        return {}


def _with_like_reach(reach: Floats) -> list[Ints]:
    """Batches of the rows that any site can help. Those of a short reach have few pairs."""
    rows = np.flatnonzero(reach > 0).astype(np.int32)
    if not len(rows):
        return []
    reach = reach[rows].clip(max=1e12)
    band = np.log(np.maximum(reach, np.median(reach) / 2)) // np.log(REACH_SPREAD)
    return [rows[band == level] for level in np.unique(band)]


def lateness(curve: ResponseCurve, radius: float, travel: Floats, factor: Floats) -> Floats:
    """Infinite where travel is."""
    return np.where(travel < np.inf, 1 - curve.chance(travel, radius, factor), np.inf)
