"""The vehicles at each site."""

from collections.abc import Sequence

import numpy as np

from siting.inputs import numbers
from siting.inputs.rows import Rows
from siting.model.arrays import Ints
from siting.model.errors import InputError
from siting.model.scenario import MOST_UNITS, Scenario


def read_vehicles(tables: Sequence[Rows], scenario: Scenario) -> Ints | None:
    """At each site. Unless `--vehicles` says otherwise, a plan's own file keeps its fleet."""
    if not scenario.counts_vehicles:
        return None
    vehicles = np.concatenate([_vehicles(rows, scenario.vehicles) for rows in tables])
    if vehicles.sum() > MOST_UNITS:
        raise InputError(
            f"--vehicles makes {vehicles.sum():,} in all; the limit is {MOST_UNITS:,}."
        )
    return vehicles


def _vehicles(rows: Rows, given: int | str | None) -> Ints:
    if given is None and {"existing", "vehicles", "busy"} <= set(rows.columns):
        given = "vehicles"
    if not isinstance(given, str):
        return np.full(len(rows), given or 1)
    column = rows.require(given, "--vehicles")
    counts = numbers.amounts(rows, column, "--vehicles")
    if (broken := counts % 1 > 0).any():
        row = int(broken.argmax())
        raise InputError(
            f"--vehicles: {rows.where(row)} has {counts[row]:g} in {column!r}. Give a whole number."
        )
    return counts.clip(max=MOST_UNITS + 1).astype(np.int64)
