"""A shapefile's table, as the text it holds.

GDAL reads a date with dashes as 1 January 1970, and text of no stated encoding as Latin-1.
"""

import re
import struct
from pathlib import Path

import numpy as np
import pyarrow as pa

from siting.inputs.formats.encodings import encoding_of, known_encoding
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
        starts = range(0, len(described) - 31, 32)
        end = next((at for at in starts if described[at] == 0x0D), len(starts) * 32)
        fields = list(struct.iter_unpack("<11sc4xB15x", described[:end]))
        table = np.memmap(path, np.uint8, "r", header_bytes, (count, record_bytes))
        if records.max() >= count or sum(width for *_, width in fields) >= record_bytes:
            raise ValueError
    except (struct.error, ValueError):
        raise InputError(f"The .dbf of {name} is cut short or belongs to another file.") from None
    stated = known_encoding(wanted.encoding) if wanted.encoding else _stated(code_page)
    titles = _decoded([title.partition(b"\0")[0] for title, *_ in fields], stated)
    columns = unique_names(titles)
    offsets = np.cumsum([1, *(width for *_, width in fields)])
    cells = {}
    for column in wanted.pick(columns, has_geometry=True):
        at = columns.index(column)
        raw = [
            cell.tobytes().strip(b" \0")
            for cell in np.asarray(table)[records, offsets[at] : offsets[at + 1]]
        ]
        if fields[at][1] in b"NF":  # numbers are padded with zeros, and blanks with stars
            raw = [re.sub(rb"\.0*$|^\*+$", b"", cell) for cell in raw]
        cells[column] = pa.chunked_array([_decoded(raw, stated)], pa.string())
    return columns, cells


def _stated(code_page: Path | None) -> str | None:
    if code_page is None:
        return None
    with code_page.open("rb") as file:
        label = file.read(40).decode("ascii", "replace").strip().removeprefix("ANSI ")
    try:
        return known_encoding(re.sub(r"^8859-?", "iso8859-", label))
    except InputError:
        return None


def _decoded(cells: list[bytes], encoding: str | None) -> list[str]:
    encoding = encoding or encoding_of([b"\n".join(dict.fromkeys(cells))])
    return [cell.decode(encoding, "replace") for cell in cells]
