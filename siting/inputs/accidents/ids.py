"""Which accident a row is about."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, names
from siting.inputs.ledger import Ledger
from siting.inputs.rows import Rows
from siting.inputs.times.date_columns import year_column
from siting.model.arrays import Ints
from siting.model.errors import InputError


def counts_every_row(option: str | None) -> bool:
    return option is not None and option.strip().casefold() == "none"


def read_ids(tables: Sequence[Rows], option: str | None, first: int) -> pa.Array:
    """Each row's id. Those whose file gives none go by number, from `first`."""
    own = [own_ids(rows, None if counts_every_row(option) else option) for rows in tables]
    count = sum(map(len, tables))
    if all(ids is None for ids in own):
        return pa.array(np.arange(first, first + count))
    ids = joined(tables, own).combine_chunks()
    named = cells.mask(pc.not_equal(ids, ""))
    if not named.all():
        numbers = pa.array(np.flatnonzero(~named) + first).cast(pa.string())
        ids = pc.replace_with_mask(ids, ~named, pc.binary_join_element_wise("row", numbers, " "))
    return ids


def joined(tables: Sequence[Rows], own: Sequence[pa.ChunkedArray | None]) -> pa.ChunkedArray:
    """The ids of all the files, blank in those that have none."""
    parts = [
        [pa.repeat("", len(rows))] if ids is None else ids.chunks
        for rows, ids in zip(tables, own, strict=True)
    ]
    return pa.chunked_array([chunk for part in parts for chunk in part])


def own_ids(rows: Rows, option: str | None) -> pa.ChunkedArray | None:
    if option is None:
        column = names.find("id", rows.columns)
        return None if column is None else cells.identifiers(rows.cells[column])
    columns = rows.require_each(option, ",", "--id")
    parts = [cells.identifiers(rows.cells[column]) for column in columns]
    if len(parts) == 1:
        return parts[0]
    # A dash within a part is escaped, so that 1-2 with 3 differs from 1 with 2-3.
    escaped = [pc.replace_substring_regex(part, r"[-\\]", r"\\\0") for part in parts[:-1]]
    blank = np.any([cells.mask(pc.equal(part, "")) for part in parts], axis=0)
    return pc.if_else(blank, "", pc.binary_join_element_wise(*escaped, parts[-1], "-"))


def refuse_shared(ledger: Ledger, option: str, ids: pa.Array, rows: Ints) -> None:
    """These rows have these ids, and each is in a place of its own."""
    distinct, codes = cells.distinct(pa.chunked_array([ids]))
    if len(distinct) == len(rows):
        return
    again = (codes != np.arange(len(rows))).argmax()
    one, other = rows[codes[again]], rows[again]
    year = year_column(ledger.tables[0].columns)
    fix = ""
    if year and year not in option:
        fix = f", such as --id {names.as_typed(f'{year},{option}')}"
    raise InputError(
        f"--id {option}: {ids[again].as_py()!r} names accidents in different places "
        f"({ledger.where(one)}, and {ledger.where(other)}). If ids restart each year or in each "
        f"region, add that column{fix}; else drop --id."
    )
