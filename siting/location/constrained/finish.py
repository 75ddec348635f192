"""A plan made whole, tidied among those that score the same, and measured as it is written."""

import time
from dataclasses import dataclass, replace

import numpy as np

from siting.budget import Budget
from siting.location.candidates.continuous import ContinuousSpace
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.model import COST, SLACK, TRAVEL, Rank, Selection, alike
from siting.location.constrained.state import state_of
from siting.location.demand import Demand
from siting.location.polish.continuous import ContinuousMoves
from siting.location.polish.rounds import polish
from siting.location.polish.spare_units import with_spare_units
from siting.model.arrays import Ints
from siting.model.measures import Service
from siting.model.places import in_reading_order
from siting.response.metrics import share_of
from siting.response.service import serve_within_limits

TRIES = 4  # units that might go back to a site that one has left, by each of two rules
GRACE_S = 0.5  # needless moves and purchases are undone for so long, even past the deadline
PAIRS_PER_SECOND = 1e6  # of a unit and an accident that it reaches, in tidying


@dataclass(frozen=True, eq=False)
class MeasuredPlan:
    plan: Selection  # in the order in which its sites are numbered
    service: Service  # by all its units, under the first standard
    rank: Rank
    reach: float = 0.0  # for travel, the share of the weight that is served

    @property
    def short(self) -> bool:
        return self.rank[0] < 0


def better(one: MeasuredPlan, other: MeasuredPlan) -> MeasuredPlan:
    if abs(other.reach - one.reach) > SLACK:
        return other if other.reach > one.reach else one
    return other if other.rank > one.rank else one


def measured(instance: ModelInstance, plan: Selection) -> MeasuredPlan:
    question, demand, rows = instance.question, instance.demand, instance.rows
    order = in_reading_order(instance.space.sites(plan.places).lonlat)
    order = order[np.argsort(plan.stage[order], kind="stable")]
    plan = Selection(plan.stays, plan.places[order], plan.stage[order])
    today, new = instance.existing.take(plan.stays), instance.space.sites(plan.places)
    services, (covered, weight) = [], np.zeros((2, len(rows.share)))
    for layer in instance.layers:
        sites, rules = today + new.take(plan.stage <= layer.stage), question.rules(layer.radius)
        served = rules, instance.travel, sites, demand, demand.points
        services.append(serve_within_limits(*served, instance.whole_budget.seconds_left))
        own, service = demand.weight[layer.accidents], services[-1].take(layer.accidents)
        cover = service.cover(layer.radius) * (service.site >= 0)
        covered += np.bincount(layer.group, own * cover, len(covered))
        weight += np.bincount(layer.group, own, len(covered))
    covered = covered / weight * rows.group_weight  # so that rounding leaves a full group whole
    lacking, service = float(rows.shortfalls(covered).sum()), services[instance.stages - 1]
    if question.objective is TRAVEL:
        travel = sum(demand.weight @ np.nan_to_num(of.travel, posinf=0) for of in services)
        reach = float(np.mean([share_of(of.site >= 0, demand.weight) for of in services]))
        return MeasuredPlan(plan, service, (-lacking, -float(travel)), reach)
    if question.objective is COST:
        price = new.cost.sum() if question.priced and new.cost is not None else len(new)
        return MeasuredPlan(plan, service, (-lacking, float((~plan.stays).sum() - price)))
    return MeasuredPlan(plan, service, (-lacking, float(covered @ rows.scored)))


def finished(
    instance: ModelInstance, plan: Selection, budget: Budget, tidy: bool = True
) -> MeasuredPlan:
    plan = _completed(instance, plan, budget)
    return measured(instance, _tidied(instance, plan, budget) if tidy else plan)


def _completed(instance: ModelInstance, plan: Selection, budget: Budget) -> Selection:
    """With every unit that the plan must have, though some add nothing."""
    question, space, stays = instance.question, instance.space, plan.stays.copy()
    places, stage, wanted = plan.places, plan.stage, np.array(question.budgets)
    if not instance.stacking:  # a site that opens at two stages is of no use at the later one
        order = np.argsort(stage, kind="stable")
        first = order[alike(places[order])[0]]
        places, stage = places[first], stage[first]
    if question.move:  # a unit that may move and has gone nowhere stays where it was
        new = 0 if instance.most_units is None else wanted[0]
        stays[np.flatnonzero(~stays)[: max(int(new + (~stays).sum() - len(places)), 0)]] = True
        wanted = wanted + (~stays).sum()
    if instance.most_units is None or len(places) >= wanted.sum():
        return Selection(stays, places, stage)
    demand, count = _with_existing(instance, stays), int(wanted.sum())
    places = space.places(with_spare_units(space.sites(places), count, demand, space, budget))
    if len(places) < count and instance.stacking:
        again = places if len(places) else space.beside(demand, places)
        places = np.concatenate([places, again[np.arange(count - len(places)) % len(again)]])
    missing = wanted.astype(int) - np.bincount(stage, minlength=len(wanted))
    stage = np.append(stage, np.arange(len(wanted)).repeat(missing))
    return Selection(stays, places, stage[: len(places)])


def _tidied(instance: ModelInstance, plan: Selection, budget: Budget) -> Selection:
    """With no needless move or purchase, and with less travel where that costs no cover."""
    question, space = instance.question, instance.space
    if len(plan.places) and (question.move or question.priced):
        late = budget.deadline and max(budget.deadline, time.monotonic() + GRACE_S)
        exchanges = _Exchanges(instance, plan, instance.no_places, replace(budget, deadline=late))
        plan = exchanges.without_needless_units()
    if question.objective is TRAVEL or not len(plan.places) or budget.expired:
        return plan
    if _would_overrun(instance, plan):
        return plan
    demand, radius = _with_existing(instance, plan.stays), question.standards[0].radius
    nearer = polish(space.sites(plan.places), radius, demand, space, budget.part(0.5))
    if budget.expired:
        return plan
    return _Exchanges(instance, plan, space.places(nearer), budget).with_offered_places()


def with_margins(instance: ModelInstance, outcome: MeasuredPlan) -> MeasuredPlan:
    """Free sites moved so that all that each reaches lies well inside the radii, if it can."""
    space, demand, travel, plan = instance.space, instance.demand, instance.travel, outcome.plan
    assert isinstance(space, ContinuousSpace)
    if _would_overrun(instance, plan):
        return outcome
    new, counted = space.sites(plan.places), instance.counted
    for radius in instance.radii:
        pairs = travel.within(travel.locate_sites(new), demand.points[counted], radius).tocoo()
        if pairs.nnz:
            rows = counted[pairs.row]
            own = outcome.service.site[rows] == pairs.col + plan.stays.sum()
            pull = demand.weight[rows] * np.where(own, 1, 1e-6)  # the others only hold it back
            moves = ContinuousMoves(demand, space, radius)
            new = moves.towards(new, pairs.col, demand.points[rows], pull, pairs.data)
    return better(measured(instance, replace(plan, places=space.places(new))), outcome)


def _would_overrun(instance: ModelInstance, plan: Selection) -> bool:
    """Work on all of a plan's pairs cannot stop half way, and crowded units have very many."""
    most = instance.tuning.pool_pairs + PAIRS_PER_SECOND * instance.whole_budget.seconds_left
    return most < np.inf and instance.pairs_of(plan.places) > most


def _with_existing(instance: ModelInstance, stays: np.ndarray) -> Demand:
    """The distinct demand, with only these of the existing units."""
    if stays.all():
        return instance.points
    alone = replace(instance.points, existing_cost=np.full(len(instance.points), np.inf))
    today = instance.existing.take(stays)
    cost = alone.cost_from(instance.travel.locate_sites(today))
    return replace(alone, existing=today, existing_cost=cost)


class _Exchanges:
    """Changes that leave a plan no worse, in a model of its own places and some `offered` ones."""

    def __init__(
        self, instance: ModelInstance, plan: Selection, offered: np.ndarray, budget: Budget
    ) -> None:
        self.model = instance.model(np.concatenate([plan.places, offered]))
        self.columns, count = self.model.columns, len(plan.places)
        self.placed = self.columns.existing + np.arange(count) + plan.stage * (count + len(offered))
        units = np.bincount(self.placed, minlength=len(self.columns))
        units[: self.columns.existing] = plan.stays
        self.budget = budget.step(instance.tuning.tidying_work)
        self.state = state_of(self.model, units, budget, instance.tuning)
        self.state.budget = self.budget

    def without_needless_units(self) -> Selection:
        model, columns, evenly = self.model, self.columns, np.ones(len(self.model.reward))
        if not columns.moving:
            for site in self.placed[np.argsort(-columns.cost[self.placed], kind="stable")]:
                self._exchange([site], [])
        for home in np.flatnonzero(self.state.units[: columns.existing] == 0).tolist():
            if self.budget.expired:
                break
            sites, reached = self.placed[self.state.units[self.placed] > 0], 0 * self.state.worth
            reached[model.rows_at(home)] = self.state.worth[model.rows_at(home)]
            nearest = sites[np.argsort(-model.gains(reached, sites))[:TRIES]]
            least_missed = sites[np.argsort(self.state.losses(sites, evenly))[:TRIES]]
            any(self._exchange([at], [home]) for at in dict.fromkeys([*nearest, *least_missed]))
        return columns.plan(self.state.units)

    def with_offered_places(self) -> Selection:
        """Each unit has one. They are tried all at once, then one by one."""
        columns, old, new = self.columns, self.placed, self.placed + len(self.placed)
        here, there = (columns.places[at - columns.existing] for at in (old, new))
        wanted = (here != there).reshape(len(old), -1).any(axis=1)
        wanted &= columns.cost[new] <= columns.cost[old]
        if not columns.stacking:  # the unit that stands there now may have to stay
            wanted &= ~np.isin(there, here)
        if wanted.any() and not self._exchange(old[wanted], new[wanted]):
            for unit in np.flatnonzero(wanted):
                if self.budget.running:
                    self._exchange(old[[unit]], new[[unit]])
        return columns.plan(self.state.units)

    def _exchange(self, closing: list[int] | Ints, opening: list[int] | Ints) -> bool:
        if self.budget.expired:
            return False
        trial, (met, score) = self.state.fork(), self.state.rank
        if len(closing) > 1:
            size = len(trial.units)
            trial.change_many(np.bincount(opening, None, size) - np.bincount(closing, None, size))
        else:
            trial.change(int(closing[0]), -1)
            for site in opening:
                trial.change(int(site), 1)
        if as_good := trial.rank[0] >= met and trial.rank[1] >= score - SLACK * abs(score):
            self.state = trial
        return as_good
