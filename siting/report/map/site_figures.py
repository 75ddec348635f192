"""What the map and the tables say of each site."""

from dataclasses import dataclass

import numpy as np

from siting.model.arrays import Bools, Floats
from siting.model.places import Sites
from siting.model.result import Measured
from siting.report.words.terms import too_few


@dataclass(frozen=True)
class SiteFigures:
    """None stands for a figure that does not apply."""

    accidents: int
    weight: float
    covered: float | None
    mean: float | None
    max: float | None
    load: float | None
    capacity: float | None
    cost: float | None
    vehicles: float | None
    busy: float | None


def shown_site_figures(result: Measured) -> list[SiteFigures | None]:
    """For a page: in public, None where a site's accidents are only a few."""
    return [None if too_few(result.scenario, of.accidents) else of for of in site_figures(result)]


def site_figures(result: Measured) -> list[SiteFigures]:
    """How each site serves its accidents."""
    service, weight, sites = result.service, result.accidents.weight, result.sites
    count, radius = len(sites), result.scenario.radius
    counted = (weight > 0) & (service.site >= 0)
    travel = np.where(counted, service.travel, 0)
    served, carried = service.per_site(count), service.per_site(count, weight)
    worst = np.zeros(count + 1)
    np.maximum.at(worst, service.site, travel)
    absent = np.full(count, np.nan)
    divisor = np.where(carried > 0, carried, np.nan)
    limited = result.scenario.capacity is not None
    columns = [
        carried,
        service.per_site(count, weight * service.cover(radius.value)) / divisor
        if radius
        else absent,
        service.per_site(count, weight * np.where(counted, service.mean_travel, 0)) / divisor,
        np.where(carried > 0, worst[:-1], np.nan),
        service.per_site(count, result.accidents.load) if limited else absent,
        absent if sites.capacity is None else sites.capacity,
        absent if sites.cost is None else np.where(sites.existing, np.nan, sites.cost),
        sites.fleet if result.scenario.counts_vehicles else absent,
        busy_shares(result),
    ]
    table = np.column_stack(columns)
    rows = np.where(np.isfinite(table), table, np.array(None)).tolist()
    return [SiteFigures(int(accidents), *row) for accidents, row in zip(served, rows, strict=True)]


def busy_shares(result: Measured) -> Floats:
    """Of each site's vehicles: as simulated, or as `--busy` assumes. NaN where there is none."""
    if result.simulation:
        return result.simulation.busy
    assumed = result.scenario.busy
    return np.where(result.sites.fleet, assumed.value if assumed else np.nan, np.nan)


def on_map(sites: Sites) -> Bools:
    """A public record has no position for a site that must not be drawn."""
    return np.isfinite(sites.lonlat[:, 0])


def site_labels(sites: Sites) -> list[str]:
    """What the markers say: the ids if they all fit, else the sites' numbers."""
    if all(len(id) <= 4 for id in sites.ids):
        return list(sites.ids)
    return [str(row + 1) for row in range(len(sites))]
