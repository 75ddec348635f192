"""How well a set of sites serves the accidents."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from siting.model.arrays import Bools, Floats, Ints, totals_by
from siting.model.response_times import ResponseTimes


@dataclass(frozen=True, eq=False)
class Service:
    """For each accident, the site that serves it and the travel; -1 and infinity for none."""

    site: Ints
    travel: Floats
    # How far each accident counts as covered, where travel alone does not tell: 0 or 1 with
    # backup, and the chance that enough units are free when they can be busy.
    credit: Floats | None = None
    times: ResponseTimes | None = None  # under a calibration; `travel` is then their medians
    runs: SimulatedRuns | None = None  # with `--job`; of all the accidents, whichever are taken

    def take(self, rows: Any) -> Service:
        credit = None if self.credit is None else self.credit[rows]
        times = self.times and self.times.take(rows)
        return Service(self.site[rows], self.travel[rows], credit, times, self.runs)

    @property
    def mean_travel(self) -> Floats:
        """What each accident adds to a mean."""
        return self.times.mean if self.times else self.travel

    @property
    def random_calls(self) -> bool:
        """Whether each accident's figures are means over the random calls that fell there."""
        return self.runs is not None and not self.runs.replayed

    def cover(self, radius: float) -> Floats:
        """How far each accident counts as covered, from 0 to 1."""
        if self.credit is not None:
            return self.credit
        return self.times.chance(radius) if self.times else (self.travel <= radius).astype(float)

    def reached(self, radius: float | None) -> Bools:
        """Covered or, with no radius, served. Where times vary, more often than not."""
        if radius is None:
            return self.site >= 0
        if self.random_calls:
            return self.cover(radius) >= 0.5
        return self.travel <= radius if self.credit is None else self.credit > 0

    def per_site(self, site_count: int, weight: Floats | None = None) -> Floats:
        """The accidents, or their weight, that each site serves."""
        return totals_by(self.site, site_count, weight).astype(float)


@dataclass(frozen=True)
class Metrics:
    """Travel figures are over reachable accidents, and None if there are none."""

    unit: str  # "m" or "min"
    mean: float | None
    median: float | None
    p90: float | None
    max: float | None
    covered: float | None  # share of all the weight (may be expected); None with no radius
    unreachable: float  # share of all the weight

    def figures(self) -> dict[str, float | None]:
        return {name: value for name, value in vars(self).items() if name != "unit"}


@dataclass(frozen=True)
class SimulatedRuns:
    """What a comparison needs of a simulation, which a figure for each accident cannot give."""

    calls_digest: str  # the same only for the same calls
    calls_per_day: float
    replayed: bool
    metrics: Metrics
    grouped_by: str | None
    groups: dict[str, Metrics]
    # For each independent run, or stretch of a replay. Their means are about those of `metrics`.
    covered: tuple[float, ...]
    mean: tuple[float, ...]
    quantiles: tuple[float, ...]  # of the response, at even shares from 0 to 1
    accident_mean: float | None  # of each accident's mean, by which a changed file is noticed
