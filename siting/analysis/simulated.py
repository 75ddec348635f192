"""Plans whose figures are simulated: they meet the same calls, so their runs come in pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from siting.model.comparison import Change, Difference, Entry, Served
from siting.model.errors import InputError
from siting.model.insights import GroupFigures
from siting.model.measures import Service, SimulatedRuns
from siting.model.places import Accidents
from siting.model.scenario import Scenario
from siting.model.travel import Travel
from siting.planning.insights import worst_first
from siting.response.metrics import SHARE_TOLERANCE


def on_same_calls(entries: Sequence[Entry]) -> bool:
    """Whether each was simulated, and on calls that were alike in every respect."""
    found = {entry.service.runs and entry.service.runs.calls_digest for entry in entries}
    return len(found) == 1 and None not in found


def simulated_again(
    entries: Sequence[Entry], basis: Scenario, accidents: Accidents, travel: Travel
) -> list[Service]:
    from siting.planning.fleet.measure import simulated, simulator_for

    assert basis.job is not None
    stored = {str(entry.scenario.job) for entry in entries if entry.scenario.job}
    if basis.job.minutes is None and not basis.accidents and stored != {str(basis.job)}:
        raise InputError(
            f"--job {basis.job} needs --accidents FILE, the file that has its columns."
        )
    dated = accidents.moments and accidents.moments.period
    if not (dated or basis.accidents or isinstance(basis.calls_per_day, float)):
        raise InputError(
            "These plans' folders hold no dates to simulate. Give compare --accidents FILE, or "
            "--calls-per-day as a number."
        )
    simulator = simulator_for(basis, travel, accidents, travel.locate_accidents(accidents))
    return [
        simulated(simulator, entry.sites, f"the sites of {entry.name!r}").service
        for entry in entries
    ]


def with_simulated_groups(
    groups: Sequence[GroupFigures], served: Served
) -> tuple[GroupFigures, ...]:
    """Means over each accident's random calls give a group's mean and cover, and no percentile."""
    runs, grouping = served.service.runs, served.accidents.groups
    if runs is None or runs.replayed or grouping is None:
        return tuple(groups)
    own = runs.groups if runs.grouped_by == grouping.title else {}
    figures = (
        replace(
            of, metrics=own.get(of.name) or replace(of.metrics, median=None, p90=None, max=None)
        )
        for of in groups
    )
    return tuple(sorted(figures, key=worst_first))


def by_runs(change: Change, before: SimulatedRuns, after: SimulatedRuns) -> Change:
    """Calls in a queue are not independent, so the noise is that between runs, not accidents."""
    from siting.response.simulation.figures import half_width

    def paired(name: str, by_accident: Difference | None) -> Difference | None:
        old, new = (getattr(of.metrics, name) for of in (before, after))
        if by_accident is None or by_accident.verdict == "same" or old is None or new is None:
            return by_accident
        width = float(half_width(np.subtract(getattr(after, name), getattr(before, name))))
        verdict = "clear" if abs(new - old) > width + SHARE_TOLERANCE else "noise"
        if before.replayed and by_accident.verdict == "too few":
            verdict = "too few"
        return Difference(new - old, new - old - width, new - old + width, verdict)

    mean = paired("mean", change.mean) if change.same_served else change.mean
    return replace(change, covered=paired("covered", change.covered), mean=mean)
