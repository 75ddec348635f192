"""The clustering methods behind one interface: sites for any number of clusters."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from siting.clustering.tuning import DEFAULT_TUNING, ClusteringTuning
from siting.geometry.surfaces import Surface
from siting.model.arrays import Bools, Floats, Ints
from siting.model.explanation import Explanation
from siting.model.places import Sites, in_reading_order
from siting.model.sampling import coinciding
from siting.travel.straight import StraightLine


@dataclass(frozen=True, eq=False)
class Points:
    """What is clustered."""

    surface: Surface
    xyz: Floats
    weight: Floats
    fixed: Floats  # centres that are there already; only k-means takes any

    @property
    def counted(self) -> slice | Bools:
        """Those that weigh something; a slice, which copies nothing, when all do."""
        return slice(None) if self.weight.all() else self.weight > 0

    @cached_property
    def distinct(self) -> tuple[Floats, Floats, Ints]:
        """Those merged where they coincide, their weights, and each point's row there, or -1."""
        row, first, weight = coinciding(self.xyz, self.weight)
        return self.xyz.take(first, axis=0), weight, row

    def centres_with(self, sites: Sites) -> Floats:
        return np.concatenate([self.fixed, self.surface.embed(sites.lonlat)])

    def nearest(self, centres: Floats) -> Ints:
        return StraightLine(self.surface).nearest(centres, self.xyz)[0][:, 0]

    def wcss(self, centres: Floats) -> float:
        offsets = self.xyz - centres.take(self.nearest(centres), axis=0)
        return float(np.einsum("ij,ij,i->", offsets, offsets, self.weight))


@dataclass(frozen=True)
class SearchOptions:
    seed: int = 0
    starts: int | None = None
    max_rounds: int | None = None
    random: bool = False  # seeds are drawn by weight alone, and not by k-means++
    tuning: ClusteringTuning = DEFAULT_TUNING

    @property
    def tuned(self) -> ClusteringTuning:
        rounds = self.max_rounds
        return (
            replace(self.tuning, max_rounds=rounds, em_max_rounds=rounds) if rounds else self.tuning
        )


@dataclass(frozen=True, eq=False)
class Clusters:
    sites: Sites  # one at the middle of each
    wcss: float  # whatever the method, to the nearest site as written
    explanation: Explanation = field(default_factory=Explanation)
    notices: tuple[str, ...] = ()


class Clustering(ABC):
    """Safe to use from threads."""

    points: Points

    @abstractmethod
    def centres(self, count: int) -> Floats:
        """In any order; sites are numbered in reading order."""

    @abstractmethod
    def labels(self, count: int) -> Ints:
        """The cluster of each point, as a row of the fixed centres and that fit's sites."""

    @abstractmethod
    def explained(self, count: int) -> Clusters:
        """The same fit, with how it was reached."""

    def fit(self, count: int) -> Clusters:
        centres = self.centres(count)
        return self._at(centres[self._order(centres)])

    def _order(self, centres: Floats) -> Ints:
        return in_reading_order(self.points.surface.lonlat(centres))

    def _at(self, centres: Floats) -> Clusters:
        sites = Sites.at(self.points.surface.lonlat(centres))
        return Clusters(sites, self._wcss(self.points.centres_with(sites)))

    def _wcss(self, centres: Floats) -> float:
        return self.points.wcss(centres)
