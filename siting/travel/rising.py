"""Travel whose costs are a rising function of those of another model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.places import Accidents, Sites
from siting.model.travel import RoadMap, Spots, StandIns, Travel, largest_within

if TYPE_CHECKING:
    import shapely
    from scipy.sparse import csr_array

# What RAND's and ISO's formula for fire engines adds to the time at cruising speed.
START_STOP_MIN = 0.65
DECIMALS = 9  # of a time, so that 6.35 min, the start and stop and 1 min of delay are exactly 8


@dataclass(frozen=True, eq=False)
class Rising(Travel):
    """The same spots, routes and nearest sites as `inner`, at another cost."""

    inner: Travel

    def cost(self, inner_cost: Floats) -> Floats:
        """It never falls as `inner_cost` rises, and is infinite where that is."""
        raise NotImplementedError

    @property
    def unit(self) -> str:
        return self.inner.unit

    @property
    def description(self) -> str:
        return self.inner.description

    @property
    def junctions(self) -> int:
        return self.inner.junctions

    def locate_sites(self, sites: Sites) -> Spots:
        return self.inner.locate_sites(sites)

    def locate_accidents(self, accidents: Accidents) -> Spots:
        return self.inner.locate_accidents(accidents)

    def nearest(self, sites: Spots, accidents: Spots, count: int = 1) -> tuple[Ints, Floats]:
        site, cost = self.inner.nearest(sites, accidents, count)
        return site, self.cost(cost)

    def count_within(self, sites: Spots, accidents: Spots, limit: float) -> Ints:
        return self.inner.count_within(sites, accidents, largest_within(self.cost, limit))

    def within(self, sites: Spots, accidents: Spots, limit: float) -> csr_array:
        pairs = self.inner.within(sites, accidents, largest_within(self.cost, limit))
        pairs.data = self.cost(pairs.data)
        return pairs

    def table(self, sites: Spots, accidents: Spots) -> Floats:
        return self.cost(self.inner.table(sites, accidents))

    def road_edges(self, spots: Spots) -> Ints | None:
        return self.inner.road_edges(spots)

    def check_on_network(self, accidents: Spots) -> tuple[str, ...]:
        return self.inner.check_on_network(accidents)

    def road_sites(
        self,
        accidents: Spots,
        area: shapely.Geometry | None = None,
        radius: float | None = None,
        only_covers: bool = False,
    ) -> tuple[Sites, tuple[str, ...]] | None:
        inner_radius = radius and largest_within(self.cost, radius)
        return self.inner.road_sites(accidents, area, inner_radius, only_covers)

    def move_to_road(self, sites: Sites, area: shapely.Geometry | None = None) -> Sites:
        return self.inner.move_to_road(sites, area)

    def road_map(self, sites: Spots, accidents: Spots) -> RoadMap | None:
        drawn = self.inner.road_map(sites, accidents)
        return drawn and replace(drawn, travel=self.cost(drawn.travel))


@dataclass(frozen=True, eq=False)
class StartAndStop(Rising):
    """Free-flow minutes with the loss from starting and stopping, and then a delay."""

    delay_min: float = 0.0

    def cost(self, inner_cost: Floats) -> Floats:
        minutes = driving_min(inner_cost)
        minutes += self.delay_min
        return minutes.round(DECIMALS, out=minutes)

    @property
    def description(self) -> str:
        delay = f", after a delay of {self.delay_min:g} min" if self.delay_min else ""
        return f"{self.inner.description.removesuffix('.')}, plus time to start and stop{delay}."

    @property
    def obeys_triangle_inequality(self) -> bool:
        return self.inner.obeys_triangle_inequality

    def gather(self, anchors: Spots, accidents: Spots) -> tuple[Ints, Floats]:
        """The function is concave, so a further stretch adds no more than it takes alone."""
        anchor, gap = self.inner.gather(anchors, accidents)
        return anchor, driving_min(gap)

    def stand_ins(self, sites: Spots, accidents: Spots, weight: Floats) -> StandIns | None:
        found = self.inner.stand_ins(sites, accidents, weight)
        return found and found._replace(slack=driving_min(np.array([found.slack]))[0])


def driving_min(free_flow_min: Floats) -> Floats:
    """Kolesar, Walker and Hausner (1975): a short trip ends before it reaches cruising speed."""
    minutes, short = free_flow_min + START_STOP_MIN, free_flow_min < START_STOP_MIN
    minutes[short] = 2 * np.sqrt(free_flow_min[short] * START_STOP_MIN)
    return minutes
