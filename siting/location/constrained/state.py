"""What a plan covers and costs, kept up to date as local search opens and closes units."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np

from siting.budget import Budget
from siting.compiled import kernel
from siting.location.constrained.model import COST, SHORTFALL, TRAVEL, Model, Rank
from siting.location.tuning import ConstrainedTuning
from siting.model.arrays import Floats, Ints
from siting.response.transport import Arcs, transport, transport_by_pricing

DRIFT = 1e-9  # more than the running sums can stray, as a share of them
SERVED = 1 - 1e-7  # of a row: the rest is rounding
MOST_DISPLACED = 10  # rows that move to make room for one, each at the highest assignment cost
# The work of numpy's calls in each kind of step, whatever its size.
FORK_WORK, COUNTING_WORK, REASSIGNING_WORK = 1.5e5, 2e4, 3e5


def state_of(model: Model, units: Ints, budget: Budget, tuning: ConstrainedTuning) -> "State":
    return (Assigned if model.assigned else Counted)(model, units, budget, tuning)


class State(ABC):
    """A `rate` says what the cover in each group counts for."""

    def __init__(self, model: Model, budget: Budget, tuning: ConstrainedTuning) -> None:
        self.model, self.budget, self.tuning = model, budget, tuning
        self.units = np.zeros(len(model.columns), np.int32)
        self.worth = model.rows.weight * model.worth  # shared by forks, and raised by weighting
        self.covered: Floats = np.zeros(len(model.rows.share))  # the weight, in each group
        self.travel = 0.0

    def fork(self) -> Self:
        twin = copy(self)
        twin.units = self.units.copy()
        self.budget.spend(FORK_WORK + 5 * len(self.units))
        return twin

    @property
    def shortfalls(self) -> Floats:
        return self.model.rows.shortfalls(self.covered)

    @property
    def rank(self) -> Rank:
        model, lacking = self.model, float(self.shortfalls.sum())
        if model.objective is COST:
            return -lacking, -float(model.columns.spent(self.units)[0])
        if model.objective is SHORTFALL:
            return 0.0, -lacking
        score = -self.travel if model.objective is TRAVEL else self.covered @ model.reward
        return -lacking, float(score)

    @property
    @abstractmethod
    def cover(self) -> Floats:
        """Of each row, from 0 to 1."""

    @abstractmethod
    def change(self, site: int, step: int) -> None:
        """Open `step` more units at the site."""

    def change_many(self, steps: Ints) -> None:
        for site in np.flatnonzero(steps).tolist():
            self.change(site, int(steps[site]))

    @abstractmethod
    def gain_over(self, parent: Self) -> Floats:
        """The worth, less travel, that each group has gained since the fork from `parent`."""

    @abstractmethod
    def wanting(self) -> Ints:
        """The rows to which one more unit could add anything."""

    @abstractmethod
    def uncovered(self) -> Ints: ...

    @abstractmethod
    def marginal(self, rows: Ints | slice = slice(None)) -> Floats:
        """What one more unit is worth to these rows."""

    @abstractmethod
    def gains(self, sites: Ints, rate: Floats) -> Floats:
        """About what one more unit at each site would add."""

    @abstractmethod
    def losses(self, sites: Ints, rate: Floats) -> Floats:
        """About what one unit fewer at each site would take away."""


class Counted(State):
    """For rows that only count the units that reach them."""

    def __init__(self, model: Model, units: Ints, budget: Budget, tuning: ConstrainedTuning):
        super().__init__(model, budget, tuning)
        rows = model.rows
        self._reaching, self._gained = np.zeros(len(self.worth), np.int32), 0 * self.covered
        # The first of two needed units covers nothing, but it is a step on the way.
        envelope = np.interp(np.arange(len(rows.coverage)), *rows.envelope)
        self._coverage = envelope if rows.full.all() else rows.coverage
        hopeful = self._coverage + tuning.envelope_share * (envelope - self._coverage)
        self._steps = np.append(np.diff(hopeful, prepend=0), 0)
        self.change_many(units)

    def fork(self) -> Self:
        twin = super().fork()
        twin._reaching, twin._gained = self._reaching.copy(), 0 * self._gained
        self.budget.spend(2 * len(self.worth))
        return twin

    @property
    def cover(self) -> Floats:
        return self._coverage.take(self._reaching, mode="clip")

    def change(self, site: int, step: int) -> None:
        rows, reached, added = self.model.rows, self.model.rows_at(site), 0 * self.covered
        self.units[site] += step
        _count(
            reached, step, self._reaching, self._coverage, rows.weight, self.worth, rows.group,
            added, self._gained,
        )  # fmt: skip
        self.covered = self.covered + added
        self.budget.spend(COUNTING_WORK + 4 * len(reached))
        if added[abs(self.covered - rows.wanted) < DRIFT * rows.wanted].any():
            self.covered = rows.by_group(self.cover)  # rounding could decide, so add up afresh
            self.budget.spend(5 * len(self.worth))

    def gain_over(self, parent: Self) -> Floats:
        return self._gained

    def wanting(self) -> Ints:
        return np.flatnonzero(self._reaching < len(self._coverage) - 1)

    uncovered = wanting

    def marginal(self, rows: Ints | slice = slice(None)) -> Floats:
        return self.worth[rows] * self._steps[1:].take(self._reaching[rows], mode="clip")

    def gains(self, sites: Ints, rate: Floats) -> Floats:
        return self._sums(sites, rate, self._steps[1:])

    def losses(self, sites: Ints, rate: Floats) -> Floats:
        return self._sums(sites, rate, self._steps)

    def _sums(self, sites: Ints, rate: Floats, steps: Floats) -> Floats:
        model, sites, sums = self.model, sites.astype(np.int64, copy=False), np.empty(len(sites))
        self.budget.spend(1.5 * model.pair_count(sites))
        group = model.rows.group
        _sum_steps(*model.lists, sites, self._reaching, self.worth, group, steps, rate, sums)
        return sums


class Assigned(State):
    """For rows that one site serves, or several share. They form one group.

    A change replaces arrays and never alters them, so forks share.
    """

    def __init__(self, model: Model, units: Ints, budget: Budget, tuning: ConstrainedTuning):
        super().__init__(model, budget, tuning)
        load, rows = model.rows.load, len(self.worth)
        self._load = np.ones(rows) if load is None else np.maximum(load, 1e-7 * load.max())
        self._precedence = self._precedences()
        self._shares: dict[int, Floats] = {}  # of each row that an open site reaches
        self._served = np.zeros(rows)
        self._best, self._second = np.full((2, rows), np.inf)  # costs, with the capacities' duals
        self.change_many(units)

    def _precedences(self) -> Floats:
        """Added to the cost of going unserved, so that no saving in travel displaces weight."""
        rows = self.model.rows
        if rows.load is None or self.model.objective is not TRAVEL:
            return np.zeros(len(self.worth))
        ranks = np.unique((rows.weight / self._load).astype(np.float32), return_inverse=True)[1]
        chain = MOST_DISPLACED * self.model.pairs.data.max(initial=0) / self._load.mean()
        return (ranks + 1) * chain * self._load

    def fork(self) -> Self:
        self.budget.spend(40 * len(self.worth))
        return super().fork()

    @property
    def cover(self) -> Floats:
        return np.where(self._served > SERVED, 1.0, self._served)

    def gain_over(self, parent: Self) -> Floats:
        now, was = ((self.worth * of.cover).sum(keepdims=True) - of.travel for of in (self, parent))
        return now - was

    def wanting(self) -> Ints:
        return np.flatnonzero(self._best > 0)

    def uncovered(self) -> Ints:
        return np.flatnonzero(self._served <= SERVED)

    def marginal(self, rows: Ints | slice = slice(None)) -> Floats:
        lean = 1 + self.tuning.unserved_lean * (1 - self._served[rows])
        return np.minimum(self._best[rows], self.worth[rows]) * lean

    def gains(self, sites: Ints, rate: Floats) -> Floats:
        self.budget.spend(self.model.pair_count(sites) * (1 if self.model.rows.load is None else 8))
        return rate * self.model.gains(self.marginal(), sites)

    def losses(self, sites: Ints, rate: Floats) -> Floats:
        self.budget.spend(self.model.pair_count(sites))
        return rate * self.model.gains(np.minimum(self._second, self.worth), sites)

    def successors(self, site: int) -> Floats:
        """What each site would gain from the rows that this one serves."""
        rows = self.model.rows_at(site)[self._shares[site] > 0.5]
        near = self.model.by_row[rows]
        gained = self.worth[rows].repeat(np.diff(near.indptr)) - near.data
        self.budget.spend(10 * near.nnz)
        return np.bincount(near.indices, gained, len(self.units)).astype(float)

    def change(self, site: int, step: int) -> None:
        self.units[site] += step
        self._reassign(self._affected([site]))

    def move(self, origin: int, destination: int) -> None:
        """Close one unit and open another, reassigning once."""
        self.units[origin] -= 1
        self.units[destination] += 1
        self._reassign(self._affected([origin, destination]))

    def change_many(self, steps: Ints) -> None:
        sites = np.flatnonzero((self.units > 0) | (steps != 0))
        self.units += steps.astype(np.int32)
        self._reassign(sites)

    def _affected(self, changed: list[int]) -> Ints:
        """All the open sites if they are few; else those that serve most of the first's rows."""
        model, opened = self.model, self.units > 0
        opened[changed] = True
        sites = np.flatnonzero(opened)
        if (pairs := model.pair_count(sites)) <= self.tuning.reassigned_pairs:
            return sites
        rows, touched = model.rows_at(changed[0]), np.zeros(len(self.worth), bool)
        touched[rows], opened[changed] = True, False
        # Neighbouring rows stand together, so most sites' rows lie wholly before or after these.
        starts = model.pairs.indptr
        first, last = model.pairs.indices.take([starts[sites], starts[sites + 1] - 1], mode="clip")
        near = (first <= rows.max(initial=-1)) & (last >= rows.min(initial=len(touched)))
        others = sites[opened[sites] & near]
        shared = np.array([self._shares[at][touched[model.rows_at(at)]].sum() for at in others])
        others = others[np.argsort(-shared, kind="stable")[: np.count_nonzero(shared)]]
        sizes = (starts[others + 1] - starts[others]).cumsum()
        self.budget.spend(3 * pairs + 5e3 * len(sites) + 20 * len(touched))
        count = int(np.searchsorted(sizes, self.tuning.reassigned_pairs))
        return np.append(changed, others[: max(count, self.tuning.reassigned_sites)])

    def _reassign(self, sites: Ints) -> None:
        """Share out afresh all that these sites serve, and all that they reach and none serves."""
        if not len(sites):
            return
        model, first = self.model, self.model.pairs.indptr[sites]
        ends = (sizes := model.pairs.indptr[sites + 1] - first).cumsum()
        pair = np.repeat(first - (ends - sizes), sizes) + np.arange(ends[-1])  # SciPy is slower
        reached = model.pairs.indices[pair]
        travel = model.pairs.data[pair] * float(model.objective is TRAVEL)
        held = (self._shares.get(at, np.zeros(size)) for at, size in zip(sites, sizes, strict=True))
        before = np.concatenate(list(held))
        served = self._served - np.bincount(reached, before, len(self.worth))
        place = np.repeat(np.arange(len(sites)), sizes)
        live = np.flatnonzero((self.units[sites] > 0)[place] & (served[reached] < 1 - DRIFT))
        freed = reached[before > 0]
        best, second, after = self._best.copy(), self._second.copy(), np.zeros(len(before))
        best[freed] = second[freed] = np.inf
        if len(live):
            rows = np.flatnonzero(np.bincount(reached[live]))
            # Each row gets one more arc, to the site that stands for none.
            row = np.append(reached[live], rows)
            order = np.argsort(row.astype(np.min_scalar_type(len(served))), kind="stable")
            starts = np.append(0, np.bincount(row)[rows].cumsum())
            site = np.append(place[live], np.full(len(rows), len(sites)))[order]
            unserved = self.worth[rows] + self._precedence[rows]
            cost, load = np.append(travel[live], unserved)[order], self._load[row[order]]
            room = model.columns.capacity[sites] * np.maximum(self.units[sites], 1)
            waiting = (1 - served[rows]) * self._load[rows]
            solve = transport_by_pricing if model.objective is TRAVEL else transport  # or all tie
            flow, dual, *_ = solve(
                Arcs(starts, site, cost / load), waiting, np.append(room, np.inf)
            )
            real = order < len(live)
            after[live[order[real]]] = (flow / load)[real]
            charged = cost + dual[site] * load
            best[rows] = np.minimum.reduceat(charged, starts[:-1])
            second[rows] = np.minimum.reduceat(np.where(flow > 0, np.inf, charged), starts[:-1])
        self._best, self._second = best, second
        self._served = served + np.bincount(reached, after, len(served))
        self.covered = model.rows.by_group(self.cover)
        self.travel += float((travel * (after - before)).sum())
        shares = zip(sites, np.split(after, ends[:-1]), strict=True)
        self._shares = self._shares | dict(shares)
        self.budget.spend(REASSIGNING_WORK + 150 * len(before))


@kernel
def _count(
    rows: Ints, step: int, reaching: Ints, coverage: Floats, weight: Floats, worth: Floats,
    group: Ints, added: Floats, gained: Floats,
) -> None:  # fmt: skip
    """Count `step` more units at the rows, and add up each group's gain in weight and in worth."""
    last = len(coverage) - 1
    for row in rows:
        was = reaching[row]
        now = reaching[row] = was + step
        if was < last or now < last:
            rise = coverage[now if now < last else last] - coverage[was if was < last else last]
            added[group[row]] += weight[row] * rise
            gained[group[row]] += worth[row] * rise


@kernel
def _sum_steps(
    starts: Ints, rows: Ints, sites: Ints, reaching: Ints, worth: Floats, group: Ints,
    steps: Floats, rate: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Over each site's rows, the step for the units that reach them now. The last step is 0."""
    last = len(steps) - 1
    for at in range(len(sites)):
        total = 0.0
        for row in rows[starts[sites[at]] : starts[sites[at] + 1]]:
            if reaching[row] < last:
                total += worth[row] * steps[np.uint32(reaching[row])] * rate[np.uint32(group[row])]
        sums[at] = total
