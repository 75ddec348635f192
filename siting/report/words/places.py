"""Where a site is, for readers who have no street map beneath it."""

import re
from collections.abc import Callable

import numpy as np

from siting.model.arrays import Floats
from siting.model.places import Sites
from siting.model.quantities import EARTH_RADIUS_M, LENGTHS_M
from siting.model.result import Result
from siting.model.sphere import compass, unit_vectors
from siting.report.words.formats import format_position


def with_own_names(sites: Sites) -> Sites:
    """Those that are called something other than their number."""
    numbered = re.compile(r"((Existing unit|Unit) \S+)?")
    return sites.take(np.array([not numbered.fullmatch(name) for name in sites.names], bool))


def landmarks(result: Result) -> Sites:
    return with_own_names(result.study.existing) + result.study.towns


def locator(known: Sites, unit: str) -> Callable[[Floats], str]:
    """From a position to words such as "3 km north of Bury", by the nearest of `known`, if any."""
    vectors, symbol = unit_vectors(known.lonlat), "mi" if unit == "mi" else "km"

    def whereabouts(lonlat: Floats) -> str:
        if not known:
            return ""
        row = int((cosines := vectors @ unit_vectors(lonlat)).argmax())
        length = round(np.arccos(cosines[row].clip(-1, 1)) * EARTH_RADIUS_M / LENGTHS_M[symbol])
        way = f"{length:,} {symbol} {compass(known.lonlat[row], lonlat)} of" if length else "near"
        return f"{way} {known.names[row]}"

    return whereabouts


def located(sites: Sites, known: Sites, unit: str) -> list[str]:
    """Each site's name, with its whereabouts if it has no name of its own."""
    own, whereabouts = set(with_own_names(sites).names), locator(known, unit)
    return [
        name if name in own else f"{name} ({whereabouts(at) or format_position(at)})"
        for name, at in zip(sites.names, sites.lonlat, strict=True)
    ]
