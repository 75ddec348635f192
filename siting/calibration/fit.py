"""One response curve, with the hour and area effects that help."""

from statistics import NormalDist

import numpy as np

from siting.calibration.calls import CallLog, Recording
from siting.calibration.curve import CURVED_CALLS, Bands
from siting.calibration.effects import (
    CELL_SIDES_M,
    HOUR_SPANS,
    AreaEffect,
    Effect,
    HourEffect,
    helpful,
    huber_limit,
    robust_spread,
)
from siting.model.arrays import Floats
from siting.model.calibration import SHARES, ResponseCurve

LEAST_CALLS = 50
VALIDATION_SHARE = 1 / 3  # the latest of the calls given, on which effects are chosen
ROUNDS, CAPPED_ROUNDS = 3, 12  # of backfitting; more where a cap hides over one time in 100
RISE_Z, RISE_CALLS = 2.0, 5000  # the test that time rises with travel, and the calls that it uses
FALL_BANDS, LEAST_FALL, FALL_Z = 10, 0.1, 3.5  # the same for a fall, in the median's logarithm


def rises_with_travel(calls: CallLog) -> bool:
    """By Spearman's rank correlation."""
    some = slice(None, None, len(calls) // RISE_CALLS + 1)
    first, second = (
        np.sort(of[some]).searchsorted(of[some]) for of in (calls.travel, calls.minutes)
    )
    if len(calls) < LEAST_CALLS or not (first.any() and second.any()):
        return False
    return bool(np.corrcoef(first, second)[0, 1] * np.sqrt(len(first)) > RISE_Z)


def falls_far_out(calls: CallLog) -> bool:
    """Whether some calls are reached sooner than nearer ones, as from an unlisted station."""
    bands = np.array_split(np.log(calls.minutes[calls.travel.argsort()]), FALL_BANDS)
    medians = np.array([np.median(band) for band in bands])
    spread = np.mean([robust_spread(band - np.median(band)) for band in bands])
    luck = np.sqrt(np.pi / len(bands[0])) * spread  # the standard error of two medians' difference
    return bool((np.maximum.accumulate(medians) - medians).max() > max(LEAST_FALL, FALL_Z * luck))


def fit_curve(calls: CallLog, unit: str, recording: Recording, seed: int) -> ResponseCurve:
    """The calls' times must rise with their travel, which is in `unit`."""
    random, order = np.random.default_rng(seed), calls.travel.argsort()
    bands, minutes = Bands.of(calls.travel[order], unit), calls.minutes[order]
    capped = np.flatnonzero(minutes >= recording.cap_min)
    if recording.whole_minutes:
        minutes += random.uniform(-0.5, 0.5, len(minutes))
    error = bands.errors(minutes)
    effects: list[Effect] = []
    if len(calls) >= CURVED_CALLS:
        hour, lonlat = calls.hour[order], calls.lonlat.take(order, axis=0)
        effects += [HourEffect.of(hour, span) for span in HOUR_SPANS]
        effects += [AreaEffect.of(lonlat, side_m) for side_m in CELL_SIDES_M]
        effects = helpful(effects, error, calls.latest(VALIDATION_SHARE)[order])

    for _ in range(CAPPED_ROUNDS if len(capped) > len(calls) / 100 else ROUNDS):
        if len(capped):
            median = minutes[capped] / np.exp(error[capped])
            least = np.log(recording.cap_min / median)
            error[capped] = _drawn_above(least, robust_spread(error), random)
            minutes[capped] = median * np.exp(error[capped])
        limit = huber_limit(error)
        for effect in effects:
            effect.improve(error, limit)
        usual = minutes / np.exp(sum(effect.values[effect.codes] for effect in effects))
        error = bands.errors(usual)

    knots, rows = np.unique(bands.knots.round(1 if unit == "m" else 4), return_index=True)
    table = np.maximum.accumulate(np.sort(bands.quantiles(usual)[rows].round(3)))
    hourly = sum((each.by_hour for each in effects if isinstance(each, HourEffect)), np.zeros(24))
    grids = (each.grid() for each in effects if isinstance(each, AreaEffect))
    return ResponseCurve(knots, SHARES, table, np.exp(hourly).round(3), tuple(filter(None, grids)))


def _drawn_above(least: Floats, spread: float, random: np.random.Generator) -> Floats:
    """Normal errors of at least `least`, for times that are only known to have reached the cap."""
    scores = np.linspace(-6, 6, 241)
    below = np.array([NormalDist().cdf(score) for score in scores])
    drawn = random.uniform(np.interp(least / spread, scores, below), 1)
    return np.maximum(spread * np.interp(drawn, below, scores), least)
