"""What `--public` keeps off a page, besides what `dots` does: whatever points at an accident."""

import re
from dataclasses import replace

import numpy as np

from siting.model.arrays import Floats, Ints
from siting.model.places import Accidents, Sites
from siting.model.result import Result
from siting.model.scenario import Scenario
from siting.model.sphere import unit_vectors
from siting.report.map.dots import FEWEST_IN_PUBLIC

SITE_GRID_DEG = 0.005
SAMPLE = 50_000
MAP_NOTE = (
    f"The map leaves out cells and new sites that have under {FEWEST_IN_PUBLIC} accidents, and "
    "draws other new sites up to 400 m from where they stand."
)
_COORDINATE = re.compile(r"(?<=itude )-?\d+(\.\d+)?|-?\d+\.\d+(?!\d|\s?(%|k?m\b|mi))")
_ONE_ROW = re.compile(r", (line|row|feature|placemark) \d")


def too_few(scenario: Scenario, accidents: float) -> bool:
    """Whether a page must not describe so small a set of accidents."""
    return scenario.public and 0 < accidents < FEWEST_IN_PUBLIC


def without_positions(scenario: Scenario, text: str) -> str:
    """On a public page, any decimal with no unit might be a coordinate."""
    return _COORDINATE.sub("[withheld]", text) if scenario.public else text


def shown_notices(scenario: Scenario, notices: tuple[str, ...]) -> list[str]:
    """A notice about one row says too much of that accident."""
    kept = (notice for notice in notices if not (scenario.public and _ONE_ROW.search(notice)))
    return [without_positions(scenario, notice) for notice in kept]


def shown_names(scenario: Scenario, sites: Sites, accidents: Accidents) -> Sites:
    """A candidate that stands on an accident may bear its id or address, so it goes by number."""
    if not scenario.public:
        return sites
    at, known = ((of.lonlat.round(5) * [1, 1j]).sum(axis=1) for of in (sites, accidents))
    ids, names = list(sites.ids), list(sites.names)
    for row in np.flatnonzero(np.isin(at, known) & ~sites.existing).tolist():
        ids[row] = str(row + 1) if ids[row] == str(row + 1) else f"#{row + 1}"
        names[row] = f"Unit {ids[row]}"
    return replace(sites, ids=tuple(ids), names=tuple(names))


def shown_lonlat(result: Result, sites: Sites) -> Floats:
    """In public, new sites go to the middle of a coarse grid: one may stand on an accident."""
    if not result.scenario.public:
        return sites.lonlat
    blurred = ((np.floor(sites.lonlat / SITE_GRID_DEG) + 0.5) * SITE_GRID_DEG).round(4)
    return np.where(sites.existing[:, None], sites.lonlat, blurred)


def shown_rows(result: Result) -> Ints:
    """The sites on the map. One placed for just a few accidents would show where they were."""
    served = result.service.per_site(len(result.sites))
    few = np.array([too_few(result.scenario, count) for count in served], bool)
    return np.flatnonzero(~few | result.sites.existing)


def shown_tried(result: Result, new: Sites) -> Sites:
    """Likewise the new sites of another plan, by a sample, which can only count too few."""
    if not (result.scenario.public and len(new)):
        return new
    from scipy.spatial import KDTree

    sites = np.concatenate([new.lonlat, result.study.existing.lonlat])
    sample = result.accidents.lonlat[:: len(result.accidents) // SAMPLE + 1]
    nearest = KDTree(unit_vectors(sites)).query(unit_vectors(sample))[1]
    served = np.bincount(nearest, minlength=len(sites))[: len(new)]
    return Sites.at(shown_lonlat(result, new)[served >= FEWEST_IN_PUBLIC])
