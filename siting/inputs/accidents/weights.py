"""`--weight` and `--load`: a column, a sum of columns, or a scale."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from siting.inputs import names, numbers
from siting.inputs.cells import Labels, fold
from siting.inputs.rows import Rows, as_text
from siting.model.arrays import Floats
from siting.model.errors import InputError, listed

_EXAMPLE = "severity:Fatal=10,Serious=5,Slight=1"


def read_weights(rows: Rows, rule: str | Mapping[str, Any], option: str) -> Floats:
    if isinstance(rule, Mapping):
        if len(rule) != 1 or not isinstance(scale := next(iter(rule.values())), Mapping):
            raise InputError(f"{option} as a dict is like {{'severity': {{'Fatal': 10, ...}}}}.")
        column = rows.require(str(next(iter(rule))), option)
        steps = [(as_text(label) or "", str(weight)) for label, weight in scale.items()]
        return _on_scale(rows, column, steps, option)
    if "=" in rule and rule.strip() not in rows.columns:
        return _on_scale(rows, *_parse_scale(rule, rows, option), option)
    total = np.zeros(len(rows))
    for column in rows.require_each(rule, "+", option):
        advice = (
            f", leave blanks out with --only '{column}!=', or weigh words on a scale such as "
            + _EXAMPLE
        )
        total += numbers.amounts(rows, column, option, advice)
    return total


def _parse_scale(rule: str, rows: Rows, option: str) -> tuple[str, list[tuple[str, str]]]:
    # Column names and labels may both hold colons, and labels may hold commas and = too.
    colons = [match.start() for match in re.finditer(":", rule)]
    at = next((at for at in colons if names.find(rule[:at], rows.columns)), min(colons, default=0))
    step = r"(.*?)=\s*([^,=]*?)\s*(?:,|$)"
    if not at or re.sub(step, "", rule[at + 1 :]).strip():
        raise InputError(f"{option} needs a scale such as {_EXAMPLE}; got {rule!r}.")
    column = rows.require(rule[:at], option)
    return column, re.findall(step, rule[at + 1 :])


def _on_scale(rows: Rows, column: str, steps: list[tuple[str, str]], option: str) -> Floats:
    scale: dict[str, float] = {}
    for label, typed in steps:
        weight = numbers.number(typed)
        if not 0 <= weight <= numbers.MOST_AMOUNT:
            raise InputError(
                f"{option}: {label.strip()!r} needs a number from 0 up; got {typed!r}."
            )
        if scale.setdefault(fold(label), weight) != weight:
            raise InputError(f"{option} gives {label.strip()!r} two weights.")
    labels = Labels.of(rows.cells[column])
    weights = np.array([scale.get(label, np.nan) for label in labels.folded])[labels.codes]
    if np.isnan(weights).any():
        row = int(np.isnan(weights).argmax())
        unlisted = [label for label in labels.spelled if fold(label) not in scale]
        named = listed(filter(None, unlisted), 10)
        shown = ", ".join(filter(None, [named, "a blank" * ("" in unlisted)]))
        first = labels.spelled[labels.codes[row]][:60]
        raise InputError(
            f"{option} gives no weight for {shown} in {column!r} "
            f"(first at {rows.where(row)}). Add each to the scale, as in '{first}=1', or leave "
            f"such rows out with --only '{column}!={first}'."
        )
    return weights
