"""CSV and TSV.

Arrow parses each block in which a line is a row. Any other block, with blank lines, ragged rows
or line breaks in quotes, goes through Python's reader, which knows the line of every row.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from siting.inputs import names
from siting.inputs.formats.encodings import encoding_notices, file_encoding
from siting.inputs.formats.headers import REPEATED, Header
from siting.inputs.rows import Rows, empty_file, unique_names
from siting.inputs.sources import check_size
from siting.inputs.wanted import EDGE_ROWS, HEADER_ROWS, Wanted, sample_of_rows
from siting.model.arrays import Ints
from siting.model.errors import InputError

BLOCK_CHARS = 2**21
MOST_LINE_CHARS = 2**26
TAIL_BYTES = 2**13
_POSITION = re.compile(r"(?i)\W*([nsew]? ?\d|point|(n/?a|nan|null)?\W*$)")  # or the lack of one
_OTHER_FORMATS = b"PK\3\4", b"\xd0\xcf\x11\xe0", b"<!", b"<html", b"<?xml"


@dataclass(frozen=True)
class _Layout:
    name: str
    separator: str
    header: Header
    numeric: tuple[int, ...]  # coordinates' places, held as numbers for as long as they are plain


@dataclass(frozen=True, eq=False)
class _Block:
    columns: list[list[pa.Array]]
    lines: Ints
    last_line: int
    misshapen: tuple[int, ...] = ()  # lines
    headers: tuple[tuple[int, Header], ...] = ()  # with their lines


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    csv.field_size_limit(MOST_LINE_CHARS)  # a polygon in WKT outgrows the default
    _refuse_other_formats(path, name)
    encoding = file_encoding(path, wanted.encoding)
    with path.open(encoding=encoding) as text:
        separator, columns, header_lines, head = _header(text, name, wanted)
        tail = csv.reader(_last_lines(path, encoding), delimiter=separator)
        sample = sample_of_rows(columns, [*head, *tail])
        header = Header.of(columns, wanted.pick(columns, sample=sample), wanted)
        axes = {axis for pair in names.coordinate_pairs(columns) for axis in pair[1:]}
        numeric = tuple(map(columns.index, axes - set(wanted.columns(columns))))
        layout = _Layout(name, separator, header, numeric)
        text.seek(0)
        for _ in range(header_lines):
            text.readline()
        blocks, line, last_filled = [], header_lines, header_lines
        while block := text.read(BLOCK_CHARS) + _line(text, name):
            parsed = _regular(block, line, layout)
            if not parsed and layout.numeric:
                layout = replace(layout, numeric=())
                parsed = _regular(block, line, layout)
            blocks.append(parsed or _irregular(block, text, line, layout))
            if blocks[-1].headers:
                layout = replace(layout, header=blocks[-1].headers[-1][1])
            line = blocks[-1].last_line
            check_size(name, line - header_lines)
            if filled := _filled(block, f"{separator} \n"):
                last_filled = line - block.count("\n", filled, -1)
    if last_filled == header_lines:
        raise empty_file(name)
    lines = np.concatenate([block.lines for block in blocks])
    lines = lines[: lines.searchsorted(np.int32(last_filled), "right")]  # spreadsheets pad the end
    cells = {
        name: _joined([part for block in blocks for part in block.columns[at]])[: len(lines)]
        for at, name in enumerate(header.picked)
    }
    misshapen = lines.searchsorted(np.array([at for b in blocks for at in b.misshapen], np.int32))
    again = np.array([at for block in blocks for at, _ in block.headers], np.int32)
    rows = Rows(name, columns, cells, lines, misshapen=misshapen, regional=separator == ";")
    return replace(rows, notices=encoding_notices(name, encoding), unread=((REPEATED, again),))


def _last_lines(path: Path, encoding: str) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - TAIL_BYTES, 0))
        lines = file.read().decode(encoding, "ignore").rstrip(",;\t| \r\n").splitlines()
    return lines[HEADER_ROWS if path.stat().st_size <= TAIL_BYTES else 1 :][-EDGE_ROWS:]


def _refuse_other_formats(path: Path, name: str) -> None:
    with path.open("rb") as file:
        if file.peek(1).lstrip().startswith(_OTHER_FORMATS):
            raise InputError(f"{name} is a workbook, an archive or a web page; save it as CSV.")


def _joined(parts: list[pa.Array]) -> pa.ChunkedArray:
    mixed = len({part.type for part in parts}) > 1
    return pa.chunked_array([part.cast(pa.string()) for part in parts] if mixed else parts)


def _line(text: TextIO, name: str) -> str:
    line = text.readline(MOST_LINE_CHARS)
    if len(line) == MOST_LINE_CHARS:
        raise InputError(f"{name} has a line over the limit of 64 MB. Is it really a table?")
    return line


def _filled(block: str, padding: str) -> int:
    """The length without the padding at the end, as a rule without copying the block."""
    tail = block[-1000:]
    kept = len(tail.rstrip(padding))
    return len(block) - len(tail) + kept if kept else len(block.rstrip(padding))


def _header(
    text: TextIO, name: str, wanted: Wanted
) -> tuple[str, tuple[str, ...], int, Sequence[list[str]]]:
    """The separator under which a row names the wanted columns, that row, the lines up to its
    end, and the first rows below it."""
    head = [line[: 2**18] for line in islice(iter(lambda: _line(text, name), ""), HEADER_ROWS)]
    if not "".join(head).strip():
        raise empty_file(name)
    head[0] = head[0].removeprefix("\ufeff")
    readings = []
    for separator in ",", *(mark for mark in ";\t|" if any(mark in line for line in head)):
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        check_size(name, 0, len(rows[0]))
        at = wanted.header_row(rows)
        whole = not any(re.search(r"[;\t]", cell) for cell in rows[at])  # despite decimal commas
        merit = wanted.header_score(rows[at]), whole, len(rows[at])
        readings.append((merit, separator, rows[at:], (0, *ends)[at:]))
    _, separator, rows, (above, end, *_) = max(readings, key=lambda reading: reading[0])
    if wanted.holds_values(rows[0]):
        columns = wanted.numbered_columns(len(rows[0]), f"{name}, line {above + 1}")
        return separator, columns, above, rows
    return separator, unique_names(rows[0]), end, rows[1:]


def _regular(block: str, line: int, layout: _Layout) -> _Block | None:
    body = block.encode()
    # Arrow would keep a quote that follows a space, and close one that is open at the end.
    if b'"' in body and (
        f'{layout.separator} "'.encode() in body
        or body[body.rfind(b"\n", 0, -1) + 1 :].count(b'"') % 2
    ):
        return None
    every_field = list(map(str, range(len(layout.header.columns))))
    fields = [every_field[place] for place in layout.header.places]
    numeric = [every_field[place] for place in layout.numeric]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=every_field, block_size=2**19),
            pyarrow.csv.ParseOptions(delimiter=layout.separator),
            pyarrow.csv.ConvertOptions(
                include_columns=fields or ["0"],
                column_types=dict.fromkeys(fields, pa.string())
                | dict.fromkeys(numeric, pa.float64()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    breaks = np.count_nonzero(np.frombuffer(body, np.uint8)[:-1] == ord("\n"))
    if len(table) != breaks + 1:
        return None
    for place in set(layout.header.positions) - set(layout.numeric):
        column = table[every_field[place]]
        words = column.filter(pc.greater_equal(pc.ascii_ltrim_whitespace(column), "A"))
        words = words.filter(pc.invert(pc.match_substring_regex(words, r"\d[.,]\d")))
        if any(map(layout.header.is_name, words.unique().to_pylist())):
            return None
    lines = np.arange(line + 1, line + 1 + len(table), dtype=np.int32)
    return _Block([table[field].chunks for field in fields], lines, line + len(table))


def _irregular(block: str, rest: TextIO, line: int, layout: _Layout) -> _Block:
    kept, lines, misshapen, headers = [], [], [], []
    header, last_line = layout.header, line
    for first_line, last_line, row in _records(block, rest, line, layout):  # noqa: B007
        if len(row) < 2 and not "".join(row).strip():
            continue
        width = len(header.columns)
        probes = row if len(row) != width else (row[place] for place in header.positions)
        if any(map(header.is_name, probes)) and (
            later := header.again(row, f"{layout.name}, line {first_line}")
        ):
            header = later
            headers.append((first_line, header))
            continue
        if len(row) > width and "".join(row[width:]).strip():
            misshapen.append(first_line)
            row = []
        row += [""] * (width - len(row))
        kept.append([row[place] or None for place in header.places])
        lines.append(first_line)
    columns = [
        [pa.array([row[at] for row in kept], pa.string())] for at in range(len(header.places))
    ]
    return _Block(columns, np.array(lines, np.int32), last_line, tuple(misshapen), tuple(headers))


def _records(
    block: str, rest: TextIO, line: int, layout: _Layout
) -> Iterator[tuple[int, int, list[str]]]:
    """Each row that starts in the block, with its first and last line."""
    own = [text + "\n" for text in block.removesuffix("\n").split("\n")]
    count, done = len(own), 0

    def overrun() -> Iterator[str]:
        while text := _line(rest, layout.name):
            own.append(text)
            yield text

    reader = csv.reader(chain(own, overrun()), delimiter=layout.separator, skipinitialspace=True)
    while done < count:
        try:
            row = next(reader)
            if reader.line_num > done + 1:  # a stray quote would swallow the rows after it
                spread = own[done : reader.line_num]
                next(csv.reader(spread, reader.dialect, strict=True))
                if _are_rows(spread, row, layout):
                    raise InputError(
                        f'{layout.name}, line {line + done + 1}: a quotation mark (") opens and '
                        f"closes only on line {line + reader.line_num}, which would make one row "
                        "of all those between. Close or remove it."
                    )
        except csv.Error:
            raise InputError(
                f'{layout.name}, line {line + done + 1}: a quotation mark (") opens and never '
                "closes, so the rows after it cannot be told apart. Close or remove it."
            ) from None
        yield line + done + 1, line + reader.line_num, row
        done = reader.line_num


def _are_rows(lines: list[str], row: list[str], layout: _Layout) -> bool:
    """Whether the lines that quotes join into this row would each be a row without them."""
    width, positions = len(layout.header.columns), layout.header.positions
    if any("\n" in row[place] for place in positions if place < len(row)) and len(positions) < 2:
        return False  # an address above its position, or a shape
    mark = re.escape(layout.separator)
    quoted = re.compile(rf'(?<![^{mark}]) *"(?:[^"]|"")*"(?={mark}|$)')
    split = [
        quoted.sub(lambda field: field[0].replace(layout.separator, " "), line).split(
            layout.separator
        )
        for line in lines
    ]
    placed = sum(
        len(fields) >= width and all(_POSITION.match(fields[place]) for place in positions)
        for fields in split
    )
    return min(len(split[0]), len(split[-1])) >= width and placed > 1
