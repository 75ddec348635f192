"""The loop of `ResponseCurve.chance`, which the optimiser asks of millions of pairs."""

import numpy as np

from siting.compiled import kernel
from siting.model.arrays import Floats


@kernel
def into_chances(
    knots: Floats, shares: Floats, minutes: Floats, travel: Floats, limits: Floats
) -> None:
    """Replace each limit by the chance of arriving within it."""
    for at in range(len(limits)):
        trip, limit = travel[at], limits[at]
        if trip > knots[-1]:
            trip, limit = knots[-1], limit * knots[-1] / trip
        row, size = 0, len(knots) - 1
        while size > 1:
            half = size >> 1
            row += half * (knots[row + half] <= trip)
            size -= half
        along = (trip - knots[row]) / (knots[row + 1] - knots[row])
        near, far = minutes[row], minutes[row + 1]
        column, size = 0, len(shares) - 1
        while size > 1:
            half = size >> 1
            probe = column + half
            column += half * (near[probe] + along * (far[probe] - near[probe]) <= limit)
            size -= half
        low = near[column] + along * (far[column] - near[column])
        high = near[column + 1] + along * (far[column + 1] - near[column + 1])
        across = 1.0 if limit >= high else 0.0 if limit <= low else (limit - low) / (high - low)
        chance = shares[column] + across * (shares[column + 1] - shares[column])
        limits[at] = chance if travel[at] < np.inf else 0.0
