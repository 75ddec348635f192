"""How long each row took, from a column of durations or two of moments."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, names, numbers
from siting.inputs.rows import Rows
from siting.inputs.times.moments import clocks_of, guess_moments, read_moments, sample_of
from siting.model.arrays import Bools, Floats
from siting.model.durations import Duration
from siting.model.errors import InputError
from siting.model.moments import DAY_S, HOUR_S, MINUTE_S, UNIX_DAY, Moments

_ELAPSED = (
    r"^(?P<sign>-?)(?:(?P<days>\d{1,5})(?: days?,?)? )?"
    r"(?P<first>\d{1,5}):(?P<second>\d\d(?:\.\d+)?)(?::(?P<third>\d\d(?:\.\d+)?))?$"
)


class Lasted(NamedTuple):
    minutes: Floats  # NaN where unknown; zero and negative times are left as they are
    ended_s: Floats | None = None  # since 1970 if the file has that


def read_duration(rows: Rows, duration: Duration, option: str, order: str | None) -> Lasted:
    """`order` is `--date-order`. Give a file's rows whole: the more dates, the surer the order."""
    if duration.minutes is not None:
        return Lasted(np.full(len(rows), duration.minutes))
    columns = rows.require_each(duration.columns, ",", option)
    if len(columns) == 1:
        lasted = Lasted(_from_column(rows, columns[0], duration.unit_min, option))
    elif len(columns) == 2 and columns[0] != columns[1]:
        lasted = _between(rows, columns, option, order)
    else:
        raise InputError(f"{option} takes one column, or two: the start and the end.")
    if np.isnan(lasted.minutes).all():
        raise InputError(f"{option}: no row of {rows.name} has a time in {duration.columns!r}.")
    return lasted


def _from_column(rows: Rows, title: str, unit_min: float | None, option: str) -> Floats:
    column = rows.cells[title]
    if pa.types.is_duration(column.type):
        return column.to_numpy() / np.timedelta64(1, "m")
    sample = cells.text(sample_of(column))
    if cells.matches(sample, _ELAPSED).any():
        return _from_elapsed(rows, title, unit_min, option)
    if unit_min is None:
        in_s, in_min = (names.as_typed(f"{title}:{unit}") for unit in ("s", "min"))
        raise InputError(
            f"{option} needs the unit of {title!r}, as in {in_s} or {in_min}, or else two columns "
            'of moments, such as "Dispatched,Arrived".'
        )
    values = numbers.signed(rows, title, option)
    # Dividing gives whole minutes exactly, as a radius is.
    minutes = values / round(1 / unit_min) if unit_min < 1 else values * unit_min
    return np.where(np.isfinite(minutes), minutes, np.nan)


def _from_elapsed(rows: Rows, title: str, unit_min: float | None, option: str) -> Floats:
    """Such as 0:05:30. In 5:30, the column's unit says whether the 5 is minutes or hours."""
    spellings, codes = cells.distinct_as(cells.text, rows.cells[title])
    sign, *parts = pc.extract_regex(spellings, _ELAPSED).flatten()
    days, first, second, third = (
        cells.blanks_as_null(part).cast("float64").to_numpy(zero_copy_only=False) for part in parts
    )
    short = np.isnan(third) & ~np.isnan(first)
    if short.any() and unit_min is None:
        row = int(short[codes].argmax())
        in_min, in_h = (names.as_typed(f"{title}:{unit}") for unit in ("min", "h"))
        raise InputError(
            f"{option}: {rows.where(row)} has {spellings[codes[row]].as_py()!r}. Give {in_min} if "
            f"that is minutes and seconds, or {in_h} if it is hours and minutes."
        )
    seconds = first * HOUR_S + second * MINUTE_S + np.nan_to_num(third)
    seconds /= np.where(short & (unit_min != MINUTE_S), MINUTE_S, 1)
    seconds += np.nan_to_num(days) * DAY_S
    return (np.where(cells.mask(pc.equal(sign, "-")), -seconds, seconds) / MINUTE_S)[codes]


def _between(rows: Rows, titles: list[str], option: str, order: str | None) -> Lasted:
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        start_s, end_s = (_zoned_s(rows.cells[title]) for title in titles)
        return Lasted((end_s - start_s) / MINUTE_S, end_s)
    start, end = both = [_moments(rows, title, option, order) for title in titles]
    if not all(moments.dated.any() for moments in both):
        # The clock alone: 23:58 to 00:03 is five minutes, and 10:03 to 10:01 is minus two.
        seconds = (end.clock_s - start.clock_s + DAY_S // 2) % DAY_S - DAY_S // 2
        return Lasted(np.where(_exact(start) & _exact(end), seconds / MINUTE_S, np.nan))
    start_s, end_s = (
        np.where(_exact(m) & (m.days == 1), (m.day - float(UNIX_DAY)) * DAY_S + m.clock_s, np.nan)
        for m in both
    )
    return Lasted((end_s - start_s) / MINUTE_S, end_s)


def _zoned_s(column: pa.ChunkedArray) -> Floats:
    """Moments that state their zone give true durations even as the clocks change."""
    if not getattr(column.type, "tz", None):
        column = cells.blanks_as_null(cells.text(column))
        sample_of(column).cast(pa.timestamp("us", "UTC"))  # failing on every row is slow
    micro_s = column.cast(pa.timestamp("us", "UTC"), safe=False).cast(pa.int64())
    return micro_s.cast(pa.float64(), safe=False).to_numpy() / 1e6


def _moments(rows: Rows, title: str, option: str, order: str | None) -> Moments:
    column = rows.cells[title]
    sample = cells.text(sample_of(column))
    long = cells.matches(sample, ".{9}")
    dated = (long & guess_moments(sample).dated).any() or cells.blank(sample).all()
    moments = read_moments(column, rows, title, order) if dated else clocks_of(column)
    if not _exact(moments).any():
        raise InputError(
            f"{option}: column {title!r} of {rows.name} has no clock times to the minute or finer."
        )
    return moments


def _exact(moments: Moments) -> Bools:
    return moments.timed & (moments.step_s <= MINUTE_S)
