"""The capacitated p-median where each unit serves few accidents.

Splitting loads then misjudges plans, and a transportation problem for each move is slow. So units
and whole accidents are annealed together, by ejection chains.
"""

import numpy as np

from siting.budget import Budget
from siting.location.constrained.finish import MeasuredPlan
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.model import TRAVEL, Selection
from siting.model.arrays import Ints
from siting.response.ejection import annealed
from siting.response.service import loads
from siting.response.transport import TOLERANCE, Arcs

LISTED_UNITS = 10  # an accident has arcs to so many places that they hold about so many units


def has_few_for_each_unit(instance: ModelInstance) -> bool:
    question, accidents, tuning = instance.question, len(instance.counted), instance.tuning
    if question.objective is not TRAVEL or question.capacity is None or not instance.most_units:
        return False
    each = accidents / instance.most_units
    return each <= tuning.few_per_unit and LISTED_UNITS * each * accidents <= tuning.pool_pairs / 2


def with_whole_loads(instance: ModelInstance, start: MeasuredPlan, budget: Budget) -> Selection:
    """The new units move. The existing ones stay as they are in `start`."""
    tuning, plan, rows = instance.tuning, start.plan, instance.counted
    unit, travel = start.service.site[rows], start.service.travel[rows]
    work = min(tuning.chain_work_per_row * len(rows), tuning.work(len(rows)) * tuning.chain_factor)
    # Moving a unit changes the travel of its accidents by amounts that partly cancel.
    total = instance.demand.weight[rows] @ np.nan_to_num(travel, posinf=0)
    scale = total / np.sqrt(len(rows) * (instance.most_units or 1))
    for done, (share, closeness, (hot, cold)) in enumerate(tuning.chain_passes):
        if not budget.running or not scale:
            break
        budget.progress(f"Moving units with whole loads; pass {done + 1}")
        timed = budget.part(share / sum(later for later, *_ in tuning.chain_passes[done:]))
        timed.renew(share * work)
        plan, unit = _cooled(instance, plan, unit, closeness, (hot * scale, cold * scale), timed)
    return plan


def _cooled(
    instance: ModelInstance, plan: Selection, unit: Ints, closeness: float,
    temperatures: tuple[float, float], budget: Budget,
) -> tuple[Selection, Ints]:  # fmt: skip
    """`unit` serves each accident, or is -1. Sites are none, then the units', then other places."""
    space, demand, travel, rows = instance.space, instance.demand, instance.travel, instance.counted
    beside = space.beside(instance.points, instance.no_places)
    others = np.unique(np.concatenate([beside, instance.nearby(plan.places, closeness)]), axis=0)
    if not instance.stacking:
        others = np.setdiff1d(others, plan.places)
    places, today = np.concatenate([plan.places, others]), instance.existing.take(plan.stays)
    sites, units = today + space.sites(places), len(today) + len(plan.places)
    spots, points = travel.locate_sites(sites), demand.points[rows]
    listed = min(LISTED_UNITS * len(sites) // units, instance.tuning.pool_pairs // len(rows))
    site, way = travel.nearest(spots, points, min(listed, len(sites)))
    beyond = np.flatnonzero((site != unit[:, None]).all(axis=1) & (unit >= 0))
    for own in np.unique(unit[beyond]):  # an accident's own unit takes the end of its list
        far = beyond[unit[beyond] == own]
        site[far, -1], way[far, -1] = own, travel.table(spots[[own]], points[far])[:, 0]
    unserved = len(rows) * (way[np.isfinite(way)].max(initial=0) + 1)
    site, way = np.pad(site + 1, [(0, 0), (0, 1)]), np.pad(way, [(0, 0), (0, 1)])
    way[:, -1] = unserved
    found = np.isfinite(way)
    starts, cost = np.append(0, found.sum(axis=1).cumsum()), way * demand.weight[rows, None]
    arcs, load = Arcs(starts, site[found], cost[found]), loads(demand)[rows]
    capacity = np.append(np.inf, instance.question.rules().capacities(sites))
    chosen, opened = annealed(
        arcs, load, capacity + TOLERANCE * load.max(),
        np.flatnonzero((site == unit[:, None] + 1)[found]), temperatures, budget,
        np.arange(len(today), units) + 1, len(today) + 1,
    )  # fmt: skip
    unit_at = np.arange(len(capacity)) - 1
    unit_at[opened] = np.arange(len(today), units)
    return Selection(plan.stays, places[opened - len(today) - 1], plan.stage), unit_at[
        arcs.site[chosen]
    ]
