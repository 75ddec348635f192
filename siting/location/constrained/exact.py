"""The model as an integer program."""

import numpy as np
from scipy.sparse import coo_array

from siting.budget import Budget
from siting.highs import Program
from siting.location.constrained.model import COST, SHORTFALL, SLACK, TRAVEL, Model, Selection
from siting.location.tuning import ConstrainedTuning
from siting.model.arrays import Floats, Ints

LARGEST_COST, SMALLEST_ENTRY = 1e9, 1e-8  # that HiGHS is given

# Coefficients of some constraints: their rows, their variables and their values.
Entries = tuple[Ints | int, Ints, Floats | float]


def affordable_checks(model: Model, tuning: ConstrainedTuning) -> float:
    """How often HiGHS may ask whether to go on. The time between two grows with the model."""
    pairs, (fewest, most) = model.pairs.nnz + 1, tuning.checks
    if not model.assigned:
        checks = min(tuning.counted_program_work // (pairs * len(model.rows.weight)), most)
        return checks if checks >= fewest else 0
    if pairs > tuning.assigned_program_pairs[model.objective is TRAVEL]:
        return 0
    return max(tuning.assigned_program_work // pairs, fewest) * (5 if _reach_binds(model) else 1)


def solve_exactly(
    model: Model, beaten: float, whole_scores: bool, budget: Budget, checks: float
) -> tuple[Selection | None, float]:
    """The best plan found, if any, and a bound on the plans that score more than `beaten`.

    Variables are the units, then the rows' cover. The program is the model or a relaxation of it:
    HiGHS's tolerances only admit more plans.
    """
    columns, sites, constraints = model.columns, np.arange(len(model.columns)), _Constraints()
    losses, whole = (_assignments if model.assigned else _levels)(model, constraints)
    constraints.add(1, columns.kept, columns.most_existing, (0, sites[: columns.existing], 1))
    most = columns.budgets * (1 + SLACK)
    least = columns.refund if columns.moving else -np.inf  # a unit that leaves must arrive
    constraints.add(len(most), least, most + columns.refund, (columns.stage, sites, columns.cost))

    if model.objective is COST:
        loss, offset = np.append(columns.cost, np.zeros(len(losses))), columns.refund
    else:
        loss, offset = np.append(np.zeros(len(sites)), losses), 0
    unit = _unit(model, loss)
    program = Program(loss / unit, np.append(columns.copies, np.ones(len(losses))))
    constraints.hand_to(program, len(loss))
    program.configure(objective_bound=(offset - beaten) / unit)
    if not model.rows.indivisible:  # the relaxation is tight and the plan good: branching wins
        program.without_heuristics()
        program.configure(presolve="on" if _reach_binds(model) else "off")
        program.configure(mip_allow_restart=False, mip_pscost_minreliable=0)
        program.configure(mip_allow_cut_separation_at_nodes=False)
        # The bound that HiGHS reports still counts the nodes that this gap lets it skip.
        program.configure(mip_abs_gap=max(0.99 * whole_scores / unit, 1e-6))
    program.require_whole(np.append(sites, len(sites) + whole))
    answer = program.solve(budget, checks=checks)
    units = None if answer.values is None else answer.values[sites].round().astype(np.int32)
    # HiGHS may overspend within its tolerance of a dear site.
    plan = None if units is None or (columns.spent(units) > most).any() else columns.plan(units)
    return plan, offset - answer.bound * unit


def _reach_binds(model: Model) -> bool:
    """Then few plans are allowed. The relaxation is weak, and presolve and branching settle it."""
    return model.objective is TRAVEL and model.rows.load is None and not model.rows.full.all()


def _unit(model: Model, loss: Floats) -> float:
    """What the objective is counted in. HiGHS's tolerances are absolute, at 1e-6 and below."""
    sizes = abs(loss[loss != 0])
    if not len(sizes):
        return 1.0
    unit = min(float(np.median(sizes)), 1.0)
    if model.objective not in (COST, TRAVEL):
        unit = min(unit, 1000 * model.rows.lightest)
    return max(unit, sizes.max() / LARGEST_COST)


class _Constraints:
    def __init__(self) -> None:
        self.entries: list[tuple[np.ndarray, ...]] = []
        self.lower, self.upper = np.empty(0), np.empty(0)

    def add(
        self, count: int, lower: Floats | float, upper: Floats | float, *entries: Entries
    ) -> None:
        """`count` more sums, numbered from 0 in `entries`, that must lie between the limits."""
        first = len(self.lower)
        self.entries += [np.broadcast_arrays(first + row, *rest) for row, *rest in entries]
        self.lower = np.append(self.lower, np.full(count, lower))
        self.upper = np.append(self.upper, np.full(count, upper))

    def hand_to(self, program: Program, variables: int) -> None:
        row, column, value = (
            np.concatenate(part, axis=None) for part in zip(*self.entries, strict=True)
        )
        matrix = coo_array((value, (row, column)), (len(self.lower), variables)).tocsr()
        program.add_rows(matrix, self.lower, self.upper)


def _levels(model: Model, constraints: _Constraints) -> tuple[Floats, Ints]:
    """A variable for each further unit that a row counts: their losses, and the whole ones."""
    rows, pairs, (sites, count) = model.rows, model.pairs.tocoo(), model.pairs.shape
    optional = np.flatnonzero(~model.required)
    steps = np.diff(rows.coverage[rows.backup :], prepend=0)
    lengths = np.append(rows.backup, np.ones(len(steps) - 1))
    levels = sites + np.arange(len(optional) * len(steps)).reshape(-1, len(steps))
    counted = optional[:, None], levels, -lengths
    constraints.add(
        count,
        np.where(model.required, rows.backup, 0.0),
        np.inf,
        (pairs.col, pairs.row, 1),
        counted,
    )
    # With one unit needed the steps fall, so they fill in order and need not be whole.
    whole = np.arange(levels.size * (rows.backup > 1))
    if rows.backup > 1:  # later steps may cover more, but must come later
        earlier = levels[:, :-1].ravel()
        each = np.arange(len(earlier))
        constraints.add(len(each), 0, np.inf, (each, earlier, 1), (each, earlier + 1, -1))
    weight = np.outer(rows.weight[optional], steps).ravel()
    group, groups = rows.group[optional].repeat(len(steps)), np.arange(len(rows.share))
    losses = -weight * model.reward[group]
    if not (bound := rows.share[group] > 0).any():
        return losses, whole
    part = weight / rows.group_weight[group] * count  # so that a tolerance is far below one row
    # HiGHS would drop these parts, and so refuse plans that need them. They count as covered.
    tiny = part < SMALLEST_ENTRY
    wanted = rows.share * (1 - SLACK) * count * np.isin(groups, group)
    wanted -= np.bincount(group, part * tiny, len(groups))
    covered = group[bound & ~tiny], levels.ravel()[bound & ~tiny], part[bound & ~tiny]
    if model.objective is not SHORTFALL:
        constraints.add(len(groups), wanted, np.inf, covered)
        return losses, whole
    lacking = groups, sites + levels.size + groups, count
    constraints.add(len(groups), wanted, np.inf, covered, lacking)
    return np.append(losses, rows.group_weight), whole


def _assignments(model: Model, constraints: _Constraints) -> tuple[Floats, Ints]:
    """Likewise, a variable for each pair: the site serves the row. The rows form one group."""
    rows, pairs, (sites, count) = model.rows, model.pairs.tocoo(), model.pairs.shape
    each = np.arange(pairs.nnz)
    served = pairs.col, sites + each, 1
    losses = pairs.data * 1.0 if model.objective is TRAVEL else -rows.weight[pairs.col]
    if rows.share.any():
        # What goes unserved is limited, since a light row is lost in the sum of what is served.
        most, spared = rows.dispensable.sum(), rows.sparable
        unserved = sites + pairs.nnz + np.arange(len(spared))
        constraints.add(count, 1, 1, served, (spared, unserved, 1))
        constraints.add(1, 0, count, (0, unserved, rows.weight[spared] / most * count))
        losses = np.append(losses, np.zeros(len(spared)))
    else:
        constraints.add(count, 0, 1, served)
    constraints.add(pairs.nnz, 0, np.inf, (each, pairs.row, 1), (each, sites + each, -1))
    if rows.load is not None:
        room = np.arange(sites), np.arange(sites), model.columns.capacity.clip(max=rows.load.sum())
        constraints.add(sites, 0, np.inf, room, (pairs.row, sites + each, -rows.load[pairs.col]))
    return losses, np.arange(len(losses) * rows.indivisible)
