"""The Lagrangian relaxation of the rows' and the groups' constraints.

Any duals give a valid bound. Good ones come from subgradient steps, in which the choice of sites is
smoothed, or it would jump from one of many near-equal sites to the next.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from siting.budget import Budget
from siting.location.constrained.model import COST, SHORTFALL, TRAVEL, Columns, DemandRows, Model
from siting.location.tuning import ConstrainedTuning
from siting.model.arrays import Floats, Ints

TINY = 1e-300
FREE = 1e-150  # stands in for a cost of 0, and leaves room to divide any gain by it
UNBOUNDED = 1e5  # the first dual of a group that wants every row, which has no use for a limit
FULL_LOOK_EVERY = 10  # steps; in between, only sites near the threshold are looked at
NEAR_STEPS = 12  # a site is near if so many steps could bring it to the threshold
RISE_STEPS = 20  # for travel, a round may raise a dual by so many of its first steps
LEAST_DUAL = 1e-4  # of the mean, so that a step in proportion can raise it again
DIRECTION_BLEND, MEAN_SQUARE_BLEND, DAMPING = 0.3, 0.03, 1e-3  # Adam's (Kingma and Ba 2015)


class Duals(NamedTuple):
    row: Floats
    group: Floats


class Relaxed(NamedTuple):
    """What duals prove."""

    bound: float  # no plan scores more
    threshold: Floats  # at each stage, the gain per cost of the last site worth buying
    reduced_cost: Floats  # how far the bound falls if a new site must be used


def relaxed(model: Model, duals: Duals, gains: Floats) -> Relaxed:
    """`gains` are those of the model's columns, which must stand for all that a plan could use.

    It holds for any duals of 0 or more; for the least shortfall, a group's must be at most 1.
    """
    columns, surplus = model.columns, _row_subproblem(model, duals)[1]
    if model.objective is not COST:
        most, threshold = most_gain(columns, gains)
        reduced_cost = columns.by_column(threshold) * columns.cost - gains
        return Relaxed(surplus + most, threshold, np.maximum(reduced_cost, 0))
    forced, (options,) = _choices(columns, np.arange(len(gains)), gains)
    rates, gained, spent = _best_first(columns, options, gains)
    # Spending must bring the surplus up to 0.
    lacking = -surplus - gains[forced].sum() - 1e-9 * gained[1:2].sum()
    last = max(int(np.searchsorted(gained, lacking)) - 1, 0)
    if lacking <= 0 or rates[last] == 0:
        return Relaxed(0.0 if lacking <= 0 else -np.inf, rates[:1], np.zeros(len(gains)))
    least = spent[last] + (lacking - gained[last]) / rates[last]
    return Relaxed(-least, rates[[last]], np.maximum(columns.cost - gains / rates[last], 0))


def most_gain(columns: Columns, gains: Floats) -> tuple[float, Floats]:
    """The most that the budgets buy, with a part of each one's last site, and that site's rate."""
    forced, stages = _choices(columns, np.arange(len(gains)), gains)
    most, threshold = gains[forced].sum(), []
    for options, budget in zip(stages, columns.budgets, strict=True):
        rates, gained, spent = _best_first(columns, options, gains)
        last = int(np.searchsorted(spent, budget, "right")) - 1
        most += gained[last] + rates[last] * (budget - spent[last])
        threshold.append(rates[last])
    return most, np.array(threshold)


def first_duals(model: Model, travelled: Floats | None = None) -> Duals:
    """For travel, they start from what the rows have `travelled` in some plan."""
    rows, columns = model.rows, model.columns
    if travelled is not None:
        # Rows that the plan leaves out would have duals far above any that a good plan gives.
        most = 10 * np.median(travelled / rows.weight) or np.inf
        row = np.minimum(travelled, most * rows.weight)
        return Duals(row + row.mean() / 10 + TINY, 0 * rows.share)
    row = rows.weight * rows.envelope[1][1] / rows.envelope[0][1] / 2
    if model.objective is not COST:
        unbounded = rows.full & (model.objective is not SHORTFALL)
        return Duals(row, np.where(unbounded, UNBOUNDED, 0.1 * (rows.wanted > 0)))
    paid = np.flatnonzero(~columns.is_existing & (columns.cost > 0))
    scale = (model.gains(row, paid) / columns.cost[paid]).max(initial=0) or 1.0
    return Duals(row / scale, np.where(rows.full, UNBOUNDED, 3) / scale)


def rounds(
    model: Model, duals: Duals, budget: Budget, tuning: ConstrainedTuning
) -> Iterator[tuple[float, Duals]]:
    """Scores that no plan at the model's sites beats, and their duals, each after more work."""
    for steps, sizes in tuning.subgradient_rounds:
        duals = subgradient(model, duals, steps, sizes, budget.part(0.5), tuning)
        yield relaxed(model, duals, model.gains(duals.row)).bound, duals


def subgradient(
    model: Model, duals: Duals, steps: int, sizes: tuple[float, float], budget: Budget,
    tuning: ConstrainedTuning,
) -> Duals:  # fmt: skip
    """The best duals met in `steps` steps, whose size shrinks from the first to the second."""
    highest = duals.row * (1 + RISE_STEPS * sizes[0])
    if model.objective is TRAVEL:  # dearer pairs gain nothing
        model = model.below(highest)
    rows, columns, count = model.rows, model.columns, len(duals.row)
    units, cover = rows.envelope
    step_work = model.pairs.nnz * (1 if rows.load is None else 5) + 1
    steps = int(min(max(tuning.subgradient_work / step_work, tuning.fewest_steps), steps))
    values, best, best_bound = np.concatenate(duals), duals, np.inf
    direction, mean_square = np.zeros((2, len(values)))
    lowest = LEAST_DUAL * duals.row.mean() * rows.weight / rows.weight.mean()
    for step, size in enumerate(np.geomspace(*sizes, steps - steps % FULL_LOOK_EVERY + 1)):
        duals = Duals(values[:count], values[count:])
        if step % FULL_LOOK_EVERY == 0:
            found = relaxed(model, duals, gains := model.gains(duals.row))
            if found.bound < best_bound:
                best, best_bound = duals, found.bound
            if budget.expired or found.bound == -np.inf:
                break
            threshold = np.minimum(found.threshold, 1 if model.objective is COST else np.inf)
            near = gains >= columns.by_column(threshold) * columns.cost * (1 - NEAR_STEPS * size)
            likely = np.flatnonzero(near | columns.is_existing)
        else:
            gains[likely] = model.gains(duals.row, likely)
        opened = _softly_opened(model, likely, gains, size / 2)
        used = np.flatnonzero(opened > 1e-4)
        supply = model.supply(duals.row, used, opened[used])
        asked = _row_subproblem(model, duals)[0]
        # A row whose dual is at its highest is as content with fewer units, so it takes its supply.
        taken = np.where(duals.row >= highest, supply, asked)
        short = rows.by_group(1 - np.interp(taken, units, cover)) - model.dispensable
        excess = np.append(asked - supply, short / rows.group_weight)
        # Steps on the logarithm, since duals differ by orders of magnitude.
        direction += (excess - direction) * max(DIRECTION_BLEND, 1 / (step + 1))
        mean_square += (excess**2 - mean_square) * max(MEAN_SQUARE_BLEND, 1 / (step + 1))
        values = values * np.exp(size * direction / (np.sqrt(mean_square) + DAMPING))
        if model.objective is SHORTFALL:
            values[count:] = np.minimum(values[count:], 1)
        if model.objective is not TRAVEL:
            highest = _full_value(model, values[count:]) * cover[1] / units[1]
        values[:count] = np.minimum(np.maximum(values[:count], lowest), highest)
    return best


def _full_value(model: Model, group_duals: Floats) -> Floats:
    """What full cover of each row adds to the Lagrangian."""
    return model.rows.weight * (group_duals + model.reward)[model.rows.group]


def _row_subproblem(model: Model, duals: Duals) -> tuple[Floats | Ints, float]:
    """The units that each row asks for at its dual, and the Lagrangian less the sites' terms."""
    rows = model.rows
    if model.objective is TRAVEL:
        served = _cheapest_served(rows, duals.row)
        return served, -float((served * duals.row).sum())
    (units, cover), value = rows.envelope, _full_value(model, duals.group)
    slopes = np.diff(cover) / np.diff(units)
    corner = np.searchsorted(-slopes, -duals.row / np.maximum(value, TINY) * (1 - 1e-12), "right")
    # Written as what is forgone, since a full group's dual grows without limit.
    forgone = value * (1 - cover[corner]) + duals.row * units[corner]
    at_best = duals.group @ model.dispensable + model.reward @ rows.group_weight
    return units[corner], at_best - forgone.sum()


def _cheapest_served(rows: DemandRows, duals: Floats) -> Floats:
    """The share of each row that is served, if the dearest weight that can be spared is not."""
    served, spared = np.ones(len(duals)), rows.sparable
    spared = spared[np.argsort(-duals[spared] / rows.weight[spared], kind="stable")]
    weight = rows.weight[spared]
    served[spared] = np.clip((weight.cumsum() - rows.dispensable.sum()) / weight, 0, 1)
    return served


def _choices(columns: Columns, sites: Ints, gains: Floats) -> tuple[Ints, list[Ints]]:
    """The existing sites best kept, and those of `sites` that compete for each stage's budget."""
    ranked = np.argsort(-gains[: columns.existing], kind="stable")
    options = sites[columns.existing :]
    if columns.moving:
        options = np.append(ranked[columns.kept :], options)
    stage = columns.stage[options]
    return ranked[: columns.kept], [options[stage == at] for at in range(len(columns.budgets))]


def _best_first(columns: Columns, options: Ints, gains: Floats) -> tuple[Floats, Floats, Floats]:
    """The gains per cost in falling order, and the running sums of the two."""
    rates = gains[options] / np.maximum(columns.cost[options], FREE)
    options, rates = options[order := np.argsort(-rates)], np.append(rates[order], 0)
    gained, spent = (
        np.append(0, (of[options] * columns.copies[options]).cumsum())
        for of in (gains, columns.cost)
    )
    return rates, gained, spent - columns.leaving * columns.moving


def _softly_opened(model: Model, sites: Ints, gains: Floats, softness: float) -> Floats:
    """The units at each column, which fall off exponentially below the threshold."""
    columns, opened = model.columns, np.zeros(len(gains))
    forced, stages = _choices(columns, sites, gains)
    opened[forced] = 1

    def chosen(above: Floats, copies: Ints) -> Floats:
        return np.minimum(np.exp(np.clip(above / softness, -40, 9)), copies)

    budgets = columns.budgets + columns.leaving * columns.moving
    for options, budget in zip(stages, budgets, strict=True):
        cost, copies = columns.cost[options], columns.copies[options]
        level = np.log(np.maximum(gains[options], TINY)) - np.log(np.maximum(cost, TINY))
        if model.objective is not COST and len(options):  # bisect for the level that spends it
            order, step = np.argsort(-level), 8 * softness
            last = min(
                int(np.searchsorted((cost * copies)[order].cumsum(), budget)), len(order) - 1
            )
            level = level - level[order[last]]
            for _ in range(10):
                level -= step if cost @ chosen(level, copies) > budget else -step
                step /= 2
        opened[options] = chosen(level, copies)
    return opened
