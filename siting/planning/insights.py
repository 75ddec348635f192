"""Further figures that a board asks for: before and after, groups, opening order, holdout."""

import numpy as np

from siting.model.arrays import Floats
from siting.model.insights import GroupFigures, Holdout, Insights
from siting.model.measures import Metrics, Service
from siting.model.places import Accidents, Sites
from siting.model.travel import Spots
from siting.planning.measure import serve, summarise
from siting.planning.opening import closing_steps, opening_steps
from siting.planning.problem import Problem


def gather_insights(problem: Problem, sites: Sites, service: Service) -> Insights:
    """`sites` are the existing units and then the new ones; `service` is theirs."""
    accidents = problem.study.accidents
    before = _existing_alone(problem, sites, problem.spots)
    return Insights(
        before=None if before is None else _measure(problem, before, accidents),
        groups=group_figures(
            accidents, service.travel, problem.travel.unit, problem.radius, before
        ),
        opening=opening_steps(problem, sites, service, before),
        closing=closing_steps(problem, sites),
        holdout=_holdout(problem, sites),
    )


def group_figures(
    accidents: Accidents,
    travel: Floats,
    unit: str,
    radius: float | None,
    before: Floats | None = None,
) -> tuple[GroupFigures, ...]:
    """Each group that has accidents, the worst served first."""
    if accidents.groups is None:
        return ()
    names, codes = accidents.groups.names, accidents.groups.codes
    order = np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")
    members = np.split(order, np.bincount(codes, minlength=len(names)).cumsum()[:-1])
    groups = []
    for name, rows in zip(names, members, strict=True):
        if len(rows):
            weight = accidents.weight[rows]
            within = radius if weight.any() else None  # no weight has no share
            now = summarise(travel[rows], weight, unit, within)
            earlier = None if before is None else summarise(before[rows], weight, unit, within)
            groups.append(GroupFigures(name, len(rows), float(weight.sum()), now, earlier))
    return tuple(sorted(groups, key=_worst_first))


def _worst_first(group: GroupFigures) -> tuple[bool, float, float, float]:
    metrics = group.metrics
    return group.weight == 0, metrics.covered or 0, -metrics.unreachable, -(metrics.mean or 0)


def _holdout(problem: Problem, sites: Sites) -> Holdout | None:
    if (held_out := problem.study.held_out) is None:
        return None
    spots = problem.travel.locate_accidents(held_out)
    service, before = serve(problem.travel, sites, spots), _existing_alone(problem, sites, spots)
    return Holdout(
        service,
        _measure(problem, service.travel, held_out),
        None if before is None else _measure(problem, before, held_out),
        group_figures(held_out, service.travel, problem.travel.unit, problem.radius, before),
    )


def _existing_alone(problem: Problem, sites: Sites, spots: Spots) -> Floats | None:
    if not sites.existing.any():
        return None
    return serve(problem.travel, sites.take(sites.existing), spots).travel


def _measure(problem: Problem, travel: Floats, accidents: Accidents) -> Metrics:
    return summarise(travel, accidents.weight, problem.travel.unit, problem.radius)
