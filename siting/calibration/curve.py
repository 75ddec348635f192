"""The median time and the spread around it, by travel. Calls come in order of travel."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist
from typing import Any

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.calibration import SHARES

CURVED_CALLS = 300  # with fewer, the median is a straight line and the spread is one number
MOST_BANDS = 12  # of equal size, before those at the ends are split
END_BAND_CALLS = 150  # the curve bends most at its start, and calls thin out at its end
FAR = 10  # the last knot lies this many times as far out as the last band
# An estimate of a band's own counts for half when it rests on this many calls: for its spread,
# and for a quantile, in calls beyond it. The rest comes from all bands together.
SPREAD_CALLS, QUANTILE_CALLS = 100, 50
SHAPE_CALLS = 5  # the same for a quantile of all bands, against the lognormal's
LEAST_START = 0.2  # of the first band's median: no line may run down to a time of nothing
LEAST_SPREAD = 1e-4
# In minutes per unit of travel: 150 km/h in a straight line, and twice the speed limit.
LEAST_SLOPE = {"m": 60 / 150_000, "min": 0.5}
TAIL_SHARE = 2e-4  # the quantiles at 0 and 1 are taken this far in, since they have no bound
_LEVELS = SHARES.clip(TAIL_SHARE, 1 - TAIL_SHARE)
NORMAL_SCORES = np.array([*map(NormalDist().inv_cdf, _LEVELS)])
_LOW, _MIDDLE, _HIGH = SHARES.searchsorted([0.15, 0.5, 0.85])


@dataclass(frozen=True, eq=False)
class Bands:
    """Runs of calls with similar travel. Each gives the curve a knot."""

    travel: Floats
    starts: Ints
    least_slope: float  # minutes per unit of travel at a speed that no service keeps up

    @classmethod
    def of(cls, travel: Floats, unit: str) -> "Bands":
        calls = len(travel)
        count = int(np.clip((calls / 25) ** 0.4, 3, MOST_BANDS))
        ends = calls / count / 2.0 ** np.arange(1, 6)
        ends = ends[ends >= END_BAND_CALLS]
        cuts = np.concatenate([np.arange(1, count) * calls / count, ends[:2], calls - ends])
        at = travel[cuts.astype(int)]  # calls of equal travel stay together
        starts = travel.searchsorted(at)
        starts = np.where(starts > 0, starts, travel.searchsorted(at, "right"))
        return cls(travel, np.unique([0, *starts, calls]), LEAST_SLOPE[unit])

    @property
    def counts(self) -> Ints:
        return np.diff(self.starts)

    @property
    def middles(self) -> Floats:
        return self.travel[self.starts[:-1] + self.counts // 2]

    @property
    def knots(self) -> Floats:
        return np.concatenate([[0], self.middles, [FAR * self.middles[-1]]])

    def medians(self, minutes: Floats) -> Floats:
        """At each knot. Under a rising curve, a band's median time is at its median travel."""
        travel, counts = self.middles, self.counts
        median = np.array([np.median(minutes[a:b]) for a, b in pairwise(self.starts)])

        def slope(bands: slice) -> float:
            if len(travel) == 1:
                return self.least_slope
            weight = np.sqrt(counts[bands]) / median[bands]
            return float(np.polyfit(travel[bands], median[bands], 1, w=weight)[0])

        if len(minutes) < CURVED_CALLS:
            line = max(slope(slice(None)), self.least_slope) * travel
            level = np.average(median - line, weights=counts / median**2)
            median = np.maximum(line + level, median.min() * LEAST_START)
        median = isotonic(median[:, None], counts)[:, 0]
        outer = slice(max(min(len(travel) // 2, len(travel) - 3), 0), None)
        first = max(median[0] - slope(slice(3)) * travel[0], median[0] * LEAST_START)
        last = median[-1] + max(slope(outer), self.least_slope) * (FAR - 1) * travel[-1]
        return np.concatenate([[min(first, median[0])], median, [last]])

    def errors(self, minutes: Floats) -> Floats:
        """The logarithm of each call's time over the median at its travel."""
        return np.log(minutes / np.interp(self.travel, self.knots, self.medians(minutes)))

    def quantiles(self, minutes: Floats) -> Floats:
        """A row for each knot, and a column for each of `SHARES`."""
        median, counts = self.medians(minutes), self.counts[:, None]
        error = np.log(minutes / np.interp(self.travel, self.knots, median))
        own = np.array([_quantiles(error[a:b]) for a, b in pairwise(self.starts)])
        spread = _spread(own)
        trust = (len(minutes) >= CURVED_CALLS) * counts
        spread = _blend(spread, np.average(spread, weights=counts), trust, SPREAD_CALLS)

        beyond = _LEVELS * (1 - _LEVELS)
        shape = _quantiles(error / spread[:, 0].repeat(self.counts))
        shape = _blend(shape, NORMAL_SCORES * _spread(shape), len(error) * beyond, SHAPE_CALLS)
        errors = _blend(own, spread * shape, trust * beyond, QUANTILE_CALLS)
        errors *= 1 + len(counts) / len(error)  # calls lie closer to a curve that they shaped
        table = np.sort(np.exp(errors) * median[1:-1, None])
        table = isotonic(table, self.counts)
        ends = table[[0, -1]] * (median[[0, -1]] / median[[1, -2]])[:, None]
        return np.vstack([ends[0], table, ends[1]])


def median_curve(travel: Floats, minutes: Floats, unit: str) -> tuple[Floats, Floats]:
    """The knots and the median at each, with no effects."""
    order = travel.argsort()
    bands = Bands.of(travel[order], unit)
    return bands.knots, bands.medians(minutes[order])


def isotonic(values: Floats, weight: Ints) -> Floats:
    """The least-squares fit to each column that never falls, by the max-min formula."""
    sums = np.cumsum([np.zeros(values.shape[1]), *(values * weight[:, None])], axis=0)
    totals = np.cumsum([0, *weight])[:, None]
    fit = np.full(values.shape, -np.inf)
    for first in range(len(values)):
        means = (sums[first + 1 :] - sums[first]) / (totals[first + 1 :] - totals[first])
        fit[first:] = np.maximum(fit[first:], np.minimum.accumulate(means[::-1])[::-1])
    return fit


def _quantiles(values: Floats) -> Floats:
    """At each share, less the median."""
    places = np.arange(len(values))
    found = np.interp(_LEVELS * len(values) - 0.5, places, np.sort(values))
    return found - found[_MIDDLE]


def _spread(quantiles: Floats) -> Floats:
    width = quantiles[..., [_HIGH]] - quantiles[..., [_LOW]]
    return np.maximum(width / (NORMAL_SCORES[_HIGH] - NORMAL_SCORES[_LOW]), LEAST_SPREAD)


def _blend(own: Floats, shared: Any, calls: Floats | Ints, half_calls: float) -> Floats:
    return shared + (own - shared) * calls / (calls + half_calls)
