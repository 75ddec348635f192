"""What things are called in a plan, which depends on its question."""

from siting.model.nouns import Noun, capitalised
from siting.model.quantities import Quantity
from siting.model.result import Measured, Result
from siting.model.scenario import Scenario
from siting.report.words.formats import counted, spaced, travel_noun

KEPT_BACK = " kept back as a test"
FEWEST_IN_PUBLIC = 5  # a public page describes no smaller set of accidents


def too_few(scenario: Scenario, accidents: float) -> bool:
    """Whether a page must not describe so small a set of accidents."""
    return scenario.public and 0 < accidents < FEWEST_IN_PUBLIC


def main_figure(scenario: Scenario) -> str:
    """The field of `Metrics` that plans, sites and groups are judged by."""
    return "covered" if scenario.radius else "mean"


def shown_unit(scenario: Scenario, measured: str) -> str:
    """The unit for `format_travel`: a question in miles is answered in miles."""
    in_miles = measured == "m" and scenario.radius and scenario.radius.text.endswith("mi")
    return "mi" if in_miles else measured


def unit_of(result: Measured) -> str:
    return shown_unit(result.scenario, result.metrics.unit)


def length_unit(result: Measured) -> str:
    """For lengths on the ground, even where travel is in minutes."""
    return "mi" if unit_of(result) == "mi" else "m"


def unit_noun(result: Result) -> Noun:
    """For counts that leave out the existing units."""
    word = result.scenario.unit_word
    return word.after("new") if len(result.study.existing) else word


def units_title(noun: Noun) -> str:
    return capitalised(noun.plural)


def role(result: Result) -> str:
    """What the accidents that are not held out are called."""
    return "other" if result.optimality is None else "planning"


def accident_noun(result: Result) -> str:
    """For counts that leave out the held-out accidents."""
    return f"{role(result)} accident" if result.insights.holdout else "accident"


def on_planning(result: Result) -> str:
    """To follow a verdict, which is not of the held-out accidents."""
    return f" on the {role(result)} accidents" * bool(result.insights.holdout)


def on_which(result: Result) -> str:
    """A sentence for where figures could be taken for the held-out ones."""
    return f"The figures are for the {role(result)} accidents." * bool(result.insights.holdout)


def these_accidents(count: int, held_out: bool) -> str:
    """For a headline, which comes before "held-out" is explained."""
    return counted(count, "accident") + KEPT_BACK * held_out


def unserved(scenario: Scenario) -> str:
    """Under a capacity, an accident may have a way to a unit and still find no room."""
    return "unreachable" if scenario.capacity is None else "unserved"


def only_driving(scenario: Scenario) -> bool:
    """Whether the times are the drive alone, with nothing for what comes before it."""
    by_road = scenario.roads is not None and (not scenario.radius or scenario.radius.unit == "min")
    return bool(by_road or scenario.speed) and scenario.delay is None and not scenario.calibrated


def expects(scenario: Scenario) -> bool:
    """Whether cover is a chance for each accident, and no certainty."""
    return bool(scenario.busy or by_medians(scenario))


def by_medians(scenario: Scenario) -> bool:
    """Whether each accident has a distribution of times, where a simulation would draw one."""
    return scenario.calibrated and not scenario.job


def headline_within(scenario: Scenario) -> str:
    spent = " of waiting and driving" if scenario.job else " of driving"
    return within(scenario) + spent * only_driving(scenario)


def reaches(scenario: Scenario, one: bool) -> str:
    """The verb for the cover of `one` subject, or of several."""
    return "can expect to reach" if expects(scenario) else "reaches" if one else "reach"


def reaching(scenario: Scenario, one: bool, accidents: str, held_out: bool) -> str:
    """A headline's predicate, such as "reach 90% of 50 accidents, by weight, within 8 km"."""
    aside = ", by weight," if scenario.weight is not None else "," * held_out
    return f"{reaches(scenario, one)} {accidents}{aside} {headline_within(scenario)}"


def headline_mean(scenario: Scenario, unit: str) -> str:
    noun = "response" if scenario.job else "driving " * only_driving(scenario) + travel_noun(unit)
    return f"{'weighted ' * (scenario.weight is not None)}mean {noun}"


def with_caveat(scenario: Scenario, headline: str) -> str:
    """A board reads a time as the whole response, unless it is told otherwise."""
    return headline + " Call handling, turnout and traffic come on top." * only_driving(scenario)


def within(scenario: Scenario, radius: Quantity | None = None) -> str:
    times = {1: "", 2: "twice over "}.get(scenario.backup, f"{scenario.backup} times over ")
    return f"{times}within {spaced(radius or scenario.radius)}"


def changes_units(result: Result) -> bool:
    """Whether there is an after to set against the existing units."""
    return bool(result.new_units or len(result.closed))


def placed_freely(result: Measured) -> bool:
    """Whether new sites are points that siting chose, and so no addresses."""
    chosen = result.optimality and result.optimality.among != "candidates"
    return bool(chosen and not result.sites.existing.all())
