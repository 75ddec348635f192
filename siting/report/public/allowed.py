"""What a public page may show as it is. Any option, field or type not listed here is private."""

from dataclasses import MISSING, fields, is_dataclass
from typing import Any

from siting.model.calibration import ResponseCurve
from siting.model.comparison import Change, Compared, Difference, Entry, Figures, Part, Standing
from siting.model.explanation import Dendrogram, Ellipse, Explanation, Round, Verdict
from siting.model.firmness import Firmness, Future, Stability
from siting.model.fleet import Responses, Simulation
from siting.model.insights import GroupFigures, Holdout, Insights, Judged, Stage, UnitStep
from siting.model.measures import Metrics, Service, SimulatedRuns
from siting.model.places import Accidents, Groups
from siting.model.quantities import Quantity
from siting.model.response_times import ResponseTimes
from siting.model.result import (
    Choice,
    Geometry,
    KMeansNeed,
    Miss,
    Optimality,
    Result,
    RoadMap,
    Shortfall,
    SweepRow,
)
from siting.model.scenario import Scenario
from siting.model.study import Intake, Study
from siting.report.words.naming import command
from siting.report.words.terms import FEWEST_IN_PUBLIC

# Numbers, switches and fixed words; then the texts that users write for the page itself.
SHOWN_OPTIONS = (
    *("units", "radius", "cover", "method", "choose_k", "max_units", "cut"),
    *("distance", "speed", "delay", "direction", "max_off_road"),
    *("backup", "busy", "move", "close", "budget", "each", "stages", "date_order", "keep_outliers"),
    *("future", "stability", "seed", "starts", "max_iter", "time_limit", "explain"),
    *("public", "public_names", "calls_per_day"),
    *("name", "tiles", "noun", "title"),
)
# The page's sentences depend on whether these were given, and say this in place of the value.
STAND_INS = {
    "sites": "sites",
    "candidates": "candidates",
    "roads": "roads",
    "calibration": "calibration",
    "matrix": "matrix",
    "init": "centres",
    "capacity": "own capacity",
    "load": "load",
    "job": "recorded",
    "hours": "chosen",
    "days": "some days",
    "site_cost": "cost",
    "weight": "a rule that this page does not show",
}
WITHHELD = "..."

# No position, and no sentence that could quote an input, belongs here.
SHOWN_FIELDS: dict[type, tuple[str, ...]] = {
    Result: (
        *("service", "metrics", "met", "geometry", "choice", "optimality", "shortfall"),
        *("misses", "kmeans_need", "road_map", "moves", "insights", "explanation", "firmness"),
        *("fleet_sizes", "standards", "stages"),
    ),
    Simulation: ("calls", "overall", "least_vehicles"),
    Responses: tuple(field.name for field in fields(Responses)),
    Study: ("intake",),
    Intake: ("rows", "used"),
    Accidents: ("weight", "load", "groups"),
    Groups: ("title",),
    Quantity: ("value", "unit", "text"),
    Service: ("site", "travel", "credit", "times", "runs"),
    SimulatedRuns: ("calls_per_day", "replayed"),
    ResponseTimes: ("curve", "travel", "factor"),
    ResponseCurve: ("travel", "shares", "minutes"),  # not its areas, where calls came from
    Metrics: ("unit", "mean", "median", "p90", "max", "covered", "unreachable"),
    Geometry: ("per_m", "delay"),
    Choice: ("rule", "clear", "scores"),
    Optimality: ("objective", "value", "bound", "proven", "among"),
    SweepRow: ("value", "metrics"),
    Shortfall: ("impossible", "highest_cover", "out_of_reach", "any_size"),
    Miss: ("cause", "rows"),
    KMeansNeed: ("units", "more_than"),
    RoadMap: ("credit",),  # roads coloured by travel would show exactly where each site is
    Insights: ("before", "groups", "opening", "opening_rule", "closing", "holdout", "first_free"),
    GroupFigures: ("name", "accidents", "weight", "metrics", "before", "covered_range"),
    Firmness: ("future", "stability"),  # runners-up and search areas are shaped by single accidents
    Future: ("covered", "low", "high"),
    Stability: ("resamples", "share", "slower", "faster"),
    UnitStep: ("site", "covered", "mean", "unreachable"),
    # Not a standard's text or filter, which could name an accident.
    Judged: ("share", "radius", "for_some", "is_target", "covered", "met", "held_out"),
    Stage: ("units", "value", "best", "metrics", "best_metrics", "best_proven", "cost"),
    Holdout: ("service", "metrics", "before", "groups"),
    Explanation: ("rounds", "converged", "clusters", "dendrogram", "ellipses", "verdicts"),
    Round: ("wcss_m2", "swapped"),
    Dendrogram: (
        *("linkage", "distances", "accidents", "site"),
        *("heights_m", "ranks", "units", "cut_m"),
    ),
    Ellipse: ("semi_axes_m", "share"),
    Verdict: ("rule", "units", "clear", "scores"),
    Compared: ("curve_travel",),
    Standing: ("planning", "held_out", "curve", "lacks", "keeps"),
    Entry: (
        *("service", "held_out_service", "metrics", "met"),
        *("geometry", "optimality", "moves", "standards"),
    ),
    Figures: ("metrics", "groups", "uncovered", "against"),
    Change: (
        *("covered", "mean", "nearer", "farther", "newly_covered", "no_longer_covered"),
        "same_served",
    ),
    Difference: ("value", "low", "high", "verdict"),
    Part: ("accidents", "share", "mean_change"),
}


def allowed(value: Any, **made_public: Any) -> Any:
    """A copy with the listed fields and `made_public`. The rest are at their defaults, or None."""
    if isinstance(value, tuple):
        return tuple(map(allowed, value))
    if not is_dataclass(value):
        return value
    kind: Any = type(value)
    if kind not in SHOWN_FIELDS:
        return None
    few = isinstance(value, GroupFigures) and value.accidents < FEWEST_IN_PUBLIC
    shown = ("accidents",) if few else SHOWN_FIELDS[kind]
    required = (f.name for f in fields(kind) if f.default is f.default_factory is MISSING)
    copied = {name: allowed(getattr(value, name)) for name in shown}
    return kind(**dict.fromkeys(required) | copied | made_public)


def public_scenario(scenario: Scenario) -> Scenario:
    given = scenario.given()
    options: dict[str, Any] = {name: text for name, text in STAND_INS.items() if name in given}
    options |= _shown_options(scenario)
    options["method"] = scenario.chosen_method  # a withheld option may have settled it
    return Scenario(**options)


def public_command(scenario: Scenario) -> str:
    """Every option that was given, so that readers know of a filter, but only allowed values."""
    withheld: dict[str, Any] = dict.fromkeys(scenario.given(), WITHHELD)
    return command(Scenario((WITHHELD,), **withheld | _shown_options(scenario)))


def _shown_options(scenario: Scenario) -> dict[str, Any]:
    shown = {name: getattr(scenario, name) for name in SHOWN_OPTIONS}
    if not isinstance(scenario.capacity, str):  # else a column's name
        shown["capacity"] = scenario.capacity
    if not isinstance(scenario.vehicles, str):
        shown["vehicles"] = scenario.vehicles
    if scenario.job and scenario.job.minutes:
        shown["job"] = scenario.job
    if not scenario.calibrated:
        shown["calibration"] = scenario.calibration
    if scenario.init_file is None:
        shown["init"] = scenario.init
    return shown
