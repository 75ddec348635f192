"""The days that a column's dates mean. pandas parses them; the choice of a reading is ours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from siting.inputs import names
from siting.model.arrays import Bools, Ints
from siting.model.errors import InputError
from siting.model.moments import UNIX_DAY

FIRST_DAY, LAST_DAY = date(1901, 1, 1).toordinal(), date(2099, 12, 31).toordinal()
NEARLY_ALL = 0.9
DECISIVE_ODDS = 10_000
MISFIT_ODDS = 100_000  # against a date that a reading cannot make sense of

# Formats of a date's `_parts`, in which a named month is m3 and a quarter is q1.
_PLAIN = (
    "%Y %m %d", "%Y m%m %d", "%d m%m %Y", "m%m %d %Y", "m%m %d %y", "%Y%m%d",
    "%Y %m", "%m %Y", "%Y m%m", "m%m %Y", "%Y q%m", "q%m %Y", "q%m %y", "%Y",
)  # fmt: skip
_ORDERED = {
    "day-first": ("%d %m %Y", "%d %m %y", "%d%m%Y", "%d%m%y", "%d m%m %y"),
    "month-first": ("%m %d %Y", "%m %d %y", "%m%d%Y", "%m%d%y", "%d m%m %y"),
    "year-first": ("%y %m %d", "%y%m%d", "%y m%m %d"),
}
# How months begin in English, French, German, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "jan|ene|gen", "feb|fev", "mar|maa|mrt|mrz", "apr|avr|abr", "may|mai|mei|mag", "jun|juin|giu",
    "jul|juil|lug", "aug|aou|ago", "sep|set", "oct|okt|out|ott", "nov", "dec|dez|dic",
)  # fmt: skip
_MONTH = re.compile("|".join(f"({starts})" for starts in _MONTHS))
_WEEKDAY = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun|mardi|martes|marted)[^\W\d]*")
_QUARTER_WORD = names.any_of("q t qtr quarter quartal trim trimestre kwartaal 분기 四半期 季度")
_QUARTER = re.compile(rf"\b{_QUARTER_WORD} ([1-4])\b|\b([1-4]) (?:[a-z]{{1,3}} )?{_QUARTER_WORD}\b")
_FILLERS = names.keys("de del of m 年 年第 月 日 년 월 일")
_SPREADSHEET_ZERO = date(1899, 12, 30).toordinal()


@dataclass(frozen=True, eq=False)
class Days:
    """What each of some dates means under one reading; both are 0 where it means nothing."""

    first: Ints  # ordinals
    count: Ints

    @property
    def fits(self) -> Bools:
        return self.count > 0

    def otherwise(self, other: "Days") -> "Days":
        fits = self.fits
        return Days(
            np.where(fits, self.first, other.first), np.where(fits, self.count, other.count)
        )


def typed_span(text: str, option: str) -> tuple[int, int]:
    """The first and last day of an option's ISO date, month, quarter or year."""
    match = re.fullmatch(r"(?i)(\d{4}(?:-?Q[1-4]|(?:-\d\d?){,2}))(?: 00:00:00)?", text.strip())
    days = _parsed([_parts(match[1]) if match else ""], _PLAIN)
    if not days.fits[0]:
        raise InputError(f"{option} needs a date such as 2023-06-30, or a year; got {text!r}.")
    return int(days.first[0]), int(days.first[0] + days.count[0] - 1)


def read_days(typed: list[str], order: str | None, what: str) -> Days:
    """The different dates of a column, all under the one reading that fits them."""
    parts, plain = _unambiguous(typed, order)
    left = ["" if fits else text for text, fits in zip(parts, plain.fits, strict=True)]
    readings = {way: _parsed(left, formats) for way, formats in _ORDERED.items()}
    if not any(days.fits.any() for days in readings.values()):
        return plain
    way = order or _year_first(readings, left, typed, what) or _year_last(readings, typed, what)
    unfit = ~readings[way].fits
    for other, days in readings.items():
        # A mistyped date may happen to fit with its year at the other end.
        allowed = (1 - NEARLY_ALL) * days.fits.sum() if "year-first" in (way, other) else 0
        if order and (days.fits & unfit).sum() > allowed:
            example = typed[(days.fits & unfit).argmax()].strip()
            raise InputError(f"--date-order {order} does not fit {example!r} in {what}.")
    _refuse_half_converted(plain, readings[way], typed, what)
    return plain.otherwise(readings[way])


def could_be_days(typed: list[str]) -> Days:
    """Each date under any reading that fits it."""
    parts, plain = _unambiguous(typed, None)
    return plain.otherwise(_parsed(parts, [form for way in _ORDERED.values() for form in way]))


def _unambiguous(typed: list[str], order: str | None) -> tuple[list[str], Days]:
    """Each date's parts, and the days of those whose order is not in question."""
    parts = [""] * len(typed) if _financial_years(typed) else list(map(_parts, typed))
    six_digits = np.array([len(text) == 6 and text.isdecimal() for text in parts], bool)
    # A column of numbers loses its leading zeros.
    short = (5, 7) if six_digits.mean() > 1 - NEARLY_ALL else (7,)
    parts = ["0" * (len(text) in short and text.isdecimal()) + text for text in parts]
    days = _parsed(parts, _PLAIN).otherwise(_serial_numbers(parts))
    if six_digits.any() and order != "year-first":
        months = _parsed(parts, ["%Y%m"])
        if months.fits[six_digits].mean() >= NEARLY_ALL:
            days = days.otherwise(months)
    return parts, days


def _financial_years(typed: list[str]) -> bool:
    """2009/10 and 2010/11 are not October and November."""
    spans = [re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text.strip()) for text in typed if text.strip()]
    return len(spans) > 1 and all(span and int(span[1]) + 1 == int(span[2]) for span in spans)


def _parts(text: str) -> str:
    """`31st January, 2024` is `31 m1 2024`. Empty where other words may change the meaning."""
    words = " ".join(names.words(_WEEKDAY.sub("", text.strip()[:60])))
    words = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), words)  # of other scripts
    parts, others = [], []
    for word in _QUARTER.sub(r"q\1\2", words).split():
        if word[-1].isdecimal():
            parts.append(word)
        elif month := _MONTH.match(word):
            parts.append(f"m{month.lastindex}")
        elif word not in _FILLERS:
            others.append(word)
    joined = " ".join(parts)
    # Weeks and half years are not months, and the year of an era is not a year.
    if others and (len(parts) < 3 or not re.search(r"\d{4}|m", joined)):
        return ""
    return joined


def _parsed(parts: list[str], formats: Sequence[str]) -> Days:
    import pandas as pd

    texts = np.array(parts, object)
    first, count = np.zeros((2, len(parts)), np.int32)
    shapes, shape_of = np.unique([re.sub(r"\d", "0", text) for text in parts], return_inverse=True)
    for form in formats:
        # With nothing between the parts, each needs all of its digits.
        digits = re.sub("%[md]", "00?" if " " in form else "00", form)
        pattern = digits.replace("%Y", "0000").replace("%y", "00")
        rows = np.array([bool(re.fullmatch(pattern, shape)) for shape in shapes])[shape_of]
        if (rows := rows & (count == 0)).any():
            stamps = pd.to_datetime(texts[rows], format=form, errors="coerce").to_numpy()
            first[rows], count[rows] = _spans(stamps.astype("datetime64[D]"), form)
    return Days(first, count)


def _spans(start: Any, form: str) -> tuple[Ints, Ints]:
    end = start + 1
    if "%d" not in form:
        month = start.astype("datetime64[M]")
        if "q" in form:
            month += month.astype(np.int64) % 12 * 2
        months = 3 if "q" in form else 1 if "%m" in form else 12
        start, end = month.astype(start.dtype), (month + months).astype(start.dtype)
    first = start.astype(np.int64) + UNIX_DAY
    fits = (first >= FIRST_DAY) & (first <= LAST_DAY)
    return first * fits, (end - start).astype(np.int64) * fits


def _serial_numbers(parts: list[str]) -> Days:
    """A spreadsheet's days since 1899."""
    numbers = np.array([int(text) if len(text) == 5 and text.isdecimal() else 0 for text in parts])
    first = numbers + _SPREADSHEET_ZERO
    fits = (numbers >= 10_000) & (first <= LAST_DAY)
    return Days(first * fits, fits.astype(np.int32))


def _year_first(
    readings: dict[str, Days], parts: list[str], typed: list[str], what: str
) -> str | None:
    """`year-first` if a year of two digits comes first, and None if it comes last.

    Days taken for years scatter a file's dates over three decades, so the shorter period wins.
    """
    first = readings["year-first"]
    if not first.fits.any():
        return None
    total = int(np.any([days.fits for days in readings.values()], axis=0).sum())
    last = min((readings[way] for way in _ORDERED if way != "year-first"),
               key=lambda days: _surprise(days, total))  # fmt: skip
    if not last.fits.any():
        return "year-first"
    lead = _surprise(last, total) - _surprise(first, total)
    # A file of months dates each on the 1st, which would all fall in 2001.
    monthly = any(_years(days) == {2001} for days in (first, last))
    if abs(lead) > np.log(DECISIVE_ODDS) and not monthly:
        return "year-first" if lead > 0 else None
    possible = [days for days in (first, last) if max(_years(days)) <= date.today().year]
    if len(possible) == 1:
        return "year-first" if possible[0] is first else None
    differ = first.first != last.first
    if not differ.any() or "m" in parts[differ.argmax()]:
        return None
    raise InputError(
        f"The dates in {what}, such as {typed[differ.argmax()].strip()!r}, could have the year "
        "first or last. Add --date-order year-first, day-first or month-first."
    )


def _surprise(days: Days, total: int) -> float:
    """Minus the log likelihood of `total` dates, were they spread evenly over their period."""
    fitting = days.first[days.fits]
    cost = (total - len(fitting)) * np.log(MISFIT_ODDS)
    if len(fitting):
        low, high = np.quantile(fitting, [0.05, 0.95], method="nearest")
        cost += (len(fitting) - 1) * np.log(high - low + 1)
    return float(cost)


def _years(days: Days) -> set[int]:
    return {date.fromordinal(day).year for day in days.first[days.fits]}


def _year_last(readings: dict[str, Days], typed: list[str], what: str) -> str:
    day, month = readings["day-first"], readings["month-first"]
    only_day, only_month = day.fits & ~month.fits, month.fits & ~day.fits
    if only_day.any() and only_month.any():
        raise InputError(
            f"The dates in {what} are day-first in places ({typed[only_day.argmax()].strip()!r}) "
            f"and month-first in others ({typed[only_month.argmax()].strip()!r}). Write them all "
            "one way."
        )
    if only_month.any():
        return "month-first"
    if not only_day.any() and (differ := day.first != month.first).any():
        raise InputError(
            f"The dates in {what}, such as {typed[differ.argmax()].strip()!r}, could be day-first "
            "or month-first. Add --date-order day-first or --date-order month-first."
        )
    return "day-first"


def _refuse_half_converted(plain: Days, ordered: Days, typed: list[str], what: str) -> None:
    """A spreadsheet set to the other order converts the dates that it can, and those wrongly."""
    converted, left = (
        [date.fromordinal(day).day for day in days.first[days.count == 1]]
        for days in (plain, ordered)
    )
    if min(len(converted), len(left)) >= 5 and max(converted) <= 12 < min(left):
        raise InputError(
            f"In {what}, every date up to the 12th is written like "
            f"{typed[plain.fits.argmax()].strip()!r} and every later one like "
            f"{typed[ordered.fits.argmax()].strip()!r}. A spreadsheet has probably exchanged day "
            "and month in the first kind. Use the file as it was before it was opened."
        )
