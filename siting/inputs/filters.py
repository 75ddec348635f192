"""`COLUMN=A,B`, `COLUMN!=A,B`, and comparisons such as `COLUMN>0`."""

import csv
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from siting.inputs import numbers
from siting.inputs.cells import Labels, fold
from siting.inputs.rows import Rows, as_text
from siting.model.arrays import Bools
from siting.model.errors import InputError, suggest
from siting.model.scenario import Scenario

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Filter:
    option: str
    column: str
    sign: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.option} {self.column}{self.sign}{','.join(self.values)}"

    @property
    def excludes(self) -> bool:
        return self.sign == "!="

    def left_out(
        self, tables: Sequence[Rows], strict: bool = True, kept: Bools | None = None
    ) -> Iterator[tuple[str, Bools]]:
        """Each reason, and the rows of all the tables that it applies to."""
        columns = [Labels.of(rows.cells[rows.require(self.column, self.option)]) for rows in tables]
        if self.sign in _COMPARISONS:
            yield from self._compared(tables, columns, kept)
            return
        wanted = self._labels(columns, strict)
        listed = np.concatenate([labels.among(wanted) for labels in columns])
        if self.excludes == ("" in wanted):
            yield f"no {self.column}", np.concatenate([labels.among({""}) for labels in columns])
        yield f"left out by {self}", listed if self.excludes else ~listed

    def _labels(self, columns: list[Labels], strict: bool) -> set[str]:
        known = {
            folded: spelled
            for labels in columns
            for folded, spelled in zip(labels.folded, labels.spelled, strict=True)
        }
        whole = ",".join(self.values)  # a value may have a comma of its own
        values = [whole] if "," in fold(whole) and fold(whole) in known else self.values
        for value in values:
            if strict and value.strip() and fold(value) not in known:
                hint = suggest(value, filter(None, known.values()))
                hint += " If letters come out wrong, see --encoding." * (not value.isascii())
                raise InputError(
                    f"{self.option}: no row has {value.strip()!r} in {self.column!r}. "
                    + (hint if any(known) else "The column is empty.")
                )
        return set(map(fold, values))

    def _compared(
        self, tables: Sequence[Rows], columns: list[Labels], kept: Bools | None
    ) -> Iterator[tuple[str, Bools]]:
        typed, holds = ",".join(self.values).strip(), _COMPARISONS[self.sign]
        if np.isnan(limit := numbers.number(typed)) or re.fullmatch(r"[^0].{,3},\d{3}", typed):
            raise InputError(
                f"{self} needs a plain number after {self.sign}, such as 2 or 0.5. For dates and "
                "times there are --since, --until and --hours."
            )
        missing, passes, start = [], [], 0
        for rows, labels in zip(tables, columns, strict=True):
            values = np.array([numbers.number(label) for label in labels.spelled])
            doubts = [self._in_doubt(label, limit, rows.regional) for label in labels.spelled]
            unclear = np.array(doubts)[labels.codes]
            unclear &= True if kept is None else kept[start : start + len(rows)]
            if unclear.any():
                cell = labels.spelled[labels.codes[unclear.argmax()]][:60]
                raise InputError(
                    f"{self}: {rows.where(unclear.argmax())} has {cell!r}, which is not clearly "
                    f"one number. Correct it, or list the values to keep, as in {self.column}=A,B."
                )
            missing.append(np.isnan(values)[labels.codes])
            passes.append(holds(values, limit)[labels.codes])
            start += len(rows)
        yield f"no number in {self.column}", np.concatenate(missing)
        yield f"left out by {self}", ~np.concatenate(passes)

    def _in_doubt(self, cell: str, limit: float, regional: bool) -> bool:
        """As for 10+, or for 1,200 where it matters whether that is a decimal or thousands."""
        value, holds = numbers.number(cell), _COMPARISONS[self.sign]
        if np.isnan(value):
            return bool(re.search(r"\d", cell))
        either = _THOUSANDS.fullmatch(cell) and (regional or "," in cell)
        return bool(either and holds(value, limit) != holds(value * 1000, limit))


def parse_filters(given: Any, option: str) -> list[Filter]:
    """From texts, or from {column: values}, where a column may end in !, <, <=, > or >=."""
    if isinstance(given, Mapping):
        found = [_from_pair(str(column), values, option) for column, values in given.items()]
    else:
        found = [_from_text(text, option) for text in given]
    # Comparisons come last, so that another filter can take out the cells that are no numbers.
    return sorted(found, key=lambda rule: rule.sign in _COMPARISONS)


def subset_filters(scenario: Scenario) -> dict[str, Filter]:
    """Those of the standards that hold for some accidents, by their text."""
    texts = (standard.only for standard in scenario.further_standards)
    return {text: _from_text(text, "--also") for text in texts if text}


def _from_pair(key: str, values: Any, option: str) -> Filter:
    column = re.sub(r"[!<>]?=?$", "", key)
    sign = key[len(column) :]
    return Filter(option, column.strip(), {"": "=", "!": "!="}.get(sign, sign), _listed(values))


def _from_text(text: str, option: str) -> Filter:
    # A column's name may hold < or >, and a value may hold any sign.
    parts = re.fullmatch(r"(?s)([^=]*?)([!<>]?=)=?(.*)", text) or re.fullmatch(
        r"(?s)(.*)([<>])(.*)", text
    )
    if not (parts and parts[1].strip()):
        raise InputError(f"{option} needs COLUMN=A,B, COLUMN!=A,B or COLUMN>0; got {text!r}.")
    values = tuple(next(csv.reader([" ".join(parts[3].splitlines())]))) or ("",)
    return Filter(option, parts[1].strip(), parts[2], values)


def _listed(values: Any) -> tuple[str, ...]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    texts = [as_text(value) or "" for value in (values if several else [values])]
    return tuple(sorted(texts) if isinstance(values, set | frozenset) else texts)
