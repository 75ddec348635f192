"""What each figure is called, and how it and its change are written."""

from typing import Any

from siting.model.result import Result
from siting.model.scenario import Scenario
from siting.report.words import sentences
from siting.report.words.formats import format_share, format_travel, spaced, travel_noun

SHARES = ("covered", "unreachable")


def figure_titles(result: Result) -> dict[str, str]:
    """The fields of `Metrics` that this plan has to show, and what each is called."""
    noun, holdout = travel_noun(result.metrics.unit), result.insights.holdout
    measured = [result.metrics, result.insights.before, holdout and holdout.metrics]
    measured += [row.metrics for row in result.sweep]
    cut_off = any(each and each.unreachable for each in measured)
    titles = {
        "covered": covered_title(result.scenario),
        "mean": f"Mean {noun}",
        "median": "Median",
        "p90": "90th percentile",
        "max": f"Worst {noun}",
        "unreachable": unreachable_title(result.scenario) if cut_off else "",
    }
    return {name: title for name, title in titles.items() if title}


def covered_title(scenario: Scenario) -> str:
    if scenario.radius is None:
        return ""
    units = f" of {scenario.backup} units" if scenario.backup > 1 else ""
    return f"{'Expected within' if scenario.busy else 'Within'} {spaced(scenario.radius)}{units}"


def unreachable_title(scenario: Scenario) -> str:
    return sentences.unserved(scenario).capitalize()


def figure(figures: Any, name: str, unit: str) -> str:
    """A field of `Metrics`, or of anything else that has it."""
    value = getattr(figures, name)
    return format_share(value) if name in SHARES else format_travel(value, unit)


def change(before: Any, after: Any, name: str, unit: str) -> str:
    """From one figure to another, signed; shares change by percentage points."""
    old, new = getattr(before, name), getattr(after, name)
    if old is None or new is None:
        return ""
    if (size := abs(new - old)) <= 1e-12 * max(old, 1):
        return "no change"
    sign = "+" if new > old else "\N{MINUS SIGN}"
    if name not in SHARES:
        return sign + format_travel(size, unit)
    points = f"{100 * size:.1f}" if size >= 0.001 else format_share(size).removesuffix("%")
    return f"{sign}{points} points"


def changes_units(result: Result) -> bool:
    """Whether there is an after to set against the existing units."""
    return bool(result.new_units or len(result.closed))


def on_which(result: Result) -> str:
    """For a section's introduction, where figures could be taken for the held-out ones."""
    return (
        f" The figures are for the {sentences.role(result)} accidents."
        if result.insights.holdout
        else ""
    )
