"""Clock times as files spell them. A time counts as written, whatever zone follows it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells
from siting.model.arrays import Ints
from siting.model.moments import DAY_S, HOUR_S, MINUTE_S

_AM, _PM = r"a\.? ?m\.?|오전|午前|上午", r"p\.? ?m\.?|오후|午後|下午"
_ZONE = r"(?: ?(?:z|utc|gmt|[a-z]{1,3}[sd]?t|uhr|hrs?|h)\b)?(?: ?[-+]\d\d(?::?\d\d)?)?"
# A clock time that can be told from the date around it.
WITHIN_TEXT = (
    rf"(?i)(?:^|T|[ ,_:日일]+)(?P<clock>(?:(?:{_AM}|{_PM}) ?)?\d\d?"
    rf"(?:(?::\d\d?|h\d\d)(?::\d\d?(?:[.,:]\d+)?)?(?: ?(?:{_AM}|{_PM}))?| ?(?:{_AM}|{_PM})"
    rf"|[時时시](?: ?\d\d?[分분])?(?: ?\d\d?[秒초])?)){_ZONE}"
)
_WRITTEN = (
    rf"(?i)^(?P<before>{_AM}|{_PM})? ?(?P<hour>\d\d?)"
    r"(?:(?:[:.h時时시]| h) ?(?:(?P<minute>\d\d?)[分분m]?"
    r"(?:[:. ]?(?P<second>\d\d?)[秒초s]?(?:[.,:]\d+)?)?)?)?"
    rf" ?(?P<after>{_AM}|{_PM}|[ap])?{_ZONE}$"
)
_BAND = re.compile(r"(\d\d?)(?::00)? ?[-\u2013~] ?(\d\d?)(?::(\d\d))?[h時시]?")


def read_clocks(column: pa.ChunkedArray) -> tuple[Ints, Ints]:
    """Each row's `Moments.clock_s` and `step_s`."""
    text, codes = cells.distinct_as(cells.text, column)
    clock_s, step_s = _fractions(text) or _written(_with_colons(text))
    return clock_s.astype(np.int32)[codes], step_s.astype(np.int16)[codes]


def without_bands(text: pa.Array) -> pa.Array:
    """08:00-08:59 is an hour. A longer band is no clock time, and its end is no time zone."""

    def hour(cell: str) -> str:
        if not (band := _BAND.fullmatch(cell)):
            return cell
        minutes = (int(band[2]) - int(band[1])) % 24 * 60 + int(band[3] or 0)
        return f"{band[1]}h" if minutes in (59, 60) else "?"

    if not pc.any(pc.match_substring_regex(text, r"[-\x{2013}~]")).as_py():
        return text
    return pa.array(map(hour, text.to_pylist()), pa.string())


def _fractions(text: pa.Array) -> tuple[Ints, Ints] | None:
    """A spreadsheet's part of a day, or hours with decimals."""
    numbers = cells.matches(text, r"^\d*[.,]\d+$|^\d\d?$")
    values = pc.replace_substring(pc.if_else(numbers, text, "0"), ",", ".").cast("float64")
    values = values.to_numpy()
    decimal = values % 1 > 0
    if not decimal.any() or 2 * numbers.sum() < len(text) - 1:
        return None
    if values.max() <= 1:
        return np.rint(values * DAY_S), numbers.astype(np.int16)
    if pc.all(pc.match_substring_regex(text.filter(decimal), r"\.[0-5]\d$")).as_py():
        return None
    # 13.5 may be 13:30 or 13:50, and is in the same hour either way.
    known = numbers & (values < 24)
    return np.floor(values) * HOUR_S * known, known * HOUR_S


def _with_colons(text: pa.Array) -> pa.Array:
    """The column's longer numbers say whether 5 is five o'clock, or five past midnight."""
    text = pc.replace_substring_regex(text, rf"(?i)^(\d{{3,6}})(?:\d{{3}}|\.\d+)?{_ZONE}$", r"\1")
    digits = cells.matches(text, r"^\d{1,6}$")
    known = digits & ~cells.matches(text, "^9{2,}$")
    if not known.any():
        return text
    length = np.quantile(pc.utf8_length(text).to_numpy()[known], 0.9, method="higher")
    width = int(length + length % 2)
    spelled = pc.utf8_lpad(text, width, "0")
    for at in range(width - 2, 0, -2):
        spelled = pc.utf8_replace_slice(spelled, at, at, ":")
    return pc.if_else(digits, spelled, text)


def _written(text: pa.Array) -> tuple[Ints, Ints]:
    before, *numbers, after = pc.extract_regex(text, _WRITTEN).flatten()
    hour, minute, second = (
        cells.blanks_as_null(part).cast("int32").fill_null(-1).to_numpy() for part in numbers
    )
    half = pc.binary_join_element_wise(before, after, "")
    am, pm = (cells.matches(half, f"(?i)^(?:{words})") for words in (f"a|{_AM}", f"p|{_PM}"))
    hour = np.where((am | pm) & (hour <= 12), hour % 12 + 12 * pm, hour)
    minute = np.where(minute == 99, -1, minute)  # the usual code for unknown
    step_s = np.select([minute < 0, second < 0], [HOUR_S, MINUTE_S], 1)
    clock_s = hour * HOUR_S + np.maximum(minute, 0) * MINUTE_S + np.maximum(second, 0)
    known = (hour >= 0) & (hour <= 24) & (minute < 60) & (second <= 60)
    return clock_s * known, step_s * known
