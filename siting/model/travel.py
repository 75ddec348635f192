"""What every travel model offers to the solvers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.measures import Service
from siting.model.places import Accidents, Sites

if TYPE_CHECKING:
    import shapely
    from scipy.sparse import csr_array

# Places as a travel model holds them: a 2-D array with a row per place, so that they can be
# picked, joined and compared with numpy. Equal rows cost the same to reach.
Spots = Floats


@dataclass(frozen=True, eq=False)
class RoadMap:
    """Stretches of road and the travel to each from its nearest unit."""

    lonlat: Floats  # (vertices, 2)
    starts: Ints  # stretch i is lonlat[starts[i]:starts[i + 1]]
    travel: Floats  # per stretch, at its middle; infinite where unreachable
    credit: str = ""


@dataclass(frozen=True, eq=False)
class Geometry:
    """How a straight line becomes travel: metres * per_m + delay."""

    crs: str | None  # the projection, in metres; None on the sphere
    per_m: float = 1.0
    delay: float = 0.0


class Disc(NamedTuple):
    """What a site reaches in straight lines: the spots within a chord of it."""

    chord_m: float
    curvature: float  # one over the sphere's radius; 0 on a plane


def largest_within(cost: Callable[[Floats], Floats], limit: float) -> float:
    """The most travel that costs no more than `limit`, to the last bit; negative if none does."""
    if cost(np.zeros(1))[0] > limit:
        return -1.0
    within, beyond = 0.0, 1e9
    while np.nextafter(within, beyond) < beyond:
        steps = np.linspace(within, beyond, 257)
        last = np.count_nonzero(cost(steps[1:-1]) <= limit)
        within, beyond = steps[last : last + 2].tolist()
    return within


def just_below(limit: float) -> float:
    """Where costs level off, nearly every site may tie at the limit. None of those is wanted."""
    return float(np.nextafter(limit, -1) if limit < np.inf else limit)


class StandIns(NamedTuple):
    spots: Spots
    weight: Floats
    slack: float  # the most by which their mean travel exceeds the accidents'


class Travel(Protocol):
    """Costs from sites to accidents in `unit`, delay included, infinite where there is no way."""

    @property
    def unit(self) -> str:
        """`m` or `min`."""

    @property
    def description(self) -> str:
        """How travel is measured, in a sentence for the report."""

    def locate_sites(self, sites: Sites) -> Spots: ...

    def locate_accidents(self, accidents: Accidents) -> Spots: ...

    def nearest(self, sites: Spots, accidents: Spots, count: int = 1) -> tuple[Ints, Floats]:
        """Each accident's `count` nearest sites and their costs, as two (accidents, count) arrays.

        Ties go to the lower-numbered site. Where sites run out, -1 and infinity fill the row.
        """

    def count_within(self, sites: Spots, accidents: Spots, limit: float) -> Ints:
        """How many sites are within `limit` of each accident, without storing the pairs."""

    def within(self, sites: Spots, accidents: Spots, limit: float) -> csr_array:
        """Costs up to and including `limit`, a row per accident. A cost of 0 is stored too."""

    def table(self, sites: Spots, accidents: Spots) -> Floats:
        """Every cost, as an (accidents, sites) array."""

    def serve(self, sites: Spots, accidents: Spots, count: int = 1) -> list[Service]:
        """From each accident's nearest site, then from its second nearest, and so on."""
        site, cost = self.nearest(sites, accidents, count)
        return list(map(Service, site.T, cost.T))

    def below(self, sites: Spots, accidents: Spots, limits: Floats) -> tuple[Ints, Ints, Floats]:
        """The accident, site and cost of each pair that costs less than that accident's limit."""
        found = self.within(sites, accidents, just_below(limits.max()))
        row = np.repeat(np.arange(len(accidents), dtype=np.int32), np.diff(found.indptr))
        kept = found.data < limits[row]
        return row[kept], found.indices[kept], found.data[kept]

    # What only some kinds of travel have. The others inherit these answers.

    @property
    def geometry(self) -> Geometry | None:
        """For a page to measure straight lines itself."""
        return None

    def disc(self, limit: float) -> Disc | None:
        """What any site reaches within `limit`, if that is a disc of spots."""
        return None

    @property
    def measures_any_site(self) -> bool:
        """False where only the sites that were named in advance have a travel."""
        return True

    @property
    def junctions(self) -> int:
        """How many a query may have to search, however few its spots."""
        return 0

    @property
    def obeys_triangle_inequality(self) -> bool:
        """If so, one accident can stand in for those near it, with a known error."""
        return False

    @property
    def ceiling(self) -> float:
        """The cost of an accident that no unit reaches."""
        return np.inf

    @property
    def gaps_bound_costs(self) -> bool:
        """If not, the gaps of `gather` only say which accidents are near each other."""
        return True

    def gather(self, anchors: Spots, accidents: Spots) -> tuple[Ints, Floats]:
        """Each accident's nearest anchor (or -1), and the most by which any site is nearer to it.

        Anchors are accidents too.
        """
        return np.full(len(accidents), -1), np.full(len(accidents), np.inf)

    def stand_ins(self, sites: Spots, accidents: Spots, weight: Floats) -> StandIns | None:
        """Spots that stand for the accidents, as served from any choice of these sites."""
        return None

    def road_edges(self, spots: Spots) -> Ints | None:
        """The edge of the road network that each spot joins, or -1 if it is too far from any."""
        return None

    def check_on_network(self, accidents: Spots) -> tuple[str, ...]:
        """Notices about accidents that are off the roads; an error if too many are."""
        return ()

    def road_sites(
        self,
        accidents: Spots,
        area: shapely.Geometry | None = None,
        radius: float | None = None,
        only_covers: bool = False,
    ) -> tuple[Sites, tuple[str, ...]] | None:
        """Where a unit may go when no candidates are given, and any notices. None for anywhere.

        If the question `only_covers`, a site is of no use beyond the radius.
        """
        return None

    def move_to_road(self, sites: Sites, area: shapely.Geometry | None = None) -> Sites:
        """Each site at the nearest place where a unit may stand."""
        return sites

    def road_map(self, sites: Spots, accidents: Spots) -> RoadMap | None:
        return None
