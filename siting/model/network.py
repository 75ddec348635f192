"""A road network, as plain arrays."""

from dataclasses import dataclass
from enum import IntFlag

from siting.model.arrays import Floats, Ints

MOST_JUNCTIONS = 100_000_000


class Trait(IntFlag):
    """What an edge may be used for. A small disconnected fragment is good for nothing."""

    GROUND = 1  # a unit may stand there: not a motorway, ramp, bridge or tunnel
    ENTERED = 2  # can be driven to from the body of a network
    LEFT = 4  # leads to the body of a network
    ISLAND = 8  # in a small network of its own, too large to be a fragment
    KEPT = 16  # not in a fragment
    OPEN_AIR = 32  # not a tunnel


@dataclass(frozen=True, eq=False)
class RoadNetwork:
    """Edges between junctions. Both are numbered so that neighbours are near in memory."""

    ends: Ints  # (edges, 2): the junctions at the first and the last vertex
    kmh: Floats  # (edges, 2): the speed along the vertices and against them; 0 is no entry
    rank: Ints  # 0 for motorways, rising as roads get smaller
    traits: Ints
    starts: Ints  # edge i is lonlat[starts[i]:starts[i + 1]]
    lonlat: Floats  # (vertices, 2), WGS84
    run_m: Floats  # per vertex, the length of road before it, edge after edge
    part: Ints  # per junction; junctions of different parts have no road between them
    off_road_kmh: float
    credit: str = ""
    notices: tuple[str, ...] = ()

    @property
    def length_m(self) -> Floats:
        return self.run_m[self.starts[1:] - 1] - self.run_m[self.starts[:-1]]

    @property
    def junctions(self) -> int:
        return len(self.part)
