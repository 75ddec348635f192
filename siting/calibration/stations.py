"""Stations whose calls are explained far better from somewhere else."""

from dataclasses import dataclass

import numpy as np

from siting.calibration.calls import CallLog
from siting.calibration.curve import median_curve
from siting.calibration.effects import robust_spread
from siting.model.arrays import Floats, Ints, grouped
from siting.model.sphere import metres_per_degree, offsets_m

LEAST_CALLS, MOST_CALLS = 30, 400  # of a station
GRID_POINTS, ZOOMS = 7, 4  # the search tries a square of places, then a finer one round the best
LEAST_SHIFT_M = 500
# One-way streets and rivers bend times too, so a better place must explain this share of the
# errors away, and by a margin, in standard errors, that luck never gives.
LEAST_GAIN, SURE_Z = 0.15, 4.0
LIMIT_SPREADS = 2.5  # larger errors count for no more


@dataclass(frozen=True, eq=False)
class Suspect:
    station: int
    calls: int
    lonlat: Floats  # where its calls suggest that it is, to about 100 m
    shift_m: float


def suspects(calls: CallLog, stations: Floats) -> list[Suspect]:
    """In straight lines, on the calls that each answered, or else on those nearest to it."""
    station = calls.came if (calls.came >= 0).mean() > 0.5 else calls.station
    order, starts = grouped(station, len(stations))
    counts = np.diff(starts)
    members = {
        int(own): order[starts[own] : starts[own + 1] : (counts[own] - 1) // MOST_CALLS + 1]
        for own in np.flatnonzero(counts >= LEAST_CALLS)
    }
    offsets = {own: offsets_m(calls.lonlat[rows], stations[own]) for own, rows in members.items()}
    if not members:
        return []
    curve, spread = _curve(calls.minutes, members, offsets)
    # A misplaced station flattens the curve, so it is drawn again from the better-fitting half.
    misfit = {
        own: np.median(abs(_errors(offsets[own], calls.minutes[rows], np.zeros((1, 2)), curve)))
        for own, rows in members.items()
    }
    usual = np.median(list(misfit.values()))
    trusted = {own: rows for own, rows in members.items() if misfit[own] <= usual}
    curve, spread = _curve(calls.minutes, trusted, offsets)

    found = []
    for own, rows in members.items():
        place = _better_place(offsets[own], calls.minutes[rows], curve, LIMIT_SPREADS * spread)
        if place is not None:
            lon, lat = stations[own] + place / metres_per_degree(stations[own])
            lonlat = np.array([(lon + 180) % 360 - 180, lat]).round(3)
            found.append(Suspect(own, int(counts[own]), lonlat, float(np.hypot(*place))))
    return sorted(found, key=lambda suspect: -suspect.shift_m)


Curve = tuple[Floats, Floats]


def _curve(
    minutes: Floats, members: dict[int, Ints], offsets: dict[int, Floats]
) -> tuple[Curve, float]:
    metres = np.hypot(*np.concatenate([offsets[own] for own in members]).T)
    minutes = minutes[np.concatenate(list(members.values()))]
    curve = median_curve(metres, minutes, "m")
    return curve, robust_spread(np.log(minutes / np.interp(metres, *curve)))


def _better_place(offsets: Floats, minutes: Floats, curve: Curve, limit: float) -> Floats | None:
    def losses(places: Floats) -> Floats:
        """Less each place's own level, since a station may simply be slow to turn out."""
        error = _errors(offsets, minutes, places, curve)
        error -= error.clip(-2 * limit, 2 * limit).mean(axis=1, keepdims=True).clip(-0.3, 0.3)
        return np.minimum(error**2, limit**2)

    place = np.median(offsets, axis=0)
    reach_m = np.quantile(np.hypot(*(offsets - place).T), 0.8)
    steps = np.linspace(-1, 1, GRID_POINTS)
    square = np.column_stack([steps.repeat(GRID_POINTS), np.tile(steps, GRID_POINTS)])
    for zoom in range(ZOOMS):
        places = place + square * reach_m / 3**zoom
        place = places[losses(places).sum(axis=1).argmin()]
        if zoom and np.hypot(*place) + reach_m / 3**zoom / 2 < LEAST_SHIFT_M:
            return None
    stated, best = losses(np.array([(0, 0), place]))
    gain = stated - best
    sure = gain.mean() > SURE_Z * gain.std() / np.sqrt(len(gain))
    large = gain.mean() > LEAST_GAIN * stated.mean() and np.hypot(*place) >= LEAST_SHIFT_M
    return place if sure and large else None


def _errors(offsets: Floats, minutes: Floats, places: Floats, curve: Curve) -> Floats:
    """A row for each place."""
    east, north = (offsets[:, axis] - places[:, [axis]] for axis in (0, 1))
    return np.log(minutes / np.interp(np.sqrt(east**2 + north**2), *curve))
