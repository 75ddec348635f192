"""The top of the page, and the names and forms that figures have throughout it."""

import re
from typing import Any

from siting.model.result import Result
from siting.model.scenario import Scenario
from siting.report import assumed, sentences
from siting.report.proof import AMONG
from siting.report.public import without_positions
from siting.report.wording import format_share, format_travel, listed, spaced, travel_noun

SHARES = ("covered", "unreachable")
Tile = tuple[str, str, str]  # label, value, and a line beneath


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


def remarks(result: Result) -> list[str]:
    """After the proof. Times are estimates, which a reader must learn before the last page."""
    notes = [
        assumed.limit_note(result.scenario, result.accidents.period),
        sentences.cost_note(result),
        sentences.kmeans_note(result),
        sentences.choice_note(result),
        sentences.holdout_note(result),
        result.travel if result.metrics.unit == "min" else "",
    ]
    return [note for note in notes if note]


def tiles(result: Result) -> list[Tile]:
    """Held-out accidents lead, as in the headline."""
    holdout, unit = result.insights.holdout, result.metrics.unit
    metrics = (holdout or result).metrics
    before = (holdout or result.insights).before if changes_units(result) else None
    titles = figure_titles(result)
    if "covered" in titles:
        del titles["median"]
    if not metrics.unreachable:
        titles.pop("unreachable", None)
    whole = "of accidents" if result.scenario.weight is None else "of the accidents' weight"
    meanings = {
        "covered": whole,
        "mean": "in a straight line" if result.geometry else "",
        "median": "half are within this",
        "p90": "9 in 10 are within this",
        "max": "",
        "unreachable": whole,
    }
    if result.scenario.weight is not None:
        meanings |= {
            "median": "half the weight is within this",
            "p90": "90% of the weight is within this",
        }
    if metrics.unreachable:
        meanings |= {name: "of those served" for name in meanings if name not in SHARES}
    if before:
        cut_off = before.unreachable or metrics.unreachable
        for name in titles:
            partial = ", of those served" if cut_off and name not in SHARES else ""
            meanings[name] = f"{figure(before, name, unit)} before{partial}"
    return [_units_tile(result)] + [
        (title + ", held out" * bool(holdout), figure(metrics, name, unit), meanings[name])
        for name, title in titles.items()
    ]


def callouts(result: Result) -> dict[str, list[str]]:
    missed = sentences.shortfall_notes(result)
    if result.scenario.public:  # an id leads to a position for anyone with the published file
        missed = [re.sub(r" \(ids? .*\)\.$", ".", note, flags=re.DOTALL) for note in missed]
    notices = [without_positions(result, notice) for notice in result.notices]
    return {"missed": missed, "notices": notices}


def _units_tile(result: Result) -> Tile:
    moved, optimality = len(result.moves), result.optimality
    kinds = {
        "new": result.new_units,
        "existing": int(result.sites.existing.sum()),
        "moved": moved,
        "closed": len(result.closed) - moved,
    }
    if result.new_units and kinds["existing"] and not len(result.closed):
        return "New units", f"{result.new_units:,}", f"beside {kinds['existing']:,} existing"
    if result.new_units < len(result.sites) or len(result.closed):
        under = listed([f"{count:,} {kind}" for kind, count in kinds.items() if count])
    else:
        fewest = optimality and optimality.proven and optimality.objective == "units"
        among = AMONG.get(optimality.among, " possible") if optimality else ""
        under = f"the fewest{among}" if fewest and result.met else ""
    return "Units", f"{len(result.sites):,}", under
