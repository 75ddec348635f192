"""The account of a comparison that the terminal shows."""

from collections.abc import Sequence

from siting.model.comparison import Compared, Figures
from siting.model.text import printable
from siting.report.words import comparison as words
from siting.report.words.figures import MINUS, change, figure, signed
from siting.report.words.formats import format_amount
from siting.report.words.ranking import headline, missed, standfirst
from siting.report.words.standards import judged_lines
from siting.report.words.summary import noted, paragraphs
from siting.report.words.terms import units_title


def comparison_summary(compared: Compared) -> str:
    tables = [
        [f"{title}:", *_table(compared, figures)]
        for title, figures in words.cases(compared).items()
    ]
    return paragraphs(
        [headline(compared), standfirst(compared), *missed(compared)],
        tables[0],
        _standards(compared),
        _changes(compared),
        *tables[1:],
        [f"{s.entry.name}: {words.site_changes(compared, s)}" for s in compared.standings],
        [compared.first.travel, *noted(compared.notices, compared.basis)],
    )


def _table(compared: Compared, figures: Sequence[Figures]) -> list[str]:
    unit, entries = words.unit_of(compared), [standing.entry for standing in compared.standings]
    columns = {
        "Plan": [printable(entry.name) for entry in entries],
        units_title(compared.basis.unit_word): [f"{e.units:,}" for e in entries],
    }
    if compared.priced:
        columns["Cost"] = ["n/a" if e.cost is None else format_amount(e.cost) for e in entries]
    for name, title in words.figure_titles(compared).items():
        columns[title] = [figure(each.metrics, name, unit) for each in figures]
    if words.any_uncovered(compared):
        columns[words.uncovered_title(compared)] = [f"{each.uncovered:,}" for each in figures]
    first, *widths = (max(map(len, [title, *cells])) for title, cells in columns.items())
    rows = [tuple(columns), *zip(*columns.values(), strict=True)]
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]


def _standards(compared: Compared) -> list[str]:
    lines = []
    for entry in (standing.entry for standing in compared.standings if standing.entry.standards):
        lines += [f"Standards under {entry.name}:", *judged_lines(entry.standards, compared.basis)]
    return lines


def _changes(compared: Compared) -> list[str]:
    first, unit = compared.standings[0], words.unit_of(compared)
    lines = [f"Against {first.entry.name}, on {words.accidents_phrase(compared)} (95% interval):"]
    for standing in compared.standings[1:]:
        if not (moved := standing.leading.change):
            continue
        name, what = words.tested_figure(compared, moved)
        said = [words.who_gains(moved, compared.basis)]
        if (difference := getattr(moved, name)) and difference.verdict != "same":
            size = change(first.leading.metrics, standing.leading.metrics, name, unit)
            if name == "mean" and not moved.same_served:
                size = signed(difference.value, name, unit)
            spread = f"{size} ({words.interval(difference, name, unit)})".replace(MINUS, "-")
            said.insert(0, f"{what} {spread}, {words.VERDICTS[difference.verdict]}")
        elif difference and name == "covered":
            said.insert(0, "the same cover")
        lines.append(f"  {standing.entry.name}: {'; '.join(said)}.")
    return lines
