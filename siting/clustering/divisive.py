"""Bisecting k-means: a hierarchy from the top down, splitting the most scattered cluster."""

import heapq

import numpy as np

from siting.clustering.hierarchy import Hierarchy
from siting.clustering.kmeans import KMeans
from siting.clustering.lloyd import SCATTER, WEIGHT
from siting.clustering.seeding import add_centres
from siting.clustering.tuning import DEFAULT_TUNING, ClusteringTuning
from siting.model.arrays import Bools, Floats, Ints

STRIPS = 40  # between the two centres; a split may run along the edge of any
BORDER_STRIPS = 2  # on either side of that line


def divide(
    points: Floats,
    weight: Floats,
    clusters: int,
    sphere_m: float = np.inf,
    seed: int = 0,
    starts: int | None = None,
    tuning: ClusteringTuning = DEFAULT_TUNING,
) -> Hierarchy:
    """Split distinct points until there are `clusters`. Going deeper changes no earlier split.

    A split's height is the square root of the WCSS of the cluster that it divides.
    """
    order, heights = np.arange(len(points)), []
    splits: list[int] = []
    rng = np.random.default_rng(seed)
    waiting = [(-_scatter(points, weight), 0, len(points))] if len(points) > 1 else []
    while waiting and len(splits) < clusters - 1:
        minus_scatter, start, stop = heapq.heappop(waiting)
        rows = order[start:stop]
        model = KMeans(points.take(rows, 0), weight[rows], sphere_m, tuning=tuning)
        first = _halve(model, starts or tuning.divisive_starts, rng)
        middle = start + int(first.sum())
        order[start:stop] = np.append(rows[first], rows[~first])
        splits.append(middle)
        heights.append(np.sqrt(-minus_scatter))
        for low, high in (start, middle), (middle, stop):
            if high - low > 1:
                half = order[low:high]
                heapq.heappush(waiting, (-_scatter(points.take(half, 0), weight[half]), low, high))
    return Hierarchy(order, np.array(splits, np.int64), np.array(heights))


def _halve(model: KMeans, starts: int, rng: np.random.Generator) -> Bools:
    """Which points go to the first half.

    The best line by k-means can run through the middle of a town, and a split is never undone.
    So a line that is nearly as good, and runs through far emptier ground, is taken in its place.
    """
    tuning = model.tuning
    cells = model.tree.coarsened(tuning.divisive_cells).points
    scatter = model.tree.boxes[0, SCATTER]
    seeds = (add_centres(cells, model.fixed, 2, rng) for _ in range(starts))
    runs = {run.wcss: run.centres for run in map(model.from_centres, seeds)}
    best, line, to_beat = min(runs), STRIPS // 2 - 1, None
    for wcss in sorted(wcss for wcss in runs if wcss <= tuning.near_tie * min(runs)):
        gain, on_border = _lines(cells[:, :3], cells[:, WEIGHT], _strips(cells[:, :3], *runs[wcss]))
        if to_beat is None:
            to_beat = tuning.far_emptier * on_border[line]
        on_border[~(scatter - gain <= tuning.near_tie * min(runs))] = np.inf
        if on_border.min() < to_beat:
            best, line, to_beat = wcss, int(on_border.argmin()), on_border.min()
    first = _strips(model.xyz, *runs[best]) <= line
    if first.all() or not first.any():  # points too close together for the centres to part
        first[0] = not first[0]
    return first


def _strips(points: Floats, one: Floats, other: Floats) -> Ints:
    """Each point's strip, counted from `one` centre to the `other`."""
    across = other - one
    along = np.einsum("ij,j->i", points - one, across) / ((across**2).sum() or 1)
    return (along * STRIPS).clip(0, STRIPS - 1).astype(np.intp)


def _lines(points: Floats, weight: Floats, strip: Ints) -> tuple[Floats, Floats]:
    """For the line after each strip: the WCSS that it saves, and the weight beside it."""
    offsets = _from_mean(points, weight)
    mass = np.bincount(strip, weight, STRIPS)
    before = mass.cumsum()
    pull = sum(np.bincount(strip, weight * axis, STRIPS).cumsum() ** 2 for axis in offsets.T)
    with np.errstate(divide="ignore", invalid="ignore"):
        gain = np.nan_to_num(pull * before[-1] / (before * (before[-1] - before)), posinf=0)
    beside = np.convolve(mass, np.ones(2 * BORDER_STRIPS))[BORDER_STRIPS : BORDER_STRIPS + STRIPS]
    return gain, beside


def _scatter(points: Floats, weight: Floats) -> float:
    offsets = _from_mean(points, weight)
    return float(np.einsum("ij,ij,i->", offsets, offsets, weight))


def _from_mean(points: Floats, weight: Floats) -> Floats:
    return points - np.einsum("ij,i->j", points, weight) / weight.sum()
