"""A dual bound on p-center: the largest radius at which set cover's relaxation needs more units."""

import numpy as np

from siting.budget import Budget
from siting.location.set_system.cuts import lp_with_cuts
from siting.location.set_system.relaxation import CoverLP
from siting.location.set_system.system import SetSystem
from siting.location.tuning import SetSystemTuning
from siting.model.arrays import Floats


class RadiusBound:
    def __init__(self, units: int, radius: float, tuning: SetSystemTuning) -> None:
        """No plan with `units` is known to beat `radius`."""
        self.units, self.radius, self.tuning = units, radius, tuning
        self.binding = np.zeros(0, int)  # in the relaxation without cuts
        self._lp: CoverLP | None = None
        self._lp_radius, self._fails_at, self._cutting = 0.0, np.inf, False

    def rule_out(self, radius: float) -> None:
        self.radius = max(self.radius, float(np.nextafter(radius, np.inf)))

    def proves(self, value: float, system: SetSystem) -> bool:
        return just_better(value, system) < self.radius + system.precision / 2

    def improve(
        self, system: SetSystem, constraint_weight: Floats, value: float, budget: Budget
    ) -> None:
        """Bisect the radii below the incumbent's `value`.

        Once the relaxation has done its best without cuts, the range is opened again for one with.
        """
        while not self.proves(value, system) and budget.running:
            high = min(self._fails_at, just_better(value, system))
            little_left = high - self.radius < self.tuning.lp_least_gain * (value - self.radius)
            if little_left and self._fails_at < value:
                if self._cutting:
                    return
                self._cutting, self._fails_at, self._lp = True, np.inf, None
                continue
            if (radius := self._next_radius(high, value)) != self._lp_radius or not self._lp:
                self._lp_radius = radius
                self._lp = self._lp_at(radius, system, constraint_weight, budget)
            if lp := self._lp:
                lp.improve(budget)
                self.binding = self.binding if self._cutting else lp.binding
            if lp and lp.units > self.units:
                self.rule_out(radius)
            elif not (lp and lp.may_exceed(self.units)):
                self._fails_at = float(np.nextafter(radius, 0))

    def _next_radius(self, high: float, value: float) -> float:
        """Bisection, steered by the units going about as the inverse square of the radius.

        A radius near the relaxation's own optimum takes long to decide, so it gives way to one
        that the duals so far should rule out.
        """
        low, radius, lp, tuning = self.radius, self._lp_radius, self._lp, self.tuning
        least_step = tuning.lp_least_gain * (value - low)
        steered = lp if lp and not self._cutting else None  # cuts do not carry over to another
        if lp and low <= radius <= high:
            if steered and len(lp.objectives) >= tuning.lp_patience:
                safer = radius * np.sqrt(lp.dual_bound / self.units) * (1 - tuning.fine_step / 2)
                return safer if safer > low + least_step / 4 else radius
            return radius
        if self._fails_at >= value and high - low < tuning.near_proof * high:
            return high
        middle = max((low + high) / 2, tuning.easy_radius * high)
        if steered and steered.objectives:
            hoped = radius * np.sqrt(steered.objectives[-1] / self.units)
            return min(middle, max(hoped, low + 3 / 4 * least_step))
        return middle

    def _lp_at(
        self, radius: float, system: SetSystem, constraint_weight: Floats, budget: Budget
    ) -> CoverLP | None:
        if self._cutting:
            return lp_with_cuts(system, self.binding, constraint_weight, radius, self.units, budget)
        return CoverLP(system.matrix(radius, constraint_weight, budget), self.tuning, self._lp)


def just_better(value: float, system: SetSystem) -> float:
    return float(np.nextafter(value - system.precision, -np.inf))
