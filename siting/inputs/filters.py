"""`COLUMN=A,B` and `COLUMN!=A,B`."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from siting.inputs import names
from siting.inputs.cells import Labels, fold
from siting.inputs.rows import Rows, as_text
from siting.model.arrays import Bools
from siting.model.errors import InputError, suggest


@dataclass(frozen=True)
class Filter:
    option: str
    column: str
    values: tuple[str, ...]
    excludes: bool

    def __str__(self) -> str:
        return f"{self.option} {self.column}{'!' * self.excludes}={','.join(self.values)}"

    def left_out(self, tables: Sequence[Rows], strict: bool = True) -> Iterator[tuple[str, Bools]]:
        """Each reason, and the rows of all the tables that it applies to."""
        columns = [
            Labels.of(rows.cells[names.require(self.column, rows.columns, rows.name, self.option)])
            for rows in tables
        ]
        known = {
            folded: spelled
            for labels in columns
            for folded, spelled in zip(labels.folded, labels.spelled, strict=True)
        }
        whole = ",".join(self.values)  # a value may have a comma of its own
        values = [whole] if "," in fold(whole) and fold(whole) in known else self.values
        for value in values:
            if strict and value.strip() and fold(value) not in known:
                hint = suggest(value, list(filter(None, known.values()))[:5000])
                hint += " If letters come out wrong, see --encoding." * (not value.isascii())
                raise InputError(
                    f"{self.option}: no row has {value.strip()!r} in {self.column!r}. "
                    + (hint if any(known) else "The column is empty.")
                )
        wanted = set(map(fold, values))
        listed = np.concatenate([labels.among(wanted) for labels in columns])
        if self.excludes or "" not in wanted:
            yield f"no {self.column}", np.concatenate([labels.among({""}) for labels in columns])
        yield f"left out by {self}", listed if self.excludes else ~listed


def parse_filters(given: Any, option: str) -> list[Filter]:
    """From texts, or from {column: values}, where a column ending in ! excludes."""
    if isinstance(given, Mapping):
        pairs = [
            (str(column).removesuffix("="), _listed(values)) for column, values in given.items()
        ]
    else:
        pairs = []
        for text in given:
            column, equals, values = text.partition("=")
            if not (equals and column.strip("! ")):
                raise InputError(f"{option} needs COLUMN=A,B or COLUMN!=A,B; got {text!r}.")
            one_line = " ".join(values.removeprefix("=").splitlines())
            pairs.append((column.strip(), tuple(next(csv.reader([one_line]))) or ("",)))
    return [
        Filter(option, column.removesuffix("!").strip(), values, column.endswith("!"))
        for column, values in pairs
    ]


def _listed(values: Any) -> tuple[str, ...]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    texts = [as_text(value) or "" for value in (values if several else [values])]
    return tuple(sorted(texts) if isinstance(values, set | frozenset) else texts)
