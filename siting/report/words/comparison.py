"""What a comparison's page and its summary both call its figures, changes and assumptions."""

from siting.model.comparison import Change, Compared, Difference, Entry, Figures, Standing
from siting.model.places import Sites
from siting.model.scenario import Scenario
from siting.report.words import assumed, terms
from siting.report.words.figures import signed, titles_of
from siting.report.words.formats import MOST_CHANGES, MOST_NAMED, a, counted, listed, travel_noun
from siting.report.words.places import closing, described, moves_described, opening, reinforced

VERDICTS = {
    "clear": "larger than sampling noise",
    "noise": "within sampling noise",
    "too few": "too few accidents differ to tell from noise",
    "same": "the same for every accident",
}


def unit_of(compared: Compared) -> str:
    return terms.unit_of(compared.first)


def accidents_phrase(compared: Compared) -> str:
    noun = "held-out accident" if compared.first.held_out else "accident"
    return counted(len(compared.first.leading.accidents), noun)


def figure_titles(compared: Compared) -> dict[str, str]:
    first, *rest = (f.metrics for s in compared.standings for f in (s.planning, s.held_out) if f)
    titles = titles_of(compared.basis, first, rest)
    return {name: title for name, title in titles.items() if name != "median"}


def by_chance(compared: Compared) -> bool:
    """Whether cover is a chance, so that counts of accidents go by their medians."""
    varies = terms.by_medians(compared.basis) or compared.first.service.random_calls
    return varies and compared.basis.radius is not None


def uncovered_title(compared: Compared) -> str:
    if by_chance(compared):
        return "Accidents usually late"
    return f"Accidents not {'covered' if compared.basis.radius else 'served'}"


def any_uncovered(compared: Compared) -> bool:
    figures = (f for s in compared.standings for f in (s.planning, s.held_out) if f)
    return any(each.uncovered for each in figures)


def lacking(compared: Compared, standing: Standing) -> list[tuple[Entry, Sites]]:
    """The existing units that only other plans name, each with such a plan."""
    entries = [each.entry for each in compared.standings]
    units = [entry.sites + entry.closed for entry in entries]
    return [(entries[plan], units[plan].take([row])) for plan, row in standing.lacks]


def site_changes(compared: Compared, standing: Standing) -> str:
    """Which sites a plan opens, moves, closes and does without."""
    entry, lacks = standing.entry, lacking(compared, standing)

    def some(sites: Sites) -> str:
        most = MOST_CHANGES if len(sites) <= MOST_CHANGES else MOST_NAMED
        return listed(
            described(entry, sites.take(slice(most)), len(sites) > MOST_NAMED), len(sites)
        )

    without = [described(*each)[0] for each in lacks[:MOST_CHANGES]]
    verb = "Opens" if entry.optimality else "Adds" if standing.keeps else "Has"
    changes = {
        verb: some(opening(entry, standing.keeps)),
        "Adds to": some(reinforced(entry)),
        "Moves": listed(moves_described(entry, MOST_CHANGES), len(entry.moves)),
        "Closes": some(closing(entry)),
        "Does without": listed(without, len(lacks)),
    }
    said = " ".join(f"{verb} {sites}." for verb, sites in changes.items() if sites)
    return said or f"Keeps the existing {compared.basis.unit_word.plural} as they are."


def cases(compared: Compared) -> dict[str, list[Figures]]:
    """Each plan's figures by the accidents they are of, the held-out ones first."""
    first, standings = compared.first, compared.standings
    leading = {f"On {accidents_phrase(compared)}": [s.leading for s in standings]}
    if first.held_out is None:
        return leading
    planning = f"On {counted(len(first.accidents), 'planning accident')}"
    return leading | {planning: [s.planning for s in standings]}


def units_split(entry: Entry) -> str:
    counts = {kind: count for kind, count in entry.unit_counts.items() if count}
    closed = f", {len(closing(entry)):,} closed" * (len(entry.closed) > len(entry.moves))
    if len(counts) == 1:
        return (
            f"all {next(iter(counts))}{closed}" if entry.optimality or "new" not in counts else ""
        )
    return " + ".join(f"{count:,} {kind}" for kind, count in counts.items()) + closed


def interval(difference: Difference, name: str, unit: str) -> str:
    low, high = (signed(end, name, unit) for end in (difference.low, difference.high))
    return f"{low.removesuffix(' points')} to {high}"


def assumptions(compared: Compared) -> list[str]:
    first = compared.first
    said = [
        "Every plan is measured on the same accidents, weights, travel and radius.",
        *assumed.measuring(compared.basis, first.travel),
    ]
    if first.held_out:
        said.append(kept_back(compared))
        said.append("A plan's own target is judged on the other accidents: the planning ones.")
    else:
        said.append(
            "A plan looks best on the accidents it was made from; none were kept as a test."
        )
    if any(s.lacks or closing(s.entry) for s in compared.standings):
        said.append(assumed.busier_note(compared.basis))
    return [*filter(None, said), assumed.FUTURE]


def kept_back(compared: Compared) -> str:
    """Whoever chose given sites may have seen the held-out accidents."""
    if not (held_out := compared.first.held_out):
        return ""
    unseen = all(s.entry.optimality or s.entry.sites.existing.all() for s in compared.standings)
    return assumed.kept_back(held_out.accidents, unseen)


def shift_titles(compared: Compared) -> dict[str, str]:
    """By the fields of `Change` that are some of the accidents."""
    unit = a(compared.basis.unit_word)
    titles = {"nearer": f"Nearer to {unit}", "farther": f"Farther from {unit}"}
    if compared.basis.job:  # the same site can answer later, when it is busier
        titles = {"nearer": "Reached sooner", "farther": "Reached later"}
    if by_chance(compared):
        titles |= {"newly_covered": "Now usually in time", "no_longer_covered": "Now usually late"}
    elif compared.basis.radius:
        titles |= {"newly_covered": "Newly covered", "no_longer_covered": "No longer covered"}
    return titles


def noise_note(compared: Compared) -> str:
    how = (
        "Another period would bring other accidents. Drawing from these ones again and again, "
        "alike for every plan,"
    )
    if runs := compared.first.service.runs:
        parts = "stretches of the period" if runs.replayed else "runs of random calls"
        how = f"The plans meet the same calls. How their difference varies between separate {parts}"
    return (
        f"{how} gives the range that holds the change 19 times in 20. A range that leaves out zero "
        "is larger than sampling noise."
    )


def who_gains(moved: Change, basis: Scenario) -> str:
    counts = moved.nearer.accidents, moved.farther.accidents
    gain, lose = (
        f"under {terms.FEWEST_IN_PUBLIC}"
        if terms.too_few(basis, count)
        else f"{count:,}"
        if count
        else "none"
        for count in counts
    )
    if not any(counts):
        return f"just as {'quick for' if basis.job else 'near to'} every accident"
    if basis.job:
        return f"quicker for {gain} of the accidents and slower for {lose}"
    return f"nearer to {gain} of the accidents and farther from {lose}"


def tested_figure(compared: Compared, moved: Change) -> tuple[str, str]:
    """The figure whose change is set against noise, and what it is called."""
    if compared.basis.radius:
        return "covered", "cover"
    both = "" if moved.same_served else " to the accidents that both serve"
    return "mean", f"mean {travel_noun(unit_of(compared))}{both}"
