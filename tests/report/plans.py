"""Results made from arrays, for the page's tests."""

from dataclasses import replace

import numpy as np

from siting.geometry.surfaces import Plane, Sphere
from siting.model.measures import Service
from siting.model.places import Sites
from siting.model.result import Choice, Result
from siting.model.scenario import Scenario
from siting.model.travel import Geometry
from siting.report.page.plan import plan_page
from siting.response.metrics import serve, summarise
from siting.travel.straight import StraightLine
from tests.builders import study_of


def page_of(result):
    return plan_page(result).html


def scatter(count, middle=(-2.2, 53.5), spread_deg=0.1, seed=0):
    """Positions spread about `middle`, evenly in every direction even at a pole."""
    sphere = Sphere()
    noise = np.random.default_rng(seed).normal(size=(count, 3)) * np.radians(spread_deg)
    return sphere.lonlat(sphere.embed(np.array([middle], float)) + noise * sphere.radius_m)


def measured(accidents, sites, weight=None, served_by=None, **options):
    """These sites, measured in straight lines; or as if by a table, when `served_by` is given."""
    scenario = Scenario.of(["accidents.csv"], {"sites": "sites.csv", **options})
    study = study_of(accidents, weight)
    ids = tuple(str(row + 1) for row in range(len(sites)))
    sites = replace(Sites.at(sites), ids=ids, names=tuple(f"Unit {number}" for number in ids))
    flat = scenario.distance == "projected"
    travel = StraightLine(Plane.fitting(study.accidents.lonlat, None) if flat else Sphere())
    service = serve(travel, sites, travel.locate_accidents(study.accidents))
    geometry = Geometry(travel.surface.crs)
    if served_by is not None:
        service, geometry = Service(served_by, np.where(served_by < 0, np.inf, 900.0)), None
    radius = scenario.radius.value if scenario.radius else None
    metrics = summarise(service.travel, study.accidents.weight, "m", radius)
    return Result(
        scenario,
        study,
        sites,
        service,
        metrics,
        True,
        travel.description,
        geometry,
        Choice("given"),
    )
