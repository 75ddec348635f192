"""What can be asked of the optimiser, and what it answers.

`units` are new ones, on top of those that exist. A radius is in the unit of the travel.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from math import inf
from typing import Protocol

from siting.budget import Budget
from siting.model.arrays import Bools, Ints
from siting.model.measures import Service
from siting.model.places import Sites
from siting.model.service_rules import ServiceRules

PROOF_GAP = 1e-7  # the share of a value that the solvers' arithmetic can leave in a proof
PROOF_TOLERANCE = 2e-9  # the share of all the weight that it can leave in one of cover
SWEEP_TIME = 0.5  # of a time limit, for all the numbers of units that are only tried


@dataclass(frozen=True)
class MinUnits:
    """The fewest units that cover a share of the weight: set cover (LSCP), or partial set cover.

    If no plan covers that share, the answer covers all that can be covered.
    """

    radius: float
    share: float = 1.0


@dataclass(frozen=True)
class MaxCover:
    """The largest share of the weight that the units cover: maximal cover (MCLP)."""

    radius: float
    units: int


@dataclass(frozen=True)
class MinTotal:
    """The least weighted travel among the plans that reach the most weight: p-median."""

    units: int


@dataclass(frozen=True)
class MinMax:
    """The least worst travel among the plans that reach the most weight: p-center."""

    units: int


class Objective(Enum):
    COVER = "the largest share of the weight covered under the first standard, on average by stage"
    COST = "the fewest new units, or their least price"
    TRAVEL = "the least weighted travel over the stages, among the plans that reach the most weight"
    SHORTFALL = "the least weight by which the standards are missed, as a share of all"


@dataclass(frozen=True, eq=False)
class CoverageConstraint:
    """At the last stage, this share of the weight is within the radius."""

    radius: float = inf
    share: float = 0.0
    among: Bools | None = None  # the demand points that it holds for, if not all
    each: bool = False  # it holds in each of the demand's groups


@dataclass(frozen=True, eq=False)
class Constrained:
    """An objective under constraints. Where cover misses a standard, it gives way to shortfall.

    A capacity goes with one standard and one stage, and with no backup or busy units. Travel has no
    standard. Stages count units, and go with no backup, move or closure.
    """

    objective: Objective
    standards: tuple[CoverageConstraint, ...] = (CoverageConstraint(),)
    budgets: tuple[float, ...] = (inf,)  # for what opens at each stage
    priced: bool = False  # a site costs its price, and not 1
    capacity: float | str | None = None  # these three are as in `ServiceRules`
    backup: int = 1
    busy: float = 0.0
    move: int = 0  # at most so many existing units may move
    close: int = 0  # so many must close
    hints: tuple[Sites, ...] = ()  # a good plan for each stage alone, to start from

    @property
    def opens(self) -> bool:
        """Whether any new site can be used."""
        return any(self.budgets) or self.move > 0

    def most_units(self, existing: int) -> int | None:
        """Existing and new, if the question settles that."""
        settled = not self.priced and self.objective is not Objective.COST
        return int(sum(self.budgets)) + existing - self.close if settled else None

    def rules(self, radius: float = inf) -> ServiceRules:
        return ServiceRules(
            None if radius == inf else radius, self.capacity, self.backup, self.busy
        )


Question = MinUnits | MaxCover | MinTotal | MinMax | Constrained
# Good plans of other sizes, closest where their cover crosses each of some rising shares.
Curve = Callable[[Sequence[float], Budget], list[Sites]]


@dataclass(frozen=True, eq=False)
class Solution:
    sites: Sites  # the new ones
    value: float  # of the question's objective, measured from the sites as they are written
    bound: float | None = None  # the dual bound: no plan in the candidate space beats it
    proven: bool = False
    unreached: float = 0.0  # weight to which these sites have no way, though others have
    reach_in_doubt: bool = False  # some plan may reach more; the bound is for those that do not
    curve: Curve | None = None  # for the questions of cover
    marginal: float = 0.0  # with each unit fewer, the bound on a total is so much higher at least

    @property
    def rank(self) -> tuple[float, float]:
        """For the questions of travel; less is better."""
        return self.unreached, self.value


@dataclass(frozen=True, eq=False, kw_only=True)
class ConstrainedSolution(Solution):
    objective: Objective  # that the value and the bound are of
    stays: Bools  # of the existing units
    stage: Ints  # at which each new site opens, from 0
    service: Service  # by the units that stay and then the new ones, under the first standard
    most_covered: float  # no plan that meets the standards covers, or serves, a larger share


class Sweep(Protocol):
    """One question for several numbers of units, with the work that they share done once."""

    def quick(self, units: int) -> Solution:
        """A good plan, with little effort. Safe to call from several threads."""

    def thorough(self, units: int, start: Sites | None = None) -> Solution:
        """As `solve`."""
