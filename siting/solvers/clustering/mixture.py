"""A mixture of Gaussians on a plane or a sphere, by expectation and maximisation (EM).

On the sphere each Gaussian lies in the plane that touches its own centre, so no projection is
shared and none can tear. A round one is exactly the von Mises-Fisher distribution.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from siting.compiled import in_blocks, kernel
from siting.model.arrays import Floats, Ints
from siting.solvers.clustering.blocks import in_kd_blocks

PARAMETERS = 6  # of one Gaussian: a share, two for its centre and three for its shape
NEGLIGIBLE = 25.0  # a density this far below the largest, in natural logarithms, counts as 0


class Gaussians(NamedTuple):
    shares: Floats
    centres: Floats  # (k, 3)
    covariances: Floats  # (k, 3, 3), of rank 2: they lie along the surface

    def take(self, rows: Ints) -> Gaussians:
        return Gaussians(self.shares[rows], self.centres[rows], self.covariances[rows])


class Mixture(NamedTuple):
    gaussians: Gaussians
    log_likelihood: float  # the weighted mean
    converged: bool

    def bic(self, observations: int) -> float:
        """Weights count only against each other: together they make `observations`."""
        parameters = PARAMETERS * len(self.gaussians.shares) - 1
        return float(parameters * np.log(observations) - 2 * observations * self.log_likelihood)


@dataclass(frozen=True, eq=False)
class Cloud:
    """Weighted points in small balls, so that a Gaussian far from a ball is passed over."""

    points: Floats  # (balls, size, 3)
    weight: Floats  # (balls, size), adding up to 1
    rows: Ints
    balls: Floats  # x, y, z and radius
    sphere_radius: float  # infinite for the plane z = 0
    least_variance: float  # added to every Gaussian's, or it could shrink onto a point without end

    @classmethod
    def of(
        cls, points: Floats, weight: Floats, sphere_radius: float, least_variance: float
    ) -> Cloud:
        rows, real = in_kd_blocks(points, 48)
        held = points[rows]
        middle = np.einsum("bpx->bx", held) / held.shape[1]
        offsets = held - middle[:, None]
        reach = np.sqrt(np.einsum("bpx,bpx->bp", offsets, offsets).max(axis=1))
        share = weight[rows] * real / weight.sum()
        return cls(
            held, share, rows, np.column_stack([middle, reach]), sphere_radius, least_variance
        )

    def start(self, centres: Floats) -> Gaussians:
        """The Gaussians of the points nearest to each centre."""
        # Equal Gaussians a millimetre wide give each point wholly to the nearest.
        sharp = np.tile(np.eye(3) * 1e3, (len(centres), 1, 1))
        return self._maximise(centres, self._sum_up(centres, sharp, np.zeros(len(centres)))[0])

    def improve(self, gaussians: Gaussians, most_rounds: int, tolerance: float) -> Mixture:
        """Run EM until a round gains less than `tolerance` in mean log-likelihood."""
        moments, reached, _ = self._expect(gaussians)
        for _round in range(most_rounds):
            gaussians, before = self._maximise(gaussians.centres, moments), reached
            moments, reached, _ = self._expect(gaussians)
            if reached - before < tolerance:
                return Mixture(gaussians, reached, True)
        return Mixture(gaussians, reached, False)

    def log_likelihood(self, gaussians: Gaussians) -> float:
        return self._expect(gaussians)[1]

    def likeliest(self, gaussians: Gaussians) -> Ints:
        """The Gaussian that each point most probably came from."""
        labels = np.empty(self.rows.max() + 1, np.int32)
        labels[self.rows] = self._expect(gaussians)[2]
        return labels

    def _expect(self, gaussians: Gaussians) -> tuple[Floats, float, Ints]:
        shares, centres, flat = gaussians
        # Depth below the touching plane counts too, or the far side of the Earth would seem near.
        thickness = np.trace(flat, axis1=1, axis2=2) / 2
        lower = np.linalg.cholesky(flat + thickness[:, None, None] * self._upright(centres))
        area = 2 * np.pi * lower.diagonal(axis1=1, axis2=2).prod(axis=1) / np.sqrt(thickness)
        return self._sum_up(centres, np.linalg.inv(lower), np.log(shares / area))

    def _sum_up(self, centres: Floats, whiten: Floats, peaks: Floats) -> tuple[Floats, float, Ints]:
        likeliest = np.empty(self.rows.shape, np.int32)
        steepest = np.linalg.norm(whiten, 2, axis=(1, 2))
        lower = whiten[:, *np.tril_indices(3)]
        table = np.ascontiguousarray(np.column_stack([centres, lower, peaks, steepest]))

        def add_up(part: slice) -> tuple[Floats, float]:
            moments = np.zeros((len(centres), 10))
            held = self.points[part], self.weight[part], self.balls[part]
            return moments, _expect(*held, table, moments, likeliest[part])

        moments, logs = zip(*in_blocks(add_up, len(self.balls), 1024), strict=True)
        return np.sum(moments, axis=0), sum(logs), likeliest

    def _maximise(self, before: Floats, moments: Floats) -> Gaussians:
        """`moments` are about the centres `before`, which keeps their digits."""
        shares = moments[:, 0] + 1e-300  # a Gaussian that holds nothing stays where it is
        shift = moments[:, 1:4] / shares[:, None]
        second = moments[:, [[4, 5, 7], [5, 6, 8], [7, 8, 9]]] / shares[:, None, None]
        centres = means = before + shift
        if np.isfinite(self.sphere_radius):
            outward = means + 1e-12 * before  # points on opposite sides have no mean direction
            centres = outward * self.sphere_radius / np.linalg.norm(outward, axis=1)[:, None]
        scatter = second - _outer(shift) + _outer(means - centres)
        upright = self._upright(centres)
        along = np.eye(3) - upright
        rounding = (scatter * upright).sum(axis=(1, 2)) / 2 + self.least_variance
        return Gaussians(shares, centres, along @ scatter @ along + rounding[:, None, None] * along)

    def _upright(self, centres: Floats) -> Floats:
        """The projection onto the vertical at each centre."""
        if np.isfinite(self.sphere_radius):
            return _outer(centres / self.sphere_radius)
        return np.diag([0.0, 0.0, 1.0])[None]


def _outer(vectors: Floats) -> Floats:
    return vectors[:, :, None] * vectors[:, None, :]


PEAK, STEEPEST = 9, 10  # columns of the table, after the centre and the whitening triangle


@kernel
def _squared_sigmas(table: Floats, row: int, x: float, y: float, z: float) -> float:
    x, y, z = x - table[row, 0], y - table[row, 1], z - table[row, 2]
    return (
        (table[row, 3] * x) ** 2
        + (table[row, 4] * x + table[row, 5] * y) ** 2
        + (table[row, 6] * x + table[row, 7] * y + table[row, 8] * z) ** 2
    )


@kernel
def _expect(
    points: Floats, weight: Floats, balls: Floats, table: Floats, moments: Floats, likeliest: Ints
) -> float:
    """Share each point out among the Gaussians, and return the summed log-likelihood."""
    near, density = np.empty(len(table), np.int64), np.empty(len(table))
    summed = 0.0
    for ball in range(len(balls)):
        x, y, z, assured, count = balls[ball, 0], balls[ball, 1], balls[ball, 2], -np.inf, 0
        for row in range(len(table)):
            away = np.sqrt(_squared_sigmas(table, row, x, y, z))
            slack = balls[ball, 3] * table[row, STEEPEST]
            density[row] = table[row, PEAK] - max(away - slack, 0.0) ** 2 / 2
            assured = max(assured, table[row, PEAK] - (away + slack) ** 2 / 2)
        for row in range(len(table)):
            if density[row] >= assured - NEGLIGIBLE:
                near[count] = row
                count += 1
        for at in range(points.shape[1]):
            x, y, z = points[ball, at, 0], points[ball, at, 1], points[ball, at, 2]
            top, total = -np.inf, 0.0
            for n in range(count):
                density[n] = table[near[n], PEAK] - _squared_sigmas(table, near[n], x, y, z) / 2
                if density[n] > top:
                    top, likeliest[ball, at] = density[n], near[n]
            for n in range(count):
                density[n] = np.exp(density[n] - top) if density[n] >= top - NEGLIGIBLE else 0.0
                total += density[n]
            summed += weight[ball, at] * (top + np.log(total))
            scale = weight[ball, at] / total
            for n in range(count):
                if density[n] > 0:
                    row, mass = near[n], density[n] * scale
                    dx, dy, dz = x - table[row, 0], y - table[row, 1], z - table[row, 2]
                    terms = (1.0, dx, dy, dz, dx * dx, dx * dy, dy * dy, dx * dz, dy * dz, dz * dz)
                    for column in range(10):
                        moments[row, column] += mass * terms[column]
    return summed
