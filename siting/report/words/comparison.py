"""What a comparison's page and its summary both say. Plain text: callers escape it."""

from collections.abc import Sequence

from siting.model.comparison import Compared, Difference, Entry, Figures, Standing
from siting.model.text import printable
from siting.report.words import assumed, sentences
from siting.report.words.figures import change, covered_title, figure, unreachable_title
from siting.report.words.formats import counted, format_share, format_travel, travel_noun
from siting.report.words.summary import PUBLIC_NOTE, paragraphs

MINUS = "\N{MINUS SIGN}"  # for the page; not every console has it
VERDICTS = {
    "clear": "larger than sampling noise",
    "noise": "within sampling noise",
    "too few": "too few accidents differ to tell from noise",
    "same": "no accident differs",
}


def headline(compared: Compared) -> str:
    """The first plan against whichever other serves best."""
    first, radius = compared.standings[0], compared.basis.radius
    other = strongest(compared)
    ours, theirs = other.leading.metrics, first.leading.metrics
    name, against = other.entry.name, first.entry.name
    if radius:
        verb = "can expect to reach" if compared.basis.busy else "reaches"
        now, was = (format_share(metrics.covered) for metrics in (ours, theirs))
        accidents = accidents_phrase(compared) + (", by weight," if compared.basis.weight else "")
        within = sentences.within(compared.basis)
        return f"{name} {verb} {now} of {accidents} {within}, against {was} for {against}."
    now, was = (format_travel(metrics.mean, ours.unit) for metrics in (ours, theirs))
    return (
        f"{name} serves {accidents_phrase(compared)} at a mean {travel_noun(ours.unit)} of {now}, "
        f"against {was} for {against}."
    )


def strongest(compared: Compared) -> Standing:
    def weakness(standing: Standing) -> tuple[float, float, float]:
        metrics = standing.leading.metrics
        return -(metrics.covered or 0), metrics.unreachable, metrics.mean or 0

    return min(compared.standings[1:], key=weakness)


def standfirst(compared: Compared) -> str:
    """What the headline's difference costs in units, and whether it can be trusted."""
    other = strongest(compared)
    more = len(other.entry.sites) - len(compared.first.sites)
    units = counted(abs(more), f"{'more' if more > 0 else 'fewer'} unit")
    said = f"It has {units if more else 'as many units'}."
    moved = other.leading.change
    if difference := moved and (moved.covered if compared.basis.radius else moved.mean):
        verdict = VERDICTS[difference.verdict]
        sentence = (
            f"the difference{' in cover' * bool(compared.basis.radius)} is {verdict}"
            if "sampling" in verdict
            else verdict
        )
        said += f" {sentence.capitalize()}."
    return f"{said} {assumed.limit_note(compared.basis)}".strip()


def accidents_phrase(compared: Compared) -> str:
    noun = "held-out accident" if compared.first.held_out else "accident"
    return counted(len(compared.first.leading.accidents), noun)


def figure_titles(compared: Compared) -> dict[str, str]:
    every = (f for s in compared.standings for f in (s.planning, s.held_out) if f)
    cut_off = any(figures.metrics.unreachable for figures in every)
    titles = {
        "covered": covered_title(compared.basis),
        "mean": f"Mean {travel_noun(compared.first.travel.unit)}",
        "p90": "90th percentile",
        "max": "Worst",
        "unreachable": unreachable_title(compared.basis) if cut_off else "",
    }
    return {name: title for name, title in titles.items() if title}


def cases(compared: Compared) -> dict[str, list[Figures]]:
    """Each plan's figures by the accidents they are of, the held-out ones first."""
    first, standings = compared.first, compared.standings
    planning = [standing.planning for standing in standings]
    if first.held_out is None:
        return {f"On {accidents_phrase(compared)}": planning}
    return {
        f"On {accidents_phrase(compared)}": [s.leading for s in standings],
        f"On the {counted(len(first.planning.accidents), 'planning accident')}": planning,
    }


def units_split(entry: Entry) -> str:
    counts = {kind: count for kind, count in entry.unit_counts.items() if count}
    if len(counts) == 1:
        return "".join(counts.keys() - {"new"})
    return " + ".join(f"{count:,} {kind}" for kind, count in counts.items())


def signed(value: float, name: str, unit: str) -> str:
    """A difference in `covered`, or in travel."""
    size = abs(value)
    text = (
        f"{100 * size:.{1 if size >= 0.001 or not size else 2}f}"
        if name == "covered"
        else format_travel(size, unit)
    )
    return ("" if not value else "+" if value > 0 else "-") + text


def interval(difference: Difference, name: str, unit: str) -> str:
    low, high = (signed(end, name, unit) for end in (difference.low, difference.high))
    return f"{low} to {high}{' points' if name == 'covered' else ''}"


def missed(compared: Compared) -> list[str]:
    names = [standing.entry.name for standing in compared.standings if not standing.entry.met]
    return [f"{name} does not meet its own target: its report says why." for name in names]


def assumptions(compared: Compared) -> list[str]:
    first = compared.first
    said = [
        "Every plan is measured on the same accidents, weights, travel and radius.",
        first.travel.description,
        *filter(None, [assumed.limit_note(compared.basis)]),
        *assumed.serving(compared.basis),
        assumed.weighting(compared.basis),
    ]
    if not first.held_out:
        said.append(
            "A plan looks best on the accidents it was made from; --holdout tests it on others."
        )
    return [*said, "Future accidents are taken to happen where past ones did."]


def comparison_summary(compared: Compared) -> str:
    tables = [
        [f"{title}:", *_table(compared, figures)] for title, figures in cases(compared).items()
    ]
    notices = [*compared.notices, *([PUBLIC_NOTE] if compared.basis.public else [])]
    notes = [f"Note: {notice}" for notice in notices]
    return paragraphs(
        [headline(compared), standfirst(compared), *missed(compared)],
        tables[0],
        _changes(compared),
        *tables[1:],
        [compared.first.travel.description, *notes],
    )


def _table(compared: Compared, figures: Sequence[Figures]) -> list[str]:
    titles, unit = figure_titles(compared), compared.first.travel.unit
    rows = [["Plan", "Units", *titles.values()]] + [
        [
            printable(s.entry.name),
            f"{len(s.entry.sites):,}",
            *(figure(f.metrics, name, unit) for name in titles),
        ]
        for s, f in zip(compared.standings, figures, strict=True)
    ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]


def _changes(compared: Compared) -> list[str]:
    first, unit = compared.standings[0], compared.first.travel.unit
    name = "covered" if compared.basis.radius else "mean"
    what = "cover" if compared.basis.radius else f"mean {travel_noun(unit)}"
    lines = [f"Change in {what} from {first.entry.name} (95% interval):"]
    for standing in compared.standings[1:]:
        if not (moved := standing.leading.change) or not (difference := getattr(moved, name)):
            continue
        size = change(first.leading.metrics, standing.leading.metrics, name, unit)
        spread = f" ({interval(difference, name, unit)})" * (difference.verdict != "same")
        lines.append(
            f"  {standing.entry.name}: {size.replace(MINUS, '-')}{spread}, "
            f"{VERDICTS[difference.verdict]}; nearer for {format_share(moved.nearer.share)}, "
            f"farther for {format_share(moved.farther.share)}."
        )
    return lines
