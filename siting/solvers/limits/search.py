"""Local search on the model: move a unit or a few, and keep the change by annealing.

Rows and groups that stay short of what they want are stressed until the search serves them.
Asked for the least spending, it lowers the budget each time the wants are met.
"""

from dataclasses import dataclass

import numpy as np

from siting.model.arrays import Bools, Floats, Ints
from siting.solvers.effort import Effort
from siting.solvers.limits.ledgers import AssignedLedger, Ledger, ledger_for, standing
from siting.solvers.limits.model import SLACK, Model

_MOST_LOOKED_AT = 400_000  # pairs, to choose one site
_RUNNERS_UP = 200
_WANTED = 3  # worth that a group still wants counts this many times extra


@dataclass(frozen=True, eq=False)
class Plan:
    units: Ints  # at each site
    shortfall: float  # the worth that the groups lack
    score: float  # what is earned, or minus what is spent

    @property
    def rank(self) -> tuple[float, float]:
        return -self.shortfall, self.score


class Search:
    def __init__(self, model: Model, start: Ints, rng: np.random.Generator, effort: Effort) -> None:
        self.model, self.rng, self.effort = model, rng, effort
        self.budget = np.inf if model.means.budget is None else model.means.budget
        self.is_existing = np.arange(len(model.cost)) < model.means.existing
        self.price = np.maximum(model.cost, 1e-9 * model.cost.max(initial=0) or 1.0)
        # With several groups, worth counts for more while its group is short.
        self.fair = len(model.needs.wanted) > 1 and not model.needs.wants_all
        self.stress = np.ones(len(model.needs.wanted))
        self.rate: Floats = np.ones(len(self.stress))  # what worth in each group counts for
        self.scores: dict[tuple[int, ...], float] = {}  # of the plans near the best
        self.ledger = ledger_for(model, start)
        self._shed(self.ledger)
        self._complete(self.ledger)
        self.best = Plan(self.ledger.units.copy(), *standing(self.ledger))

    def run(self, work: float, heat: tuple[float, float], enough: float) -> Plan:
        """Search for `work`, about nanoseconds, or until a plan scores `enough`.

        `heat` is the loss risked at the start and at the end, as a share of what a unit earns.
        """
        ledger, begun, seconds = self.ledger, self.ledger.work, self.effort.seconds_left
        opened = np.flatnonzero(ledger.units)
        at_stake = float(np.median(self.model.gains(ledger.stakes, opened))) if len(opened) else 0
        if self.model.needs.tolled:
            at_stake = min(at_stake, ledger.toll / max(len(opened), 1))
        while self.effort.allows(ledger.work - begun, work) and self.best.rank < (0, enough):
            if self.model.means.budget is None and not standing(ledger)[0]:
                self._tighten(ledger)
                self._note(ledger)
            else:
                done = (
                    (ledger.work - begun) / work
                    if seconds == np.inf
                    else 1 - self.effort.seconds_left / seconds
                )
                risk = at_stake * heat[0] * (heat[1] / heat[0]) ** done * self.rng.exponential()
                trial = self._neighbour(ledger)
                gain, ledger.work = self._earned(trial) - self._earned(ledger), trial.work
                self._note(trial)
                if gain <= 0:
                    self._stress(ledger, trial)
                ledger = trial if gain >= -risk else ledger
        self.ledger = ledger
        return self.best

    def weigh_groups(self, price: Floats) -> None:
        """Take the bound's prices as rates: a sparse group's worth takes more units to earn."""
        if self.fair:
            self.rate = price / price.mean() + 0.1 if self.model.means.budget is None else 1 + price

    def runners_up(self) -> list[Ints]:
        """The sites of the best plans met, best first."""
        return [
            np.array(sites, int)
            for sites in sorted(self.scores, key=self.scores.__getitem__)[::-1][:_RUNNERS_UP]
        ]

    def _note(self, ledger: Ledger) -> None:
        plan = Plan(ledger.units.copy(), *standing(ledger))
        if plan.rank > self.best.rank:
            self.best = plan
        if self.model.needs.load is not None and not plan.shortfall:
            opened = np.flatnonzero(plan.units)
            self.scores[tuple(opened.repeat(plan.units[opened]).tolist())] = plan.score

    def _tighten(self, ledger: Ledger) -> None:
        spent = self.model.spent(ledger.units)
        self.budget = max(spent - 1 if self.model.whole_costs else spent * (1 - 1e-9), 0)
        self._shed(ledger)
        ledger.work += 1e5

    def _earned(self, ledger: Ledger) -> float:
        needs = self.model.needs
        if not self.fair:
            return float((ledger.worth * ledger.credit).sum()) - ledger.toll
        earned = ledger.earned
        counted = earned + _WANTED * self.stress * np.minimum(earned, needs.wanted)
        return float((self.rate * counted).sum()) / _WANTED

    def _stress(self, ledger: Ledger, trial: Ledger) -> None:
        needs = self.model.needs
        if needs.wants_all:
            ledger.worth = trial.worth = ledger.worth + needs.worth * (ledger.credit < 1)
        elif self.fair:
            short = ledger.shortfalls > 0
            self.stress = np.clip(self.stress * np.where(short, 1.003, 0.999), 0.5, 1e3)

    def _keenly(self, ledger: Ledger, pay: Floats) -> Floats:
        """What rows would pay, by their group's rate, and more where the group is short."""
        if not self.fair:
            return pay
        short = (ledger.shortfalls > 0) * self.rng.lognormal(0, 0.5, len(self.rate))
        return pay * (self.rate * (1 + _WANTED * self.stress * short))[self.model.needs.group]

    def _neighbour(self, ledger: Ledger) -> Ledger:
        trial, rng, model = ledger.fork(), self.rng, self.model
        trial.work += 1.5e5 + 40 * len(trial.worth) + 5 * len(trial.units)
        movable = np.flatnonzero(self._may_close(trial))
        barred, near = np.zeros(len(trial.units), bool), None
        if model.needs.tolled and len(movable) and rng.random() < 0.6:
            assert isinstance(trial, AssignedLedger)
            self._recentre(trial, int(movable[rng.integers(len(movable))]))
            return trial
        if len(movable) and rng.random() < (
            0.2 if model.needs.tolled else 0.6
        ):  # shift a unit, maybe with its neighbours
            site = int(movable[rng.integers(len(movable))])
            near, barred[site] = model.rows_at(site), True
            trial.change(site, -1)
            while len(near) and rng.random() < (0.5 if model.needs.backup > 1 else 0.2):
                others = model.sites_at(near[rng.integers(len(near))])
                if len(others := others[self._may_close(trial)[others]]):
                    trial.change(int(others[rng.integers(len(others))]), -1)
            near = near if rng.random() < 0.8 else None
        elif (
            opening := self._to_open(trial, ~barred, None)
        ) is not None:  # open one, close another
            trial.change(opening, 1)
            barred = self._shed(trial, spare=opening)
        self._fill(trial, barred, near)
        return trial

    def _recentre(self, ledger: AssignedLedger, site: int) -> None:
        """Move a unit to one of the sites that suit its own rows best."""
        model = self.model
        left = self.budget * (1 + SLACK) - model.spent(ledger.units) + model.cost[site]
        allowed = (ledger.units < model.copies) & (model.cost <= left)
        allowed[site] = False
        if not model.means.moving:
            allowed &= ~self.is_existing
        if len(sites := np.flatnonzero(allowed)):
            ranked = sites[np.argsort(-ledger.successors(site)[sites], kind="stable")]
            ledger.move(site, int(ranked[min(self.rng.geometric(0.3), len(ranked)) - 1]))

    def _complete(self, ledger: Ledger) -> None:
        """Open the best site, again and again, until the budget is spent or the wants are met."""
        model, cheapest = self.model, self.model.means.budget is None
        needs, sites = model.needs, np.arange(len(model.cost))
        hopes = np.full(
            len(sites), np.inf
        )  # gains mostly fall as sites open, so few need a new look
        while True:
            offers = ledger.offers
            if cheapest:
                offers = offers * (ledger.shortfalls > 0)[needs.group]
            allowed = sites[self._may_open(ledger, affordable=True)]
            if not len(allowed) or not offers.any():
                return
            fresh = np.zeros(len(sites), bool)
            for looks in 16, 256, len(allowed):
                top = allowed[np.argsort(-hopes[allowed], kind="stable")[:looks]]
                hopes[top], fresh[top] = model.gains(offers, top) / self.price[top], True
                site = int(allowed[hopes[allowed].argmax()])
                if fresh[site] and hopes[site] > 0:
                    break
            else:
                return
            ledger.change(site, 1)
            self.effort.progress(f"Placing unit {ledger.units.sum()}")

    def _fill(self, ledger: Ledger, barred: Bools, near: Ints | None) -> None:
        while (allowed := self._may_open(ledger, affordable=True) & ~barred).any():
            if (site := self._to_open(ledger, allowed, near)) is None:
                return
            ledger.change(site, 1)

    def _to_open(self, ledger: Ledger, allowed: Bools, near: Ints | None) -> int | None:
        """The best site for a row drawn by what it offers."""
        model, offers = self.model, self._keenly(ledger, ledger.offers)
        running = (offers if near is None else offers[near]).cumsum()
        if not len(running) or running[-1] <= 0:
            return None
        allowed = allowed & self._may_open(ledger, affordable=False)
        for drawn in np.searchsorted(running, self.rng.random(4) * running[-1]):
            sites = model.sites_at(drawn if near is None else near[drawn])
            if len(sites := sites[allowed[sites]]):
                pairs = model.pair_count(sites)
                if pairs > _MOST_LOOKED_AT:
                    sites = self.rng.permutation(sites)[: len(sites) * _MOST_LOOKED_AT // pairs + 1]
                ledger.work += min(pairs, _MOST_LOOKED_AT) * (1 if model.needs.load is None else 8)
                blur = 1 + 0.03 * model.needs.assigned * self.rng.random(
                    len(sites)
                )  # they are estimates
                return int(sites[(model.gains(offers, sites) * blur / self.price[sites]).argmax()])
        return None

    def _shed(self, ledger: Ledger, spare: int | None = None) -> Bools:
        """Close the units missed least until the plan is allowed. Returns where."""
        model, closed = self.model, np.zeros(len(ledger.units), bool)
        while True:
            if ledger.units[: model.means.existing].sum() > model.means.most_existing:
                sites = np.flatnonzero(self.is_existing & (ledger.units > 0))
            elif model.spent(ledger.units) > self.budget * (1 + SLACK):
                sites = np.flatnonzero(self._may_close(ledger) & (model.cost > 0))
            else:
                return closed
            if len(others := sites[sites != spare]):
                sites = others
            blur = 1 + 0.3 * self.rng.random(len(sites)) * (spare is not None)
            losses = (
                model.gains(self._keenly(ledger, ledger.stakes), sites) * blur / self.price[sites]
            )
            ledger.work += model.pair_count(sites)
            site = int(sites[losses.argmin()])
            ledger.change(site, -1)
            closed[site] = True

    def _may_close(self, ledger: Ledger) -> Bools:
        spare_existing = ledger.units[: self.model.means.existing].sum() > self.model.means.kept
        return (ledger.units > 0) & (spare_existing | ~self.is_existing)

    def _may_open(self, ledger: Ledger, affordable: bool) -> Bools:
        model, means = self.model, self.model.means
        left = self.budget * (1 + SLACK) + (
            -model.spent(ledger.units) if affordable else means.leaving * means.moving
        )
        allowed = (ledger.units < model.copies) & (model.cost <= left)
        if affordable and ledger.units[: means.existing].sum() >= means.most_existing:
            allowed[: means.existing] = False
        return allowed
