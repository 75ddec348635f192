"""A site's Lagrangian subproblem: the most of the rows' duals that one unit there can take.

`cost` is None unless travel is the objective, and `load` without capacities. With them it is a
continuous knapsack: the site takes the rows of most profit for their load (Dantzig 1957).
`parts` is None unless a pair holds only a part of its row.
"""

from siting.compiled import kernel
from siting.model.arrays import Floats, Ints


@kernel
def critical_ratio(
    rows: Ints, cost: Floats | None, parts: Floats | None, load: Floats, capacity: float,
    duals: Floats, first: int, stop: int, scratch: Floats,
) -> tuple[float, float]:  # fmt: skip
    """The profit per load at which the site fills up, and the part that it takes of such rows."""
    count, total = 0, 0.0
    for pair in range(first, stop):
        row = rows[pair]
        profit = duals[row] - (0.0 if cost is None else cost[pair])
        if profit > 0 and load[row] > 0:
            scratch[0, count] = profit / load[row]
            scratch[1, count] = load[row] * (1.0 if parts is None else parts[pair])
            total += scratch[1, count]
            count += 1
    pivot = 0.0
    while count and total > capacity:  # quickselect by load
        pivot, above, level, kept = scratch[0, count // 2], 0.0, 0.0, 0
        for at in range(count):
            above += scratch[1, at] * (scratch[0, at] > pivot)
            level += scratch[1, at] * (scratch[0, at] == pivot)
        higher = above > capacity
        if not higher:
            if above + level >= capacity:
                return pivot, (capacity - above) / level
            capacity -= above + level
        for at in range(count):
            ratio = scratch[0, kept] = scratch[0, at]
            scratch[1, kept] = scratch[1, at]
            kept += ratio > pivot if higher else ratio < pivot
        count = kept
    return pivot, 1.0 if pivot else 0.0


@kernel
def site_gains(
    starts: Ints, rows: Ints, cost: Floats | None, parts: Floats | None, load: Floats | None,
    capacity: Floats, scratch: Floats, duals: Floats, sites: Ints, units: Floats, gains: Floats,
    supply: Floats, filled: Floats,
) -> None:  # fmt: skip
    """Fill `gains` or, if there is a `supply`, add to it what so many units at the sites take.

    The first leaves each site's critical ratio in `filled`, for the second.
    """
    for at in range(len(sites)):
        site = sites[at]
        first, stop, critical, part = starts[site], starts[site + 1], 0.0, 0.0
        if load is not None:
            if not len(supply):
                filled[site, 0], filled[site, 1] = critical_ratio(
                    rows, cost, parts, load, capacity[site], duals, first, stop, scratch
                )
            critical, part = filled[site, 0], filled[site, 1]
        gain = critical * capacity[site] if critical else 0.0
        for pair in range(first, stop):
            row = rows[pair]
            profit = duals[row] - (0.0 if cost is None else cost[pair])
            size, held = 1.0 if load is None else load[row], 1.0 if parts is None else parts[pair]
            if len(supply):
                ratio = profit / size if critical else profit
                supply[row] += units[at] * held * ((ratio > critical) + part * (ratio == critical))
            else:
                surplus = profit - critical * size
                gain += held * surplus if surplus > 0 else 0.0
        gains[at] = gain
