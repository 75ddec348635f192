"""Points that cannot belong with the rest. docs/inputs.md gives each rule in words."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from siting.inputs.positions import earth
from siting.inputs.positions.cloud import LEAST_PLACES, Cloud, distinct_places, set_aside
from siting.model.arrays import Bools, Floats, Ints
from siting.model.quantities import EARTH_RADIUS_M
from siting.model.sampling import coinciding
from siting.model.sphere import unit_vectors

APART_M = 50_000  # nearer than this, a real neighbour is as likely as a mistake
BAND_DEGREES = 0.45  # about as much
MOST_MISTAKEN_SHARE = 1 / 3
LEAST_ZEROS = 10
COMPANY, COMPANY_M = 3, 100_000  # so many places this close together are a region of their own
FAR_SPREADS, LEAST_FAR_M = 8, 300_000
PILE_SPREADS, LEAST_PILE_M = 4, 100_000
LEAST_PILE_PLACES = 20
PILE_RATIO, SURE_PILE_RATIO = 5, 10  # times the rows of an ordinarily busy place
# A pile is doubted from any of these on: its rows, their share of all, and that ratio. Among other
# points it takes more: a hospital draws a tenth of some London fire stations' calls.
ISOLATED_PILES = ((10, 0.05, 10), (50, 0.0, 10))
SURROUNDED_PILES = ((20, 0.15, 10), (100, 0.05, 50))


class Kind(Enum):
    """The value is the reason in skipped.csv."""

    ZERO = "one coordinate is 0"
    SIGN = "a minus sign looks lost or added"
    SWAPPED = "latitude and longitude look swapped"
    FAR = "far from all the rest"
    PILE = "several rows at one far point"
    DISTANT = "far from the rest, in company"  # never sure, and no reason to stop


@dataclass(frozen=True, eq=False)
class Outliers:
    kind: Kind
    rows: Ints
    sure: bool = True  # else they may as well be real


_Rule = Callable[[Floats, Cloud], Iterator[Outliers]]


def find_outliers(lonlat: Floats) -> list[Outliers]:
    """Each rule judges the rows that those before it leave."""
    rules: tuple[_Rule, ...] = (_zeros, *(mirror.images for mirror in _MIRRORS), _far, _piles)
    every: list[Outliers] = []
    rows, cloud = np.arange(len(lonlat)), Cloud(lonlat)
    for rule in rules:
        found = list(rule(lonlat, cloud)) if len(cloud) >= LEAST_PLACES else []
        every += [replace(some, rows=rows[some.rows]) for some in found if len(some.rows)]
        if gone := [some.rows for some in found if some.sure and len(some.rows)]:
            stays = np.delete(np.arange(len(rows)), np.concatenate(gone))
            rows, lonlat = rows[stays], lonlat[stays]
            cloud = Cloud(lonlat)
    return every


def _zeros(lonlat: Floats, cloud: Cloud) -> Iterator[Outliers]:
    """An exact 0 stands for unknown, unless other points show the file to reach that line."""
    for axis, values in enumerate(lonlat.T):
        if values.all():
            continue
        others = cloud.places[cloud.places.all(axis=1)]
        if len(others) < LEAST_PLACES:
            continue
        rest, rows = Cloud(others), np.flatnonzero(values == 0)
        gaps_m = rest.gaps_m(lonlat[rows])
        if len(beside := lonlat[(values != 0) & (abs(values) < 1)]):  # which a sample may miss
            gaps_m = np.minimum(gaps_m, Cloud(beside).gaps_m(lonlat[rows]))
        rounded = (others[:, axis].round(2) == others[:, axis]).mean() > 0.5
        # Among finely measured values, more on the line than within 0.01° of it is no chance.
        on_line, by_line = (
            len(distinct_places(points)[0])
            for points in (lonlat[rows], beside[abs(beside[:, axis]) < 0.01])
        )
        if rounded or on_line < max(LEAST_ZEROS, by_line):
            rows = rows[gaps_m > max(rest.reach_m, APART_M * rounded)]
        yield Outliers(Kind.ZERO, rows, sure=2 * len(rows) <= len(lonlat))


@dataclass(frozen=True)
class _Mirror:
    """A mistake that reflects a point across a line."""

    kind: Kind
    offset: Callable[[Floats], Floats]  # degrees from the line, with the side as its sign
    repairs: tuple[Callable[[Floats], Floats], ...]

    def images(self, lonlat: Floats, cloud: Cloud) -> Iterator[Outliers]:
        """Points far from the rest that lie among them once they are repaired."""
        side = 1 if np.median(self.offset(cloud.places)) > 0 else -1
        near_side = cloud.places[side * self.offset(cloud.places) > 0]
        if len(near_side) < LEAST_PLACES:
            return
        if not len(rows := self._past_an_empty_band(lonlat, near_side, side)):
            return
        rest = Cloud(np.delete(lonlat, rows, axis=0))
        cell_of, first, _ = coinciding(cells := lonlat[rows].round(2), np.ones(len(rows)))
        rows = rows[self._mistaken(cells[first], rest)[cell_of]]
        if not len(rows):
            return
        images, sure = Cloud(lonlat[rows]), len(rows) < MOST_MISTAKEN_SHARE * len(lonlat)
        if len(images) >= COMPANY:
            to_town_m = earth.typical_town_gap_m(images.places)
            if to_town_m < earth.AMONG_TOWNS_M and images.spread_m < rest.median_radius_m / 3:
                return  # a village: mistakes would be scattered as the rest are
            sure &= to_town_m > max(earth.IN_TOWN_M, earth.typical_town_gap_m(rest.places))
        yield Outliers(self.kind, rows, sure)

    def _past_an_empty_band(self, lonlat: Floats, near_side: Floats, side: int) -> Ints:
        """Points that run on from the rest across the line, as London's do, are not among these."""
        offset = self.offset(lonlat)
        rows = np.flatnonzero(offset < 0 if side > 0 else offset > 0)
        across = abs(offset[rows])
        steps = np.append(-abs(self.offset(near_side)).min(), np.sort(across))
        bands = np.flatnonzero(np.diff(steps) > BAND_DEGREES)
        return rows[across > steps[bands[0]]] if len(bands) else rows[:0]

    def _mistaken(self, places: Floats, rest: Cloud) -> Bools:
        gaps_m = rest.gaps_m(places)
        repaired_m = np.min([rest.gaps_m(repair(places)) for repair in self.repairs], axis=0)
        fits = repaired_m < np.maximum(rest.reach_m, np.minimum(gaps_m / 20, COMPANY_M))
        apart = gaps_m > np.maximum(max(APART_M, rest.reach_m), 3 * repaired_m)
        # A country's own outskirts mirror its middle, so there a point must be far out at sea.
        near = apart & (gaps_m < min(rest.spread_m, 4 * rest.median_radius_m))
        apart[near] = gaps_m[near] > max(LEAST_FAR_M, rest.median_radius_m)
        apart[near & apart] = earth.town_gaps_m(places[near & apart]) > COMPANY_M
        fits &= apart
        if not fits.any():
            return fits
        if fits.sum() >= COMPANY:  # the file has this mistake, so a rough fit will do
            fits |= apart & (repaired_m < gaps_m / 10)
        # Part of a real region may fit by chance, so a place goes with most of its neighbours.
        step = 1 + len(places) // 2_000
        voters, votes = places[::step], fits[::step]
        ayes, noes = (_count_near(voters[side], places) for side in (votes, ~votes))
        return ayes + fits > noes + ~fits


_MIRRORS = (
    _Mirror(Kind.SWAPPED, lambda at: at[:, 1] - at[:, 0], (lambda at: at[:, ::-1],)),
    _Mirror(Kind.SIGN, lambda at: at[:, 0], (lambda at: at * [-1, 1], lambda at: -at)),
    _Mirror(Kind.SIGN, lambda at: at[:, 1], (lambda at: at * [1, -1],)),
)


def _far(lonlat: Floats, cloud: Cloud) -> Iterator[Outliers]:
    rows = cloud.beyond(max(LEAST_FAR_M, FAR_SPREADS * cloud.spread_m), lonlat)
    in_company = _in_company(lonlat[rows])
    yield Outliers(Kind.FAR, rows[~in_company])
    yield Outliers(Kind.DISTANT, rows[in_company], sure=False)


def _in_company(lonlat: Floats) -> Bools:
    places, _ = distinct_places(lonlat)
    if len(places) < COMPANY:
        return np.zeros(len(lonlat), bool)
    from scipy.spatial import KDTree

    chords, _ = KDTree(unit_vectors(places)).query(unit_vectors(lonlat), [COMPANY])
    return chords[:, 0] * EARTH_RADIUS_M <= COMPANY_M


def _count_near(places: Floats, lonlat: Floats) -> Ints:
    """How many of the places are within `COMPANY_M` of each point."""
    if not len(places):
        return np.zeros(len(lonlat), int)
    from scipy.spatial import KDTree

    chord = COMPANY_M / EARTH_RADIUS_M
    tree = KDTree(unit_vectors(places))
    return tree.query_ball_point(unit_vectors(lonlat), chord, return_length=True)


def _piles(lonlat: Floats, cloud: Cloud) -> Iterator[Outliers]:
    """Far more rows at one exact point than at any ordinary place: a geocoder's fallback."""
    if len(cloud) < LEAST_PILE_PLACES:
        return
    far_m = far_pile_m(cloud)
    _, far_counts = distinct_places(lonlat[cloud.beyond(far_m, lonlat)])
    if cloud.counts.max() < PILE_RATIO * _busy(cloud.counts) and (far_counts < PILE_RATIO).all():
        return  # without counting every row
    places, counts = distinct_places(lonlat)
    busy = _busy(counts)
    for at in np.argsort(-counts)[: min(20, np.count_nonzero(counts >= PILE_RATIO * busy))]:
        point, count = places[at], counts[at]
        gap_m = np.partition(earth.metres_from(point, places), 1)[1]
        if gap_m > earth.AMONG_TOWNS_M and earth.metres_from(cloud.centre, point) > far_m:
            in_the_wild = earth.town_gaps_m(point[None])[0] > earth.AMONG_TOWNS_M
            sure = in_the_wild and count >= SURE_PILE_RATIO * busy
        else:
            sizes = ISOLATED_PILES if gap_m > cloud.reach_m else SURROUNDED_PILES
            if all(count < max(n, share * len(lonlat), ratio * busy) for n, share, ratio in sizes):
                continue
            sure = False
        yield Outliers(Kind.PILE, np.flatnonzero((lonlat == point).all(axis=1)), bool(sure))


def far_pile_m(cloud: Cloud) -> float:
    return max(LEAST_PILE_M, PILE_SPREADS * cloud.spread_m)


def _busy(counts: Ints) -> int:
    """The rows of the busiest place that is not set aside."""
    return np.sort(counts)[-1 - set_aside(len(counts))]
