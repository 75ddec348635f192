"""Travel in a straight line, on the sphere or a plane."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from siting.compiled import in_blocks, kernel
from siting.geometry.surfaces import Sphere, Surface
from siting.model.arrays import Floats, Ints
from siting.model.bisection import first_from
from siting.model.places import Accidents, Sites
from siting.model.quantities import Quantity
from siting.model.travel import Disc, Geometry, Spots, Travel, largest_within
from siting.travel.calibrated import CalibratedTravel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FEW_SITES = 128  # up to here, trying every site is quicker than a search that skips most
MANY_SITES = 4096  # past this, a k-d tree is quicker than either
TILE_ROWS = 256


@dataclass(frozen=True)
class StraightLine(Travel):
    """Its spots are points in space, in metres."""

    surface: Surface
    speed: Quantity | None = None
    delay_min: float = 0.0

    @property
    def unit(self) -> str:
        return "min" if self.speed else "m"

    @property
    def per_m(self) -> float:
        return 1 / self.speed.value if self.speed else 1.0

    @property
    def description(self) -> str:
        if not self.speed:
            return f"Distances are straight lines {self.surface.description}, not routes by road."
        delay = f", after a delay of {self.delay_min:g} min" if self.delay_min else ""
        return f"Times are straight-line estimates at {self.speed}{delay}, not times by road."

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.surface.crs, self.per_m, self.delay_min)

    @property
    def obeys_triangle_inequality(self) -> bool:
        return True

    def disc(self, limit: float) -> Disc:
        radius_m = self.surface.radius_m
        return Disc(min(self.chord_m(limit), 2 * radius_m + 1), 1 / radius_m)

    def gather(self, anchors: Spots, accidents: Spots) -> tuple[Ints, Floats]:
        if len(anchors) <= MANY_SITES:
            anchor, gap = replace(self, delay_min=0.0).nearest(anchors, accidents)
            return anchor[:, 0], gap[:, 0]
        from scipy.spatial import KDTree

        tree = KDTree(anchors, balanced_tree=False)
        found = in_blocks(lambda rows: tree.query(accidents[rows]), len(accidents))
        chord_m, anchor = map(np.concatenate, zip(*found, strict=True))
        return anchor, self.surface.length_m(chord_m) * self.per_m

    def cost(self, chord_m: Any) -> Any:
        """The travel between spots `chord_m` apart."""
        return self.surface.length_m(chord_m) * self.per_m + self.delay_min

    def chord_m(self, cost: float) -> float:
        """The longest chord that costs no more than `cost`, to the last bit; negative if none."""
        return _longest_chord_m(self, float(cost))

    def locate_sites(self, sites: Sites) -> Spots:
        return self.surface.embed(sites.lonlat)

    def locate_accidents(self, accidents: Accidents) -> Spots:
        return self.surface.embed(accidents.lonlat)

    def nearest(self, sites: Spots, accidents: Spots, count: int = 1) -> tuple[Ints, Floats]:
        site = np.full((len(accidents), count), -1, np.int32)
        cost = np.full((len(accidents), count), np.inf)
        found = min(count, len(sites))
        if count <= 2 and len(sites) <= FEW_SITES:
            find = partial(_two_nearest, np.ascontiguousarray(sites))
        else:
            find = partial(_nearest, *_line_up(sites))

        def search(rows: slice) -> None:
            find(np.ascontiguousarray(accidents[rows]), site[rows], cost[rows])
            cost[rows, :found] = self.cost(np.sqrt(cost[rows, :found]))

        in_blocks(search, len(accidents))
        return site, cost

    def count_within(self, sites: Spots, accidents: Spots, limit: float) -> Ints:
        no_room = np.zeros(len(accidents) + 1, np.int64)
        return self._pairs(sites, accidents, limit, no_room)[0]

    def within(self, sites: Spots, accidents: Spots, limit: float) -> csr_array:
        from scipy.sparse import csr_array

        starts = np.append(0, self.count_within(sites, accidents, limit).cumsum())
        _, site, cost = self._pairs(sites, accidents, limit, starts)
        starts = starts.astype(np.int32 if len(site) < 2**31 else np.int64)
        return csr_array((cost, site, starts), shape=(len(accidents), len(sites)))

    def table(self, sites: Spots, accidents: Spots) -> Floats:
        cost = np.empty((len(accidents), len(sites)))

        def fill(rows: slice) -> None:
            _chords(np.ascontiguousarray(sites), np.ascontiguousarray(accidents[rows]), cost[rows])
            cost[rows] = self.cost(cost[rows])

        in_blocks(fill, len(accidents), 2**18 // (len(sites) + 1) + 1)
        return cost

    def _pairs(
        self, sites: Spots, accidents: Spots, limit: float, starts: Ints
    ) -> tuple[Ints, Ints, Floats]:
        """Count each accident's pairs, and store them where `starts` leaves room."""
        counts = np.zeros(len(accidents), np.int64)
        site, cost = np.empty(starts[-1], np.int32), np.empty(starts[-1])
        lined_up, chord_m = _line_up(sites), self.chord_m(limit)

        def search(rows: slice) -> None:
            block = np.ascontiguousarray(accidents[rows])
            _within(*lined_up, block, chord_m, starts[rows], counts[rows], site, cost)
            stored = slice(starts[rows.start], starts[rows.stop])
            cost[stored] = self.cost(cost[stored])

        in_blocks(search, len(accidents), 2048)
        return counts, site, cost


@lru_cache(maxsize=1024)  # a search asks for the same few again and again
def _longest_chord_m(line: StraightLine, cost: float) -> float:
    return largest_within(line.cost, cost)


def as_straight_line(travel: Travel) -> StraightLine:
    """The travel itself, or plain distance on the sphere in place of routes."""
    travel = travel.modelled if isinstance(travel, CalibratedTravel) else travel
    return travel if isinstance(travel, StraightLine) else StraightLine(Sphere())


def _line_up(sites: Spots) -> tuple[Floats, Floats, Ints, int]:
    """Sites sorted along their widest axis, so that a search can stop early on either side."""
    axis = int(sites.var(axis=0).argmax()) if len(sites) else 0
    order = np.argsort(sites[:, axis], kind="stable")
    return sites[order], sites[order, axis], order, axis


@kernel
def _squared(sites: Floats, at: int, x: float, y: float, z: float) -> float:
    return (sites[at, 0] - x) ** 2 + (sites[at, 1] - y) ** 2 + (sites[at, 2] - z) ** 2


@kernel
def _chords(sites: Floats, points: Floats, chords_m: Floats) -> None:
    for row in range(len(points)):
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        for at in range(len(sites)):
            chords_m[row, at] = np.sqrt(_squared(sites, at, x, y, z))


@kernel
def _two_nearest(sites: Floats, points: Floats, site: Ints, squared: Floats) -> None:
    """Without a branch in the inner loop, the processor takes several points at once."""
    x, y, z = np.empty(TILE_ROWS), np.empty(TILE_ROWS), np.empty(TILE_ROWS)
    best, second = np.empty(TILE_ROWS), np.empty(TILE_ROWS)
    best_site, second_site = np.empty(TILE_ROWS), np.empty(TILE_ROWS)
    for first in range(0, len(points), TILE_ROWS):
        rows = min(TILE_ROWS, len(points) - first)
        for i in range(rows):
            x[i], y[i], z[i] = points[first + i, 0], points[first + i, 1], points[first + i, 2]
            best[i], second[i], best_site[i], second_site[i] = np.inf, np.inf, -1, -1
        for at in range(len(sites)):
            site_x, site_y, site_z, this = sites[at, 0], sites[at, 1], sites[at, 2], float(at)
            for i in range(rows):
                gap = (site_x - x[i]) ** 2 + (site_y - y[i]) ** 2 + (site_z - z[i]) ** 2
                leader, lead, runner, run = best_site[i], best[i], second_site[i], second[i]
                second_site[i] = leader if gap < lead else this if gap < run else runner
                second[i] = lead if gap < lead else gap if gap < run else run
                best_site[i], best[i] = (this, gap) if gap < lead else (leader, lead)
        for i in range(rows):
            site[first + i, -1], squared[first + i, -1] = second_site[i], second[i]
            site[first + i, 0], squared[first + i, 0] = best_site[i], best[i]


@kernel
def _nearest(
    sites: Floats, keys: Floats, order: Ints, axis: int, points: Floats, site: Ints, squared: Floats
) -> None:
    last = site.shape[1] - 1
    for row in range(len(points)):
        x, y, z, key = points[row, 0], points[row, 1], points[row, 2], points[row, axis]
        right = first_from(keys, key)
        left, worst = right - 1, np.inf
        while left >= 0 or right < len(keys):
            if left < 0 or (right < len(keys) and keys[right] - key < key - keys[left]):
                at, right = right, right + 1
            else:
                at, left = left, left - 1
            if (keys[at] - key) ** 2 > worst:
                break
            gap = _squared(sites, at, x, y, z)
            if gap > worst or (gap == worst and order[at] > site[row, last]):
                continue
            rank = last
            while rank and (gap, order[at]) < (squared[row, rank - 1], site[row, rank - 1]):
                site[row, rank], squared[row, rank] = site[row, rank - 1], squared[row, rank - 1]
                rank -= 1
            site[row, rank], squared[row, rank] = order[at], gap
            worst = squared[row, last]


@kernel
def _within(
    sites: Floats, keys: Floats, order: Ints, axis: int, points: Floats, chord_m: float,
    starts: Ints, counts: Ints, site: Ints, chords_m: Floats,
) -> None:  # fmt: skip
    reach = chord_m + 1e-6  # a little generous: the square root below decides
    for row in range(len(points)):
        x, y, z, key = points[row, 0], points[row, 1], points[row, 2], points[row, axis]
        count = 0
        for at in range(first_from(keys, key - reach), first_from(keys, key + reach)):
            gap = _squared(sites, at, x, y, z)
            if gap <= reach * reach and np.sqrt(gap) <= chord_m:
                if len(site):
                    site[starts[row] + count] = order[at]
                    chords_m[starts[row] + count] = np.sqrt(gap)
                count += 1
        counts[row] = count
