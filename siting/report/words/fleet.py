"""What is said of vehicles: their workload, their response, and why calls are late."""

from collections.abc import Collection

import numpy as np

from siting.model.fleet import Responses, Simulation
from siting.model.measures import SimulatedRuns
from siting.model.result import Measured, Result
from siting.model.scenario import Scenario
from siting.report.words.formats import (
    MOST_NAMED,
    capitalised,
    counted,
    format_share,
    format_travel,
    listed,
    spaced,
)
from siting.report.words.places import described
from siting.report.words.terms import FEWEST_IN_PUBLIC, headline_within, unit_of

PATTERNS = {
    "week": "with the accidents' own pattern over the week",
    "hours": "with the accidents' own pattern over the day",
    "weekdays": "evenly through each day, since the accidents have no clock times",
    "": "evenly through the week, since the accidents have no days or clock times",
}
HOURLY = ("week", "hours")  # the patterns in which one hour differs from another
RULES = (
    "The nearest free vehicle goes. If none is free, calls wait their turn for the next to come "
    "free. A response is the wait plus the travel.",
    "A vehicle is busy for its travel and its job, and then starts again from its own site. "
    "Breaks, shifts and calls that need several vehicles are not modelled.",
)


def per_day(calls: float) -> str:
    return f"{calls:,.0f}" if calls >= 99.5 else f"{calls:.3g}"


def calls_a_day(scenario: Scenario, calls: float) -> str:
    """Such as "85 calls a day in the hours 22:00-06:00"."""
    hours = f" in the hours {scenario.hours}" if scenario.hours else ""
    days = f" on {scenario.days}" if scenario.days else ""
    return f"{per_day(calls)} call{'s' * (per_day(calls) != '1')} a day{hours}{days}"


def reach(plan: Result, simulation: Simulation) -> str:
    """The rest of a headline whose subject is the vehicles."""
    scenario, one = plan.scenario, plan.units == 1
    metrics = (plan.insights.holdout or plan).metrics
    covered, mean = metrics.covered, metrics.mean
    workload = f"at {calls_a_day(scenario, simulation.workload.calls_per_day)}"
    kept_back = "kept back as a test " * bool(plan.study.held_out)
    if covered is None:
        weighted = "weighted " * (scenario.weight is not None)
        soon = f"in a {weighted}mean of {format_travel(mean, 'min')}"
        return f"answer{'s' * one} calls {kept_back}{soon}, {workload}"
    calls = "of calls" + ", by weight," * (scenario.weight is not None)
    within = headline_within(scenario)
    return f"reach{'es' * one} {format_share(covered)} {calls} {kept_back}{within}, {workload}"


def workload_note(scenario: Scenario, simulation: Simulation) -> str:
    workload = simulation.workload
    job = f"jobs of {workload.job_min:,.3g} min on average"
    recorded, days = workload.recorded_per_day, workload.recorded_days or 0
    said = f"The workload is {calls_a_day(scenario, workload.calls_per_day)}, with {job}"
    if scenario.calls_per_day is not None:
        own = f"; the accidents come to {per_day(recorded)} a day" if recorded else ""
        return f"{said}{own}."
    period = f" of {counted(days, 'day')}" * bool(days)
    return (
        f"{said}: the accidents{period}, and no other work. If the service has "
        "more calls a day (--calls-per-day), it does worse than this."
    )


def basis_notes(plan: Measured) -> list[str]:
    if (simulation := plan.simulation) is None:
        return []
    return [workload_note(plan.scenario, simulation), method_note(simulation)]


def same_calls_note(basis: Scenario, runs: SimulatedRuns | None) -> str:
    if runs is None:
        return ""
    how = "replayed as recorded" if runs.replayed else "drawn at random"
    return f"Every plan meets the same {calls_a_day(basis, runs.calls_per_day)}, {how}."


def overload_note(plan: Measured) -> str:
    if plan.simulation is None or (least := plan.simulation.least_vehicles) is None:
        return ""
    return (
        f"The fleet cannot keep up: its calls are more work than {counted(plan.units, 'vehicle')} "
        f"can do in the time, so waits keep growing. At these sites it takes at least {least:,}."
    )


def interval(figures: Responses, name: str) -> str:
    """Such as "91.2% to 91.6%"; empty for a replay, and where chance hardly matters."""
    if name not in figures.intervals:
        return ""
    in_minutes = name in ("mean", "median", "p90", "mean_wait")
    low, high = (
        f"{value:,.2f} min" if in_minutes else f"{value:.1%}" for value in figures.intervals[name]
    )
    return "" if low == high else f"{low.removesuffix(' min')} to {high}"


def method_note(simulation: Simulation) -> str:
    if simulation.workload.replayed:
        return f"The {counted(simulation.calls, 'call')} were replayed as they were recorded."
    name = "covered" if "covered" in simulation.overall.intervals else "mean"
    span = interval(simulation.overall, name)
    figure = {"covered": "share in time", "mean": "mean response"}[name]
    return (
        f"The figures are from {simulation.calls:,} simulated calls, drawn at random "
        f"{PATTERNS[simulation.workload.pattern]}."
    ) + f" Chance in the draws alone puts the {figure} at {span} (95% interval)." * bool(span)


def lateness(scenario: Scenario, figures: Responses) -> str:
    """Distance needs a site, and busy vehicles need a crew."""
    far, busy = figures.late_by_distance, figures.late_by_busy
    if far is None or busy is None:
        return ""
    if not far + busy:
        return "No call is late."
    distance = "distance or a slow journey" if scenario.calibrated else "distance"
    return (
        f"Of the late calls, {far / (far + busy):.0%} are due to {distance}, which needs a nearer "
        f"site, and {busy / (far + busy):.0%} to busy vehicles, which needs more crews."
    )


def use(figures: Responses) -> str:
    return (
        f"Vehicles are busy {format_share(figures.busy)} of the time. The nearest site answers "
        f"{format_share(figures.nearest)} of calls, and {format_share(figures.waited)} have to "
        "wait for a vehicle."
    )


def worst_hour(scenario: Scenario, simulation: Simulation) -> str:
    """Among the hours with more than a few calls."""
    days = simulation.calls / simulation.overall.calls_per_day
    hours = {
        hour: of
        for hour, of in simulation.hours.items()
        if of.metrics.mean is not None and of.calls_per_day * days >= 4 * FEWEST_IN_PUBLIC
    }
    if len(hours) < 2 or simulation.workload.pattern not in HOURLY:
        return ""
    hour = min(hours, key=lambda at: (hours[at].metrics.covered, -(hours[at].metrics.mean or 0)))
    worst = hours[hour]
    figure = f"a mean response of {format_travel(worst.metrics.mean, 'min')}"
    if scenario.radius:
        figure = f"{format_share(worst.metrics.covered)} within {spaced(scenario.radius)}"
    return (
        f"The worst hour starts at {hour:02}:00, with {figure} and vehicles "
        f"{format_share(worst.busy)} busy."
    )


def summary_lines(result: Result) -> list[str]:
    if free := result.insights.first_free:
        median, p90 = (format_travel(of, unit_of(result)) for of in (free.median, free.p90))
        held = " on the held-out accidents" * bool(result.insights.holdout)
        return [f"From the nearest that are free{held}: median {median}, 90th percentile {p90}."]
    if (simulation := result.simulation) is None:
        return []
    overall, scenario = simulation.overall, result.scenario
    return [use(overall), lateness(scenario, overall), worst_hour(scenario, simulation)]


def stationed(plan: Measured) -> list[str]:
    """The sites that gain vehicles, and then the busiest others."""
    sites, word = plan.sites, plan.scenario.unit_word
    added = np.zeros(len(sites), int) if sites.added is None else sites.added * sites.existing
    changed = (added > 0) | (~sites.existing & bool(plan.optimality))
    busy = plan.simulation.busy if plan.simulation else np.full(len(sites), np.nan)
    rows = np.lexsort((-np.nan_to_num(busy), ~changed))[:MOST_NAMED].tolist()
    lines = [f"{capitalised(word.plural)} by site:"]
    for said, row in zip(described(plan, sites.take(rows)), rows, strict=True):
        gains = f", {added[row]:,} of them added" if added[row] < sites.fleet[row] else ", added"
        share = "" if np.isnan(busy[row]) else f"; busy {format_share(busy[row])}"
        lines.append(f"  {said}: {sites.fleet[row]:,}{gains * bool(added[row])}{share}")
    more = len(sites) - len(rows)
    return lines + [f"  and {counted(more, 'more site')} in sites.csv"] * bool(more)


def first_hours(hours: Collection[int]) -> list[int]:
    """Those that start a stretch of these, which may span midnight."""
    return sorted(hour for hour in hours if (hour - 1) % 24 not in hours)


def failing_hours(scenario: Scenario, simulation: Simulation) -> str:
    """The hours that miss the target."""
    if (target := scenario.target) is None or len(simulation.hours) < 2:
        return ""
    hours = {
        hour
        for hour, of in simulation.hours.items()
        if (of.metrics.covered or 0) < target and of.metrics.covered is not None
    }
    if not hours or len(hours) == len(simulation.hours):
        return f"The target of {scenario.cover} is {'missed' if hours else 'met'} in every hour."
    spans = []
    for start in first_hours(hours):
        end = next(hour % 24 for hour in range(start, start + 25) if hour % 24 not in hours)
        spans.append(f"from {start:02}:00 to {end:02}:00")
    return f"The target of {scenario.cover} is missed {listed(spans[:MOST_NAMED], len(spans))}."
