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

from siting.inputs.formats.encodings import decoded, is_encoding
from siting.inputs.rows import Wanted, unique_names
from siting.model.arrays import Ints
from siting.model.errors import InputError


def read(
    path: Path, code_page: Path | None, name: str, records: Ints, wanted: Wanted
) -> tuple[tuple[str, ...], dict[str, pa.ChunkedArray]]:
    """The names of all the columns, and these records of the wanted ones."""
    try:
        with path.open("rb") as file:
            count, header_bytes, record_bytes = struct.unpack("<4xIHH20x", file.read(32))
            described = file.read(header_bytes - 32)
            table = np.fromfile(file, np.uint8)[: count * record_bytes].reshape(count, record_bytes)
        starts = range(0, len(described) - 31, 32)
        end = next((at for at in starts if described[at] == 0x0D), len(starts) * 32)
        fields = list(struct.iter_unpack("<11sc4xB15x", described[:end]))
        if records.max() >= count or sum(width for *_, width in fields) >= record_bytes:
            raise ValueError
    except (struct.error, ValueError):
        raise InputError(f"The .dbf of {name} is cut short or belongs to another file.") from None
    stated = code_page and _stated(code_page)

    def texts(cells: list[bytes]) -> list[str]:
        data = b"\0".join(cells)
        text = data.decode(stated, "replace") if stated else decoded(data, name, wanted.encoding)
        return str(text).split("\0")

    columns = unique_names(
        texts([title.partition(b"\0")[0] for title, *_ in fields])[: len(fields)]
    )
    offsets = np.cumsum([1, *(width for *_, width in fields)])  # a record begins with a flag
    cells = {}
    for column in wanted.pick(columns, has_geometry=True):
        at = columns.index(column)
        raw = _unpadded(table[records, offsets[at] : offsets[at + 1]])
        cells[column] = pa.chunked_array([texts(raw)], pa.string())
        if fields[at][1] in b"NF":  # numbers are padded with zeros, and blanks with stars
            cells[column] = pc.replace_substring_regex(cells[column], r"\.0*$|^\*+$", "")
    return columns, cells


def _unpadded(cells: Ints) -> list[bytes]:
    """Each row of bytes up to its first zero, without the spaces around it."""
    if not cells.size:
        return [b""] * len(cells)
    if not cells.all():
        cells[np.logical_or.accumulate(cells == 0, axis=1)] = 0
    return np.strings.strip(cells.view(f"S{cells.shape[1]}").ravel()).tolist()


def _stated(code_page: Path) -> str | None:
    with code_page.open("rb") as file:
        label = file.read(40).decode("ascii", "replace").strip().removeprefix("ANSI ")
    label = re.sub(r"^8859-?", "iso8859-", label)
    return label if is_encoding(label) else None
