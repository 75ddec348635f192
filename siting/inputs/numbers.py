"""Numbers as people write them: 12,5 and 1 234.5, and degrees such as 53°25'10"N."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells
from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Floats
from siting.model.errors import InputError

MOST_AMOUNT = 1e15
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}%s\d{3}$"  # a decimal mark, or one of thousands
_BLANK = re.compile(r"|na|n/a|#n/a|nan|null|none|nil|unknown|<null>|\\n|-+|\.|\?", re.IGNORECASE)
_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"([-+NSEWO]?) ?({_NUMBER})(?: ?[°o:D ] ?(?:({_NUMBER})(?: ?['′’*:M ] ?(?:({_NUMBER}) ?"  # noqa: RUF001
    r"(?:\"|”|''|′′|’’)?)?)?)?)? ?([NSEWO]?)"  # noqa: RUF001
)


def coordinates(*columns: pa.ChunkedArray) -> tuple[Floats, Bools]:
    """The columns side by side with NaN for no value, and the rows that hold some other text."""
    values = np.empty((len(columns[0]), len(columns)))
    unreadable = np.zeros(len(values), bool)
    for axis, column in zip(values.T, columns, strict=True):
        if not _cast(column, axis):
            axis[:], other_text = _coordinates_from_text(column)
            unreadable |= other_text
    return values, unreadable


def _coordinates_from_text(column: pa.ChunkedArray) -> tuple[Floats, Bools]:
    text = cells.text(column)
    values, unreadable = _parse(text, angles=True)
    either = _undecided(text, ",")
    if either.any() and (abs(values[either]) > 180).any():  # 418,241 is no longitude
        values[either] = np.rint(values[either] * 1000)
    return values, unreadable


def signed(rows: Rows, column: str, option: str) -> Floats:
    """A column of numbers, with NaN for a cell that holds none."""
    values: Floats = np.empty(len(rows))
    regional = rows.regional and pa.types.is_string(rows.cells[column].type)
    if regional or not _cast(rows.cells[column], values):
        text = cells.text(rows.cells[column])
        values, _ = _parse(text, angles=False)
        for mark in ",." if regional else ",":
            either = _undecided(text, mark)
            if either.any() and not _holds(text, "." if mark == "," else ","):
                row = int(either.argmax())
                raise InputError(
                    f"{option}: {rows.where(row)} has {text[row].as_py()!r} in {column!r}, which "
                    "could be a decimal or thousands. Save the column without thousands "
                    "separators, and with other than three decimals."
                )
            values[either] = np.rint(values[either] * 1000)
    return values


def amounts(rows: Rows, column: str, option: str, advice: str = "") -> Floats:
    """A column of weights, costs or the like. Anything but a number from 0 up is refused."""
    values = signed(rows, column, option)
    bad = ~((values >= 0) & (values <= MOST_AMOUNT))
    if bad.any():
        row = int(bad.argmax())
        cell = cells.text_at(rows.cells[column], row)
        fault = "negative" if values[row] < 0 else "too large" if values[row] > 0 else "no number"
        found = f"{cell[:60]!r} in {column!r}, which is {fault}"
        found = found if cell else f"no value in {column!r}"
        others = f" ({bad.sum() - 1:,} more rows are unusable too)" * int(bad.sum() > 1)
        raise InputError(
            f"{option}: {rows.where(row)} has {found}{others}. Give a number from 0 up{advice}."
        )
    return values


def _cast(column: pa.ChunkedArray, out: Floats) -> bool:
    """Fill `out` if every cell is blank or a plain number."""
    start = 0
    try:
        column.slice(0, 100).cast(pa.float64(), safe=False)  # failing on every row is slow
        for chunk in column.chunks:
            values = chunk.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            out[start : start + len(chunk)] = values
            start += len(chunk)
    except pa.ArrowException:
        return False
    return True


def _holds(text: pa.ChunkedArray, mark: str) -> bool:
    """Whether some cell has this mark where it can only be the decimal one."""
    marked = text.filter(pc.match_substring_regex(text, rf"^[-+]?[\d., ']*\{mark}\d+$"))
    grouped = pc.match_substring_regex(marked, rf"^[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+$")
    return not pc.all(grouped, min_count=0).as_py()


def _undecided(text: pa.ChunkedArray, mark: str) -> Bools:
    """Cells such as 1,234, unless another cell shows the mark to be the decimal one."""
    if _holds(text.slice(0, 1000), mark):
        return np.zeros(len(text), bool)
    either = cells.matches(text, _EITHER % re.escape(mark))
    return either & (either.any() and not _holds(text, mark))


def _parse(text: pa.ChunkedArray, angles: bool) -> tuple[Floats, Bools]:
    pointed = pc.replace_substring(text, ",", ".")
    plain = pc.match_substring_regex(pointed, _PLAIN)
    values = pc.if_else(plain, pointed, None).cast(pa.float64()).to_numpy().copy()
    unreadable = np.zeros(len(values), bool)
    others = np.flatnonzero(~cells.mask(plain))
    if len(others):
        spellings, codes = cells.distinct(text.take(others))
        typed = spellings.to_pylist()
        values[others] = np.array([number(cell, angles) for cell in typed])[codes]
        blank = np.array([bool(_BLANK.fullmatch(cell)) for cell in typed])[codes]
        unreadable[others] = np.isnan(values[others]) & ~blank
    return values, unreadable


def number(cell: str, angles: bool = False) -> float:
    """One number in any of the rarer spellings, or NaN."""
    cell = unicodedata.normalize("NFKC", cell[:80]).strip().lstrip("'")
    cell = re.sub("[\u2212\u2010-\u2014]", "-", cell)
    cell = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", cell)
    if re.match(_PLAIN, cell.replace(",", "."), re.ASCII):
        return float(cell.replace(",", "."))
    grouped = re.fullmatch(
        r"([-+]?[1-9]\d{0,2}([ ',.])\d{3}(?:\2\d{3})*)(?!\2)(?:[.,](\d+))?", cell
    )
    if grouped:
        return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    angle = _ANGLE.fullmatch(cell) if angles else None
    if not angle:
        return np.nan
    before, *parts, after = angle.groups()
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in parts)
    if max(minutes, seconds) > 60 or "O" in (before, after):  # Ost is east and Oeste is west
        return np.nan
    sign = -1 if {before, after} & set("-SW") else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)
