"""The part of a convex polygon that is nearest to each site, on the sphere or a plane.

On both, a point is a vector of three and nearness is its dot product with a site's `pull`, so one
method serves. Polygons are held together: all their corners, and the number of each one's polygon.
"""

import numpy as np

from siting.model.arrays import Floats, Ints

FIRST_RIVALS = 8  # its nearest sites, which settle most of a site's borders
ROUNDING = 1e-14
BLOCK_PAIRS = 1 << 18


def parts_on_sphere(ground: Floats, sites: Floats) -> tuple[Floats, Ints]:
    """Corners and their sites. `sites` are unit vectors; corners have any length."""
    return _parts(ground, sites, pull=sites)


def parts_on_plane(ground: Floats, sites: Floats) -> tuple[Floats, Ints]:
    middle, size = ground.mean(axis=0), np.ptp(ground, axis=0).max()
    ground, sites = (np.insert((xy - middle) / size, 2, 1, axis=1) for xy in (ground, sites))
    pull = np.column_stack([sites[:, :2], (sites[:, :2] ** 2).sum(axis=1) / -2])
    corners, site = _parts(ground, sites, pull)
    return corners[:, :2] * size + middle, site


def previous(polygon: Ints) -> Ints:
    """For each corner, the row of the one before it round its polygon."""
    first = np.flatnonzero(np.diff(polygon, prepend=-1))
    rows = np.arange(len(polygon)) - 1
    rows[first] = np.roll(rows[first], -1) % max(len(polygon), 1)
    return rows


def _parts(ground: Floats, sites: Floats, pull: Floats) -> tuple[Floats, Ints]:
    rows = np.sort(np.unique(sites, axis=0, return_index=True)[1])  # ties go to the first
    sites, pull = sites[rows], pull[rows]
    corners = np.tile(ground, (len(rows), 1))
    site: Ints = np.arange(len(rows)).repeat(len(ground))
    for rival in _strongest(sites, pull, min(1 + FIRST_RIVALS, len(rows))).T:
        corners, site = _clip(corners, site, pull - pull[rival])
    # A part is finished once no other site is nearer to any of its corners.
    unsure = np.arange(len(site))
    while len(unsure):
        nearest = _strongest(corners[unsure], pull, 1)[:, 0]
        lost = (corners[unsure] * (pull[nearest] - pull[site[unsure]])).sum(axis=1) > ROUNDING
        rival = np.arange(len(rows))
        rival[site[unsure[lost]]] = nearest[lost]
        corners, site = _clip(corners, site, pull - pull[rival])
        unsure = np.flatnonzero(rival[site] != site)
    whole = np.bincount(site)[site] >= 3
    return corners[whole], rows[site[whole]]


def _strongest(points: Floats, pull: Floats, count: int) -> Ints:
    """The `count` nearest sites to each point, in no order."""
    blocks = np.array_split(points, 1 + len(points) * len(pull) // BLOCK_PAIRS)
    if count == 1:
        return np.concatenate([(block @ pull.T).argmax(axis=1, keepdims=True) for block in blocks])
    return np.concatenate(
        [(block @ pull.T).argpartition(-count)[:, -count:].copy() for block in blocks]
    )


def _clip(corners: Floats, site: Ints, lead: Floats) -> tuple[Floats, Ints]:
    """What is left of each site's polygon where the product with its `lead` is not negative."""
    height, last = np.einsum("ij,ij->i", corners, lead[site]), previous(site)
    crossed = height * height[last] < 0
    along = height[crossed] / (height - height[last])[crossed]
    cuts = corners.copy()
    cuts[crossed] += along[:, None] * (corners[last[crossed]] - corners[crossed])
    kept = np.column_stack([crossed, height >= 0])
    return np.stack([cuts, corners], axis=1)[kept], site.repeat(kept.sum(axis=1))
