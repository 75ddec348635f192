"""Plans as they enter a comparison, and as they are once on its basis."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

import siting
from siting.analysis.simulated import simulated_again
from siting.model.arrays import Ints
from siting.model.comparison import MEASURING_OPTIONS, Entry, Served
from siting.model.errors import InputError, listed
from siting.model.measures import Service
from siting.model.nouns import numbered_name
from siting.model.places import Accidents, Sites, site_id_of
from siting.model.result import Measured, Result
from siting.model.scenario import Scenario
from siting.model.study import Study
from siting.model.travel import Travel
from siting.planning.insights import measure
from siting.planning.targets import judged, judged_sites
from siting.report.words.naming import command, plan_name, typed_option
from siting.response.service import serve_within_limits

_SAME_ACCIDENTS = (
    "Measure them all on one file with --accidents FILE (and --weight), or make them again from "
    "one scenario file."
)


def entry_of(result: Result) -> Entry:
    """With no more options than its folder would give, so that it compares the same once saved."""
    measured = {field.name: getattr(result, field.name) for field in fields(Measured)}
    options = {name: getattr(result.scenario, name) for name in MEASURING_OPTIONS}
    holdout = result.insights.holdout
    measured.update(scenario=Scenario(**options), road_map=None, simulation=None)
    return Entry(
        **measured,
        name=plan_name(result.scenario),
        command=command(result.scenario),
        version=siting.__version__,
        held_out_service=holdout.service if holdout else None,
    )


def on_same_accidents(entries: Sequence[Entry]) -> list[Entry]:
    """Every entry with its accidents in the first one's order, and the first grouping found."""
    first = entries[0]
    for entry in entries:
        if (entry.held_out is None) != (first.held_out is None):
            has, lacks = (entry, first) if entry.held_out else (first, entry)
            raise InputError(
                f"{has.name!r} holds accidents out and {lacks.name!r} does not, so they cannot be "
                f"compared fairly. {_SAME_ACCIDENTS}"
            )
    accidents, services = _aligned(entries, [entry.planning for entry in entries], "accidents")
    held = [entry.held_out for entry in entries if entry.held_out]
    held_out, tests = _aligned(entries, held, "held-out accidents") if held else (None, [])
    return [
        replace(
            entry,
            study=replace(entry.study, accidents=accidents, held_out=held_out),
            service=services[row],
            held_out_service=tests[row] if held else None,
        )
        for row, entry in enumerate(entries)
    ]


def measured_again(
    entries: Sequence[Entry], basis: Scenario, study: Study, travel: Travel
) -> list[Entry]:
    """Each plan's sites, on the study's accidents by this travel, under the basis's limits."""
    if study.held_out is not None and basis.capacity is not None:
        raise InputError("--capacity is for one period, so it cannot measure held-out accidents.")
    if study.matrix is not None:
        _check_in_table(entries, set(study.matrix.site_ids))

    def served(these: Accidents) -> list[Service]:
        if basis.job:
            return simulated_again(entries, basis, these, travel)
        rules, spots = basis.service_rules, travel.locate_accidents(these)
        return [serve_within_limits(rules, travel, e.sites, these, spots) for e in entries]

    tests = [None] * len(entries) if study.held_out is None else served(study.held_out)
    return [
        replace(
            entry,
            study=replace(study, existing=entry.study.existing),
            service=service,
            held_out_service=test,
            metrics=replace(entry.metrics, unit=travel.unit),
            travel=travel.description,
            geometry=travel.geometry,
            standards=judged_sites(basis, study, travel, entry.sites),
        )
        for entry, service, test in zip(entries, served(study.accidents), tests, strict=True)
    ]


def _check_in_table(entries: Sequence[Entry], known: set[str]) -> None:
    for entry in entries:
        if lacking := [id for id in entry.sites.site_ids if site_id_of(id, known) not in known]:
            raise InputError(
                f"The shared settings leave out sites of {entry.name!r} ({listed(lacking, 3)}), so "
                "their matrix cannot measure it. Put every site at the top of the file, and the "
                "filters in the scenarios."
            )


def on_basis(entry: Entry, basis: Scenario) -> Entry:
    """An entry whose service already holds for the basis, with the basis's figures and words."""

    def renamed(sites: Sites) -> Sites:
        names = (
            numbered_name(basis.site_word, id, existing)
            if name == numbered_name(entry.scenario.site_word, id, existing)
            else name
            for id, name, existing in zip(
                sites.ids, sites.names, sites.existing.tolist(), strict=True
            )
        )
        return replace(sites, names=tuple(names))

    rules, standards, later = basis.service_rules, entry.standards, entry.held_out_service
    if basis.nearest_serves:  # otherwise its sites were measured again
        standards = judged(basis, entry.study, entry.service.cover, later.cover if later else None)
    capacity = None if rules.capacity is None else rules.capacities(entry.sites)
    return replace(
        entry,
        scenario=replace(basis, name=entry.scenario.name),
        sites=replace(renamed(entry.sites), capacity=capacity),
        closed=renamed(entry.closed),
        standards=tuple(each for each in standards if each.text in basis.also),
        metrics=measure(entry.service, entry.accidents, entry.metrics.unit, rules.radius),
    )


def _aligned(
    entries: Sequence[Entry], served: Sequence[Served], what: str
) -> tuple[Accidents, list[Service]]:
    common, services = served[0].accidents, []
    for entry, own in zip(entries, served, strict=True):
        theirs, pair = own.accidents, f"{entries[0].name!r} and {entry.name!r}"
        if len(theirs) != len(common):
            counts = f"{len(common):,} and {len(theirs):,}"
            raise InputError(
                f"{pair} rest on different {what}: {counts}. {_SAME_ACCIDENTS} If one counted "
                "every row of an accident, make the other with --id none."
            )
        rows = _matching_rows(common, theirs)
        if moved := int((theirs.lonlat[rows] != common.lonlat).any(axis=1).sum()):
            raise InputError(
                f"{pair} rest on different {what}: as many, but up to {moved:,} lie elsewhere. "
                f"{_SAME_ACCIDENTS}"
            )
        if not np.array_equal(theirs.weight[rows], common.weight):
            stated = (typed_option("weight", e.scenario.weight) for e in (entries[0], entry))
            rules = " and ".join(repr(rule or "no weight") for rule in stated)
            raise InputError(f"{pair} weight the {what} differently: {rules}. {_SAME_ACCIDENTS}")
        if common.groups is None and theirs.groups:
            common = replace(common, groups=replace(theirs.groups, codes=theirs.groups.codes[rows]))
        undated = common.moments is None or not common.moments.dated.any()
        if undated and theirs.moments is not None:
            common = replace(common, moments=theirs.moments.take(rows))
        subsets = {text: subset[rows] for text, subset in theirs.subsets.items()}
        common = replace(common, subsets=subsets | dict(common.subsets))
        if common.job_min is None and theirs.job_min is not None:
            common = replace(common, job_min=theirs.job_min[rows])
        if theirs.load is not None:
            if common.load is not None and not np.array_equal(theirs.load[rows], common.load):
                raise InputError(f"{pair} give the {what} different loads. {_SAME_ACCIDENTS}")
            common = replace(common, load=theirs.load[rows])
        services.append(own.service.take(rows))
    return common, services


def _matching_rows(ours: Accidents, theirs: Accidents) -> slice | Ints:
    """Their row for each of ours. The same accidents may have been read in another order."""
    if np.array_equal(ours.lonlat, theirs.lonlat) and np.array_equal(ours.weight, theirs.weight):
        return slice(None)
    our_order, their_order = (np.lexsort((a.weight, *a.lonlat.T)) for a in (ours, theirs))
    rows = np.empty_like(our_order)
    rows[our_order] = their_order
    return rows
