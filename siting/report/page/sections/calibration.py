"""The sections of a calibration's page."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np
from markupsafe import Markup

from siting.calibration.calibrate import Fitted
from siting.calibration.check import Pair, Times
from siting.model.arrays import totals_by
from siting.model.calibration import TimeFigures
from siting.model.week import WEEKDAYS
from siting.report.page.charts import Line, Mark, line_chart, percent, share_chart, side_by_side
from siting.report.page.markup import folded, joined, lede, table, titled
from siting.report.page.panel import Panel
from siting.report.page.sections.basis import again, inputs_note, resting_on
from siting.report.page.table import SHARE, Cell, figure_cell, travel_cell
from siting.report.words import calibration as words
from siting.report.words.board import for_a_board
from siting.report.words.formats import capitalised, spaced, travel_scale
from siting.report.words.naming import command

BAND_CALLS, MOST_BANDS = 40, 12  # of the chart by travel
OPEN_ROWS, HEAD_ROWS, MOST_LISTED = 12, 6, 1000
SIDES = ("recorded", "predicted")  # the fields of a `Pair`
ROUGH = (
    "Large misses on many calls come first. A row with few calls differs by chance alone: with "
    "100, by up to 10 points."
)


def distribution(fitted: Fitted) -> Panel:
    trial, radius = fitted.trial, fitted.scenario.radius
    longest = max(np.quantile(trial.recorded.minutes, 0.99), radius.value if radius else 0)
    minutes = np.linspace(0, longest, 100)
    if trial.recording.whole_minutes:
        minutes = np.arange(np.ceil(longest) + 1)
    lines = [
        Line(name, minutes.tolist(), times.share_within(minutes).tolist())
        for name, times in (("Recorded", trial.recorded), ("Predicted", trial.predicted))
    ]
    marks = [Mark(spaced(radius), radius.value)] if radius else []
    chart = line_chart("Share of the test calls reached", lines, "Minutes", percent, marks)
    cells = [[name, *_cells(fitted, row)] for name, row in words.compared(fitted).items()]
    figures = table("Test calls", ["Test calls", *words.figure_titles(fitted).values()], cells)
    charts = side_by_side(chart, *_by_travel(fitted))
    return Panel("Predicted beside recorded", lede(words.tested_on(fitted)), figures, charts)


def by_hour(fitted: Fitted) -> Panel | None:
    if not (pairs := fitted.trial.by(fitted.trial.calls.hour)):
        return None
    hours = list(pairs)
    charts = [_pair_chart(fitted, name, "Hour", hours, pairs) for name in _charted(fitted)]
    figures = _pairs_table(fitted, "Test by hour", "Hour", pairs, "{:02}:00".format)
    return Panel("By hour", side_by_side(*charts), figures)


def by_station(fitted: Fitted) -> Panel:
    pairs = _worst_first(fitted.trial.by(fitted.trial.calls.station))
    figures = _pairs_table(
        fitted, "Test by station", "Station", pairs, lambda at: words.station_name(fitted, at)
    )
    return Panel("By station", lede("Test calls by their nearest station.", ROUGH), figures)


def by_group(fitted: Fitted) -> Panel | None:
    if (groups := fitted.study.accidents.groups) is None:
        return None
    pairs = _worst_first(fitted.trial.by(fitted.trial.calls.group))
    figures = _pairs_table(
        fitted, "Test by group", capitalised(groups.title), pairs, fitted.group_names.__getitem__
    )
    said = ""
    if fitted.scenario.radius and len(pairs) > 1:
        mean = np.mean([abs(_miss(pair)) for pair in pairs.values()])
        said = f"A group's share is off by {mean * 100:.1f} points on average."
    return Panel(f"By {groups.title}", lede(said, ROUGH), figures)


def positions(fitted: Fitted) -> Panel | None:
    if not fitted.suspects:
        return None
    rows = [
        [
            words.station_name(fitted, each.station),
            each.calls,
            travel_cell(round(each.shift_m, -2), "m"),
            *(Cell(degrees, f"{degrees:.3f}") for degrees in each.lonlat[::-1].tolist()),
        ]
        for each in fitted.suspects
    ]
    titles = ["Station", "Calls", "Off by about", "Likelier latitude", "Likelier longitude"]
    said = (
        "The times of these stations' calls fit another place far better than the listed one. The "
        "position may be wrong, the station may have moved, or its vehicles may wait elsewhere. "
        "The model uses the listed positions: correct any that are wrong, and calibrate again."
    )
    return Panel("Positions to check", lede(said), table("Positions", titles, rows))


def service(fitted: Fitted) -> Panel:
    """The records themselves: all calls, and no model."""
    calls, groups = fitted.calls, fitted.study.accidents.groups
    times = Times.recorded(calls.minutes, calls.weight, fitted.trial.radius_min)
    codes = calls.group if groups else calls.station
    counts, figures = np.bincount(codes), times.by(codes)
    slowest = sorted(figures, key=lambda code: -figures[code].p90)[:MOST_LISTED]
    name = fitted.group_names.__getitem__ if groups else lambda at: words.station_name(fitted, at)
    title = capitalised(groups.title) if groups else "Nearest station"
    rows = [["All calls", len(calls), *_cells(fitted, times.figures())]]
    rows += [[name(code), counts[code], *_cells(fitted, figures[code])] for code in slowest]
    titles = [title, "Calls", *words.figure_titles(fitted).values()]
    by_name = _foldable("Recorded service", titles, rows, len(figures), chosen=0)
    said = f"All {len(calls):,} calls, with no model. The longest 90th percentiles come first."
    charts = [*_when(fitted), *_trend(fitted, times)]
    return Panel("The service as recorded", lede(said), by_name, side_by_side(*charts))


def basis(fitted: Fitted) -> Panel:
    counts = words.row_counts(fitted)
    rows = [["Read", sum(counts.values())], *([for_a_board(text), n] for text, n in counts.items())]
    data = titled("The data", table("Rows", ["Rows", "Count"], rows), inputs_note(fitted.study))
    lasting = "It holds while crews, traffic and the load on each station stay as they were."
    assumed = [words.timed(fitted), *words.model(fitted), lasting]
    return resting_on(assumed, data, again(command(fitted.scenario)))


def _by_travel(fitted: Fitted) -> list[Markup]:
    travel = fitted.trial.calls.travel
    count = int(np.clip(len(travel) // BAND_CALLS, 2, MOST_BANDS))
    band = np.quantile(travel, np.arange(1, count) / count).searchsorted(travel)
    pairs = fitted.trial.by(band)
    middles = np.array([np.median(travel[band == own]) for own in pairs])
    if fitted.calibration.travel == "roads":
        scale, title = 1.0, "Free-flow minutes from the nearest station"
    else:
        scale, symbol = travel_scale(middles.max(), "m")
        title = f"Distance from the nearest station ({symbol})"
    places = (middles / scale).round(2).tolist()
    return [_pair_chart(fitted, name, title, places, pairs) for name in _charted(fitted)]


def _when(fitted: Fitted) -> list[Markup]:
    hour, weekday = fitted.calls.hour, fitted.calls.weekday
    parts = []
    if (hour >= 0).any():
        line = Line("Calls", range(24), totals_by(hour, 24).tolist())
        parts.append(line_chart("Calls by hour", [line], "Hour"))
    if (weekday >= 0).any():
        counts = totals_by(weekday, 7)
        rows = [
            [day, Cell(int(count), f"{count:,}").with_bar(count / counts.max())]
            for day, count in zip(WEEKDAYS, counts, strict=True)
        ]
        parts.append(table("Calls by weekday", ["Weekday", "Calls"], rows))
    return parts


def _trend(fitted: Fitted, times: Times) -> list[Markup]:
    """A strike, a hard winter or a new way of logging shows here."""
    month = fitted.calls.month
    if not (dated := month[month >= 0]).size or not 2 < np.ptp(dated) < len(dated) / BAND_CALLS:
        return []
    figures = times.by(np.where(month >= 0, month - dated.min(), -1))
    lines = [
        Line(title, [at + 1 for at in figures], [getattr(own, name) for own in figures.values()])
        for name, title in (("median", "Median"), ("p90", "90th percentile"))
    ]
    year, first = divmod(int(dated.min()), 12)
    x_title = f"Month (1 is {year}-{first + 1:02})"
    return [line_chart("Response by month, in minutes", lines, x_title, tip_format="{:.1f}".format)]


def _charted(fitted: Fitted) -> tuple[str, str]:
    return "median", "covered" if fitted.scenario.radius else "p90"


def _pair_chart(
    fitted: Fitted, name: str, x_title: str, places: list[Any], pairs: Mapping[int, Pair]
) -> Markup:
    lines = [
        Line(side.title(), places, [getattr(getattr(pair, side), name) for pair in pairs.values()])
        for side in SIDES
    ]
    if name == "covered":
        title = f"Share within {spaced(fitted.scenario.radius)}"
        return share_chart(title, lines, x_title)
    title = f"{words.figure_titles(fitted)[name]} response, in minutes"
    return line_chart(title, lines, x_title, tip_format="{:.1f}".format)


def _pairs_table(
    fitted: Fitted, sheet: str, title: str, pairs: Mapping[int, Pair], name: Callable[[int], str]
) -> Markup:
    figures = {key: head for key, head in words.figure_titles(fitted).items() if key != "mean"}
    columns = list(product(figures, SIDES))
    missed = "covered" in figures
    rows = [
        [
            name(code),
            pair.calls,
            *(figure_cell(getattr(pair, side), key, "min") for key, side in columns),
            *[Cell(_miss(pair), f"{_miss(pair) * 100:+.1f} points", SHARE)] * missed,
        ]
        for code, pair in list(pairs.items())[:MOST_LISTED]
    ]
    titles = [title, "Calls", *(f"{figures[key]}, {side}" for key, side in columns)]
    titles += ["Predicted less recorded"] * missed
    return _foldable(sheet, titles, rows, len(pairs))


def _cells(fitted: Fitted, figures: TimeFigures) -> list[Cell]:
    return [figure_cell(figures, name, "min") for name in words.figure_titles(fitted)]


def _miss(pair: Pair) -> float:
    """In the share in time; with no radius, in the median, as a share of it."""
    if pair.predicted.covered is None or pair.recorded.covered is None:
        return pair.predicted.median / pair.recorded.median - 1
    return pair.predicted.covered - pair.recorded.covered


def _worst_first(pairs: dict[int, Pair]) -> dict[int, Pair]:
    """By the miss in standard errors, so that a row of three calls does not lead."""
    return dict(sorted(pairs.items(), key=lambda item: -(_miss(item[1]) ** 2) * item[1].calls))


def _foldable(
    sheet: str, titles: list[str], rows: list[Any], total: int, chosen: int | None = None
) -> Markup:
    """A long table shows its head, and folds the whole away."""
    whole = table(sheet, titles, rows, chosen)
    if total <= OPEN_ROWS:
        return whole
    head = Markup(table(sheet, titles, rows[:HEAD_ROWS], chosen))  # plain, so in no spreadsheet
    cut = f"The first {MOST_LISTED:,} of {total:,}" if total > MOST_LISTED else f"All {total:,}"
    return joined([head, folded(cut, whole)])
