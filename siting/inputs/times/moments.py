"""A column of dates, with or without clock times, as `Moments`."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells
from siting.inputs.rows import Rows
from siting.inputs.times import clocks, dates
from siting.inputs.times.dates import FIRST_DAY, LAST_DAY, NEARLY_ALL
from siting.model.arrays import Ints
from siting.model.errors import InputError
from siting.model.moments import BLANK, DAY_S, HOUR_S, UNIX_DAY, UNREADABLE, Moments

SAMPLE_ROWS = 200
_WHOLE_DATE = r"^(?:\d+[-/.]\w+[-/.]\d+\.?|\d{5,8}),?$"
_UNIX_PER_SECOND = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 15: 10**6, 16: 10**6, 18: 10**9, 19: 10**9}


def read_moments(column: pa.ChunkedArray, rows: Rows, title: str, order: str | None) -> Moments:
    """One reading must fit the whole column, which is of `rows`. `order` is `--date-order`."""
    if (stamped := _from_stamps(column)) is not None:
        return _as_exact_as_it_is(stamped)
    what = f"column {title!r} of {rows.name}"
    date_text, clock_text = _split(cells.text(column))
    spellings, codes = cells.distinct(date_text)
    if len(spellings) > LAST_DAY - FIRST_DAY:
        raise _no_dates(rows, column, what, 0)
    typed = spellings.to_pylist()
    days = dates.read_days(typed, order, what)
    blank = np.array([not text.strip() for text in typed])
    # Words and a placeholder or two mean that a date is unknown; more numbers, another reading.
    misfits = ~days.fits & cells.matches(spellings, r"\d")
    if misfits.sum() > max(2, (1 - NEARLY_ALL) * days.fits.sum()):
        raise _no_dates(rows, column, what, int(misfits[codes].argmax()))
    day = np.select([days.fits, blank], [days.first, BLANK], UNREADABLE).astype(np.int32)[codes]
    if (day == UNREADABLE).sum() > (day > 0).sum():
        raise _no_dates(rows, column, what, int((day == UNREADABLE).argmax()))
    count = days.count.astype(np.int16)[codes]
    return _as_exact_as_it_is(Moments(day, count, *clocks.read_clocks(clock_text)))


def clocks_of(column: pa.ChunkedArray) -> Moments:
    """The clock times alone, of a column that may have dates too."""
    if pa.types.is_duration(column.type):
        column = column.cast(pa.int64()).cast(pa.timestamp(column.type.unit))
    found = _from_stamps(column)
    if found is None:
        sample = cells.text(sample_of(column))
        long = cells.matches(sample, ".{8}")
        filled = cells.count_filled(sample)
        if long.any() and 2 * (long & guess_moments(sample).dated).sum() > filled:
            column = _split(cells.text(column))[1]
        else:  # spreadsheets and databases put a time on 30 December 1899 or the like
            values, codes = cells.distinct_as(cells.text, column)
            bare = pc.replace_substring_regex(values, r"^\d+[-/.]\d+[-/.]\d{2,4}[ T]", "")
            column = pa.chunked_array([clocks.without_bands(bare).take(codes)])
        clock_s, step_s = clocks.read_clocks(column)
    else:
        clock_s, step_s = found.clock_s, found.step_s
    return _as_exact_as_it_is(replace(Moments.unknown(len(column)), clock_s=clock_s, step_s=step_s))


def guess_moments(sample: pa.ChunkedArray) -> Moments:
    """A few cells, each under any reading that fits it: enough to tell what a column holds."""
    if (stamped := _from_stamps(sample)) is not None:
        return stamped
    date_text, clock_text = _split(cells.text(sample))
    days = dates.could_be_days(date_text.to_pylist())
    return Moments(days.first, days.count, *clocks.read_clocks(clock_text))


def sample_of(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same rows of every column of a table."""
    if len(column) <= SAMPLE_ROWS:
        return column
    rows = np.linspace(0, len(column) - 1, SAMPLE_ROWS).astype(int)
    starts = np.cumsum([0, *map(len, column.chunks)])  # taking from the whole would copy it
    parts = zip(
        column.chunks, starts, np.split(rows, rows.searchsorted(starts[1:-1])), strict=False
    )
    taken = [chunk.take(own - start) for chunk, start, own in parts if len(own)]
    return pa.chunked_array([pa.concat_arrays(taken)])


def is_unix_time(column: pa.ChunkedArray) -> bool:
    return _long_numbers(column) in _UNIX_PER_SECOND and not _compact_date_digits(column)


def _no_dates(rows: Rows, column: pa.ChunkedArray, what: str, row: int) -> InputError:
    return InputError(
        f"No one way to read dates fits {what}, which has "
        f"{cells.text_at(column, row)[:40]!r} in {rows.line_word} "
        f"{rows.lines[row]}. Name the date column with --date, or write dates as 2023-06-30."
    )


def _from_stamps(column: pa.ChunkedArray) -> Moments | None:
    """What Arrow reads whole: its own dates and times, ISO text and Unix time."""
    timed: Any = not pa.types.is_date(column.type)
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = pc.local_timestamp(column)
    elif cells.is_text(column):
        try:
            column.slice(0, 100).cast(pa.timestamp("us"))  # failing on every row is slow
            timed = cells.mask(pc.greater(pc.binary_length(column), len("2024-01-31")))
            column = column.cast(pa.timestamp("us") if timed.any() else pa.date32())
        except pa.ArrowInvalid:
            timed = True
    if pa.types.is_date(column.type):
        since_1970 = column.cast(pa.date32(), safe=False).cast(pa.int32())
        day = since_1970.fill_null(BLANK - UNIX_DAY).to_numpy() + np.int32(UNIX_DAY)
        return _in_range(replace(Moments.unknown(len(day)), day=day))
    if pa.types.is_timestamp(column.type):
        seconds = column.cast(pa.timestamp("s"), safe=False).cast(pa.int64())
    elif is_unix_time(column):
        text = cells.text(column)
        numbers = pc.if_else(pc.match_substring_regex(text, r"^\d{8,19}(\.\d+)?$"), text, None)
        seconds = pc.divide(numbers.cast(pa.float64()), _UNIX_PER_SECOND[_long_numbers(column)])
        seconds = pc.min_element_wise(seconds, 1e12, skip_nulls=False).cast("int64", safe=False)
    else:
        return None
    day, clock_s = np.divmod(seconds.fill_null((BLANK - UNIX_DAY) * DAY_S).to_numpy(), DAY_S)
    step_s = (cells.mask(seconds.is_valid()) & timed).astype(np.int16)
    day = (day + UNIX_DAY).astype(np.int32)
    return _in_range(Moments(day, step_s, clock_s.astype(np.int32), step_s))


def _in_range(moments: Moments) -> Moments:
    dated = (moments.day >= FIRST_DAY) & (moments.day <= LAST_DAY)
    moments.day[~dated & (moments.day != BLANK)] = UNREADABLE
    return replace(moments, days=dated.astype(np.int16))


def _filled_sample(column: pa.ChunkedArray) -> list[str]:
    return [cell for cell in cells.text(sample_of(column)).to_pylist() if re.search(r"\d", cell)]


def _long_numbers(column: pa.ChunkedArray) -> int:
    """How many digits the cells have, if they are numbers too long for a date alone; else 0."""
    sample = _filled_sample(column)
    lengths = [len(m[1]) for cell in sample if (m := re.fullmatch(r"(\d{9,19})(\.\d+)?", cell))]
    return sorted(lengths)[len(lengths) // 2] if 2 * len(lengths) > len(sample) else 0


def _compact_date_digits(column: pa.ChunkedArray) -> int:
    """The length of the date in numbers such as 2017010108; 0 if they hold none."""
    length = _long_numbers(column)
    sample = sorted({cell for cell in _filled_sample(column) if len(cell) == length})
    month_day, year = r"(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", r"(19[5-9]|20\d)\d"
    layouts = [(8, (10, 12, 14, 17), year + month_day), (8, (12, 14), rf"([0-3]\d){{2}}{year}")]
    # Unix time looks like this by chance, but not in many rows at once.
    if len(sample) >= 8:
        layouts.append((6, (10, 12), rf"\d\d{month_day}([01]\d|2[0-4])[0-5]\d"))
    for digits, lengths, pattern in layouts:
        fitting = sum(bool(re.match(pattern, cell)) for cell in sample)
        if length in lengths and fitting > NEARLY_ALL * len(sample):
            return digits
    return 0


def _split(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """The date and the clock time. Apart, each has few different values to read."""
    if digits := _compact_date_digits(text):
        text = pc.utf8_replace_slice(text, digits, digits, " ")
    sample = _filled_sample(text)
    if any(re.fullmatch(r"\d{5}[.,]\d+", cell) for cell in sample):
        text = pc.replace_substring_regex(text, r"^(\d{5})([.,]\d+)?$", r"\1 0\2")
    for digits in {m.end() - 1 for cell in sample if (m := re.match(r"[-/\d]{8,10}T", cell))}:
        marked = pc.equal(pc.find_substring(text, "T"), digits)
        text = pc.if_else(marked, pc.utf8_replace_slice(text, digits, digits + 1, " "), text)
    halves = pc.split_pattern(pc.binary_join_element_wise(text, "", " "), " ", max_splits=1)
    date_text, clock_text = (pc.list_element(halves, at) for at in (0, 1))
    starts, codes = cells.distinct(date_text)
    other = ~cells.matches(starts, _WHOLE_DATE)[codes]
    if other.any():
        rest = text.filter(other).combine_chunks()
        clock = pc.extract_regex(rest, clocks.WITHIN_TEXT).flatten()[0].fill_null("")
        date = pc.replace_substring_regex(rest, clocks.WITHIN_TEXT + r"|[.,]0+$", " ")
        date_text, clock_text = (
            pa.chunked_array([pc.replace_with_mask(half.combine_chunks(), other, own)])
            for half, own in ((date_text, date), (clock_text, clock))
        )
    return date_text, clock_text


def _as_exact_as_it_is(moments: Moments) -> Moments:
    """Exports write midnight for a date alone, and :00 for an hour alone."""
    timed = moments.timed
    if not timed.any():
        return moments
    clock_s: Ints = moments.clock_s[timed]
    if (clock_s % HOUR_S).any():
        return moments
    # Midnight in another zone moves by an hour in summer.
    hours = np.unique(clock_s)
    midnight = len(hours) <= 2 and np.ptp(hours) in (0, HOUR_S, DAY_S - HOUR_S)
    exact = moments.step_s[timed].min() < HOUR_S
    if exact and (not hours.any() or (midnight and len(clock_s) >= SAMPLE_ROWS)):
        return replace(Moments.unknown(len(moments)), day=moments.day, days=moments.days)
    if len(clock_s) >= SAMPLE_ROWS:
        return replace(moments, step_s=timed * np.int16(HOUR_S))
    return moments
