"""The `--by` group of each accident."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells
from siting.inputs.accidents.screening import Screened, by_column
from siting.inputs.reader import Reader
from siting.inputs.rows import Rows
from siting.inputs.times import periods
from siting.model.arrays import Ints
from siting.model.errors import InputError
from siting.model.moments import Moments
from siting.model.places import Groups

BLANK_GROUP = "(blank)"
MOST_GROUPS = 50_000

Parts = Sequence[tuple[Screened, Ints]]  # the rows that are planned for, and those held out


def read_groups(parts: Parts, reader: Reader) -> list[Groups]:
    """Of the planned rows and of the held-out, read together so that each has one spelling."""
    groups = _groups(parts, reader)
    return [_present(groups, codes) for codes in np.split(groups.codes, [len(parts[0][1])])]


def _groups(parts: Parts, reader: Reader) -> Groups:
    typed = by_column(reader.scenario)
    if typed is None:
        from siting.inputs.areas import groups_by_area

        lonlat = np.concatenate([part.lonlat[rows] for part, rows in parts])
        return groups_by_area(reader.scenario.by, reader, lonlat)
    chunks = []
    for table, moments in _by_file(parts):
        if title := periods.grouping(typed, table) or "":
            chunks.append(periods.group_names(moments, title, table.name))
        else:
            title = table.require(typed, "--by")
            chunks += cells.text(table.cells[title]).chunks
    column = pa.chunked_array(chunks)
    if pc.count_distinct(column).as_py() > MOST_GROUPS:
        raise InputError(
            f"--by {typed} makes over {MOST_GROUPS:,} groups. Choose a coarser column."
        )
    labels = cells.Labels.of(column)
    return Groups(title, tuple(name or BLANK_GROUP for name in labels.spelled), labels.codes)


def _by_file(parts: Parts) -> Iterator[tuple[Rows, Moments]]:
    for part, rows in parts:
        start = 0
        for table in part.ledger.by_file(rows):
            yield table, part.dated.moments.take(rows[start : start + len(table)])
            start += len(table)


def _present(groups: Groups, codes: Ints) -> Groups:
    """The groups that these codes name, in the order of their names."""
    present = sorted(
        np.flatnonzero(np.bincount(codes)),
        key=lambda code: periods.in_calendar_order(groups.names[code]),
    )
    renumbered = np.zeros(len(groups.names), np.int32)
    renumbered[present] = np.arange(len(present))
    return Groups(groups.title, tuple(groups.names[code] for code in present), renumbered[codes])
