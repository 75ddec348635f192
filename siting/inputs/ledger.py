"""The account of every row of some files, numbered end to end."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Ints
from siting.model.study import Skipped


class Ledger:
    """A row is left out for the first reason that applies to it."""

    def __init__(self, tables: Sequence[Rows]) -> None:
        self.tables = tables
        self.starts = np.cumsum([0, *map(len, tables)])
        self._codes = np.zeros(self.starts[-1], np.int16)
        self._reasons = [""]

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def kept(self) -> Bools:
        return self._codes == 0

    def skip(self, reason: str, rows: Any) -> None:
        """Leave out the rows with these numbers, or where this mask is true."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        if len(rows := rows[self._codes[rows] == 0]):
            if reason not in self._reasons:
                self._reasons.append(reason)
            self._codes[rows] = self._reasons.index(reason)

    def where(self, row: Any) -> str:
        file = self.file_of(row)
        return self.tables[file].where(row - self.starts[file])

    def file_of(self, rows: Any) -> Any:
        return np.searchsorted(self.starts, rows, "right") - 1

    def split(self, values: Any) -> Iterator[tuple[Rows, Any]]:
        """Each file, with its part of an array that has a value for every row."""
        return zip(self.tables, np.split(values, self.starts[1:-1]), strict=True)

    def by_file(self, rows: Ints) -> Iterator[Rows]:
        """Each file's part of these sorted rows, if it has one."""
        parts = np.split(rows, np.searchsorted(rows, self.starts[1:-1]))
        for table, start, part in zip(self.tables, self.starts, parts, strict=False):
            if len(part):
                yield table.take(part - start)

    @property
    def rows_in_files(self) -> int:
        return len(self) + sum(len(lines) for table in self.tables for _, lines in table.unread)

    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(
            Skipped(table.name, reason, lines)
            for table, codes in self.split(self._codes)
            for reason, lines in (*table.unread, *self._lines_by_reason(table, codes))
            if len(lines)
        )

    def _lines_by_reason(self, table: Rows, codes: Ints) -> Iterator[tuple[str, Ints]]:
        for code, reason in enumerate(self._reasons[1:], 1):
            yield reason, table.lines[codes == code]

    def summary(self) -> str:
        counts = np.bincount(self._codes, minlength=len(self._reasons))
        listed = zip(self._reasons[1:], counts[1:], strict=True)
        return "; ".join(f"{reason}: {count:,}" for reason, count in listed)
