"""Plans side by side."""

from dataclasses import dataclass

from siting.model.arrays import Bools, Floats
from siting.model.insights import GroupFigures
from siting.model.measures import Metrics, Service
from siting.model.places import Accidents
from siting.model.result import Measured
from siting.model.scenario import TRAVEL_OPTIONS, Scenario
from siting.model.sphere import bounding_box
from siting.model.study import Intake

# These say what a file means. Given to compare, they settle its doubts in every scenario too.
MEANING_OPTIONS = (
    *("id", "date", "date_order", "time", "lon", "lat", "layer", "hidden_rows", "crs", "encoding"),
    *("keep_outliers", "keep_at", "drop_at"),
)
NOT_SIMULATED = ("capacity", "load", "backup", "busy")  # `--job` takes their place
LIMIT_OPTIONS = (*NOT_SIMULATED, "job", "calls_per_day")  # those that change how sites serve
MEASURING_OPTIONS = (
    *("radius", "weight", "hours", "days", *TRAVEL_OPTIONS, *LIMIT_OPTIONS, "also"),
    *("public", "tiles", "noun", "name"),
)
MOST_BASES = 12  # the plans that every other is set against; pairs grow as the square
NO_CHANGE = 1e-6  # metres or minutes; less than this is rounding


def shifts(first: Service, other: Service) -> tuple[Bools, Bools]:
    """Which accidents the other plan is nearer to, and which it is farther from."""
    return other.travel < first.travel - NO_CHANGE, other.travel > first.travel + NO_CHANGE


def intake_of(accidents: Accidents) -> Intake:
    """For accidents that come from a plan's folder, where every row is used."""
    return Intake(len(accidents), len(accidents), (), bounding_box(accidents.lonlat), "")


@dataclass(frozen=True, eq=False)
class Served:
    """Accidents, and how one plan serves them."""

    accidents: Accidents
    service: Service


@dataclass(frozen=True, eq=False)
class Entry(Measured):
    """A plan in a comparison, whether it was just made or read from its folder.

    Its `scenario` has the `MEASURING_OPTIONS` alone, and in a `Standing` is the common basis.
    """

    name: str
    command: str
    version: str  # of siting, when it was made
    held_out_service: Service | None

    @property
    def unit_counts(self) -> dict[str, int]:
        existing = self.units - len(self.moves) - self.new_units
        return {"existing": existing, "moved": len(self.moves), "new": self.new_units}

    @property
    def cost(self) -> float | None:
        """Of the sites that it opens, if that is known."""
        cost, opened = self.sites.cost, ~self.sites.existing
        if cost is None:
            return None if opened.any() or self.new_units else 0.0
        return float(cost.sum())

    @property
    def planning(self) -> Served:
        return Served(self.accidents, self.service)

    @property
    def held_out(self) -> Served | None:
        accidents, service = self.study.held_out, self.held_out_service
        return Served(accidents, service) if accidents and service else None

    @property
    def leading(self) -> Served:
        """Accidents that the plan never saw are the better test."""
        return self.held_out or self.planning


@dataclass(frozen=True)
class Difference:
    """A figure less another plan's, with its 95% interval from a paired bootstrap."""

    value: float
    low: float
    high: float
    verdict: str  # "clear", "noise", "too few" or "same"


@dataclass(frozen=True)
class Part:
    """Some of the accidents."""

    accidents: int
    share: float  # of all the weight
    mean_change: float | None  # in travel, over those that both plans can reach


@dataclass(frozen=True)
class Change:
    """What a plan changes from another."""

    covered: Difference | None
    mean: Difference | None  # over the accidents that both plans serve
    nearer: Part
    farther: Part
    newly_covered: Part | None
    no_longer_covered: Part | None
    same_served: bool  # whether the two plans serve the same accidents


@dataclass(frozen=True, eq=False)
class Figures:
    """One plan on one set of accidents."""

    metrics: Metrics
    groups: tuple[GroupFigures, ...]
    uncovered: int  # accidents of weight above 0 that are not `reached`
    against: tuple[Change | None, ...]  # by the other plan's row; None for its own

    @property
    def change(self) -> Change | None:
        """From the first plan."""
        return self.against[0]


@dataclass(frozen=True, eq=False)
class Standing:
    entry: Entry
    planning: Figures
    held_out: Figures | None
    curve: Floats  # the share of the leading accidents' weight within each of `curve_travel`
    # Existing units of another plan that this one neither keeps, closes nor moves: each as the row
    # of that plan, and its row in that plan's `sites + closed`.
    lacks: tuple[tuple[int, int], ...]
    keeps: tuple[int, ...]  # the rows of given sites that another plan knows as existing units

    @property
    def leading(self) -> Figures:
        return self.held_out or self.planning


@dataclass(frozen=True, eq=False)
class Compared:
    """Everything that a comparison's summary, page and record show."""

    name: str
    command: str
    basis: Scenario  # how every plan is measured, and how the page is drawn
    standings: tuple[Standing, ...]
    curve_travel: Floats
    notices: tuple[str, ...]

    @property
    def first(self) -> Entry:
        """Every entry has this one's accidents, weights and travel model."""
        return self.standings[0].entry

    @property
    def priced(self) -> bool:
        return any(standing.entry.sites.cost is not None for standing in self.standings)
