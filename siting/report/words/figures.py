"""What each figure is called, and how it and its change are written."""

import math
import re
from collections.abc import Iterable
from typing import Any

from siting.model.measures import Metrics
from siting.model.quantities import LENGTHS_M
from siting.model.result import Measured, Result
from siting.model.scenario import Scenario
from siting.report.words.formats import (
    counted,
    format_share,
    format_travel,
    spaced,
    travel_noun,
    travel_scale,
)
from siting.report.words.terms import by_medians, expects, shown_unit, unserved, within

SHARES = ("covered", "unreachable")
TRAVEL_NAMES = {"mean": "mean", "median": "median", "p90": "90th percentile"}
MINUS = "\N{MINUS SIGN}"  # for the page; not every console has it


def figure_titles(result: Result) -> dict[str, str]:
    holdout = result.insights.holdout
    measured = [result.insights.before, holdout.metrics if holdout else None]
    return titles_of(result.scenario, result.metrics, measured + [r.metrics for r in result.sweep])


def titles_of(scenario: Scenario, first: Metrics, rest: Iterable[Metrics | None]) -> dict[str, str]:
    """The fields of `Metrics` that these have to show, and what each is called."""
    noun = "response" if scenario.job else travel_noun(first.unit)
    cut_off = any(each and each.unreachable for each in (first, *rest))
    nearest = " from the nearest" * bool(scenario.busy)  # free or not, unlike the cover beside it
    titles = {
        "covered": covered_title(scenario),
        "mean": f"Mean {noun}{nearest}",
        "median": f"Median{nearest}",
        "p90": f"90th percentile{nearest}",
        "max": "Worst median" if by_medians(scenario) else f"Worst {noun}{nearest}",
        "unreachable": unserved(scenario).capitalize() if cut_off else "",
    }
    return {name: title for name, title in titles.items() if title}


def covered_title(scenario: Scenario) -> str:
    if scenario.radius is None:
        return ""
    units = f" of {counted(scenario.backup, scenario.unit_word)}" if scenario.backup > 1 else ""
    return (
        f"{'Expected within' if expects(scenario) else 'Within'} {spaced(scenario.radius)}{units}"
    )


def served_title(plan: Measured) -> str:
    """For a site's accidents. A call that is drawn at random is none of them."""
    return "Accidents nearest" if plan.service.random_calls else "Accidents served"


def figure(figures: Any, name: str, unit: str) -> str:
    """A field of `Metrics`, or of anything else that has it."""
    value = getattr(figures, name)
    return format_share(value) if name in SHARES else format_travel(value, unit)


def in_one_line(scenario: Scenario, metrics: Metrics) -> str:
    names = TRAVEL_NAMES | {"max": "worst" + " median" * by_medians(scenario)}
    unit = shown_unit(scenario, metrics.unit)
    parts = [f"{word} {figure(metrics, name, unit)}" for name, word in names.items()]
    if scenario.busy:
        parts[0] = f"and from the nearest, free or not, {parts[0]}"
    if metrics.unreachable:
        left = f"{format_share(metrics.unreachable)} {unserved(scenario)}"
        parts[0] = f"{left}; of the rest, {parts[0]}"
    if metrics.covered is not None:
        expected = "expected " if expects(scenario) else ""
        parts.insert(0, f"{format_share(metrics.covered)} {expected}{within(scenario)}")
    return ", ".join(parts)


def change(before: Any, after: Any, name: str, unit: str) -> str:
    """From one figure to another as they are shown, so that the three add up."""
    old, new = getattr(before, name), getattr(after, name)
    if old is None or new is None:
        return ""
    if abs(new - old) <= 1e-12 * max(old, 1):
        return "no change"
    exact = new - old
    (old, old_step), (new, new_step) = (_as_shown(each, name, unit) for each in (old, new))
    step = min(old_step, new_step)
    if abs(new - old) < step / 2:
        if name not in SHARES and unit == "min":
            return signed(exact, name, unit) if 60 * abs(exact) >= 1 else "under 1 s"
        return f"under {_size(step, step, name, unit)}"
    return ("+" if new > old else MINUS) + _size(abs(new - old), step, name, unit)


def _as_shown(value: float, name: str, unit: str) -> tuple[float, float]:
    """The value that a reader sees, and that of its last digit."""
    text = format_share(value) if name in SHARES else format_travel(value, unit)
    digits, symbol = re.findall(r"([\d.]+) ?(.+)", text.replace(",", ""))[0]
    scale = {"%": 0.01, "min": 1.0, **LENGTHS_M}[symbol]
    decimals = max(len(digits.partition(".")[2]), symbol == "%")
    return float(digits) * scale, scale / 10**decimals


def _size(amount: float, step: float, name: str, unit: str) -> str:
    if name in SHARES:
        return f"{100 * amount:.{round(-math.log10(100 * step))}f} points"
    scale, symbol = travel_scale(amount if step == 1 else 1000, unit)  # 1 m steps show under 1 km
    decimals = min(round(-math.log10(step / scale)), 2)
    return f"{amount / scale:,.{decimals}f} {symbol}"


def signed(difference: float, name: str, unit: str) -> str:
    sign = "+" if difference > 0 else MINUS if difference else ""
    size = abs(difference)
    if name not in SHARES and unit == "min" and size < 0.1:
        return f"{sign}{60 * size:.1f} s"
    return sign + (_points(size) if name in SHARES else format_travel(size, unit))


def _points(share: float) -> str:
    """Shares differ by percentage points."""
    return f"{100 * share:.1f} points" if share >= 0.001 else f"{format_share(share)[:-1]} points"
