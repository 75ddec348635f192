"""What a reader is asked for, and by that, which row of a table is its header."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from siting.inputs import names
from siting.inputs.rows import Rows, unique_names
from siting.model.errors import InputError

HEADER_ROWS = 60  # the header is looked for among this many rows
EDGE_ROWS = 3  # and totals among this many at the end
Sample = Mapping[str, list[str]]  # some cells of each column
_MEASUREMENT = re.compile(r"\d[.,]\d{3}|^\s*-?\d{6,}\s*$")


@dataclass(frozen=True)
class Wanted:
    """What to read from a file. Readers leave every other column alone."""

    columns: Callable[[Sequence[str]], Iterable[str]] = tuple  # besides the position
    lon: str | None = None
    lat: str | None = None
    layer: str | None = None
    encoding: str | None = None  # of text that is not Unicode
    header: Callable[[Sequence[str]], bool] | None = None  # for a table without positions
    by_values: Callable[[Sequence[str], Sample | None], Iterable[str]] | None = None  # see `pick`
    hidden_rows: str | None = None  # of a workbook: keep or skip

    def pick(
        self, columns: Sequence[str], has_geometry: bool = False, sample: Sample | None = None
    ) -> list[str]:
        """A reader that can show a sample is spared the columns that `by_values` rules out."""
        picked = {*self.columns(columns), *self.positions(columns, has_geometry)}
        if self.by_values:
            picked.update(self.by_values(columns, sample))
        return [name for name in columns if name in picked]

    def positions(self, columns: Sequence[str], has_geometry: bool = False) -> set[str | None]:
        picked = {names.find(name, columns) for name in (self.lon, self.lat) if name}
        if not has_geometry and not (self.lon and self.lat):
            pairs = names.coordinate_pairs(columns)
            picked |= {name for pair in pairs for name in pair[1:]}
            if not pairs or pairs[0][0] > 0:
                picked |= set(names.position_columns(columns))
        return picked

    def is_in(self, rows: Rows) -> bool:
        by_name = replace(self, by_values=None).pick(rows.columns, rows.geometry is not None)
        return rows.cells.keys() >= set(by_name)

    def header_score(self, row: Sequence[str]) -> int:
        """0 unless the row names what is wanted; more for a row that names more columns."""
        cells = [cell for cell in row if cell.strip()]
        if self.header:
            return self.header(cells) * len(cells)
        typed = self.lon and self.lat and any(map(str.isalpha, self.lon))
        if not typed and _has_values(cells):
            return 0
        if self.lon and self.lat:
            return all(names.find(name, cells) for name in (self.lon, self.lat)) * len(cells)
        named = names.coordinate_pairs(cells) or names.position_columns(cells)
        return bool(named) * len(cells)

    def header_row(self, head: Sequence[Sequence[str]]) -> int:
        """Which of the first rows holds the column names: titles and notes may come above it."""
        scores = [self.header_score(row) for row in head]
        if not any(scores):
            filled = [sum(bool(cell.strip()) for cell in row) for row in head]
            return next(at for at, count in enumerate(filled) if count >= 0.6 * max(filled))
        best = scores.index(max(scores))
        # A wider header further down must not make a title of the table above it.
        for at, below in enumerate(head[1 : best + 1]):
            if scores[at] > 1 and sum(bool(_MEASUREMENT.search(cell)) for cell in below) > 1:
                return at
        return best

    def holds_values(self, row: Sequence[str]) -> bool:
        """Whether the `header_row` is really the first of a table that has no header."""
        return not self.header_score(row) and _has_values(row)

    def numbered_columns(self, width: int, where: str) -> tuple[str, ...]:
        """The columns of a table without a header."""
        columns = unique_names([""] * width)
        if not (self.lon and self.lat and None not in self.positions(columns)):
            raise InputError(
                f"{where} holds values, and no row above it names the columns. Add a header row "
                "or, for accidents, give the columns' numbers, as in --lon 1 --lat 2."
            )
        return columns


def _has_values(row: Sequence[str]) -> bool:
    decimals = sum(bool(re.fullmatch(r"\s*-?\d+[.,]\d+\s*", cell)) for cell in row)
    return any(map(_MEASUREMENT.search, row)) or (decimals > 1 and not names.coordinate_pairs(row))


def sample_of_rows(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Sample:
    return {name: [row[at] for row in rows if at < len(row)] for at, name in enumerate(columns)}
