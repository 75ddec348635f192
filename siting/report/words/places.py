"""Where a site is, for readers who have no street map beneath it."""

import re

import numpy as np

from siting.model.arrays import Floats
from siting.model.places import Sites
from siting.model.quantities import EARTH_RADIUS_M, LENGTHS_M
from siting.model.result import Result
from siting.report.words.formats import format_position

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def with_own_names(sites: Sites) -> Sites:
    """Those that are called something other than their number."""
    numbered = re.compile(r"((Existing unit|Unit) \S+)?")
    return sites.take(np.array([not numbered.fullmatch(name) for name in sites.names], bool))


def landmarks(result: Result) -> Sites:
    return with_own_names(result.study.existing)


def whereabouts(lonlat: Floats, known: Sites, unit: str) -> str:
    """Such as "3 km north of Bury", from the nearest of `known`. It is a rough guide."""
    if not len(known):
        return ""
    east, north = np.radians((lonlat - known.lonlat + 180) % 360 - 180).T
    east *= np.cos(np.radians(lonlat[1]))
    row = int(np.hypot(east, north).argmin())
    symbol = "mi" if unit == "mi" else "km"
    length = round(np.hypot(east[row], north[row]) * EARTH_RADIUS_M / LENGTHS_M[symbol])
    way = COMPASS[round(np.degrees(np.arctan2(east[row], north[row])) / 45) % 8]
    return f"{f'{length:,} {symbol} {way} of' if length else 'near'} {known.names[row]}"


def located(sites: Sites, known: Sites, unit: str) -> list[str]:
    """Each site's name, with its whereabouts if it has no name of its own."""
    own = set(with_own_names(sites).names)
    return [
        name if name in own else f"{name} ({whereabouts(at, known, unit) or format_position(at)})"
        for name, at in zip(sites.names, sites.lonlat, strict=True)
    ]
