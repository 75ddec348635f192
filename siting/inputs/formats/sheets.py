"""Workbooks: xlsx, xls and ods."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from siting.inputs.archives import check_unpacked
from siting.inputs.rows import HEADER_ROWS, Rows, Wanted, as_text, column_of, unique_names
from siting.inputs.sources import choose_layer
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
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} cannot be read as a workbook ({error}). Save it again, with no password."
        ) from None
    head = _head(grid) or [[]]
    at = wanted.header_row(head)
    columns = unique_names(head[at])
    filled = [row for row in range(at + 1, len(grid)) if grid[row].count("") < len(columns)]
    cells = {}
    for column in wanted.pick(columns):
        place = columns.index(column)
        values = [None if (cell := grid[row][place]) == "" else cell for row in filled]
        cells[column] = pa.chunked_array([column_of(values)])
    return Rows(name, columns, cells, np.array(filled, np.int32) + 1, "row", regional=True)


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
