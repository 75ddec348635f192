"""Accidents and sites as a public page may know them.

Any site may stand on an accident and bear its id or address, even on one that this plan never
read: files of sites are made from files of accidents, and from earlier plans. So all are treated
alike, and none is tested for it.
"""

from calendar import monthrange
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from siting.model.arrays import Floats
from siting.model.measures import Service
from siting.model.nouns import numbered_name
from siting.model.places import Accidents, Sites
from siting.model.scenario import Scenario
from siting.model.sphere import unit_vectors
from siting.report.map.dots import Dots, unwrap
from siting.report.public.allowed import allowed
from siting.report.words.terms import FEWEST_IN_PUBLIC

SITE_GRID_DEG = 0.005  # no point of a square is 400 m from its middle
SAMPLE = 50_000


def public_accidents(accidents: Accidents, middle: int) -> Accidents:
    """All stand on the equator at the map's middle longitude; dates widen to whole months."""
    period = None
    if accidents.period:
        first, last = accidents.period
        period = first.replace(day=1), last.replace(day=monthrange(last.year, last.month)[1])
    nowhere = np.broadcast_to([float(middle), 0.0], (len(accidents), 2))
    return allowed(accidents, lonlat=nowhere, period=period)


def public_sites(sites: Sites, served: Floats, numbers: Iterable[int], scenario: Scenario) -> Sites:
    """Numbered unless `--public-names` is given, and placed as by `blurred`."""
    ids, named = tuple(map(str, numbers)), scenario.public_names
    names = tuple(map(partial(numbered_name, scenario.site_word), ids, sites.existing.tolist()))
    return replace(
        blurred(sites, served),
        ids=sites.ids if named else ids,
        names=sites.names if named else names,
        existing=sites.existing,
        capacity=sites.capacity,
        cost=sites.cost,
        vehicles=sites.vehicles,
        added=sites.added,
    )


def blurred(sites: Sites, served: Floats) -> Sites:
    """Nameless, in the middle of a grid's squares; NaN where a square's sites serve only a few."""
    squares = np.floor(sites.lonlat / SITE_GRID_DEG)
    square = np.unique(squares @ [1, 1j], return_inverse=True)[1]
    enough = np.bincount(square, served)[square] >= FEWEST_IN_PUBLIC
    middles = ((squares + 0.5) * SITE_GRID_DEG).round(4)
    return Sites.at(np.where(enough[:, None], middles, np.nan))


def served_counts(sites: Sites, service: Service, accidents: Accidents) -> Floats:
    """Accidents of weight 0 draw no site towards them, so they hide none that does."""
    return service.per_site(len(sites), (accidents.weight > 0).astype(float))


def nearest_counts(sites: Sites, others: Sites, accidents: Accidents) -> Floats:
    """The accidents nearest to each of `sites`, by a sample, which can only count too few."""
    if not sites:
        return np.zeros(0)
    from scipy.spatial import KDTree

    every = np.concatenate([sites.lonlat, others.lonlat])
    step = len(accidents) // SAMPLE + 1
    sample = accidents.lonlat[::step][accidents.weight[::step] > 0]
    nearest = KDTree(unit_vectors(every)).query(unit_vectors(sample))[1]
    return np.bincount(nearest, minlength=len(every))[: len(sites)].astype(float)


def public_towns(towns: Sites, cells: Dots, middle: int) -> Sites:
    """Those amid the cells. The whole list ends a fixed way beyond the outermost accidents."""
    lon, lat = towns.lonlat.T
    return towns.take(cells.surround(np.column_stack([unwrap(lon, middle), lat])))
