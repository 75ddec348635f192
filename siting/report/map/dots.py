"""What a map draws for the accidents: a dot for each position, or cells of a grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from siting.model.arrays import Bools, Floats, Ints, totals_by
from siting.model.places import Accidents
from siting.model.sphere import DEGREE_M
from siting.report.map.packing import MOST_DECIMALS, pack
from siting.report.words.terms import FEWEST_IN_PUBLIC

MOST_POSITIONS = 200_000
MOST_CELLS = 80_000
GRID_SIDE = 1024
SMALLEST_CELL_M = 500.0  # in public; without, an eighth of it
SHARE_DRAWN_IN_PUBLIC = 0.9


@dataclass(frozen=True, eq=False)
class Dots:
    """Up to `MOST_POSITIONS` accidents, and not in public, dot i is accident i."""

    lonlat: Floats
    of_accident: Ints  # each accident's dot; -1 if it is not drawn
    cell_m: float = 0.0  # 0 when the dots are the accidents' own positions
    cell_deg: tuple[float, float] | None = None

    def __len__(self) -> int:
        return len(self.lonlat)

    def total(self, per_accident: Any = None) -> Any:
        """The sum over each dot's accidents; by default, their number."""
        return totals_by(self.of_accident, len(self), per_accident)

    def surround(self, lonlat: Floats) -> Bools:
        """Which positions lie in the box around the dots."""
        low, high = self.lonlat.min(axis=0, initial=999), self.lonlat.max(axis=0, initial=-999)
        return ((low <= lonlat) & (lonlat <= high)).all(axis=-1)

    def pick(self, per_accident: Any) -> Any:
        """For each dot, the value of one of its accidents."""
        picked = np.zeros(len(self) + 1, per_accident.dtype)
        picked[self.of_accident] = per_accident
        return picked[:-1]


def public_cells(accidents: Accidents) -> Dots:
    return _cells(accidents.lonlat, middle_lon(accidents), public=True)


def dots_of(accidents: Accidents) -> Dots:
    """The dots of a page that is not public."""
    lonlat = accidents.lonlat
    if len(lonlat) <= MOST_POSITIONS:
        return Dots(lonlat, np.arange(len(lonlat)))
    # One number for each position is quick to sort, and can only count too few of them.
    if np.count_nonzero(np.diff(np.sort(np.pi * lonlat[:, 0] + lonlat[:, 1]))) < MOST_POSITIONS:
        positions = np.ascontiguousarray(lonlat, float).view(complex).ravel()
        distinct, of_accident = np.unique(positions, return_inverse=True)
        return Dots(distinct.view(float).reshape(-1, 2), of_accident)
    return _cells(lonlat, middle_lon(accidents), public=False)


def dots_data(dots: Dots, weight: Floats) -> dict[str, Any]:
    """For `Siting.MapView`. Positions are kept to a millimetre, so that the page can measure."""
    lon, lat = dots.lonlat.round(5 if dots.cell_m else MOST_DECIMALS).T
    return {
        "lon": pack(lon),
        "lat": pack(lat),
        "count": pack(dots.total()),
        "weight": pack(
            dots.total(weight).astype(np.float32) if dots.cell_m else dots.total(weight)
        ),
        "cellM": dots.cell_m,
        "cellDeg": dots.cell_deg,
    }


def middle_lon(accidents: Accidents) -> int:
    """A whole longitude amid the accidents, on the right side of the 180th meridian."""
    lon = np.radians(accidents.lonlat[:: len(accidents) // 1000 + 1, 0])
    return round(np.degrees(np.arctan2(np.sin(lon).sum(), np.cos(lon).sum())))


def unwrap(lon: Any, middle: float) -> Any:
    """The same longitudes, within half a turn of `middle`."""
    return lon + 360 * np.rint((middle - lon) / 360)


def _cells(lonlat: Floats, middle: int, public: bool) -> Dots:
    """Square cells, doubled in size until there are few enough, and in public full enough.

    The grid starts from 0, 0 in round steps, so its lines say nothing of any accident.
    """
    lon, lat = unwrap(lonlat[:, 0], middle), lonlat[:, 1]
    stretch = 1 / np.cos(np.radians(min(abs(round(lat.mean())), 85)))
    cell_m = SMALLEST_CELL_M if public else SMALLEST_CELL_M / 8
    extent_m = max(np.ptp(lon) / stretch, np.ptp(lat)) * DEGREE_M
    while cell_m * GRID_SIDE < extent_m:
        cell_m *= 2
    step = np.array([stretch, 1]) * cell_m / DEGREE_M
    column, row = (
        np.floor(x / size).astype(np.int32) for x, size in ((lon, step[0]), (lat, step[1]))
    )
    corner, side = np.array([column.min(), row.min()]), GRID_SIDE + 2
    fine = (column - corner[0]) * side + (row - corner[1])
    counts = np.bincount(fine)
    occupied = np.flatnonzero(counts)
    places = np.column_stack(np.divmod(occupied, side)) + corner
    for factor in 2 ** np.arange(11):
        cells, of_occupied = np.unique((places // factor) @ [1, 1j], return_inverse=True)
        held = np.bincount(of_occupied, counts[occupied])
        drawn = held >= (FEWEST_IN_PUBLIC if public else 1)
        enough = held[drawn].sum() >= SHARE_DRAWN_IN_PUBLIC * len(lonlat)
        if (enough and drawn.sum() <= MOST_CELLS) or len(cells) <= 4:
            break
    of_fine = np.full(len(counts), -1, np.int32)
    of_fine[occupied] = np.where(drawn, drawn.cumsum() - 1, -1)[of_occupied]
    width, height = step * factor
    centres = (cells[drawn].view(float).reshape(-1, 2) + 0.5) * (width, height)
    centres[:, 1] = centres[:, 1].clip(-90, 90)
    return Dots(centres, of_fine[fine], float(cell_m * factor), (float(width), float(height)))
