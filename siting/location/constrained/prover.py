"""When to try the integer program, and on what is left after the reductions."""

import numpy as np

from siting.location.constrained import reductions
from siting.location.constrained.exact import affordable_checks, solve_exactly
from siting.location.constrained.lagrangian import Duals
from siting.location.constrained.model import COVER, Rank, Selection
from siting.location.constrained.search import Search


class Prover:
    def __init__(self, search: Search, only_at_the_end: bool) -> None:
        self.search, self.tried = search, only_at_the_end
        self.tried_in_full: float | None = None  # the score that it then had to beat

    def try_early(self, duals: Duals | None, most_pairs: int, share: float = 0.5) -> None:
        """One go, once the program is small. The search takes up its plan."""
        rank = self.search.rank
        if not self.tried and (plan := self.better_than(rank, duals, most_pairs, share)):
            self.search.offer(plan)

    def try_to_settle(self, duals: Duals) -> None:
        """Under a deadline the program comes last, since it would take all the time left."""
        if not self.search.model.assigned and not self.search.budget.deadline:
            self.try_early(duals, self.search.tuning.settled_pairs, share=1)

    def better_than(
        self, rank: Rank, duals: Duals | None, most_pairs: float = np.inf, share: float = 1
    ) -> Selection | None:
        """From the sites that could still be part of such a plan. It tightens the bound too."""
        search, model, bound = self.search, self.search.model, self.search.bound
        beaten = -np.inf if rank[0] else rank[1]
        settled = bound.proves(rank) or (model.objective is COVER and bound.value < 0)
        if settled or beaten == self.tried_in_full:
            return None
        if not (search.instance.complete and search.budget.running):
            return None
        if duals:
            model = reductions.fixed_by_reduced_cost(model, duals, beaten, search.local.best.units)
        model = reductions.merged_rows(model.take(reductions.undominated_columns(model)))
        model = reductions.without_dominated_rows(model)
        if model.pairs.nnz > most_pairs or not (checks := affordable_checks(model, search.tuning)):
            return None
        search.report("; seeking proof")
        self.tried, budget = True, search.budget.part(0.9 * share)
        self.tried_in_full = beaten if share == 1 else None
        checks = np.inf if budget.deadline and share == 1 else checks * share
        plan, most = solve_exactly(model, beaten, bound.whole, budget, checks)
        bound.tighten(max(most, beaten))  # a plan that was left out scores `beaten` at most
        return plan
