"""The parts of a comparison's page that change with the two plans that the reader has chosen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from siting.model.comparison import MOST_BASES, Compared, Difference, Figures, Part, Standing
from siting.report.page.charts import Format, Line, Mark, line_chart, percent, plain, side_by_side
from siting.report.page.markup import joined, lede, table, tag
from siting.report.page.panel import Panel
from siting.report.page.table import (
    Cell,
    barred_cell,
    cell,
    change_cell,
    measure_cell,
    share_cell,
    travel_cell,
)
from siting.report.words import comparison as words
from siting.report.words.figures import SHARES
from siting.report.words.formats import (
    counted,
    format_share,
    format_travel,
    spaced,
    travel_noun,
    travel_scale,
)
from siting.report.words.ranking import contrast, strongest
from siting.report.words.terms import FEWEST_IN_PUBLIC, too_few, units_title


def figure_tables(compared: Compared) -> dict[str, Markup]:
    """By the accidents that they are of; the first leads the page."""
    return {
        title: _figure_table(compared, title, figures)
        for title, figures in words.cases(compared).items()
    }


def changes_note(compared: Compared) -> Markup:
    return joined(
        tag("span", f"Changes are from {base.entry.name}.", **_when(row))
        for row, base in _bases(compared)
    )


def planning_data(tables: dict[str, Markup]) -> Panel | None:
    if len(tables) < 2:
        return None
    title, html = list(tables.items())[1]
    said = "A plan that was made from these accidents tends to look better on them than it is."
    return Panel(title, lede(said), html)


def curves(compared: Compared) -> Panel:
    unit, radius = words.unit_of(compared), compared.basis.radius
    noun, (scale, symbol) = travel_noun(unit), travel_scale(compared.curve_travel[-1], unit)
    marks, word = (compared.curve_travel / scale).tolist(), compared.basis.unit_word
    axis = "Response" if compared.basis.job else f"{noun.capitalize()} from the serving {word}"

    def chart(title: str, times: float, less: Any, y_format: Format) -> Markup:
        lines = [
            Line(own.entry.name, marks, (times * (own.curve - less)).round(9).tolist())
            for own in compared.standings
        ]
        guides = [Mark(spaced(radius), radius.value / scale)] if radius else []
        return line_chart(title, lines, f"{axis} ({symbol})", y_format=y_format, marks=guides)

    charts = [chart(f"Share within each {noun}", 1, 0, percent)]
    for row, base in _bases(compared):
        gains = chart(
            f"Change from {base.entry.name}, in percentage points", 100, base.curve, plain
        )
        charts.append(tag("div", gains, **_when(row)))
    said = f"Of {words.accidents_phrase(compared)}. The higher curve serves more of them."
    if compared.basis.busy or compared.basis.backup > 1:
        said += f" The curves follow the nearest {word} alone, with no backup and none busy."
    return Panel(f"Cover at every {noun}", lede(said), side_by_side(*charts))


def gains_and_losses(compared: Compared) -> Panel | None:
    """Every pair is in the page. The reader's choice of plans shows those against one of them."""
    names, unit = [standing.entry.name for standing in compared.standings], words.unit_of(compared)
    pairs = {
        (base, other): moved
        for base, _ in _bases(compared)
        for other, standing in enumerate(compared.standings)
        if (moved := standing.leading.against[base])
    }
    if not pairs:
        return None

    def part(some: Part) -> Cell:
        if too_few(compared.basis, some.accidents):
            return Cell(None, f"under {FEWEST_IN_PUBLIC} accidents")
        under = [f"{format_share(some.share)} of the weight"] * bool(compared.basis.weight)
        if by := some.mean_change:  # a backup unit covers with no change in travel
            way = (("nearer", "farther"), ("sooner", "later"))[bool(compared.basis.job)][by > 0]
            under.append(f"{format_travel(abs(by), unit)} {way} on average")
        count = Cell(
            some.accidents, counted(some.accidents, "accident") if some.accidents else "none"
        )
        more = {"{}, share": share_cell(some.share), "{}, mean change": travel_cell(by, unit)}
        return count.over(", ".join(under) * bool(some.accidents), more)

    def noise(difference: Difference | None, name: str) -> Cell:
        if difference is None:
            return Cell(None, "n/a")
        verdict = words.VERDICTS[difference.verdict].capitalize()
        ends = {"{}, low": difference.low, "{}, high": difference.high}
        more = {title: measure_cell(end, name, unit) for title, end in ends.items()}
        shown = tag("b", verdict) if difference.verdict == "clear" else verdict
        spread = words.interval(difference, name, unit) * (difference.verdict != "same")
        size = replace(measure_cell(difference.value, name, unit), shown=shown)
        return size.over(spread, more | {"{}, verdict": cell(verdict)})

    def of_pairs(name: str, columns: dict[str, str], show: Callable[[Any, str], Cell]) -> Markup:
        rows = [
            [names[other], names[base], *(show(getattr(moved, key), key) for key in columns)]
            for (base, other), moved in pairs.items()
        ]
        when = [_when(base) for base, _ in pairs]
        return table(name, ["Plan", "Against", *columns.values()], rows, row_attributes=when)

    both = "" if all(moved.same_served for moved in pairs.values()) else ", where both serve"
    tested = {"mean": f"Change in mean {travel_noun(unit)}{both}"}
    if compared.basis.radius:
        tested = {"covered": "Change in cover"} | tested
    shown = strongest(compared)
    contrasts = [
        tag("p", contrast(compared, other, base), **_when(base, other, shown))
        for base, other in pairs
    ]
    beyond = f"Figures are set against only the first {MOST_BASES} plans."
    return Panel(
        "Who gains and who loses",
        *contrasts,
        *(tag("p", beyond, **_when(row)) for row in range(MOST_BASES, len(names))),
        lede(f"Each of {words.accidents_phrase(compared)}, under one plan and under another."),
        of_pairs(
            "Who gains and who loses", words.shift_titles(compared), lambda some, _: part(some)
        ),
        tag("h3", "Is the difference more than chance?"),
        lede(words.noise_note(compared)),
        of_pairs("Differences and noise", tested, noise),
    )


def _figure_table(compared: Compared, title: str, figures: Sequence[Figures]) -> Markup:
    entries, unit = [s.entry for s in compared.standings], words.unit_of(compared)

    def with_changes(own: Figures, name: str) -> Cell:
        small, more = [], dict[str, Cell]()
        for base, moved in enumerate(own.against[:MOST_BASES]):
            if moved:
                by = change_cell(figures[base].metrics, own.metrics, name, unit)
                if not (moved.same_served or name in SHARES):
                    by = Cell(None, "of other accidents")
                small.append(tag("span", by.shown, **_when(base)))
                more |= {} if base else {"{}, change": by}
        return barred_cell(own.metrics, name, unit).over(joined(small), more)

    columns: dict[str, list[Any]] = {
        "Plan": [entry.name for entry in entries],
        units_title(compared.basis.unit_word): [
            cell(entry.units).over(split := words.units_split(entry), {"Of which": split})
            for entry in entries
        ],
    }
    if compared.priced:
        columns["Cost"] = [
            Cell(None, "not known") if entry.cost is None else entry.cost for entry in entries
        ]
    for name, head in words.figure_titles(compared).items():
        columns[head] = [with_changes(own, name) for own in figures]
    if words.any_uncovered(compared):
        columns[words.uncovered_title(compared)] = [
            f"under {FEWEST_IN_PUBLIC}" if too_few(compared.basis, own.uncovered) else own.uncovered
            for own in figures
        ]
    return table(title, list(columns), zip(*columns.values(), strict=True))


def _bases(compared: Compared) -> list[tuple[int, Standing]]:
    return list(enumerate(compared.standings[:MOST_BASES]))


def _when(base: int, other: int | None = None, shown: int | None = None) -> dict[str, Any]:
    """The attributes of what holds only while the reader has chosen these plans."""
    return {
        "data_base": base,
        "data_other": other,
        "hidden": "" if base or other != shown else None,
    }
