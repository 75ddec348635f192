"""The shape of a set of points, judged from a sample of its distinct places."""

from functools import cached_property

import numpy as np

from siting.inputs.positions import earth
from siting.model.arrays import Floats, Ints
from siting.model.quantities import EARTH_RADIUS_M
from siting.model.sphere import unit_vectors

SAMPLE = 10_000
LEAST_PLACES = 6  # fewer have no shape to speak of
LEAST_REACH_M = 3_000
_COMPARED = 2_000  # places that the distance to the cloud is measured to


def distinct_places(lonlat: Floats) -> tuple[Floats, Ints]:
    """Each place, and how many rows it has."""
    places, counts = np.unique(lonlat[:, 0] + 1j * lonlat[:, 1], return_counts=True)
    return np.column_stack([places.real, places.imag]), counts


def set_aside(places: int) -> int:
    """How many of the most extreme places say nothing about the rest: 1%, or a few."""
    return max(1, min(3, places // 10), places // 100)


class Cloud:
    def __init__(self, lonlat: Floats) -> None:
        self.places, self.counts = distinct_places(earth.sample(lonlat, SAMPLE))

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def centre(self) -> Floats:
        return earth.middle(self.places)

    @cached_property
    def _from_centre_m(self) -> Floats:
        return np.sort(earth.metres_from(self.centre, self.places))

    @property
    def median_radius_m(self) -> float:
        return self._from_centre_m[(len(self) - 1) // 2]

    @property
    def spread_m(self) -> float:
        """From the centre to the farthest place that is not set aside."""
        return self._from_centre_m[-1 - set_aside(len(self))]

    @cached_property
    def reach_m(self) -> float:
        """How near to one of the places a point must be to lie among them."""
        compared = earth.sample(self.places, _COMPARED)
        gaps_m = np.partition(earth.metres_between(earth.sample(compared, 100), compared), 1)[:, 1]
        return max(LEAST_REACH_M, 3 * float(np.quantile(gaps_m, 0.9)))

    def gaps_m(self, lonlat: Floats) -> Floats:
        """From each point to the nearest place."""
        return earth.nearest(unit_vectors(earth.sample(self.places, _COMPARED)), lonlat)[1]

    def beyond(self, metres: float, lonlat: Floats) -> Ints:
        """The rows that are farther than this from the centre."""
        half = np.degrees(metres / EARTH_RADIUS_M) / 2  # only points outside this box can be
        (west, south), (east, north), (lon, lat) = self.centre - half, self.centre + half, lonlat.T
        rows = np.flatnonzero((lon < west) | (lon > east) | (lat < south) | (lat > north))
        return rows[earth.metres_from(self.centre, lonlat[rows]) > metres]
