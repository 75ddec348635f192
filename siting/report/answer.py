"""The top of the page: what stands beside the answer, and its main figures."""

import re

from siting.model.measures import Metrics
from siting.model.result import Result
from siting.report import sentences
from siting.report.wording import format_share, format_travel, spaced, travel_noun

SHARES = ("covered", "unreachable")
_DEGREES = re.compile(
    r"-?\d{1,3}\.\d+°?\s*[NSEW]?(?:,\s*|,? latitude |,? longitude |\s+)-?\d{1,3}\.\d+°?(?:\s*[NSEW]\b)?|-?\d{1,3}\.\d{3,}"
)


def figure_titles(result: Result) -> dict[str, str]:
    """The fields of `Metrics` that this plan has to show, and what each is called."""
    noun, radius = travel_noun(result.metrics.unit), result.scenario.radius
    holdout = result.insights.holdout
    measured = [result.metrics, result.insights.before, holdout and holdout.metrics]
    measured += [row.metrics for row in result.sweep]
    titles = {
        "covered": radius and f"Within {spaced(radius)}",
        "mean": f"Mean {noun}",
        "median": "Median",
        "p90": "90th percentile",
        "max": f"Worst {noun}",
        "unreachable": any(each and each.unreachable for each in measured) and "Unreachable",
    }
    return {name: title for name, title in titles.items() if title}


def figure(metrics: Metrics, name: str) -> str:
    value = getattr(metrics, name)
    return format_share(value) if name in SHARES else format_travel(value, metrics.unit)


def remarks(result: Result) -> list[str]:
    notes = (sentences.kmeans_note, sentences.choice_note, sentences.holdout_note)
    return [said for note in notes if (said := note(result))]


def tiles(result: Result) -> list[tuple[str, str, str]]:
    """Label, value and a line beneath. Held-out accidents lead, as in the headline."""
    shown = result.insights.holdout or result
    before = (result.insights.holdout or result.insights).before if result.new_units else None
    new, existing = result.new_units, len(result.sites) - result.new_units
    if new and existing:
        units = ("New units", f"{new:,}", f"beside {existing:,} existing")
    else:
        optimality = result.optimality
        proven = optimality and optimality.proven and optimality.objective == "units"
        units = (
            "Existing units" if existing else "Units",
            f"{new + existing:,}",
            "the fewest possible" if proven and new else "",
        )
    titles = figure_titles(result)
    if "covered" in titles:
        del titles["median"]
    if not shown.metrics.unreachable:
        titles.pop("unreachable", None)
    held_out = ", held out" if result.insights.holdout else ""
    return [units] + [
        (
            title + held_out,
            figure(shown.metrics, name),
            f"{figure(before, name)} before" if before else _meaning(result, name),
        )
        for name, title in titles.items()
    ]


def callouts(result: Result) -> dict[str, list[str]]:
    missed = sentences.shortfall_notes(result)
    if result.scenario.public:  # an id leads to a position for anyone with the published file
        missed = [re.sub(r" \(ids? .*\)\.$", ".", note, flags=re.DOTALL) for note in missed]
    notices = [without_positions(result, notice) for notice in result.notices]
    return {"missed": missed, "notices": notices}


def without_positions(result: Result, text: str) -> str:
    """For a public page, `text` without the coordinates that it quotes."""
    return _DEGREES.sub("[withheld]", text) if result.scenario.public else text


def _meaning(result: Result, name: str) -> str:
    whole = "accidents" if result.scenario.weight is None else "the weight"
    return {
        "covered": f"of {whole}",
        "mean": "by road"
        if result.study.roads
        else "in a straight line"
        if result.geometry
        else "",
        "median": "half are within this",
        "p90": "9 in 10 are within this",
        "max": "of those reachable" if result.metrics.unreachable else "",
        "unreachable": f"of {whole}",
    }[name]
