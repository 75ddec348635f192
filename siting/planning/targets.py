"""Whether a plan meets what the scenario asks of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from siting.model import options as parse
from siting.model.arrays import Floats
from siting.model.insights import Judged
from siting.model.measures import Service
from siting.model.places import Accidents, Sites
from siting.model.scenario import Scenario
from siting.model.standards import Standard
from siting.model.study import Study
from siting.model.travel import Travel
from siting.response.metrics import meets, rows_by_group, share_of
from siting.response.service import serve_within_limits

CoverWithin = Callable[[float], Floats]  # each accident's cover, at a radius


def meets_limits(scenario: Scenario, accidents: Accidents, service: Service) -> bool:
    """Whether the target is met, in each group if that is asked.

    With no radius, a plan under capacities must find room for every accident.
    """
    if scenario.radius is None:
        unserved = accidents.weight[service.site < 0].any()
        return scenario.capacity is None or scenario.sites is not None or not unserved
    if scenario.target is None:
        return True
    parts = _parts(scenario, _standards(scenario)[0], accidents, service.cover)
    return all(meets(share, scenario.target) for share, _ in parts)


def judged(
    scenario: Scenario, study: Study, cover: CoverWithin, held_out_cover: CoverWithin | None
) -> tuple[Judged, ...]:
    """The target, if there is one, and each further standard. None without those."""
    found = []
    for standard in _standards(scenario) if scenario.also else ():
        is_target = standard.text not in scenario.also
        covered, later = _parts(scenario, standard, study.accidents, cover), []
        if study.held_out and held_out_cover:
            later = _parts(scenario, standard, study.held_out, held_out_cover)
        least, unseen = min(covered)[0], min(later)[0] if later else None
        asked = standard.text, standard.share, standard.radius, standard.only, bool(standard.only)
        found.append(Judged(*asked, is_target, least, meets(least, standard.share.value), unseen))
    return tuple(found)


def judged_sites(
    scenario: Scenario, study: Study, travel: Travel, sites: Sites
) -> tuple[Judged, ...]:
    if not scenario.also:
        return ()
    own = cover_within(scenario, travel, sites, study.accidents)
    later = study.held_out and cover_within(scenario, travel, sites, study.held_out)
    return judged(scenario, study, own, later or None)


def cover_within(
    scenario: Scenario, travel: Travel, sites: Sites, accidents: Accidents
) -> CoverWithin:
    rules, spots = scenario.service_rules, travel.locate_accidents(accidents)

    def served(radius: float | None) -> Service:
        return serve_within_limits(replace(rules, radius=radius), travel, sites, accidents, spots)

    return (
        (lambda radius: served(radius).cover(radius)) if rules.counts_units else served(None).cover
    )


def lacking_share(scenario: Scenario, accidents: Accidents, cover: CoverWithin) -> float:
    """The weight by which all the standards are missed, as a share of all the weight."""
    lacking = sum(
        max(standard.share.value - share, 0) * weight
        for standard in _standards(scenario)
        for share, weight in _parts(scenario, standard, accidents, cover)
    )
    return float(lacking / accidents.weight.sum())


def _standards(scenario: Scenario) -> tuple[Standard, ...]:
    if scenario.target is None or scenario.radius is None:
        return scenario.further_standards
    target = Standard("", scenario.cover or parse.share("100%"), scenario.radius)
    return target, *scenario.further_standards


def _parts(
    scenario: Scenario, standard: Standard, accidents: Accidents, cover: CoverWithin
) -> list[tuple[float, float]]:
    """The covered share and the weight of each set of accidents that it holds in."""
    parts: list[Any] = [accidents.subsets[standard.only] if standard.only else ...]
    if scenario.each and accidents.groups and standard.text not in scenario.also:
        parts = rows_by_group(accidents.groups)
    covered, weight = cover(standard.radius.value), accidents.weight
    weighed = ((rows, weight[rows].sum()) for rows in parts)
    return [(share_of(covered[rows], weight[rows]), total) for rows, total in weighed if total]
