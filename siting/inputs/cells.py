"""Cells as text, and as labels that match however they were typed."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs.rows import Rows, as_text
from siting.model.arrays import Bools, Ints
from siting.model.errors import InputError
from siting.model.folder_format import FORMULA

YES = {"true", "yes", "y", "1", "t", "ja", "oui", "si", "sí", "sim"}
NO = {"false", "no", "n", "0", "f", "nein", "non", "nee", "não"}
_SPACES = " \t\r\n\0\xa0\u2007\u2009\u202f\u3000\u200b\ufeff"


def text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed text, empty for a blank. A whole number has no point and no exponent."""
    if pa.types.is_floating(column.type):
        values = column.cast(pa.float64()).to_numpy()
        whole = (values == np.floor(values)) & (abs(values) < 2**63)
        digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
        column = pc.if_else(whole, digits, column.cast(pa.string()))
        column = pc.if_else(np.isnan(values), "", column)
    try:
        column = column.cast(pa.string())
    except pa.ArrowException:
        column = pa.chunked_array([list(map(as_text, column.to_pylist()))], pa.string())
    if any(map(_may_have_spaces, column.chunks)):
        column = pc.utf8_trim(column, _SPACES)
    return column.fill_null("")


def text_at(column: pa.ChunkedArray, row: Any) -> str:
    return text(column.slice(row, 1))[0].as_py()


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _may_have_spaces(chunk: pa.StringArray) -> bool:
    """Bytes beyond ASCII are negative here. Looking is far quicker than trimming."""
    return bool(as_bytes(chunk)[0].view(np.int8).min(initial=127) <= ord(" "))


def as_bytes(chunk: pa.StringArray) -> tuple[Ints, Ints]:
    """The cells' bytes end to end, and the offsets between which each cell lies."""
    if not len(chunk):
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = chunk.buffers()
    at = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
    return np.frombuffer(data or b"", np.uint8)[at[0] : at[-1]], at - at[0]


def identifiers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text that is compared exactly, as ids are."""
    column = text(column)
    if not pc.all(pc.string_is_ascii(column), min_count=0).as_py():
        column = pa.chunked_array([list(map(_composed, column.to_pylist()))], pa.string())
    return unguarded(column)


def unguarded(texts: Any) -> Any:
    """Without the apostrophe that guards a formula in the CSVs that siting writes."""
    if pc.any(pc.starts_with(texts, "'")).as_py():
        return pc.replace_substring_regex(texts, f"^'({FORMULA})", r"\1")
    return texts


def _composed(text: str) -> str:
    """Text that looks the same is the same: macOS splits accents off, and web pages bind words."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def mask(column: pa.ChunkedArray) -> Bools:
    return column.fill_null(False).to_numpy(zero_copy_only=False)


def matches(column: pa.ChunkedArray, pattern: str) -> Bools:
    return mask(pc.match_substring_regex(column, pattern))


def blank(column: pa.ChunkedArray) -> Bools:
    return mask(pc.equal(text(column), ""))


def count_filled(column: pa.ChunkedArray) -> int:
    return len(column) - int(blank(column).sum())


def blanks_as_null(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(texts, ""), None, texts)


def empty_rows(rows: Rows) -> Bools:
    """Those with no geometry and nothing in any cell that was read."""
    empty = np.full(len(rows), rows.geometry is None)
    if rows.misshapen is not None:
        empty[rows.misshapen] = False
    for column in rows.cells.values():
        if empty.any():
            empty &= blank(column)
    return empty


def distinct(column: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The different values in order of appearance, and each row's number among them."""
    encoded = column.dictionary_encode("encode").combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def distinct_as(
    clean: Callable[[pa.ChunkedArray], pa.ChunkedArray], column: pa.ChunkedArray
) -> tuple[pa.Array, Ints]:
    """`distinct(clean(column))`, with each spelling cleaned once."""
    if not (is_text(column) or column.type == pa.int64()):
        column = text(column)
    spellings, codes = distinct(column)
    values, merged = distinct(clean(pa.chunked_array([spellings])))
    return values, merged[codes]


def fold(label: str) -> str:
    """What spellings of one label share: Fatal and FATAL; 1, 01, 1.0 and 1.000e+000."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if re.fullmatch(r"\d\.\d+e[-+]\d{2,3}", folded):
        folded = repr(float(folded))
    number = re.fullmatch(r"0*(\d+)(?:[.,]0{1,2}|[.,]0{4,})?", folded)
    return number[1] if number else folded


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of categories."""

    spelled: list[str]  # the commonest spelling of each; empty for blanks
    folded: list[str]
    codes: Ints

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Labels":
        values, codes = distinct_as(text, column)
        spellings = values.to_pylist()
        numbers: dict[str, int] = {}
        spelled: list[str] = []
        merged = np.empty(len(spellings), np.int32)
        for code in np.argsort(-np.bincount(codes), kind="stable"):
            merged[code] = numbers.setdefault(fold(spellings[code]), len(numbers))
            if len(numbers) > len(spelled):
                spelled.append(_composed(spellings[code]))
        return cls(spelled, list(numbers), merged[codes])

    def among(self, folded: set[str]) -> Bools:
        return np.array([label in folded for label in self.folded], bool)[self.codes]


def flags(rows: Rows, column: str, option: str) -> Bools:
    """A column of true and false, in which a blank is false."""
    labels = Labels.of(rows.cells[column])
    if not (known := labels.among({*YES, *NO, ""})).all():
        row = known.argmin()
        raise InputError(
            f"{option}: {rows.where(row)} has {text_at(rows.cells[column], row)[:40]!r} in "
            f"{column!r}. Write true or false."
        )
    return labels.among(YES)
