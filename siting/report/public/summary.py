"""What a notebook shows of a plan or a comparison, and so keeps in a file that may be shared."""

from siting.model.comparison import Compared
from siting.model.result import Result
from siting.report.public.record import shown_comparison, shown_plan
from siting.report.words import ranking
from siting.report.words.assumed import holdout_note
from siting.report.words.figures import in_one_line
from siting.report.words.firm import future_note, handful_note, stability_note
from siting.report.words.proof import proof
from siting.report.words.sentences import headline
from siting.report.words.shortfall import target_note
from siting.report.words.summary import paragraphs

THE_REST = "This is the public summary; .summary has the whole one, which is private."


def public_summary(result: Result) -> str:
    shown = shown_plan(result).result
    metrics = (shown.insights.holdout or shown).metrics
    figures = f"Service: {in_one_line(shown.scenario, metrics)}."
    answer = [headline(shown), holdout_note(shown), target_note(shown), proof(shown)]
    answer += [handful_note(shown), future_note(shown), stability_note(shown)]
    return paragraphs(answer, [figures, shown.travel], [THE_REST])


def public_comparison_summary(compared: Compared) -> str:
    shown, _ = shown_comparison(compared)
    answer = [ranking.headline(shown), ranking.standfirst(shown), *ranking.missed(shown)]
    return paragraphs(answer, [shown.first.travel], [THE_REST])
