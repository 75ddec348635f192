"""Points that cannot belong with the rest."""

from dataclasses import dataclass

import numpy as np

from siting.inputs import earth
from siting.model.arrays import Bools, Floats, Ints
from siting.model.quantities import EARTH_RADIUS_M
from siting.model.sphere import unit_vectors

SPREADS = 8  # a point is far beyond this many times the spread ...
LEAST_FAR_M = 300_000  # ... and never nearer than this
LEAST_PLACES = 6  # fewer have no spread to speak of
COMPANY, COMPANY_M = 3, 100_000  # so many places this close together are a region of their own


@dataclass(frozen=True, eq=False)
class Outliers:
    lone: Ints
    swapped: Ints  # far away, and among the rest with latitude and longitude exchanged
    distant: Ints  # far away in company, and kept
    centre: Floats


def find_outliers(lonlat: Floats) -> Outliers:
    none = np.empty(0, int)
    if np.radians(sum(map(np.ptp, lonlat.T))) * EARTH_RADIUS_M < LEAST_FAR_M:
        return Outliers(none, none, none, lonlat[0])
    places = _places(earth.sample(lonlat, 10_000))
    centre = earth.middle(places)
    if len(places) < LEAST_PLACES:
        return Outliers(none, none, none, centre)
    metres = np.sort(earth.metres_from(centre, places))
    set_aside = max(1, min(3, len(places) // 10), len(places) // 100)
    far_m = max(LEAST_FAR_M, SPREADS * metres[-1 - set_aside])
    # Whole batches get swapped, so those are judged against the nearer half alone.
    core_m = max(LEAST_FAR_M, SPREADS * metres[(len(metres) - 1) // 2])

    # Only points outside this box can be farther than `core_m`, so only they are measured.
    half = np.degrees(core_m / EARTH_RADIUS_M) / 2
    (west, south), (east, north), (lon, lat) = centre - half, centre + half, lonlat.T
    rows = np.flatnonzero((lon < west) | (lon > east) | (lat < south) | (lat > north))
    away_m = earth.metres_from(centre, lonlat[rows])
    mirrored_m = earth.metres_from(centre, lonlat[rows, ::-1])
    swapped = (away_m > core_m) & (mirrored_m < core_m / 2) & (away_m > SPREADS * mirrored_m)
    swapped &= abs(lonlat[rows, 0]) <= 90
    far = rows[(away_m > far_m) & ~swapped]
    in_company = _in_company(lonlat[far])
    return Outliers(far[~in_company], rows[swapped], far[in_company], centre)


def _places(lonlat: Floats) -> Floats:
    distinct = np.unique(lonlat[:, 0] + 1j * lonlat[:, 1])
    return np.column_stack([distinct.real, distinct.imag])


def _in_company(lonlat: Floats) -> Bools:
    whole = (lonlat != 0).all(axis=1)  # rows that lost one coordinate gather on an axis
    places = _places(lonlat[whole])
    if len(places) < COMPANY:
        return np.zeros(len(lonlat), bool)
    from scipy.spatial import KDTree

    chords, _ = KDTree(unit_vectors(places)).query(unit_vectors(lonlat), [COMPANY])
    return whole & (chords[:, 0] * EARTH_RADIUS_M <= COMPANY_M)
