"""Counting work, so that a search without a deadline stops at the same place every time."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

import numpy as np

from siting.solvers.effort import Effort

# Each step is priced so that a unit of work takes about a nanosecond on one desktop core.
SECOND = 1e9
KERNEL_WORK = 0.1 * SECOND  # the most that one call of a kernel should do


@dataclass
class Meter:
    effort: Effort
    limit: float
    random: np.random.Generator
    whole: Meter | None = None
    spent: float = 0.0
    started: float = field(default_factory=time.monotonic)

    @classmethod
    def start(cls, effort: Effort, default_work: float) -> Meter:
        limit = default_work if effort.deadline is None else np.inf
        return cls(effort, limit, np.random.default_rng(effort.seed))

    @property
    def left(self) -> float:
        own = self.limit - self.spent
        return own if self.whole is None else min(own, self.whole.left)

    @property
    def running(self) -> bool:
        return self.left > 0 and not self.effort.expired

    def spend(self, work: float) -> None:
        self.spent += work
        if self.whole:
            self.whole.spend(work)

    def part(self, work: float) -> Meter:
        """A meter for one step, whose work counts here too."""
        return Meter(self.effort, work, self.random, self)

    def renew(self, units: int, check_work: float) -> None:
        """Allow what a plan of this size deserves after a gain. A deadline takes its place."""
        if self.effort.deadline is None:
            self.limit = self.spent + (1.5 + units**2 / 60) * SECOND + 30 * check_work

    def share(self, share: float) -> float:
        """This share of the work left, or of what the time left allows at the pace so far."""
        if self.effort.deadline is None:
            return share * self.left
        first = self
        while first.whole:
            first = first.whole
        pace = (first.spent + 0.1 * SECOND) / (time.monotonic() - first.started + 0.1)
        return share * min(self.left, self.effort.seconds_left * pace)

    def seed(self) -> int:
        return int(self.random.integers(2**31))
