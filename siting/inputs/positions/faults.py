"""Why a row has no position."""

import numpy as np

from siting.inputs.positions import earth
from siting.model.arrays import Bools, Floats, Ints

FAULTS = (
    "",
    "no position",
    "position is not a number",
    "more fields than the header",
    "position is 0,0",
    "placeholder position",
    "position out of range",
)
BLANK, UNREADABLE, MISSHAPEN, ZERO, PLACEHOLDER, OUT_OF_RANGE = range(1, 7)


def faults_of(xy: Floats) -> Ints:
    x, y = xy.T
    fault = np.zeros(len(xy), np.int8)
    # One repeated digit stands for unknown. As a longitude, 77.7777 is a real place in India.
    for values, marks in ((y, (77.7777, 88.8888, 99.9999)), (x, (777.7777, 888.8888, 999.9999))):
        odd = np.flatnonzero(~within(values, marks[0] - 1e-5))
        for mark in marks:
            fault[odd[abs(abs(values[odd]) - mark - 5e-5) < 6e-5]] = PLACEHOLDER
    same = np.flatnonzero(x == y)
    nines = [sign * (10**digits - 1) for digits in range(2, 9) for sign in (1, -1)]
    fault[same[np.isin(x[same], (-1, -9, *nines))]] = PLACEHOLDER
    fault[same[x[same] == 0]] = ZERO
    if not np.isfinite(xy).all():
        fault[np.isinf(x) | np.isinf(y)] = OUT_OF_RANGE
        fault[np.isnan(x) | np.isnan(y)] = BLANK
    return fault


def within(values: Floats, limit: float) -> Bools:
    return (values >= -limit) & (values <= limit)


def usable_sample(xy: Floats, fault: Ints) -> Floats:
    return earth.sample(xy, 2000, where=fault == 0)
