"""Prove that so many units cannot cover everything, from as few rows as will show it."""

import numpy as np

from siting.model.arrays import Floats
from siting.solvers.setcover.ground import Ground, Plan
from siting.solvers.setcover.meter import Meter
from siting.solvers.setcover.set_exact import decide_cover


def refute(
    ground: Ground, plan: Plan, units: int, radius: float, core: Floats, meter: Meter
) -> tuple[int, Plan | None]:
    """A number of units that every cover needs, and a cover with `units` if one turns up.

    Rows join `core`, in place, until a short search cannot cover them. Branch and cut then either
    agrees, or finds the cover that the search goes on from.
    """
    needed, patience = 0, meter.left / 8
    while meter.running:
        plan, covered = ground.search(plan, units, radius, core, meter.part(patience))
        if covered:
            return needed, plan
        rows = np.flatnonzero((core > 0) & (ground.standing > radius))
        if not meter.running or not (listed := ground.sets(rows, radius, meter)):
            break
        fewest, chosen = decide_cover(listed[0], units, meter)
        needed = max(needed, fewest)
        if chosen is None:
            break
        plan = listed[1][chosen]
    return needed, None
