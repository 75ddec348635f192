"""A dual bound on set cover at one radius, from its relaxation without cuts and then with them."""

import numpy as np

from siting.budget import Budget
from siting.location.set_system.cuts import lp_with_cuts
from siting.location.set_system.relaxation import CoverLP
from siting.location.set_system.system import SetSystem
from siting.model.arrays import Floats, Ints


class UnitsBound:
    def __init__(self, radius: float, units: int) -> None:
        """Every cover is known to need `units`."""
        self.radius, self.units = radius, units
        self.binding: Ints | None = None  # in the relaxation without cuts, once it has converged
        self._lp: CoverLP | None = None
        self._rows, self._cutting = np.zeros(0, int), False

    def restart(self, system: SetSystem, constraint_weight: Floats, budget: Budget) -> None:
        """Begin a relaxation: the first, or another if the last lacks many points that now bind."""
        rows = self._rows
        lacking = np.count_nonzero(constraint_weight) - np.count_nonzero(constraint_weight[rows])
        outdated = lacking >= system.tuning.row_growth * len(rows) and budget.running
        if outdated or not len(rows):
            matrix = system.matrix(self.radius, constraint_weight, budget)
            if len(matrix.rows) > len(rows):
                self._rows, self._cutting = matrix.rows, False
                self._lp = CoverLP(matrix, system.tuning)
                self._round(self._lp, budget)

    def improve(
        self, system: SetSystem, constraint_weight: Floats, incumbent_units: int, budget: Budget
    ) -> None:
        """For as long as that promises."""
        while self.units < incumbent_units and budget.running:
            if not self._lp and not self._cutting and self.binding is not None:
                self._cutting = True
                self._lp = lp_with_cuts(
                    system, self.binding, constraint_weight, self.radius, self.units, budget
                )
            if not (lp := self._lp):
                return
            self._round(lp, budget)
            if not lp.may_exceed(self.units):
                self._lp = None
                self.binding = self.binding if self._cutting else lp.binding

    def _round(self, lp: CoverLP, budget: Budget) -> None:
        lp.improve(budget)
        self.units = max(self.units, lp.units)
