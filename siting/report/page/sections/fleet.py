"""The sections on a simulated fleet. Each is None when the plan has nothing to put in it."""

from typing import Any

import numpy as np
from markupsafe import Markup

from siting.model.fleet import Responses, Simulation
from siting.model.result import Result
from siting.model.week import WEEKDAYS
from siting.report.map.packing import pack
from siting.report.page.assets import fragment, panel_script
from siting.report.page.charts import Line, Mark, share_chart, side_by_side, travel_chart
from siting.report.page.markup import MOST_ROWS, folded, joined, lede, note, table, tag
from siting.report.page.panel import Panel
from siting.report.page.table import SHARE, Cell, figure_cell, share_cell, travel_cell
from siting.report.words import fleet
from siting.report.words.figures import figure_titles
from siting.report.words.formats import format_share, spaced
from siting.report.words.terms import on_which

MOST_PLAYED = 3000  # calls, from the start of the day


def responses(result: Result) -> Panel | None:
    if (simulation := result.simulation) is None:
        return None
    scenario, overall = result.scenario, simulation.overall
    by_group = None
    if simulation.groups and (groups := result.accidents.groups):
        names = [group.name for group in result.insights.groups[:MOST_ROWS]]
        rows = {name: simulation.groups[name] for name in names if name in simulation.groups}
        by_group = folded(
            f"By {groups.title}",
            _figures(result, "Responses by group", groups.title, rows),
            note("Busy is the share of the whole fleet's time that goes on that group."),
        )
    return Panel(
        "Why calls are late" if scenario.radius else "How calls are answered",
        lede(fleet.lateness(scenario, overall), fleet.use(overall), on_which(result)),
        _split(result, overall),
        _figures(result, "Responses", "", {"All calls": overall}),
        by_group,
    )


def hours(result: Result) -> Panel | None:
    simulation, scenario = result.simulation, result.scenario
    if not (
        simulation and len(simulation.hours) > 1 and simulation.workload.pattern in fleet.HOURLY
    ):
        return None
    # A shift that spans midnight is drawn in one piece, in hours from its start.
    start = max(fleet.first_hours(simulation.hours), default=0) if scenario.hours else 0
    x = sorted(start + (hour - start) % 24 for hour in simulation.hours)
    order = [at % 24 for at in x]
    each = [simulation.hours[hour] for hour in order]
    axis: dict[str, Any] = {"x_title": "Hour of the day", "x_format": lambda at: f"{at % 24:02.0f}"}
    times = [
        Line("Mean", x, [of.metrics.mean for of in each]),
        Line("90th percentile", x, [of.metrics.p90 for of in each]),
    ]
    busy = [
        Line("Vehicles busy", x, [of.busy for of in each]),
        Line("Calls that find none free", x, [of.waited for of in each]),
    ]
    charts = [
        travel_chart("Response time", times, unit="min", **axis),
        share_chart("How busy the fleet is", busy, **axis),
    ]
    if scenario.radius:
        covered = (of.metrics.covered for of in each)
        late = [
            Line("In all", x, [None if share is None else 1 - share for share in covered]),
            Line("By distance", x, [of.late_by_distance for of in each]),
            Line("By busy vehicles", x, [of.late_by_busy for of in each]),
        ]
        title = f"Calls not reached within {spaced(scenario.radius)}"
        charts.insert(0, share_chart(title, late, **axis))
    rows = {f"{hour:02}:00": simulation.hours[hour] for hour in order}
    said = fleet.failing_hours(scenario, simulation), fleet.worst_hour(scenario, simulation)
    return Panel(
        "Hour by hour",
        lede(*said, on_which(result)),
        side_by_side(*charts),
        folded("The figures for each hour", _figures(result, "By hour", "Hour", rows)),
        _busy_by_hour(result, simulation, order),
    )


def sizes(result: Result) -> Panel | None:
    if (simulation := result.simulation) is None or len(tried := result.fleet_sizes) < 2:
        return None
    vehicles, titles = [count for count, _ in tried], figure_titles(result)
    marks = [Mark(f"This fleet: {result.units:,}", result.units)]
    title = f"Share {titles['covered'].lower()}"
    covered = Line("In time", vehicles, [of.covered for _, of in tried])
    times = [
        Line(titles[name], vehicles, [getattr(of, name) for _, of in tried])
        for name in ("mean", "p90")
    ]
    charts = [
        share_chart(title, [covered], "Vehicles", marks=marks, from_zero=False),
        travel_chart("Response time", times, "Vehicles", "min", marks=marks),
    ]
    rows = [[count, *(figure_cell(of, name, "min") for name in titles)] for count, of in tried]
    workload = fleet.calls_a_day(result.scenario, simulation.workload.calls_per_day)
    chosen = vehicles.index(result.units) if result.units in vehicles else None
    said = (
        f"Each point is simulated on the same {workload}. "
        "Vehicles are added where they help most or taken where they are missed least, and the "
        "rest stay, so a better fleet of that size may exist."
    )
    figures = table("Size of the fleet", ["Vehicles", *titles.values()], rows, chosen)
    return Panel(
        "How many vehicles?",
        lede(said, on_which(result)),
        side_by_side(*charts),
        folded("The figures for each size", figures),
    )


def day(result: Result) -> Panel | None:
    """A public record has no day."""
    if result.simulation is None or (calls := result.simulation.day) is None:
        return None
    answered = np.flatnonzero(calls.site >= 0)
    rows = answered[np.argsort(calls.at_min[answered], kind="stable")][:MOST_PLAYED]
    if not len(rows):
        return None
    lon, lat = result.accidents.lonlat[calls.accident[rows]].round(5).T
    radius = result.scenario.radius
    late = calls.wait_min[rows] + calls.travel_min[rows] > (radius.value if radius else np.inf)
    columns = {"lon": lon, "lat": lat, "site": calls.site[rows], "late": late}
    for time in "at", "wait", "travel", "job":
        columns[time] = getattr(calls, f"{time}_min")[rows].round(2)
    weekday = WEEKDAYS[calls.weekday]
    name = f"{weekday} {calls.date}" if calls.date else f"a simulated {weekday}"
    packed = {column: pack(values) for column, values in columns.items()}
    return Panel(
        "A day on the map",
        fragment("fleet_day.html", name=name, calls=len(rows), left_out=len(answered) > len(rows)),
        script=panel_script("startDay", "player.js", "day.js"),
        data={"calls": packed, "name": name, "vehicles": result.units},
    )


def _split(result: Result, figures: Responses) -> Markup | None:
    if figures.metrics.covered is None:
        return None
    parts = {
        f"Within {spaced(result.scenario.radius)}": ("in-time", figures.metrics.covered),
        "Late by distance": ("far", figures.late_by_distance),
        "Late by busy vehicles": ("busy", figures.late_by_busy),
    }
    bars = (
        tag("span", class_=kind, style=f"flex-grow:{share or 0:.4f}")
        for kind, share in parts.values()
    )
    keys = (
        tag("span", tag("i", class_=kind), f"{name}: {format_share(share)}")
        for name, (kind, share) in parts.items()
    )
    return tag(
        "div",
        tag("div", *bars, class_="parts", aria_hidden="true"),
        tag("div", *keys, class_="chart-key"),
        class_="split",
    )


def _figures(result: Result, name: str, by: str, rows: dict[str, Responses]) -> Markup:
    wanted = "covered", "mean", "p90"
    titles = {key: title for key, title in figure_titles(result).items() if key in wanted}
    if result.scenario.radius:
        titles |= {"late_by_distance": "Late by distance", "late_by_busy": "Late by busy vehicles"}
    titles |= {"nearest": "From the nearest", "waited": "None free", "busy": "Busy"}

    def cell(figures: Responses, key: str) -> Cell:
        value = getattr(figures.metrics if hasattr(figures.metrics, key) else figures, key)
        low, high = figures.intervals.get(key, (None, None))
        plain = (lambda of: travel_cell(of, "min")) if key in ("mean", "p90") else share_cell
        if low is None:
            return plain(value)
        return plain(value).over(
            fleet.interval(figures, key), {"{}, low": plain(low), "{}, high": plain(high)}
        )

    cells = [
        [
            label,
            Cell(of.calls_per_day, fleet.per_day(of.calls_per_day)),
            *(cell(of, key) for key in titles),
        ]
        for label, of in rows.items()
    ]
    listing = table(name, [by, "Calls a day", *titles.values()], cells)
    said = "Beneath each figure is its 95% interval, unless that is too narrow to show."
    return joined([listing, note(said * any(of.intervals for of in rows.values()))])


def _busy_by_hour(result: Result, simulation: Simulation, order: list[int]) -> Markup | None:
    if simulation.busy_by_hour is None:  # in public
        return None
    names, busy = result.sites.names, simulation.busy_by_hour[:, order].tolist()
    rows = [
        [names[row], *(Cell(share, f"{share:.0%}", SHARE) for share in busy[row])]
        for row in np.flatnonzero(result.sites.fleet)[:MOST_ROWS]
    ]
    return folded(
        "How busy each site is in each hour",
        table("Busy by site and hour", ["Site", *(f"{hour:02}:00" for hour in order)], rows),
    )
