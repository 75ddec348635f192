"""Further figures that a board asks for: before and after, groups, opening order, holdout."""

import numpy as np

from siting.model.arrays import Ints
from siting.model.deferred import Later
from siting.model.insights import GroupFigures, Holdout, Insights
from siting.model.measures import Metrics, Service
from siting.model.places import Accidents, Sites
from siting.model.sampling import effective_size, share_range
from siting.model.travel import Spots
from siting.planning.opening import closing_steps, opening_rule, opening_steps
from siting.planning.problem import Problem
from siting.response.first_free import first_free
from siting.response.metrics import metrics_of, rows_by_group
from siting.response.service import serve_within_limits


def gather_insights(problem: Problem, sites: Sites, service: Service, closed: Sites) -> Insights:
    """`sites` are the existing units that stay and then the new ones; `service` is theirs."""
    accidents, unit, radius = problem.study.accidents, problem.travel.unit, problem.radius
    today = problem.study.existing
    unchanged = np.array_equal(today.fleet, sites.fleet) and sites.existing.all()
    before = service if unchanged else _serve(problem, today, accidents, problem.spots)
    # A step is measured from nearest sites alone, and starts from all of today's units.
    stepwise = problem.scenario.nearest_serves
    opens = stepwise and not problem.scenario.stages and sites.existing.sum() == len(today)
    holdout = _holdout(problem, sites)
    return Insights(
        before=measure(before, accidents, unit, radius) if before else None,
        groups=group_figures(accidents, service, unit, radius, before),
        opening=Later(lambda: opening_steps(problem, sites, service, before)) if opens else (),
        opening_rule=opening_rule(problem, int((~sites.existing).sum())),
        closing=Later(lambda: closing_steps(problem, sites)) if stepwise else (),
        displaced=Later(lambda: _displaced(problem, closed, service, before)) if stepwise else (),
        holdout=holdout,
        first_free=Later(
            lambda: _first_free(problem, sites, holdout.service if holdout else service)
        ),
    )


def _displaced(
    problem: Problem, closed: Sites, service: Service, before: Service | None
) -> tuple[GroupFigures, ...]:
    if before is None:
        return ()
    found = []
    for name, at in zip(closed.names, closed.lonlat, strict=True):
        there = np.flatnonzero((problem.study.existing.lonlat == at).all(axis=1))
        rows = np.flatnonzero(np.isin(before.site, there))
        unit, radius = problem.travel.unit, problem.radius
        found.append(_group(name, rows, problem.study.accidents, service, unit, radius, before))
    return tuple(found)


def _first_free(problem: Problem, sites: Sites, service: Service) -> Metrics | None:
    if not (problem.scenario.busy and sites.fleet.any()):
        return None
    travel, accidents = problem.travel, problem.study.held_out or problem.study.accidents
    units, spots = travel.locate_sites(sites.by_unit()), travel.locate_accidents(accidents)
    nearest = measure(service, accidents, travel.unit, problem.radius)
    return first_free(
        problem.scenario.service_rules, travel, units, spots, accidents.weight, nearest
    )


def measure(service: Service, accidents: Accidents, unit: str, radius: float | None) -> Metrics:
    """`service` is of all these accidents."""
    if service.runs:
        return service.runs.metrics
    return metrics_of(service, accidents.weight, unit, radius)


def group_figures(
    accidents: Accidents,
    service: Service,
    unit: str,
    radius: float | None,
    before: Service | None = None,
) -> tuple[GroupFigures, ...]:
    """Each group that has accidents, the worst served first."""
    if accidents.groups is None:
        return ()
    groups = (
        _group(name, rows, accidents, service, unit, radius, before)
        for name, rows in zip(accidents.groups.names, rows_by_group(accidents.groups), strict=True)
        if len(rows)
    )
    return tuple(sorted(groups, key=worst_first))


def _group(
    name: str,
    rows: Ints,
    accidents: Accidents,
    service: Service,
    unit: str,
    radius: float | None,
    before: Service | None,
) -> GroupFigures:
    weight = accidents.weight[rows]
    within = radius if weight.any() else None  # no weight has no share
    now = metrics_of(service.take(rows), weight, unit, within)
    earlier = metrics_of(before.take(rows), weight, unit, within) if before else None
    by_chance = None if now.covered is None else share_range(now.covered, effective_size(weight))
    return GroupFigures(name, len(rows), float(weight.sum()), now, earlier, by_chance)


def worst_first(group: GroupFigures) -> tuple[bool, float, float, float]:
    metrics = group.metrics
    return group.weight == 0, metrics.covered or 0, -metrics.unreachable, -(metrics.mean or 0)


def _holdout(problem: Problem, sites: Sites) -> Holdout | None:
    if (held_out := problem.study.held_out) is None:
        return None
    travel, radius, rules = problem.travel, problem.radius, problem.scenario.service_rules
    spots, unit = travel.locate_accidents(held_out), travel.unit
    service = serve_within_limits(rules, travel, sites, held_out, spots)
    before = _serve(problem, problem.study.existing, held_out, spots)
    return Holdout(
        service,
        measure(service, held_out, unit, radius),
        measure(before, held_out, unit, radius) if before else None,
        group_figures(held_out, service, unit, radius, before),
    )


def _serve(problem: Problem, sites: Sites, accidents: Accidents, spots: Spots) -> Service | None:
    rules, travel = problem.scenario.service_rules, problem.travel
    return serve_within_limits(rules, travel, sites, accidents, spots) if len(sites) else None
