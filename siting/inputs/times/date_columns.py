"""Which columns say when an accident happened: by their names, and else by their values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, names
from siting.inputs.rows import Rows
from siting.inputs.times.moments import clocks_of, guess_moments, read_moments, sample_of
from siting.inputs.wanted import Sample
from siting.model.errors import InputError, listed
from siting.model.moments import DAY_S, HOUR_S, Moments
from siting.model.scenario import Scenario

MOST_CELLS = 0.8  # the share that must fit, for a column to be taken unasked


_DATE = names.any_of(
    "date datetime timestamp dt dttm datum fecha data dato päivämäärä pvm tarih tanggal дата "
    "日付 日期 日時 年月日 일시 일자 날짜 년월일 년월일시"
)
_TIME = names.any_of(
    "time tm hour hr hh hrmn hhmm heure hora horario ora zeit uhrzeit stunde tijd uur tid klo "
    "kellonaika godzina czas saat время час 時刻 時間 时间 時 시간 시각 시"
)
_EVENT = names.any_of(
    "crash accident acc collision incident occ occurrence occurred event call unfall accidente "
    "acidente siniestro hecho incidente inversa 発生 發生 发生 事故 발생 사고"
)
_FIRST_STEP = names.any_of(
    "received receive recv alarm start created create open reported 覚知 신고"
)
_LATER_STEP = re.compile(
    names.any_of(
        "close clear arriv dispatch respon scene route avail hosp notif assign death travel"
    )
    + "|^end|end$"
)
_BOOKKEEPING = re.compile(
    names.any_of(
        "birth naissance nacimiento nascimento geburt updat modif edited export extract upload"
    )
    + "|^dob$|load|publi|asof|expir"
)
_OF_EVENT = f"(?:{_EVENT}{_DATE}?|{_FIRST_STEP}|u|of|de|del|do)*"
_YEAR, _MONTH, _DAY, _QUARTER, _MINUTE, _HALF = (
    re.compile(_OF_EVENT + names.any_of(words) + _OF_EVENT)
    for words in (
        "year yr jahr an année año ano anyo anno jaar år vuosi vv rok год 年 년 년도 연도",
        "month monat mois mes mese maand kk miesiąc месяц 月 월",
        "day tag jour día giorno dag день 日 일 dayofmonth",
        "quarter qtr quartal trimestre 분기",
        "minute min minuto minuut 分 분",
        "ampm",
    )
)
_CLOCK = re.compile(f"{_OF_EVENT}(?:output|local)?(?:{_DATE}|{_TIME})+{_OF_EVENT}(?:day|24h?r?)?")


@dataclass(frozen=True, eq=False)
class Dated:
    moments: Moments
    columns: tuple[str, ...] = ()  # that they were read from
    no_days: str = ""  # why there are no dates, in a file that seems to have some


def year_column(columns: Sequence[str]) -> str | None:
    return _first(_YEAR, columns)


def by_name(columns: Sequence[str]) -> list[str]:
    """All that may have a part in a moment, going by their names."""
    parts = (_first(part, columns) for part in (_YEAR, _MONTH, _DAY, _QUARTER, _MINUTE, _HALF))
    return [*_named(columns), *_clock_columns(columns), *filter(None, parts)]


def by_values(columns: Sequence[str], sample: Sample | None) -> list[str]:
    """Those that may hold dates under any other name. Without a sample, any may."""
    if sample is None:
        named = any(
            re.search(_DATE, names.key(name)) for name in _named(columns) if _rank(name) < 2
        )
        return [] if named else list(columns)
    return [name for name in columns if _holds_days(pa.chunked_array([sample[name]], "string"))]


def read_dated(rows: Rows, scenario: Scenario, needs_days: bool) -> Dated:
    """Each row's date and clock time, as far as the file gives them."""
    columns: list[str] = []
    try:
        columns = _date_columns(rows, scenario.date, needs_days)
        found = Dated(_days(rows, columns, scenario.date_order), tuple(columns))
    except InputError as error:
        if needs_days:
            raise
        clock = clocks_of(rows.cells[columns[0]]) if len(columns) == 1 else None
        found = Dated(clock or Moments.unknown(len(rows)), no_days=str(error))
    own = found.moments  # whole hours may be midnight in another zone
    if scenario.time is None and 2 * own.timed.sum() > len(rows) and (own.clock_s % HOUR_S).any():
        return found
    for clock_columns in _ways_to_a_clock(rows, scenario.time, columns):
        clock = _clock(rows, clock_columns)
        filled = cells.count_filled(rows.cells[clock_columns[0]])
        if clock.timed.sum() > (0.5 if scenario.time else MOST_CELLS) * filled:
            moments = replace(found.moments, clock_s=clock.clock_s, step_s=clock.step_s)
            return replace(found, moments=moments, columns=(*found.columns, *clock_columns))
    if scenario.time is not None:
        raise InputError(
            f"--time: most of column {scenario.time!r} of {rows.name} holds no clock time. Write "
            "times as 22:30, 2230 or 10:30 PM, or give the hour alone."
        )
    return found


def _first(pattern: re.Pattern[str], columns: Iterable[str]) -> str | None:
    return next((name for name in columns if pattern.fullmatch(names.key(name))), None)


def _named(columns: Sequence[str]) -> list[str]:
    return [
        name
        for name in columns
        if not _BOOKKEEPING.search(key := names.key(name))
        and not (_YEAR.fullmatch(key) or _MONTH.fullmatch(key))
        and (
            any(re.fullmatch(f"{_DATE}|{_TIME}", word) for word in names.words(name))
            or re.search(rf"(date|time)$|^date|{_EVENT}(?:{_DATE}|{names.any_of('日 일')})", key)
        )
    ]


def _rank(name: str) -> int:
    """The accident's own date comes first, then a plain one, then the first step of a call."""
    key = names.key(name)
    if _LATER_STEP.search(key):
        return 3
    likely = re.search(_EVENT, key), re.fullmatch(_DATE, key), re.search(_FIRST_STEP, key)
    return next((rank for rank, match in enumerate(likely) if match), 3)


def _holds_days(sample: pa.ChunkedArray) -> bool:
    """Under a name that says nothing, a bare number is no date unless it spells out its year."""
    text = cells.text(sample)
    shape = r"\d\D+\d|^(19|20)\d\d[01]\d[0-3]\d"
    like = cells.matches(text, shape)
    like &= ~cells.matches(text, r"^[-+]?\d*[.,]\d+$")
    if 2 * like.sum() <= len(text):
        return False
    return bool(
        (like & (guess_moments(text).days == 1)).sum() >= MOST_CELLS * cells.count_filled(text)
    )


def _date_columns(rows: Rows, option: str | None, needed: bool) -> list[str]:
    if option:
        columns = rows.require_each(option, ",", "--date")
        if len(columns) > 3:
            raise InputError("--date takes one column, or YEAR,MONTH,DAY columns.")
        return columns
    ways = _likeliest_ways(rows)
    if len(ways) > 1:
        ways = _earliest(rows, ways) or ways
    if len(ways) == 1 or not (ways or needed):
        return ways[0] if ways else []
    raise InputError(
        f"{rows.name} has {'several date columns' if ways else 'no obvious date column'}. "
        f"Name one with --date: {listed([','.join(way) for way in ways] or rows.columns)}."
    )


def _likeliest_ways(rows: Rows) -> list[list[str]]:
    """The equally likely ways to read a date: each a column, or year, month and day columns."""
    named, ranked = _named(rows.columns), []
    for name in named:
        sample = sample_of(rows.cells[name])
        if re.search(_DATE, names.key(name)):
            holds = 2 * guess_moments(sample).dated.sum() > cells.count_filled(sample)
        else:  # a time such as 1930 or 123000 is no date
            long = cells.matches(cells.text(sample), r"^.{8}|^\d{5}[.,]")
            holds = long.any() and 2 * (long & (guess_moments(sample).days == 1)).sum() > len(long)
        if holds:
            ranked.append((_rank(name), [name]))
    if parts := _parts(rows):
        ranked.append((2 if len(parts) == 3 else 3, parts))
    if not any(rank < 3 for rank, _ in ranked):
        others = (name for name in rows.cells if name not in named)
        ranked += [
            (3, [name])
            for name in others
            if not _BOOKKEEPING.search(names.key(name)) and _holds_days(sample_of(rows.cells[name]))
        ]
    best = min((rank for rank, _ in ranked), default=None)
    plain = [[name] for name in named if re.fullmatch(_DATE, names.key(name))]
    return [way for rank, way in ranked if rank == best] or plain[:1]


def _parts(rows: Rows) -> list[str]:
    year, month, day, quarter = (_first(p, rows.columns) for p in (_YEAR, _MONTH, _DAY, _QUARTER))
    if not year:
        return []
    if not month:
        return [year, quarter] if quarter else [year]
    if day:
        numbers = set(map(cells.fold, cells.text(rows.cells[day]).unique().to_pylist()))
        of_the_week = numbers <= set("01234567") and len(cells.text(rows.cells[month]).unique()) > 1
        if not (of_the_week and len(rows) >= 20):
            return [year, month, day]
    return [year, month]


def _earliest(rows: Rows, ways: list[list[str]]) -> list[list[str]]:
    """Of dates that agree, such as the steps of one call, the first."""
    samples = [
        guess_moments(_joined([sample_of(rows.cells[name]) for name in way], way)) for way in ways
    ]
    for way, own in zip(ways, samples, strict=True):
        if own.days.max() == 1 and all(_leads(own, other) for other in samples):
            return [way]
    return []


def _leads(own: Moments, other: Moments) -> bool:
    both = own.dated & other.dated
    later_s = (other.start - own.start)[both].astype(np.int64)
    coarser_s = np.where(other.days > 1, other.resolution_s, 1)[both]
    follows = (later_s > -coarser_s) & (later_s <= DAY_S)
    return bool(follows.sum() >= MOST_CELLS * other.dated.sum())


def _days(rows: Rows, columns: list[str], order: str | None) -> Moments:
    if not columns:
        return Moments.unknown(len(rows))
    joined = _joined([rows.cells[name] for name in columns], columns)
    return read_moments(joined, rows, ",".join(columns), order)


def _joined(columns: list[pa.ChunkedArray], titles: list[str]) -> pa.ChunkedArray:
    """Year, month and day as one date. It is the month alone where the day is coded unknown."""
    if len(columns) == 1 and not _YEAR.fullmatch(names.key(titles[0])):
        return columns[0]
    spellings, codes = cells.distinct(pc.binary_join_element_wise(*map(cells.text, columns), "\t"))
    quarters = len(titles) == 2 and _QUARTER.fullmatch(names.key(titles[1]))

    def as_date(typed: str) -> str:
        year, *rest = map(cells.fold, typed.split("\t"))
        if len(year) <= 2 and year.isdecimal():
            year = str(int(year) + (2000 if int(year) < 69 else 1900))
        if len(rest) == 2 and rest[1].isalpha():  # the day of the week
            rest.pop()
        known = next((at for at, part in enumerate(rest) if part in ("", "0", "99")), len(rest))
        rest = [f"Q{part}" if quarters and part.isdecimal() else part for part in rest[:known]]
        return "-".join([year, *(part.zfill(2) for part in rest)])

    return pa.chunked_array([pa.array(map(as_date, spellings.to_pylist()), "string").take(codes)])


def _clock_columns(columns: Sequence[str]) -> list[str]:
    found = [name for name in columns if _CLOCK.fullmatch(names.key(name))]
    return [name for name in found if re.search(_TIME, names.key(name))]


def _ways_to_a_clock(rows: Rows, option: str | None, taken: list[str]) -> list[list[str]]:
    """Each a column of times, or those of the hour and minute; the likeliest first."""
    if option is not None:
        ways = [rows.require_each(option, ",", "--time")]
    else:
        found = [name for name in _clock_columns(rows.columns) if name not in taken]
        hours = [
            name for name in found if clocks_of(sample_of(rows.cells[name])).step_s.max() == HOUR_S
        ]
        ways = [[name] for name in found if name not in hours]
        if minute := _first(_MINUTE, rows.columns):
            ways += [[name, minute] for name in hours]
        ways += [[name] for name in hours]
    half = _first(_HALF, rows.columns)
    return [[*way, half] if half and half not in way else way for way in ways]


def _clock(rows: Rows, columns: list[str]) -> Moments:
    column, *others = (rows.cells[name] for name in columns)
    for other in map(cells.text, others):
        marks = pc.if_else(pc.utf8_is_digit(other), ":", " ")
        column = pc.binary_join_element_wise(cells.text(column), other, marks)
    return clocks_of(column)
