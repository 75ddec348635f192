"""The top of a comparison: which plan does best, at what cost, and whether that is noise."""

from collections.abc import Sequence

from siting.model.comparison import Change, Compared, Entry, Standing
from siting.report.words import assumed, fleet, terms
from siting.report.words.comparison import VERDICTS, kept_back, tested_figure, unit_of, who_gains
from siting.report.words.figures import figure
from siting.report.words.formats import counted, format_amount, format_share, in_a_row, listed


def headline(compared: Compared) -> str:
    return terms.with_caveat(compared.basis, _answer(compared))


def standfirst(compared: Compared) -> str:
    """What the headline's difference costs, and whether it can be trusted."""
    ranked, said = _ranked(compared.standings), [kept_back(compared)]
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
    return in_a_row(*said)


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
        said += [f"It is {who_gains(moved, compared.basis)}.", _noise(compared, moved)]
    return in_a_row(*said)


def strongest(compared: Compared) -> int:
    """The row of the best plan after the first."""
    return compared.standings.index(_ranked(compared.standings[1:])[0])


def missed(compared: Compared) -> list[str]:
    names = [standing.entry.name for standing in compared.standings if not standing.entry.met]
    return [f"{name} does not meet its own target: its report says why." for name in names]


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
    does, rival = _achieve(compared, ours, one=True), runner_up.entry.name
    if ours == theirs:
        return f"Of {plans} {alike}, {best.entry.name} {does}, as does {rival}."
    return (
        f"Of {plans} {alike}, {best.entry.name} does best: it {does}, against {theirs} for {rival}."
    )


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


def _achieve(compared: Compared, score: str, one: bool = False) -> str:
    """What plans do, or what `one` does."""
    basis, first, name = compared.basis, compared.first, _deciding(compared)
    held_out, weighted, serve = bool(first.held_out), basis.weight is not None, "serve" + "s" * one
    accidents = terms.these_accidents(len(first.leading.accidents), held_out)
    if name == "covered":
        return terms.reaching(basis, one, f"{score} of {accidents}", held_out)
    if name == "served":
        return f"{serve} {score} of {accidents}{', by weight' * weighted}"
    if unserved := compared.standings[0].leading.metrics.unreachable:
        accidents = f"{format_share(1 - unserved)} of {'the weight of ' * weighted}{accidents}"
    mean = terms.headline_mean(basis, first.metrics.unit)
    return f"{serve} {accidents}{',' * held_out} at a {mean} of {score}"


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


def _noise(compared: Compared, moved: Change) -> str:
    name, what = tested_figure(compared, moved)
    if (difference := getattr(moved, name)) is None:
        return ""
    if difference.verdict == "same":
        return "Each accident's cover is the same under both." * (name == "covered")
    if difference.verdict == "too few":
        return f"Too few accidents differ to tell the change in {what} from sampling noise."
    return f"The difference in {what} is {VERDICTS[difference.verdict]}."
