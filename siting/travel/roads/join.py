"""Between positions and places along a road."""

from collections.abc import Iterable

import numpy as np

from siting.compiled import in_blocks, kernel
from siting.model.arrays import Floats, Ints
from siting.model.network import RoadNetwork, Trait
from siting.model.places import ROUNDING_M
from siting.model.quantities import EARTH_RADIUS_M

DEGREE_M = EARTH_RADIUS_M * np.pi / 180
FAN = 4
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
            points, chosen = lonlat[rows], places[rows]
            nearest = self._nearest(points, 0, max(reach_m for _, reach_m in choices))
            has = self.network.traits[nearest[:, 0].astype(int)]
            for traits, reach_m in choices:
                due = (chosen[:, 0] < 0) & (nearest[:, 0] >= 0) & (nearest[:, 2] <= reach_m)
                unsuited = due & (has & int(traits) != int(traits))
                chosen[due] = nearest[due]
                chosen[unsuited] = self._nearest(points[unsuited], int(traits), reach_m)

        in_blocks(search, len(lonlat), 8192)
        return places

    def _nearest(self, lonlat: Floats, traits: int, reach_m: float) -> Floats:
        network, places = self.network, np.tile(NOWHERE, (len(lonlat), 1))
        _join(
            network.lonlat, network.starts, network.run_m, network.traits, self._boxes,
            self._first_leaf, traits, float(reach_m), lonlat, places, np.empty(64 * FAN, np.int64),
        )  # fmt: skip
        return places


def position(network: RoadNetwork, edge: Ints, share: Floats) -> Floats:
    """The longitude and latitude `share` of the way along each edge."""
    first, last, run_m = network.starts[edge], network.starts[edge + 1] - 1, network.run_m
    at_m = run_m[first] + share * (run_m[last] - run_m[first])
    vertex = np.clip(np.searchsorted(run_m, at_m) - 1, first, last - 1)
    onward = (at_m - run_m[vertex]) / np.maximum(run_m[vertex + 1] - run_m[vertex], 1e-9)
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
def _to_box(boxes: Floats, box: int, lon: float, lat: float, shrink: float) -> float:
    """The squared distance, in degrees of latitude."""
    across = max(boxes[box, 0] - lon, lon - boxes[box, 2], 0.0)
    across = min(across, 360 - across - (boxes[box, 2] - boxes[box, 0]))
    return (across * shrink) ** 2 + max(boxes[box, 1] - lat, lat - boxes[box, 3], 0.0) ** 2


@kernel
def _join(
    lonlat: Floats, starts: Ints, run_m: Floats, traits: Ints, boxes: Floats, first_leaf: int,
    needed: int, reach_m: float, points: Floats, places: Floats, stack: Ints,
) -> None:  # fmt: skip
    for row in range(len(points)):
        lon, lat = points[row, 0], points[row, 1]
        shrink = np.cos(lat * (np.pi / 180))
        least, chosen, at_m = min(reach_m / DEGREE_M, 1e3) ** 2, len(traits), 0.0
        stack[0], size = 0, 1
        while size:
            size -= 1
            box = stack[size]
            if _to_box(boxes, box, lon, lat, shrink) > least:
                continue
            if box < first_leaf:
                below, nearest = size, np.inf
                for child in range(FAN * box + 1, min(FAN * box + FAN + 1, len(boxes))):
                    gap = _to_box(boxes, child, lon, lat, shrink)
                    if gap <= least:
                        stack[size] = child
                        if size > below and gap > nearest:  # the nearest stays on top
                            stack[size], stack[size - 1] = stack[size - 1], child
                        nearest, size = min(nearest, gap), size + 1
                continue
            leaf = FAN * (box - first_leaf)
            for edge in range(leaf, min(leaf + FAN, len(traits))):
                if traits[edge] & needed != needed:
                    continue
                for at in range(starts[edge], starts[edge + 1] - 1):
                    x, y = _turn(lonlat[at, 0] - lon) * shrink, lonlat[at, 1] - lat
                    dx = _turn(lonlat[at + 1, 0] - lonlat[at, 0]) * shrink
                    dy = lonlat[at + 1, 1] - lonlat[at, 1]
                    onward = min(max(-(x * dx + y * dy) / max(dx * dx + dy * dy, 1e-30), 0.0), 1.0)
                    gap = (x + onward * dx) ** 2 + (y + onward * dy) ** 2
                    if gap < least or (gap == least and edge < chosen):
                        least, chosen = gap, edge
                        at_m = run_m[at] + onward * (run_m[at + 1] - run_m[at])
        if chosen < len(traits):
            behind_m, ahead_m = at_m - run_m[starts[chosen]], run_m[starts[chosen + 1] - 1] - at_m
            share = behind_m / (behind_m + ahead_m)
            if min(behind_m, ahead_m) < ROUNDING_M:  # at the junction
                share = 1.0 if ahead_m < behind_m else 0.0
            off_m = np.sqrt(least) * DEGREE_M
            places[row, 0], places[row, 1] = chosen, share
            places[row, 2] = off_m if off_m > ROUNDING_M else 0.0
