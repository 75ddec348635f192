"""How much slower an hour or an area is than its travel explains, shrunk towards not at all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from siting.model.arrays import Bools, Floats, Ints
from siting.model.calibration import AreaGrid, cell_keys
from siting.model.sphere import DEGREE_M

CELL_CALLS = 10  # a cell with fewer has no effect of its own, so none points to a call
HOUR_SPANS = (4, 1)  # coarse before fine, so that few calls can still show a broad effect
CELL_SIDES_M = (16_000, 4000, 1000, 250)
MOST_CELLS = 2000  # of a grid, so that the file stays small
SHRINKAGES = (5, 15, 45, 135, 400)  # calls with no effect that are added to each hour or cell
SURE_Z = 2.33  # a gain this many standard errors large is luck once in a hundred times
HUBER_SPREADS = 1.345  # errors beyond this count for no more, which is Huber's usual constant
LEAST_EFFECT = 0.01  # smaller ones are not stored


@dataclass(eq=False)
class Effect:
    """One way to class calls, and each class's effect on the logarithm of the time."""

    codes: Ints
    usable: Bools  # per class
    shrinkage: float = 0.0

    def __post_init__(self) -> None:
        self.values = np.zeros(len(self.usable))

    def totals(self, amounts: Floats | Bools) -> Floats:
        return np.bincount(self.codes, amounts, len(self.usable)).astype(float)

    def improve(self, error: Floats, limit: float) -> None:
        """A step of ridge regression with Huber's loss. What it explains leaves `error`."""
        pull = self.totals(_centred(error, limit)) - self.shrinkage * self.values
        # Reweighted least squares, which cannot overshoot.
        firmness = self.totals(limit / np.maximum(abs(error), limit)) + self.shrinkage
        step = self.usable * pull / firmness
        self.values += step
        error -= step[self.codes]


class HourEffect(Effect):
    @classmethod
    def of(cls, hour: Ints, span: int) -> HourEffect:
        """In blocks of `span` hours, after a class for the unknown hour."""
        return cls(hour // span + 1, np.arange(24 // span + 1) > 0)

    @property
    def by_hour(self) -> Floats:
        return self.values[1:].repeat(24 // (len(self.values) - 1))


@dataclass(eq=False, kw_only=True)
class AreaEffect(Effect):
    cell_degrees: tuple[float, float]
    cells: Ints  # column and row

    @classmethod
    def of(cls, lonlat: Floats, side_m: float) -> AreaEffect:
        high = side_m / DEGREE_M
        wide = high / max(np.cos(np.radians(np.round(lonlat[:, 1].mean()))), 0.05)
        degrees = float(f"{wide:.3g}"), float(f"{high:.3g}")
        column, row = (np.floor(lonlat[:, axis] / degrees[axis]).astype(int) for axis in (0, 1))
        width, height = np.ptp(column) + 1, np.ptp(row) + 1
        if width * height < 10 * len(lonlat):  # counting is quicker than sorting
            keys = (column - column.min()) * height + (row - row.min())
            codes = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
        else:
            codes = np.unique(cell_keys(column, row), return_inverse=True)[1]
        calls = np.bincount(codes)
        example = np.empty(len(calls), int)
        example[codes] = np.arange(len(codes))
        usable = calls >= CELL_CALLS
        usable[np.argsort(-calls, kind="stable")[MOST_CELLS:]] = False
        cells = np.column_stack([column[example], row[example]])
        return cls(codes, usable, cell_degrees=degrees, cells=cells)

    def grid(self) -> AreaGrid | None:
        if not (kept := abs(self.values) >= LEAST_EFFECT).any():
            return None
        columns, rows = self.cells[kept].T
        return AreaGrid(self.cell_degrees, columns, rows, np.exp(self.values[kept]).round(2))


def helpful(effects: list[Effect], error: Floats, later: Bools) -> list[Effect]:
    """Those that, fitted on the earlier calls, clearly predict the `later` ones better.

    Each is tried on what those before it leave unexplained, and given its best shrinkage.
    """
    chosen, error = [], _centred(error, huber_limit(error))
    error[later] -= error[later].mean()  # a drift over time is no effect of hour or area
    error[~later] -= error[~later].mean()
    for effect in effects:
        sums, later_sums = effect.totals(error * ~later), effect.totals(error * later)
        calls, later_calls = effect.totals(~later), effect.totals(later)
        tried = effect.usable * sums / (calls + np.reshape(SHRINKAGES, (-1, 1)))
        gains = (2 * tried * later_sums - tried**2 * later_calls).sum(axis=1)
        values = tried[best := gains.argmax()]
        # Where there is no effect, values @ later_sums has mean 0 and this standard error.
        luck = error.std() * np.sqrt(values**2 @ later_calls)
        if gains[best] > 0 and values @ later_sums > SURE_Z * luck:
            effect.shrinkage = SHRINKAGES[best]
            error -= values[effect.codes]
            chosen.append(effect)
    return chosen


def robust_spread(error: Floats) -> float:
    """The standard deviation, if errors are normal, from their median size."""
    return max(1.4826 * float(np.median(abs(error))), 1e-3)


def huber_limit(error: Floats) -> float:
    return HUBER_SPREADS * robust_spread(error)


def _centred(error: Floats, limit: float) -> Floats:
    clipped = error.clip(-limit, limit)
    return clipped - clipped.mean()
