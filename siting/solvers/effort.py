"""How long a search goes on, and where it reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Effort:
    """Without a deadline no decision reads a clock, so the same seed gives the same plan."""

    seed: int = 0
    deadline: float | None = None  # on `time.monotonic`
    progress: Callable[[str], None] = lambda status: None

    @property
    def seconds_left(self) -> float:
        return float("inf") if self.deadline is None else max(self.deadline - time.monotonic(), 0)

    @property
    def expired(self) -> bool:
        return self.seconds_left == 0

    def allows(self, work_done: float, default_work: float) -> bool:
        """Whether to go on: until the deadline if there is one, else for the default work."""
        return work_done < default_work if self.deadline is None else not self.expired

    def part(self, share: float) -> "Effort":
        """The effort for a step that may take this share of the time left."""
        if self.deadline is None:
            return self
        return replace(self, deadline=time.monotonic() + share * self.seconds_left)
