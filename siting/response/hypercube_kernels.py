"""The hypercube's inner loops: Erlang's loss formula, and calls going down their lists of sites."""

import numpy as np

from siting.compiled import kernel
from siting.model.arrays import Floats, Ints

NO_WAY = 4096  # the step at which a list ends
LISTED_SITES = 32  # at 70% busy, about 1 call in 100 goes farther down its list
NEGLIGIBLE = 3e-3  # a chance of getting so far down a list


@kernel
def _erlang_loss(vehicles: int, offered: float) -> float:
    full = 1.0
    for count in range(1, vehicles + 1):
        full = offered * full / (count + offered * full)
    return full


@kernel
def each_full(vehicles: Ints, offered: Floats, full: Floats) -> Floats:
    for site in range(len(vehicles)):
        full[site] = _erlang_loss(vehicles[site], offered[site])
    return full


@kernel
def loss_when_carrying(vehicles: int, carried: float) -> float:
    full = 0.0
    for _ in range(30):
        full = _erlang_loss(vehicles, carried / (1 - full))
    return full


@kernel
def _walk(
    site: Ints, step: Ints, point: int, last_step: int, vehicles: Ints, offered: Floats,
    ties: Floats, none_free: float, total: int, ranks: Ints, answers: Floats,
) -> tuple[int, float]:  # fmt: skip
    """Down one point's list: the `ranks` of its sites, and the chance that each `answers`.

    Gives their number, and the chance that the call goes to a site beyond them.
    """
    count, passed, reach = 0, 0, 1.0
    for rank in range(site.shape[1]):
        if step[point, rank] > last_step or reach < NEGLIGIBLE:
            break
        own = site[point, rank]
        if vehicles[own]:
            tied = 1.0
            for earlier in range(count):
                tied += ties[site[point, ranks[earlier]], own]
            full = _erlang_loss(vehicles[own], offered[own] * tied)
            ranks[count], answers[count] = rank, reach * (1 - full)
            count, passed, reach = count + 1, passed + vehicles[own], reach * full
    if count and (passed == total or reach < none_free):
        for at in range(count):
            answers[at] *= (1 - none_free) / (1 - reach)
        reach = none_free
    return count, reach - none_free


@kernel
def carry(
    points: Ints, rate: Floats, job_min: Floats, minutes: Floats, carried: Floats, overflow: Floats,
    site: Ints, step: Ints, level: Ints, vehicles: Ints, known: Ints, offered: Floats, ties: Floats,
    none_free: float,
) -> int:  # fmt: skip
    ranks, answers = np.empty(site.shape[1], np.int64), np.empty(site.shape[1])
    entries, total = 0, vehicles.sum()
    for at in range(len(points)):
        point = points[at]
        count, beyond = _walk(
            site, step, point, NO_WAY - 1, vehicles, offered, ties, none_free, total, ranks, answers
        )
        entries += count * (count + 4)
        for each in range(count):
            own, way = site[point, ranks[each]], step[point, ranks[each]]
            load = rate[at] * (answers[each] + beyond / count)
            load *= job_min[at] + minutes[level[known[own], point], way]
            carried[own] += load
            for earlier in range(each):
                overflow[site[point, ranks[earlier]], own] += load
    return entries


@kernel
def add_in_time(
    chance: Floats, after_wait: Floats, in_time: Floats,
    site: Ints, step: Ints, level: Ints, vehicles: Ints, known: Ints, offered: Floats, ties: Floats,
    none_free: float,
) -> int:  # fmt: skip
    ranks, answers = np.empty(site.shape[1], np.int64), np.empty(site.shape[1])
    entries, total, last_step = 0, vehicles.sum(), NO_WAY - 1
    may_pass_all = none_free > NEGLIGIBLE and total <= 2 * LISTED_SITES
    while not may_pass_all and last_step and chance[0, last_step] < NEGLIGIBLE:
        last_step -= 1  # sites that are too far then change nothing
    for point in range(len(site)):
        count, _ = _walk(
            site, step, point, last_step, vehicles, offered, ties, none_free, total, ranks, answers
        )
        entries += 4 + count * (count + 8) // 2
        for each in range(count):
            own, way = site[point, ranks[each]], step[point, ranks[each]]
            kind = level[known[own], point]
            in_time[point] += answers[each] * chance[kind, way]
            in_time[point] += vehicles[own] * after_wait[kind, way]
    return entries


@kernel
def relist(
    site: Ints, step: Ints, vehicles: Ints, new: int, steps: Ints, to_site: Ints, to_step: Ints
) -> None:
    """Put a site in each list, and drop those with no vehicle."""
    width = to_site.shape[1]
    for point in range(len(site)):
        count, placed = 0, False
        for rank in range(site.shape[1]):
            if step[point, rank] == NO_WAY:
                break
            if not placed and steps[point] < step[point, rank] and count < width:
                to_site[point, count], to_step[point, count] = new, steps[point]
                count, placed = count + 1, True
            if vehicles[site[point, rank]] and count < width:
                to_site[point, count], to_step[point, count] = site[point, rank], step[point, rank]
                count += 1
        for rank in range(count, width):
            to_site[point, rank], to_step[point, rank] = new, NO_WAY if placed else steps[point]
            placed = True


@kernel
def weight_reached(
    missed: Floats, weight: Floats, steps: Ints, chance: Floats, level: Ints
) -> float:
    gain = 0.0
    for point in range(len(steps)):
        gain += max(missed[point] - weight[point] * (1 - chance[level[point], steps[point]]), 0.0)
    return gain
