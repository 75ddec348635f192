"""Seeded accidents in five shapes, drawn in km on a plane and then put on the globe."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

KM_PER_DEGREE = 111.195
SQUARE_KM = np.array([40.0, 40.0])
RESPONSE_SPREAD = 0.3  # of the logarithm of a call's response time


def median_response_min(metres):
    return 1.5 + metres / 1000


def _towns(random, count, towns, widest_km):
    """Round towns whose sizes fall off by rank. The same towns for every count."""
    fixed = np.random.default_rng(towns)
    middles, widths = fixed.normal(20, 7, (towns, 2)), fixed.uniform(0.3, widest_km, towns)
    shares = 1 / np.arange(1, towns + 1)
    town = random.choice(towns, count, p=shares / shares.sum())
    return random.normal(middles[town], widths[town, None]) % SQUARE_KM


def _city(random, count):
    return _towns(random, count, 60, 4)


def _corridor(random, count):
    along = random.beta(0.8, 0.8, count) * 300
    return np.column_stack([along, 8 + 7 * np.sin(along / 25) + random.uniform(-0.3, 0.3, count)])


def _duplicates(random, count):
    """One position for every hundred accidents. None is so busy as to pass for a default one."""
    positions = _city(random, max(20, count // 100))
    shares = 1 / (np.arange(len(positions)) + 20)
    return random.choice(positions, count, p=shares / shares.sum())


def _uniform(random, count):
    return random.uniform(0, SQUARE_KM, (count, 2))


def _islands(random, count):
    return _towns(random, count, 7, 2.5)


@dataclass(frozen=True)
class Shape:
    draw: Callable
    middle: tuple[float, float]
    size_km: tuple[float, float] = tuple(SQUARE_KM)
    radius_km: float = 6

    def lonlat(self, km):
        east, north = (km - np.divide(self.size_km, 2)).T / KM_PER_DEGREE
        lon = self.middle[0] + east / np.cos(np.radians(self.middle[1]))
        return np.column_stack([(lon + 180) % 360 - 180, self.middle[1] + north]).round(6)

    def points(self, count, seed=0):
        return self.lonlat(self.draw(np.random.default_rng([seed, count]), count))

    def spread_sites(self, count):
        """Each as far as can be from those before it, so that together they reach everywhere."""
        draw = _city if self.draw is _duplicates else self.draw
        km = draw(np.random.default_rng(1), 50_000)
        chosen, away = [], np.full(len(km), np.inf)
        for _ in range(count):
            chosen.append(km[away.argmax()])
            away = np.minimum(away, np.hypot(*(km - chosen[-1]).T))
        return self.lonlat(np.array(chosen))

    def street_corners(self, block_km=0.5):
        """A slightly uneven grid over the whole shape: rows by columns by lon and lat."""
        axes = (np.arange(-block_km, side + 2 * block_km, block_km) for side in self.size_km)
        km = np.stack(np.meshgrid(*axes), axis=-1)
        km += np.random.default_rng(2).uniform(-0.1, 0.1, km.shape)
        return self.lonlat(km.reshape(-1, 2)).reshape(km.shape)


SHAPES = {
    "city": Shape(_city, (77.6, 13.0)),
    "corridor": Shape(_corridor, (-101.0, 41.0), (300, 16), 12),
    "duplicates": Shape(_duplicates, (-58.5, -34.6)),
    "uniform": Shape(_uniform, (25.0, 61.0)),
    "180th": Shape(_islands, (180.0, -16.8), radius_km=4),
}
