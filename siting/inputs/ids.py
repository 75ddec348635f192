"""Which accident a row is about."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, names
from siting.inputs.ledger import Ledger
from siting.inputs.rows import Rows
from siting.model.arrays import Bools, Floats, Ints
from siting.model.errors import InputError

SAME_PLACE_DEGREES = 1e-5  # about a metre, which rounding may shift a position by
LOOKED_AT_ROWS = 20_000


def read_ids(tables: Sequence[Rows], option: str | None, first: int) -> tuple[pa.Array, Bools]:
    """Each row's id, and whether its file gave one. Other rows go by number, from `first`."""
    own = [_own_ids(rows, option) for rows in tables]
    count = sum(map(len, tables))
    if all(ids is None for ids in own):
        return pa.array(np.arange(first, first + count)), np.zeros(count, bool)
    parts = [
        [pa.repeat("", len(rows))] if ids is None else ids.chunks
        for rows, ids in zip(tables, own, strict=True)
    ]
    ids = pa.concat_arrays([chunk for part in parts for chunk in part])
    named = cells.mask(pc.not_equal(ids, ""))
    if not named.all():
        numbers = pa.array(np.flatnonzero(~named) + first).cast(pa.string())
        ids = pc.replace_with_mask(ids, ~named, pc.binary_join_element_wise("row", numbers, " "))
    return ids, named


def _own_ids(rows: Rows, option: str | None) -> pa.ChunkedArray | None:
    if option is None:
        column = names.find("id", rows.columns)
        return None if column is None else cells.identifiers(rows.cells[column])
    columns = names.require_each(option, ",", rows.columns, rows.name, "--id")
    parts = [cells.identifiers(rows.cells[column]) for column in columns]
    if len(parts) == 1:
        return parts[0]
    # A dash within a part is escaped, so that 1-2 with 3 differs from 1 with 2-3.
    escaped = [pc.replace_substring_regex(part, r"[-\\]", r"\\\0") for part in parts[:-1]]
    blank = np.any([cells.mask(pc.equal(part, "")) for part in parts], axis=0)
    return pc.if_else(blank, "", pc.binary_join_element_wise(*escaped, parts[-1], "-"))


def first_with_same(ids: pa.Array, named: Bools) -> Ints:
    """For each row, the first that has its id. A row with no id of its own stands alone."""
    rows, first = np.flatnonzero(named), np.arange(len(ids))
    if len(rows):
        _, codes = cells.distinct(pa.chunked_array([ids if named.all() else ids.take(rows)]))
        is_new = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
        first[rows] = rows[is_new][codes]
    return first


def same_place(one: Floats, other: Floats) -> Bools:
    return abs(one - other).max(axis=1) <= SAME_PLACE_DEGREES * 1.01


def clash(ledger: Ledger, option: str, shared: str, one: int, other: int) -> InputError:
    """The error for two rows that share an id and differ in position."""
    year = names.year_column(ledger.tables[0].columns)
    fix = (
        f", such as --id {names.as_typed(f'{year},{option}')}"
        if year and year not in option
        else ""
    )
    return InputError(
        f"--id {option}: {shared!r} names accidents in different places ({ledger.where(one)}, and "
        f"{ledger.where(other)}). If ids restart each year or in each region, add that column"
        f"{fix}; else drop --id."
    )


def casualty_notices(rows: Rows, lonlat: Floats) -> Iterator[str]:
    """Point out a file in which several rows seem to describe one accident."""
    lonlat = lonlat[:LOOKED_AT_ROWS]
    placed = np.isfinite(lonlat).all(axis=1)
    start = f"{rows.name} seems to have a row per casualty or vehicle"
    effect = "so some accidents count several times"
    for column in names.accident_id_columns(rows.columns):
        ids = cells.text(rows.cells[column].slice(0, LOOKED_AT_ROWS)).combine_chunks()
        first = first_with_same(ids, cells.mask(pc.not_equal(ids, "")) & placed)
        repeats = np.flatnonzero(first != np.arange(len(first)))
        if len(repeats) > len(first) / 100 and (
            same_place(lonlat[repeats], lonlat[first[repeats]]).mean() > 0.95
        ):
            yield f"{start}, {effect}. To count each once, add --id {names.as_typed(column)}."
            return
    in_runs = same_place(lonlat[1:], lonlat[:-1]).sum() > 1 + len(lonlat) / 10
    if in_runs and names.describes_people(rows.columns):
        yield f"{start}, {effect}. To count each once, name its column with --id."


def overlap_notices(ledger: Ledger, ids: pa.Array, named: Bools, lonlat: Floats) -> Iterator[str]:
    """Point out accidents that are in more than one of the files."""
    first = first_with_same(ids, named & ledger.kept)
    file_start = np.repeat(ledger.starts[:-1], np.diff(ledger.starts))
    repeats = np.flatnonzero(first < file_start)
    if len(repeats := repeats[same_place(lonlat[repeats], lonlat[first[repeats]])]):
        yield (
            f"Rows with the id and position of a row in an earlier file: {len(repeats):,}, the "
            f"first at {ledger.where(repeats[0])}. To count each accident once, add --id id."
        )
