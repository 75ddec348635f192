"""From a scenario and its files to a measured plan."""

import time
from dataclasses import replace

import numpy as np

from siting.budget import Budget, Progress
from siting.location.tuning import DEFAULT_TUNING, Tuning
from siting.model.deferred import Later, with_one_blas_thread
from siting.model.errors import InputError
from siting.model.excerpt import TravelExcerpt
from siting.model.firmness import Firmness
from siting.model.insights import Stage
from siting.model.measures import Metrics, Service
from siting.model.places import Sites
from siting.model.result import Choice, KMeansNeed, Result, Shortfall
from siting.model.scenario import Scenario
from siting.model.study import Study
from siting.model.travel import Spots, Travel
from siting.planning.calibrated import untested_notices
from siting.planning.excerpt import travel_excerpt
from siting.planning.fleet.stations import onto_existing
from siting.planning.insights import gather_insights
from siting.planning.lineup import Lineup
from siting.planning.methods import Method, kmeans_could_answer, method_for
from siting.planning.misses import misses
from siting.planning.problem import Problem, Proposal
from siting.planning.proof import checked
from siting.planning.targets import judged_sites, meets_limits
from siting.planning.too_many import refuse_too_many_units
from siting.planning.travel_models import travel_for
from siting.response.metrics import meets, metrics_of
from siting.response.service import serve_within_limits


class Analyst:
    """Where `siting.analysis`, a layer above, comes in. This one adds nothing."""

    def solve(self, method: Method, problem: Problem) -> Proposal:
        return method.solve(problem)

    def examine(self, problem: Problem, proposal: Proposal, plan: Result) -> Firmness:
        return Firmness()


@with_one_blas_thread
def make_plan(
    scenario: Scenario,
    study: Study,
    progress: Progress = lambda status: None,
    travel: Travel | None = None,
    tuning: Tuning = DEFAULT_TUNING,
    analyst: Analyst | None = None,
) -> Result:
    """`travel`, if given, is what `travel_for` made for the same accidents and travel options."""
    method = method_for(scenario)
    if study.init is not None and scenario.units not in (None, len(study.init)):
        raise InputError(f"--init holds {len(study.init)} centres, so leave --units out.")
    travel = travel or travel_for(scenario, study)
    spots = travel.locate_accidents(study.accidents)
    budget = Budget(scenario.seed, None, progress)
    problem = Problem(scenario, study, travel, spots, budget, tuning=tuning)
    notices = study.notices + travel.check_on_network(spots)
    if method is None:
        assert study.sites is not None
        lineup = Lineup.of(problem, study.sites, study.closed, study.moves)
        given = _measured(problem, lineup, notices)
        excerpt = Later(lambda: travel_excerpt(problem, given))
        return replace(given, excerpt=excerpt, fleet_sizes=Later(lambda: _sizes(problem, given)))

    progress("Planning")
    if not method.clusters:
        problem, about_sites = _with_candidates(problem)
        notices += about_sites
        refuse_too_many_units(problem)
    analyst = analyst or Analyst()
    proposal = analyst.solve(method, _timed(_by_unit(problem), scenario.time_limit))
    lineup = Lineup.of(problem, proposal.sites, proposal.closed, proposal.moves)
    result = _measured(
        problem, lineup, notices + proposal.notices, proposal.served, proposal.stages
    )
    if proposal.future and not meets(proposal.future.covered, scenario.target):
        result = replace(result, met=False)
    covered, firmness = result.metrics.covered, analyst.examine(problem, proposal, result)

    def excerpt_with_runners_up() -> TravelExcerpt | None:
        others = None if result.geometry else firmness.alternatives
        return travel_excerpt(problem, result, proposal.sweep, others.places if others else None)

    return replace(
        result,
        firmness=firmness,
        choice=proposal.choice,
        optimality=checked(problem, proposal.optimality, result),
        sweep=Later(lambda: proposal.sweep),
        fleet_sizes=Later(lambda: proposal.fleet_sizes or _sizes(problem, result)),
        shortfall=None if result.met else proposal.shortfall or result.shortfall,
        kmeans_need=Later(lambda: _kmeans_need(problem, proposal, covered)) if result.met else None,
        explanation=proposal.explanation,
        excerpt=Later(excerpt_with_runners_up),
    )


def _measured(
    problem: Problem,
    lineup: Lineup,
    notices: tuple[str, ...],
    served: tuple[Spots, Service] | None = None,
    stages: tuple[Stage, ...] = (),
) -> Result:
    """The figures of these sites, with no claim about other ones."""
    problem.budget.progress("Measuring")
    scenario, study, travel, spots = problem.scenario, problem.study, problem.travel, problem.spots
    sites = lineup.sites
    simulation = None
    if scenario.job:
        from siting.planning.fleet.measure import fleet_figures

        simulation, insights, about_calls = fleet_figures(problem, sites)
        service, metrics = simulation.service, simulation.overall.metrics
        met, notices = meets(metrics.covered, scenario.target), notices + about_calls
    else:
        rules = scenario.service_rules
        if served and np.array_equal(served[0], travel.locate_sites(sites)):
            service = served[1]  # under a capacity, measuring again takes seconds
        else:
            service = serve_within_limits(rules, travel, sites, study.accidents, spots)
        metrics = metrics_of(service, problem.weight, travel.unit, problem.radius)
        met = meets_limits(scenario, study.accidents, service)
        insights = gather_insights(problem, sites, service, lineup.closed)
        notices += untested_notices(problem, service)
    standards = judged_sites(scenario, study, travel, sites)
    met = met and all(standard.met for standard in standards)
    return Result(
        scenario=scenario,
        study=study,
        sites=sites,
        service=service,
        metrics=metrics,
        met=met,
        travel=travel.description,
        geometry=travel.geometry,
        shortfall=None if met else Shortfall(impossible=False),
        misses=Later(lambda: misses(problem, sites, service, simulation)),
        road_map=travel.road_map(travel.locate_sites(sites), spots),
        closed=lineup.closed,
        moves=lineup.moves,
        streets=_streets(problem, sites + lineup.closed),
        simulation=simulation,
        standards=standards,
        stages=stages,
        insights=insights,
        choice=Choice("given"),
        notices=notices,
    )


def _streets(problem: Problem, sites: Sites) -> dict[tuple[float, ...], str]:
    roads, travel = problem.study.roads, problem.travel
    if roads is None or (edges := travel.road_edges(travel.locate_sites(sites))) is None:
        return {}
    return dict(zip(map(tuple, sites.lonlat.tolist()), roads.names_of(edges), strict=True))


def _sizes(problem: Problem, result: Result) -> tuple[tuple[int, Metrics], ...]:
    if result.simulation is None:
        return ()
    from siting.planning.fleet.placing import sizes_at

    return sizes_at(problem, result.sites, result.simulation)


def _with_candidates(problem: Problem) -> tuple[Problem, tuple[str, ...]]:
    study = problem.study
    notices: tuple[str, ...] = ()
    if study.candidates is not None:
        candidates, among = study.candidates, "candidates"
    elif found := problem.travel.road_sites(
        problem.spots,
        study.area,
        problem.radius,
        problem.scenario.chosen_method == "cover" and not problem.scenario.also,
    ):
        (candidates, notices), among = found, "road sites"
    elif not problem.travel.measures_any_site:  # and so no unit is to open
        candidates, among = Sites.at(), "existing units"
    else:
        return problem, notices
    if (problem.scenario.units or 0) > len(candidates) and not problem.scenario.counts_vehicles:
        raise InputError(
            f"--units {problem.scenario.units} is more than the {len(candidates):,} {among}."
        )
    return replace(problem, candidates=candidates, among=among), notices


def _by_unit(problem: Problem) -> Problem:
    """Solvers take each existing vehicle for a site of its own."""
    study, candidates = problem.study, problem.candidates
    if not problem.scenario.counts_vehicles:
        return problem
    if candidates is not None:
        candidates = onto_existing(candidates, study.existing, study.matrix is not None)
    study = replace(study, existing=study.existing.by_unit())
    return replace(problem, study=study, candidates=candidates)


def _timed(problem: Problem, seconds: float | None) -> Problem:
    if seconds is None:
        return problem
    return replace(problem, budget=replace(problem.budget, deadline=time.monotonic() + seconds))


def _kmeans_need(problem: Problem, proposal: Proposal, covered: float | None) -> KMeansNeed | None:
    scenario = problem.scenario
    comparable = kmeans_could_answer(scenario) and problem.travel.measures_any_site
    if not (comparable and covered and len(proposal.sites)):
        return None
    from siting.planning.clusters import kmeans_need

    share = scenario.target if scenario.units is None and scenario.target else covered
    seconds = scenario.time_limit and max(0.5, 0.03 * scenario.time_limit)
    return kmeans_need(_timed(problem, seconds), proposal, share)
