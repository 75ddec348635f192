"""The rules for the number of units, side by side."""

from typing import NamedTuple

from markupsafe import Markup

from siting.model.explanation import Verdict
from siting.model.nouns import Noun
from siting.model.result import Result
from siting.report.page.assets import fragment
from siting.report.page.charts import Format, Line, Mark, line_chart, percent, plain
from siting.report.page.panel import Panel
from siting.report.words.formats import counted, listed
from siting.report.words.terms import unit_noun, units_title


class Wording(NamedTuple):
    name: str
    in_a_sentence: str
    asks: str
    chart: str
    axis: Format = plain


def _compact(value: float) -> str:
    scale, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / scale:.3g}{suffix}"


RULES = {
    "elbow": Wording(
        "Elbow",
        "the elbow",
        "When does one more stop bringing the accidents much nearer?",
        "Squared distances left: look for the bend",
        percent,
    ),
    "silhouette": Wording(
        "Silhouette",
        "the silhouette",
        "When are accidents most clearly nearer to their own group than to the next?",
        "Separation, at most 1: higher is better",
    ),
    "bic": Wording(
        "BIC",
        "BIC",
        "How many oval clouds describe the accidents best, if each one has a price?",
        "BIC above its lowest: lower is better",
        _compact,
    ),
    "dendrogram": Wording(
        "Dendrogram",
        "the dendrogram",
        "As groups are joined two by two, when does the next join become a leap?",
        "Next join against the last: higher is better",
        lambda ratio: f"{ratio:g}\N{MULTIPLICATION SIGN}",
    ),
}


def rules_panel(result: Result) -> Panel | None:
    """Every rule under `--explain`; else the curve of the one that chose, if it has its own."""
    choice, verdicts = result.choice, result.explanation.verdicts
    if not verdicts and choice.scores:
        verdicts = (Verdict(choice.rule, result.new_units, choice.clear, choice.scores),)
    if not verdicts:
        return None
    noun = unit_noun(result)
    html = fragment(
        "explain_rules.html",
        result=result,
        summary=_summary(verdicts, noun) if len(verdicts) > 1 else None,
        planned=counted(result.new_units, noun),
        cards=[
            (verdict, RULES[verdict.rule], counted(verdict.units, noun), _chart(verdict, noun))
            for verdict in verdicts
        ],
    )
    one = f"Why {counted(result.new_units, noun)}?"
    return Panel("Do the rules agree on the number?" if len(verdicts) > 1 else one, html)


def _summary(verdicts: tuple[Verdict, ...], noun: Noun) -> str:
    camps: dict[int, list[str]] = {}
    for verdict in sorted(verdicts, key=lambda verdict: verdict.units):
        camps.setdefault(verdict.units, []).append(RULES[verdict.rule].in_a_sentence)
    if len(camps) == 1:
        return f"The rules agree on {counted(verdicts[0].units, noun)}."
    picks = [f"{units:,} by {listed(names)}" for units, names in camps.items()]
    return f"The rules disagree: {'; '.join(picks)}."


def _chart(verdict: Verdict, noun: Noun) -> Markup | None:
    if len(verdict.scores) < 2:
        return None
    wording, scores = RULES[verdict.rule], [score for _, score in verdict.scores]
    if verdict.rule == "elbow":
        scores = [score / (scores[0] or 1) for score in scores]
    elif verdict.rule == "bic":
        scores = [score - min(scores) for score in scores]
    return line_chart(
        wording.chart,
        [Line(wording.name, [units for units, _ in verdict.scores], scores)],
        units_title(noun),
        y_format=wording.axis,
        marks=[Mark(f"{verdict.units}", verdict.units)],
        from_zero=verdict.rule != "dendrogram",
        tip_format=lambda score: wording.axis(float(f"{score:.3g}")),
    )
