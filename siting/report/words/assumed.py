"""What a plan's figures take for granted."""

from siting.model.durations import Duration
from siting.model.places import Accidents
from siting.model.result import Result
from siting.model.scenario import Scenario
from siting.report.words.figures import figure
from siting.report.words.fleet import RULES
from siting.report.words.formats import a, capitalised, counted, format_amount, format_share
from siting.report.words.naming import typed_option
from siting.report.words.terms import (
    accident_noun,
    changes_units,
    placed_freely,
    reaches,
    unit_of,
    units_title,
    within,
)

NO_ADDRESS = "a place to search around, not an address"
FUTURE = "Future accidents are taken to happen where past ones did."
METHODS = {
    "given": "The sites were given, and only measured.",
    "kmeans": "Each site is the middle of a group of accidents, found by k-means.",
    "cover": "Sites are chosen for cover within the radius; ties go towards less mean travel.",
    "median": "Sites are chosen for the least mean travel.",
    "center": "Sites are chosen for the least worst travel.",
    "divisive": "Sites are the centres of clusters made by repeated splitting.",
    "em": "Each site is the middle of an oval cloud of accidents (a Gaussian mixture).",
}
CALIBRATED_METHODS = {"cover": "Sites are chosen for the share that can expect help in time."}


def assumptions(result: Result) -> list[str]:
    """What the figures take for granted, a sentence each."""
    scenario, accidents = result.scenario, result.accidents
    method = scenario.chosen_method
    said = measuring(scenario, result.travel)
    if scenario.job and method != "given":
        said += ["Vehicles are placed for the most calls in time."] * changes_units(result)
    elif method == "given" or not result.sites.existing.all():
        linkage = f"Sites are the centres of clusters made by joining near ones ({method} linkage)."
        aims = METHODS | (CALIBRATED_METHODS if scenario.calibrated else {})
        said.append(aims.get(method, linkage))
    if placed_freely(result):
        said.append(f"A new site is {NO_ADDRESS}.")
    if result.optimality and result.sites.existing.any():
        which = "Other" if len(result.closed) else "The"
        said.append(f"{which} existing {scenario.unit_word.plural} stay where they are.")
    if len(result.closed) > len(result.moves):
        said.append(busier_note(scenario))
    if scenario.each and accidents.groups:
        said.append(f"The target must hold in every group by {accidents.groups.title}.")
    if accidents.period:
        said.append(f"The {accident_noun(result)}s date from {_dates(accidents)}.")
    return [*filter(None, said), FUTURE]


def busier_note(scenario: Scenario) -> str:
    """For plans that close units. Only a simulation sees the rest grow busier."""
    return (
        f"The {scenario.unit_word.plural} that stay are taken to be free as often as today. With "
        "more calls each they would be busier, so closures may cost more than is shown."
    ) * (scenario.calibrated and not scenario.job)


def measuring(scenario: Scenario, travel: str) -> list[str]:
    """How figures are measured, whoever chose the sites."""
    return [*filter(None, [travel, limit_note(scenario)]), *serving(scenario), _weighting(scenario)]


def holdout_note(result: Result) -> str:
    """What the two kinds of accident are. Whoever chose given sites may have seen both."""
    if not (held_out := result.study.held_out):
        return ""
    scenario, metrics = result.scenario, result.metrics
    there = f"the mean is {figure(metrics, 'mean', unit_of(result))}"
    if scenario.radius:
        covered = f"{format_share(metrics.covered)} {within(scenario)}"
        there = f"the plan {reaches(scenario, one=True)} {covered}"
    others = f"{len(result.accidents):,}" + ", the planning accidents," * bool(result.optimality)
    return f"{kept_back(held_out, unseen=bool(result.optimality))} On the other {others} {there}."


def kept_back(held_out: Accidents, unseen: bool) -> str:
    dates = f" from {_dates(held_out)}" if held_out.period else ""
    how = "had no part in choosing the sites" if unseen else "are measured apart"
    return f"The accidents kept back{dates}, called held-out accidents below, {how}."


def limit_note(scenario: Scenario, accidents: Accidents | None = None) -> str:
    """The limit that a headline's figure holds under, where it does not name it."""
    capacity, busy = scenario.capacity, scenario.busy
    if capacity is None:
        return f"Each {scenario.unit_word} is out {busy} of the time." if busy else ""
    if isinstance(capacity, str):
        most = f"its {capacity}, counted in {scenario.load or 'accidents'},"
    else:
        noun = "accident" if capacity == 1 else "accidents"
        most = f"{format_amount(capacity)} {f'in {scenario.load}' if scenario.load else noun}"
    dates = f" ({_dates(accidents)})" if accidents and accidents.period else ""
    unit = capitalised(a(scenario.unit_word))
    return f"{unit} takes at most {most} over the input's whole period{dates}."


def serving(scenario: Scenario) -> list[str]:
    """Which unit serves an accident, and when it counts as covered."""
    if scenario.job:
        said = list(RULES)
        if isinstance(scenario.job, Duration) and scenario.job.minutes:
            said.append("Jobs vary at random about their mean (exponentially).")
        if scenario.calibrated:
            said.append("Travel times vary from call to call as the recorded ones did.")
        return said
    if scenario.calibrated:
        return [
            "Times vary from call to call as the recorded ones did. They hold the calls that a "
            "farther crew took, and those are taken to stay as frequent.",
            "An accident belongs to the site with the least median time. A place that is quick "
            "from today's stations is not taken to be quick from a new one.",
        ]
    word = scenario.unit_word
    if scenario.capacity is not None:
        said = [f"Each accident is served by one {word} with room, which may not be its nearest."]
    else:
        free = "" if scenario.busy else ", which is taken to be free"
        said = [f"Each accident is served by its nearest {word}{free}."]
    if scenario.backup > 1:
        said.append(
            f"An accident is covered only when {counted(scenario.backup, word)} are near enough."
        )
    if scenario.busy:
        said.append(
            f"{units_title(word)} are busy independently of each other, and cover is expected "
            f"cover; travel is from the nearest {word}, free or not."
        )
    return said


def _dates(accidents: Accidents) -> str:
    return " to ".join(map(str, accidents.period or ()))


def _weighting(scenario: Scenario) -> str:
    if scenario.weight is None:
        return "Every accident counts the same."
    rule, _, scale = typed_option("weight", scenario.weight).partition(":")
    if scale:
        rule += f" ({scale.replace('=', ' ').replace(',', ', ')})"
    return f"Accidents are weighted by {rule}; shares, means and percentiles are of that weight."
