"""Candidates under limits: a pool of them for the search, and a bound over them all."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from siting.model.arrays import Floats, Ints
from siting.model.places import Sites
from siting.planning.limits.terms import MOST_PAIRS, Terms
from siting.solvers.effort import Effort
from siting.solvers.limits.model import Model
from siting.solvers.limits.prices import Prices, improve, judge, verdict
from siting.travel.surfaces import Sphere

ROUNDS = (60, (0.2, 0.03)), (300, (0.06, 0.005)), (600, (0.01, 0.0005))  # steps and strides


class Listed:
    """Candidates: all of them if their pairs fit, else a sample that is drawn anew each time."""

    def __init__(self, terms: Terms, candidates: Sites, rng: np.random.Generator) -> None:
        self.terms, self.candidates, self.rng = terms, candidates, rng
        self.spots = terms.travel.locate_sites(candidates)
        if terms.tolled:
            self.complete = len(candidates) + len(terms.existing) <= terms.listed_per_row
            self.size = len(candidates) if self.complete else terms.median_pool_size
        else:
            sample = terms.spots[:: len(terms.spots) // 2000 + 1]
            pairs = self._reaching(self.spots, sample).mean() * len(terms.spots)
            self.size = int(len(candidates) * MOST_PAIRS / max(pairs, MOST_PAIRS))
            self.complete = self.size == len(candidates)

    def sites(self, places: Ints) -> Sites:
        return self.candidates.take(places)

    def pool(self, kept: Ints | None, closeness: float) -> tuple[Ints, Model]:
        """Rows of the candidates that start with `kept`, and their model."""
        terms, count = self.terms, len(self.candidates)
        places = np.arange(count)
        if self.size < count:
            places = self.rng.permutation(count)[: self.size // (1 if kept is None else 2)]
            if kept is not None and len(kept):
                xyz = Sphere().embed(self.candidates.lonlat)
                each = max(self.size // 2 // len(kept), 1)
                near = KDTree(xyz).query(
                    xyz[kept], np.arange(1, min(max(int(2 * each / closeness), 2), count) + 1)
                )[1]
                places = np.append(places, self.rng.permuted(near, axis=1)[:, :each])
            backup = terms.needs.backup
            lonely = terms.spots[self._reaching(self.spots[places], terms.spots) < backup]
            nearest = terms.travel.nearest(self.spots, lonely, backup)[0]
            places = np.append(places, nearest[nearest >= 0])
        if kept is not None:
            places = np.append(kept, np.setdiff1d(places, kept))
        elif self.size < count:
            places = np.unique(places)
        return places, terms.model(self.sites(places))

    def bounds(
        self, model: Model, prices: Prices, effort: Effort
    ) -> Iterator[tuple[float, Prices]]:
        """Scores that no plan beats, each after more work."""
        for steps, strides in ROUNDS:
            prices = improve(model, prices, steps, strides, effort.part(0.5))
            if self.complete:
                yield judge(model, prices)[0].bound, prices
        if not self.complete:
            yield self._over_all(model, prices, effort), prices

    def _over_all(self, model: Model, prices: Prices, effort: Effort) -> float:
        terms, gains = self.terms, []
        limit = (prices.row / terms.weight).max() if terms.tolled else terms.problem.radius
        assert limit is not None
        every = np.concatenate([terms.problem.existing_spots, self.spots])
        cost, capacity, copies = terms.columns(self.candidates)
        block = max(4 * MOST_PAIRS // len(terms.spots), 1)
        for first in range(0, len(every), block):
            effort.progress(f"Checking the bound at site {first:,} of {len(every):,}")
            part = slice(first, first + block)
            pairs = terms.paired(
                Sites.at(), terms.travel.within(every[part], terms.spots, limit)
            ).pairs
            some = replace(model, pairs=pairs, capacity=capacity[part])
            gains.append(some.gains(prices.row, np.arange(pairs.shape[0])))
        every_gain = np.concatenate(gains)
        return verdict(model.needs, model.means, prices, every_gain, cost, copies).bound

    def _reaching(self, sites: Floats, rows: Floats) -> Ints:
        terms = self.terms
        if terms.tolled or terms.problem.radius is None:
            return (terms.travel.nearest(sites, rows)[0] >= 0).sum(axis=1)
        return terms.travel.count_within(sites, rows, terms.problem.radius)
