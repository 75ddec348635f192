"""Smaller models with the same best plans."""

from dataclasses import replace

import numpy as np

from siting.budget import Budget
from siting.location.constrained.lagrangian import Duals, relaxed
from siting.location.constrained.model import TRAVEL, Model
from siting.location.coverage.dominance import undominated_rows, undominated_sets
from siting.model.arrays import Ints


def merged_rows(model: Model) -> Model:
    """Rows that the same sites reach are one; see `DemandRows.merged`. For travel they differ."""
    if model.objective is TRAVEL:
        return model
    # Two rows with different sites get the same mark with a chance of 2**-63.
    marks = model.by_row @ np.random.default_rng(0).integers(2**63, size=len(model.columns))
    rows, first = model.rows.merged(marks)
    if len(first) == len(marks):
        return model
    return replace(model, rows=rows, pairs=model.by_row[first].T.tocsr())


def without_dominated_rows(model: Model) -> Model:
    """A row is dominated by one whose sites all reach it too.

    That holds only if both must be covered and can be, and nothing but the number of units that
    reach them counts. Those that are left weigh the same, so a shortfall loses its meaning.
    """
    rows, required = model.rows, np.flatnonzero(model.required)
    reach = model.by_row[required] if len(required) else None
    if reach is None or (reach @ model.columns.copies < rows.backup).any():
        return model
    kept = ~model.required
    kept[required] = undominated_rows(reach, Budget())
    weight = np.where(model.required, rows.weight.mean(), rows.weight)[kept]
    rows = replace(rows, weight=weight, group=rows.group[kept])
    return replace(model, rows=rows, pairs=model.by_row[np.flatnonzero(kept)].T.tocsr())


def undominated_columns(model: Model) -> Ints:
    """The existing sites, and the new ones that no other of their stage dominates.

    A site is dominated by one that reaches all its rows, if the two cost and hold the same, travel
    is free, and the wider one can take its units: units stack, or a second one covers nothing.
    """
    rows, columns, kept = model.rows, model.columns, np.ones(len(model.columns), bool)
    same = all((of[columns.existing :] == of[-1:]).all() for of in (columns.cost, columns.capacity))
    one_will_do = rows.load is None and len(rows.coverage) == 2
    if model.objective is not TRAVEL and same and (columns.stacking or one_will_do):
        for stage in range(len(columns.budgets)):
            sites = np.flatnonzero(~columns.is_existing & (columns.stage == stage))
            kept[sites] = undominated_sets(model.pairs[sites], Budget())
    return np.flatnonzero(kept)


def fixed_by_reduced_cost(model: Model, duals: Duals, beaten: float, kept: Ints) -> Model:
    """Only the sites and pairs that a plan scoring over `beaten` could use.

    Using a site or a pair lowers the Lagrangian bound by its reduced cost, for any duals. `beaten`
    must be the score of a plan that meets every constraint, or minus infinity. Existing sites, and
    those with units in `kept`, stay.
    """
    found = relaxed(model, duals, model.gains(duals.row))
    gap = np.inf if beaten == -np.inf else found.bound - beaten + 1e-6 + 1e-9 * abs(beaten)
    unfixed = (found.reduced_cost <= gap) | model.columns.is_existing | (kept > 0)
    core = model.take(np.flatnonzero(unfixed))
    if model.objective is not TRAVEL:
        return core
    # A pair's reduced cost is its assignment cost less the row's dual, if it takes the whole row.
    # It may take only the lightest accident, and the bound then falls by that part alone.
    return core.below(duals.row + gap / model.rows.least_part)
