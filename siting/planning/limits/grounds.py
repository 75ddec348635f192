"""Where new units may stand: a pool of sites for the search, and a bound over all of them."""

from dataclasses import replace

import numpy as np
from scipy.sparse import vstack
from scipy.spatial import KDTree

from siting.model.arrays import Floats, Ints
from siting.model.places import Sites
from siting.planning.area import pull_inside
from siting.planning.limits.cells import Cells
from siting.planning.limits.terms import MOST_PAIRS, Terms
from siting.solvers.effort import Effort
from siting.solvers.limits.model import Model
from siting.solvers.limits.prices import Prices, improve, judge, verdict
from siting.travel.straight import StraightLine
from siting.travel.surfaces import Sphere

Places = np.ndarray  # rows of the candidates, or positions

FINEST_SLACK = 1 / 400  # of the radius
REFINEMENTS = 14
_PRICING_WORK = 1.5e9  # pairs looked at


def ground_for(terms: Terms, rng: np.random.Generator) -> "Listed | Anywhere":
    if terms.means.budget == 0 and not terms.means.moving:
        return Listed(terms, Sites.at(), rng)
    candidates = terms.problem.candidates
    return Anywhere(terms, rng) if candidates is None else Listed(terms, candidates, rng)


def _listed_per_row(terms: Terms) -> int:
    return max(MOST_PAIRS // 2 // len(terms.spots), 8)


def _median_pool_size(terms: Terms) -> int:
    """So many that a row's list of nearest sites still holds several open ones."""
    listed = _listed_per_row(terms)
    return max(
        listed * (terms.most_units or 10) // 8,
        listed - len(terms.existing),
        2 * (terms.most_units or 10),
    )


def _steps(model: Model, most: int) -> int:
    heavy = 1 if model.needs.load is None else 5
    return int(np.clip(4 * _PRICING_WORK / (heavy * model.pairs.nnz + 1), min(100, most), most))


class Listed:
    """Candidates: all of them if their pairs fit, else a sample that is drawn anew each time."""

    def __init__(self, terms: Terms, candidates: Sites, rng: np.random.Generator) -> None:
        self.terms, self.candidates, self.rng = terms, candidates, rng
        self.spots = terms.travel.locate_sites(candidates)
        if terms.tolled:
            self.size = _median_pool_size(terms)
            self.complete = len(candidates) + len(terms.existing) <= _listed_per_row(terms)
        else:
            sample = terms.spots[:: len(terms.spots) // 2000 + 1]
            pairs = self._reaching(self.spots, sample).mean() * len(terms.spots)
            self.size = int(len(candidates) * MOST_PAIRS / max(pairs, MOST_PAIRS))
            self.complete = self.size == len(candidates)

    def sites(self, places: Places) -> Sites:
        return self.candidates.take(places)

    def pool(self, kept: Places | None, closeness: float) -> tuple[Places, Model]:
        """Places that start with `kept`, and their model."""
        terms, count = self.terms, len(self.candidates)
        places = np.arange(count)
        if self.size < count:
            places = self.rng.permutation(count)[: self.size // (1 if kept is None else 2)]
            if kept is not None and len(kept):
                xyz = Sphere().embed(self.candidates.lonlat)
                each = max(self.size // 2 // len(kept), 1)
                near = KDTree(xyz).query(
                    xyz[kept], np.arange(1, min(int(each / closeness), count) + 1)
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
        return places, terms.model(self.sites(places), _listed_per_row(terms))

    def bound(self, model: Model, prices: Prices, effort: Effort) -> tuple[float, Prices]:
        prices = improve(model, prices, _steps(model, 400), (0.15, 0.01), effort.part(0.5))
        prices = improve(model, prices, _steps(model, 800), (0.02, 0.0005), effort)
        if self.complete:
            return judge(model, prices)[0].bound, prices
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
        return verdict(
            model.needs, model.means, prices, np.concatenate(gains), cost, copies
        ).bound, prices

    def _reaching(self, sites: Floats, rows: Floats) -> Ints:
        terms = self.terms
        if terms.tolled or terms.problem.radius is None:
            return (terms.travel.nearest(sites, rows)[0] >= 0).sum(axis=1)
        return terms.travel.count_within(sites, rows, terms.problem.radius)


class Anywhere:
    """A grid, the places that the bound favours, and places scattered round the best plan's."""

    complete = False

    def __init__(self, terms: Terms, rng: np.random.Generator) -> None:
        assert isinstance(terms.travel, StraightLine)
        self.terms, self.travel, self.rng = terms, terms.travel, rng
        self.favoured = np.empty((0, 2))
        if terms.tolled:
            self.cells = None
            drawn = rng.choice(
                len(terms.weight),
                _median_pool_size(terms) // 2,
                p=terms.weight / terms.weight.sum(),
            )
            self.grid = np.unique(terms.lonlat[drawn], axis=0)
            spots = self.travel.surface.embed(self.grid)
            self.spacing_m = (
                np.median(KDTree(spots).query(spots, [2])[0]) if len(spots) > 1 else 100.0
            )
            self.scattered = len(drawn)
        else:
            assert terms.problem.radius is not None
            self.cells = Cells(self.travel, terms.spots, terms.problem.radius, MOST_PAIRS)
            self.grid, self.spacing_m = self.cells.lonlat, self.cells.radius_m / 4
            self.scattered = len(self.grid)

    def sites(self, places: Places) -> Sites:
        return Sites.at(places)

    def pool(self, kept: Places | None, closeness: float) -> tuple[Places, Model]:
        places = np.concatenate([self.grid, self.favoured])
        if kept is not None and len(kept):
            surface, each = (
                self.travel.surface,
                int(np.clip(self.scattered // 8 // len(kept), 6, 80)),
            )
            if self.cells is None:
                each = max(self.scattered // len(kept), 2)
            around = surface.embed(kept).repeat(each, axis=0)
            scales = self.spacing_m / closeness / 8 * self.rng.lognormal(size=(len(around), 1))
            scattered = surface.lonlat(around + scales * self.rng.normal(size=around.shape))
            places = np.concatenate([scattered, places])
        places = pull_inside(self.terms.problem.study.area, places)
        places = places if kept is None else np.concatenate([kept, places])
        return places, self.terms.model(self.sites(places), _listed_per_row(self.terms))

    def bound(self, model: Model, prices: Prices, effort: Effort) -> tuple[float, Prices]:
        """Split the squares that the bound leans on, and price again."""
        if (cells := self.cells) is None:
            return np.inf, prices
        existing, best, work = model.means.existing, np.inf, 0.0
        for stride in np.geomspace(0.06, 0.006, REFINEMENTS):
            pairs = vstack([model.pairs[:existing], cells.pairs], "csr")
            columns = self.terms.columns(Sites.at(np.zeros((len(cells.squares), 2))))
            stretched = Model(model.needs, model.means, pairs, *columns)
            steps = _steps(stretched, 150 if best < np.inf else 300)
            prices = improve(
                stretched, prices, steps, (stride if best < np.inf else 0.15, stride / 4), effort
            )
            found = judge(stretched, prices)[0]
            best, order = min(best, found.bound), np.argsort(found.regret[existing:], kind="stable")
            sizes = np.diff(cells.pairs.indptr)
            self.favoured = cells.lonlat[order[sizes[order].cumsum() <= MOST_PAIRS / 12][:4000]]
            unit = 1.0 if model.means.budget is None else found.rate
            leaned_on = (found.regret[existing:] <= stride * unit) & cells.coarser_than(
                FINEST_SLACK
            )
            order = order[leaned_on[order]]
            room = min(2 * MOST_PAIRS - pairs.nnz, MOST_PAIRS / 6 + pairs.nnz / 4)
            order = order[3 * sizes[order].cumsum() <= room]
            work += steps * pairs.nnz * (1 if model.needs.load is None else 5) / 4
            if not len(order) or effort.expired or work > 8 * _PRICING_WORK:
                break
            cells.split(order)
        return best, prices
