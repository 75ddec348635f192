"""How firm a plan is, as both the terminal and the page say it."""

import math

from siting.model.firmness import FIRM, OPTIMISING, SMALL_LOSS, TRAVEL_CHANGE, Alternatives
from siting.model.insights import GroupFigures
from siting.model.quantities import MILE_M
from siting.model.result import Result
from siting.model.sampling import effective_size
from siting.report.words.formats import MOST_NAMED, counted, format_share, listed, travel_noun
from siting.report.words.places import locator
from siting.report.words.terms import accident_noun, within

NOTICEABLE = 0.005  # of all the weight: a smaller drop on new accidents is lost in rounding
WIDE = 0.1  # a range of shares
HANDFUL, HANDFUL_EACH = 30, 5  # accidents in all, and for each new site
OTHERS_STAY = "All this is for one site at a time, while the others stay where they are."
LEFT_OUT = {
    "limits": "No runners-up or search areas are given: a swap could break this plan's limits.",
    "size": "No runners-up or search areas are given for a plan with so many new sites.",
}


def handful_note(result: Result) -> str:
    weight, new = result.accidents.weight, int((~result.sites.existing).sum())
    size, count = effective_size(weight), int((weight > 0).sum())
    if not (result.optimality and new) or size >= max(HANDFUL, HANDFUL_EACH * new):
        return ""
    accidents = counted(count, accident_noun(result))
    if count >= max(HANDFUL, HANDFUL_EACH * new):
        accidents = f"the heaviest accidents, which tell as much as {size:,.0f} equal ones"
    elif size >= HANDFUL:
        accidents += f" for {counted(new, 'new site')}"
    else:
        accidents = f"only {accidents}"
    return f"Take care: this plan rests on {accidents}. A few more could move its sites."


def future_note(result: Result) -> str:
    future, covered = result.firmness.future, result.metrics.covered or 0
    if future is None or (covered - future.covered < NOTICEABLE and not result.scenario.future):
        return ""
    said = (
        f"On new accidents, expect about {format_share(future.covered)} {within(result.scenario)} "
        f"({_range(future.low, future.high)})"
    )
    if result.scenario.future:
        return f"{said}."
    said += ", since the sites were fitted to past ones."
    target = result.scenario.target
    if result.met and target and future.covered < target < 1 and _can_plan_ahead(result):
        said += " To meet the target on new accidents, add --future."
    return said


def group_range(group: GroupFigures) -> str:
    """Empty for a group that is large enough to trust."""
    low, high = group.covered_range or (0, 0)
    return _range(low, high) if high - low > WIDE else ""


def _range(low: float, high: float) -> str:
    digits = 1 if high - low < WIDE else 0
    scale = 10 ** (digits + 2)
    low, high = math.floor(low * scale) / scale, math.ceil(high * scale) / scale
    return f"{low:.{digits}%} to {high:.{digits}%}".replace("100.0%", "100%")


def _can_plan_ahead(result: Result) -> bool:
    scenario = result.scenario
    return scenario.matrix is None and not (
        scenario.limited or scenario.calibrated or scenario.units
    )


def stability_note(result: Result) -> str:
    if (stability := result.firmness.stability) is None:
        return ""
    firm, count = int((stability.share >= FIRM).sum()), len(stability.share)
    if count == 1:
        held = f"the new site is {verdict(stability.share[0])}"
    elif firm == count:
        held = f"{'both' if count == 2 else f'all {count:,}'} new sites are firm"
    else:
        rest = "each" if not firm else "the other" if count - firm == 1 else "each of the others"
        held = f"{firm or 'none'} of the {count:,} new sites {'are' if firm > 1 else 'is'} firm"
        held += f"; {rest} is one of several as good"
    said = f"Planned again on {stability.resamples} resamples of the accidents, {held}."
    if stability.slower is None or stability.faster is None:
        return said
    moving = int((~(stability.slower & stability.faster)).sum())
    return (
        f"{said} With travel {TRAVEL_CHANGE:.0%} slower or faster, {moving or 'none'} would move."
    )


def verdict(share: float) -> str:
    return "firm" if share >= FIRM else "one of several as good"


def stability_method(result: Result) -> str:
    said = (
        "Each resample draws as many accidents again from the file, as another period might have "
        "brought them. A site comes back if that plan has one that serves mostly the same "
        f"accidents, even from a street away. It is firm if it comes back in {FIRM:.0%} of them."
    )
    if result.scenario.chosen_method == "cover":
        return f"{said} The plan was also made for travel {TRAVEL_CHANGE:.0%} slower and faster."
    return f"{said} Travel that is slower or faster everywhere would give the same plan."


def rivals_note(result: Result) -> str:
    stability, whereabouts = result.firmness.stability, locator(result)
    if stability is None or not len(rivals := stability.rivals):
        return ""
    places = [
        f"{name or whereabouts(at)} ({share:.0%})"
        for name, at, share in zip(rivals.names, rivals.lonlat, stability.rival_share, strict=True)
    ]
    return f"Often chosen, though not in this plan: {listed(places[:MOST_NAMED])}."


def elsewhere_note(result: Result) -> str:
    """For the terminal. It reads none of them, since that would work them out."""
    if result.firmness.left_out or result.scenario.chosen_method not in OPTIMISING:
        return LEFT_OUT.get(result.firmness.left_out, "")
    free = result.optimality and result.optimality.among == "anywhere"
    return (
        f"For where else would do, see {'search-areas.geojson and ' * bool(free)}alternatives.csv."
    )


def figure_name(result: Result, alternatives: Alternatives) -> str:
    noun = travel_noun(result.metrics.unit)
    names = {"covered": "cover", "total": f"mean {noun}", "max": f"worst {noun}"}
    return names[alternatives.objective]


def areas_note(result: Result) -> str:
    areas, alternatives = result.firmness.search_areas, result.firmness.alternatives
    if areas is None or alternatives is None:
        return ""
    name = figure_name(result, alternatives)
    holds = f"the plan's {name} {'falls' if name == 'cover' else 'rises'} by under {SMALL_LOSS:.0%}"
    if areas.keeps_target:
        holds = "the plan still meets its target"
    if result.stages:
        holds += f", and no earlier stage loses {SMALL_LOSS:.0%}"
    if result.standards:
        holds += ". Every standard is still met"
    return (
        "Look for land in the search areas, yellow on the map. With a site anywhere in its area, "
        f"{holds}."
    )


def runners_up_note(alternatives: Alternatives) -> str:
    return {
        "candidates": "A site's runners-up are the candidates that would best take its place.",
        "nearest candidates": "A site's runners-up are the best of the candidates near the plan.",
        "places nearby": "A site's runners-up are the best of some places tried further off.",
    }[alternatives.among]


def format_area(area_m2: float, unit: str) -> str:
    size, symbol = area_in(area_m2, unit)
    if size < 0.1:
        size, symbol = (size * 640, "acres") if unit == "mi" else (size * 100, "ha")
    if size < 0.1:
        return f"under 0.1 {symbol}"
    return f"{size:,.{0 if size >= 10 else 1}f} {symbol}"


def area_in(area_m2: float, unit: str) -> tuple[float, str]:
    return (area_m2 / MILE_M**2, "sq mi") if unit == "mi" else (area_m2 / 1e6, "km²")
