"""Move each site towards the point of least total distance to the points that it serves."""

import numpy as np

from siting.compiled import kernel
from siting.model.arrays import Floats, Ints


def relocate(
    sites: Floats,
    points: Floats,
    weight: Floats,
    server: Ints,
    radius: float,
    steps: int,
    reach: Floats | None = None,
) -> Floats:
    """Steps of Weiszfeld's method, on a sphere about the origin or, if it is infinite, a plane.

    A point pulls only its `server`, if that is not -1 and lies within the point's `reach`.
    """
    sites, count = sites.copy(), len(sites)
    points, server = np.ascontiguousarray(points), server.astype(np.int64)
    reach = np.full(len(points), np.inf) if reach is None else reach
    for _ in range(steps):
        pull, closest, least = np.zeros((count, 4)), np.full(count, -1), np.full(count, np.inf)
        _pull(sites, points, weight, server, reach, float(radius), pull, closest, least)
        # The nearest point is weighed exactly, not through Weiszfeld's quadratic. So a site lands
        # on a point that outweighs the rest, and can leave one that does not.
        busy = np.flatnonzero(closest >= 0)
        anchor, stiffness = points[closest[busy]], pull[busy, 3:]
        force = pull[busy, :3] + stiffness * (sites[busy] - anchor)
        if np.isfinite(radius):
            force -= anchor * (force * anchor).sum(axis=1, keepdims=True) / radius**2
        strength = np.linalg.norm(force, axis=1, keepdims=True)
        excess = np.maximum(strength - weight[closest[busy], None], 0)
        sites[busy] = anchor + force * excess / np.where(excess > 0, strength * stiffness, 1)
        if np.isfinite(radius):
            sites *= radius / np.linalg.norm(sites, axis=1, keepdims=True)
    return sites


@kernel
def _pull(
    sites: Floats, points: Floats, weight: Floats, server: Ints, reach: Floats, radius: float,
    pull: Floats, closest: Ints, least: Floats,
) -> None:  # fmt: skip
    """Sum the pull on each site, and its stiffness, from all its points but the closest."""
    for point in range(len(points)):
        site, pulling = server[point], point
        if site < 0:
            continue
        squared = 0.0
        for axis in range(3):
            squared += (points[point, axis] - sites[site, axis]) ** 2
        if squared > reach[point] ** 2:
            continue
        if squared < least[site]:
            pulling, closest[site] = closest[site], point
            squared, least[site] = least[site], squared
        if pulling >= 0:
            sine = np.sqrt(max(squared * (1 - squared / (4 * radius * radius)), 1e-12))
            stiffness = weight[pulling] / sine
            for axis in range(3):
                pull[site, axis] += stiffness * (points[pulling, axis] - sites[site, axis])
            pull[site, 3] += stiffness
