"""Where on Earth points lie, from a list of towns (GeoNames, CC BY 4.0)."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from siting.model.arrays import Bools, Floats, Ints
from siting.model.places import SITE_DECIMALS, Sites
from siting.model.quantities import EARTH_RADIUS_M
from siting.model.sphere import compass, lonlat_of, unit_vectors

TOWNS_FILE = Path(__file__).with_name("towns.csv")
SIZEABLE_THOUSANDS = 15
IN_TOWN_M = 10_000
AMONG_TOWNS_M = 25_000
REMOTE_M = 150_000
NEARBY_DEGREES = 0.5
NATIONAL_M = 300_000  # from corner to corner; on a smaller map readers know the towns


@dataclass(frozen=True, eq=False)
class _Towns:
    """The largest come first."""

    table: pa.Table
    lonlat: Floats
    vectors: Floats
    thousands: Ints  # of people

    def cell(self, column: str, town: int) -> str:
        return self.table[column][int(town)].as_py()

    def nearest(self, lonlat: Floats, least_thousands: int = 0) -> tuple[Ints, Floats]:
        """Each point's nearest town and the metres to it, exact up to `REMOTE_M`."""
        points, margin = unit_vectors(lonlat), REMOTE_M / EARTH_RADIUS_M
        around = self.thousands >= least_thousands
        for axis, own in zip(self.vectors.T, points.T, strict=True):
            around &= (axis >= own.min() - margin) & (axis <= own.max() + margin)
        around[0] = True  # so that there is one
        towns = np.flatnonzero(around)
        closest, metres = nearest(self.vectors[towns], lonlat)
        return towns[closest], metres


@cache
def _towns() -> _Towns:
    table = pyarrow.csv.read_csv(pa.BufferReader(TOWNS_FILE.read_bytes()))
    lonlat = np.column_stack([table["lon"].to_numpy(), table["lat"].to_numpy()])
    vectors = np.asfortranarray(unit_vectors(lonlat))
    return _Towns(table, lonlat, vectors, table["thousands"].to_numpy())


def metres_from(point: Floats, lonlat: Floats) -> Floats:
    return _metres(np.einsum("...j,j", unit_vectors(lonlat), unit_vectors(point)))


def metres_between(some: Floats, others: Floats) -> Floats:
    """A row for each of `some`."""
    return _metres(np.einsum("ik,jk->ij", unit_vectors(some), unit_vectors(others)))


def _metres(cosine: Floats) -> Floats:
    return np.arccos(cosine.clip(-1, 1)) * EARTH_RADIUS_M


def nearest(vectors: Floats, lonlat: Floats) -> tuple[Ints, Floats]:
    """For each point, the nearest of a few thousand `vectors` and the metres to it."""
    closest, cosine = np.empty(len(lonlat), int), np.empty(len(lonlat))
    columns = np.ascontiguousarray(vectors.T)
    for start in range(0, len(lonlat), 256):
        block = slice(start, start + 256)
        # Not a matrix product, which would wake the threads of BLAS for a millisecond's work.
        cosines = np.einsum("ik,kj->ij", unit_vectors(lonlat[block]), columns)
        closest[block], cosine[block] = cosines.argmax(axis=1), cosines.max(axis=1)
    return closest, _metres(cosine)


def town_gaps_m(lonlat: Floats, least_thousands: int = 0) -> Floats:
    """From each point to the nearest listed town, exact up to `REMOTE_M`."""
    return _towns().nearest(lonlat, least_thousands)[1] if len(lonlat) else np.empty(0)


def typical_town_gap_m(lonlat: Floats) -> float:
    return float(np.median(town_gaps_m(sample(lonlat, 25), SIZEABLE_THOUSANDS)))


def sample(lonlat: Floats, count: int, where: Bools | None = None) -> Floats:
    """At most `count` rows, evenly spaced."""
    if where is None or where.all():
        return lonlat[:: max(1, -(-len(lonlat) // count))]
    return lonlat[np.flatnonzero(where)[:: max(1, -(-int(where.sum()) // count))]]


def middle(lonlat: Floats) -> Floats:
    """A median position, right across the 180th meridian too."""
    return lonlat_of(np.median(unit_vectors(lonlat), axis=0))


def towns_near(bbox: tuple[float, float, float, float]) -> Sites:
    """The listed towns in or just outside a `bounding_box`, the largest first."""
    towns, near = _towns(), _in_or_near(bbox)
    named = tuple(towns.table["name"].filter(near).to_pylist())
    return replace(Sites.at(towns.lonlat[near]), names=named)


def regions_near(bbox: tuple[float, float, float, float]) -> dict[tuple[float, ...], str]:
    """The state or region of each of those towns, by position, where the box is a national one."""
    if metres_from(np.array(bbox[:2]), np.array(bbox[2:])) < NATIONAL_M:
        return {}
    towns, near = _towns(), _in_or_near(bbox)
    places = map(tuple, towns.lonlat[near].round(SITE_DECIMALS).tolist())
    return dict(zip(places, towns.table["region"].filter(near).to_pylist(), strict=True))


def _in_or_near(bbox: tuple[float, float, float, float]) -> Bools:
    west, south, east, north = bbox
    (lon, lat), width = _towns().lonlat.T, east - west + 360 * (west > east)
    near = (lon - west + NEARBY_DEGREES) % 360 <= width + 2 * NEARBY_DEGREES
    return near & (lat >= south - NEARBY_DEGREES) & (lat <= north + NEARBY_DEGREES)


def in_words(lonlat: Floats) -> str:
    """Such as "around Manchester, United Kingdom" or "across Brazil"."""
    towns, points = _towns(), sample(lonlat, 50)
    centre = middle(points)
    spread_m = np.quantile(metres_from(centre, points), 0.9)
    closest, gaps_m = towns.nearest(points)
    if spread_m > REMOTE_M and np.median(gaps_m) < REMOTE_M:
        listed = [towns.cell("country", town) for town in closest]
        countries = sorted(set(listed), key=lambda name: (-listed.count(name), name))
        main = [name for name in countries if listed.count(name) >= len(listed) / 8] or countries
        others = " and other countries" * (len(main) > 3)
        return f"across {' and '.join(map(_with_article, main[:3]))}{others}"
    metres = _metres(np.einsum("ij,j->i", towns.vectors, unit_vectors(centre)))
    near = metres <= max(spread_m, min(metres.min() + 5_000, AMONG_TOWNS_M))
    town = int(near.argmax() if near.any() else metres.argmin())
    name = f"{towns.cell('name', town)}, {towns.cell('country', town)}"
    if near.any():
        return f"around {name}"
    kilometres = round(metres[town] / 10_000) * 10
    return f"about {kilometres:,} km {compass(towns.lonlat[town], centre)} of {name}"


def _with_article(country: str) -> str:
    plural = country.startswith("United") or country.endswith(("Republic", "Islands", "ppines"))
    return f"the {country}" if plural else country.replace("The ", "the ")


def looks_swapped(lonlat: Floats) -> bool:
    """Whether the points lie far from any town, and would lie among towns if exchanged."""
    points = sample(lonlat, 25)
    if abs(points[:, 0]).max() > 90:
        return False
    return (
        typical_town_gap_m(points) > REMOTE_M
        and typical_town_gap_m(points[:, ::-1]) < AMONG_TOWNS_M
    )
