"""What more or fewer units would do."""

from collections.abc import Sequence

from markupsafe import Markup

from siting.model.result import Result, SweepRow
from siting.report.page.charts import Line, Mark, share_chart, side_by_side, travel_chart
from siting.report.page.markup import folded, lede, table
from siting.report.page.panel import Panel
from siting.report.page.table import figure_cell
from siting.report.words.figures import figure_titles
from siting.report.words.formats import capitalised, counted, listed, travel_noun
from siting.report.words.sentences import RULES, kmeans_note, rule_name
from siting.report.words.terms import by_medians, on_which, unit_noun, unit_of, units_title
from siting.response.metrics import meets

MILESTONES = (0.9, 0.95, 0.99, 1.0)


def units_tried(result: Result) -> Panel | None:
    rows = sorted(result.sweep, key=lambda row: row.units)
    if len(rows) < 2:
        return None
    units, titles = [row.units for row in rows], figure_titles(result)
    unit = unit_of(result)
    noun, word = units_title(unit_noun(result)), result.scenario.unit_word
    rule = result.choice.rule
    chooser = "Cut of the tree" if rule == "cut" else "This plan"
    chooser = f"{capitalised(rule_name(rule))} rule" if rule in RULES else chooser
    plan = Mark(f"{chooser}: {result.new_units:,}", result.new_units)
    guide = [plan] if units[0] <= plan.x <= units[-1] else []
    charts = [
        _cover_chart(rows, f"Share {titles['covered'].lower()}", noun, guide)
        if "covered" in titles
        else None,
        _elbow_chart(result, rows, noun, guide),
        _travel_chart(result, rows, noun, guide),
    ]
    figures = table(
        "How many",
        [noun, *titles.values()],
        [[row.units, *(figure_cell(row.metrics, name, unit) for name in titles)] for row in rows],
        chosen=units.index(result.new_units) if result.new_units in units else None,
    )
    return Panel(
        f"How many {word.plural}?",
        lede(_introduction(result, rows), kmeans_note(result), on_which(result)),
        side_by_side(*charts),
        folded(f"The figures for each number of {word.plural}", figures),
    )


def _milestones(rows: Sequence[SweepRow]) -> dict[SweepRow, float]:
    """The rows that are the first to reach one of `MILESTONES`, and the highest of each."""
    reached = {}
    for share in MILESTONES:
        if first := next((row for row in rows if meets(row.metrics.covered or 0, share)), None):
            reached[first] = share
    return reached


def _introduction(result: Result, rows: Sequence[SweepRow]) -> str:
    noun = unit_noun(result)
    if reached := _milestones(rows):
        costs = [f"{share:.0%} with {counted(row.units, noun)}" for row, share in reached.items()]
        return (
            f"Among the plans tried, cover first reaches {listed(costs)}. "
            "Each point is a real plan, though a better one of that size may exist."
        )
    rule = RULES.get(result.choice.rule)
    chosen = f" The marked one was chosen by {rule}." if rule else ""
    return f"Each point is a plan with that many {noun.plural}.{chosen}"


def _cover_chart(rows: Sequence[SweepRow], title: str, noun: str, guide: list[Mark]) -> Markup:
    line = Line("Covered", [row.units for row in rows], [row.metrics.covered for row in rows])
    marks = guide + [
        Mark(f"{'≥' * (row.metrics.covered != share)}{share:.0%}", row.units, row.metrics.covered)
        for row, share in _milestones(rows).items()
    ]
    return share_chart(title, [line], noun, marks=marks, from_zero=False)


def _elbow_chart(
    result: Result, rows: Sequence[SweepRow], noun: str, guide: list[Mark]
) -> Markup | None:
    """Other objectives are on the other charts: a share covered, a mean or a worst."""
    if not (result.optimality and result.optimality.objective == "wcss" and rows[0].value):
        return None
    left = [row.value / rows[0].value for row in rows]
    line = Line(f"Of that at {rows[0].units}", [row.units for row in rows], left)
    title = "Spread: the squared distances, added up"
    return share_chart(title, [line], noun, marks=guide)


def _travel_chart(result: Result, rows: Sequence[SweepRow], noun: str, guide: list[Mark]) -> Markup:
    scenario, unit, units = result.scenario, unit_of(result), [row.units for row in rows]
    mean = Line("Mean", units, [row.metrics.mean for row in rows])
    worst = Line(
        "Worst" + " median" * by_medians(scenario), units, [row.metrics.max for row in rows]
    )
    which = "nearest" if scenario.capacity is None else "serving"
    title = f"{travel_noun(unit).capitalize()} to the {which} {scenario.unit_word}"
    return travel_chart(title, [mean, worst], noun, unit, marks=guide)
