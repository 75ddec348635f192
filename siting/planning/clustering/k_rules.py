"""The rules that choose the number of units for a clustering method."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from siting.compiled import in_threads
from siting.model.errors import InputError
from siting.model.explanation import Verdict
from siting.model.result import Choice
from siting.planning.choose_units import Rule, elbow_rule
from siting.planning.clustering.base import Clustering
from siting.planning.clustering.hierarchy_cuts import Cuts
from siting.planning.clustering.mixture_fits import Mixtures
from siting.planning.problem import Problem, Solution
from siting.solvers.clustering.mixture import PARAMETERS
from siting.solvers.clustering.silhouette import silhouettes

RULES = ("elbow", "silhouette", "bic", "dendrogram")
BLIND_TO_EXISTING = ("bic", "dendrogram")  # they count groups of accidents, served or not

CLEAR_SILHOUETTE = 0.5
CLEAR_CLIMB = 0.25
CLEAR_GAP, CLEAR_LEAD = 2.0, 1.25  # as a ratio of heights; times the next largest gap
WIDEST_GAP = 1000.0  # stands for the endless ratio above clusters that are single places


def rule_for(problem: Problem, method: Clustering | None = None) -> Rule | None:
    """The `--choose-k` rule, or None for the elbow. `method` spares making its model again."""
    name = problem.scenario.choose_k
    if name is None or name == "elbow":
        return None
    if name not in _rules_for(problem):
        raise InputError(
            f"--choose-k {name} counts groups of accidents and cannot allow for --existing. "
            "Use --choose-k elbow or silhouette."
        )
    judge = Judge(method or _method_of(problem))

    def rule(plans: Sequence[Solution]) -> tuple[int, Choice]:
        verdict = judge.verdict(name, plans)
        return verdict.units - len(plans[0].sites), Choice(name, verdict.clear, verdict.scores)

    return rule


def explain(problem: Problem, solution: Solution) -> Solution:
    """The same plan, with the number of units that each rule would choose."""
    method = _method_of(problem)
    least = 0 if len(problem.study.existing) else 1
    most = min(problem.most_clusters, problem.scenario.max_units)
    problem.effort.progress("Comparing the rules for the number of units")
    plans, judge = in_threads(method.fit, range(least, most + 1)), Judge(method)
    verdicts = {name: judge.verdict(name, plans) for name in _rules_for(problem)}
    explanation = replace(solution.explanation, verdicts=tuple(verdicts.values()))
    if explanation.dendrogram is None and "dendrogram" in verdicts:
        dendrogram = judge.cuts.dendrogram(verdicts["dendrogram"].units)
        explanation = replace(explanation, dendrogram=dendrogram)
    return replace(solution, explanation=explanation)


class Judge:
    """The elbow and the silhouette judge the method's own plans. BIC always judges Gaussian
    mixtures, and the dendrogram is Ward's unless the method has its own."""

    def __init__(self, method: Clustering) -> None:
        self.method, self.problem = method, method.problem

    @cached_property
    def cuts(self) -> Cuts:
        return self.method if isinstance(self.method, Cuts) else Cuts(self.problem, "ward")

    def verdict(self, rule: str, plans: Sequence[Solution]) -> Verdict:
        """`plans` are for consecutive numbers of units."""
        judging: dict[str, Callable[[dict[int, Solution]], Verdict]] = {
            "elbow": self._elbow,
            "silhouette": self._silhouette,
            "bic": self._bic,
            "dendrogram": self._largest_gap,
        }
        self.problem.effort.progress(f"Choosing the number of units by {rule}")
        return judging[rule]({len(plan.sites): plan for plan in plans})

    def _elbow(self, plans: dict[int, Solution]) -> Verdict:
        index, choice = elbow_rule(list(plans.values()), len(self.problem.study.existing))
        scores = tuple((units, plan.optimality.value) for units, plan in plans.items())
        return Verdict("elbow", scores[index][0], choice.clear, scores)

    def _silhouette(self, plans: dict[int, Solution]) -> Verdict:
        method, points = self.method, self.method.kmeans.model
        found = silhouettes(
            points.xyz,
            points.weight,
            lambda units: method.clusters(plans[units]),
            list(plans),
            method.surface.length_m,
            self.problem.scenario.seed,
        )
        scores = {k: s for k, s in zip(plans, found.tolist(), strict=True) if math.isfinite(s)}
        best = max(scores, key=scores.__getitem__, default=min(plans))
        clear = scores.get(best, 0) >= CLEAR_SILHOUETTE
        return Verdict("silhouette", best, clear, tuple(scores.items()))

    def _bic(self, plans: dict[int, Solution]) -> Verdict:
        mixtures = self.method if isinstance(self.method, Mixtures) else Mixtures(self.problem)
        numbers = [k for k in plans if k == 1 or k * PARAMETERS <= self._accidents]
        scores = dict(zip(numbers, in_threads(mixtures.bic, numbers), strict=True))
        best = min(scores, key=scores.__getitem__)
        # Past a true number, more Gaussians gain little and BIC climbs by most of their price.
        more, price = max(scores) - best, PARAMETERS * math.log(self._accidents)
        clear = more > 1 and scores[max(scores)] - scores[best] >= CLEAR_CLIMB * more * price
        return Verdict("bic", best, clear, tuple(scores.items()))

    def _largest_gap(self, plans: dict[int, Solution]) -> Verdict:
        """Gaps are ratios. As differences the top one nearly always wins, whatever the data."""
        levels = [*self.cuts.tree.levels[: max(plans)].tolist(), 0.0]
        scores = {
            units: levels[units - 2] / max(levels[units - 1], levels[units - 2] / WIDEST_GAP)
            for units in plans
            if 1 < units <= self._accidents / 2
        }
        best = max(scores, key=scores.__getitem__, default=1)
        rival = max((score for units, score in scores.items() if units != best), default=1.0)
        clear = scores.get(best, 0) >= max(CLEAR_GAP, CLEAR_LEAD * rival)
        return Verdict("dendrogram", best, clear, tuple(scores.items()))

    @property
    def _accidents(self) -> int:
        return len(self.method.kmeans.model.weight)


def _rules_for(problem: Problem) -> list[str]:
    existing = len(problem.study.existing)
    return [name for name in RULES if not (existing and name in BLIND_TO_EXISTING)]


def _method_of(problem: Problem) -> Clustering:
    name = problem.scenario.chosen_method
    if name == "kmeans":
        return Clustering(problem)
    return Mixtures(problem) if name == "em" else Cuts(problem, name)
