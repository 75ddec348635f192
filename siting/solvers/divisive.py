"""A hierarchy from the top down: split the most scattered cluster in two by k-means."""

import heapq

import numpy as np

from siting.model.arrays import Bools, Floats
from siting.solvers.hierarchy import Hierarchy
from siting.solvers.kmeans import MAX_ROUNDS, STARTS, KMeans


def divide(
    points: Floats,
    weight: Floats,
    clusters: int,
    sphere_radius: float = np.inf,
    seed: int = 0,
    starts: int = STARTS,
    max_rounds: int = MAX_ROUNDS,
) -> Hierarchy:
    """Split distinct points until there are `clusters`. Going deeper changes no earlier split.

    A split's height is the square root of the WCSS of the cluster that it divides.
    """
    order, splits, heights = np.arange(len(points)), [], []
    waiting = [(-_scatter(points, weight), 0, len(points))] if len(points) > 1 else []
    while waiting and len(splits) < clusters - 1:
        minus_scatter, start, stop = heapq.heappop(waiting)
        rows = order[start:stop]
        model = KMeans(points[rows], weight[rows], sphere_radius, max_rounds=max_rounds)
        first = _nearer_first(points[rows], model.fit(2, seed, starts).centres)
        middle = start + int(first.sum())
        order[start:stop] = np.append(rows[first], rows[~first])
        splits.append(middle)
        heights.append(np.sqrt(-minus_scatter))
        for low, high in (start, middle), (middle, stop):
            if high - low > 1:
                half = order[low:high]
                heapq.heappush(waiting, (-_scatter(points[half], weight[half]), low, high))
    return Hierarchy(order, np.array(splits, np.int64), np.array(heights))


def _nearer_first(points: Floats, centres: Floats) -> Bools:
    one, other = (((points - centre) ** 2).sum(axis=1) for centre in centres)
    first = one <= other
    if first.all() or not first.any():  # points too close together for the centres to part
        first[0] = not first[0]
    return first


def _scatter(points: Floats, weight: Floats) -> float:
    offsets = points - np.average(points, axis=0, weights=weight)
    return float(((offsets**2).sum(axis=1) * weight).sum())
