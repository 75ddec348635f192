"""The last section: assumptions, the account of the rows, and the command."""

from collections.abc import Iterable

from markupsafe import Markup

from siting.model.result import Result
from siting.model.study import Study
from siting.report.map.dots import Dots
from siting.report.page.markup import bullets, folded, note, table, tag, titled, typed
from siting.report.page.panel import Panel
from siting.report.words.assumed import assumptions
from siting.report.words.board import for_a_board
from siting.report.words.formats import listed

PUBLIC_NOTE = (
    "This page is for the public. It leaves out whatever could point to a single accident, such as "
    "positions, ids, the names of files and the values of filters."
)


def basis(result: Result, dots: Dots, command: str) -> Panel:
    weightless = int((result.accidents.weight == 0).sum())
    cells = "The map shows cells of accidents; the figures use their exact positions."
    data = titled(
        "The data",
        _rows(result),
        inputs_note(result.study),
        note(f"With weight 0, and so drawn but in no figure: {weightless:,}." * bool(weightless)),
        note(cells * bool(dots.cell_m)),
    )
    if result.scenario.public:
        asked = folded("What was asked", typed(command))
        return resting_on(assumptions(result), data, note(PUBLIC_NOTE), asked)
    return resting_on(assumptions(result), data, again(command, result.notices))


def inputs_note(study: Study) -> Markup:
    files = dict.fromkeys(f"{file.name} ({file.option})" for file in study.files)
    return note(f"Inputs: {listed(list(files))}." * bool(files))


def again(command: str, notices: Iterable[str] = ()) -> Markup:
    """For whoever runs siting: the page's other parts have no flags."""
    whole = [note(notice) for notice in notices if for_a_board(notice) != notice]
    return folded("To make this report again", typed(command), *whole)


def resting_on(assumed: list[str], *beside: Markup) -> Panel:
    columns = titled("Assumptions", bullets(assumed)), tag("div", *beside)
    return Panel("What this rests on", tag("div", *columns, class_="columns"))


def _rows(result: Result) -> Markup:
    intake = result.study.intake
    counts = {"Read": intake.rows, "Used": intake.used}
    for reason, count in intake.skipped_counts.items():
        counts["Held out" if reason == "held out" else f"Skipped: {for_a_board(reason)}"] = count
    if result.scenario.public and intake.rows > intake.used:
        counts["Filtered out, kept back or skipped"] = intake.rows - intake.used
    return table("Rows used and skipped", ["Rows", "Count"], counts.items())
