"""What the searches for set cover and p-center need to know of demand points and sites.

Both work by row generation: few demand points bind, so each step takes only those, and adds any
that its plan leaves uncovered (Chen and Chen 2009).
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from siting.budget import POINT_WORK, SCAN_WORK, Budget
from siting.compiled import in_threads
from siting.location.candidates.continuous import ContinuousSpace
from siting.location.candidates.finite import FiniteSpace
from siting.location.candidates.space import CandidateSpace
from siting.location.demand import Demand
from siting.location.set_system.relaxation import CoverMatrix
from siting.location.tuning import SetSystemTuning
from siting.model.arrays import Floats, Ints
from siting.model.places import Sites

Centres = np.ndarray  # an entry per new site: a position in space, or a candidate's number

# Shares of a time limit for the search that ignores the study area. The rest is for fitting its
# plan into the area, which is seldom needed if that is convex.
TIME_WITHOUT_AREA, TIME_IN_CONVEX_AREA, TIME_IN_OTHER_AREA = 0.95, 0.9, 0.6


class SetSystem(Protocol):
    """Demand points, and the sets of them that sites cover. Some site covers each point.

    `constraint_weight` has an entry per point: 0 until the point is seen to bind, then larger the
    harder it is to cover. Searches raise it in place.
    """

    tuning: SetSystemTuning
    existing_distance: Floats  # of each point, from the existing units
    precision: float  # radii closer than this cannot be told apart in a written plan
    check_work: float  # about what it costs to check one plan against every point

    def distance(self, cost: float) -> float:
        """A cost in the system's own measure, which rises with it."""

    def cost(self, distance: float) -> float: ...

    def sites(self, plan: Centres) -> Sites: ...

    def centres(self, sites: Sites) -> Centres: ...

    def nearest(self, plan: Centres, budget: Budget) -> tuple[Ints, Floats]:
        """Each point's nearest new site and its distance."""

    def beside(self, points: Ints) -> Centres:
        """The nearest place to each of these points."""

    def first_cover(self, radius: float, constraint_weight: Floats, budget: Budget) -> Centres:
        """Some plan that covers every point, whatever work is left."""

    def search(
        self, plan: Centres, units: int, radius: float, constraint_weight: Floats, budget: Budget
    ) -> tuple[Centres, bool]:
        """At most `units` sites, moved from `plan`, and whether they cover every point."""

    def recentred(self, plan: Centres, radius: float, budget: Budget) -> Centres:
        """A plan that covers every point, with its worst distance cheaply lowered."""

    def matrix(self, radius: float, constraint_weight: Floats, budget: Budget) -> CoverMatrix: ...

    def columns(
        self, points: Ints, radius: float, budget: Budget
    ) -> tuple[csr_array, Centres] | None:
        """Every set of these points that a site can cover, and the sites; None if too many."""

    def snapshot(self) -> "SetSystem":
        """One whose `matrix` and `columns` may be used in another thread, while this searches."""


def set_system(
    demand: Demand, space: CandidateSpace, tuning: SetSystemTuning, margin_m: float = 0.0
) -> SetSystem:
    """Free sites keep `margin_m` inside the radius, though bounds do not."""
    if isinstance(space, ContinuousSpace):
        from siting.location.set_system.continuous import ContinuousSystem

        return ContinuousSystem(demand, space, tuning, margin_m)
    from siting.location.set_system.finite import FiniteSystem

    assert isinstance(space, FiniteSpace)
    return FiniteSystem(demand, space, tuning)


def search_budget(budget: Budget, default_work: float) -> Budget:
    """A work limit that the caller has set takes the place of the default, as a deadline does."""
    return budget.start(default_work) if np.isinf(budget.left) else budget.step(np.inf)


def time_before_repair(space: CandidateSpace) -> float:
    if not isinstance(space, ContinuousSpace) or space.area is None:
        return TIME_WITHOUT_AREA
    convex = np.isclose(space.area.convex_hull.area, space.area.area, atol=0)
    return TIME_IN_CONVEX_AREA if convex else TIME_IN_OTHER_AREA


def nearest_work(points: int, sites: int) -> float:
    """Of finding each point's nearest site, in a strip of the sites."""
    return points * (POINT_WORK + SCAN_WORK * np.sqrt(sites))


def is_small(system: SetSystem) -> bool:
    return len(system.existing_distance) <= system.tuning.few_points


def brief_work(system: SetSystem) -> float:
    return system.tuning.brief_checks * system.check_work


def first_turn_work(system: SetSystem) -> float:
    return system.tuning.first_turn_work + brief_work(system)


def turns(
    system: SetSystem, units: int, gap: Callable[[], float], budget: Budget
) -> Iterator[float]:
    """The work of each turn, doubling, until there is no gap or it has stalled.

    The stall is counted from the last turn that lowered `gap()` by more than a fine step.
    """
    tuning, before, work = system.tuning, np.inf, first_turn_work(system)
    stall_work = tuning.stall_work + tuning.stall_work_per_unit_pair * units**2
    stall_work += work / tuning.turn_share  # room for a whole first turn, however many the points
    while now := gap():
        if now < (1 - tuning.fine_step) * before:
            budget.renew(stall_work)
        if not budget.running:
            return
        before, shortest = now, tuning.turn_share * work  # so that the budget does run out
        turn = min(work, max(budget.share(tuning.turn_share), shortest))
        yield turn
        work = 2 * turn


def side_by_side(steps: Sequence[Callable[[Budget], None]], work: float, budget: Budget) -> None:
    """Give each step this work, in a thread of its own. None may read what another changes."""
    budgets = [own.step(min(work, budget.left)) for own in budget.spawn(len(steps))]
    in_threads(lambda index: steps[index](budgets[index]), range(len(steps)))
    budget.spend(max(own.spent for own in budgets))


def worst_of_each(group: Ints, badness: Floats) -> Ints:
    """The index of each group's worst member, the worst of all first."""
    order = np.argsort(-badness, kind="stable")
    return order[np.sort(np.unique(group[order], return_index=True)[1])]
