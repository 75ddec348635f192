"""Travel along roads."""

from __future__ import annotations

from dataclasses import replace
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from siting.model.area import inside
from siting.model.arrays import Floats, Ints
from siting.model.network import RoadNetwork, Trait
from siting.model.places import ROUNDING_M, Accidents, Sites
from siting.model.quantities import Quantity
from siting.model.travel import RoadMap, Spots, StandIns, Travel
from siting.travel.roads.graph import NO_LIMIT, NOTHING, RoadGraph
from siting.travel.roads.join import RoadFinder, position
from siting.travel.roads.map import MOST_VERTICES, draw_roads
from siting.travel.roads.notices import network_notices
from siting.travel.roads.search import BITS, NEVER, WHO
from siting.travel.roads.sites import MOST_SITES, choose_sites, places_for_sites

if TYPE_CHECKING:
    import shapely
    from scipy.sparse import csr_array

TICKS_PER = {"min": 600_000, "m": 1000}  # a tenth of a millisecond, or a millimetre
MOST_LABELS = 50_000_000  # junctions times nearest sites that one search may hold: 400 MB
LABELS_PER_VISIT = 4  # a search handles this many labels in about the time of a visit to a junction
ON_ROAD_M = 0.5  # a unit this near a bridge or ramp was put there on purpose
# An accident this near the middle of a street is on it: not on the ramp beside it or the bridge
# above it, and not in the tunnel below it.
IN_STREET_M, ABOVE_TUNNEL_M = 5, 50


class RoadTravel(Travel):
    """Its spots are rows of edge (-1 off the network), share along it, and ticks off the road."""

    def __init__(
        self, network: RoadNetwork, unit: str, delay_min: float, outward: bool, off_road: Quantity
    ) -> None:
        """Routes run `outward` from sites, or to them. `off_road` is the longest leg to a road."""
        self.network, self._unit, self._delay = network, unit, delay_min
        self._outward, self._off_road = outward, off_road
        self._finder = RoadFinder(network)
        with np.errstate(divide="ignore", invalid="ignore"):
            ticks = np.rint(self._ticks(network.length_m[:, None], network.kmh)).clip(1, NEVER)
        driven = RoadGraph(network, np.where(network.kmh > 0, ticks, NEVER).astype(np.int64))
        self._from_sites = driven if outward else driven.reversed
        self._site_needs = Trait.LEFT if outward else Trait.ENTERED
        self._accident_needs = Trait.ENTERED if outward else Trait.LEFT

    @property
    def unit(self) -> str:
        return self._unit

    @property
    def junctions(self) -> int:
        return self.network.junctions

    @property
    def obeys_triangle_inequality(self) -> bool:
        return True

    @property
    def description(self) -> str:
        outward = self._outward
        way = "from the site to the accident" if outward else "from the accident to the site"
        if self.unit == "m":
            return f"Distances are by the shortest road {way}, with the legs to and from the road."
        delay = f", after a delay of {self._delay:g} min" if self._delay else ""
        return f"Times are free-flow estimates by the fastest road {way}{delay}."

    def locate_sites(self, sites: Sites) -> Spots:
        """A station beside a motorway or above a tunnel is on the ordinary street."""
        reach_m, ground = self._off_road.value, Trait.GROUND
        return self._locate(
            sites.lonlat,
            (ground | Trait.KEPT, ROUNDING_M),
            (self._site_needs, min(ON_ROAD_M, reach_m)),
            (ground | self._site_needs, reach_m),
            (self._site_needs, reach_m),
            (ground | Trait.KEPT, reach_m),
            (Trait.KEPT, reach_m),
        )

    def locate_accidents(self, accidents: Accidents) -> Spots:
        reach_m, needs = self._off_road.value, self._accident_needs
        return self._locate(
            accidents.lonlat,
            (Trait.GROUND | needs, ROUNDING_M),
            (needs, ROUNDING_M),
            (Trait.GROUND | needs, min(IN_STREET_M, reach_m)),
            (Trait.OPEN_AIR | needs, min(ABOVE_TUNNEL_M, reach_m)),
            (needs, reach_m),
            (Trait.KEPT, reach_m),
        )

    def nearest(self, sites: Spots, accidents: Spots, count: int = 1) -> tuple[Ints, Floats]:
        best = np.full((len(accidents), count), NOTHING)
        most = min(count, len(sites))

        # A search from an accident covers the ground of `most` sites; one from all the sites
        # covers each junction `most` times, and handles `most` labels each time.
        if most > 1 and len(sites) < min(len(accidents), 2 * most):
            return self._nearest_by_table(sites, accidents, count)
        if most > 1 and (
            len(accidents) <= len(sites) * (1 + most / LABELS_PER_VISIT)
            or most * self.network.junctions > MOST_LABELS
        ):
            best[:, :most] = self._from_sites.reversed.nearest_targets(accidents, sites, most)
        elif most:
            best[:, :most] = self._from_sites.nearest_sources(sites, accidents, most)
        return np.where(best < NOTHING, best & WHO, -1).astype(np.int32), self._cost(best >> BITS)

    def count_within(self, sites: Spots, accidents: Spots, limit: float) -> Ints:
        total, ticks = np.zeros(len(accidents), np.int64), self._limit(limit)
        if len(accidents) <= len(sites):
            graph = self._from_sites.reversed
            counts = graph.from_each(accidents, sites, lambda rows, counts, _: counts, ticks)
            return np.concatenate([total[:0], *counts])
        lock = Lock()

        def add(rows: slice, counts: Ints, found: Ints) -> None:
            with lock:
                np.add.at(total, found & WHO, 1)

        self._from_sites.from_each(sites, accidents, add, ticks)
        return total

    def within(self, sites: Spots, accidents: Spots, limit: float) -> csr_array:
        from scipy.sparse import csr_array

        def unpack(rows: slice, counts: Ints, found: Ints) -> tuple[Ints, Ints, Floats]:
            return counts, (found & WHO).astype(np.int32), self._cost(found >> BITS)

        graph, sources, targets = self._cheaper_way(sites, accidents)
        runs = graph.from_each(sources, targets, unpack, self._limit(limit))
        runs.insert(0, (np.zeros(1, int), np.empty(0, np.int32), np.empty(0)))
        counts, target, cost = map(np.concatenate, zip(*runs, strict=True))
        del runs
        starts = counts.cumsum().astype(np.int32 if len(cost) < 2**31 else np.int64)
        pairs = csr_array((cost, target, starts), shape=(len(sources), len(targets)))
        return pairs.T.tocsr() if graph is self._from_sites else pairs

    def table(self, sites: Spots, accidents: Spots) -> Floats:
        table = np.full((len(accidents), len(sites)), np.inf)
        graph, sources, targets = self._cheaper_way(sites, accidents)
        by_source = table.T if graph is self._from_sites else table

        def fill(rows: slice, counts: Ints, found: Ints) -> None:
            source = np.repeat(np.arange(rows.start, rows.stop), counts)
            by_source[source, found & WHO] = self._cost(found >> BITS)

        graph.from_each(sources, targets, fill)
        return table

    def gather(self, anchors: Spots, accidents: Spots) -> tuple[Ints, Floats]:
        """A route to an accident's place on the road can go on to the anchor."""
        best = self._from_sites.reversed.nearest_sources(anchors, accidents * (1, 1, 0))[:, 0]
        gap = np.maximum((best >> BITS) - accidents[:, 2], 0) / TICKS_PER[self.unit]
        return np.where(best < NOTHING, best & WHO, -1), np.where(best < NOTHING, gap, np.inf)

    def stand_ins(self, sites: Spots, accidents: Spots, weight: Floats) -> StandIns:
        """Travel is concave along an edge with no site on it, so it does not rise when an accident
        is shared between the edge's middle and its nearer end. The leg off the road is shared
        likewise, between none and the longest there."""
        stays = np.isin(accidents[:, 0], np.append(sites[sites[:, 1] % 1 > 0, 0], -1))
        edge, share, leg = np.tile(accidents[~stays].T, 2)
        rows, end = edge.astype(int), np.rint(share)
        middle, inward = np.arange(len(edge)) < len(edge) / 2, 2 * abs(share - end)
        knot = np.where(middle, self.junctions + rows, self.network.ends[rows, end.astype(int)])
        part = np.tile(weight[~stays], 2) * np.where(middle, inward, 1 - inward)
        far = np.ones((knot.max(initial=0) + 1, 3))
        far[knot, :2] = np.column_stack([edge, np.where(middle, 0.5, end)])
        np.maximum.at(far[:, 2], knot, leg)
        off = leg / far[knot, 2]
        shared = np.column_stack([np.bincount(knot, part * of, len(far)) for of in (off, 1 - off)])
        spots = np.vstack([np.hstack([far, far * (1, 1, 0)]).reshape(-1, 3), accidents[stays]])
        weight = np.append(shared, weight[stays])
        return StandIns(spots[weight > 0], weight[weight > 0], 1 / TICKS_PER[self.unit])

    def road_edges(self, spots: Spots) -> Ints:
        return spots[:, 0].astype(int)

    def check_on_network(self, spots: Spots) -> tuple[str, ...]:
        return network_notices(self.network, self.road_edges(spots), self._off_road)

    def road_sites(
        self,
        accidents: Spots,
        area: shapely.Geometry | None = None,
        radius: float | None = None,
        only_covers: bool = False,
        most_sites: int = MOST_SITES,
    ) -> tuple[Sites, tuple[str, ...]]:
        limit = self._limit(radius) if radius else None
        places = places_for_sites(self.network, self._site_needs, area)
        return choose_sites(self._from_sites, *places, accidents, limit, only_covers, most_sites)

    def move_to_road(self, sites: Sites, area: shapely.Geometry | None = None) -> Sites:
        """A small island takes only the sites clearly nearer to it than to the main roads."""
        reach_m, usable = self._off_road.value, Trait.GROUND | self._site_needs
        places = self._finder.join(sites.lonlat, [(usable, np.inf)])
        main_m = np.where(places[:, 0] < 0, np.inf, places[:, 2])
        for row in np.flatnonzero(main_m > reach_m):
            island = Trait.GROUND | Trait.ISLAND, main_m[row] - reach_m
            (nearer,) = self._finder.join(sites.lonlat[[row]], [island])
            if nearer[0] >= 0:
                places[row] = nearer
        moved = replace(
            sites, lonlat=position(self.network, places[:, 0].astype(int), places[:, 1])
        )
        astray = np.flatnonzero((places[:, 0] < 0) | ~inside(area, moved.lonlat))
        if len(astray):
            allowed = places_for_sites(self.network, self._site_needs, area)[1]
            for row in astray:
                shrink = np.cos(np.radians(sites.lonlat[row, 1])), 1
                offsets = ((allowed - sites.lonlat[row] + 180) % 360 - 180) * shrink
                moved.lonlat[row] = allowed[np.hypot(*offsets.T).argmin()]
        return moved

    def road_map(
        self, sites: Spots, accidents: Spots, most_vertices: int = MOST_VERTICES
    ) -> RoadMap:
        job = np.concatenate([sites, accidents])
        lonlat, starts, middles = draw_roads(self.network, job[job[:, 0] >= 0], most_vertices)
        travel = self._cost(self._from_sites.nearest_sources(sites, middles)[:, 0] >> BITS)
        return RoadMap(lonlat, starts, travel, self.network.credit)

    def _locate(self, lonlat: Floats, *choices: tuple[Trait, float]) -> Spots:
        spots = self._finder.join(lonlat, choices)
        spots[:, 2] = np.rint(self._ticks(spots[:, 2], self.network.off_road_kmh))
        return spots

    def _nearest_by_table(self, sites: Spots, accidents: Spots, count: int) -> tuple[Ints, Floats]:
        table = self.table(sites, accidents)
        table = np.pad(table, ((0, 0), (0, max(count - len(sites), 0))), constant_values=np.inf)
        site = table.argsort(axis=1, kind="stable")[:, :count]
        cost = np.take_along_axis(table, site, axis=1)
        return np.where(np.isfinite(cost), site, -1).astype(np.int32), cost

    def _cheaper_way(self, sites: Spots, accidents: Spots) -> tuple[RoadGraph, Spots, Spots]:
        """The graph, sources and targets that need the fewer searches."""
        if len(sites) < len(accidents):
            return self._from_sites, sites, accidents
        return self._from_sites.reversed, accidents, sites

    def _ticks(self, metres: Floats, kmh: Floats | float) -> Floats:
        return metres * TICKS_PER[self.unit] * (1 if self.unit == "m" else 0.06 / kmh)

    def _cost(self, ticks: Ints) -> Floats:
        """The delay is added in ticks, so that 7 min after a delay of 1 min is exactly 8."""
        per = TICKS_PER[self.unit]
        return np.where(ticks < NEVER, (ticks + round(self._delay * per)) / per, np.inf)

    def _limit(self, cost: float) -> int:
        """The most ticks that cost no more than `cost`; negative if none."""
        near = np.clip((cost - self._delay) * TICKS_PER[self.unit], -3, NO_LIMIT - 2)
        ticks = int(near) + np.arange(-3, 3)
        return int(ticks[self._cost(ticks) <= cost].max(initial=-1))
