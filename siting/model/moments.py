"""When things happened, by the calendar and the clock as a file wrote them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from siting.model.arrays import Bools, Ints, end_to_end

BLANK, UNREADABLE = 0, -1  # in place of a day's ordinal
MINUTE_S, HOUR_S, DAY_S = 60, 3_600, 86_400
UNIX_DAY = date(1970, 1, 1).toordinal()


@dataclass(frozen=True, eq=False)
class Moments:
    """A moment for each row, and how exactly it is known.

    The date and the clock are apart, since some files give the month and the hour but no day.
    """

    day: Ints  # `date.toordinal` of the first day that it may be; else BLANK or UNREADABLE
    days: Ints  # how many it may be: 1, or the length of a month, quarter or year; 0 if undated
    clock_s: Ints  # since midnight; 24:00 is a whole day
    step_s: Ints  # of the clock: 1, MINUTE_S or HOUR_S; 0 where there is no clock time

    def __len__(self) -> int:
        return len(self.day)

    @classmethod
    def unknown(cls, count: int) -> Moments:
        day, clock_s = np.zeros((2, count), np.int32)
        days, step_s = np.zeros((2, count), np.int16)
        return cls(day, days, clock_s, step_s)

    @classmethod
    def joined(cls, parts: Sequence[Moments]) -> Moments:
        return cls(*map(end_to_end, zip(*(vars(p).values() for p in parts), strict=True)))

    def take(self, rows: Any) -> Moments:
        return Moments(*(values[rows] for values in vars(self).values()))

    @property
    def dated(self) -> Bools:
        return self.days > 0

    @property
    def timed(self) -> Bools:
        """Whether the clock time is known, to the hour or finer."""
        return self.step_s > 0

    @property
    def last_day(self) -> Ints:
        return self.day + self.days - 1

    @property
    def start(self) -> Any:
        """The earliest that each may be, as datetime64[s]; NaT without a date."""
        seconds = (self.day - np.int64(UNIX_DAY)) * DAY_S + self.clock_s * (self.days == 1)
        return np.where(self.dated, seconds.astype("datetime64[s]"), np.datetime64("NaT", "s"))

    @property
    def resolution_s(self) -> Ints:
        """Each lies within this long after its `start`: 1, a minute, an hour, a day or more."""
        return np.where(self.timed & (self.days == 1), self.step_s, self.days * np.int32(DAY_S))

    @property
    def hour(self) -> Ints:
        """0 to 23, or -1."""
        return np.where(self.timed, self.clock_s % DAY_S // HOUR_S, -1)

    @property
    def weekday(self) -> Ints:
        """0 for Monday to 6, or -1."""
        return np.where(self.days == 1, (self.day + self.clock_s // DAY_S - 1) % 7, -1)

    @property
    def month(self) -> Ints:
        """Since January of the year 0, or -1."""
        since_1970 = self.start.astype("datetime64[M]").view(np.int64)
        return np.where(self.dated & (self.days <= 31), since_1970 + 1970 * 12, -1)

    @property
    def period(self) -> tuple[date, date] | None:
        """The first and last day, if any row has a date."""
        dated = self.dated
        if not dated.any():
            return None
        first = self.day.min(where=dated, initial=date.max.toordinal())
        return date.fromordinal(first), date.fromordinal(self.last_day.max())
