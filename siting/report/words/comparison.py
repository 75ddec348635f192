"""What a comparison's page and its summary both say."""

from collections.abc import Sequence

from siting.model.comparison import Change, Compared, Difference, Entry, Figures, Standing
from siting.model.places import Sites
from siting.model.scenario import Scenario
from siting.model.text import printable
from siting.report.words import assumed, fleet, terms
from siting.report.words.figures import MINUS, change, figure, signed, titles_of
from siting.report.words.formats import (
    MOST_CHANGES,
    MOST_NAMED,
    capitalised,
    counted,
    format_amount,
    format_share,
    listed,
    plural,
    travel_noun,
)
from siting.report.words.places import closing, described, moves_described, opening, reinforced
from siting.report.words.standards import judged_lines
from siting.report.words.summary import noted, paragraphs

VERDICTS = {
    "clear": "larger than sampling noise",
    "noise": "within sampling noise",
    "too few": "too few accidents differ to tell from noise",
    "same": "the same for every accident",
}


def headline(compared: Compared) -> str:
    return terms.with_caveat(compared.basis, _answer(compared))


def _answer(compared: Compared) -> str:
    """More units serve better, so a plan is called the best only among its equals."""
    best, runner_up, *_ = ranked = _ranked(compared.standings)
    worst, plans = ranked[-1], f"{len(ranked):,} plans"
    if _score(compared, best) == _score(compared, worst):
        every = "Both plans" if len(ranked) == 2 else f"All {plans}"
        return f"{every} {_achieve(compared, _score(compared, best))}."
    if not (alike := _alike(compared, ranked)):
        low, high = (
            f"{_score(compared, end)} ({_name_and_size(compared, end.entry)})"
            for end in ((best, worst) if _deciding(compared) == "mean" else (worst, best))
        )
        return f"The {plans} {_achieve(compared, f'between {low} and {high}')}."
    ours, theirs = _score(compared, best), _score(compared, runner_up)
    does, rival = _achieve(compared, ours, "s"), runner_up.entry.name
    if ours == theirs:
        return f"Of {plans} {alike}, {best.entry.name} {does}, as does {rival}."
    return (
        f"Of {plans} {alike}, {best.entry.name} does best: it {does}, against {theirs} for {rival}."
    )


def standfirst(compared: Compared) -> str:
    """What the headline's difference costs, and whether it can be trusted."""
    ranked, said = _ranked(compared.standings), []
    if held_out := compared.first.held_out:
        said.append(assumed.kept_back(held_out.accidents, _unseen(compared)))
    if _alike(compared, ranked):
        pair = ranked[:2]
    else:
        rivals = _rivals(compared, ranked)
        pair = rivals[0] if rivals else [ranked[0], ranked[-1]]
        outlay = "size and cost" if len({s.entry.cost for s in ranked} - {None, 0}) > 1 else "size"
        said += [f"The plans differ in {outlay}, so none is called the best of all."]
        said += [
            f"Of those with {_size(compared, best.entry)}, {best.entry.name} does best."
            for best, _ in reversed(rivals[:3])
        ]
    other, base = map(compared.standings.index, pair)
    if _score(compared, pair[0]) == _score(compared, pair[1]):
        base, other = sorted([base, other])
    said += [contrast(compared, other, base), assumed.limit_note(compared.basis)]
    said.append(fleet.same_calls_note(compared.basis, compared.first.service.runs))
    return " ".join(filter(None, said))


def contrast(compared: Compared, other: int, base: int) -> str:
    """One plan against another: its size and cost, who gains and loses, and noise."""
    ours, theirs = compared.standings[other], compared.standings[base]
    word, more = compared.basis.unit_word, ours.entry.units - theirs.entry.units
    units = counted(abs(more), word.after("more" if more > 0 else "fewer"))
    has = [f"has {units if more else f'as many {word.plural}'}"]
    own, their = ours.entry.cost, theirs.entry.cost
    if compared.priced and own is not None and their is not None:
        extra = f"{format_amount(abs(own - their))} {'more' if own > their else 'less'}"
        has.append(f"costs {extra if own != their else 'the same'}")
    said = [f"Against {theirs.entry.name}, {ours.entry.name} {listed(has)}."]
    dropped, also = (len(plan.entry.closed) + len(plan.lacks) for plan in (ours, theirs))
    if dropped:
        beside = f", and {theirs.entry.name} gives up {also:,}" * bool(also)
        said.append(f"It gives up {counted(dropped, 'existing site')}{beside}.")
    if moved := ours.leading.against[base]:
        said += [f"It is {_who(moved, compared.basis)}.", _noise(compared, moved)]
    return " ".join(filter(None, said))


def unit_of(compared: Compared) -> str:
    return terms.unit_of(compared.first)


def strongest(compared: Compared) -> Standing:
    """Of the plans after the first."""
    return _ranked(compared.standings[1:])[0]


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


def missed(compared: Compared) -> list[str]:
    names = [standing.entry.name for standing in compared.standings if not standing.entry.met]
    return [f"{name} does not meet its own target: its report says why." for name in names]


def assumptions(compared: Compared) -> list[str]:
    first = compared.first
    said = [
        "Every plan is measured on the same accidents, weights, travel and radius.",
        *assumed.measuring(compared.basis, first.travel),
    ]
    if first.held_out:
        said.append(assumed.kept_back(first.held_out.accidents, _unseen(compared)))
        said.append("A plan's own target is judged on the other accidents: the planning ones.")
    else:
        said.append(
            "A plan looks best on the accidents it was made from; none were kept as a test."
        )
    if any(s.lacks or closing(s.entry) for s in compared.standings):
        said.append(assumed.busier_note(compared.basis))
    return [*filter(None, said), assumed.FUTURE]


def comparison_summary(compared: Compared) -> str:
    tables = [
        [f"{title}:", *_table(compared, figures)] for title, figures in cases(compared).items()
    ]
    return paragraphs(
        [headline(compared), standfirst(compared), *missed(compared)],
        tables[0],
        _standards(compared),
        _changes(compared),
        *tables[1:],
        [f"{s.entry.name}: {site_changes(compared, s)}" for s in compared.standings],
        [compared.first.travel, *noted(compared.notices, compared.basis)],
    )


def _unseen(compared: Compared) -> bool:
    """Whoever chose given sites may have seen the held-out accidents."""
    return all(s.entry.optimality or s.entry.sites.existing.all() for s in compared.standings)


def _ranked(standings: Sequence[Standing]) -> list[Standing]:
    def weakness(standing: Standing) -> tuple[float, float, float]:
        metrics = standing.leading.metrics
        return -(metrics.covered or 0), metrics.unreachable, metrics.mean or 0

    return sorted(standings, key=weakness)


def _deciding(compared: Compared) -> str:
    """The figure that ranks the plans. Means of different accidents cannot."""
    if compared.basis.radius:
        return "covered"
    changes = (standing.leading.change for standing in compared.standings)
    return "mean" if all(moved.same_served for moved in changes if moved) else "served"


def _score(compared: Compared, standing: Standing) -> str:
    metrics, name = standing.leading.metrics, _deciding(compared)
    if name == "served":
        return format_share(1 - metrics.unreachable)
    return figure(metrics, name, unit_of(compared))


def _achieve(compared: Compared, score: str, ending: str = "") -> str:
    """What plans do, or with the `ending` "s", what one does."""
    basis, first, name = compared.basis, compared.first, _deciding(compared)
    accidents = terms.these_accidents(len(first.leading.accidents), bool(first.held_out))
    if name == "mean":
        mean = f"{'weighted ' * bool(basis.weight)}mean "
        mean += terms.headline_noun(basis, first.metrics.unit)
        if unserved := compared.standings[0].leading.metrics.unreachable:
            whole = "the weight of " * bool(basis.weight) + accidents
            accidents = f"{format_share(1 - unserved)} of {whole}"
        return f"serve{ending} {accidents}{',' * bool(first.held_out)} at a {mean} of {score}"
    share = f"{score} of {accidents}{', by weight' * bool(basis.weight)}"
    if name == "served":
        return f"serve{ending} {share}"
    verb = "can expect to reach" if terms.expects(basis) else "reach" + "es" * bool(ending)
    return (
        f"{verb} {share}{',' * bool(basis.weight or first.held_out)} {terms.headline_within(basis)}"
    )


def _size(compared: Compared, entry: Entry) -> str:
    return counted(entry.units, compared.basis.unit_word)


def _name_and_size(compared: Compared, entry: Entry) -> str:
    """Once, if the plan is named for its size."""
    return ", ".join(dict.fromkeys((entry.name, _size(compared, entry))))


def _alike(compared: Compared, standings: Sequence[Standing]) -> str:
    """How these plans are equals; empty if they are not."""
    entries = [standing.entry for standing in standings]
    if len({entry.units for entry in entries}) == 1:
        return f"with {_size(compared, entries[0])} each"
    costs = {entry.cost for entry in entries}
    if compared.priced and len(costs) == 1 and (cost := costs.pop()):
        return f"that cost {format_amount(cost)} each"
    return ""


def _rivals(compared: Compared, ranked: Sequence[Standing]) -> list[list[Standing]]:
    """The best plan and the next of each size that has a best, the smallest size first."""
    sizes: dict[int, list[Standing]] = {}
    for standing in ranked:
        sizes.setdefault(standing.entry.units, []).append(standing)
    return [
        [best, rest[0]]
        for _, (best, *rest) in sorted(sizes.items())
        if rest and _score(compared, best) != _score(compared, rest[0])
    ]


def _who(moved: Change, basis: Scenario) -> str:
    nearer, farther, public = moved.nearer.accidents, moved.farther.accidents, basis.public
    if not (nearer or farther):
        return "just as near to every accident"
    few = f"under {terms.FEWEST_IN_PUBLIC}"
    to, away = (
        few if public and 0 < count < terms.FEWEST_IN_PUBLIC else f"{count:,}" if count else "none"
        for count in (nearer, farther)
    )
    if basis.job:  # the same site can answer later, when it is busier
        return f"quicker for {to} of the accidents and slower for {away}"
    return f"nearer to {to} of the accidents and farther from {away}"


def _tested(compared: Compared, moved: Change) -> tuple[str, str]:
    """The figure whose change is set against noise, and what it is called."""
    if compared.basis.radius:
        return "covered", "cover"
    both = "" if moved.same_served else " to the accidents that both serve"
    return "mean", f"mean {travel_noun(unit_of(compared))}{both}"


def _noise(compared: Compared, moved: Change) -> str:
    name, what = _tested(compared, moved)
    if (difference := getattr(moved, name)) is None:
        return ""
    if difference.verdict == "same":
        return "Each accident's cover is the same under both." * (name == "covered")
    if difference.verdict == "too few":
        return f"Too few accidents differ to tell the change in {what} from sampling noise."
    return f"The difference in {what} is {VERDICTS[difference.verdict]}."


def _table(compared: Compared, figures: Sequence[Figures]) -> list[str]:
    unit, entries = unit_of(compared), [standing.entry for standing in compared.standings]
    columns = {
        "Plan": [printable(entry.name) for entry in entries],
        capitalised(plural(compared.basis.unit_word)): [f"{e.units:,}" for e in entries],
    }
    if compared.priced:
        columns["Cost"] = ["n/a" if e.cost is None else format_amount(e.cost) for e in entries]
    for name, title in figure_titles(compared).items():
        columns[title] = [figure(each.metrics, name, unit) for each in figures]
    if any_uncovered(compared):
        columns[uncovered_title(compared)] = [f"{each.uncovered:,}" for each in figures]
    first, *widths = (max(map(len, [title, *cells])) for title, cells in columns.items())
    rows = [tuple(columns), *zip(*columns.values(), strict=True)]
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]


def _standards(compared: Compared) -> list[str]:
    lines = []
    for entry in (standing.entry for standing in compared.standings if standing.entry.standards):
        lines += [f"Standards under {entry.name}:", *judged_lines(entry.standards, compared.basis)]
    return lines


def _changes(compared: Compared) -> list[str]:
    first, unit = compared.standings[0], unit_of(compared)
    lines = [f"Against {first.entry.name}, on {accidents_phrase(compared)} (95% interval):"]
    for standing in compared.standings[1:]:
        if not (moved := standing.leading.change):
            continue
        name, what = _tested(compared, moved)
        said = [_who(moved, compared.basis)]
        if (difference := getattr(moved, name)) and difference.verdict != "same":
            size = change(first.leading.metrics, standing.leading.metrics, name, unit)
            if name == "mean" and not moved.same_served:
                size = signed(difference.value, name, unit)
            spread = f"{size} ({interval(difference, name, unit)})".replace(MINUS, "-")
            said.insert(0, f"{what} {spread}, {VERDICTS[difference.verdict]}")
        elif difference and name == "covered":
            said.insert(0, "the same cover")
        lines.append(f"  {standing.entry.name}: {'; '.join(said)}.")
    return lines
