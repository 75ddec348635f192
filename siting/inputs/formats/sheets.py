"""Workbooks: xlsx, xls and ods."""

import re
import zipfile
import zlib
from datetime import date, datetime, time
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from siting.inputs.archives import check_unpacked
from siting.inputs.formats.headers import REPEATED, Header
from siting.inputs.formats.hidden import hidden_rows
from siting.inputs.rows import Rows, as_text, column_of, unique_names
from siting.inputs.sources import choose_layer
from siting.inputs.wanted import EDGE_ROWS, HEADER_ROWS, Wanted, sample_of_rows
from siting.model.arrays import Bools, Ints
from siting.model.errors import InputError

MOST_CELLS = 100_000_000  # a sheet is held whole, empty cells too


def read(path: Path, name: str, wanted: Wanted) -> Rows:
    try:
        if zipfile.is_zipfile(path):
            _check_extent(path, name)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        title = _choose_sheet(book, name, wanted)
        grid = _sheet(book, title).to_python(skip_empty_area=False)
        hidden = [] if wanted.hidden_rows == "keep" else hidden_rows(path, title)
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, KeyError) as error:
        raise InputError(
            f"{name} cannot be read as a workbook ({error}). Save it again, with no password."
        ) from None
    head = _head(grid) or [[]]
    at = wanted.header_row(head)
    columns, start = unique_names(head[at]), at + 1
    if wanted.holds_values(head[at]):
        columns, start = wanted.numbered_columns(len(columns), f"{name}, row {at + 1}"), at
    filled = np.array([row for row in range(start, len(grid)) if _is_filled(grid[row])], np.int32)
    unseen = _unseen(filled, hidden, name, wanted)
    sample = sample_of_rows(columns, [*head[start:], *_head(grid[start:][-EDGE_ROWS:])])
    header = Header.of(columns, wanted.pick(columns, sample=sample), wanted)
    records, again = [], np.zeros(len(filled), bool)
    for at, row in enumerate(filled.tolist()):
        own = grid[row]
        named = any(header.is_name(own[place]) for place in header.positions)
        if named and (later := header.again(_head([own])[0], f"{name}, row {row + 1}")):
            header, again[at] = later, True
        elif not unseen[at]:
            records.append([own[place] for place in header.places])
    cells = {
        column: _column([record[at] for record in records])
        for at, column in enumerate(header.picked)
    }
    unread = (REPEATED, filled[again] + 1), ("hidden in the sheet", filled[unseen & ~again] + 1)
    lines = filled[~again & ~unseen] + 1
    return Rows(name, columns, cells, lines, "row", regional=True, unread=unread)


def _is_filled(row: list[Any]) -> bool:
    return row.count("") < len(row)


def _unseen(filled: Ints, hidden: list[range], name: str, wanted: Wanted) -> Bools:
    unseen = np.zeros(len(filled), bool)
    for rows in hidden:
        unseen[slice(*filled.searchsorted([rows.start, rows.stop]))] = True
    if unseen.any() and wanted.hidden_rows is None:
        raise InputError(
            f"{name} hides {unseen.sum():,} of its {len(filled):,} rows, as a filter does; the "
            f"first is row {filled[unseen][0] + 1}. Add --hidden-rows skip to use only the rows "
            "that show, or --hidden-rows keep to use them all."
        )
    return unseen


def _column(values: list[Any]) -> pa.ChunkedArray:
    if datetime in set(map(type, values)):  # calamine gives midnight as a date alone
        values = [datetime.combine(v, time()) if type(v) is date else v for v in values]
    return pa.chunked_array([column_of([None if value == "" else value for value in values])])


def _sheet(book: CalamineWorkbook, title: str) -> Any:
    return book.get_sheet_by_name(title, load_merged_cells=False)


def _head(grid: list[list[Any]]) -> list[list[str]]:
    return [[as_text(cell) or "" for cell in row] for row in grid[:HEADER_ROWS]]


def _choose_sheet(book: CalamineWorkbook, name: str, wanted: Wanted) -> str:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    likely = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(likely) > 1 and wanted.layer is None:
        heads = {title: _head(_sheet(book, title).to_python(nrows=HEADER_ROWS)) for title in likely}
        filled = [title for title in likely if heads[title]]
        likely = [title for title in filled if any(map(wanted.header_score, heads[title]))]
        likely = likely or filled
    return choose_layer(name, "sheet", [sheet.name for sheet in sheets], likely, wanted.layer)


def _check_extent(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(entry.file_size for entry in archive.infolist()))
        for entry in archive.namelist():
            if entry.startswith("xl/worksheets/") and entry.endswith(".xml"):
                with archive.open(entry) as sheet:
                    end = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"', sheet.read(2**12))
                if end and _column_number(end[1]) * int(end[2]) > MOST_CELLS:
                    raise InputError(
                        f"{name} has a sheet that reaches cell {(end[1] + end[2]).decode()}, over "
                        f"the limit of {MOST_CELLS:,} cells. Save the table as CSV."
                    )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
