"""From split loads to whole ones: the generalised assignment problem, near its linear relaxation.

Only arcs of small reduced cost take part. Ejection chains improve the rounded relaxation, and an
integer program then searches the arcs that reduced-cost fixing leaves, if they are few.
"""

import numpy as np
from scipy.sparse import csr_array

from siting.budget import Budget
from siting.highs import Program
from siting.model.arrays import Bools, Floats, Ints
from siting.response.ejection import annealed
from siting.response.transport import TOLERANCE, Arcs

ARCS_PER_SITE = 48  # in the core: so many that lead to each site, and so many that lead away
CHAIN_WORK_PER_ROW, MOST_CHAIN_WORK = 2e5, 6e8
# The first temperature is a share of a small reduced cost: so many for each site are smaller.
HOTTEST, MARGINS_PER_SITE, COOLING = 0.3, 4, 100
REPAIRS = 4  # runs of chains, each on a fresh core, after a program that ignores travel
MOST_PROGRAM_ARCS, MOST_FIRST_AIM_ARCS = 1500, 4000
MOST_PROGRAM_SITES = 60  # that are full; with more, so few arcs hardly help
PROGRAM_WORK = 2_000_000  # HiGHS's checks, times the arcs
TIE_WORK = PROGRAM_WORK // 10  # for the later aims, where cover comes before them
PROGRAM_SCALE = 1000  # HiGHS's tolerances are absolute
LOST_DIGITS = 9  # sums of weights that agree so far are equal


def repacked(
    arcs: Arcs, lost: Floats, load: Floats, capacity: Floats, dual: Floats, chosen: Ints,
    for_cover: bool,
) -> Ints:  # fmt: skip
    """An arc for each row, which together fit and do no worse than `chosen`.

    `lost` is each arc's cost in the first aim alone, and `dual` is the relaxation's. A row's first
    arc leads to the last site, which has no limit.
    """
    packing = _Bins(arcs, load, capacity, dual)
    chosen = packing.by_chains(chosen)
    if np.count_nonzero(dual) > MOST_PROGRAM_SITES:
        return chosen

    def rank(chosen: Ints) -> tuple[float, float]:
        return round(lost[chosen].sum(), LOST_DIGITS), packing.cost[chosen].sum()

    # Alone, the first aim has many ties and often whole values, so HiGHS settles it far sooner.
    if lost[chosen].any():
        matters = (lost == 0) | (arcs.site == len(capacity) - 1)
        found = packing.by_program(chosen, lost, matters, MOST_FIRST_AIM_ARCS, PROGRAM_WORK)
        if rank(found)[0] < rank(chosen)[0]:
            chosen = found
            for _ in range(REPAIRS):
                chosen = min(chosen, packing.by_chains(chosen), key=rank)
    work = TIE_WORK if for_cover else PROGRAM_WORK
    found = packing.by_program(chosen, packing.cost, True, MOST_PROGRAM_ARCS, work)
    return min(chosen, found, key=rank)


class _Bins:
    def __init__(self, arcs: Arcs, load: Floats, capacity: Floats, dual: Floats) -> None:
        self.starts, self.load, self.dual = arcs.starts, load, dual
        self.row = row = np.repeat(np.arange(len(load)), np.diff(arcs.starts))
        self.site, self.cost = arcs.site.astype(np.int64), arcs.cost * load[row]
        charged = self.cost + dual[self.site] * load[row]
        self.reduced_cost = charged - np.minimum.reduceat(charged, arcs.starts[:-1])[row]
        self.capacity = capacity + TOLERANCE * load.max()

    def room(self, chosen: Ints) -> Floats:
        return self.capacity - np.bincount(self.site[chosen], self.load, len(self.capacity))

    def moves(self, chosen: Ints) -> Ints:
        """The other arcs, by what a move to each adds to the reduced cost."""
        others = np.flatnonzero(chosen[self.row] != np.arange(len(self.row)))
        added = self.reduced_cost[others] - self.reduced_cost[chosen][self.row[others]]
        return others[np.argsort(added, kind="stable")]

    def core(self, chosen: Ints) -> Ints:
        """The cheapest moves into and out of each site, and their rows' chosen and first arcs."""
        moves, core = self.moves(chosen), np.zeros(len(self.row), bool)
        for end in self.site[moves], self.site[chosen][self.row[moves]]:
            order = np.argsort(end, kind="stable")
            rank = np.arange(len(end)) - np.searchsorted(end[order], end[order])
            core[moves[order[rank < ARCS_PER_SITE]]] = True
        free = self.row[core]
        core[chosen[free]] = core[self.starts[free]] = True
        return np.flatnonzero(core)

    def by_chains(self, chosen: Ints) -> Ints:
        core, sites = self.core(chosen), len(self.capacity)
        if not (margins := np.sort(self.reduced_cost[core])).any():
            margins = np.ones(1)
        hot = HOTTEST * margins[margins > 0][: MARGINS_PER_SITE * sites][-1]
        site = (self.site[core] + 1) % sites
        order = np.lexsort((self.reduced_cost[core], site == 0, self.row[core]))
        core, site = core[order], site[order]
        free, starts = np.unique(self.row[core], return_index=True)
        if not len(free):
            return chosen
        load, picked = self.load[free], np.flatnonzero(chosen[self.row[core]] == core)
        room = np.roll(self.room(chosen), 1) + np.bincount(site[picked], load, sites)
        arcs = Arcs(np.append(starts, len(core)), site, self.cost[core])
        budget = Budget(work=min(CHAIN_WORK_PER_ROW * len(free), MOST_CHAIN_WORK))
        temperatures, units = (hot, hot / COOLING), chosen[:0]
        best, _ = annealed(arcs, load, room, picked, temperatures, budget, units, sites)
        chosen = chosen.copy()
        chosen[free] = core[best]
        return chosen

    def by_program(
        self, chosen: Ints, cost: Floats, allowed: Bools | bool, most: int, work: int
    ) -> Ints:
        """The choice of least `cost` that HiGHS finds, with at `most` so many other arcs."""
        # No better assignment uses an arc whose reduced cost is over the gap to the relaxation.
        room, full, row = self.room(chosen), self.dual > 0, self.row
        gap = self.reduced_cost[chosen].sum() + self.dual[full] @ room[full]
        offered = self.moves(chosen)
        offered = offered[((self.reduced_cost < gap) & allowed)[offered]][:most]
        if not (cost[offered] < cost[chosen[row[offered]]]).any():
            return chosen
        arcs = np.union1d(offered, chosen[row[offered]])
        free, chooser = np.unique(row[arcs], return_inverse=True)
        room += np.bincount(self.site[chosen[free]], self.load[free], len(room))
        each = np.arange(len(arcs))
        taken = csr_array((self.load[row[arcs]], (self.site[arcs], each)), (len(room), len(arcs)))

        program = Program((cost[arcs] - cost[chosen[row[arcs]]]) * PROGRAM_SCALE)
        program.add_rows(csr_array((np.ones(len(arcs)), (chooser, each))), 1, 1)
        program.add_rows(taken, upper=room)
        program.require_whole(each)
        program.without_heuristics()
        program.configure(mip_allow_restart=False, mip_pscost_minreliable=0)
        start = (chosen[row[arcs]] == arcs).astype(float)
        values = program.solve(Budget(), start, checks=work / len(arcs)).values
        if values is not None and (taken @ values.round() <= room).all():
            chosen = chosen.copy()
            chosen[free] = arcs[values.round() > 0]
        return chosen
