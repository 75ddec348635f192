"""Dates as files spell them. A date counts as written, whatever time or zone follows it."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, names
from siting.inputs.rows import Rows
from siting.model.arrays import Ints
from siting.model.errors import InputError

BLANK, UNREADABLE = 0, -1  # in place of a day's ordinal
ORDERS = ("day-first", "month-first")
Span = tuple[int, int]  # the first and last day that a date, a month or a year may mean

_TIME = r"(?i)(T|[ ,_:]+)\d{1,2}[:h]\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)? ?(Z|UTC|GMT)?( ?[-+]\d\d(:?\d\d)?)?"  # noqa: E501
# How months begin in English, French, German, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "jan|ene|gen", "feb|fev", "mar|maa|mrt|mrz", "apr|avr|abr", "may|mai|mei|mag", "jun|juin|giu",
    "jul|juil|lug", "aug|aou|ago", "sep|set", "oct|okt|out|ott", "nov", "dec|dez|dic",
)  # fmt: skip
_MONTH = re.compile("|".join(f"({starts})" for starts in _MONTHS))
_WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun|mardi|martes|marted)\w*"
_SPREADSHEET_ZERO, _UNIX_ZERO = date(1899, 12, 30), date(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Dates:
    first: Ints  # ordinals, BLANK or UNREADABLE
    last: Ints


def typed_span(text: str, option: str) -> Span:
    """An option's ISO date, month or year."""
    match = re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?: 00:00:00)?)?)?", text.strip())
    span = match and _span(*(int(part) for part in match.groups() if part))
    if not span:
        raise InputError(f"{option} needs a date such as 2023-06-30, or a year; got {text!r}.")
    return span


def columns_of_dates(rows: Rows, option: str | None) -> list[str]:
    if option:
        columns = names.require_each(option, ",", rows.columns, rows.name, "--date")
        if len(columns) > 3:
            raise InputError("--date takes one column, or YEAR,MONTH,DAY columns.")
        return columns
    ways = names.date_columns(rows.columns)
    if len(ways) == 1:
        return ways[0]
    known = [",".join(way) for way in ways] or rows.columns[:20]
    raise InputError(
        f"{rows.name} has {'several date columns' if ways else 'no obvious date column'}. "
        f"Name one with --date: {', '.join(map(repr, known))}."
    )


def read_dates(rows: Rows, columns: list[str], order: str | None) -> Dates:
    what = f"column {','.join(columns)!r} of {rows.name}"
    parts = [_without_time(rows.cells[name]) for name in columns]
    spellings, codes = cells.distinct(pc.binary_join_element_wise(*parts, "\t"))
    typed = spellings.to_pylist()
    if len(columns) > 1:
        spans = [_from_parts(text.split("\t")) for text in typed]
    else:
        spans = _in_order(typed, order, what)
    unread = [(UNREADABLE if text.strip() else BLANK,) * 2 for text in typed]
    days = np.array([span or other for span, other in zip(spans, unread, strict=True)], np.int32)
    first, last = days.reshape(-1, 2)[codes].T
    if (first == UNREADABLE).sum() > (first > 0).sum():
        row = int((first == UNREADABLE).argmax())
        raise InputError(
            f"Most of {what} cannot be read as dates, such as {typed[codes[row]][:40]!r} in "
            f"{rows.line_word} {rows.lines[row]}. Name the date column with --date, or write "
            "dates as 2023-06-30."
        )
    return Dates(first, last)


def _without_time(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Leaves few different values, so that each can be read in Python."""
    text = cells.text(column)
    if pc.any(pc.match_substring_regex(text, r"\d[:h]\d")).as_py():
        return pc.replace_substring_regex(text, _TIME, " ")
    return text


def _in_order(typed: list[str], order: str | None, what: str) -> list[Span | None]:
    """Read day first or month first, as the option or the whole column says."""
    readings = {way: [_parse(text, way) for text in typed] for way in ORDERS}
    pairs = list(zip(typed, *readings.values(), strict=True))
    only = {
        "day-first": [text for text, day, month in pairs if day and not month],
        "month-first": [text for text, day, month in pairs if month and not day],
    }
    shown = {way: texts[0].strip() for way, texts in only.items() if texts}
    if len(shown) == 2:
        raise InputError(
            f"The dates in {what} are day-first in places ({shown['day-first']!r}) and month-first "
            f"in others ({shown['month-first']!r}). Write them all one way."
        )
    for way, example in shown.items():
        if order not in (None, way):
            raise InputError(f"--date-order {order} does not fit {example!r} in {what}.")
        return readings[way]
    either = next((text for text, day, month in pairs if day != month), None)
    if either and not order:
        raise InputError(
            f"The dates in {what}, such as {either.strip()!r}, could be day-first or month-first. "
            "Add --date-order day-first or --date-order month-first."
        )
    return readings[order or ORDERS[0]]


def _parse(text: str, order: str) -> Span | None:
    text = text.strip()[:60]
    if lone := re.fullmatch(r"(\d+)(?:[.,]\d+)?", text):
        return _from_number(lone[1])
    words = names.words(re.sub(_WEEKDAY, "", text))
    digits = [word for word in words if word.isdecimal()]
    if month := next(filter(None, map(_month, words)), None):
        digits.sort(key=lambda word: len(word) == 4)  # the year goes last
        if len(digits) == 1 and len(digits[0]) == 4:
            return _span(int(digits[0]), month)
        return _span(_year(digits[1]), month, int(digits[0])) if len(digits) == 2 else None
    if digits and len(digits[0]) == 4 and len(digits) > 1:
        return _span(*map(int, digits[:3]))
    if len(digits) == 2 and len(digits[1]) == 4:
        return _span(int(digits[1]), int(digits[0]))
    if len(digits) < 3:
        return None
    day, month = map(int, digits[:2] if order == "day-first" else digits[1::-1])
    return _span(_year(digits[2]), month, day)


def _from_number(digits: str) -> Span | None:
    number = int(digits)
    if len(digits) == 4:
        return _span(number)
    if len(digits) == 5:
        day = _SPREADSHEET_ZERO + timedelta(number)
    elif len(digits) in (6, 8, 14):  # 202306, 20230630, 20230630235900
        return _span(*(int(part) for part in (digits[:4], digits[4:6], digits[6:8]) if part))
    elif len(digits) in (9, 10, 12, 13):  # Unix time, in seconds or milliseconds
        day = _UNIX_ZERO + timedelta(number // (86_400 if len(digits) < 12 else 86_400_000))
    else:
        return None
    return _span(day.year, day.month, day.day)


def _from_parts(parts: list[str]) -> Span | None:
    year, *rest = (cells.fold(part)[:20] for part in parts)
    found = [int(part) if part.isdecimal() else _month(names.key(part)) for part in rest]
    return _span(_year(year.zfill(2)), *found) if year.isdecimal() else None


def _month(word: str) -> int:
    return (match.lastindex or 0) if (match := _MONTH.match(word)) else 0


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) != 2 else year + (2000 if year < 69 else 1900)


def _span(year: int, month: int | None = None, day: int | None = None) -> Span | None:
    if not 1900 < year < 2100:
        return None
    try:
        first = date(year, 1 if month is None else month, 1 if day is None else day)
        last = date(year, month or 12, day or monthrange(year, month or 12)[1])
    except (ValueError, OverflowError):
        return None
    return first.toordinal(), last.toordinal()
