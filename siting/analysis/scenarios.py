"""Make the plans of a scenario file, reading each input and preparing each travel model once."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from threading import Event
from typing import Any, NamedTuple

from siting.analysis.basis import BASIS_OPTIONS, common_basis, differences, parsed, plain, stated_in
from siting.analysis.firm.analyst import FirmAnalyst
from siting.budget import Progress
from siting.compiled import thread_count
from siting.inputs.scenario_file import ScenarioFile, Settings, scenario_of
from siting.inputs.study import read_study
from siting.model.comparison import MEANING_OPTIONS
from siting.model.errors import InputError
from siting.model.options import flag
from siting.model.result import Result
from siting.model.scenario import PLANNING_OPTIONS, TRAVEL_OPTIONS, Scenario
from siting.model.study import Study
from siting.model.travel import Travel
from siting.planning.methods import NEEDS, check_measurable, method_for
from siting.planning.planner import make_plan
from siting.planning.travel_models import travel_for

MOST_ACCIDENTS_ABREAST = 50_000
_FOR_EVERY_PLAN = ("public", "public_names", "tiles", "seed", "noun")


class Job(NamedTuple):
    scenario: Scenario
    study: Study
    travel: Travel


class Made(NamedTuple):
    results: tuple[Result, ...]
    basis: Scenario
    apart: set[str]  # the options in which any plan differs from the basis
    prepared: Callable[[Scenario], tuple[Study, Travel]]
    notices: list[str]


def make_plans(file: ScenarioFile, given: Settings, progress: Progress) -> Made:
    """`given` to compare says how the plans are measured; it changes no scenario's question."""
    settings = {name: _settings(file, name, given) for name in file.own}
    scenarios = {name: scenario_of(own) for name, own in settings.items()}
    for name, scenario in scenarios.items():
        with _blame(name, file):
            method_for(scenario)
    basis = _basis(file, scenarios, given)
    apart = {name: differences(scenario, basis) for name, scenario in scenarios.items()}
    _check_basis(basis, scenarios, apart)

    memo: dict[Any, Any] = {}
    travels: dict[Any, Travel] = {}

    def prepared(scenario: Scenario) -> tuple[Study, Travel]:
        study = read_study(scenario, progress=progress, memo=memo)
        key = _travel_key(scenario, study)
        if key not in travels:
            travels[key] = travel_for(scenario, study)
        return study, travels[key]

    jobs = {}
    for name, scenario in scenarios.items():  # a bad file is found before any long search
        with _blame(name, file):
            jobs[name] = Job(scenario, *prepared(scenario))
    results = _plan_each(file, jobs, progress)

    notices = [
        f"{name!r} was planned with other settings, and is measured here like the rest. "
        f"They are {', '.join(map(flag, sorted(names)))}."
        for name, names in apart.items()
        if names
    ]
    differing = {option for options in apart.values() for option in options}
    return Made(tuple(results), basis, differing, prepared, notices + _notices(results))


def _plan_each(file: ScenarioFile, jobs: dict[str, Job], progress: Progress) -> list[Result]:
    """Two at a time, since a search seldom fills the machine; alone if large or against a clock."""
    stopped = Event()

    def plan(name: str) -> Result:
        def aloud(status: str) -> None:
            if stopped.is_set():  # by Ctrl-C, or by another scenario's error
                raise CancelledError
            progress(f"{name}: {status}")

        scenario, study, travel = jobs[name]
        with _blame(name, file):
            return make_plan(scenario, study, aloud, travel, analyst=FirmAnalyst())

    alone = any(
        job.scenario.time_limit or len(job.study.accidents) > MOST_ACCIDENTS_ABREAST
        for job in jobs.values()
    )
    pool = ThreadPoolExecutor(1 if alone else min(2, thread_count()))
    try:
        return list(pool.map(plan, jobs))
    except BaseException:  # a finished plan goes on reporting, as its deferred figures are read
        stopped.set()
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _settings(file: ScenarioFile, name: str, given: Settings) -> Settings:
    own = file.own[name]
    dropped = {key for key, value in own.items() if value is None}
    shared = {key: value for key, value in file.shared.items() if NEEDS.get(key) not in dropped}
    if own.get("sites") and not all((shared | other).get("sites") for other in file.own.values()):
        shared = {key: value for key, value in shared.items() if key not in PLANNING_OPTIONS}
    meaning = {
        key: given[key] for key in MEANING_OPTIONS if key in given and "accidents" not in given
    }
    for_all = {key: given[key] for key in _FOR_EVERY_PLAN if key in given}
    return meaning | shared | own | for_all | {"name": name}


def _basis(file: ScenarioFile, scenarios: dict[str, Scenario], given: Settings) -> Scenario:
    """An option that some scenarios leave out, and the top of the file too, has its default."""
    options = (*BASIS_OPTIONS, *_FOR_EVERY_PLAN, "radius", "name", "title")
    shared = parsed({option: file.shared.get(option) for option in options})
    everywhere = set.intersection(*(set(stated_in(each)) for each in scenarios.values()))
    basis = common_basis(scenarios, shared, given, strict={"holdout", *everywhere})
    # A travel table and a column of capacities are read together with the sites that they name.
    if basis.matrix is not None or isinstance(basis.capacity, str):
        options = ("candidates", "candidates_only", "existing", "existing_only")
        basis = replace(basis, **parsed({option: file.shared.get(option) for option in options}))
    return basis


def _check_basis(
    basis: Scenario, scenarios: dict[str, Scenario], apart: dict[str, set[str]]
) -> None:
    for name, options in apart.items():
        if "holdout" in options and basis.holdout is not None:
            raise InputError(
                f"Scenario {name!r} has a holdout of its own, so it may have seen accidents that "
                "the others hold out. Give one holdout, at the top of the file."
            )
        if basis.matrix is not None and scenarios[name].matrix is None:
            raise InputError(
                f"Scenario {name!r} has no matrix, so the shared one cannot measure it."
            )
    if any(apart.values()):
        try:
            check_measurable(replace(basis, candidates=None, candidates_only=()))
        except InputError as error:
            raise InputError(f"The shared settings cannot measure every plan: {error}") from None


def _travel_key(scenario: Scenario, study: Study) -> tuple[Any, ...]:
    """All that a travel model depends on. Studies that share a part hold the very same object."""
    projected_on = study.accidents if scenario.distance == "projected" else None
    options = (plain(getattr(scenario, name)) for name in TRAVEL_OPTIONS)
    unit = scenario.radius and scenario.radius.unit
    return *map(id, (study.roads, study.matrix, projected_on)), unit, *options


def _notices(results: list[Result]) -> list[str]:
    """Each once, with its scenario's name unless they all share it."""
    said = dict.fromkeys(notice for result in results for notice in result.notices)
    names = {n: [r.scenario.name or "" for r in results if n in r.notices] for n in said}
    return [
        notice if len(whose) == len(results) else f"{', '.join(whose)}: {notice}"
        for notice, whose in names.items()
    ]


@contextmanager
def _blame(name: str, file: ScenarioFile) -> Iterator[None]:
    """Say which scenario an error belongs to, and how it can drop a shared option."""
    try:
        yield
    except InputError as error:
        shared = [
            key for key in error.droppable if key in file.shared and key not in file.own[name]
        ]
        advice = f" To drop a shared setting here, write {shared[0]} = false." if shared else ""
        raise InputError(f"Scenario {name!r}: {error}{advice}") from None
