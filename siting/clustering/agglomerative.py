"""Ward, centroid, complete and average linkage: join the closest two clusters, over and over.

Each linkage is bounded from below by the gap between two clusters' centres, so a kd-tree of the
centres finds a cluster's nearest neighbour without a table of distances. The same tree holds the
least gap under each node, and so serves as the queue. A gap is looked at again only when it comes
to the front, which is sound even for centroid linkage, whose heights can fall.

Joins in order of height leap all over memory. Ward and complete linkage give the same tree from
any two clusters that are each other's nearest, so they sweep across space, up to a rising level.
"""

from typing import NamedTuple

import numpy as np

from siting.budget import KERNEL_WORK
from siting.clustering.hierarchy import Hierarchy
from siting.clustering.kd_tree import in_kd_blocks, over_nodes, squared_to_box, stack_from
from siting.clustering.linkages import LEFT, RADIUS, RIGHT, WEIGHT, mean_gap, widest_gap
from siting.clustering.tuning import DEFAULT_TUNING, ClusteringTuning
from siting.compiled import kernel
from siting.geometry.vectors import point_at, squared_distance
from siting.model.arrays import Floats, Ints

LEVEL_STEP = 8  # a sweep's level, in times the least squared gap

# Further columns of a cluster and of its links, and those after the two corners of a node.
GAP = 5
SLOT, PARTNER, EXACT = 2, 3, 4
LIGHTEST, LEAST_GAP = 6, 7
UNKNOWN = -1.0


class Joins(NamedTuple):
    pairs: Ints
    heights: Floats
    left_points: Ints  # a point of each cluster that is left
    left_clusters: Floats  # x, y, z and weight


def agglomerate(
    points: Floats,
    weight: Floats,
    linkage: str,
    sphere_m: float = np.inf,
    tuning: ClusteringTuning = DEFAULT_TUNING,
) -> Hierarchy:
    """A weight of 2 acts as a repeated point. Heights are scipy's, and straight lines in space,
    except that average linkage averages lengths along the sphere.

    Past `most_averaged` points, average linkage joins exactly until that many clusters are left,
    and goes on from their centres.
    """
    too_many = linkage == "average" and len(points) > tuning.most_averaged
    low = _join_down_to(tuning.most_averaged if too_many else 1, points, weight, linkage, sphere_m)
    if not too_many:
        return Hierarchy.of_joins(low.pairs, low.heights)
    top = _join_down_to(
        1, low.left_clusters[:, :3], low.left_clusters[:, WEIGHT], linkage, sphere_m
    )
    pairs = np.concatenate([low.pairs, low.left_points[top.pairs]])
    heights = np.append(low.heights, np.maximum(top.heights, low.heights[-1]))
    return Hierarchy.of_joins(pairs, heights, exact_joins=len(low.pairs))


def _join_down_to(
    left: int, points: Floats, weight: Floats, linkage: str, sphere_m: float
) -> Joins:
    rows, real = in_kd_blocks(points, 12)
    slots, joins = rows.size, len(points) - left
    clusters, links = np.zeros((slots + joins, 6)), np.full((slots + joins, 5), -1)
    clusters[:slots, :3], clusters[:slots, WEIGHT] = points[rows.ravel()], weight[rows.ravel()]
    clusters[:, GAP], links[:slots, SLOT] = UNKNOWN, np.arange(slots)
    held = np.where(real.ravel(), np.arange(slots), -1)
    nodes = np.column_stack(
        [
            over_nodes(points[rows], np.minimum),
            over_nodes(points[rows], np.maximum),
            over_nodes(weight[rows], np.minimum),
            over_nodes(np.where(real, UNKNOWN, np.inf), np.minimum),
        ]
    )
    pairs, squared = np.empty((joins, 2), np.int64), np.empty(joins)
    path, stack = np.empty(64, np.int64), np.empty(2 * slots + 64, np.int64)
    # numba compiles no branch for an argument that is None, so a linkage pays only for its own.
    complete = stack if linkage == "complete" else None
    average = (stack, np.empty((5, slots)), sphere_m) if linkage == "average" else None
    ward, sweeps = linkage == "ward", linkage in ("ward", "complete")
    state, done = (clusters, links, held, nodes, path, pairs, squared), 0
    while done < joins:
        done = _join_closest(*state, ward, complete, average, LEVEL_STEP * sweeps, done)
    if sweeps:
        by_height = np.argsort(squared, kind="stable")
        pairs, squared = pairs[by_height], squared[by_height]
    heights = np.sqrt(2 * squared if ward else squared)
    return Joins(rows.ravel()[pairs], heights, rows.ravel()[held >= 0], clusters[held[held >= 0]])


@kernel
def _join_closest(
    clusters: Floats, links: Ints, held: Ints, nodes: Floats, path: Ints, pairs: Ints,
    squared: Floats, ward: bool, complete: Ints | None, average: tuple[Ints, Floats, float] | None,
    level_step: int, done: int,
) -> int:  # fmt: skip
    """Make joins from number `done` on, for a fraction of a second. `held` is by slot."""
    blocks, work, level = len(nodes) // 2, 0.0, -np.inf
    size = len(held) // blocks
    while done < len(pairs) and work < KERNEL_WORK:
        least, leaf = nodes[1, LEAST_GAP], 1
        if least > level or not level_step:
            level = max(least, level_step * least) if level_step else least
        while leaf < blocks:
            leaf = 2 * leaf + (nodes[2 * leaf, LEAST_GAP] > level)
        slot = (leaf - blocks) * size
        while held[slot] < 0 or clusters[held[slot], GAP] != nodes[leaf, LEAST_GAP]:
            slot += 1
        one = held[slot]
        other = links[one, PARTNER]
        while other >= 0 and links[other, SLOT] >= 0 and clusters[other, GAP] < clusters[one, GAP]:
            one, other = other, links[other, PARTNER]
        stale = other < 0 or links[other, SLOT] < 0
        kept = freed = links[one, SLOT]
        if stale or not links[one, EXACT]:
            # The gap between centres comes first, as a cheap bound and a good first guess.
            guess = -1 if stale else other
            work += _find_partner(
                clusters, links, held, nodes, path, ward, complete, average, one, guess
            )
            links[one, EXACT] = not stale or (complete is None and average is None)
        else:
            squared[done] = clusters[one, GAP]
            if clusters[other, WEIGHT] > clusters[one, WEIGHT]:
                one, other = other, one  # the new centre lies nearer the heavier one's slot
            kept, freed, joined = links[one, SLOT], links[other, SLOT], len(held) + done
            weight = clusters[joined, WEIGHT] = clusters[one, WEIGHT] + clusters[other, WEIGHT]
            share, apart = clusters[other, WEIGHT] / weight, 0.0
            for axis in range(3):
                step = clusters[other, axis] - clusters[one, axis]
                clusters[joined, axis] = clusters[one, axis] + share * step
                apart += step * step
            if complete is not None or average is not None:
                apart = np.sqrt(apart)
                reach = clusters[one, RADIUS] + share * apart
                clusters[joined, RADIUS] = max(reach, clusters[other, RADIUS] + (1 - share) * apart)
                links[joined, LEFT], links[joined, RIGHT] = one, other
            links[one, SLOT] = links[other, SLOT] = held[freed] = -1
            pairs[done, 0], pairs[done, 1] = kept, freed
            links[joined, SLOT], held[kept] = kept, joined
            done += 1
        for changed in range(1 + (kept != freed)):
            _refit(clusters, held, nodes, blocks + (kept if changed else freed) // size)
    return done


@kernel
def _refit(clusters: Floats, held: Ints, nodes: Floats, node: int) -> None:
    """Bring a leaf up to date, and its ancestors as far as they change."""
    blocks = len(nodes) // 2
    size = len(held) // blocks
    for column in range(8):
        nodes[node, column] = -np.inf if 3 <= column < 6 else np.inf
    for slot in range((node - blocks) * size, (node - blocks + 1) * size):
        cluster = held[slot]
        if cluster >= 0:
            for axis in range(3):
                nodes[node, axis] = min(nodes[node, axis], clusters[cluster, axis])
                nodes[node, 3 + axis] = max(nodes[node, 3 + axis], clusters[cluster, axis])
            nodes[node, LIGHTEST] = min(nodes[node, LIGHTEST], clusters[cluster, WEIGHT])
            nodes[node, LEAST_GAP] = min(nodes[node, LEAST_GAP], clusters[cluster, GAP])
    changed = True
    while changed and node > 1:
        node, changed = node // 2, False
        for column in range(8):
            left, right = nodes[2 * node, column], nodes[2 * node + 1, column]
            value = max(left, right) if 3 <= column < 6 else min(left, right)
            changed |= value != nodes[node, column]
            nodes[node, column] = value


@kernel
def _find_partner(
    clusters: Floats, links: Ints, held: Ints, nodes: Floats, path: Ints, ward: bool,
    complete: Ints | None, average: tuple[Ints, Floats, float] | None, one: int, guess: int,
) -> float:  # fmt: skip
    """Note the nearest cluster and the squared gap to it, and return the work done.

    Without a `guess`, which is measured first, the gap is the one between centres.
    """
    blocks, weight, centre = len(nodes) // 2, clusters[one, WEIGHT], point_at(clusters, one)
    size, best, work = len(held) // blocks, np.inf, 300.0
    depth = stack_from(path, blocks + links[one, SLOT] // size)
    first = links[guess, SLOT] if guess >= 0 else 0
    last = first + (guess >= 0)
    while True:
        for slot in range(first, last):
            other = held[slot]
            if other < 0 or other == one or (other == guess and best < np.inf):
                continue
            gap, spent = squared_distance(centre, point_at(clusters, other)), 0.0
            if ward:
                gap *= weight / (1 + weight / clusters[other, WEIGHT])
            if complete is not None and guess >= 0 and gap < best:
                gap, spent = widest_gap(clusters, links, complete, one, other, best)
            if average is not None and guess >= 0 and gap < best:
                gap, spent = mean_gap(clusters, links, average, one, other)
            work += spent
            if gap < best:
                best, links[one, PARTNER] = gap, other
        if not depth:
            clusters[one, GAP] = best
            return work
        depth, last = depth - 1, first
        node = path[depth]
        gap = squared_to_box(nodes, node, centre)
        if ward:
            gap *= weight / (1 + weight / nodes[node, LIGHTEST]) * (1 - 1e-15)
        if gap < best and node < blocks:
            path[depth], path[depth + 1] = 2 * node, 2 * node + 1
            depth += 2
        elif gap < best:
            first = (node - blocks) * size
            last = first + size
