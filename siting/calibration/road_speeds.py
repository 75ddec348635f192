"""A speed for each class of road, where the calls can tell the classes apart."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from siting.calibration.calls import CallLog
from siting.calibration.curve import CURVED_CALLS, median_curve
from siting.calibration.effects import SURE_Z, huber_limit, robust_spread
from siting.calibration.fit import VALIDATION_SHARE
from siting.model.arrays import Bools, Floats
from siting.model.network import CLASSES, RoadNetwork

MOST_CALLS = 50_000  # more tell the speeds no better
LEAST_SHARE = 0.02  # of the time driven, for a class to have a speed of its own
NUDGE = 0.02  # a change of speed that leaves nearly every route as it was
ROUNDS = 4  # routes change with the speeds, so the fit is repeated
MOST_STEP = 0.5  # in the logarithm of a speed, in one round
PRIOR_SPREAD = 0.5  # of the logarithm of a speed factor, before any call is seen

Route = Callable[[dict[str, float], CallLog], CallLog]  # the calls under these speed factors


def fit_speed_factors(network: RoadNetwork, calls: CallLog, route: Route) -> dict[str, float]:
    """By class; empty unless they clearly predict the latest of these calls better."""
    calls = calls.take((calls.came == calls.station) | (calls.came < 0))
    calls = calls.take(np.arange(0, len(calls), len(calls) // MOST_CALLS + 1))
    present = [CLASSES[at].name for at in np.unique(network.road_class)]
    kinds = list(dict.fromkeys(map(_kind, present)))
    if len(kinds) < 2 or len(calls) < CURVED_CALLS:
        return {}

    def factors(slowness: Floats) -> dict[str, float]:
        by_kind = dict(zip(kinds, np.exp(-slowness).round(3).tolist(), strict=True))
        return {name: by_kind[_kind(name)] for name in present}

    def travel(slowness: Floats) -> Floats:
        return route(factors(slowness), calls).travel

    slowness: Floats = np.zeros(len(kinds))
    later, now = calls.latest(VALIDATION_SHARE), calls.travel
    for number in range(ROUNDS):
        # A route's time on a class is how much longer it takes as that class slows.
        nudged = [travel(slowness + NUDGE * own) for own in np.eye(len(kinds))]
        driven = (np.column_stack(nudged) - now[:, None]) / NUDGE
        rows = ~later if number < ROUNDS - 1 else slice(None)
        if number == ROUNDS - 1 and not _clearly_better(calls, now, later):
            return {}
        slowness = _step(slowness, driven[rows], now[rows], calls.minutes[rows])
        if not slowness.any():
            return {}
        now = travel(slowness)
    return {name: factor for name, factor in factors(slowness).items() if factor != 1}


def _kind(road_class: str) -> str:
    return road_class.removesuffix("_link")


def _step(slowness: Floats, driven: Floats, travel: Floats, minutes: Floats) -> Floats:
    """A Gauss-Newton step for the logarithms of the classes' times, with the curve left free.

    A class that is not clearly unlike the average gets 0.
    """
    knots, median = median_curve(travel, minutes, "min")
    expected = np.interp(travel, knots, median)
    error = np.log(minutes / expected)
    limit = huber_limit(error)
    weight = limit / np.maximum(abs(error), limit)
    share = driven.sum(axis=0) / driven.sum()
    free = share >= LEAST_SHARE
    # The curve's slope over a broad span, since a single piece of it is noisy.
    rise = np.interp(travel * 1.5 + 0.1, knots, median) - np.interp(travel / 1.5, knots, median)
    slope = rise / (travel * (1.5 - 1 / 1.5) + 0.1)
    hats = [np.interp(travel, knots, own) for own in np.eye(len(knots))]
    design = np.column_stack([driven[:, free] * (slope / expected)[:, None], *hats])
    ridge = np.append(
        np.full(free.sum(), (robust_spread(error) / PRIOR_SPREAD) ** 2), np.full(len(hats), 1e-6)
    )
    pull = design.T @ (weight * error) - ridge * np.append(slowness[free], np.zeros(len(hats)))
    inverse = np.linalg.inv((design.T * weight) @ design + np.diag(ridge))[: free.sum()]
    # What all classes share belongs to the curve.
    centring = np.eye(free.sum()) - share[free] / share[free].sum()
    fitted = centring @ (slowness[free] + (inverse @ pull).clip(-MOST_STEP, MOST_STEP))
    variance = np.diag(centring @ inverse[:, : free.sum()] @ centring.T) * robust_spread(error) ** 2
    slowness = np.zeros(len(free))
    slowness[free] = np.where(fitted**2 > SURE_Z**2 * variance, fitted, 0)
    return slowness


def _clearly_better(calls: CallLog, travel: Floats, later: Bools) -> bool:
    """A paired test of the errors on the later calls, each from a curve of the earlier ones."""
    sizes = []
    for own in calls, replace(calls, travel=travel):
        curve = median_curve(own.travel[~later], own.minutes[~later], "min")
        sizes.append(abs(np.log(own.minutes[later] / np.interp(own.travel[later], *curve))))
    gain = sizes[0] - sizes[1]
    return bool(gain.mean() > SURE_Z * gain.std() / np.sqrt(len(gain)))
