"""The methods, the options that each honours, and options that contradict each other."""

from dataclasses import dataclass
from importlib import import_module

from siting.model.errors import InputError
from siting.model.options import flag
from siting.model.scenario import LINKAGES, Scenario
from siting.planning.problem import Problem, Solution


@dataclass(frozen=True)
class Method:
    module: str  # in siting.planning, imported only when used; it has `solve(problem)`
    honours: frozenset[str]  # among the options that not every method does
    clusters: bool = False  # places sites by straight lines, whatever the travel

    def solve(self, problem: Problem) -> Solution:
        return import_module(f"siting.planning.{self.module}").solve(problem)


_PLANNING = frozenset({"units", "existing", "existing_only"})
_CHOOSING = frozenset({"units", "choose_k", "max_units"})
_SEARCHING = _PLANNING | {"candidates", "candidates_only", "matrix", "time_limit"}
_CLUSTERING = _CHOOSING | {"explain"}
_RESTARTING = _CLUSTERING | {"starts", "max_iter", "init"}

METHODS = {
    "kmeans": Method("kmeans", _RESTARTING | _PLANNING, clusters=True),
    "cover": Method("cover", _SEARCHING),
    "median": Method("median", _SEARCHING | _CHOOSING),
    "center": Method("center", _SEARCHING | _CHOOSING),
    **dict.fromkeys(LINKAGES, Method("hierarchy", _CLUSTERING | {"cut"}, clusters=True)),
    "ward": Method("hierarchy", _CLUSTERING, clusters=True),  # its heights are not distances
    "divisive": Method("hierarchy", _RESTARTING - {"init"}, clusters=True),
    "em": Method("mixture", _RESTARTING, clusters=True),
    "given": Method("given", frozenset({"sites", "existing", "existing_only", "matrix"})),
}
_NOT_FOR_ALL = frozenset().union(*(method.honours for method in METHODS.values()))

_NEEDS = {
    "cover": "radius",
    "existing_only": "existing",
    "candidates_only": "candidates",
    "road_speeds": "roads",
    "speed_column": "roads",
    "direction": "roads",
    "max_off_road": "roads",
}
_EXCLUDES = {
    "units": ("choose_k", "max_units", "cut"),
    "cut": ("choose_k", "max_units"),
    "roads": ("matrix", "speed", "distance"),
    "matrix": ("speed", "distance"),
    "sites": ("method",),
}


def method_for(scenario: Scenario) -> Method:
    """The scenario's method, once its options are known to make sense together."""
    name, given = scenario.chosen_method, scenario.given()
    method = METHODS[name]
    for option in given:
        if option in _NOT_FOR_ALL - method.honours:
            raise InputError(_refusal(option, name))
        if option in _NEEDS and _NEEDS[option] not in given:
            raise InputError(f"{flag(option)} needs {flag(_NEEDS[option])}.")
        for other in _EXCLUDES.get(option, ()):
            if other in given:
                raise InputError(f"{flag(option)} and {flag(other)} cannot go together; drop one.")
    if scenario.init_file is not None:
        for other in given.keys() & {"starts", "choose_k", "max_units"}:
            raise InputError(f"--init with a file runs once from it, so drop {flag(other)}.")
    if name == "cover" and not scenario.radius:
        raise InputError("--method cover needs --radius, such as --radius 8km.")
    if scenario.choose_k not in (None, "elbow") and not method.clusters:
        raise InputError(f"--choose-k {scenario.choose_k} is for clustering methods, not {name}.")
    if "max_units" in given and scenario.radius and not scenario.choose_k:
        raise InputError("--max-units does not limit --radius: drop it, or give --units.")
    if scenario.units == 0 and scenario.existing is None:
        raise InputError("--units 0 needs --existing: there would be no unit at all.")
    if scenario.matrix is not None and scenario.candidates is None and name != "given":
        raise InputError("--matrix needs --candidates, the file of the sites that it names.")
    _check_units(scenario)
    return method


def _refusal(option: str, name: str) -> str:
    if name == "given":
        return f"{flag(option)} has no meaning when given sites are measured; drop it."
    able = [other for other, method in METHODS.items() if option in method.honours]
    return (
        f"The {name} method cannot honour {flag(option)}. Drop it, or use --method "
        f"{' or '.join(other for other in able if other != 'given')}."
    )


def _check_units(scenario: Scenario) -> None:
    radius, routed = scenario.radius, scenario.roads is not None or scenario.matrix is not None
    if radius and radius.unit == "m":
        for option in scenario.given().keys() & {"speed", "delay"}:
            raise InputError(f"{flag(option)} needs --radius in minutes, not {radius}.")
    elif not routed and not scenario.speed and (radius or scenario.delay):
        option = f"--radius {radius}" if radius else "--delay"
        raise InputError(f"{option} needs --roads, or --speed for a straight-line estimate.")
    if radius and scenario.delay and scenario.delay.value >= radius.value:
        raise InputError(f"--delay {scenario.delay} leaves no time within --radius {radius}.")
