"""The methods, the options that each honours, and options that contradict each other."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from importlib import import_module

from siting.model.errors import InputError
from siting.model.fitted import ROAD_OPTIONS
from siting.model.options import flag
from siting.model.scenario import (
    COMMAND_OPTIONS,
    LINKAGES,
    REAL_LIFE_LIMITS,
    RECORD_OPTIONS,
    Scenario,
)
from siting.planning.calibrated import solve_calibrated
from siting.planning.problem import Problem, Proposal


@dataclass(frozen=True)
class Method:
    module: str  # in siting.planning, imported only when used; it has `solve(problem)`
    honours: frozenset[str]  # among the options that not every method does
    clusters: bool = False  # places sites by straight lines, whatever the travel

    def solve(self, problem: Problem) -> Proposal:
        solve = import_module(f"siting.planning.{self.module}").solve
        if problem.scenario.calibrated and not problem.scenario.job:
            return solve_calibrated(solve, problem)
        return solve(problem)


_PLANNING = frozenset({"units", "existing", "existing_only"})
_CHOOSING = frozenset({"units", "choose_k", "max_units"})
_SEARCHING = _PLANNING | {"candidates", "candidates_only", "matrix", "time_limit", "stability"}
_CLUSTERING = _CHOOSING | {"explain"}
_RESTARTING = _CLUSTERING | {"starts", "max_iter", "init"}

_REARRANGING = frozenset({"capacity", "load", "move", "close", "budget", "site_cost", "stages"})
_COUNTING = frozenset({"also", "backup", "busy", "each", "job", "vehicles", "calls_per_day"})
_MEASURING = _COUNTING | frozenset(
    {"sites", "sites_only", "existing", "existing_only", "matrix", "capacity", "load"}
)

METHODS = {
    "kmeans": Method("clusters", _RESTARTING | _PLANNING, clusters=True),
    "cover": Method("cover", _SEARCHING | _REARRANGING | _COUNTING | {"future"}),
    "median": Method("least_travel", _SEARCHING | _CHOOSING | _REARRANGING),
    "center": Method("least_travel", _SEARCHING | _CHOOSING),
    **dict.fromkeys(LINKAGES, Method("clusters", _CLUSTERING | {"cut"}, clusters=True)),
    "ward": Method("clusters", _CLUSTERING, clusters=True),  # heights are no distances
    "divisive": Method("clusters", _RESTARTING - {"init"}, clusters=True),
    "em": Method("clusters", _RESTARTING, clusters=True),
}
_NOT_FOR_ALL = _MEASURING.union(*(method.honours for method in METHODS.values()))

NEEDS = {
    **dict.fromkeys(("cover", "backup", "busy", "each", "also", "future"), "radius"),
    **dict.fromkeys(("existing_only", "move", "close"), "existing"),
    **dict.fromkeys(("candidates_only", "site_cost"), "candidates"),
    **dict.fromkeys((*ROAD_OPTIONS, "max_off_road"), "roads"),
    "sites_only": "sites",
    "load": "capacity",
    "calls_per_day": "job",
    "budget": "site_cost",
}
_EXCLUDES = {
    # The plans that these two make again have no limits. A table has no travel to new places.
    "stability": (*REAL_LIFE_LIMITS, "job"),
    "future": (*REAL_LIFE_LIMITS, "job", "matrix"),
    "units": ("choose_k", "max_units", "cut", "site_cost"),
    "cut": ("choose_k", "max_units"),
    "roads": ("matrix", "speed", "distance"),
    "matrix": ("speed", "distance"),
    "sites": ("method",),
    # Capacity is counted over one period, for accidents that one unit each serves.
    "capacity": ("backup", "busy", "each", "also", "holdout"),
    "move": ("close", "site_cost"),
    "close": ("site_cost",),
    "stages": (
        *("units", "choose_k", "max_units", "budget", "move", "close"),
        *("capacity", "backup", "busy"),
    ),
    # A simulation finds for itself how busy vehicles are, and how many calls each can take.
    "job": ("also", "stages", "busy", "capacity", "backup", "each", "close", "site_cost", "budget"),
}
# What a fitted calibration cannot go with, and why.
_UNCALIBRATED = {
    "future": "it smooths the sharp edge of a radius, which chances do not have",
    **dict.fromkeys(("speed", "delay"), "the calibration takes its place"),
    "matrix": "a calibration is fitted by road or in straight lines",
    **dict.fromkeys(
        ("capacity", "backup", "busy"),
        "calibrated times already hold the calls that the nearest unit could not take",
    ),
}


def method_for(scenario: Scenario) -> Method | None:
    """The scenario's method, once its options are known to make sense together.

    None if its sites are given, and only to be measured.
    """
    if scenario.sites is not None:
        check_measurable(scenario)
        return None
    method = METHODS[scenario.chosen_method]
    _check(scenario, scenario.chosen_method, method.honours)
    if scenario.choose_k not in (None, "elbow") and not method.clusters:
        raise InputError(
            f"--choose-k {scenario.choose_k} is for clustering methods, "
            f"not {scenario.chosen_method}."
        )
    if scenario.job:
        return replace(method, module="fleet.solve")
    if scenario.stages:
        return replace(method, module="stages")
    if scenario.calibrated and scenario.limited:
        return replace(method, module="calibrated_limits")
    if scenario.calibrated and scenario.chosen_method == "cover":
        return replace(method, module="expected_cover")
    return replace(method, module="limits") if scenario.limited else method


def kmeans_could_answer(scenario: Scenario) -> bool:
    """Whether it is a plain question of cover, which k-means can be set against."""
    plain = scenario.given().keys().isdisjoint(_NOT_FOR_ALL - _SEARCHING)
    return plain and scenario.chosen_method == "cover" and not scenario.calibrated


def check_measurable(scenario: Scenario) -> None:
    """Refuse options under which sites cannot be measured, whichever sites those are."""
    _check(scenario, "given", _MEASURING)


def check_calibrating(scenario: Scenario) -> None:
    for option in scenario.given().keys() - COMMAND_OPTIONS["calibrate"].keys():
        raise InputError(f"calibrate cannot honour {flag(option)}; drop it.")
    if scenario.sites is None:
        raise InputError("calibrate needs --sites, the file of the stations that answered.")
    if scenario.response is None:
        raise InputError(
            "calibrate needs each call's recorded time: a column with its unit, as in --response "
            '"attendance:s", or two columns of moments, as in --response "Dispatched,Arrived".'
        )
    if scenario.radius and scenario.radius.unit != "min":
        raise InputError(f"calibrate needs a time, as in --radius 8min; got {scenario.radius}.")
    check_measurable(replace(scenario, response=None, responder=None, radius=None))


def _check(scenario: Scenario, name: str, honours: frozenset[str]) -> None:
    given = scenario.given()
    for option in given.keys() & RECORD_OPTIONS:
        raise InputError(f"{flag(option)} is for siting calibrate; drop it.", (option,))
    for option in given:
        if option in NEEDS and NEEDS[option] not in given:
            raise InputError(f"{flag(option)} needs {flag(NEEDS[option])}.")
        if option in _NOT_FOR_ALL - honours:
            raise InputError(_refusal(option, name), (option,))
        _check_excluded(option, given)
    if scenario.init_file is not None:
        for other in given.keys() & {"starts", "choose_k", "max_units"}:
            raise InputError(
                f"--init with a file runs once from it, so drop {flag(other)}.", (other,)
            )
    if scenario.job or scenario.vehicles:
        _check_fleet(scenario, name)
    elif name == "cover" and not scenario.radius:
        raise InputError("--method cover needs --radius, such as --radius 8km.")
    if "max_units" in given and scenario.radius and not scenario.choose_k:
        raise InputError(
            "--max-units does not limit --radius: drop it, or give --units.", ("max_units",)
        )
    if scenario.future and scenario.target == 1:
        raise InputError(
            "No plan can promise to reach every accident still to come. With --future, give "
            "--units, or a --cover such as 95%."
        )
    if scenario.units == 0 and scenario.existing is None:
        raise InputError("--units 0 needs --existing: there would be no unit at all.")
    if scenario.candidates is None and _places_units(scenario, name):
        if scenario.matrix is not None:
            raise InputError("--matrix needs --candidates, the file of the sites that it names.")
        if isinstance(scenario.capacity, str):
            raise InputError("--capacity from a column needs --candidates; or give a number.")
    if scenario.calibrated:
        _check_calibrated(scenario, name)
    else:
        _check_units(scenario)
    if scenario.limited:
        _check_limits(scenario, name)


def _places_units(scenario: Scenario, name: str) -> bool:
    return name != "given" and (scenario.fixed_units != 0 or bool(scenario.move))


def _check_excluded(option: str, given: Collection[str]) -> None:
    for other in _EXCLUDES.get(option, ()):
        if other in given:
            clash = f"{flag(option)} and {flag(other)} cannot go together; drop one."
            raise InputError(clash, (option, other))


def _check_fleet(scenario: Scenario, name: str) -> None:
    if not scenario.counts_vehicles:
        raise InputError("--vehicles needs --job or --busy.", ("vehicles",))
    if scenario.vehicles and name != "given" and scenario.existing is None:
        raise InputError(
            "--vehicles counts those at --existing sites. For new ones, give --units.",
            ("vehicles",),
        )
    if not scenario.job:
        return
    if scenario.radius and scenario.radius.unit != "min":
        raise InputError(f"--job needs --radius in minutes, not {scenario.radius}.")
    if not _places_units(scenario, name):
        return
    if not scenario.radius:
        raise InputError("--job places vehicles to arrive in time: give --radius, such as 8min.")
    if scenario.target == 1:
        raise InputError(
            "With --job no fleet reaches every call in time, since all may be busy. Give --units, "
            "or a --cover such as 90%."
        )


def _check_calibrated(scenario: Scenario, name: str) -> None:
    if scenario.radius and scenario.radius.unit == "m":
        raise InputError(f"--calibration needs --radius in minutes, not {scenario.radius}.")
    for option in scenario.given():
        if reason := _UNCALIBRATED.get(option):
            raise InputError(
                f"--calibration and {flag(option)} cannot go together: {reason}. Drop one.",
                (option, "calibration"),
            )
    if name == "given" or scenario.job:
        return
    for option in sorted(scenario.given().keys() & {"each", "also"}):
        raise InputError(
            f"With --calibration, evaluate can judge {flag(option)}, but plan cannot aim at it. "
            "Drop one.",
            (option, "calibration"),
        )
    if scenario.limited and scenario.fixed_units is None and scenario.budget is None:
        limit, means = ("--move", "--units") if scenario.move else ("--site-cost", "--budget")
        raise InputError(
            f"With --calibration, {limit} cannot find what a target takes. Give {means}."
        )


def _check_limits(scenario: Scenario, name: str) -> None:
    target = None if name == "given" and not scenario.cover else scenario.target
    if scenario.each and (scenario.by is None or target is None):
        raise InputError("--each needs --by and a target, as in --by district --cover 90%.")
    if scenario.busy and scenario.busy.value == 1:
        raise InputError("--busy must be under 100%.")
    if scenario.busy and target == 1:
        raise InputError(
            "With --busy no plan can expect to cover 100%. Give --units, or a lower --cover."
        )
    check_standards(scenario)
    if name == "median":
        if scenario.fixed_units is None and scenario.budget is None:
            raise InputError(
                "With these limits, give --units, --budget, or --radius with --method cover."
            )
        for option in scenario.given().keys() & {"choose_k", "max_units"}:
            raise InputError(f"{flag(option)} cannot go together with limits; drop it.", (option,))


def check_standards(scenario: Scenario) -> None:
    radius, delay = scenario.radius, scenario.delay
    for option in scenario.given() if scenario.also else ():
        _check_excluded(option, ["also"])
    for standard in scenario.further_standards:
        said = f'--also "{standard.text}"'
        if radius is None:
            raise InputError("--also needs --radius.")
        if standard.radius.unit != radius.unit:
            kind = "a distance" if radius.unit == "m" else "a time"
            raise InputError(f"{said} needs {kind}, as --radius {radius} is.")
        if delay and delay.value >= standard.radius.value:
            raise InputError(f"--delay {delay} leaves no time within {said}.")
        if scenario.busy and standard.share.value == 1:
            raise InputError(f"With --busy no plan can expect to meet {said}. Give a lower share.")


def _refusal(option: str, name: str) -> str:
    if name == "given":
        return f"{flag(option)} has no meaning when given sites are measured; drop it."
    able = [other for other, method in METHODS.items() if option in method.honours]
    return (
        f"The {name} method cannot honour {flag(option)}. Drop it, or use --method "
        f"{' or '.join(able)}."
    )


def _check_units(scenario: Scenario) -> None:
    radius, routed = scenario.radius, scenario.roads is not None or scenario.matrix is not None
    if radius and radius.unit == "m":
        if scenario.roads is not None and re.fullmatch(r"[1-6]?\d(\.\d*)?m", radius.text):
            raise InputError(f"--radius {radius} is in metres. For minutes, write {radius}in.")
        for option in scenario.given().keys() & {"speed", "delay"}:
            raise InputError(f"{flag(option)} needs --radius in minutes, not {radius}.")
    elif not routed and not scenario.speed and (radius or scenario.delay):
        option = f"--radius {radius}" if radius else "--delay"
        raise InputError(f"{option} needs --roads, or --speed for a straight-line estimate.")
    if radius and scenario.delay and scenario.delay.value >= radius.value:
        raise InputError(f"--delay {scenario.delay} leaves no time within --radius {radius}.")
