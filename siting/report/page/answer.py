"""The top of a plan's page."""

from collections.abc import Iterable

from siting.model.measures import Metrics
from siting.model.result import Result
from siting.report.words import assumed, firm, fleet, sentences
from siting.report.words.board import for_a_board
from siting.report.words.figures import SHARES, TRAVEL_NAMES, covered_title, figure, figure_titles
from siting.report.words.formats import capitalised, counted, format_share, listed, spaced
from siting.report.words.proof import among
from siting.report.words.shortfall import shortfall_notes
from siting.report.words.terms import changes_units, unit_of, units_title

Tile = tuple[str, str, str]  # label, value, and a line beneath


def remarks(result: Result) -> list[str]:
    """After the proof. Times are estimates, which a reader must learn before the last page."""
    notes = [
        firm.future_note(result),
        firm.stability_note(result),
        *fleet.basis_notes(result),
        assumed.limit_note(result.scenario, result.accidents),
        sentences.cost_note(result),
        sentences.first_look_note(result),
        sentences.choice_note(result),
        result.travel if result.metrics.unit == "min" else "",
    ]
    return [for_a_board(note) for note in notes if note]


def tiles(result: Result) -> list[Tile]:
    """Held-out accidents lead, as in the headline."""
    holdout, unit = result.insights.holdout, unit_of(result)
    metrics = (holdout or result).metrics
    before = (holdout or result.insights).before if changes_units(result) else None
    titles = figure_titles(result)
    if "covered" in titles:
        del titles["median"]
    if free := result.insights.first_free:
        return _busy_tiles(result, free, before)
    if not metrics.unreachable:
        titles.pop("unreachable", None)
    whole = "of accidents" if result.scenario.weight is None else "of the accidents' weight"
    meanings = {
        "covered": whole,
        "mean": "in a straight line" if result.geometry else "",
        "median": "half are within this",
        "p90": "9 in 10 are within this",
        "max": "",
        "unreachable": whole,
    }
    if simulation := result.simulation:
        del titles["max"]
        meanings |= {"covered": whole.replace("accidents", "calls"), "mean": "waiting included"}
        if not holdout and (interval := fleet.interval(simulation.overall, "covered")):
            meanings["covered"] = f"95% interval: {interval}"
    if result.scenario.weight is not None:
        meanings |= {
            "median": "half the weight is within this",
            "p90": "90% of the weight is within this",
        }
    if metrics.unreachable:
        meanings |= {name: "of those served" for name in meanings if name not in SHARES}
    if before:
        cut_off = before.unreachable or metrics.unreachable
        for name in titles:
            partial = ", of those served" if cut_off and name not in SHARES else ""
            meanings[name] = f"{figure(before, name, unit)} before{partial}"
    figures = [
        (title + ", held out" * bool(holdout), figure(metrics, name, unit), meanings[name])
        for name, title in titles.items()
    ]
    if not simulation:
        return [_units_tile(result), *figures]
    calls = fleet.calls_a_day(result.scenario, simulation.workload.calls_per_day)
    return [
        *figures,
        _units_tile(result),
        ("Busy", format_share(simulation.overall.busy), f"at {calls}"),
    ]


def _busy_tiles(result: Result, free: Metrics, before: Metrics | None) -> list[Tile]:
    """Cover counts on units being busy, and so must the travel beside it."""
    scenario, unit = result.scenario, unit_of(result)
    held_out = ", held out" * bool(result.insights.holdout)
    source = "from the nearest that is free" if scenario.backup == 1 else "until enough have come"
    covered = f"{figure(before, 'covered', unit)} before" if before else ""
    figures = [(covered_title(scenario) + held_out, figure(free, "covered", unit), covered)]
    for name in "median", "p90":
        under = "too often, none can come" if getattr(free, name) is None else source
        figures.append(
            (capitalised(TRAVEL_NAMES[name]) + held_out, figure(free, name, unit), under)
        )
    return [
        _units_tile(result),
        *figures,
        ("Busy", spaced(scenario.busy), "of the time, as assumed"),
    ]


def callouts(result: Result) -> dict[str, list[str]]:
    missed = [fleet.overload_note(result), *shortfall_notes(result, with_ids=False)]
    return for_callouts(missed=missed, notices=(firm.handful_note(result), *result.notices))


def for_callouts(**notes: Iterable[str]) -> dict[str, list[str]]:
    return {kind: [*filter(None, map(for_a_board, said))] for kind, said in notes.items()}


def _units_tile(result: Result) -> Tile:
    moved, optimality, word = len(result.moves), result.optimality, result.scenario.unit_word
    kinds = {
        "new": result.new_units,
        "existing": result.units - result.new_units - moved,
        "moved": moved,
        "closed": len(result.closed) - moved,
    }
    if result.new_units and kinds["existing"] and not len(result.closed):
        beside = f"beside {kinds['existing']:,} existing"
        return units_title(word.after("new")), f"{result.new_units:,}", beside
    fewest = optimality and optimality.proven and optimality.objective == "units"
    if result.new_units < result.units or len(result.closed):
        under = listed([f"{count:,} {kind}" for kind, count in kinds.items() if count])
    elif fewest and result.met:
        under = f"the fewest{among(result) or ' possible'}"
    else:
        under = f"at {counted(len(result.sites), 'site')}" * result.scenario.counts_vehicles
    return units_title(word), f"{result.units:,}", under
