"""What more or fewer units would do."""

from collections.abc import Sequence

from markupsafe import Markup

from siting.model.result import Result, SweepRow
from siting.report.page.charts import Line, Mark, line_chart, percent
from siting.report.page.markup import folded, joined, lede, table, tag
from siting.report.page.panel import Panel
from siting.report.words.figures import figure, figure_titles, on_which
from siting.report.words.formats import counted, format_share, format_travel, listed, travel_noun

MILESTONES = (0.9, 0.95, 0.99, 1.0)


def units_tried(result: Result) -> Panel | None:
    rows = sorted(result.sweep, key=lambda row: row.units)
    if len(rows) < 2:
        return None
    units, titles = [row.units for row in rows], figure_titles(result)
    unit = result.metrics.unit
    noun = "New units" if result.sites.existing.any() else "Units"
    plan = Mark(f"This plan: {result.new_units:,}", result.new_units)
    guide = [plan] if units[0] <= plan.x <= units[-1] else []
    charts = [
        _cover_chart(rows, titles["covered"], noun, guide) if "covered" in titles else None,
        _elbow_chart(result, rows, noun, guide),
        _travel_chart(rows, noun, guide),
    ]
    figures = table(
        "Figures for each number of units",
        [noun, *titles.values()],
        [[f"{row.units:,}", *(figure(row.metrics, name, unit) for name in titles)] for row in rows],
        chosen=units.index(result.new_units) if result.new_units in units else None,
    )
    html = [
        lede(_introduction(result, rows) + on_which(result)),
        tag("div", *charts, class_="charts"),
        folded("The figures for each number of units", figures),
    ]
    return Panel("How many units?", joined(html))


def milestones(rows: Sequence[SweepRow]) -> dict[float, SweepRow]:
    """The first row to reach each share, where one does."""
    reaching = {
        share: [row for row in rows if (row.metrics.covered or 0) >= share - 1e-12 * (share < 1)]
        for share in MILESTONES
    }
    return {share: found[0] for share, found in reaching.items() if found}


def _introduction(result: Result, rows: Sequence[SweepRow]) -> str:
    noun = "new unit" if result.sites.existing.any() else "unit"
    if reached := milestones(rows):
        costs = [f"{share:.0%} with {counted(row.units, noun)}" for share, row in reached.items()]
        return (
            f"Among the plans tried, cover first reaches {listed(costs)}. "
            "Each point is a real plan, though a better one of that size may exist."
        )
    elbow = " The elbow is where one more stops helping much." * (result.choice.rule == "elbow")
    return f"Each point is a plan with that many {noun}s.{elbow}"


def _cover_chart(rows: Sequence[SweepRow], title: str, noun: str, guide: list[Mark]) -> Markup:
    line = Line("Covered", [row.units for row in rows], [row.metrics.covered for row in rows])
    reached = {row: share for share, row in milestones(rows).items() if share < 1}  # its highest
    marks = [Mark(f"{share:.0%}", row.units, row.metrics.covered) for row, share in reached.items()]
    marks = guide + marks
    return line_chart(
        title, [line], noun, y_format=percent, marks=marks, from_zero=False, tip_format=format_share
    )


def _elbow_chart(
    result: Result, rows: Sequence[SweepRow], noun: str, guide: list[Mark]
) -> Markup | None:
    """Other objectives are on the other charts: a share covered, a mean or a worst."""
    if not (result.optimality and result.optimality.objective == "wcss" and rows[0].value):
        return None
    line = Line(
        f"Of that at {rows[0].units}",
        [row.units for row in rows],
        [r.value / rows[0].value for r in rows],
    )
    title = "Sum of squared distances (WCSS)"
    return line_chart(title, [line], noun, y_format=percent, marks=guide, tip_format=format_share)


def _travel_chart(rows: Sequence[SweepRow], noun: str, guide: list[Mark]) -> Markup:
    unit = rows[0].metrics.unit
    lines = [
        Line(name, [row.units for row in rows], [getattr(row.metrics, field) for row in rows])
        for name, field in (("Mean", "mean"), ("Worst", "max"))
    ]
    far = unit == "m" and max(row.metrics.max or 0 for row in rows) >= 1000
    scale, symbol = (1000, "km") if far else (1, unit)
    return line_chart(
        f"{travel_noun(unit).capitalize()} to the nearest unit",
        lines,
        noun,
        y_format=lambda value: f"{value / scale:,g} {symbol}",
        marks=guide,
        tip_format=lambda value: format_travel(value, unit),
    )
