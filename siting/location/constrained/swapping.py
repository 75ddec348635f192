"""The fewest units for a share of each group, by maximal cover's annealing on weighted rows.

A group's rows are worth its dual, and more for as long as it is short. That moves whole units from
group to group, so it suits groups that have several units each.
"""

import numpy as np

from siting.budget import CALL_WORK, SCAN_WORK, Budget
from siting.geometry.hilbert import hilbert_order
from siting.location.candidates.space import Places
from siting.location.constrained.instance import ModelInstance
from siting.location.constrained.model import COST, Selection
from siting.location.constrained.shifting import POOL_WORK, Shifting
from siting.location.max_cover.annealing import Annealer
from siting.location.tuning import MaxCoverTuning
from siting.model.arrays import Floats, Ints
from siting.model.sampling import systematic_sample

LEAST_LACK = 0.3  # of a unit: however little a group lacks, it is short
MOST_RISE = 0.4  # of its weight, at one temperature
SURPLUS_WORTH = 0.2  # of what is lacking, in choosing the plan that the next pass starts from


def can_swap(instance: ModelInstance, plan: Selection) -> bool:
    """Given that it can shift. A bound must have ranked the places."""
    rows = instance.rows
    roomy = len(plan.places) >= instance.tuning.units_per_group * len(rows.share)
    return roomy and instance.objective is COST and len(rows.coverage) == 2 and instance.wide


class Swapping(Shifting):
    def run(self, work: float, budget: Budget) -> Selection:
        budget.renew(work)
        places, core, plain = self.best.places, self.instance.core, MaxCoverTuning()
        while self._open(budget) and len(self.best.places) > 1:
            for closeness, temperatures, steps in self.tuning.swap_passes:
                if not self._open(budget):
                    break
                if closeness:
                    others = self.instance.nearby(places, closeness, self.tuning.shifted_places)
                    points = len(self.rows.weight)
                else:
                    others = core[: budget.random.integers(*plain.sites_per_unit) * len(places)]
                    others, points = others[hilbert_order(others)], plain.sampled_per_unit
                offered = np.concatenate([others, self._most_wanted(places), places])
                cooling = np.geomspace(*temperatures, steps)
                places = self._swapped(offered, len(places), points * len(places), cooling, budget)
        return self.best

    def _most_wanted(self, places: Places) -> Places:
        """For each short group, the place that adds most to it."""
        rows, reaching = self.rows, self._reaching(self._reach(places))
        short = np.flatnonzero(rows.shortfalls(self._note(places, reaching)))
        missed = (rows.weight * (reaching == 0) * (rows.group == at) for at in short)
        return self.whole.places[[self.whole.reach.sums(weight).argmax() for weight in missed]]

    def _swapped(
        self, offered: Places, count: int, points: int, cooling: Floats, budget: Budget
    ) -> Places:
        """From the last `count` places, on a sample of `points`: the plan that came nearest."""
        rows, reach = self.rows, self._reach(offered)
        merged, first = rows.merged(reach.marks(), self.today > 0)
        worth = merged.weight * self.rate[merged.group] * (self.today[first] == 0)
        sample, worth = systematic_sample(worth, points)
        annealer, group = Annealer(reach.among(first[sample]), worth, budget), merged.group[sample]
        budget.spend(POOL_WORK * len(reach.edges) / 4)
        units: Ints = np.arange(len(offered) - count, len(offered))
        nearest, least, reach = units, np.inf, reach.among(first)
        size = self.rate * rows.group_weight  # a small group needs a larger rise to win a unit
        rise = np.minimum(self.tuning.swap_step * size.mean() / size, MOST_RISE)
        for temperature in cooling:
            weighted = annealer.reweighted(worth * self.weights[group])
            sweeps = self.tuning.sweeps
            units = weighted.anneal(units, (temperature,) * 2, sweeps, budget, diversify=True)
            while True:
                depth = self.today[first] + reach.take(units).depth()
                lacking = rows.shortfalls(covered := merged.by_group(depth.clip(max=1)))
                if not lacking.any():
                    self._note(offered[units], self._reaching(self._reach(offered[units])))
                own = merged.weight * (self.rate * self.weights)[merged.group] * (depth == 1)
                losses = reach.take(units).sums(own)
                budget.spend(CALL_WORK + 4 * SCAN_WORK * len(own))
                if len(units) < max(len(self.best.places), 2):
                    break
                units, least = np.delete(units, losses.argmin()), np.inf
            in_units = lacking * self.rate * self.weights / (np.quantile(losses, 0.1) or 1)
            self.weights *= 1 + rise * in_units.clip(LEAST_LACK, 1) * (lacking > 0)
            self.weights = (self.weights / self.weights.min()).clip(*self.tuning.weight_range)
            if (missed := self.rate @ (lacking - SURPLUS_WORTH * covered)) < least:
                least, nearest = missed, units
            if not self._open(budget):
                break
        return offered[nearest]
