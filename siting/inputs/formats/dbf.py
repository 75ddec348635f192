"""A shapefile's table, as the text it holds.

GDAL reads a date with dashes as 1 January 1970, and text of no stated encoding as Latin-1. pyshp
reads both rightly, but takes longer over one column than GDAL does over the whole file.
"""

import re
import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from siting.inputs.cells import text
from siting.inputs.formats.encodings import codec, encoding_of, is_encoding
from siting.inputs.rows import unique_names
from siting.inputs.wanted import Wanted
from siting.model.arrays import Ints
from siting.model.errors import InputError

BATCH_ROWS = 2**13
# The header's language byte, by code page. 0x57 means only "this computer's", and says nothing.
_LANGUAGE_BYTES = {
    "cp437": "01 0b 0d 0f 11 15 18 19 1b", "cp850": "02 0a 0e 10 12 14 16 1a 1d 25 37",
    "cp852": "1f 22 23 40 64 87", "cp857": "6b 88", "cp860": "24", "cp861": "67",
    "cp863": "1c 6c", "cp865": "08 17 66", "cp866": "26 65", "cp737": "6a 86", "cp874": "50 7c",
    "cp932": "13 7b", "cp936": "4d 7a", "cp949": "4e 79", "cp950": "4f 78", "cp1250": "c8",
    "cp1251": "c9", "cp1252": "03 58 59", "cp1253": "cb", "cp1254": "ca", "cp1257": "cc",
}  # fmt: skip
CODE_PAGES = {
    byte: page for page, listed in _LANGUAGE_BYTES.items() for byte in bytes.fromhex(listed)
}


def read(
    path: Path, code_page: Path | None, name: str, records: Ints, wanted: Wanted
) -> tuple[tuple[str, ...], dict[str, pa.ChunkedArray], str]:
    """The names of all the columns, these records of the wanted ones, and the encoding."""
    try:
        with path.open("rb") as file:
            count, header_bytes, record_bytes, language = struct.unpack(
                "<4xIHH17xB2x", file.read(32)
            )
            described = file.read(header_bytes - 32)
        body = np.asarray(np.memmap(path, np.uint8, "r", header_bytes, count * record_bytes))
        table = body.reshape(count, record_bytes)
        starts = range(0, len(described) - 31, 32)
        end = next((at for at in starts if described[at] == 0x0D), len(starts) * 32)
        fields = list(struct.iter_unpack("<11sc4xB15x", described[:end]))
        if records.max() >= count or sum(width for *_, width in fields) >= record_bytes:
            raise ValueError
    except (struct.error, ValueError):
        raise InputError(f"The .dbf of {name} is cut short or belongs to another file.") from None
    titles = [title.partition(b"\0")[0] for title, *_ in fields]
    known = wanted.encoding or CODE_PAGES.get(language)
    stated = code_page and _stated(code_page)
    encoding = stated or encoding_of(b" ".join([*titles, body.data]), known)
    columns = unique_names(title.decode(encoding, "replace") for title in titles)
    offsets = np.cumsum([1, *(width for *_, width in fields)])  # a record begins with a flag
    cells = {}
    for column in wanted.pick(columns, has_geometry=True):
        at = columns.index(column)
        field = table[:, offsets[at] : offsets[at + 1]]
        batches = np.split(records, range(BATCH_ROWS, len(records), BATCH_ROWS))
        cells[column] = pa.chunked_array([_texts(field[rows], encoding) for rows in batches])
        if fields[at][1] in b"NF":
            cells[column] = _plain_numbers(cells[column])
    return columns, cells, encoding


def _plain_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers are padded with zeros or written as 1.00000000000e+000, and blanks as stars."""
    scientific = pc.match_substring_regex(column, r"^[-+]?\d+\.?\d*[eE][-+]?\d+$")
    if pc.any(scientific).as_py():
        numbers = pc.if_else(scientific, column, None).cast(pa.float64())
        column = pc.if_else(scientific, text(numbers), column)
    return pc.replace_substring_regex(column, r"\.0*$|^\*+$", "")


def _texts(cells: Ints, encoding: str) -> pa.StringArray:
    """Each row of bytes up to its first zero, without the spaces around it."""
    if not cells.all():
        cells[np.logical_or.accumulate(cells == 0, axis=1)] = ord(" ")
    filled = np.flatnonzero((cells != ord(" ")).any(axis=0))
    ended = np.pad(cells[:, : filled.max(initial=0) + 1], [(0, 0), (0, 1)])
    whole = ended.tobytes()[:-1].decode(encoding, "replace")  # fields cut letters short
    return pc.ascii_trim_whitespace(pc.split_pattern(pa.array([whole]), "\0").flatten())


def _stated(code_page: Path) -> str | None:
    with code_page.open("rb") as file:
        label = file.read(40).decode("ascii", "ignore").strip().upper()
    label = re.sub(r"^(ANSI|OEM) *", "", label)
    label = re.sub(r"^(8859-?|2859)", "iso8859-", label)
    label = f"cp{label}" if label.isdecimal() else label
    return codec(label) if is_encoding(label) else None
