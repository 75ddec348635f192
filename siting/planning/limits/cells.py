"""Squares that between them hold every place where a site could help.

A site anywhere in a square reaches no more than its middle does with the radius stretched by the
square's own. A bound over stretched squares therefore holds for sites anywhere.
"""

from functools import cached_property
from itertools import product

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.spatial import KDTree

from siting.model.arrays import Bools, Floats, Ints
from siting.travel.straight import StraightLine

_CORNERS = np.array(list(product((-1, 1), repeat=2)))
FIRST_SLACK = 1 / 5  # of the radius


class Cells:
    """On the sphere the squares lie on the faces of a cube, seen from its middle."""

    def __init__(self, travel: StraightLine, spots: Floats, radius: float, most_pairs: int) -> None:
        self.travel, self.spots, self.radius = travel, spots, radius
        self.radius_m = (radius - travel.delay_min) / travel.per_m
        tree, surface = KDTree(spots), travel.surface
        sample = spots[:: len(spots) // 2000 + 1]
        squares = self._everywhere(FIRST_SLACK * self.radius_m)
        while True:
            middles, slack_m = self._discs(squares)
            reach = surface.chord_m(self.radius_m + slack_m) + 1e-3
            useful = tree.query(middles)[0] <= reach
            squares, middles, slack_m = squares[useful], middles[useful], slack_m[useful]
            per_row = (
                KDTree(middles).query_ball_point(sample, reach.max(), return_length=True).mean()
            )
            fine = slack_m.max() <= FIRST_SLACK * self.radius_m
            crowded = 3.5 * per_row * len(spots) > most_pairs or 4 * len(squares) > most_pairs / 30
            if fine or (crowded and slack_m.max() < self.radius_m / 2):
                break
            squares = _quartered(squares)
        self.squares = squares

    @cached_property
    def pairs(self) -> csr_array:
        """The squares by the accidents that they reach."""
        return self._pairs(self.squares)

    @property
    def lonlat(self) -> Floats:
        return self.travel.surface.lonlat(self.squares[:, 0])

    def split(self, which: Ints) -> None:
        stay = np.ones(len(self.squares), bool)
        stay[which] = False
        quarters = _quartered(self.squares[which])
        self.pairs = vstack([self.pairs[stay], self._pairs(quarters)], "csr")
        self.squares = np.concatenate([self.squares[stay], quarters])

    def coarser_than(self, share: float) -> Bools:
        return self._discs(self.squares)[1] > share * self.radius_m

    def _everywhere(self, slack_m: float) -> Floats:
        """Squares as a middle and two half sides. No site gains by leaving the accidents' box."""
        if np.isinf(self.travel.surface.radius_m):
            low, high = self.spots.min(axis=0), self.spots.max(axis=0)
            half = slack_m / 1.42 * 2 ** np.ceil(np.log2(max((high - low).max() / slack_m, 1)))
            return np.array([[(low + high) / 2, (half, 0, 0), (0, half, 0)]])
        axes = np.linalg.qr(self.spots[:1].T, "complete")[0].T
        faces = product((-1, 1), range(3))
        return np.array([(side * axes[at], axes[at - 1], axes[at - 2]) for side, at in faces])

    def _discs(self, squares: Floats) -> tuple[Floats, Floats]:
        """Each square's middle on the surface, and the metres to its farthest corner."""
        points = squares[:, :1] + np.vstack([(0, 0), _CORNERS]) @ squares[:, 1:]
        surface = self.travel.surface
        if np.isfinite(surface.radius_m):
            points *= surface.radius_m / np.linalg.norm(points, axis=2, keepdims=True)
        chords = np.linalg.norm(points[:, 1:] - points[:, :1], axis=2).max(axis=1)
        return points[:, 0], surface.length_m(chords) + 1e-3

    def _pairs(self, squares: Floats) -> csr_array:
        middles, slack_m = self._discs(squares)
        limit = self.radius + slack_m * self.travel.per_m
        near = self.travel.within(self.spots, middles, limit.max())
        near.data = near.data <= limit.repeat(np.diff(near.indptr))
        near.eliminate_zeros()
        return near


def _quartered(squares: Floats) -> Floats:
    quarters = (squares * [[1], [0.5], [0.5]]).repeat(4, axis=0)
    quarters[:, 0] += (_CORNERS @ squares[:, 1:] / 2).reshape(-1, 3)
    return quarters
