"""The dual bound, and the simple relaxations that give it a first value."""

from dataclasses import replace

import numpy as np

from siting.budget import Budget
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.lagrangian import FREE, Duals, most_gain, relaxed
from siting.location.constrained.model import (
    COST,
    COVER,
    SHORTFALL,
    SLACK,
    TRAVEL,
    Model,
    Rank,
    is_whole,
)
from siting.location.question import PROOF_GAP, MaxCover, MinUnits
from siting.location.solve import solve
from siting.location.tuning import Tuning
from siting.model.arrays import Floats
from siting.model.places import Sites


class DualBound:
    """The best score of any plan that meets the model's coverage constraints, as far as known."""

    def __init__(self, instance: ModelInstance, model: Model) -> None:
        objective, weight = model.objective, instance.demand.weight[instance.counted]
        in_weight = objective in (COVER, SHORTFALL)
        self.value = float(model.reward @ model.rows.group_weight) if in_weight else np.inf
        # No proof of cover may overlook an accident, however light it is beside the others.
        self._least_gain = weight.min() / 100 if in_weight else np.inf
        self._least_size = weight.sum() * (objective is SHORTFALL)  # a shortfall is a share of all
        self.whole = _scores_are_whole(instance, model, weight)

    def tighten(self, score: float) -> None:
        if self.whole and np.isfinite(score):
            score = np.floor(score + 1e-5 + SLACK * abs(score))
        self.value = min(self.value, float(score))

    @property
    def enough(self) -> float:
        """The score at which a search can stop: it is the best, rounding aside."""
        return self._within(PROOF_GAP / 100)

    def proves(self, rank: Rank) -> bool:
        return rank >= (0, self.enough)

    def is_met_by(self, score: float) -> bool:
        """The same for a plan that is finished, with the gap that an integer program leaves."""
        return bool(score >= self._within(PROOF_GAP))

    def _within(self, share: float) -> float:
        if np.isinf(self.value):
            return np.inf
        size = max(abs(self.value), self._least_size)
        return self.value - max(min(share * size, self._least_gain), SLACK * size)


def _scores_are_whole(instance: ModelInstance, model: Model, weight: Floats) -> bool:
    """Then a bound may be rounded down. Prices and travel must be known for every site."""
    rows = model.rows
    if model.objective is COST:
        return is_whole(instance.every_column.cost)
    # Under capacities a plan can serve some accidents of a row, so each one's weight counts.
    split = rows.load is not None
    if model.objective is COVER:
        return is_whole(weight if split else rows.weight) and is_whole(rows.coverage)
    if model.objective is SHORTFALL or not instance.complete or not is_whole(model.pairs.data):
        return False
    travel = model.pairs.data / rows.weight[model.pairs.indices]
    return not split or (is_whole(weight) and is_whole(travel))


def simple_bound(instance: ModelInstance, model: Model) -> float:
    """With every site open, or with every site reaching every accident."""
    rows, every = model.rows, replace(model, columns=instance.every_column)
    if model.objective is TRAVEL:
        if not instance.finite:
            return np.inf
        least = instance.least_travel[np.concatenate(instance.row_points)]
        least = np.minimum(least, least[np.isfinite(least)].max(initial=0))
        nearest = Duals(rows.weight * least, np.zeros(1))  # at these duals no site gains anything
        return relaxed(every, nearest, np.zeros(len(every.columns))).bound
    bound = np.inf
    if model.objective is COVER and instance.complete:
        bound = float(model.reward @ rows.by_group(1.0 * (np.diff(model.by_row.indptr) > 0)))
    if rows.load is None:
        return bound
    room = np.minimum(every.columns.capacity, rows.load.sum())
    if model.objective is COST:
        rate = (rows.weight / np.maximum(rows.load, FREE)).min()
        return relaxed(every, Duals(rate * rows.load, np.ones(1)), rate * room).bound
    order = np.argsort(rows.load / rows.weight)  # the most room takes the most weight per load
    loads, weights = (np.append(0, of[order].cumsum()) for of in (rows.load, rows.weight))
    return min(bound, float(np.interp(most_gain(every.columns, room)[0], loads, weights)))


def without_constraints(
    instance: ModelInstance, group_duals: Floats, budget: Budget, tuning: Tuning
) -> tuple[Sites, float] | None:
    """Plain cover's plan, as sites for `backup` units each, and a score that no plan beats.

    None where plain cover says too little. Its bound holds where the constraints only take plans
    away: a capacity, a backup or the groups, with the existing units left alone.
    """
    question, demand, standard = instance.question, instance.demand, instance.question.standards[0]
    if question.busy or question.priced or question.move or question.close:
        return None
    if len(instance.layers) > 1 or (question.backup > 1 and not instance.stacking):
        return None
    if question.objective is COVER:
        if standard.each or not (units := int(question.budgets[0]) // question.backup):
            return None
        most = solve(MaxCover(standard.radius, units), demand, instance.space, budget, None, tuning)
        assert most.bound is not None
        covered = most.bound * instance.scored_weight * (1 + 1e-9)
        return most.sites, covered if question.backup == 1 else np.inf
    if question.objective is TRAVEL or (instance.rows.share < standard.share).any():  # out of reach
        return None
    if standard.each:
        # A plan that meets the target in each group also meets it overall, however the groups are
        # weighed. Their duals weigh them so that one overall target serves them about evenly.
        layer, rate = instance.layers[0], np.zeros(len(demand))
        rate[layer.accidents] = np.maximum(group_duals / group_duals.max(), 1e-4)[layer.group]
        demand = demand.reweighted(demand.weight * rate)
    plain = MinUnits(standard.radius, standard.share)
    fewest = solve(plain, demand, instance.space, budget, None, tuning)
    return fewest.sites, -(fewest.bound or 0)
