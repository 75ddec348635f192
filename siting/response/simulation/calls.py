"""The calls of a simulation: as they were recorded, or drawn at random with the same pattern."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from siting.compiled import kernel
from siting.model.arrays import Bools, Floats, Ints, grouped, totals_by
from siting.model.moments import DAY_S, HOUR_S, Moments
from siting.response.simulation.dispatch import Calls
from siting.response.simulation.week import DAY_MIN, WEEK_HOURS, Week

# Drawing an hour's calls from few accidents makes them bunch. This is the most that it may add to
# the variance of the calls in an area.
MOST_BUNCHING = 0.1
WARM_UP_SHARE, WARM_UP_JOBS = 0.1, 20  # of the measured time, and in mean jobs: the longer holds
# No service goes this long without a call, so such a gap is time that the file does not record.
GAP_DAYS, GAP_TIMES_USUAL = 60, 30


class Run(NamedTuple):
    """Calls, and the time in which they are measured."""

    calls: Calls
    week: Week
    spans_min: Floats  # (spans, 2): start and end
    warm_up: int = 0  # calls that come before the first span

    @property
    def open_min(self) -> Floats:
        """The measured time in each hour of the day."""
        start_min, end_min = np.ascontiguousarray(self.spans_min.T)
        return self.week.minutes_by_hour(start_min, end_min, np.zeros(len(end_min), int), 1)[0]


@dataclass(frozen=True, eq=False)
class Jobs:
    """How long a vehicle stays busy once it has arrived."""

    mean_min: float
    recorded_min: Floats | None = None  # per accident; NaN where unknown

    def draw(self, accident: Ints, random: np.random.Generator) -> Floats:
        """Exponential about a mean. A job that is not recorded is one of those that are."""
        if self.recorded_min is None:
            return random.exponential(self.mean_min, len(accident))
        job_min = self.recorded_min[accident]
        unknown = np.flatnonzero(np.isnan(job_min))
        job_min[unknown] = random.choice(self._known_min, len(unknown))
        return job_min

    @cached_property
    def _known_min(self) -> Floats:
        assert self.recorded_min is not None
        return self.recorded_min[~np.isnan(self.recorded_min)]


def recorded_days(moments: Moments) -> Ints:
    """The first and last day of each stretch that a file records, as (stretches, 2) ordinals."""
    days, row = np.unique(moments.day[moments.dated], return_index=True)
    last = np.maximum.accumulate(moments.last_day[moments.dated][row])
    gaps = days[1:] - last[:-1]
    usual = np.median(gaps) if len(gaps) else 1
    breaks = gaps > max(GAP_DAYS, GAP_TIMES_USUAL * usual)
    return np.column_stack([days[np.append(True, breaks)], last[np.append(breaks, True)]])


def recorded_weekdays(moments: Moments) -> Ints:
    """How many of each weekday a file records, from Monday."""
    stretches = recorded_days(moments) if moments.dated.any() else ()
    days = np.concatenate([np.empty(0, int), *(np.arange(a, b + 1) for a, b in stretches)])
    return np.bincount((days - 1) % 7, minlength=7)


def replay(moments: Moments, jobs: Jobs, kept: Bools, random: np.random.Generator) -> Run:
    """Calls at one moment keep the file's order. One with no exact time gets a random one."""
    days = recorded_days(moments)
    monday = days[0, 0] - (days[0, 0] - 1) % 7
    exact = (moments.days == 1) & moments.timed
    day = moments.day + (random.random(len(moments)) * moments.days).astype(int)
    day[~moments.dated] = random.choice(day[moments.dated], np.count_nonzero(~moments.dated))
    clock_s, step_s = moments.clock_s.astype(float), moments.step_s.copy()
    like = random.choice(np.flatnonzero(exact), np.count_nonzero(~moments.timed))
    clock_s[~moments.timed], step_s[~moments.timed] = clock_s[like] // HOUR_S * HOUR_S, HOUR_S
    clock_s += random.random(len(moments)) * np.where(step_s == HOUR_S, HOUR_S, 0)
    at_min = ((day - monday) * float(DAY_S) + clock_s) / 60
    job_min, luck = jobs.draw(np.arange(len(day)), random), random.random(len(day))
    order = np.argsort(at_min, kind="stable").astype(np.int32)
    hour = (clock_s[order] // HOUR_S % 24).astype(np.int8)
    calls = Calls(at_min[order], order, job_min[order], hour, luck[order])
    return Run(calls, Week.whole(kept), (days - monday + (0, 1)) * float(DAY_MIN))


@dataclass(frozen=True, eq=False)
class Arrivals:
    """A Poisson process whose rate repeats weekly. Every accident is as likely as any other."""

    week: Week
    expected: Floats  # calls from the start of the week up to each edge of its slots
    pool: Ints  # of each slot, whose calls are `accidents[starts[pool]:starts[pool + 1]]`
    accidents: Ints
    starts: Ints
    jobs: Jobs

    @classmethod
    def like(cls, moments: Moments, jobs: Jobs, calls_per_day: float, kept: Bools) -> Arrivals:
        """With the pattern of these moments, as far as they are known, in the `kept` minutes."""
        week, count = Week.joined(kept), len(moments)
        slot_min = np.diff(week.edges_min)
        open_min = np.bincount(week.week_hour, slot_min, WEEK_HOURS).reshape(7, 24).astype(float)
        weekday, hour = moments.weekday, moments.hour
        both = (weekday >= 0) & (hour >= 0)
        seen = np.bincount(weekday[both] * 24 + hour[both], minlength=WEEK_HOURS).reshape(7, 24)
        open_days, recorded = kept.any(axis=1), recorded_weekdays(moments)
        weekly_calls, known = calls_per_day * open_days.sum(), open_days & (recorded > 0)
        pattern: Any = seen
        of_accident: Ints
        of_accident, pool = weekday * 24 + hour, week.week_hour
        plenty = weekly_calls <= MOST_BUNCHING * count and seen[open_min > 0].sum() == count
        if not (plenty and known[open_days].all()):
            pattern = _smoothed(seen, weekday, hour, open_min)
            by_hour = moments.timed.all() and calls_per_day <= MOST_BUNCHING * count
            of_accident, pool = hour * by_hour, week.hour * by_hour
        if (weekday >= 0).any():
            # A file of ten days has two of some weekdays, and one of three has none of others.
            pattern = pattern / recorded.clip(1)[:, None]
            pattern[~known] = pattern[known].mean(axis=0)
        in_slot = pattern.ravel()[week.week_hour]
        expected = np.append(0, in_slot.cumsum()) * (weekly_calls / in_slot.sum())
        accidents, starts = grouped(of_accident, WEEK_HOURS)
        return cls(week, expected, pool, accidents.astype(np.int32), starts, jobs)

    @property
    def per_min(self) -> float:
        """The mean rate."""
        return float(self.expected[-1]) / self.week.length_min

    def draw(self, calls: int, random: np.random.Generator) -> Run:
        """Whole weeks with about this many calls, or else one, after a warm-up."""
        weekly = self.expected[-1]
        weeks = max(round(calls / weekly), 1)
        warm_up = max(
            WARM_UP_SHARE * weeks * weekly, WARM_UP_JOBS * self.jobs.mean_min * self.per_min
        )
        length = warm_up + weeks * weekly
        # Given their number, a Poisson process's points are running sums of exponentials, scaled.
        count = random.poisson(length)
        marks = random.standard_exponential(count + 1).cumsum()
        marks = marks[:-1] * (length / marks[-1]) - warm_up
        at_min, accident, hour = (np.empty(count, kind) for kind in (float, np.int32, np.int8))
        luck = random.random(count)
        week = self.week.edges_min, self.week.hour, self.expected, self.pool
        _place(marks, *week, self.accidents, self.starts, at_min, accident, hour, luck)
        drawn = Calls(at_min, accident, self.jobs.draw(accident, random), hour, luck)
        span = np.array([[0, weeks * self.week.length_min]])
        return Run(drawn, self.week, span, int(marks.searchsorted(0)))


def _smoothed(seen: Ints, weekday: Ints, hour: Ints, open_min: Floats) -> Floats:
    """Calls by weekday and hour, without the peaks that mere chance puts in a small file.

    Counts are shrunk towards weekday times hour by the share of their scatter that is Poisson's.
    """
    is_open = open_min > 0
    by_day = totals_by(weekday, 7) * is_open.any(axis=1)
    by_hour = totals_by(hour, 24) * is_open.any(axis=0)
    plain = np.outer(
        by_day if by_day.any() else open_min.sum(axis=1),
        by_hour if by_hour.any() else open_min.sum(axis=0),
    )
    if not seen[is_open].any():
        return plain.astype(float)
    plain = plain * (seen.sum() / plain.sum())
    possible = plain > 0
    scatter = ((seen - plain)[possible] ** 2 / plain[possible]).sum()
    by_chance = (possible.any(axis=1).sum() - 1) * (possible.any(axis=0).sum() - 1)
    return plain + (seen - plain) * (1 - by_chance / scatter if scatter > by_chance else 0)


@kernel
def _place(
    marks: Floats, edges_min: Floats, slot_hour: Ints, expected: Floats, pool: Ints,
    accidents: Ints, starts: Ints, at_min: Floats, accident: Ints, hour: Ints, luck: Floats,
) -> None:  # fmt: skip
    """From the expected calls before each call to its time, and from its luck to its accident."""
    week, slot, weekly = -np.inf, 0, expected[-1]
    for call in range(len(marks)):
        if marks[call] >= (week + 1) * weekly:
            week, slot = np.floor(marks[call] / weekly), 0
        mark = min(max(marks[call] - week * weekly, 0.0), weekly * (1 - 1e-15))
        while expected[slot + 1] <= mark:
            slot += 1
        along = (mark - expected[slot]) / (expected[slot + 1] - expected[slot])
        within_min = edges_min[slot] + along * (edges_min[slot + 1] - edges_min[slot])
        at_min[call], hour[call] = week * edges_min[-1] + within_min, slot_hour[slot]
        pick = luck[call] * (starts[pool[slot] + 1] - starts[pool[slot]])
        accident[call] = accidents[starts[pool[slot]] + int(pick)]
        luck[call] = pick - int(pick)  # what is left of it is uniform too
