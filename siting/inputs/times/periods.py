"""Accidents chosen and grouped by when they happened."""

from datetime import date

import numpy as np
import pyarrow as pa

from siting.inputs import names
from siting.inputs.ledger import Ledger
from siting.inputs.rows import Rows
from siting.inputs.sources import names_a_file
from siting.inputs.times import dates
from siting.model.arrays import Bools
from siting.model.errors import InputError
from siting.model.moments import BLANK, DAY_S, UNREADABLE, Moments
from siting.model.scenario import Scenario
from siting.model.week import WEEKDAYS, hour_spans, weekdays

GROUPINGS = ("hour", "weekday", "month", "year")
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip


def holdout_date(scenario: Scenario) -> str | None:
    given = scenario.holdout
    is_date = isinstance(given, int | date) or (isinstance(given, str) and not names_a_file(given))
    return str(given) if is_date else None


def cuts_by_date(scenario: Scenario) -> bool:
    return {scenario.since, scenario.until, scenario.days, holdout_date(scenario)} != {None}


def keep_times(ledger: Ledger, moments: Moments, scenario: Scenario) -> None:
    """Apply `--since`, `--until`, `--days` and `--hours`."""
    if cuts_by_date(scenario):
        ledger.skip("no date", moments.day == BLANK)
        ledger.skip("date cannot be read", moments.day == UNREADABLE)
    if (since := scenario.since) is not None:
        first, _ = dates.typed_span(since, "--since")
        option = f"--since {since}"
        ledger.skip(f"before {option}", ~from_day(ledger, moments, first, option))
    if (until := scenario.until) is not None:
        _, last = dates.typed_span(until, "--until")
        option = f"--until {until}"
        ledger.skip(f"after {option}", from_day(ledger, moments, last + 1, option))
    if scenario.days is not None:
        _require(ledger, moments.days == 1, "--days", _NO_DAYS)
        ledger.skip("no day in the date", moments.days != 1)
        wanted = np.isin(moments.weekday, list(weekdays(scenario.days)))
        ledger.skip(f"outside --days {scenario.days}", ~wanted)
    if scenario.hours is not None:
        _require(ledger, moments.timed, "--hours", _NO_CLOCK)
        ledger.skip("no clock time", ~moments.timed)
        ledger.skip(
            f"outside --hours {scenario.hours}", ~_in_hours(ledger, moments, scenario.hours)
        )


def from_day(ledger: Ledger, moments: Moments, day: int, option: str) -> Bools:
    """The rows dated on or after `day`."""
    split = ledger.kept & (moments.day < day) & (day <= moments.last_day)
    if split.any():
        raise InputError(
            f"{option} falls within the year, quarter or month that is all the date says in "
            f"{ledger.where(split.argmax())}. Give a whole one, or a finer --date."
        )
    return moments.day >= day


_NO_DAYS = "dates that give the day. Name their column with --date"
_NO_CLOCK = "clock times. Name their column with --time"


def _require(ledger: Ledger, known: Bools, option: str, lack: str) -> None:
    """A file without any would be left out whole."""
    for table, own in ledger.split(known):
        if not own.any():
            raise InputError(f"{option}: {table.name} has no {lack}.")


def seconds_in(hours: str) -> Bools:
    """Whether each second of the day is within these hours."""
    wanted = np.zeros(DAY_S, bool)
    for start_s, length_s in hour_spans(hours):
        wanted[np.arange(start_s, start_s + length_s) % DAY_S] = True
    return wanted


def _in_hours(ledger: Ledger, moments: Moments, typed: str) -> Bools:
    wanted = seconds_in(typed)
    before = np.concatenate([[0], wanted.cumsum()])
    clock_s = moments.clock_s % DAY_S
    inside_s = before[clock_s + moments.step_s] - before[clock_s]
    split = ledger.kept & (inside_s > 0) & (inside_s < moments.step_s)
    if split.any():
        raise InputError(
            f"--hours {typed} falls within the hour that is all the time says in "
            f"{ledger.where(split.argmax())}. Give whole hours, or a finer --time."
        )
    return wanted[clock_s]


def grouping(by: str | None, rows: Rows) -> str | None:
    """The part of the moment that `--by` means, where the file has no column of that name."""
    word = names.key(by or "")
    return word if word in GROUPINGS and not names.find(word, rows.columns) else None


def group_names(moments: Moments, part: str, file: str) -> pa.Array:
    """Each row's hour, weekday, month or year; blank where it is not known."""
    month, since_1970 = moments.month, moments.start.astype("datetime64[Y]").view(np.int64)
    labels, codes = {
        "hour": ([f"{hour:02}" for hour in range(24)], moments.hour),
        "weekday": (WEEKDAYS, moments.weekday),
        "month": (MONTHS, np.where(month < 0, -1, month % 12)),
        "year": (range(1900, 2101), np.where(moments.dated, since_1970 + 70, -1)),
    }[part]
    if (codes < 0).all():
        lack = _NO_CLOCK if part == "hour" else _NO_DAYS.replace("day", part)
        raise InputError(f"--by {part}: {file} has no column of that name, and no {lack}.")
    return pa.array(["", *map(str, labels)]).take(codes + 1)


def in_calendar_order(name: str) -> tuple[int, str]:
    """A key that sorts weekdays and months as they come, and other names by the alphabet."""
    calendar = (*WEEKDAYS, *MONTHS)
    return calendar.index(name) if name in calendar else len(calendar), name
