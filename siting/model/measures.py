"""How well a set of sites serves the accidents."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from siting.model.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Service:
    """For each accident, the site that serves it and the travel; -1 and infinity for none."""

    site: Ints
    travel: Floats
    # How far each accident counts as covered, where travel alone does not tell: 0 or 1 with
    # backup, and the chance that enough units are free when they can be busy.
    credit: Floats | None = None

    def take(self, rows: Any) -> "Service":
        credit = None if self.credit is None else self.credit[rows]
        return Service(self.site[rows], self.travel[rows], credit)

    def cover(self, radius: float) -> Floats:
        """How far each accident counts as covered, from 0 to 1."""
        return (self.travel <= radius).astype(float) if self.credit is None else self.credit

    def per_site(self, site_count: int, weight: Floats | None = None) -> Floats:
        """The accidents, or their weight, that each site serves."""
        return np.bincount(self.site + 1, weight, site_count + 1)[1:].astype(float)


@dataclass(frozen=True)
class Metrics:
    """Travel figures are over reachable accidents, and None if there are none."""

    unit: str  # "m" or "min"
    mean: float | None
    median: float | None
    p90: float | None
    max: float | None
    covered: float | None  # share of all the weight (expected, with --busy); None with no radius
    unreachable: float  # share of all the weight
