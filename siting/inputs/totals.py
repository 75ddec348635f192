"""Rows of totals, which a spreadsheet may have given a position by averaging."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs import cells, numbers
from siting.inputs.ledger import Ledger
from siting.inputs.rows import Rows
from siting.inputs.wanted import EDGE_ROWS, Sample
from siting.model.arrays import Bools, Ints

_WORDS = (
    "(sub-? ?|grand )?totals?|totale|totaal|totalt|totaux|sum|summe|summa|suma|somme|soma|"
    "gesamt(summe|ergebnis)?|insgesamt|average|mean|yhteensä|razem|ogółem|celkem|összesen|toplam|"
    "jumlah|итого|всего|合 ?計|合计|総計|總計|总计|小計|計|합 ?계|총 ?계|소계|계"
)
_LABEL = rf"(?i)^({_WORDS})( general| geral| général| all| \(.*\)| [\d-]+)?[ :]*$|^.+ total$"


def label_columns(columns: Sequence[str], sample: Sample | None) -> list[str]:
    """Where the word for a total may be: the first column, unless the first and last rows tell."""
    shown = [
        name for name, own in (sample or {}).items() if _labelled(pa.array(own, "string")).any()
    ]
    return [*columns[:1], *shown]


def skip_totals(ledger: Ledger) -> Ints:
    """The rows that it left out."""
    tables = zip(ledger.tables, ledger.starts, strict=False)
    found = np.concatenate([start + _totals(rows) for rows, start in tables])
    ledger.skip("a row of totals", found)
    return found


def _totals(rows: Rows) -> Ints:
    """Those that say so, and a last row that holds a column's sum and little else."""
    full = [column for column in rows.cells.values() if column.null_count <= len(rows) / 4]
    gaps = np.zeros(len(rows), bool)
    for column in (column for column in full if column.null_count):
        gaps |= cells.mask(column.is_null())
    suspects = gaps.copy()
    suspects[:1] = suspects[-EDGE_ROWS:] = True
    found = np.zeros(len(rows), bool)
    for name, column in rows.cells.items():
        if cells.is_text(column):
            labelled = np.flatnonzero(suspects)[_labelled(column.filter(suspects))]
            # Total is also a degree of damage, and the name of a filling station.
            if len(labelled) and not _labelled(column.filter(~suspects)).any():
                stands_out = gaps[labelled] | (name == rows.columns[0] and _has_digits(column))
                found[labelled] |= stands_out & _else_only_numbers(rows.take(labelled), name)
                found[labelled[-1]] |= _holds_a_sum(rows, labelled[-1])
    if gaps[-1] and _holds_a_sum(rows, len(rows) - 1):
        found[-1] = True
    return np.flatnonzero(found)


def _labelled(column: pa.Array) -> Bools:
    return cells.matches(pc.utf8_trim_whitespace(column), _LABEL)


def _has_digits(column: pa.ChunkedArray) -> bool:
    """Whether it holds ids or dates, among which a word stands out."""
    return cells.matches(column.slice(0, 100), r"\d").mean() > 0.5


def _else_only_numbers(rows: Rows, label_column: str) -> Bools:
    others = (cells.text(column) for name, column in rows.cells.items() if name != label_column)
    plain = [cells.matches(text, r"^-?[\d.,' %]*$") for text in others]
    return np.all([np.ones(len(rows), bool), *plain], axis=0)


def _holds_a_sum(rows: Rows, row: int) -> bool:
    for column in rows.cells.values():
        if numbers.number(cells.text_at(column, row)) > 0:
            values = np.nan_to_num(numbers.coordinates(column)[0][:, 0])
            if np.count_nonzero(values) > 5 and np.isclose(2 * values[row], values.sum(), 1e-9):
                return True
    return False
