"""The last section: assumptions, the account of the rows, and the command."""

from markupsafe import Markup

from siting.model.result import Result
from siting.report.map.dots import Dots
from siting.report.map.public import MAP_NOTE, shown_rows, without_positions
from siting.report.page.markup import bullets, joined, note, table, tag, titled, typed
from siting.report.page.panel import Panel
from siting.report.words.assumed import assumptions
from siting.report.words.formats import counted, listed
from siting.report.words.naming import command


def basis(result: Result, dots: Dots) -> Panel:
    data = joined([_rows(result), *map(note, _notes(result, dots))])
    return resting_on(
        assumptions(result), command(result.scenario), before=titled("The data", data)
    )


def resting_on(
    assumed: list[str], again: str, before: Markup | None = None, after: Markup | None = None
) -> Panel:
    repeat = titled("To make this report again", typed(again))
    columns = titled("Assumptions", bullets(assumed)), tag("div", before, repeat, after)
    return Panel("What this rests on", tag("div", *columns, class_="columns"))


def _rows(result: Result) -> Markup:
    intake = result.study.intake
    counts = {"Read": intake.rows, "Used": intake.used}
    for reason, count in intake.skipped_counts.items():
        counts["Held out" if reason == "held out" else f"Skipped: {reason}"] = count
    rows = [[without_positions(result.scenario, text), f"{n:,}"] for text, n in counts.items()]
    return table("Rows used and skipped", ["Rows", "Count"], rows)


def _notes(result: Result, dots: Dots) -> list[str]:
    notes = []
    if files := dict.fromkeys(f"{file.name} ({file.option})" for file in result.study.files):
        notes.append(f"Inputs: {listed(list(files))}.")
    if weightless := int((result.accidents.weight == 0).sum()):
        notes.append(f"With weight 0, and so drawn but in no figure: {weightless:,}.")
    if dots.cell_m:
        notes.append("The map shows cells of accidents; the figures use their exact positions.")
    if result.scenario.public:
        accidents = counted(int((dots.of_accident < 0).sum()), "accident")
        sites = counted(len(result.sites) - len(shown_rows(result)), "site")
        notes.append(f"This page is for the public. {MAP_NOTE} Left out: {accidents} and {sites}.")
    return notes
