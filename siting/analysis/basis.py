"""The accidents, weights, travel, radius and limits by which all plans are measured."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from siting.inputs.calibration import digest_of_fit
from siting.inputs.scenario_file import Settings, scenario_of
from siting.model.calibration import Calibration
from siting.model.comparison import LIMIT_OPTIONS, NOT_SIMULATED, Entry
from siting.model.errors import InputError
from siting.model.fitted import ROAD_OPTIONS
from siting.model.folder_format import TRAVEL_COLUMNS
from siting.model.options import flag
from siting.model.quantities import Quantity
from siting.model.scenario import READING_OPTIONS, TRAVEL_OPTIONS, Scenario
from siting.report.words.naming import typed_option

# What the plans must share to be compared fairly, beside the radius.
BASIS_OPTIONS = ("accidents", *READING_OPTIONS, "holdout", *TRAVEL_OPTIONS, *LIMIT_OPTIONS)
# They set the speeds and what --calls-per-day counts, so they hold for other accidents too.
SHIFT_OPTIONS = ("hours", "days")
ONE_MODEL = "--calibration FOLDER, --roads FILE, --speed 50km/h or --distance haversine"
_BY_ROAD = ("roads", *ROAD_OPTIONS, "max_off_road")


def common_basis(
    plans: Mapping[str, Scenario], shared: Settings, given: Settings, strict: Collection[str]
) -> Scenario:
    """Each option as it is `given` to compare, else as all `plans` have it, else as `shared`.

    Plans that still differ in one of `strict` are refused; any other option has its default.
    """
    chosen, basis = parsed(given), dict(shared)
    stated = {name: stated_in(scenario) for name, scenario in plans.items()}
    simulated = chosen.get("job") or basis.get("job") or all(s.job for s in plans.values())
    for option in BASIS_OPTIONS:
        values = {name: own.get(option) for name, own in stated.items()}
        if simulated and option in NOT_SIMULATED:
            basis.pop(option, None)
        elif len(set(map(plain, values.values()))) == 1:
            basis[option] = next(iter(values.values()))
        elif option in strict and option not in chosen and basis.get(option) is None:
            raise InputError(
                _differing(option, values, saved=not any(s.accidents for s in plans.values()))
            )
    for option in chosen.keys() & SHIFT_OPTIONS:
        counted = isinstance(basis.get("calls_per_day"), float) and "calls_per_day" not in chosen
        if counted and chosen[option] != basis.get(option):
            raise InputError(
                f"The plans' --calls-per-day is not for {flag(option)} {chosen[option]}. Give "
                "compare the --calls-per-day of those times."
            )
    radii = {name: scenario.radius for name, scenario in plans.items()}
    radius = chosen.get("radius") or shared.get("radius") or _only_radius(radii)
    for option in _superseded(basis, chosen, radius):
        basis.pop(option, None)
    if radius and not any(map((basis | chosen).get, ("capacity", "job"))):
        # Each plan is held to every plan's standards.
        asked = (also for plan in plans.values() for also in plan.further_standards)
        basis["also"] = tuple({also.text: 0 for also in asked if also.radius.unit == radius.unit})
    settings: Settings = basis | chosen | {"radius": radius}
    return Scenario(**{option: value for option, value in settings.items() if value is not None})


def parsed(settings: Settings) -> Settings:
    scenario = scenario_of(settings)
    return {name: getattr(scenario, name) for name, value in settings.items() if value is not None}


def stated_in(scenario: Scenario) -> Settings:
    return scenario.given() | ({"accidents": scenario.accidents} if scenario.accidents else {})


def differences(scenario: Scenario, basis: Scenario) -> set[str]:
    return {
        name
        for name in (*BASIS_OPTIONS, "radius")
        if plain(getattr(scenario, name)) != plain(getattr(basis, name))
    }


def plain(value: Any) -> str:
    """The same for values that mean the same."""
    if isinstance(value, Calibration):
        return digest_of_fit(value)
    return repr((value.value, value.unit) if isinstance(value, Quantity) else value)


def check_same_shift(entries: Sequence[Entry]) -> None:
    for option in SHIFT_OPTIONS:
        values = {entry.name: getattr(entry.scenario, option) for entry in entries}
        if len(set(values.values())) > 1:
            raise InputError(_differing(option, values, saved=True))


def check_same_travel(entries: Sequence[Entry]) -> None:
    first, ours = entries[0], _travel_settings(entries[0])
    for entry in entries:
        theirs = _travel_settings(entry)
        for name, value in ours.items():
            if (other := theirs.get(name)) != value:
                raise InputError(
                    f"The plans measure travel differently: {name} is {value or 'not set'} for "
                    f"{first.name!r} and {other or 'not set'} for {entry.name!r}. Measure them "
                    f"all in one way by giving compare {ONE_MODEL}."
                )


def check_radius_applies(radius: Quantity | None, unit: str) -> None:
    if radius and radius.unit != unit:
        kind, needed = {
            "m": ("distance", "--speed 50km/h or --roads FILE"),
            "min": ("time", "--distance haversine or --roads FILE"),
        }[unit]
        raise InputError(
            f"The plans are measured in {kind}, so a radius of {radius} cannot apply. Give a "
            f"{kind} as --radius, or measure them again by adding {needed}."
        )


def _superseded(basis: Settings, chosen: Settings, radius: Quantity | None) -> set[str]:
    """The plans' options that do not go with those given to compare."""
    dropped = {*READING_OPTIONS, "holdout"} - {*SHIFT_OPTIONS} if "accidents" in chosen else set()
    if "roads" in chosen:
        dropped |= {"distance", "speed", "matrix"}
    elif chosen.keys() & {"speed", "distance"}:
        dropped |= {*_BY_ROAD, "matrix"}
        if "speed" not in chosen and not basis.get("speed"):
            dropped.add("delay")
    if radius and radius.unit == "m":
        dropped |= {"speed", "delay", "calibration"}
    if chosen.get("calibration", "none") != "none":
        dropped |= {"speed", "delay", "matrix", *ROAD_OPTIONS}
    elif chosen.keys() & {"speed", "delay"} and basis.get("calibration") != "none":
        dropped.add("calibration")
    return dropped


def _only_radius(radii: Mapping[str, Quantity | None]) -> Quantity | None:
    stated = {name: radius for name, radius in radii.items() if radius}
    if len(set(map(plain, stated.values()))) > 1:
        each = ", ".join(f"{radius} for {name!r}" for name, radius in stated.items())
        raise InputError(
            f"The plans differ in radius: {each}. Measure them all at one by giving compare a "
            f"radius, such as --radius {next(iter(stated.values()))}."
        )
    return next(iter(stated.values()), None)


def _differing(option: str, values: Mapping[str, Any], saved: bool) -> str:
    if not saved:
        return (
            f"The scenarios differ in {option}, so they cannot be compared fairly. Put the one to "
            "measure them all by at the top of the file."
        )
    needs = " with --accidents FILE" * (option in SHIFT_OPTIONS)
    each = (f"{typed_option(option, own) or 'none'} for {name!r}" for name, own in values.items())
    return (
        f"The plans differ in {flag(option)}: {', '.join(each)}. Measure them all under one by "
        f"giving compare {flag(option)}{needs}."
    )


def _travel_settings(entry: Entry) -> dict[str, Any]:
    """By name in words. Plans are measured alike when these are equal."""
    scenario, line = entry.scenario, entry.geometry
    settings: dict[str, Any] = {"the unit": TRAVEL_COLUMNS[entry.metrics.unit]}
    if fitted := entry.study.calibration:
        settings["--calibration"] = digest_of_fit(fitted)[:23]
    else:
        settings["--calibration"] = None
        if scenario.roads is not None and entry.metrics.unit == "min":
            counted = "left out" if scenario.calibration == "none" else "counted"
            settings["the time to start and stop"] = counted
    if fitted and fitted.travel == "straight":
        return {"the kind": "straight lines", **settings, "--distance": scenario.distance}
    if line:
        return {
            "the kind": "straight lines",
            **settings,
            "--distance": line.crs or "haversine",
            "--speed": f"{0.06 / line.per_m:.10g}km/h" if scenario.speed else None,
            "--delay": f"{line.delay:.10g}min",
        }
    kind = "matrix" if scenario.roads is None else "roads"
    settings[f"the {kind} file's hash"] = " ".join(
        file.digest[:23] for file in entry.study.files if file.option == kind
    )
    if kind == "roads":  # a later release may read speeds and turns differently
        settings["siting's version"] = entry.version
    for name in ("max_off_road",) if fitted else (*_BY_ROAD[1:], "delay"):  # a fit has the rest
        value = typed_option(name, stated := getattr(scenario, name))
        settings[flag(name)] = getattr(stated, "value", value) or None
    return {"the kind": kind, **settings}
