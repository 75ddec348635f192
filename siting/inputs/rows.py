"""One file's rows in the same shape whatever its format, and what a reader is asked for."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from siting.inputs import names
from siting.model.arrays import Ints
from siting.model.errors import InputError

HEADER_ROWS = 60  # the header is looked for among this many rows
_MEASUREMENT = re.compile(r"\d[.,]\d{3}|^\s*-?\d{6,}\s*$")


@dataclass(frozen=True, eq=False)
class Rows:
    name: str
    columns: tuple[str, ...]  # all that the file has
    cells: dict[str, pa.ChunkedArray]  # those that were wanted
    lines: Ints  # see `Skipped.lines`
    line_word: str = "line"
    geometry: Any = None  # (n, 2) coordinates if all are points, else n shapely shapes or None
    crs: Any = None  # as the file states it
    misshapen: Ints | None = None  # rows with more fields than the header, left empty
    regional: bool = False  # from a spreadsheet, whose text may write a thousand as 1.000
    index: Any = None  # a DataFrame's, whole
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: Any) -> str:
        label = "" if self.index is None else f" (index {self.index[self.lines[row] - 1]})"
        return f"{self.name}, {self.line_word} {self.lines[row]}{label}"

    def take(self, rows: Ints) -> "Rows":
        """The cells and lines of these rows, without their geometry."""
        if len(rows) == len(self):
            return self
        cells = {name: column.take(rows) for name, column in self.cells.items()}
        return replace(self, cells=cells, lines=self.lines[rows], geometry=None, misshapen=None)


@dataclass(frozen=True)
class Wanted:
    """What to read from a file. Readers leave every other column alone."""

    columns: Callable[[Sequence[str]], Iterable[str]] = tuple  # besides the position
    lon: str | None = None
    lat: str | None = None
    layer: str | None = None
    encoding: str | None = None  # of text that is not Unicode
    header: Callable[[Sequence[str]], bool] | None = None  # for a table without positions

    def pick(self, columns: Sequence[str], has_geometry: bool = False) -> list[str]:
        picked: set[str | None] = set(self.columns(columns))
        if self.lon or self.lat:
            picked |= {names.find(name, columns) for name in (self.lon, self.lat) if name}
        if not has_geometry and not (self.lon and self.lat):
            pairs = names.coordinate_pairs(columns)
            picked |= {name for pair in pairs for name in pair[1:]}
            if not pairs or pairs[0][0] > 0:
                picked |= set(names.position_columns(columns))
        return [name for name in columns if name in picked]

    def is_in(self, rows: Rows) -> bool:
        return rows.cells.keys() >= set(self.pick(rows.columns, rows.geometry is not None))

    def header_score(self, row: Sequence[str]) -> int:
        """0 unless the row names what is wanted; more for a row that names more columns."""
        cells = [cell for cell in row if cell.strip()]
        if self.header:
            return self.header(cells) * len(cells)
        if self.lon and self.lat:
            return all(names.find(name, cells) for name in (self.lon, self.lat)) * len(cells)
        if any(_MEASUREMENT.search(cell) for cell in cells):
            return 0
        named = names.coordinate_pairs(cells) or names.position_columns(cells)
        return bool(named) * len(cells)

    def header_row(self, head: Sequence[Sequence[str]]) -> int:
        """Which of the first rows holds the column names: titles and notes may come above it."""
        scores = [self.header_score(row) for row in head]
        if not any(scores):
            filled = [sum(bool(cell.strip()) for cell in row) for row in head]
            return next(at for at, count in enumerate(filled) if count >= 0.6 * max(filled))
        return scores.index(max(scores))


def unique_names(header: Iterable[Any]) -> tuple[str, ...]:
    """Column names, with blank ones named for their place and repeats numbered."""
    taken: dict[str, None] = {}
    for place, cell in enumerate(header, 1):
        name = unicodedata.normalize("NFC", str(cell)).strip("\ufeff\0").strip()
        name = name or f"column {place}"
        while name in taken:
            name += f" ({place})"
        taken[name] = None
    return tuple(taken)


def column_of(values: Sequence[Any]) -> pa.Array:
    """Python values as a column: numbers if they all are, else text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {float} or kinds == {str}:
        return pa.array(values, pa.float64() if float in kinds else pa.string())
    return pa.array([as_text(value) for value in values], pa.string())


def as_text(value: Any) -> str | None:
    if isinstance(value, float):
        return None if value != value else repr(float(value)).removesuffix(".0")
    return None if value is None else str(value)


def numbered(count: int) -> Ints:
    return np.arange(1, count + 1, dtype=np.int32)


def empty_file(name: str) -> InputError:
    return InputError(f"{name} has no rows of data. Check that it was exported in full.")
