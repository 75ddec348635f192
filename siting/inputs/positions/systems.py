"""Coordinate systems: which one a file is in, and the way from it to WGS84."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from siting.model.arrays import Floats
from siting.model.errors import InputError
from siting.model.nouns import capitalised

MARGIN_DEGREES = 5  # agencies use a zone well past its edge
_WGS84 = ("EPSG:4326", "OGC:CRS84")


@dataclass(frozen=True, eq=False)
class System:
    crs: Any = None  # a pyproj.CRS; None for WGS84
    given: bool = False  # by --crs
    far_from_axes: bool = False  # so that a lone 0 stands for unknown

    @property
    def projected(self) -> bool:
        return self.crs is not None and self.crs.is_projected

    @property
    def name(self) -> str | None:
        return self.crs.to_string() if self.projected else None

    def to_degrees(self, xy: Floats) -> Floats:
        if self.crs is None or self.crs.equals("EPSG:4326", ignore_axis_order=True):
            return xy
        from pyproj import Transformer
        from pyproj.exceptions import ProjError

        try:
            transformer = Transformer.from_crs(self.crs, 4326, always_xy=True)
        except ProjError:
            raise InputError(f"{self.crs.name} cannot be turned into degrees on Earth.") from None
        return np.column_stack(transformer.transform(xy[:, 0], xy[:, 1]))

    def notices(self, lonlat: Floats, file: str) -> Iterator[str]:
        """A warning if the points fall where the system is not used."""
        if not ((self.projected or self.given) and self.crs.area_of_use and len(lonlat)):
            return
        west, south, east, north = self.crs.area_of_use.bounds
        lon, lat = lonlat.T
        width = (east - west) % 360 or 360
        inside = (lon - west + MARGIN_DEGREES) % 360 <= width + 2 * MARGIN_DEGREES
        inside &= (south - MARGIN_DEGREES <= lat) & (lat <= north + MARGIN_DEGREES)
        if inside.mean() < 0.5:
            yield (
                f"The points of {file} fall outside the area that {self.crs.name} is meant for. "
                "Check the system, and that east and north are not swapped."
            )


def look_like_degrees(xy: Floats) -> bool:
    return bool(2 * ((abs(xy[:, 0]) <= 360) & (abs(xy[:, 1]) <= 180)).sum() >= len(xy))


def system_of(
    sample: Floats, stated: Any, option: str | None, what: str, wgs84: bool, unscaling: str = ""
) -> System:
    """The system of coordinates like `sample`. What a file states comes before `--crs`.

    With `wgs84`, degrees are WGS84's unless the file states otherwise. `unscaling` is advice on
    degrees that have no decimal point.
    """
    degrees = look_like_degrees(sample)
    own = _stated(stated, what)
    if own is not None and own.is_projected:
        if degrees and len(sample) > 1 and np.ptp(sample, axis=0).max() < abs(sample).max() / 2:
            raise InputError(
                f"{capitalised(what)} look like degrees, yet the file says that they are in "
                f"{own.name}. Correct the file's coordinate system."
            )
        return System(own)
    if degrees:
        if own is None and option and not wgs84 and str(stated) not in _WGS84:
            given = parse_crs(option)
            if given.is_geographic and not given.equals("EPSG:4326", ignore_axis_order=True):
                return System(given, True)
        return System(own)
    x, y = (f"{value:.10g}" for value in sample[len(sample) // 2])
    if option is None or not (given := parse_crs(option)).is_projected:
        raise InputError(
            f"{capitalised(what)} are not degrees (for example {x}, {y}), and no projected system "
            "is stated. Name it with --crs, such as --crs EPSG:27700 for the British National "
            f"Grid; the publisher's notes will say which.{unscaling}"
        )
    if abs(np.median(sample, axis=0)).max() < 1000:
        raise InputError(
            f"{capitalised(what)} are too small for {given.name} (for example {x}, {y}). Save them "
            "in the system's own unit, without thousands separators."
        )
    return System(given, True, bool(np.quantile(abs(sample), 0.25, axis=0).min() > 10_000))


def parse_crs(option: str) -> Any:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        return CRS.from_user_input(option.strip())
    except CRSError:
        raise InputError(f"--crs has no system {option!r}. Give a code like EPSG:27700.") from None


def _stated(stated: Any, what: str) -> Any:
    if isinstance(stated, dict) and isinstance(code := stated.get("id"), dict):
        stated = f"{code.get('authority')}:{code.get('code')}"
    if stated is None or str(stated) in _WGS84:
        return None
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        crs = CRS.from_user_input(stated)
    except CRSError:
        raise InputError(f"{capitalised(what)} are in an unknown system: {stated!s:.80}") from None
    unknown = crs.name.startswith("Undefined") or not (crs.is_projected or crs.is_geographic)
    return None if unknown else crs
