"""A header that comes again further down, where two tables were joined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from siting.inputs import names
from siting.inputs.rows import unique_names
from siting.inputs.wanted import Wanted
from siting.model.errors import InputError, listed

REPEATED = "repeats the header"


@dataclass(frozen=True)
class Header:
    """The row of names that holds for the rows below it."""

    columns: tuple[str, ...]
    picked: tuple[str, ...]  # as the file's first header spells them
    places: tuple[int, ...]  # of those
    wanted: Wanted

    @classmethod
    def of(cls, columns: tuple[str, ...], picked: Sequence[str], wanted: Wanted) -> "Header":
        return cls(columns, tuple(picked), tuple(map(columns.index, picked)), wanted)

    @cached_property
    def positions(self) -> tuple[int, ...]:
        """The places of the columns in which a row of data has numbers."""
        placed = self.wanted.positions(self.columns)
        own = tuple(place for place in self.places if self.columns[place] in placed)
        return own or self.places

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(names.key, self.columns))

    def is_name(self, cell: object) -> bool:
        """A quick sign of a header, in a cell at one of the `positions`."""
        if not (isinstance(cell, str) and cell.lstrip() >= "A" and len(cell) < 200):
            return False
        return names.key(cell) in self._keys or names.key(cell).startswith(("lon", "lat"))

    def again(self, row: Sequence[str], where: str) -> "Header | None":
        """The header for the rows below this one, if it is a header."""
        if not self.wanted.header_score(row):
            return None
        alike = sum(names.key(cell) in self._keys for cell in row if cell.strip())
        in_degrees = any(rank == 0 for rank, *_ in names.coordinate_pairs(row))
        if alike < min(2, len(self._keys)) and not in_degrees:
            return None
        columns = unique_names(row)
        found = [names.find(name, columns) for name in self.picked]
        if lost := [name for name, own in zip(self.picked, found, strict=True) if own is None]:
            raise InputError(
                f"{where} is a second header, which lacks {listed(lost)}. Give the two tables as "
                "files of their own."
            )
        places = tuple(columns.index(name) for name in found if name)
        return replace(self, columns=columns, places=places)
