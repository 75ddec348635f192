"""A road network in one direction of travel, and the searches that run on it.

Costs are whole numbers of ticks, so a route costs the same to the last bit from whichever end it
is searched. A spot is a row of edge (-1 off the network), share of the way along it, and ticks off
the road.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np

from siting.compiled import in_blocks, thread_count
from siting.model.arrays import Ints
from siting.model.network import RoadNetwork
from siting.model.travel import Spots
from siting.travel import road_search as search
from siting.travel.road_search import BITS, NEVER

Outcome = TypeVar("Outcome")
NO_LIMIT = NEVER - 1
NOTHING = NEVER << BITS  # packed: no spot, and no way there
BATCH_PAIRS = 1 << 20


class RoadGraph:
    def __init__(self, network: RoadNetwork, ticks: Ints) -> None:
        """`ticks` is the cost of each edge along its vertices and against them."""
        self.network, self.ticks = network, ticks

    @cached_property
    def reversed(self) -> "RoadGraph":
        return RoadGraph(self.network, self.ticks[:, ::-1])

    @cached_property
    def _arcs(self) -> tuple[Ints, Ints]:
        first = np.zeros(self.network.junctions + 1, np.int32)
        arcs = np.empty(np.count_nonzero(self.ticks < NEVER), np.int64)
        search.link_arcs(self.network.ends, np.ascontiguousarray(self.ticks), first, arcs)
        return first, arcs

    def from_each(
        self,
        sources: Spots,
        targets: Spots,
        use: Callable[[slice, Ints, Ints], Outcome],
        limit: int = NO_LIMIT,
        most: int = 0,
    ) -> list[Outcome]:
        """Search from each source for the targets within `limit`, or the `most` nearest of them.

        `use` is called, from any thread, with a run of sources, how many targets each reached, and
        those targets packed with their costs. Its outcomes come back in the sources' order.
        """
        starts, goals = self._ports(sources, leaving=True), self._ports(targets, leaving=False)
        graph, lists = (*self._arcs, self.network.part), self._lists(goals)
        places = self.network.junctions + len(targets)
        idle: list[tuple[Ints, ...]] = []

        def work(rows: slice) -> list[Outcome]:
            try:
                spare, seen, heap, found = idle.pop()
            except IndexError:
                spare, seen = np.zeros(places, np.int64), np.empty(places + 1, np.int32)
                heap = np.empty(len(graph[1]) + 4 * len(targets) + 8, np.int64)
                found = np.empty(len(targets) + BATCH_PAIRS, np.int64)
            outcomes, at, counts = [], rows.start, np.empty(rows.stop - rows.start, np.int64)
            while at < rows.stop and not abandoned:
                done = search.search_each(
                    *graph, starts[at : rows.stop], goals, *lists, limit, most,
                    spare, seen, heap, counts, found,
                )  # fmt: skip
                reached = counts[:done].copy()
                outcomes.append(use(slice(at, at + done), reached, found[: reached.sum()]))
                at += done
            idle.append((spare, seen, heap, found))
            return outcomes

        abandoned = False
        try:
            blocks = in_blocks(work, len(sources), len(sources) // (8 * thread_count()) + 1)
        finally:
            abandoned = True  # after Ctrl-C, threads stop at their next return to Python
        return [outcome for block in blocks for outcome in block]

    def from_all(self, sources: Spots, targets: Spots, count: int, limit: int = NO_LIMIT) -> Ints:
        """Each target's `count` nearest sources, packed with their costs, in one search."""
        starts, goals = self._ports(sources, leaving=True), self._ports(targets, leaving=False)
        part, junctions = self.network.part, self.network.junctions
        labels, held = np.empty((junctions, count), np.int64), np.zeros(junctions, np.int32)
        heap = np.empty(4 * len(sources) + 1024, np.int64)
        size = search.start_all(starts, labels, held, heap)

        head, _, wanted = self._lists(goals)
        homes = part[starts[starts[:, search.EDGE] >= 0, search.JUNCTION]]
        waiting = int(wanted @ np.minimum(np.bincount(homes, minlength=len(wanted)), count))
        room = self._most_arcs * count + 4
        while size:
            if len(heap) < 2 * size + room:
                heap = np.append(heap[:size], np.empty(3 * size + room, np.int64))
            size, waiting = search.spread_all(
                *self._arcs, head, labels, held, heap, size, waiting, limit
            )

        best, counts = np.full((len(targets), count), NOTHING), np.zeros(len(targets), np.int32)
        lists = (starts, *self._lists(starts)[:2], labels, held)
        in_blocks(lambda r: search.collect_all(*lists, goals[r], best[r], counts[r]), len(targets))
        best[best >> BITS > limit] = NOTHING
        return best

    def _ports(self, spots: Spots, leaving: bool) -> Ints:
        """Spots as the kernels take them."""
        edge, share, off_road = spots[:, 0].astype(np.int64), spots[:, 1:2], spots[:, 2:]
        whole = self.ticks[edge]
        closed, before = whole >= NEVER, np.rint(whole * share)
        # Each is a pair: driving along the vertices, and against them.
        to_first = np.where(closed & (share > 0), NEVER, before)
        to_last = np.where(closed & (share < 1), NEVER, whole - before)
        ports = np.empty((len(spots), search.COLUMNS), np.int64)
        ports[:, search.EDGE] = edge
        ports[:, search.JUNCTION : search.JUNCTION + 2] = self.network.ends[edge]
        ports[:, search.LEG] = np.minimum(to_first[:, int(leaving)] + off_road[:, 0], NEVER)
        ports[:, search.LEG + 1] = np.minimum(to_last[:, int(not leaving)] + off_road[:, 0], NEVER)
        ports[:, search.MARK] = np.where(closed[:, 0], -1, before[:, 0])
        ports[:, search.MARK + 1] = np.where(closed[:, 1], -1, whole[:, 1] - before[:, 1])
        ports[:, search.PLACE] = share[:, 0] * 2**52
        ports[:, search.OFF_ROAD] = off_road[:, 0]
        return ports

    def _lists(self, ports: Ints) -> tuple[Ints, Ints, Ints]:
        head = np.zeros(self.network.junctions, np.int32)
        after, wanted = np.empty(2 * len(ports), np.int32), np.zeros(self._parts, np.int64)
        search.list_ports(ports, self.network.part, head, after, wanted)
        return head, after, wanted

    @cached_property
    def _most_arcs(self) -> int:
        return int(np.diff(self._arcs[0]).max())

    @cached_property
    def _parts(self) -> int:
        return int(self.network.part.max()) + 1
