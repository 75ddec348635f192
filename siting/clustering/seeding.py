"""Where k-means puts new centres, and which ones it can best spare."""

import numpy as np

from siting.budget import KERNEL_WORK
from siting.clustering.lloyd import WEIGHT
from siting.compiled import kernel
from siting.geometry.vectors import point_at, put, squared_distance
from siting.model.arrays import Floats
from siting.model.bisection import first_from
from siting.model.sampling import weighted_draw

_FAR = 1e30  # m², from a point to its nearest centre while there is none


def add_centres(points: Floats, centres: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`centres` and `count` more, by greedy k-means++. Points are rows of x, y, z, weight."""
    grown = np.concatenate([centres, np.empty((count, 3))])
    trials = 3 if len(grown) <= 500 else 1
    draws = rng.random((len(grown), trials))
    nearest, running = np.full((2, len(points)), _FAR)
    x, y, z, weight = np.ascontiguousarray(points.T)
    step = int(KERNEL_WORK / len(points) / trials) + 1
    for first in range(0, len(grown), step):
        rows = slice(first, first + step)
        _seed(x, y, z, weight, nearest, running, grown[rows], draws[rows], len(centres) - first)
    return grown


def draw_centres(points: Floats, centres: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`centres` and `count` more, at points drawn by weight without replacement."""
    return np.concatenate([centres, points[weighted_draw(points[:, WEIGHT], count, rng), :3]])


def drop_centres(centres: Floats, weight: Floats, fixed: int, count: int) -> Floats:
    """Merge `count` free centres into the neighbours with which they add least to the WCSS."""
    centres, weight = centres.copy(), np.maximum(weight, 1e-300)
    weight[:fixed] = 1e300  # so that they never move
    while count:
        partner, cost = np.empty(len(centres), np.intp), np.empty(len(centres))
        for first in range(fixed, len(centres), 256):
            rows = np.arange(first, min(first + 256, len(centres)))
            costs = sum((axis[rows, None] - axis) ** 2 for axis in centres.T)
            costs /= 1 / weight[rows, None] + 1 / weight
            costs[rows - first, rows] = np.inf
            partner[rows], cost[rows] = costs.argmin(axis=1), costs.min(axis=1)
        untouched, kept = np.ones(len(centres), bool), np.ones(len(centres), bool)
        for gone in (fixed + np.argsort(cost[fixed:])[: 2 * count]).tolist():
            into = partner[gone]
            if count and untouched[gone] and untouched[into]:  # or its cost is out of date
                weight[into] += weight[gone]
                centres[into] += weight[gone] / weight[into] * (centres[gone] - centres[into])
                untouched[gone] = untouched[into] = kept[gone] = False
                count -= 1
        centres, weight = centres[kept], weight[kept]
    return centres


@kernel
def _seed(
    x: Floats, y: Floats, z: Floats, weight: Floats, nearest: Floats, running: Floats,
    centres: Floats, draws: Floats, placed: int,
) -> None:  # fmt: skip
    """Each centre past the `placed` ones goes to the best of a few points drawn by their WCSS.

    The points come by column, so that the loops over them run in SIMD.
    """
    for centre in range(len(centres)):
        if centre >= placed:
            wcss, least = 0.0, np.inf
            for row in range(len(x)):
                wcss += weight[row] * nearest[row]
                running[row] = wcss
            for trial in range(draws.shape[1]):
                pick = first_from(running, draws[centre, trial] * wcss)
                place, left = (x[pick], y[pick], z[pick]), 0.0
                for row in range(len(x) if draws.shape[1] > 1 else 0):
                    gap = squared_distance((x[row], y[row], z[row]), place)
                    left += weight[row] * min(nearest[row], gap)
                if left < least:
                    least = left
                    put(centres, centre, place)
        at = point_at(centres, centre)
        for row in range(len(x)):
            nearest[row] = min(nearest[row], squared_distance((x[row], y[row], z[row]), at))
