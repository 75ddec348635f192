"""Between positions and places along a road."""

from collections.abc import Iterable

import numpy as np

from siting.compiled import in_blocks, kernel
from siting.model.arrays import Floats, Ints
from siting.model.network import RoadNetwork, Trait
from siting.model.places import ROUNDING_M
from siting.model.sphere import DEGREE_M

FAN = 4  # boxes in a box: half as wide each, for edges in Z-order
BLOCK_POINTS = 8192  # a few milliseconds of work, so that a city's accidents use every core
_TINY = 1e-30  # stands for the length of a segment that has none
NOWHERE = -1.0, 0.0, 0.0


class RoadFinder:
    """A tree of boxes over the edges, which are already in spatial order."""

    def __init__(self, network: RoadNetwork) -> None:
        self.network = network
        self._first_leaf = 1  # box i holds boxes FAN * i + 1 and on; a leaf holds FAN edges
        while (FAN - 1) * self._first_leaf + 1 < len(network.ends) / FAN:
            self._first_leaf = FAN * self._first_leaf + 1
        self._boxes = np.empty((self._first_leaf + (len(network.ends) - 1) // FAN + 1, 4))
        self._boxes[:] = np.inf, np.inf, -np.inf, -np.inf
        _fill_boxes(network.lonlat, network.starts, self._first_leaf, self._boxes)

    def join(self, lonlat: Floats, choices: Iterable[tuple[Trait, float]]) -> Floats:
        """Rows of edge (-1 for none), share of the way along it, and metres off the road.

        Each choice is the traits that a road needs and how far away it may be, in metres. A point
        joins the nearest road of the first choice that has one.
        """
        lonlat, choices = np.ascontiguousarray(lonlat, float), list(choices)
        places = np.tile(NOWHERE, (len(lonlat), 1))

        def search(rows: slice) -> None:
            # The nearest road of any kind settles most choices without a search of their own.
            points = np.column_stack([lonlat[rows], np.cos(np.radians(lonlat[rows, 1]))])
            nearest = self._nearest(points, 0, max(reach_m for _, reach_m in choices))
            has, chosen = self.network.traits[nearest[:, 0].astype(int)], places[rows]
            waiting = nearest[:, 0] >= 0
            for traits, reach_m in choices:
                due = waiting & (nearest[:, 2] <= reach_m)
                unsuited = np.flatnonzero(due & (has & int(traits) != int(traits)))
                np.copyto(chosen, nearest, where=due[:, None])
                if len(unsuited):
                    chosen[unsuited] = self._nearest(points[unsuited], int(traits), reach_m)
                waiting &= chosen[:, 0] < 0

        in_blocks(search, len(lonlat), BLOCK_POINTS)
        return places

    def _nearest(self, points: Floats, traits: int, reach_m: float) -> Floats:
        network, edges = self.network, len(self.network.ends)
        found = np.tile((edges, 0, 0, min(reach_m / DEGREE_M, 360.0) ** 2), (len(points), 1))
        depth = FAN * len(self._boxes).bit_length()
        _nearest_segments(
            network.lonlat, network.starts, network.traits, self._boxes, self._first_leaf, traits,
            points, found, np.empty(depth, np.int64), np.empty(depth),
        )  # fmt: skip
        edge, vertex = found[:, 0].astype(int) % edges, found[:, 1].astype(int)
        run_m = network.run_m
        at_m = run_m[vertex] + found[:, 2] * (run_m[vertex + 1] - run_m[vertex])
        behind_m = at_m - run_m[network.starts[edge]]
        ahead_m = run_m[network.starts[edge + 1] - 1] - at_m
        share = (ahead_m < behind_m).astype(float)  # if it is at a junction
        between = np.minimum(behind_m, ahead_m) >= ROUNDING_M
        np.divide(behind_m, behind_m + ahead_m, out=share, where=between)
        off_m = np.sqrt(found[:, 3]) * DEGREE_M
        places = np.column_stack([edge, share, off_m * (off_m > ROUNDING_M)])
        places[found[:, 0] == edges] = NOWHERE
        return places


def position(network: RoadNetwork, edge: Ints, share: Floats) -> Floats:
    """The longitude and latitude `share` of the way along each edge."""
    first, last, run_m = network.starts[edge], network.starts[edge + 1] - 1, network.run_m
    at_m = run_m[first] + share * (run_m[last] - run_m[first])
    vertex = np.clip(np.searchsorted(run_m, at_m) - 1, first, last - 1)
    onward = (at_m - run_m[vertex]) / np.maximum(run_m[vertex + 1] - run_m[vertex], _TINY)
    step = network.lonlat[vertex + 1] - network.lonlat[vertex]
    step -= 360 * np.rint(step / 360)
    lonlat = network.lonlat[vertex] + onward.clip(0, 1)[:, None] * step
    return lonlat - 360 * np.rint(lonlat / 360)


@kernel
def _fill_boxes(lonlat: Floats, starts: Ints, first_leaf: int, boxes: Floats) -> None:
    """Each box is west, south, east, north."""
    for edge in range(len(starts) - 1):
        box = first_leaf + edge // FAN
        for vertex in range(starts[edge], starts[edge + 1]):
            for axis in range(2):
                boxes[box, axis] = min(boxes[box, axis], lonlat[vertex, axis])
                boxes[box, axis + 2] = max(boxes[box, axis + 2], lonlat[vertex, axis])
        if boxes[box, 2] - boxes[box, 0] > 180:  # may cross the 180th meridian
            boxes[box, 0], boxes[box, 2] = -180.0, 180.0
    for box in range(len(boxes) - 1, 0, -1):
        parent = (box - 1) // FAN
        for axis in range(2):
            boxes[parent, axis] = min(boxes[parent, axis], boxes[box, axis])
            boxes[parent, axis + 2] = max(boxes[parent, axis + 2], boxes[box, axis + 2])


@kernel
def _turn(degrees: float) -> float:
    return degrees - 360 if degrees > 180 else degrees + 360 if degrees < -180 else degrees


@kernel
def _nearest_segments(
    lonlat: Floats, starts: Ints, traits: Ints, boxes: Floats, first_leaf: int, needed: int,
    points: Floats, found: Floats, stack: Ints, gaps: Floats,
) -> None:  # fmt: skip
    """Improve each row of `found`: edge, first vertex, share of the segment, squared distance.

    A point is a longitude, a latitude and its cosine, and distances are in degrees of latitude.
    `stack` holds the boxes yet to be opened, nearest on top, and `gaps` their squared distances.
    """
    for row in range(len(points)):
        lon, lat, shrink, least = points[row, 0], points[row, 1], points[row, 2], found[row, 3]
        stack[0], gaps[0], size = 0, 0, 1
        while size:
            size -= 1
            box, below = stack[size], size
            if gaps[size] > least:
                continue
            if box < first_leaf:
                for child in range(FAN * box + 1, min(FAN * box + FAN + 1, len(boxes))):
                    west, east = boxes[child, 0], boxes[child, 2]
                    x = max(max(west - lon, lon - east), 0.0)
                    x = min(x, 360 - x - (east - west)) * shrink
                    y = max(max(boxes[child, 1] - lat, lat - boxes[child, 3]), 0.0)
                    gap, at = x * x + y * y, size
                    if gap <= least:
                        if size > below and gap > gaps[size - 1]:
                            at -= 1
                            stack[size], gaps[size] = stack[at], gaps[at]
                        stack[at], gaps[at] = child, gap
                        size += 1
                continue
            leaf = FAN * (box - first_leaf)
            for edge in range(leaf, min(leaf + FAN, len(traits))):
                if traits[edge] & needed != needed:
                    continue
                for at in range(starts[edge], starts[edge + 1] - 1):
                    x, y = _turn(lonlat[at, 0] - lon) * shrink, lonlat[at, 1] - lat
                    dx = _turn(lonlat[at + 1, 0] - lonlat[at, 0]) * shrink
                    dy = lonlat[at + 1, 1] - lonlat[at, 1]
                    onward = min(max(-(x * dx + y * dy) / max(dx * dx + dy * dy, _TINY), 0.0), 1.0)
                    x, y = x + onward * dx, y + onward * dy
                    gap = x * x + y * y
                    if gap < least or (gap == least and edge < found[row, 0]):
                        found[row, 0], found[row, 1], found[row, 2], least = edge, at, onward, gap
        found[row, 3] = least
