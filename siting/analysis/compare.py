"""Compare plans that are saved or in memory, or the scenarios of a file."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from siting.analysis.basis import (
    ONE_MODEL,
    SHIFT_OPTIONS,
    check_radius_applies,
    check_same_shift,
    check_same_travel,
    common_basis,
    differences,
    plain,
)
from siting.analysis.entries import entry_of, measured_again, on_basis, on_same_accidents
from siting.analysis.scenarios import make_plans
from siting.analysis.simulated import on_same_calls
from siting.analysis.standings import standings_of
from siting.budget import Progress
from siting.inputs.calibration import calibration_of, check_like_calls
from siting.inputs.scenario_file import ScenarioFile, Settings
from siting.inputs.study import read_study
from siting.model.comparison import LIMIT_OPTIONS, MEANING_OPTIONS, Compared, Entry
from siting.model.errors import InputError
from siting.model.fitted import as_fitted
from siting.model.options import flag
from siting.model.result import Result
from siting.model.scenario import READING_OPTIONS, TRAVEL_OPTIONS, Scenario
from siting.model.study import Study
from siting.model.travel import Travel
from siting.planning.methods import check_measurable, check_standards
from siting.planning.travel_models import travel_for


def compare_file(
    file: ScenarioFile, given: Settings, command: str, progress: Progress
) -> tuple[Compared, tuple[Result, ...]]:
    _require_accidents(given.keys() - MEANING_OPTIONS)
    results, basis, apart, prepared, notices = make_plans(file, given, progress)
    entries = list(map(entry_of, results))
    check_standards(basis)
    holds = _holds(basis, apart, entries) and not _unknown_subsets(basis, entries)
    if holds and len({entry.metrics.unit for entry in entries}) == 1:
        entries = on_same_accidents(entries)
    else:
        study, travel = prepared(basis)
        notices += [said for said in _off_road(study, travel) if said not in notices]
        entries = measured_again(entries, basis, study, travel)
    return _compared(file.name, command, basis, entries, notices, progress), results


def compare_saved(
    entries: Sequence[Entry], given: Settings, command: str, progress: Progress
) -> Compared:
    """Their files are not at hand, so what they were made from is checked by its contents."""
    _require_accidents(given)
    carried = ["tiles", "noun"]
    if "accidents" not in given:
        check_same_shift(entries)
        entries = on_same_accidents(entries)
        carried.append("weight")
    if not given.keys() & TRAVEL_OPTIONS:
        check_same_travel(entries)
        carried += TRAVEL_OPTIONS
    scenarios = {entry.name: _with_own_calibration(entry) for entry in entries}
    shared = {name: scenarios[entries[0].name].given().get(name) for name in carried}
    # Only plans with a capacity have a load, and their loads have been compared.
    shared["load"] = next(filter(None, (entry.scenario.load for entry in entries)), None)
    # Plans that were not simulated meet the calls of those that were.
    simulated = [entry.scenario for entry in entries if entry.scenario.job]
    for option in "job", "calls_per_day":
        if len({plain(getattr(scenario, option)) for scenario in simulated}) == 1:
            shared[option] = getattr(simulated[0], option)
    basis = common_basis(scenarios, shared, given, (*SHIFT_OPTIONS, *LIMIT_OPTIONS))

    check_standards(basis)
    if "accidents" not in given and (unknown := _unknown_subsets(basis, entries)):
        raise InputError(
            f"The plans' folders do not say which accidents have {unknown[0]}. Give compare their "
            "file with --accidents."
        )

    apart, notices = given.keys() & {"accidents", *TRAVEL_OPTIONS, *LIMIT_OPTIONS}, []
    if moved := [e.name for e in entries if "radius" in differences(e.scenario, basis)]:
        apart.add("radius")
        whose = ", ".join(map(repr, moved))
        notices.append(
            f"Cover is measured within {basis.radius}, which was not the radius of {whose}."
        )
    if not _holds(basis, apart, entries):
        if not given.keys() & {"roads", "speed", "distance"} and any(
            e.scenario.given().keys() & {"roads", "matrix"} for e in entries
        ):
            raise InputError(
                "These plans must be measured again, and their folders hold no roads or travel "
                f"table. Give compare {ONE_MODEL}, or make them from one scenario file."
            )
        check_measurable(basis)
        study = _study(entries[0], basis, progress)
        travel = travel_for(basis, study)
        entries = measured_again(entries, basis, study, travel)
        notices += [
            "Every plan's sites were measured again, so figures may differ from its own report.",
            *study.notices,
            *_off_road(study, travel),
        ]
        moments = study.accidents.moments
        if basis.job and not (basis.accidents or (moments and moments.dated.any())):
            alike = "day of the week" if moments and moments.timed.any() else "day and hour"
            notices.append(
                f"The plans' folders hold no dates, so every {alike} has as many calls. If their "
                "file has dates, give it to compare with --accidents."
            )
    if basis.calibrated and "calibration" not in given:
        basis = replace(basis, calibration=entries[0].scenario.calibration)  # as it was typed
    name = "compare-" + "-vs-".join(entry.name[:30] for entry in entries[:3])
    return _compared(name, command, basis, entries, notices, progress)


def _require_accidents(given: Collection[str]) -> None:
    for name in READING_OPTIONS:
        if name in given and "accidents" not in given:
            raise InputError(f"{flag(name)} needs --accidents FILE, to measure the plans on.")


def _off_road(study: Study, travel: Travel) -> tuple[str, ...]:
    """As for a plan: notices, or an error if the roads are of another area."""
    return travel.check_on_network(travel.locate_accidents(study.accidents))


def _with_own_calibration(entry: Entry) -> Scenario:
    """The folder that it named may be gone, or hold another fit by now."""
    fitted = entry.study.calibration
    return replace(entry.scenario, calibration=fitted) if fitted else entry.scenario


def _holds(basis: Scenario, apart: set[str], entries: Sequence[Entry]) -> bool:
    """Whether the plans' own travel serves, though they differ from the basis in these options."""
    if basis.job:
        return not apart and on_same_calls(entries)
    return apart <= {"radius"} if basis.nearest_serves else not (apart or basis.also)


def _unknown_subsets(basis: Scenario, entries: Sequence[Entry]) -> list[str]:
    known = {"", *(text for entry in entries for text in entry.accidents.subsets)}
    return [also.only for also in basis.further_standards if also.only not in known]


def _compared(
    name: str,
    command: str,
    basis: Scenario,
    entries: Sequence[Entry],
    notices: Sequence[str],
    progress: Progress,
) -> Compared:
    check_radius_applies(basis.radius, entries[0].metrics.unit)
    progress("Comparing")
    basis = replace(basis, public=basis.public or any(e.scenario.public for e in entries))
    if shift := " on ".join(filter(None, (basis.hours, basis.days))):
        notices = [f"The figures are only for the accidents of {shift}.", *notices]
    standings, marks = standings_of([on_basis(entry, basis) for entry in entries], basis)
    return Compared(basis.name or name, command, basis, standings, marks, tuple(notices))


def _study(first: Entry, basis: Scenario, progress: Progress) -> Study:
    """Of the accidents given to compare, or else of those that the plans hold."""
    if basis.accidents:
        return read_study(basis, progress=progress)
    calibration, roads = calibration_of(basis)[0], None
    basis = as_fitted(basis, calibration)
    if basis.roads is not None:
        from siting.inputs.roads.read import read_roads

        roads = read_roads(basis, progress=progress)
    crs = first.geometry.crs if first.geometry else None
    notices = check_like_calls(calibration, first.accidents, basis)
    return replace(
        first.study, crs=crs, roads=roads, matrix=None, notices=notices, calibration=calibration
    )
