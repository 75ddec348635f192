"""Lines that were meant to touch."""

import numpy as np
import shapely

from siting.model.arrays import Bools, Floats, Ints
from siting.model.places import SITE_DECIMALS
from siting.model.quantities import EARTH_RADIUS_M

GAP_M = 0.5  # a loose end this near another line was meant to touch it
DEGREE_M = np.radians(EARTH_RADIUS_M)


def node_numbers(lonlat: Floats) -> Ints:
    """One number for each written position."""
    x, y = np.rint(lonlat * 10**SITE_DECIMALS).astype(np.int64).T
    return (x << 32) + y


def close_gaps(lonlat: Floats, line: Ints, ground: Bools) -> tuple[Floats, Ints]:
    """Give the lines that a loose end all but touches a vertex at that end."""
    _, node, uses = np.unique(node_numbers(lonlat), return_inverse=True, return_counts=True)
    inner = np.diff(line) == 0
    loose = np.flatnonzero(~(np.append(inner, False) & np.append(False, inner)) & (uses[node] == 1))
    if not len(loose):
        return lonlat, line
    shrink = np.cos(np.radians(lonlat[loose, 1]))
    tree = shapely.STRtree(shapely.linestrings(lonlat, indices=line))
    end, other = tree.query(shapely.points(lonlat[loose]), "dwithin", GAP_M / DEGREE_M / shrink)
    starts = np.append(0, np.bincount(line).cumsum())
    added = []
    for vertex, scale, near in zip(loose[end], shrink[end], other, strict=True):
        if near == line[vertex]:
            continue
        around = (lonlat[starts[near] : starts[near + 1]] - lonlat[vertex]) * (scale, 1) * DEGREE_M
        segments = shapely.linestrings(np.stack([around[:-1], around[1:]], axis=1))
        gaps_m = shapely.distance(segments, shapely.Point(0, 0))
        at, at_end = gaps_m.argmin(), np.hypot(*around[[0, -1]].T).min() <= GAP_M
        if gaps_m[at] <= GAP_M and (ground[near] or at_end):  # a road may end below a bridge
            added.append((starts[near] + at + 1, np.hypot(*around[at]), vertex, near))
    before, _, vertices, lines = np.array(sorted(added)).reshape(-1, 4).T.astype(int)
    return np.insert(lonlat, before, lonlat[vertices], axis=0), np.insert(line, before, lines)
