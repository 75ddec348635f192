"""One file's rows in the same shape whatever its format."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from siting.inputs import names
from siting.model.arrays import Ints
from siting.model.errors import InputError, suggest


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
    unread: tuple[tuple[str, Ints], ...] = ()  # why other lines of the table are not among these

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: Any) -> str:
        label = "" if self.index is None else f" (index {self.index[self.lines[row] - 1]})"
        return f"{self.name}, {self.line_word} {self.lines[row]}{label}"

    def require(self, typed: str, option: str) -> str:
        """The column that an option names."""
        if (column := names.find(typed, self.columns)) is None:
            hint = suggest(typed, self.columns) if self.columns else "It has no columns."
            raise InputError(f"{option}: {self.name} has no column {typed.strip()!r}. {hint}")
        return column

    def require_each(self, typed: str, mark: str, option: str) -> list[str]:
        """The columns in a list such as `YEAR,ST_CASE`, unless one column has that very name."""
        if typed.strip() in self.columns:
            return [typed.strip()]
        return [self.require(name, option) for name in typed.split(mark)]

    def take(self, rows: Ints) -> "Rows":
        """The cells and lines of these rows, without their geometry."""
        if len(rows) == len(self):
            return self
        cells = {name: column.take(rows) for name, column in self.cells.items()}
        return replace(self, cells=cells, lines=self.lines[rows], geometry=None, misshapen=None)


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


def by_unique_name(fields: Collection[str]) -> dict[str, str]:
    """A format's own name for each column."""
    return dict(zip(unique_names(fields), fields, strict=True))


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
