"""Give each accident, whole, to one site with room for it.

First the most weight within the radius, then the most weight served at all, then the least
weighted travel. Split loads make this a transportation problem, solved here by column generation:
a sample of the accidents gives the first duals, and the duals say which few sites each accident
needs an arc to. With equal loads no accident is split. Unequal ones go on to `packing`.

The work is counted and limited, so the same sites give the same assignment, unless time is short.
"""

from dataclasses import dataclass

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.travel import Spots, Travel
from siting.response.transport import TOLERANCE, Arcs, Shipment, transport

FEW_PAIRS = 200_000  # up to here, every accident has an arc to every site
NEW_ARCS = 6  # otherwise a round of pricing gives an accident at most so many
SAMPLE_EVERY = 4
FEWEST_SAMPLED = 4  # accidents for each site; the duals of a smaller sample are noise
FIRST_LOOK, WIDER_LOOK = 8, 4  # pricing looks at so many nearest sites, then so many times more
MOST_PAIRS = 12_000_000  # within the radius, to be held at once
BLOCK_PAIRS = 2_000_000  # priced at a time
# The limit on work, in the steps of `transport`: a fixed part, and a part for each accident.
STEPS, STEPS_PER_ACCIDENT = 5e8, 2000
USUAL_SECONDS_PER_ACCIDENT = 1.5e-5  # where capacities bind hard; for searches to leave time
STEPS_PER_SECOND, LEAST_SECONDS = 6e7, 0.75  # under a time limit, with thousands of sites
STEPS_PER_PAIR, STEPS_PER_ARC = 3, 20  # to price a pair; to set up an arc for a round

# Each aim outweighs the next. A long way costs the heaviest accident 1.
UNSERVED, MOST_UNSERVED = 100, 1e7  # for the least priority, and for the greatest
UNCOVERED = 1000, 10_000  # the least and the most, as multiples of the cost of going unserved
LEAST_GAIN = 1e-14  # of an accident's cost: less is rounding


def assign_whole(
    travel: Travel,
    sites: Spots,
    accidents: Spots,
    weight: Floats,
    load: Floats,
    capacity: Floats,
    radius: float,
    seconds: float = np.inf,
) -> tuple[Ints, Floats]:
    """Each accident's site and travel; -1 and infinity where no site has room or a way.

    The least travel is sought for about so many `seconds`, or half where the most cover must
    follow. That is sought in any case.
    """
    nearest, ways = travel.nearest(sites, accidents, 2)
    site, way = nearest[:, 0].copy(), ways[:, 0].copy()
    if (np.bincount(site + 1, load, len(capacity) + 1)[1:] <= capacity).all():
        return site, way
    # Neighbours stand together, so that every few make an even sample.
    order, room = np.lexsort((way, nearest[:, 1], site)), capacity
    order = order[(load[order] > 0) & (site[order] >= 0)]
    for rows in order[weight[order] > 0], order[weight[order] == 0]:  # those take what is left
        if len(rows):
            share = weight[rows] / weight.max() if weight[rows[0]] else np.ones(len(rows))
            usable = usable_capacity(room, load[rows])
            first, place = _pooled(sites, load[rows])
            pooled, way[rows] = _Assignment(
                travel, sites[first], accidents[rows], way[rows], share, load[rows],
                np.bincount(place, usable).astype(float), radius,
            ).solve(max(seconds if radius == np.inf else seconds / 2, LEAST_SECONDS))  # fmt: skip
            site[rows] = pooled
            if len(first) < len(sites):
                site[rows] = _shared_out(pooled, way[rows], place, usable / load[rows[0]])
            room = np.maximum(room - np.bincount(site[rows] + 1, load[rows], len(room) + 1)[1:], 0)
    return site, way


def usable_capacity(capacity: Floats, load: Floats) -> Floats:
    """Without the remainder that no sum of these loads can fill."""
    sizes = np.unique(load[load > 0])
    if len(sizes) == 1:
        step = sizes[0]
    elif len(sizes) and (sizes == sizes.round()).all():
        step = np.gcd.reduce(sizes.astype(np.int64))
    else:
        return capacity
    return np.floor(capacity / step + TOLERANCE) * step


def _pooled(sites: Spots, load: Floats) -> tuple[Ints, Ints]:
    """With equal loads, units at one place act as one: a unit for each place, and the places."""
    _, first, place = np.unique(sites, axis=0, return_index=True, return_inverse=True)
    if np.ptp(load) or len(first) == len(sites):
        return np.arange(len(sites)), np.arange(len(sites))
    return first, place.ravel()


def _shared_out(pooled: Ints, way: Floats, place: Ints, seats: Floats) -> Ints:
    """Each accident's unit. At a place they fill in order, with the nearest accidents first."""
    rows, units = np.lexsort((way, pooled)), np.argsort(place, kind="stable")
    rows = rows[pooled[rows] >= 0]
    filled = np.append(0, np.minimum(seats[units], len(pooled)).round().cumsum())
    rank = np.arange(len(rows)) - np.searchsorted(pooled[rows], pooled[rows])
    seat = filled[np.searchsorted(place[units], pooled[rows])] + rank
    site = np.full(len(pooled), -1)
    site[rows] = units[np.searchsorted(filled, seat, "right") - 1]
    return site


def _priorities(weight: Floats, load: Floats) -> Floats:
    """What accidents count for in the first two aims, up to 1.

    With equal loads, the sets that can be served form a matroid, so only the order of the weights
    matters. Ranks keep near-equal weights apart, and far-apart ones within a float's precision.
    """
    if np.ptp(load):
        return weight / weight.max()
    distinct, rank = np.unique(weight, return_inverse=True)
    return (rank + 1) / len(distinct)


@dataclass(frozen=True, eq=False)
class _Relaxation:
    arcs: Arcs
    way: Floats  # the travel along each arc
    shipment: Shipment
    optimal: bool  # over all pairs, and not only these arcs


class _Assignment:
    """One more site, the last, stands for none. Each accident's first arc leads there."""

    def __init__(
        self, travel: Travel, sites: Spots, accidents: Spots, nearest_way: Floats, weight: Floats,
        load: Floats, capacity: Floats, radius: float,
    ) -> None:  # fmt: skip
        self.travel, self.sites, self.accidents = travel, sites, accidents
        self.weight, self.priority = weight, _priorities(weight, load)
        self.nearest_way, self.load, self.radius = nearest_way, load, float(radius)
        self.capacity = np.append(capacity, np.inf)
        self.priced_all = True  # whether the work allowed the last round to rule out every site
        self.steps_left = self.all_steps = STEPS + STEPS_PER_ACCIDENT * len(load)
        some = travel.table(sites, accidents[:: len(load) * len(sites) // FEW_PAIRS + 1])
        self.long_way = float(some[np.isfinite(some)].max(initial=nearest_way.max())) or 1.0
        spread = 1 / self.priority.min()
        self.unserved = min(UNSERVED * spread, MOST_UNSERVED)
        self.uncovered = np.clip(2 * spread, *UNCOVERED) * self.unserved * (radius < np.inf)

    def solve(self, seconds: float) -> tuple[Ints, Floats]:
        self.steps_left = min(self.all_steps, seconds * STEPS_PER_SECOND)
        relaxed = self._relaxed(np.arange(len(self.load)), self.capacity)
        site, way = self._rounded(relaxed)
        missed = relaxed.shipment.flow[relaxed.way > self.radius].sum() * (1 - TOLERANCE)
        all_fit_if_split = missed <= self.load[self.nearest_way > self.radius].sum()
        if (all_fit_if_split or not relaxed.optimal) and (covering := self._most_cover(site, way)):
            site, way = max((site, way), self._rounded(covering), key=self._covered)
        return np.where(site < len(self.sites), site, -1), way

    def _covered(self, service: tuple[Ints, Floats]) -> float:
        return float(self.weight[service[1] <= self.radius].sum())

    def _most_cover(self, site: Ints, way: Floats) -> _Relaxation | None:
        """For when the work ran out or rounding lost cover: the first aim alone, from here."""
        if self.radius == np.inf or not (way > np.maximum(self.radius, self.nearest_way)).any():
            return None
        rows, reach = np.arange(len(site)), (self.sites, self.accidents, self.radius)
        if self.travel.count_within(*reach).sum() > MOST_PAIRS + NEW_ARCS * len(rows):
            return None
        near = self.travel.within(*reach)
        starts, first = near.indptr + np.arange(len(rows) + 1), near.indptr[:-1]
        to, ways = (
            np.insert(near.indices, first, len(self.sites)),
            np.insert(near.data, first, np.inf),
        )
        row = rows.repeat(np.diff(starts))
        cost = np.where(self.load[row] * (1 - TOLERANCE) > self.capacity[to], np.inf, 0.0)
        cost[starts[:-1]] = self.priority / self.load
        start, free = starts[:-1].copy(), np.flatnonzero(cost == 0)
        start[row[free]] = free
        kept = free[to[free] == site[row[free]]]
        start[row[kept]] = kept
        arcs = Arcs(starts, to, np.minimum(cost, 2 * cost[starts[:-1]][row]))
        # If all fit with a load to spare at each site, those that are split can be made whole.
        for spare in [self.load.max()] * bool(np.ptp(self.load)) + [0]:
            room = np.maximum(self.capacity - spare, 0)
            shipment = transport(arcs, self.load, room, None, self.all_steps, start)
            if not shipment.flow[starts[:-1]][start > starts[:-1]].any():
                break
        return _Relaxation(arcs, ways, shipment, False)

    def _rounded(self, relaxed: _Relaxation) -> tuple[Ints, Floats]:
        arcs, flow = relaxed.arcs, relaxed.shipment.flow
        chosen, load = arcs.starts[:-1].copy(), self.load.repeat(np.diff(arcs.starts))
        whole = np.flatnonzero(flow >= load * (1 - TOLERANCE))
        chosen[np.searchsorted(arcs.starts, whole, "right") - 1] = whole
        evicted = self._overflowing(arcs.site[chosen], relaxed.way[chosen])
        chosen[evicted] = arcs.starts[evicted]
        if len(whole) < len(chosen):
            from siting.response.packing import repacked

            missed = (relaxed.way > self.radius) | np.isinf(relaxed.way)
            lost = missed * self.weight.repeat(np.diff(arcs.starts))
            dual, for_cover = relaxed.shipment.dual, self.radius < np.inf
            chosen = repacked(arcs, lost, self.load, self.capacity, dual, chosen, for_cover)
        site, way = arcs.site[chosen], relaxed.way[chosen]
        if not relaxed.optimal or len(whole) < len(chosen):
            self._use_spare_room(site, way)
        return site, way

    def _relaxed(self, rows: Ints, capacity: Floats) -> _Relaxation:
        """The best way to split these accidents among the sites, as far as the work allows."""
        sites, load = len(self.sites), self.load[rows]
        dual: Floats = np.zeros(len(capacity))
        sample = rows[SAMPLE_EVERY // 2 :: SAMPLE_EVERY]
        if len(rows) * sites > FEW_PAIRS and len(sample) >= FEWEST_SAMPLED * sites:
            share = self.load[sample].sum() / load.sum()
            kept_back = self.steps_left * (1 - 1 / SAMPLE_EVERY)
            self.steps_left -= kept_back
            dual = self._relaxed(sample, capacity * share).shipment.dual
            self.steps_left += kept_back

        # Each row's least cost plus dual, so far.
        paid = (self.uncovered + self.unserved) * self.priority[rows] / load
        arcs = Arcs(np.arange(len(rows) + 1), np.full(len(rows), sites, np.int32), paid)
        way, shipment = np.full(len(rows), np.inf), Shipment(load, dual, 0, False)
        at_best = self._cost(rows, self.nearest_way[rows])
        while True:
            row, site, new_way = self._priced(rows, paid, np.flatnonzero(paid > at_best), dual)
            if not len(row) and shipment.optimal:
                return _Relaxation(arcs, way, shipment, self.priced_all)
            ends, added = arcs.starts[row + 1], np.bincount(row + 1, minlength=len(rows) + 1)
            cost = np.insert(arcs.cost, ends, self._cost(rows[row], new_way))
            arcs = Arcs(arcs.starts + added.cumsum(), np.insert(arcs.site, ends, site), cost)
            way = np.insert(way, ends, new_way)
            trial = transport(arcs, load, capacity, dual, self.steps_left)
            self.steps_left -= trial.steps + STEPS_PER_ARC * len(way)
            if not trial.optimal and shipment.optimal:  # the round before is the better answer
                flow = np.insert(shipment.flow, ends, 0)
                return _Relaxation(arcs, way, shipment._replace(flow=flow), False)
            shipment, dual = trial, trial.dual
            if self.steps_left <= 0:
                return _Relaxation(arcs, way, shipment, False)
            paid = np.minimum.reduceat(cost + dual[arcs.site], arcs.starts[:-1]) * (1 - LEAST_GAIN)

    def _cost(self, rows: Ints, way: Floats) -> Floats:
        """For each unit of load. No way, however long, costs as much as going unserved."""
        cost = np.minimum(way / self.long_way, UNSERVED / 2)
        cost *= self.weight[rows] / self.load[rows]
        if self.uncovered:
            cost += (way > self.radius) * (self.uncovered * self.priority[rows] / self.load[rows])
        return cost

    def _priced(
        self, rows: Ints, paid: Floats, pending: Ints, dual: Floats
    ) -> tuple[Ints, Ints, Floats]:
        """The pricing problem: the best arcs that cost less than is `paid`, as row, site and way.

        A site beyond the nearest few costs at least what the last of them does, whatever its dual.
        """
        sites = len(self.sites)
        most = min(sites, max(NEW_ARCS, FEW_PAIRS // len(rows)))
        site, way = np.full((len(rows), most), -1, np.int32), np.empty((len(rows), most))
        look, self.priced_all = self._or_all(max(FIRST_LOOK, most)), True
        while len(pending):
            unsure = []
            for block in np.array_split(pending, len(pending) * look // BLOCK_PAIRS + 1):
                near, ways = self._nearest(rows[block], look)
                load, cost = self.load[rows[block], None], self._cost(rows[block, None], ways)
                charged: Floats = cost + dual[near]
                charged[(load * (1 - TOLERANCE) > self.capacity[near]) | np.isinf(ways)] = np.inf
                best = np.argpartition(charged, most - 1, axis=1)[:, :most]
                charged, to = (
                    np.take_along_axis(charged, best, 1),
                    np.take_along_axis(near, best, 1),
                )
                way[block] = np.take_along_axis(ways, best, 1)
                site[block] = np.where(charged < paid[block, None], to, -1)
                least = np.minimum(paid[block], charged.min(axis=1))
                unsure.append(block[(least > cost[:, -1]) & np.isfinite(ways[:, -1])])
            self.steps_left -= STEPS_PER_PAIR * len(pending) * look
            if look == sites:
                break
            pending, look = np.concatenate(unsure), self._or_all(look * WIDER_LOOK)
            if len(pending) and STEPS_PER_PAIR * len(pending) * look > self.steps_left:
                self.priced_all = False
                break
        found = site >= 0
        return np.nonzero(found)[0], site[found], way[found]

    def _or_all(self, look: int) -> int:
        """Ranking the nearest sites takes about the square of their number in steps."""
        sites = len(self.sites)
        return look if look < sites and look**2 < STEPS_PER_PAIR * sites else sites

    def _nearest(self, rows: Ints, count: int) -> tuple[Ints, Floats]:
        """As `Travel.nearest`, but all the sites come unranked, with one row of numbers for all."""
        if count < len(self.sites):
            return self.travel.nearest(self.sites, self.accidents[rows], count)
        return np.arange(count)[None], self.travel.table(self.sites, self.accidents[rows])

    def _overflowing(self, site: Ints, way: Floats) -> Ints:
        """The accidents that overfull sites can best do without."""
        most = self.capacity + TOLERANCE * self.load.max() * 2
        taken = np.bincount(site, self.load, len(most))
        rows = np.flatnonzero((taken > most)[site])
        worth = self.weight[rows] / self.load[rows]
        rows = rows[np.lexsort((way[rows], -worth, way[rows] > self.radius, site[rows]))]
        running = np.append(0, self.load[rows].cumsum())
        before = running[np.searchsorted(site[rows], site[rows])]
        return rows[running[1:] - before > most[site[rows]]]

    def _use_spare_room(self, site: Ints, way: Floats) -> None:
        """Send each unserved accident, the heaviest first, to the nearest site that can take it."""
        none = len(self.sites)
        taken = np.bincount(site, self.load, none + 1)
        room = (self.capacity + TOLERANCE * self.load.max() - taken)[:none]
        waiting = np.flatnonzero(site == none)
        waiting = waiting[np.argsort(-self.weight[waiting], kind="stable")]
        while len(waiting := waiting[self.load[waiting] <= room.max()]):
            roomy = np.flatnonzero(room >= self.load[waiting].min())
            block, waiting = np.split(waiting, [BLOCK_PAIRS // len(roomy) + 1])
            table = self.travel.table(self.sites[roomy], self.accidents[block])
            left = room[roomy]
            for row, ways in zip(block.tolist(), table, strict=True):
                ways[left < self.load[row]] = np.inf
                if ways[nearest := ways.argmin()] < np.inf:
                    site[row], way[row] = roomy[nearest], ways[nearest]
                    left[nearest] -= self.load[row]
            room[roomy] = left
