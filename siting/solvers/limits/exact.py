"""The model as an integer program."""

import numpy as np
from scipy.sparse import block_array, csr_array, eye_array, kron

from siting.model.arrays import Floats, Ints
from siting.solvers.effort import Effort
from siting.solvers.highs import Program
from siting.solvers.limits.model import SLACK, Model

# Terms on the units and on the other variables, and the least and the most that they may sum to.
Rows = tuple[csr_array | None, csr_array | None, Floats | float, Floats | float]


def solve_exactly(
    model: Model, beaten: float, effort: Effort, checks: float
) -> tuple[Ints | None, float]:
    """The best units found, if any, and a bound on the plans that score more than `beaten`."""
    needs, means, sites = model.needs, model.means, len(model.cost)
    terms = _assignments if needs.assigned else _levels
    group, worth, toll, whole, rows = terms(model)
    count = len(worth)
    if needs.wanted.any():
        shares = csr_array(
            (worth / needs.group_worth[group], (group, np.arange(count))),
            (len(needs.wanted), count),
        )
        scale = len(needs.worth)  # so that HiGHS's tolerance is far below one row
        rows.append(
            (None, shares * scale, needs.wanted / needs.group_worth * (1 - SLACK) * scale, np.inf)
        )
    is_existing = np.arange(sites)[None] < means.existing
    rows.append((csr_array(is_existing * 1.0), None, means.kept, means.most_existing))
    most = np.inf if means.budget is None else means.budget * (1 + SLACK)
    rows.append((csr_array(model.cost[None]), None, -np.inf, most + means.refund))

    if means.budget is None:
        loss, offset = np.append(model.cost, np.zeros(count)), means.refund
    else:
        loss, offset = np.append(np.zeros(sites), toll - worth), 0
    unit = min(np.median(abs(loss[loss != 0])), 1.0) if loss.any() else 1.0
    program = Program(loss / unit, np.append(model.copies, np.ones(count)))
    heights = [next(part for part in row[:2] if part is not None).shape[0] for row in rows]
    limits = (
        np.concatenate(
            [np.full(count, row[side]) for row, count in zip(rows, heights, strict=True)]
        )
        for side in (2, 3)
    )
    program.add_rows(block_array([row[:2] for row in rows], format="csr"), *limits)
    program.configure(objective_bound=(offset - beaten) / unit)
    program.require_whole(np.arange(sites + count * whole))
    answer = program.solve(effort, checks=checks)
    units = None if answer.values is None else answer.values[:sites].round().astype(np.int32)
    return units, offset - answer.bound * unit


def _levels(model: Model) -> tuple[Ints, Floats, Floats, bool, list[Rows]]:
    """A variable for each further unit that earns a row something. Rows reached alike are one."""
    needs, reach = model.needs, model.sites_of_row.astype(float)
    marks = np.random.default_rng(0).integers(2**62, size=reach.shape[1] + len(needs.wanted))
    kinds = model.sites_of_row @ marks[: reach.shape[1]] + marks[reach.shape[1] :][needs.group]
    _, first, kind = np.unique(kinds, return_index=True, return_inverse=True)
    steps = np.diff(needs.credit[needs.backup :], prepend=0)
    lengths = np.append(needs.backup, np.ones(len(steps) - 1))
    each = eye_array(len(first))
    rows: list[Rows] = [(reach[first], -csr_array(kron(each, lengths[None])), 0, np.inf)]
    if needs.backup > 1 and len(steps) > 1:  # later steps may earn more, but must come later
        in_turn = eye_array(len(steps) - 1, len(steps)) - eye_array(len(steps) - 1, len(steps), k=1)
        rows.append((None, csr_array(kron(each, in_turn)), 0, np.inf))
    worth = np.outer(np.bincount(kind, needs.worth), steps).ravel()
    return needs.group[first].repeat(len(steps)), worth, 0 * worth, needs.backup > 1, rows


def _assignments(model: Model) -> tuple[Ints, Floats, Floats, bool, list[Rows]]:
    """A variable for each pair: the site serves the row."""
    needs, pairs = model.needs, model.pairs.tocoo()
    each, ones = np.arange(pairs.nnz), np.ones(pairs.nnz)
    of_site = csr_array((ones, (each, pairs.row)), (pairs.nnz, pairs.shape[0]))
    rows: list[Rows] = [
        (None, csr_array((ones, (pairs.col, each)), (pairs.shape[1], pairs.nnz)), 0, 1),
        (of_site, -csr_array(eye_array(pairs.nnz)), 0, np.inf),
    ]
    if needs.load is not None:
        room = csr_array(eye_array(pairs.shape[0]) * np.minimum(model.capacity, needs.load.sum()))
        rows.append((room, -csr_array(of_site.T * needs.load[pairs.col]), 0, np.inf))
    whole = needs.load is not None and bool(np.ptp(needs.load))
    toll = pairs.data * float(needs.tolled)
    return needs.group[pairs.col], needs.worth[pairs.col], toll, whole, rows
