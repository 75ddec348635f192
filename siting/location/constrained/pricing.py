"""Bounds over the whole candidate space, for a pool that lacks some of its places."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from siting.budget import Budget
from siting.geometry.points import thinned
from siting.geometry.quadtree import descend
from siting.location.candidates.continuous import ContinuousSpace
from siting.location.candidates.heaviest_disc import levelled
from siting.location.candidates.space import Places, Pool
from siting.location.constrained.cells import BLOCK_SITES, Cells
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.lagrangian import TINY, Duals, relaxed, rounds, subgradient
from siting.location.constrained.model import COST, COVER, TRAVEL, Model
from siting.location.coverage.runs import Runs
from siting.location.max_cover.lagrangian import Pdhg
from siting.model.arrays import Floats

NEGLIGIBLE = 1e-3  # of the mean dual; dropping those below makes the pricing problem smaller
OF_POOL = 0.995  # of the units that a pool's relaxation needs: a bound seldom gets nearer
Knapsacks = Callable[[Runs], tuple[Floats, int]]


def bounds(
    instance: ModelInstance, cells: Cells | None, model: Model, duals: Duals, units: int,
    budget: Budget,
) -> Iterator[tuple[float, Duals]]:  # fmt: skip
    """Scores that no plan beats, each after more work. Least travel from anywhere has none.

    The best plan so far has so many new `units`.
    """
    if instance.complete:
        yield from rounds(model, duals, budget, instance.tuning)
    elif instance.finite:
        *_, (_, duals) = rounds(model, duals, budget.part(0.7), instance.tuning)
        yield _over_every_candidate(instance, model, duals, budget), duals
    elif is_plain_when_relaxed(instance, model):
        yield from _as_plain_cover(instance, model, units, budget)
    elif model.objective is not TRAVEL:
        yield from _by_column_generation(instance, cells, model, duals, budget)


def _over_every_candidate(
    instance: ModelInstance, model: Model, duals: Duals, budget: Budget
) -> float:
    """For travel, no pair gains anything beyond the highest dual for a unit of weight."""
    count, existing, gains = int(instance.space.size), model.columns.existing, []
    limit = float((duals.row / model.rows.weight).max())
    block = max(instance.tuning.pool_pairs // len(duals.row), 1)
    for first in range(0, max(count, 1), block):
        if first and budget.expired:
            return np.inf
        budget.progress(f"Checking the bound at site {first:,} of {count:,}")
        some = instance.model(np.arange(first, min(first + block, count)), limit=limit)
        today, new = np.split(some.gains(duals.row), [existing])
        gains.append(new.reshape(instance.stages, -1))
    every = replace(model, columns=instance.every_column)
    return relaxed(every, duals, np.append(today, np.hstack(gains))).bound


def _by_column_generation(
    instance: ModelInstance, cells: Cells | None, first: Model, duals: Duals, budget: Budget
) -> Iterator[tuple[float, Duals]]:
    """Find duals for some places, then look everywhere for places that gain more, and add those."""
    rough, model, existing = cells or instance, first, first.columns.existing
    tuning, places, pairs = rough.tuning, instance.places, 0
    if cells:
        places, duals = instance.scatter.places, Duals(cells.summed(duals.row), duals.group)
        model = cells.model(places, {instance.radii[0]: instance.scatter.coverage})
    duals = subgradient(model, duals, *tuning.first_pricing_round, budget.part(0.3), tuning)
    for done, size in enumerate(np.geomspace(*tuning.pricing_step_sizes, tuning.pricing_rounds)):
        if done or not cells:
            model = rough.model(places)
        sizes = size, size / 5
        duals = subgradient(model, duals, tuning.pricing_steps, sizes, budget.part(0.3), tuning)
        found = relaxed(model, duals, gains := model.gains(duals.row))
        columns, row = model.columns, cells.spread(duals.row) if cells else duals.row
        units = [-found.bound] if model.objective is COST else columns.budgets
        last = not cells or done + 1 == tuning.pricing_rounds
        lowered, most, added = _priced(
            instance, row, np.add(units, columns.leaving * columns.moving), found.threshold,
            partial(_with_capacity, rough, duals.row),
            tuning.square_pairs * (1 if last else tuning.early_squares), budget,
        )  # fmt: skip
        today = first.gains(lowered, np.arange(existing))
        every = replace(first, columns=instance.every_column)
        bound = relaxed(every, Duals(lowered, duals.group), np.append(today, most)).bound

        merit = gains[existing:].reshape(instance.stages, -1) / (found.threshold[:, None] + 1e-300)
        order = np.argsort(-merit.max(axis=0), kind="stable")
        sizes_by_stage = np.diff(model.pairs.indptr)[existing:].reshape(merit.shape)
        held = sizes_by_stage.sum(axis=0)[order].cumsum()
        for of in instance, rough:
            most_pairs = tuning.favoured_pairs * len(rough.rows.weight) / len(of.rows.weight)
            of.favoured = places[order[held <= most_pairs]]
        kept = held <= max(tuning.kept_share * held[-1], 2 * tuning.favoured_pairs)
        places = np.concatenate([places[order[kept]], added])
        yield bound, Duals(row, duals.group)
        if budget.expired or (pairs := pairs + model.pairs.nnz) > tuning.pricing_pairs:
            return


def is_plain_when_relaxed(instance: ModelInstance, model: Model) -> bool:
    """With parts of units, `backup` of them cover as one does in maximal cover, by some weights."""
    rows, alone = model.rows, model.rows.backup == 1 or not model.columns.existing
    linear = len(rows.envelope[0]) == 2 and alone and not (model.assigned or model.columns.leaving)
    one_aim = model.objective is COST or (model.objective is COVER and not rows.share.any())
    return instance.wide and linear and one_aim and not rows.full.any()


def _as_plain_cover(
    instance: ModelInstance, model: Model, known: int, budget: Budget
) -> Iterator[tuple[float, Duals]]:
    """Column generation by maximal cover's PDHG, on runs. A group that is short weighs more.

    `known` units meet the constraints. The best places become the instance's core. The duals that
    are priced are halfway from the last ones to a mean of the latest (Wentges 1997).
    """
    rows, tuning, space, pool = model.rows, instance.tuning, instance.space, instance.scatter
    (radius,), (points,), existing = instance.radii, instance.row_points, model.columns.existing
    fewest, reach = model.objective is COST, pool.coverage.among(points)
    weight = rows.weight * (instance.by_existing[radius].among(points).depth() == 0)
    rate, every = np.ones(len(rows.share)), replace(model, columns=instance.every_column)
    units, spare = min(model.columns.budgets[0], known) / rows.backup, model.dispensable
    pdhg = Pdhg.start(reach, weight, tuning.first_marginal * weight.sum() / max(units, 1))
    priced: list[Floats] = []
    for done in range(tuning.pdhg_rounds):
        latest = []
        for _ in range(tuning.restarts):
            count, pdhg.weight = int(np.clip(round(units), 1, len(pool))), weight * rate[rows.group]
            value = pdhg.improve(reach, count, -np.inf, 0, 1, budget.part(0.5)).site_value
            latest.append(np.append(pdhg.duals, rate * fewest))
            if fewest:
                lacking = rows.by_group(np.maximum(1 - reach.spread(pdhg.primal), 0) * (weight > 0))
                in_units = rate @ (lacking - spare) / (np.sort(value)[-count] + TINY)
                units *= 1 + np.clip(in_units / count, -0.1, 0.1)
                ratio = (lacking + rows.lightest) / (spare + rows.lightest)
                change = ratio / np.average(ratio, weights=rate * (spare + rows.lightest))
                rate = rate * change.clip(0.5, 2) ** (tuning.rate_step / (1 + done) ** 0.5)
        smooth = np.mean([np.mean(latest[len(latest) // 2 :], axis=0), *priced], axis=0)
        row, group = np.split(smooth, [len(weight)])
        summed = np.bincount(points, row, len(instance.points)).astype(float)
        threshold = float(np.sort(reach.sums(row))[-count])
        lowered, most, added = space.price(
            instance.points, radius, summed, count, threshold, budget
        )
        row = row * (lowered / np.maximum(summed, TINY))[points]
        priced, duals = [np.append(row, group)], Duals(row / rows.backup, group)
        gains = np.append(model.gains(duals.row, np.arange(existing)), most / rows.backup)
        order, core = np.argsort(-value), tuning.core_per_unit * count
        instance.core = pool.places[order[:core]]
        used = pool.places[np.argsort(-pdhg.primal)[: 3 * count]]
        added = np.concatenate([added, instance.nearby(used, 2, tuning.nearby_places_each[0])])
        kept = np.sort(order[: max(int(tuning.kept_share * len(pool)), core)])
        more = Pool(added, space.coverage(added, instance.points, radius))
        pool, pdhg.primal = pool.take(kept) + more, pdhg.primal[kept]
        reach = Runs.stack([reach.take(kept), more.coverage.among(points)])
        yield (bound := relaxed(every, duals, gains).bound), duals
        if budget.expired or (fewest and np.ceil(-bound) >= OF_POOL * units * rows.backup):
            return


def _with_capacity(instance: ModelInstance, duals: Floats, coverage: Runs) -> tuple[Floats, int]:
    """The gains of free sites with this coverage, and the pairs that were listed for that."""
    gains, pairs = [], 0
    for block in np.array_split(np.arange(len(coverage)), len(coverage) // BLOCK_SITES + 1):
        squares = instance.of_squares(coverage.take(block))
        gains.append(squares.gains(duals))
        pairs += squares.pairs.nnz
    return np.concatenate(gains), pairs


def _priced(
    instance: ModelInstance, duals: Floats, units: Floats, threshold: Floats,
    with_capacity: Knapsacks, most_pairs: float, budget: Budget,
) -> tuple[Floats, Floats, Places]:  # fmt: skip
    """The pricing problem at each stage: lower duals, the most that any place gains, and places.

    Lowering duals for one stage only lowers the gains at the others.
    """
    space, points, layers = instance.space, instance.points, instance.layers
    duals, most, places = np.where(duals > NEGLIGIBLE * duals.mean(), duals, 0), [], []
    sizes = [len(at) for at in instance.row_points]
    point = np.concatenate(instance.row_points)
    radius = np.repeat([at.radius for at in layers], sizes)
    for stage in range(instance.stages):
        served = np.repeat([layer.stage >= stage for layer in layers], sizes)
        summed = {
            at: np.bincount(point, duals * (served & (radius == at)), len(points)).astype(float)
            for at in instance.radii
        }
        count = int(np.clip(units[stage], 1, len(points)))
        if instance.rows.load is None and len(summed) == 1:
            ((at, sums),) = summed.items()
            lowered, gain, found = space.price(points, at, sums, count, threshold[stage], budget)
            scale = np.divide(lowered, sums, out=np.ones(len(sums)), where=sums > 0)
            duals = duals * np.where(served, scale[point], 1)
        else:
            highest, gain, found = _by_squares(
                instance, summed, threshold[stage], with_capacity, most_pairs, budget
            )
            around = np.select(
                [radius == at for at in highest], [of[point] for of in highest.values()]
            )
            duals, gain = levelled(duals, around * served, count, gain)
        most.append(gain)
        places.append(found)
    return duals, np.array(most), np.concatenate(places)


def _by_squares(
    instance: ModelInstance, summed: dict[float, Floats], threshold: float,
    with_capacity: Knapsacks, most_pairs: float, budget: Budget,
) -> tuple[dict[float, Floats], float, Places]:  # fmt: skip
    """Spatial branch and bound, where a site has a capacity or several radii.

    No site in a square gains more than one at its middle whose radii are longer by the square's
    own. Returns, at each radius and point, the most that a square left open gains with that point;
    the most that any other square gains; and the middles of the best.
    """
    space, points, tuning = instance.space, instance.points, instance.tuning
    assert isinstance(space, ContinuousSpace)
    chords_m = {radius: space.travel.disc(radius).chord_m for radius in summed}
    finest_m, coverage, listed = min(chords_m.values()) * tuning.finest_square, {}, 0.0

    def upper_bound(middles: Floats, radii_m: Floats) -> Floats:
        nonlocal listed
        for radius, chord_m in chords_m.items():
            coverage[radius] = points.ball_tree.within(middles, chord_m + radii_m)
        most = np.sum([coverage[radius].sums(sums) for radius, sums in summed.items()], axis=0)
        listed = sum(len(runs.edges) for runs in coverage.values())
        if instance.rows.load is not None and len(heavy := np.flatnonzero(most > threshold)):
            (runs,) = coverage.values()
            most[heavy], listed = with_capacity(runs.take(heavy))
        return most

    for level in descend(points.points, space.curvature, upper_bound, threshold):
        share = len(level.heavy) / len(level.most)
        if level.half < finest_m or 3 * share * listed > most_pairs or budget.expired:
            break
    most = level.most[level.heavy]
    highest = {at: runs.take(level.heavy).highest(most) for at, runs in coverage.items()}
    best = level.tiles[level.heavy[np.argsort(-most, kind="stable")], 0]
    if len(best):
        best = thinned(space.points(space.written(best)), max(4 * level.half, finest_m))
    return highest, level.pruned, space.written(best[: len(instance.places)])
