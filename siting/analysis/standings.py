"""Plans on a common basis: their figures, who gains and loses, and what is only noise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, repeat
from typing import Any

import numpy as np

from siting.analysis.simulated import by_runs, with_simulated_groups
from siting.model.arrays import Bools, Floats
from siting.model.comparison import (
    MOST_BASES,
    Change,
    Difference,
    Entry,
    Figures,
    Part,
    Served,
    Standing,
    shifts,
)
from siting.model.measures import Service
from siting.model.scenario import Scenario
from siting.planning.insights import group_figures, measure

RESAMPLES = 2000
MOST_BUNDLES = 1000
FEWEST_ACCIDENTS = 20  # below this a bootstrap is far too sure of itself
FEWEST_CHANGED = 6  # five that all go one way are as likely as five heads or five tails: over 5%
CURVE_POINTS = 241
# Where a curve ends, in 90th percentiles: at most; and under a calibration, at least. And in radii.
MOST_P90S, LEAST_CALIBRATED_P90S, LEAST_RADII = 2.5, 1.5, 1.15


def standings_of(entries: Sequence[Entry], basis: Scenario) -> tuple[tuple[Standing, ...], Floats]:
    """Each plan's standing among the others, and the travel at which their curves are taken."""
    unit, radius, seed = entries[0].metrics.unit, basis.service_rules.radius, basis.seed
    planning = _figures([entry.planning for entry in entries], unit, radius, seed)
    held = [entry.held_out for entry in entries if entry.held_out]
    held_out = _figures(held, unit, radius, seed) if held else []
    marks = _curve_marks(held_out or planning, radius or 0, basis.calibrated)
    curves = [_curve(entry.leading, marks) for entry in entries]
    lacks, keeps = zip(*_against_today(entries), strict=True)
    standings = map(Standing, entries, planning, held_out or repeat(None), curves, lacks, keeps)
    return tuple(standings), marks


def _against_today(entries: Sequence[Entry]) -> Iterator[tuple[Any, Any]]:
    """Each plan's `lacks` and `keeps`."""
    places = [[*map(tuple, (entry.sites + entry.closed).lonlat.tolist())] for entry in entries]
    today: dict[tuple[float, ...], tuple[int, int]] = {}
    for plan, entry in enumerate(entries):
        for row, existing in enumerate([*entry.sites.existing, *[True] * len(entry.closed)]):
            if existing:
                today.setdefault(places[plan][row], (plan, row))
    for entry, own in zip(entries, places, strict=True):
        given = [] if entry.optimality else np.flatnonzero(~entry.sites.existing).tolist()
        has = set(own)
        lacks = tuple(unit for place, unit in today.items() if place not in has)
        yield lacks, tuple(row for row in given if own[row] in today)


class Bootstrap:
    """Resamples of the accidents, the same for every plan, which makes differences paired.

    Many accidents are first dealt at random into bundles, and the bundles resampled. The figures
    are ratios of sums, so their spread is the same, at a cost that does not grow with the input.
    """

    def __init__(self, accidents: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        self._bundles = bundles = min(accidents, MOST_BUNDLES)
        self._bundle = random.permutation(accidents) % bundles
        draws = random.integers(bundles, size=(RESAMPLES, bundles))
        draws += np.arange(RESAMPLES)[:, None] * bundles
        self._times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape) * 1.0

    def means(self, values: Floats, weight: Floats) -> Floats:
        """The weighted mean in each resample; NaN where it drew no weight."""
        total, of = (
            np.einsum("rb,b", self._times, np.bincount(self._bundle, terms, self._bundles))
            for terms in (values * weight, weight)
        )
        return np.divide(total, of, out=np.full(RESAMPLES, np.nan), where=of > 0)


def _figures(served: Sequence[Served], unit: str, radius: float | None, seed: int) -> list[Figures]:
    accidents = served[0].accidents
    counted = accidents.weight > 0
    weight, services = accidents.weight[counted], [own.service.take(counted) for own in served]
    against: list[list[Change | None]] = [[None] * len(served) for _ in served]
    if len(weight):
        bootstrap = Bootstrap(len(weight), seed)
        for base, other in combinations(range(len(served)), 2):
            if base < MOST_BASES:
                change = _change(services[base], services[other], weight, radius, bootstrap)
                if (before := services[base].runs) and (after := services[other].runs):
                    change = by_runs(change, before, after)
                against[other][base], against[base][other] = change, _reversed(change)
    return [
        Figures(
            measure(own.service, accidents, unit, radius),
            with_simulated_groups(group_figures(accidents, own.service, unit, radius), own),
            int(np.count_nonzero(counted & ~own.service.reached(radius))),
            tuple(changes),
        )
        for own, changes in zip(served, against, strict=True)
    ]


def _reversed(change: Change) -> Change:
    def less(of: Difference | None) -> Difference | None:
        return of and Difference(0 - of.value, 0 - of.high, 0 - of.low, of.verdict)

    def back(part: Part) -> Part:
        return replace(part, mean_change=part.mean_change and -part.mean_change)

    gained, lost = (
        part and back(part) for part in (change.no_longer_covered, change.newly_covered)
    )
    nearer, farther = back(change.farther), back(change.nearer)
    differences = less(change.covered), less(change.mean)
    return Change(*differences, nearer, farther, gained, lost, change.same_served)


def _change(
    before: Service, after: Service, weight: Floats, radius: float | None, bootstrap: Bootstrap
) -> Change:
    # A mean over each plan's own accidents would count it against one that it serves the far ones.
    served = (before.site >= 0) & (after.site >= 0)
    shift = np.subtract(
        after.mean_travel, before.mean_travel, out=np.zeros(len(weight)), where=served
    )
    same_served = np.array_equal(before.site >= 0, after.site >= 0)

    def part(chosen: Bools) -> Part:
        both = chosen & served
        mean = float(np.average(shift[both], weights=weight[both])) if both.any() else None
        share = 1.0 if chosen.all() else float(weight[chosen].sum() / weight.sum())
        return Part(int(chosen.sum()), share, mean)

    nearer, farther = shifts(before, after)
    mean = _difference(shift * (nearer | farther), weight * served, bootstrap)
    if radius is None:
        return Change(None, mean, part(nearer), part(farther), None, None, same_served)
    covered = _difference(after.cover(radius) - before.cover(radius), weight, bootstrap)
    was, now = before.reached(radius), after.reached(radius)
    gained, lost = part(now & ~was), part(was & ~now)
    return Change(covered, mean, part(nearer), part(farther), gained, lost, same_served)


def _difference(changes: Floats, weight: Floats, bootstrap: Bootstrap) -> Difference | None:
    """The weighted mean of each accident's change."""
    if not weight.any():
        return None
    if not (changed := np.count_nonzero(changes)):
        return Difference(0.0, 0.0, 0.0, "same")
    value = float(np.average(changes, weights=weight))
    low, high = np.nanpercentile(bootstrap.means(changes, weight), [2.5, 97.5]).tolist()
    if np.count_nonzero(weight) < FEWEST_ACCIDENTS or changed < FEWEST_CHANGED:
        return Difference(value, low, high, "too few")
    return Difference(value, low, high, "clear" if low > 0 or high < 0 else "noise")


def _curve_marks(figures: Sequence[Figures], radius: float, calibrated: bool) -> Floats:
    """From 0 to the worst travel, or short of it where a few accidents would squash the rest."""
    worst = max(min(f.metrics.max or 0, MOST_P90S * (f.metrics.p90 or np.inf)) for f in figures)
    if calibrated:  # many calls take longer than the worst median
        worst = max(worst, *(LEAST_CALIBRATED_P90S * (f.metrics.p90 or 0) for f in figures))
    marks = np.linspace(0, max(worst, LEAST_RADII * radius) or 1, CURVE_POINTS)
    return np.union1d(marks, [radius])


def _curve(served: Served, marks: Floats) -> Floats:
    if times := served.service.times:
        return times.share_within(served.accidents.weight, marks)
    if (runs := served.service.runs) and runs.quantiles and not runs.replayed:
        reachable = np.linspace(0, 1 - runs.metrics.unreachable, len(runs.quantiles))
        return np.interp(marks, runs.quantiles, reachable)
    passed = np.searchsorted(marks, served.service.travel)
    within = np.bincount(passed, served.accidents.weight, len(marks) + 1).cumsum()
    return within[:-1] / (within[-1] or 1)
